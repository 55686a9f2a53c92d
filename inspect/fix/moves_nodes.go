package fix

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// The most kinds of node that are tried, and the most nodes that are added.
const (
	maxNodeKinds = 2
	maxNewNodes  = 1000
)

// addNodes adds nodes of a kind that the cluster has. If the plan has added some
// in vain, others have taken them, and it doubles their number.
func (s *situation) addNodes(c *inspect.Cause) []move {
	const prefix = "nodes like "
	if at := slices.IndexFunc(s.plan, func(m move) bool { return strings.HasPrefix(m.id, prefix) }); at >= 0 {
		if earlier := s.plan[at].dial; earlier.value < maxNewNodes {
			return []move{earlier.at(min(2*earlier.value, maxNewNodes))}
		}
		return nil
	}
	var moves []move
	for _, kind := range s.nodeKinds(c) {
		model, but := relabelled(kind, s.whereVolumeIs(c))
		moves = append(moves, dialled(s.nodesNeeded(c, model), 1, func(n int) move {
			nodes := text.Count(n, "node") + " like " + model.Name
			return move{
				id: prefix + model.Name, words: fmt.Sprintf("add %s (%s)%s", nodes, sizeOf(model), but), cost: costNodes + cost(math.Log10(float64(n))),
				apply: func(d *draft.Draft) {
					d.Provide("Add "+nodes+but+" to the cluster.", simulation.NodesLike(s.input.Cluster, model, n)...)
				},
			}
		}))
	}
	return moves
}

func sizeOf(node *corev1.Node) string {
	return filter(cluster.ResourcesOf(node.Status.Allocatable), func(a cluster.Amount) bool {
		return a.Value > 0 && (a.Name == corev1.ResourceCPU || a.Name == corev1.ResourceMemory || strings.Contains(string(a.Name), "/"))
	}).String()
}

// nodeKinds returns one node of each of the sizes that would help, those of
// which fewest are needed first.
func (s *situation) nodeKinds(c *inspect.Cause) []*corev1.Node {
	var kinds []*corev1.Node
	for _, node := range s.hospitable(c) {
		same := func(kind *corev1.Node) bool {
			return maps.EqualFunc(kind.Status.Allocatable, node.Status.Allocatable, resource.Quantity.Equal) &&
				(c.Code != inspect.TopologySpread || c.Subject == corev1.LabelHostname || kind.Labels[c.Subject] == node.Labels[c.Subject])
		}
		if len(kinds) < 4*maxNodeKinds && s.input.Cluster.Get(cluster.KeyOf(node)) != nil && !slices.ContainsFunc(kinds, same) {
			kinds = append(kinds, node)
		}
	}
	// A node with devices that the job has no use for is the dearer one.
	slices.SortStableFunc(kinds, func(a, b *corev1.Node) int {
		return cmp.Or(len(a.Status.Allocatable)-len(b.Status.Allocatable), s.nodesNeeded(c, a)-s.nodesNeeded(c, b))
	})
	return first(filter(kinds, func(node *corev1.Node) bool { return s.nodesNeeded(c, node) <= maxNewNodes }), maxNodeKinds)
}

// hospitable returns the nodes whose empty, healthy twin might take the job's pod.
func (s *situation) hospitable(c *inspect.Cause) []*corev1.Node {
	if c.Nodes != nil {
		var nodes []*corev1.Node
		elsewhere := s.whereVolumeIs(c) != nil
		for _, node := range c.Nodes.Survey.Nodes {
			if !slices.ContainsFunc(node.Reasons, func(r trace.Reason) bool { return inherited(r) && (!elsewhere || r.Code != c.Rule) }) {
				nodes = append(nodes, node.Node)
			}
		}
		return nodes
	}
	nodes, pod := slices.Collect(s.cluster().Nodes().All()), s.podFor(c)
	if pod == nil {
		return nodes
	}
	selector := nodeaffinity.GetRequiredNodeAffinity(pod.API())
	fence := func(t *corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, conditionTaint)
	}
	return filter(nodes, func(node *corev1.Node) bool {
		selected, err := selector.Match(node)
		_, fenced := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, pod.Spec.Tolerations, fence, false)
		return err == nil && selected && !fenced
	})
}

// inherited reports whether a new node like the refused one would be refused too.
func inherited(r trace.Reason) bool {
	switch r.Code {
	case trace.CodeInsufficient, trace.CodeCordoned, trace.CodeNodePressure, trace.CodeNodeLoad:
		return false
	case trace.CodeTaint:
		return !strings.HasPrefix(r.Subject, conditionTaint)
	default:
		return !r.Resolvable
	}
}

// podFor returns a pod that a cause is about, or nil for a job without any.
func (s *situation) podFor(c *inspect.Cause) *cluster.Pod {
	if c.Pod != nil {
		return c.Pod.Pods[0]
	}
	if waiting := s.waiting(); len(waiting) > 0 {
		return waiting[0]
	}
	return nil
}

// nodesNeeded estimates how many nodes like this one lift a cause.
func (s *situation) nodesNeeded(c *inspect.Cause, model *corev1.Node) int {
	const never = maxNewNodes + 1
	needed := 1
	for _, l := range c.Limits {
		offered, _ := valueIn(model.Status.Allocatable, l.Resource)
		if offered == 0 {
			return never
		}
		needed = max(needed, steps(excess(c, l), offered))
	}
	pod := s.podFor(c)
	if pod == nil {
		return needed
	}
	slots := math.Inf(1)
	for _, request := range cluster.ResourcesOf(pod.Requests()) {
		if offered, _ := valueIn(model.Status.Allocatable, request.Name); request.Value > 0 {
			slots = min(slots, math.Floor(offered/request.Value+tolerance))
		}
	}
	switch {
	case slots < 1:
		return never
	case c.Pod == nil:
		return needed
	case c.Code == inspect.PodAffinity || c.Code == inspect.HostPort:
		slots = 1
	}
	return max(needed, steps(float64(c.Pod.Count), slots))
}
