package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	maxWeight = 100
)

// placement reviews the fields that say where a pod may run.
func (r review) placement(spec *corev1.PodSpec) {
	r.in("nodeSelector").labels(spec.NodeSelector)
	for i, t := range spec.Tolerations {
		r.at("tolerations", i).toleration(&t)
	}
	for i, c := range spec.TopologySpreadConstraints {
		in := r.at("topologySpreadConstraints", i)
		in.atLeast("maxSkew", c.MaxSkew, 1)
		in.exactlyOneOf("whenUnsatisfiable", string(c.WhenUnsatisfiable), "DoNotSchedule", "ScheduleAnyway")
		in.podsIn(c.TopologyKey, c.LabelSelector)
		if slices.ContainsFunc(spec.TopologySpreadConstraints[:i], func(earlier corev1.TopologySpreadConstraint) bool {
			return earlier.TopologyKey == c.TopologyKey && earlier.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			in.refuse(SpreadRepeated, c.TopologyKey, "two topology spread constraints on %s are both %s", c.TopologyKey, c.WhenUnsatisfiable)
		}
	}
	if affinity := spec.Affinity; affinity != nil {
		r.in("affinity.nodeAffinity").nodeAffinity(affinity.NodeAffinity)
		r.in("affinity.podAffinity").podAffinity(affinity.PodAffinity)
		r.in("affinity.podAntiAffinity").podAffinity((*corev1.PodAffinity)(affinity.PodAntiAffinity))
	}
}

func (r review) toleration(t *corev1.Toleration) {
	switch exists := t.Operator == corev1.TolerationOpExists; {
	case exists && t.Value != "":
		r.refuse(Toleration, t.Key, "the toleration of %s has the operator Exists, which takes no value", t.Key)
	case !exists && t.Key == "":
		r.refuse(Toleration, "", "a toleration without a key needs the operator Exists")
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		r.in("effect").refuse(FieldValue, string(t.Effect), "a toleration with tolerationSeconds needs the effect NoExecute")
	}
}

func (r review) nodeAffinity(affinity *corev1.NodeAffinity) {
	if affinity == nil {
		return
	}
	term := func(r review, term *corev1.NodeSelectorTerm) {
		for i, e := range term.MatchExpressions {
			r.at("matchExpressions", i).requirement(e.Key, string(e.Operator), e.Values)
		}
	}
	if selector := affinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		if len(selector.NodeSelectorTerms) == 0 {
			r.in(required).refuse(Selector, "", "a required node affinity needs nodeSelectorTerms")
		}
		for i := range selector.NodeSelectorTerms {
			term(r.in(required).at("nodeSelectorTerms", i), &selector.NodeSelectorTerms[i])
		}
	}
	for i, p := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		r.at(preferred, i).between("weight", p.Weight, 1, maxWeight)
		term(r.at(preferred, i).in("preference"), &p.Preference)
	}
}

func (r review) podAffinity(affinity *corev1.PodAffinity) {
	if affinity == nil {
		return
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		r.at(required, i).podsIn(term.TopologyKey, term.LabelSelector)
	}
	for i, p := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		r.at(preferred, i).between("weight", p.Weight, 1, maxWeight)
		r.at(preferred, i).in("podAffinityTerm").podsIn(p.PodAffinityTerm.TopologyKey, p.PodAffinityTerm.LabelSelector)
	}
}

// podsIn reviews what affinity and spreading share.
func (r review) podsIn(topologyKey string, selector *metav1.LabelSelector) {
	if topologyKey == "" {
		r.in("topologyKey").refuse(Selector, "", "a rule on affinity or spreading has no topologyKey")
	}
	if selector != nil {
		for i, e := range selector.MatchExpressions {
			r.at("labelSelector.matchExpressions", i).requirement(e.Key, string(e.Operator), e.Values)
		}
	}
}

// requirement reviews one expression of a selector.
func (r review) requirement(key, operator string, values []string) {
	needs := func(met bool, what string) {
		if !met {
			r.refuse(Selector, key, "the expression on %s needs %s", key, what)
		}
	}
	switch operator {
	case "In", "NotIn":
		needs(len(values) > 0, "values for its operator "+operator)
	case "Exists", "DoesNotExist":
		needs(len(values) == 0, "no values beside its operator "+operator)
	case "Gt", "Lt":
		needs(len(values) == 1, "one value for its operator "+operator)
	case "":
		needs(false, "an operator")
	}
}
