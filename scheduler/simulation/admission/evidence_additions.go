package admission

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// A lesson is what webhooks were seen to add.
type lesson struct {
	Source
	additions []addition
}

func (l lesson) applyTo(spec *corev1.PodSpec) {
	for _, a := range l.additions {
		a.apply(spec)
	}
}

// An addition is one difference between a pod and its template. Making it twice
// is making it once.
type addition struct {
	reach reach
	apply func(*corev1.PodSpec)
}

// A reach says which other pods an addition may be expected in.
type reach uint8

const (
	reachOwner reach = iota // It depends on what the template says.
	reachAlike              // It may depend on the pod's [traits].
	reachAll
)

func (a addition) heldBy(spec *cluster.PodSpec) bool {
	changed := spec.DeepCopy()
	a.apply(changed)
	return cluster.NewPodSpec(changed) == spec
}

// A comparison collects what pod has beyond the spec that was expected of it. What
// LimitRanges and classes add is expected as they are now, which an older pod need not show.
type comparison struct {
	cluster *cluster.Cluster
	created metav1.Time
	// written is the template, with the API server's defaults.
	written, expected, pod *corev1.PodSpec
	additions              []addition
}

func (c *comparison) add(reach reach, apply func(*corev1.PodSpec)) {
	c.additions = append(c.additions, addition{reach, apply})
}

func additionsTo(in *cluster.Cluster, expected Completion, pod *cluster.Pod) []addition {
	c := &comparison{
		cluster: in, created: pod.CreationTimestamp,
		written: &expected.Steps[0].Spec.PodSpec, expected: expected.Pod.Spec.DeepCopy(), pod: pod.Spec.DeepCopy(),
	}
	c.compareResources()
	c.compareContainers(func(s *corev1.PodSpec) *[]corev1.Container { return &s.Containers })
	c.compareContainers(func(s *corev1.PodSpec) *[]corev1.Container { return &s.InitContainers })
	c.comparePriority()
	c.compareRuntime()
	c.comparePlacement()
	c.compareAffinity()
	return c.additions
}

// compareResources tells an amount that was filled in from one that was overruled.
func (c *comparison) compareResources() {
	for was := range Containers(c.expected) {
		written, is := ContainerNamed(c.written, was.Name), ContainerNamed(c.pod, was.Name)
		for _, side := range [...]Side{Limit, Request} {
			for _, name := range slices.Sorted(maps.Keys(*side.Of(&is.Resources))) {
				entry := corev1.ResourceList{name: (*side.Of(&is.Resources))[name]}
				stated := amountOf(*side.Of(&was.Resources), name)
				if stated != nil && (stated.Equal(entry[name]) || amountOf(*side.Of(&written.Resources), name) == nil) {
					continue
				}
				if stated == nil {
					c.addDefault(side, name, entry)
				}
				c.add(reachOwner, func(spec *corev1.PodSpec) {
					if container := ContainerNamed(spec, was.Name); container != nil {
						if stated != nil {
							delete(*side.Of(&container.Resources), name)
						}
						fillIn(side.Of(&container.Resources), entry)
					}
				})
			}
		}
	}
}

// addDefault expects an amount in every container that is silent on it, if all of the pod's were given the same.
func (c *comparison) addDefault(side Side, name corev1.ResourceName, entry corev1.ResourceList) {
	for was := range Containers(c.expected) {
		given := amountOf(*side.Of(&ContainerNamed(c.pod, was.Name).Resources), name)
		if amountOf(*side.Of(&was.Resources), name) == nil && (given == nil || !given.Equal(entry[name])) {
			return
		}
	}
	c.add(reachAll, func(spec *corev1.PodSpec) {
		for container := range Containers(spec) {
			// A sidecar is as it was seen.
			if ContainerNamed(c.expected, container.Name) != nil || ContainerNamed(c.pod, container.Name) == nil {
				fillIn(side.Of(&container.Resources), entry)
			}
		}
	})
}

func (c *comparison) compareContainers(of func(*corev1.PodSpec) *[]corev1.Container) {
	for _, added := range *of(c.pod) {
		if ContainerNamed(c.expected, added.Name) != nil {
			continue
		}
		c.add(reachAll, func(spec *corev1.PodSpec) {
			if ContainerNamed(spec, added.Name) == nil {
				*of(spec) = append(*of(spec), *added.DeepCopy())
			}
		})
	}
}

func (c *comparison) comparePriority() {
	expected, pod := c.expected, c.pod
	priority, policy := pod.Priority, pod.PreemptionPolicy
	class := c.cluster.PriorityClasses().Get("", pod.PriorityClassName)
	if class != nil {
		priority, policy = &class.Value, class.PreemptionPolicy
	}
	// The pod may have the default class of its time.
	instead := c.cluster.PriorityClassOf(expected)
	outdated := instead != nil && instead.GlobalDefault && c.created.Before(&instead.CreationTimestamp)
	if pod.PriorityClassName == "" || outdated || c.cluster.Lacks(cluster.KindPriorityClass.Named(pod.PriorityClassName)) ||
		pod.PriorityClassName == expected.PriorityClassName && (class != nil || ptr.Deref(priority, 0) == ptr.Deref(expected.Priority, 0)) {
		return
	}
	c.add(reachAlike, func(spec *corev1.PodSpec) {
		if spec.PriorityClassName == expected.PriorityClassName {
			spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = pod.PriorityClassName, priority, policy
		}
	})
}

