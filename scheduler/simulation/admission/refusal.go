package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Refusal is a rule that an object breaks.
type Refusal struct {
	Rule Rule `json:"rule"`
	// Field is where in the object, as in spec.tasks[1].minAvailable.
	Field string `json:"field"`
	// Subject is the name or the resource at fault, if one is.
	Subject string `json:"subject,omitempty"`
	// Value is the number at fault, and Bound the one that it is held to.
	Value resource.Quantity `json:"value,omitzero"`
	Bound resource.Quantity `json:"bound,omitzero"`
	// Allowed holds the values that Field may have, where they are few.
	Allowed []string `json:"allowed,omitempty"`
	// Reason completes "it is refused: ...".
	Reason string `json:"reason"`
	// Place is Field for a program.
	Place `json:"-"`
}

// RefusedError is a refusal as an error.
type RefusedError struct{ *Refusal }

func (e RefusedError) Error() string { return e.Reason }

// Place locates a fault in a Volcano Job.
type Place struct {
	// Task is an index of spec.tasks, or [NoTask].
	Task int
	// Entry is an index of the list that the rule is about: the policies, the
	// volumes, or a pod's init containers followed by its others.
	Entry int
}

// NoTask is the Task of a fault outside the tasks.
const NoTask = -1

// A Rule is one reason for which an object is refused.
type Rule string

// The rules on the queue of a Job or a PodGroup.
const (
	QueueMissing Rule = "QueueMissing"
	QueueNotOpen Rule = "QueueNotOpen"
	QueueNotLeaf Rule = "QueueNotLeaf"
)

// The rules on the rest of a Job.
const (
	NoTasks           Rule = "NoTasks"
	JobName           Rule = "JobName"
	JobMinimum        Rule = "JobMinimum"
	TaskMinimum       Rule = "TaskMinimum"
	TaskName          Rule = "TaskName"
	TaskRepeated      Rule = "TaskRepeated"
	DependencyMissing Rule = "DependencyMissing"
	DependencyCycle   Rule = "DependencyCycle"
	Partitions        Rule = "Partitions"
	TopologyTier      Rule = "TopologyTier"
	WholeCores        Rule = "WholeCores"
	PolicyTrigger     Rule = "PolicyTrigger"
	PolicyEvent       Rule = "PolicyEvent"
	PolicyAction      Rule = "PolicyAction"
	PolicyRepeated    Rule = "PolicyRepeated"
	PluginUnknown     Rule = "PluginUnknown"
	MPIMaster         Rule = "MPIMaster"
	VolumePath        Rule = "VolumePath"
	VolumeClaim       Rule = "VolumeClaim"
	// FieldValue is a value that the definition of its field does not allow.
	FieldValue Rule = "FieldValue"
	Immutable  Rule = "Immutable"
)

// The rules that only Volcano's controller meets: see [PluginFaults].
const (
	RayHead     Rule = "RayHead"
	PluginPort  Rule = "PluginPort"
	DerivedName Rule = "DerivedName"
)

// The rules on a pod or its template.
const (
	NoContainers   Rule = "NoContainers"
	ContainerName  Rule = "ContainerName"
	NoImage        Rule = "NoImage"
	ResourceName   Rule = "ResourceName"
	PagesAlone     Rule = "PagesAlone"
	AboveLimit     Rule = "AboveLimit"
	DeviceLimit    Rule = "DeviceLimit"
	WholeUnits     Rule = "WholeUnits"
	HostPort       Rule = "HostPort"
	Toleration     Rule = "Toleration"
	Label          Rule = "Label"
	Selector       Rule = "Selector"
	SpreadRepeated Rule = "SpreadRepeated"
)

// The rules on a Queue.
const (
	QueueState     Rule = "QueueState"
	QueueAmounts   Rule = "QueueAmounts"
	QueueParent    Rule = "QueueParent"
	QueueAboveTree Rule = "QueueAboveTree"
	QueueHierarchy Rule = "QueueHierarchy"
	QueueProtected Rule = "QueueProtected"
)

// A review collects the refusals of one part of an object.
type review struct {
	found *[]*Refusal
	path  string
	place Place
}

// reviewed returns what check finds in a whole object.
func reviewed(check func(review)) (found []*Refusal) {
	check(review{found: &found, place: Place{Task: NoTask}})
	return found
}

// first returns the first refusal that check finds, or nil.
func first(check func(review)) error {
	if found := reviewed(check); len(found) > 0 {
		return RefusedError{found[0]}
	}
	return nil
}

// in returns the review of a field.
func (r review) in(field string) review {
	if r.path != "" {
		field = "." + field
	}
	r.path += field
	return r
}

// at returns the review of an entry of a list.
func (r review) at(list string, i int) review {
	r.place.Entry = i
	return r.in(fmt.Sprintf("%s[%d]", list, i))
}

func (r review) refuse(rule Rule, subject, format string, args ...any) *Refusal {
	refusal := &Refusal{Rule: rule, Field: r.path, Subject: subject, Reason: fmt.Sprintf(format, args...), Place: r.place}
	*r.found = append(*r.found, refusal)
	return refusal
}

// refuseCount and refuseAmount take a format whose first two operands are value and bound.
func (r review) refuseCount(rule Rule, subject string, value, bound int32, format string, args ...any) {
	number := func(n int32) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }
	refusal := r.refuse(rule, subject, format, append([]any{value, bound}, args...)...)
	refusal.Value, refusal.Bound = number(value), number(bound)
}

// Its third operand is the resource.
func (r review) refuseAmount(rule Rule, name corev1.ResourceName, value, bound resource.Quantity, format string, args ...any) {
	refusal := r.refuse(rule, string(name), format, append([]any{value.String(), bound.String(), name}, args...)...)
	refusal.Value, refusal.Bound = value, bound
}
