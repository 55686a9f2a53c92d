package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// PodRule is a rule by which the API server refuses a pod.
type PodRule string

// The rules.
const (
	ClassMissing     PodRule = "ClassMissing"     // The PriorityClass or RuntimeClass does not exist.
	ClassConflict    PodRule = "ClassConflict"    // The pod sets Field otherwise than its class.
	SelectorConflict PodRule = "SelectorConflict" // The pod and its RuntimeClass want different values of Label.
	AboveDefault     PodRule = "AboveDefault"     // A request is above the limit that a LimitRange fills in.
	BelowMinimum     PodRule = "BelowMinimum"
	AboveMaximum     PodRule = "AboveMaximum"
	AboveRatio       PodRule = "AboveRatio" // A limit is too many times its request.
	Unstated         PodRule = "Unstated"   // A quota limits what a container says nothing of.
)

// ClassField is a field of a pod that its class decides.
type ClassField string

// The fields.
const (
	FieldPriority         ClassField = "priority"
	FieldPreemptionPolicy ClassField = "preemptionPolicy"
	FieldOverhead         ClassField = "overhead"
)

// Side tells a request from a limit.
type Side string

// The sides.
const (
	Request Side = "request"
	Limit   Side = "limit"
)

// Of returns that side of r.
func (s Side) Of(r *corev1.ResourceRequirements) *corev1.ResourceList {
	if s == Limit {
		return &r.Limits
	}
	return &r.Requests
}

// PodRefusal is a rule that a pod breaks.
type PodRefusal struct {
	Rule PodRule
	// By is the class, LimitRange or ResourceQuota.
	By cluster.Key
	// Container is empty if the rule is about the whole pod.
	Container string

	// A LimitRange allows Bound of Resource, and the pod Has so much, or none, as its
	// request or limit. For AboveRatio the two are ratios.
	Resource corev1.ResourceName
	Side     Side
	Has      *resource.Quantity
	Bound    resource.Quantity

	// In a conflict over Field or Label, the pod has Own and the class Wanted.
	Field       ClassField
	Label       string
	Own, Wanted string

	// Unstated holds the quota's names for what is left out.
	Unstated []corev1.ResourceName
}

// String words the refusal as a clause.
func (r PodRefusal) String() string {
	by, whom, each := r.By.Kind.Name()+" "+r.By.Name, "the pod", "a pod"
	if r.By.Name == "" {
		by = "a " + r.By.Kind.Name()
	}
	if r.Container != "" {
		whom, each = "container "+r.Container, "a container"
	}
	if r.Container == someContainer {
		whom = "one"
	}
	has := fmt.Sprintf("%s has no %s", whom, r.Side)
	if r.Has != nil {
		has = fmt.Sprintf("%s has a %s of %s", whom, r.Side, r.Has)
	}
	switch r.Rule {
	case ClassMissing:
		return by + " does not exist"
	case ClassConflict:
		return fmt.Sprintf("the pod sets %s to %s, and %s has %s", r.Field, r.Own, by, cmp.Or(r.Wanted, "none"))
	case SelectorConflict:
		return fmt.Sprintf("the pod selects %s=%s, and %s selects %[1]s=%[4]s", r.Label, r.Own, by, r.Wanted)
	case AboveDefault:
		return fmt.Sprintf("%s requests %s %s, above the limit of %s that %s fills in", whom, r.Has, r.Resource, &r.Bound, by)
	case BelowMinimum:
		return fmt.Sprintf("%s wants at least %s %s for %s, and %s", by, &r.Bound, r.Resource, each, has)
	case AboveMaximum:
		return fmt.Sprintf("%s allows %s at most %s %s, and %s", by, each, &r.Bound, r.Resource, has)
	case AboveRatio:
		if r.Has != nil {
			has = fmt.Sprintf("that of %s is %s times", whom, text.Number(r.Has.AsFloat64Slow()))
		}
		return fmt.Sprintf("%s allows a %s limit of at most %s times the request, and %s",
			by, r.Resource, text.Number(r.Bound.AsFloat64Slow()), has)
	default:
		names := lists.Map(r.Unstated, func(name corev1.ResourceName) string { return string(name) })
		return fmt.Sprintf("%s requires every container to state %s, and %s does not", by, text.List(names, len(names)), whom)
	}
}

// PodRefusals returns the rules that a completed pod breaks, in the order in which the
// API server meets them. Whether a quota has room for it is left to the caller.
func PodRefusals(c *cluster.Cluster, pod *cluster.Pod) (refusals []PodRefusal) {
	spec := &pod.Spec.PodSpec
	for _, class := range lists.Filter(cluster.ClassesOf(spec), c.Lacks) {
		refusals = append(refusals, PodRefusal{Rule: ClassMissing, By: class})
	}
	refusals = slices.Concat(refusals, refuseByPriority(c, spec), refuseByRuntime(c, spec))
	for limits := range c.LimitRanges().In(pod.Namespace).All() {
		refusals = append(refusals, refuseByLimits(limits, spec)...)
	}
	return append(refusals, refuseUnstated(c, pod)...)
}

