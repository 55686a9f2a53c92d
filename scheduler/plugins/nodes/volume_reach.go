package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// A reach is the nodes that can use a volume. Volumes of equal node affinity share one.
type reach struct {
	// nodes holds their IDs, in order.
	nodes []int32
	// keys holds the labels that decide it.
	keys []string
}

func (r *reach) has(n *session.Node) bool {
	_, found := slices.BinarySearch(r.nodes, n.ID)
	return found
}

// reachOf reads only the nodes' labels, as Kubernetes does for volumes.
func (v *view) reachOf(volume *corev1.PersistentVolume) *reach {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil {
		affinity = &corev1.VolumeNodeAffinity{}
	}
	encoded, _ := affinity.Marshal() // Generated code for a value of strings, which cannot fail.
	if known := v.reaches[string(encoded)]; known != nil {
		return known
	}
	r := &reach{keys: keysIn(affinity.Required), nodes: v.candidatesOf(affinity.Required)}
	if affinity.Required != nil {
		selector := nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
		r.nodes = slices.DeleteFunc(r.nodes, func(id int32) bool {
			matches, _ := selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: v.s.Nodes[id].Object.Labels}})
			return !matches
		})
	}
	v.reaches[string(encoded)] = r
	return r
}

// candidatesOf returns the nodes that a selector might match, by the values that its terms list.
func (v *view) candidatesOf(selector *corev1.NodeSelector) (ids []int32) {
	all := func() []int32 { return lists.Map(v.s.Nodes, func(n *session.Node) int32 { return n.ID }) }
	if selector == nil {
		return all()
	}
	for _, term := range selector.NodeSelectorTerms {
		in, found := lists.Find(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn })
		if !found {
			return all()
		}
		t := v.topology(in.Key)
		for _, value := range in.Values {
			if domain, known := t.domains[value]; known {
				ids = append(ids, t.members[domain]...)
			}
		}
	}
	return lists.SortedSet(ids)
}
