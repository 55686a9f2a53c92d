package custom

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Object is an object of a described kind. It keeps its operator's layout, so
// that the difference between two is a patch that the operator takes.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Spec and Status point to structs whose types follow from the description.
	Spec   any `json:"spec,omitempty"`
	Status any `json:"status,omitempty"`
	// DescribedAs is nil for a built-in kind. A user's description goes
	// wherever the object does, so a snapshot or a trace opens without its file.
	DescribedAs *Description `json:"describedAs,omitempty"`
}

// New returns an empty object to decode into.
func (d *Description) New() *Object {
	types, err := d.types()
	if err != nil {
		panic(err) // It has been checked.
	}
	o := &Object{TypeMeta: d.TypeMeta, Spec: reflect.New(types.spec).Interface(), Status: reflect.New(types.status).Interface()}
	if !d.BuiltIn() {
		o.DescribedAs = new(*d)
	}
	return o
}

// A Header is what tells how to decode a stored object.
type Header struct {
	metav1.TypeMeta `json:",inline"`
	DescribedAs     *Description `json:"describedAs"`
}

// For returns the description of an object: its own, or else that of its type. It may be nil.
func (ds Descriptions) For(h Header) (*Description, error) {
	if h.DescribedAs == nil {
		return ds.Of(h.TypeMeta), nil
	}
	h.DescribedAs.TypeMeta = h.TypeMeta
	if err := h.DescribedAs.check(); err != nil {
		return nil, fmt.Errorf("describedAs: %w", err)
	}
	return h.DescribedAs, nil
}

// Description returns that of o's kind.
func (o *Object) Description() *Description {
	return cmp.Or(o.DescribedAs, builtIn().Of(o.TypeMeta))
}

// DeepCopy returns an object that shares nothing with o.
func (o *Object) DeepCopy() *Object {
	copied := o.Description().New()
	encoded, err := json.Marshal(&Object{Spec: o.Spec, Status: o.Status})
	if err = cmp.Or(err, json.Unmarshal(encoded, copied)); err != nil {
		panic(err) // Both were decoded from JSON or YAML.
	}
	copied.TypeMeta, copied.ObjectMeta = o.TypeMeta, *o.ObjectMeta.DeepCopy()
	if reflect.ValueOf(copied.Status).Elem().IsZero() {
		copied.Status = nil
	}
	return copied
}

// DeepCopyObject makes o a [runtime.Object].
func (o *Object) DeepCopyObject() runtime.Object { return o.DeepCopy() }

// Each calls visit with every value of a type in o's spec, but not with those within one.
func Each[T any](o *Object, visit func(*T)) {
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v = indirect(v); {
		case !v.IsValid():
		case v.Type() == reflect.TypeFor[T]():
			visit(v.Addr().Interface().(*T))
		case v.Kind() == reflect.Slice, v.Kind() == reflect.Map && v.Type().Elem().Kind() == reflect.Pointer:
			for _, item := range v.Seq2() {
				walk(item)
			}
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					walk(value)
				}
			}
		}
	}
	walk(reflect.ValueOf(o.Spec))
}

// Role is one of a workload's sorts of pod, as its spec has it.
type Role struct {
	Name     string
	Replicas int32
	// Template points into the object. It is nil if the role has none.
	Template *corev1.PodTemplateSpec
	// At is where the role is, and Fields where its parts are from there.
	At     Path
	Fields RoleFields
}

// Roles returns o's in the order of its description, then of a list's entries or a map's keys.
func (o *Object) Roles() (roles []Role) {
	for _, fields := range o.Description().Roles {
		for i, e := range o.entries(fields.At) {
			role := Role{Name: cmp.Or(fields.Name, e.key), Replicas: 1, At: e.path, Fields: fields}
			if name := e.at(fields.NameFrom); name.IsValid() {
				role.Name = name.String()
			}
			if role.Name == "" && fields.NameFrom != "" {
				role.Name = strconv.Itoa(i) // Its operator must tell it from the others somehow.
			}
			if replicas := e.at(fields.Replicas); replicas.IsValid() {
				role.Replicas = int32(replicas.Int())
			}
			if template := e.at(fields.Template); template.IsValid() {
				role.Template = template.Addr().Interface().(*corev1.PodTemplateSpec)
			}
			roles = append(roles, role)
		}
	}
	return roles
}

// Queue returns the one that o names, or "".
func (o *Object) Queue() string {
	queue, _ := Get[string](o, o.Description().Queue)
	return queue
}

// Suspended reports whether o's spec puts it on hold.
func (o *Object) Suspended() bool {
	suspended, _ := Get[bool](o, o.Description().Suspend)
	return suspended
}

// Manager is the name of a controller.
type Manager string

// ManagedElsewhere reports whether o is left to another controller than its operator, such as MultiKueue.
func (o *Object) ManagedElsewhere() bool {
	manager, _ := Get[string](o, o.Description().ManagedBy.Field)
	return manager != "" && !o.Passes(o.Description().ManagedBy)
}

// State is a word by which an operator says how far a workload has come.
type State string

// ConditionType names a [Condition].
type ConditionType string

// Condition is what the operators' conditions have in common.
type Condition struct {
	Type    ConditionType          `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
}

const conditionsPath Path = "status.conditions"

// Condition returns the one of a type, if it is true.
func (o *Object) Condition(kind ConditionType) (Condition, bool) {
	conditions, _ := Get[[]Condition](o, conditionsPath)
	return lists.Find(conditions, func(c Condition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// Passes reports whether a test holds for o.
func (o *Object) Passes(t Test) bool {
	_, holds := o.Condition(ConditionType(t.Condition))
	state, _ := Get[string](o, t.Field)
	return holds && t.Condition != "" || slices.Contains(t.In, state)
}

// Ended reports whether o has completed or failed.
func (o *Object) Ended() bool {
	return o.Passes(o.Description().Completed) || o.Passes(o.Description().Failed)
}
