package index

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Placing a pod matches each of its terms against every pod or every node, so
// one with thousands would hold up every session. config.Fields states these limits.
const (
	maxPodTerms     = 100
	maxPodTermBytes = 16 << 10
	maxNodeTerms    = 1000
)

// workable returns pod's spec or, if it waits and is past those limits, one
// without its terms. What a bound pod asks of others always counts.
func (ix *Index) workable(pod *cluster.Pod) *cluster.PodSpec {
	if pod.Node != "" || ix.Profile.Unlimited || !hasHugeTerms(pod.Spec) {
		return pod.Spec
	}
	plain := *pod.Spec
	plain.Affinity, plain.TopologySpreadConstraints = nil, nil
	return &plain
}

func hasHugeTerms(spec *cluster.PodSpec) bool {
	var affinity corev1.Affinity
	if spec.Affinity != nil {
		affinity = *spec.Affinity
	}
	terms, size := len(spec.TopologySpreadConstraints), affinity.PodAffinity.Size()+affinity.PodAntiAffinity.Size()
	for i := range spec.TopologySpreadConstraints {
		size += spec.TopologySpreadConstraints[i].Size()
	}
	if a := affinity.PodAffinity; a != nil {
		terms += len(a.RequiredDuringSchedulingIgnoredDuringExecution) + len(a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		terms += len(a.RequiredDuringSchedulingIgnoredDuringExecution) + len(a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms > maxPodTerms || size > maxPodTermBytes || nodeTerms(affinity.NodeAffinity) > maxNodeTerms
}

// nodeTerms counts expressions, as one term may hold any number.
func nodeTerms(a *corev1.NodeAffinity) (count int) {
	if a == nil {
		return 0
	}
	add := func(term *corev1.NodeSelectorTerm) { count += len(term.MatchExpressions) + len(term.MatchFields) }
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for i := range required.NodeSelectorTerms {
			add(&required.NodeSelectorTerms[i])
		}
	}
	for i := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		add(&a.PreferredDuringSchedulingIgnoredDuringExecution[i].Preference)
	}
	return count
}
