package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// A constraint is a topology spread constraint, with its selector parsed.
type constraint struct {
	corev1.TopologySpreadConstraint
	selector labels.Selector
}

func constraintsOf(pod *index.Pod, when corev1.UnsatisfiableConstraintAction) (constraints []constraint, err error) {
	for _, written := range pod.Spec.TopologySpreadConstraints {
		if written.WhenUnsatisfiable != when {
			continue
		}
		selector, err := selectorFor(pod, written.LabelSelector, written.MatchLabelKeys, nil)
		if err != nil {
			return nil, err
		}
		constraints = append(constraints, constraint{written, selector})
	}
	return constraints, nil
}

// appendSpread adds to a shape what a task's constraints read beyond its spec.
func appendSpread(shape []byte, t *session.Task) []byte {
	for i := range t.Pod.Spec.TopologySpreadConstraints {
		written := &t.Pod.Spec.TopologySpreadConstraints[i]
		shape = append(append(shape, 's'), t.Pod.Namespace...)
		if selector, err := selectorFor(t.Pod, written.LabelSelector, written.MatchLabelKeys, nil); err == nil {
			shape = append(append(shape, byte(lists.OneIf(selector.Matches(labels.Set(t.Pod.Labels))))), selector.String()...)
		}
	}
	return shape
}

// hasKeys returns a test for the nodes that have every constraint's label.
func (v *view) hasKeys(constraints []constraint) func(*session.Node) bool {
	topologies := lists.Map(constraints, func(c constraint) *topology { return v.topology(c.TopologyKey) })
	return func(n *session.Node) bool {
		return !slices.ContainsFunc(topologies, func(t *topology) bool { return !t.has(n) })
	}
}

// eligible returns, for each node, whether it takes part in pod's constraint.
func (v *view) eligible(pod *index.Pod, c constraint, labelled func(*session.Node) bool) []bool {
	affinity := nodeaffinity.NewRequiredNodeAffinity(pod.Spec.NodeSelector, pod.Spec.Affinity)
	byAffinity := c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor
	byTaints := c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	eligible := make([]bool, len(v.s.Nodes))
	for _, n := range v.s.Nodes {
		eligible[n.ID] = labelled(n) && (!byAffinity || selects(affinity, n)) && (!byTaints || untolerated(pod, n.HardTaints) == 0)
	}
	return eligible
}

// countPeers counts the live pods of a namespace that a selector chooses, on
// the eligible nodes or, without a list, on all.
func (v *view) countPeers(t *topology, namespace string, selector labels.Selector, eligible []bool) *counter {
	if selector.Empty() {
		selector = labels.Nothing()
	}
	return v.count(t, v.candidates(selector), func(pod *index.Pod, n *session.Node) int32 {
		return int32(lists.OneIf((eligible == nil || eligible[n.ID]) && isPeer(pod, namespace, selector)))
	})
}

func isPeer(pod *index.Pod, namespace string, selector labels.Selector) bool {
	return pod.Namespace == namespace && pod.DeletionTimestamp == nil && selector.Matches(labels.Set(pod.Labels))
}
