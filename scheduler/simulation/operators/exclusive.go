package operators

import (
	"crypto/sha1"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
)

// uniqueKey is the label value by which JobSet and LeaderWorkerSet tell groups of pods apart.
// It must be theirs, since a predicted pod may join real ones.
func uniqueKey(scope, name string) string {
	return fmt.Sprintf("%x", sha1.Sum([]byte(scope+"/"+name)))
}

// exclusiveTerms keep the pods with one value of a label in one domain, and those with other values out of it.
func exclusiveTerms(topology, label, value string) (together, apart corev1.PodAffinityTerm) {
	term := func(requirements ...metav1.LabelSelectorRequirement) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{TopologyKey: topology, LabelSelector: &metav1.LabelSelector{MatchExpressions: requirements}}
	}
	having := func(operator metav1.LabelSelectorOperator, values ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: label, Operator: operator, Values: values}
	}
	return term(having(metav1.LabelSelectorOpIn, value)), term(having(metav1.LabelSelectorOpExists), having(metav1.LabelSelectorOpNotIn, value))
}

// require adds a term of affinity and one of anti-affinity, and changes nothing that spec shares.
func require(spec *corev1.PodSpec, together, apart corev1.PodAffinityTerm) {
	affinity := ptr.Deref(spec.Affinity.DeepCopy(), corev1.Affinity{})
	with, without := made(&affinity.PodAffinity), made(&affinity.PodAntiAffinity)
	with.RequiredDuringSchedulingIgnoredDuringExecution = append(with.RequiredDuringSchedulingIgnoredDuringExecution, together)
	without.RequiredDuringSchedulingIgnoredDuringExecution = append(without.RequiredDuringSchedulingIgnoredDuringExecution, apart)
	spec.Affinity = &affinity
}

// made returns what an optional field points to, which it first fills in if need be.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func copyKeys(to, from map[string]string, keys ...string) {
	for _, key := range keys {
		if value, found := from[key]; found {
			to[key] = value
		}
	}
}

// DomainOf returns the value of a label on the node of pod, which may be nil, or "".
func DomainOf(c *cluster.Cluster, pod *cluster.Pod, topology string) string {
	if pod == nil {
		return ""
	}
	return ptr.Deref(c.Nodes().Get("", pod.Node), corev1.Node{}).Labels[topology]
}

// PlacedExclusively reports whether JobSet or LeaderWorkerSet ties pod to a domain, in a way that its template does not show.
func PlacedExclusively(pod *cluster.Pod) bool {
	return pod.Annotations[jobSetExclusive] != "" || pod.Annotations[lwsExclusive] != "" || pod.Annotations[lwsSubgroupExclusive] != ""
}