func refuseByPriority(c *cluster.Cluster, spec *corev1.PodSpec) (refusals []PodRefusal) {
	class := c.PriorityClassOf(spec)
	if class == nil {
		return nil
	}
	conflict := func(field ClassField, own, wanted string) {
		if own != wanted {
			refusals = append(refusals, PodRefusal{Rule: ClassConflict, By: cluster.KeyOf(class), Field: field, Own: own, Wanted: wanted})
		}
	}
	conflict(FieldPriority, fmt.Sprint(ptr.Deref(spec.Priority, class.Value)), fmt.Sprint(class.Value))
	policy := ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority)
	conflict(FieldPreemptionPolicy, string(ptr.Deref(spec.PreemptionPolicy, policy)), string(policy))
	return refusals
}

func refuseByRuntime(c *cluster.Cluster, spec *corev1.PodSpec) (refusals []PodRefusal) {
	key := cluster.Key{Kind: cluster.KindRuntimeClass, Name: ptr.Deref(spec.RuntimeClassName, "")}
	if c.Get(key) == nil {
		return nil
	}
	given := runtimeOf(c, spec)
	if !equality.Semantic.DeepEqual(spec.Overhead, given.Overhead) {
		refusal := PodRefusal{Rule: ClassConflict, By: key, Field: FieldOverhead, Own: cluster.ResourcesOf(spec.Overhead).String()}
		if len(given.Overhead) > 0 {
			refusal.Wanted = cluster.ResourcesOf(given.Overhead).String()
		}
		refusals = append(refusals, refusal)
	}
	for _, label := range slices.Sorted(maps.Keys(given.NodeSelector)) {
		if own, set := spec.NodeSelector[label]; set && own != given.NodeSelector[label] {
			refusals = append(refusals, PodRefusal{Rule: SelectorConflict, By: key, Label: label, Own: own, Wanted: given.NodeSelector[label]})
		}
	}
	return refusals
}

func refuseByLimits(limits *corev1.LimitRange, spec *corev1.PodSpec) (refusals []PodRefusal) {
	for _, item := range limits.Spec.Limits {
		check := func(container string, r *corev1.ResourceRequirements) {
			for _, refusal := range breaches(&item, r) {
				refusal.By, refusal.Container = cluster.KeyOf(limits), container
				refusals = append(refusals, refusal)
			}
		}
		switch item.Type {
		case corev1.LimitTypeContainer:
			for container := range Containers(spec) {
				check(container.Name, &container.Resources)
			}
		case corev1.LimitTypePod:
			pod, total := &corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
			check("", &corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(pod, total), Limits: resourcehelper.PodLimits(pod, total)})
		}
	}
	return refusals
}

// breaches returns at most one refusal for each of item's bounds.
func breaches(item *corev1.LimitRangeItem, r *corev1.ResourceRequirements) (refusals []PodRefusal) {
	each := func(rule PodRule, bounds corev1.ResourceList, broken func(request, limit, bound *resource.Quantity) (Side, *resource.Quantity)) {
		for _, name := range slices.Sorted(maps.Keys(bounds)) {
			bound := bounds[name]
			if side, has := broken(amountOf(r.Requests, name), amountOf(r.Limits, name), &bound); side != "" {
				refusals = append(refusals, PodRefusal{Rule: rule, Resource: name, Side: side, Has: has, Bound: bound})
			}
		}
	}
	each(BelowMinimum, item.Min, belowMinimum)
	each(AboveMaximum, item.Max, aboveMaximum)
	each(AboveRatio, item.MaxLimitRequestRatio, aboveRatio)
	// A request above the maximum is above the default too, which adds nothing.
	defaults := maps.Clone(item.Default)
	for _, refusal := range refusals {
		delete(defaults, refusal.Resource)
	}
	each(AboveDefault, defaults, aboveDefault)
	return refusals
}

func amountOf(list corev1.ResourceList, name corev1.ResourceName) *resource.Quantity {
	if amount, found := list[name]; found {
		return &amount
	}
	return nil
}

// Each of these returns the side that breaks a bound, with its amount, or no side.

func belowMinimum(request, limit, bound *resource.Quantity) (Side, *resource.Quantity) {
	switch {
	case request == nil || request.Cmp(*bound) < 0:
		return Request, request
	case limit != nil && limit.Cmp(*bound) < 0:
		return Limit, limit
	}
	return "", nil
}

func aboveMaximum(request, limit, bound *resource.Quantity) (Side, *resource.Quantity) {
	switch {
	case request != nil && request.Cmp(*bound) > 0:
		return Request, request
	case limit == nil || limit.Cmp(*bound) > 0:
		return Limit, limit
	}
	return "", nil
}

func aboveRatio(request, limit, bound *resource.Quantity) (Side, *resource.Quantity) {
	switch {
	case request == nil || request.IsZero():
		return Request, nil
	case limit == nil || limit.IsZero():
		return Limit, nil
	}
	const thousandths = 1000
	if ratio := limit.AsFloat64Slow() / request.AsFloat64Slow() * thousandths; ratio > bound.AsFloat64Slow()*thousandths+1e-6 {
		return Limit, resource.NewMilliQuantity(int64(ratio), resource.DecimalSI)
	}
	return "", nil
}

func aboveDefault(request, limit, bound *resource.Quantity) (Side, *resource.Quantity) {
	if request != nil && limit != nil && limit.Equal(*bound) && request.Cmp(*limit) > 0 {
		return Request, request
	}
	return "", nil
}