func (c *comparison) compareRuntime() {
	expected, pod := c.expected, c.pod
	class := cluster.Key{Kind: cluster.KindRuntimeClass, Name: ptr.Deref(pod.RuntimeClassName, "")}
	if expected.RuntimeClassName == nil && pod.RuntimeClassName != nil && !c.cluster.Lacks(class) {
		c.add(reachAlike, func(spec *corev1.PodSpec) {
			if spec.RuntimeClassName == nil {
				spec.RuntimeClassName = pod.RuntimeClassName
			}
		})
	}
	if len(expected.Overhead) == 0 && len(pod.Overhead) > 0 && c.cluster.Get(class) == nil {
		c.add(reachAlike, func(spec *corev1.PodSpec) {
			if len(spec.Overhead) == 0 && ptr.Equal(spec.RuntimeClassName, pod.RuntimeClassName) {
				spec.Overhead = pod.Overhead
			}
		})
	}
}

func (c *comparison) comparePlacement() {
	if name := c.pod.SchedulerName; name != c.expected.SchedulerName {
		c.add(reachAlike, func(spec *corev1.PodSpec) {
			if spec.SchedulerName == c.expected.SchedulerName {
				spec.SchedulerName = name
			}
		})
	}
	for label := range runtimeOf(c.cluster, c.pod).NodeSelector {
		delete(c.pod.NodeSelector, label)
	}
	for _, label := range slices.Sorted(maps.Keys(c.pod.NodeSelector)) {
		if was, set := c.expected.NodeSelector[label]; !set || was != c.pod.NodeSelector[label] {
			c.add(reachAlike, func(spec *corev1.PodSpec) {
				delete(spec.NodeSelector, label)
				fillIn(&spec.NodeSelector, map[string]string{label: c.pod.NodeSelector[label]})
			})
		}
	}
	c.pod.Tolerations = slices.DeleteFunc(c.pod.Tolerations, isDefaultToleration)
	compareLists(c, reachAlike, func(s *corev1.PodSpec) *[]corev1.Toleration { return &s.Tolerations })
	// A pod mostly asks for a gate, by a label or an annotation.
	compareLists(c, reachOwner, func(s *corev1.PodSpec) *[]corev1.PodSchedulingGate { return &s.SchedulingGates })
	// The API server writes a pod's own labels into the selector of a rule with label keys.
	c.pod.TopologySpreadConstraints = slices.DeleteFunc(c.pod.TopologySpreadConstraints, func(t corev1.TopologySpreadConstraint) bool {
		return len(t.MatchLabelKeys) > 0
	})
	compareLists(c, reachOwner, func(s *corev1.PodSpec) *[]corev1.TopologySpreadConstraint { return &s.TopologySpreadConstraints })
}

func (c *comparison) compareAffinity() {
	if c.pod.Affinity == nil {
		return
	}
	c.compareRequiredNodes()
	compareLists(c, reachAlike, func(s *corev1.PodSpec) *[]corev1.PreferredSchedulingTerm {
		return &made(&made(&s.Affinity).NodeAffinity).PreferredDuringSchedulingIgnoredDuringExecution
	})
	for _, rules := range []func(*corev1.PodSpec) *corev1.PodAffinity{
		func(s *corev1.PodSpec) *corev1.PodAffinity { return made(&made(&s.Affinity).PodAffinity) },
		func(s *corev1.PodSpec) *corev1.PodAffinity {
			return (*corev1.PodAffinity)(made(&made(&s.Affinity).PodAntiAffinity))
		},
	} {
		required := func(s *corev1.PodSpec) *[]corev1.PodAffinityTerm {
			return &rules(s).RequiredDuringSchedulingIgnoredDuringExecution
		}
		*required(c.pod) = slices.DeleteFunc(*required(c.pod), func(t corev1.PodAffinityTerm) bool {
			return len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0
		})
		compareLists(c, reachOwner, required)
	}
}

// compareRequiredNodes finds what was added to each of the alternatives of a node affinity.
func (c *comparison) compareRequiredNodes() {
	termsOf := func(s *corev1.PodSpec) *[]corev1.NodeSelectorTerm {
		return &made(&made(&made(&s.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms
	}
	var stated []corev1.NodeSelectorRequirement
	for _, term := range *termsOf(c.expected) {
		stated = append(stated, term.MatchExpressions...)
	}
	var alternatives [][]corev1.NodeSelectorRequirement
	for _, term := range *termsOf(c.pod) {
		added := lists.Filter(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !holds(stated, r) })
		if len(added) == 0 {
			return
		}
		include(&alternatives, added)
	}
	if len(alternatives) == 0 {
		return
	}
	c.add(reachAlike, func(spec *corev1.PodSpec) {
		var narrowed []corev1.NodeSelectorTerm
		if len(*termsOf(spec)) == 0 {
			*termsOf(spec) = []corev1.NodeSelectorTerm{{}}
		}
		for _, term := range *termsOf(spec) {
			options := lists.Map(alternatives, func(added []corev1.NodeSelectorRequirement) corev1.NodeSelectorTerm {
				option := *term.DeepCopy()
				for _, requirement := range added {
					include(&option.MatchExpressions, requirement)
				}
				return option
			})
			if holds(options, term) {
				options = []corev1.NodeSelectorTerm{term}
			}
			narrowed = append(narrowed, options...)
		}
		*termsOf(spec) = narrowed
	})
}

func compareLists[T any](c *comparison, reach reach, of func(*corev1.PodSpec) *[]T) {
	for _, item := range *of(c.pod) {
		if !holds(*of(c.expected), item) {
			c.add(reach, func(spec *corev1.PodSpec) { include(of(spec), item) })
		}
	}
}

func holds[T any](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return equality.Semantic.DeepEqual(other, item) })
}

func include[T any](list *[]T, item T) {
	if !holds(*list, item) {
		*list = append(*list, item)
	}
}

// made returns what a field points to, which it first makes if need be.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
