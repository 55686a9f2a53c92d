package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// nodeFaults holds what is wrong with nodes that a scheduler takes to be healthy.
type nodeFaults struct {
	// rejected holds, oldest first, the pods that each node's kubelet has rejected since it last took a like one.
	rejected map[string][]*cluster.Pod
	// degraded holds the nodes that offer fewer of a device than they have.
	degraded map[corev1.ResourceName][]*corev1.Node
}

func (in *Inspector) findNodeFaults() *nodeFaults {
	faults := &nodeFaults{map[string][]*cluster.Pod{}, map[corev1.ResourceName][]*corev1.Node{}}
	for node := range in.cluster.Nodes().All() {
		for _, lost := range cluster.LostDevices(node) {
			faults.degraded[lost.Name] = append(faults.degraded[lost.Name], node)
		}
	}
	for pod := range in.cluster.Pods().All() {
		if rejectedByKubelet(pod) && !in.tookOneSince(pod) {
			faults.rejected[pod.Node] = append(faults.rejected[pod.Node], pod)
		}
	}
	for _, pods := range faults.rejected {
		slices.SortStableFunc(pods, func(a, b *cluster.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	}
	return faults
}

func rejectedByKubelet(pod *cluster.Pod) bool {
	reason := pod.Status.Reason
	return pod.Status.Phase == corev1.PodFailed && pod.Node != "" &&
		(strings.HasPrefix(reason, "OutOf") || slices.Contains([]string{"UnexpectedAdmissionError", "TopologyAffinityError", "SMTAlignmentError"}, reason))
}

// tookOneSince reports whether the node of a rejected pod runs a later one that asks for as much.
func (in *Inspector) tookOneSince(rejected *cluster.Pod) bool {
	return slices.ContainsFunc(in.scheduler.NodePods(rejected.Node), func(pod *cluster.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && pod.CreationTimestamp.After(rejected.CreationTimestamp.Time) && asksAsMuch(pod, rejected)
	})
}

func asksAsMuch(pod, other *cluster.Pod) bool {
	for name, amount := range other.Requests() {
		if amount.Cmp(pod.Requests()[name]) > 0 {
			return false
		}
	}
	return true
}

// keepsRejecting reports whether a node's kubelet has rejected more than the one pod that a race would explain.
func (in *Inspector) keepsRejecting(node string) bool { return len(in.nodeFaults().rejected[node]) > 1 }

// IsFaulty reports whether a node has lost devices, or its kubelet keeps rejecting pods.
func (in *Inspector) IsFaulty(node *corev1.Node) bool {
	return in.keepsRejecting(node.Name) || len(cluster.LostDevices(node)) > 0
}

// rejectedPods returns the job's pods that were rejected by a node which may do so again.
func (in *Inspector) rejectedPods(w *workload.Workload) []*cluster.Pod {
	return lists.Filter(w.Pods, func(pod *cluster.Pod) bool {
		if !rejectedByKubelet(pod) || len(w.Waiting) == 0 { // With no pod in its place, the rejection still explains the job.
			return rejectedByKubelet(pod)
		}
		node := in.cluster.Nodes().Get("", pod.Node)
		return node != nil && !node.Spec.Unschedulable && !in.tookOneSince(pod)
	})
}

// RejectingNodes names the nodes that keep rejecting pods, the job's among them, and still get more.
func (in *Inspector) RejectingNodes(w *workload.Workload) []string {
	if len(w.Waiting) == 0 {
		return nil
	}
	nodes := lists.Map(in.rejectedPods(w), func(pod *cluster.Pod) string { return pod.Node })
	return lists.Filter(lists.SortedSet(nodes), in.keepsRejecting)
}

func sayRejected(d *diagnosis, c *Cause, w *wording) {
	last := c.pods[len(c.pods)-1]
	nodes := lists.SortedSet(lists.Map(c.pods, func(pod *cluster.Pod) string { return pod.Node }))
	w.say("the %s of %s rejected %s after binding", text.Agree(len(nodes), "kubelet", "kubelets"), nameList(nodes), podsPhrase(c.pods))
	w.sayNamed("%s", text.Colon(last.Status.Reason, w.quoting(quote(last.Status.Message))))
	if node := d.in.cluster.Nodes().Get("", last.Node); node != nil && len(cluster.LostDevices(node)) > 0 {
		w.sayNamed("%s %s", node.Name, lostDevices(node))
	} else {
		w.say("the node has less than the scheduler thinks: a device may be unhealthy, or a second scheduler may fill the same nodes")
	}
	if all := d.in.nodeFaults().rejected[last.Node]; len(all) > len(c.pods) {
		w.sayNamed("%s has rejected %d pods in all, of other jobs too", last.Node, len(all))
	}
	if again := lists.Filter(nodesOf(d.outcome.Bound), func(node string) bool { return slices.Contains(nodes, node) }); len(again) > 0 {
		w.say("the scheduler takes no note of rejections, and chooses %s again", nameList(again))
	}
}

// noteRejectingNodes warns of a node that the job is given, and that rejects other jobs' pods.
func (d *diagnosis) noteRejectingNodes() {
	if node, found := lists.Find(nodesOf(d.outcome.Bound), d.in.keepsRejecting); found && !d.has(BindFailed) {
		d.note("It is given %s, but %s.", node, d.in.rejections(node))
	}
}

func (in *Inspector) rejections(node string) string {
	pods := in.nodeFaults().rejected[node]
	last := pods[len(pods)-1]
	return fmt.Sprintf("its kubelet has rejected %s after binding, %s%s with %s", text.Count(len(pods), "pod"),
		text.Agree(len(pods), "", "last "), cluster.NameOf(last), text.Colon(last.Status.Reason, quote(last.Status.Message)))
}

func lostDevices(node *corev1.Node) string {
	lost := lists.Map(cluster.LostDevices(node), func(a cluster.Amount) string {
		has := cluster.ResourcesOf(node.Status.Capacity).Of(a.Name)
		return text.Amount(a.Name, has-a.Value) + " of its " + text.Quantity(a.Name, has)
	})
	return "has only " + text.List(lost, maxNames) + " allocatable, so its device plugin is down or reports the rest unhealthy"
}

// checkLostDevices adds, to the foremost cause that is a lack of some device, the nodes that have lost some.
func (d *diagnosis) checkLostDevices() {
	var foremost *Cause
	var nodes []*corev1.Node
	for i := range d.answer.Causes {
		c := &d.answer.Causes[i]
		if degraded := d.degradedFor(c); len(degraded) > 0 && (foremost == nil || c.order() < foremost.order()) {
			foremost, nodes = c, degraded
		}
	}
	if foremost != nil {
		foremost.degraded = nodes
		foremost.Objects = append(foremost.Objects, lists.Map(nodes, func(node *corev1.Node) Object { return nodeRef(node.Name) })...)
	}
}

// degradedFor returns a few of the nodes whose lost devices would ease a cause.
func (d *diagnosis) degradedFor(c *Cause) (nodes []*corev1.Node) {
	degraded := d.in.nodeFaults().degraded
	for _, l := range c.Limits {
		if len(degraded[l.Resource]) > 0 && !slices.Contains([]trace.Basis{trace.BasisCapability, trace.BasisAncestor, trace.BasisQuota}, l.Basis) {
			return lists.First(degraded[l.Resource], maxObjects)
		}
	}
	if !c.is(shortage) && c.Code != PodTooLarge && c.Code != ResourceNotOffered {
		return nil
	}
	for _, node := range degraded[corev1.ResourceName(c.Subject)] {
		if len(nodes) < maxObjects && (c.Nodes == nil || c.Nodes.Survey == nil || refusesOnlyFor(c.Nodes.Survey, node.Name, survey.IsShortage)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func sayDegraded(c *Cause, w *wording) {
	if len(c.degraded) == 0 {
		return
	}
	fact := "node " + c.degraded[0].Name + " " + lostDevices(c.degraded[0])
	if others := lists.Map(c.degraded[1:], (*corev1.Node).GetName); len(others) > 0 {
		fact += "; likewise " + nameList(others)
	}
	w.insertFact(fact)
}
