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

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// The most kinds of node that are tried, and the most nodes that are added.
const (
	maxNodeKinds = 2
	maxNewNodes  = 1000
)

// addNodes adds nodes of a kind that the cluster has. If the plan has added some
// in vain, others have taken them, and it allows for the whole line, or at least doubles their number.
func addNodes(s *situation) {
	const field = "nodes"
	labels := s.volumeLabels()
	if labels == nil {
		labels = s.emptyGroupLabel()
	}
	if s.cause.MoreNodes != inspect.Helps && s.cause.MoreNodes != inspect.MayHelp && labels == nil {
		return
	}
	if earlier, found := lists.Find(s.plan, func(m move) bool { return m.sets.field == field }); found {
		r := earlier.amount
		own, all := s.nodesForLine(s.cluster().Nodes().Get("", earlier.sets.of))
		if r.value < r.most && (own <= r.most || !s.othersGained) {
			s.offer(r.at(min(r.value+max(all, r.value), r.most)))
		}
		return
	}
	for _, kind := range s.nodeKinds(s.models(labels != nil)) {
		model, but := s.relabelled(kind, labels)
		var harm []string
		price := costNodes
		if isAccelerated(model) && s.wastesAccelerators() {
			harm, price = []string{wasting("the new nodes")}, price+costTrespass
		}
		s.offer(searchRange{least: 1, most: maxNewNodes, moveOf: func(n int) move {
			nodes := text.Count(n, "node") + " like " + model.Name
			return move{
				sets: setting{field, model.Name}, words: fmt.Sprintf("add %s (%s)%s", nodes, sizeOf(model), but),
				cost: price + costOfMany(model, n), idea: moreNodes, harm: harm, lastResort: harm != nil,
				apply: func(d *draft.Draft) {
					d.Provide("Add "+nodes+but+" to the cluster.", simulation.NodesLike(s.input.Cluster, model, n)...)
				},
			}
		}}.at(s.nodesNeeded(model)))
	}
}

// adviseLargerNode is for a pod without accelerators that only nodes with some are large enough for.
func adviseLargerNode(s *situation) {
	if len(s.plan) > 0 || s.cause.Pod == nil || !s.wastesAccelerators() {
		return
	}
	large := lists.Filter(slices.Collect(s.cluster().Nodes().All()), func(node *corev1.Node) bool { return s.nodesNeeded(node) <= maxNewNodes })
	if len(large) == 0 || len(lists.Filter(large, isAccelerated)) < len(large) {
		return
	}
	s.offer(move{
		sets: setting{field: "larger node"}, cost: costNodes, caveat: "the cluster has no such node to copy",
		words: "add a node without GPUs that has room for " + listOf(cluster.ResourcesOf(s.pod().Requests())),
	})
}

// costOfMany is what further nodes add to the first. Those with accelerators are hard to come by.
func costOfMany(model *corev1.Node, n int) cost {
	if isAccelerated(model) {
		return cost(min(8*math.Log10(float64(n)), 10))
	}
	return cost(math.Log10(float64(n)))
}

func sizeOf(node *corev1.Node) string {
	return lists.Filter(cluster.ResourcesOf(node.Status.Allocatable), func(a cluster.Amount) bool {
		return a.Value > 0 && (a.Name == corev1.ResourceCPU || a.Name == corev1.ResourceMemory || strings.Contains(string(a.Name), "/"))
	}).String()
}

// nodeKinds returns one node of each of the sizes that would help, those of
// which fewest are needed first.
func (s *situation) nodeKinds(models []*corev1.Node) (kinds []*corev1.Node) {
	c := s.cause
	for _, node := range models {
		same := func(kind *corev1.Node) bool {
			return maps.EqualFunc(kind.Status.Allocatable, node.Status.Allocatable, resource.Quantity.Equal) &&
				(c.Code != inspect.TopologySpread || c.Subject == corev1.LabelHostname || kind.Labels[c.Subject] == node.Labels[c.Subject])
		}
		if len(kinds) < 4*maxNodeKinds && s.wasRead(node) && !s.inspector.IsFaulty(node) && !slices.ContainsFunc(kinds, same) {
			kinds = append(kinds, node)
		}
	}
	// A node with devices that the job has no use for is the dearer one.
	slices.SortStableFunc(kinds, func(a, b *corev1.Node) int {
		return cmp.Or(len(a.Status.Allocatable)-len(b.Status.Allocatable), s.nodesNeeded(a)-s.nodesNeeded(b))
	})
	return lists.First(lists.Filter(kinds, func(node *corev1.Node) bool { return s.nodesNeeded(node) <= maxNewNodes }), maxNodeKinds)
}

// models returns the nodes whose empty, healthy twin might take the job's pod.
// Where the twin is to be relabelled, the cause's own rule does not count.
func (s *situation) models(relabelled bool) (nodes []*corev1.Node) {
	if s.pod() == nil {
		return slices.Collect(s.cluster().Nodes().All())
	}
	rulesOut := func(r trace.Reason) bool { return inspect.Inherited(r) && (!relabelled || r.Code != s.cause.Rule) }
	survey := s.survey()
	for _, node := range survey.Nodes {
		if !slices.ContainsFunc(node.Reasons, rulesOut) && !blockedByOwnDaemon(survey, node.Node.Name) {
			nodes = append(nodes, node.Node)
		}
	}
	return nodes
}

// blockedByOwnDaemon reports whether a pod that the node's twin would also run is in the way.
func blockedByOwnDaemon(survey *scheduler.Survey, node string) bool {
	return slices.ContainsFunc(survey.Blockers[node], func(b scheduler.Blockers) bool {
		return slices.ContainsFunc(b.Pods, func(p scheduler.Placement) bool { return p.Node == node && simulation.OnEveryNode(p.Pod) })
	})
}

// nodesNeeded estimates how many nodes like this one lift a cause.
func (s *situation) nodesNeeded(model *corev1.Node) int {
	const never = maxNewNodes + 1
	c, pod, needed := s.cause, s.pod(), 1
	for _, l := range c.Limits {
		offered := valueIn(model.Status.Allocatable, l.Resource)
		if offered == 0 {
			return never
		}
		needed = max(needed, steps(s.excess(l), offered))
	}
	if pod == nil {
		return needed
	}
	slots := math.Floor(timesIn(model, pod.Requests()))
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
