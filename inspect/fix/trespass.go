package fix

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Kubernetes has no field for what a resource, taint or label is for, so these go by the usual names.
var (
	accelerator  = regexp.MustCompile(`(?i)gpu|\b(tpu|npu|mlu|dcu|xpu|mig)\b|fpga|neuron|gaudi|ascend`)
	clusterOwn   = regexp.MustCompile(`^(node-role\.kubernetes\.io/(control-plane|master|etcd|infra)|CriticalAddonsOnly)\b`)
	outForRepair = regexp.MustCompile(`(?i)mainten|repair|drain|unhealthy|broken|\bfault|\bfail|quarantin|decommission|` +
		`out-?of-?service|not-?ready|uninitialized|shutdown|disrupt`)
	// An autoscaler sets these on a node that it is taking away.
	scaledDown = regexp.MustCompile(`^(ToBeDeletedByClusterAutoscaler|karpenter\.sh/disrupt)`)
	platform   = regexp.MustCompile(`^(beta\.)?kubernetes\.io/(arch|os)$`)
	transient  = regexp.MustCompile(`(?i)\bspot\b|preemptible`)
	// A label of this kind says what or where a machine is, not whose.
	descriptive = regexp.MustCompile(`(?i)^((beta|node|topology)\.)?kubernetes\.io/|gpu|accelerator|\bzone$`)
)

// isOutOfOrder reports whether a taint tells of a node's state, and so is to be cured, not tolerated.
func isOutOfOrder(taint string) bool {
	return !inspect.Inherited(trace.Reason{Code: trace.CodeTaint, Subject: taint}) || outForRepair.MatchString(taint) || scaledDown.MatchString(taint)
}

// trespass objects to the nodes that a move opened to the job, if its pods landed there.
func (t *trial) trespass(m move) objection {
	s := m.origin
	if s == nil || s.cause.Pod == nil || !remedies[s.cause.Code].byRule {
		return objection{}
	}
	pool := s.refusedNodes()
	landed := lists.Filter(pool, func(node *corev1.Node) bool { return t.landed[node.Name] > 0 })
	if len(landed) == 0 && s.cause.Rule == trace.CodeNodeSelector {
		// Nodes that a later move adds are nobody's yet, but may be of another kind too.
		added := lists.Filter(t.hosts(), func(node *corev1.Node) bool { return s.cluster().Nodes().Get("", node.Name) == nil })
		return cmp.Or(s.otherPlatform(added), s.otherAccelerator(added))
	}
	if len(landed) == 0 {
		return objection{}
	}
	if s.cause.Rule == trace.CodeTaint && clusterOwn.MatchString(s.cause.Subject) {
		return objection{"runs on " + namesOf(landed) + ", which the cluster keeps for its own use", costCrippling, true}
	}
	if fault := t.faultOf(s, landed); fault.words != "" {
		return fault
	}
	if slices.ContainsFunc(landed, isAccelerated) && s.wastesAccelerators() {
		return objection{wasting(namesOf(lists.Filter(t.hosts(), isAccelerated))), costTrespass, true}
	}
	switch s.cause.Rule {
	case trace.CodeTaint:
		return s.taintedPool(pool, landed)
	case trace.CodeNodeSelector:
		return s.labelledPool(landed)
	case trace.CodeNodeGroup:
		if others := s.strangersOn(pool); len(others) > 0 && s.cause.Subject != "" {
			return keptFor(landed, "the node group "+s.cause.Subject, others)
		}
		owners := lists.Filter(s.leafQueues(), func(queue string) bool { return slices.Contains(s.in.Scheduler().NodeGroups(queue), s.cause.Subject) })
		if len(owners) > 0 {
			return objection{words: fmt.Sprintf("runs on %s, which the node group %s keeps for %s", namesOf(landed), s.cause.Subject, the("queue", owners)), cost: costTrespass}
		}
	default:
	}
	return objection{}
}

// hosts returns the nodes that the job's pods landed on, as the trial leaves them.
func (t *trial) hosts() []*corev1.Node {
	return lists.Map(slices.Sorted(maps.Keys(t.landed)), func(name string) *corev1.Node { return t.sim.Cluster().Nodes().Get("", name) })
}

// waste tells of accelerators that were open to the job all along, and that it has no use for.
// Any other fix might put it there too, so that costs nothing.
func (t *trial) waste() objection {
	s, wasted := t.plan[len(t.plan)-1].origin, lists.Filter(t.hosts(), isAccelerated)
	// Of added nodes, their move tells.
	if t.outcome == "" || !slices.ContainsFunc(wasted, func(node *corev1.Node) bool { return s.wasRead(node) }) ||
		!s.wastesAccelerators() || slices.ContainsFunc(t.sim.Scheduler().JobPods(t.gang), asksForAccelerator) {
		return objection{}
	}
	return objection{words: wasting(namesOf(wasted))}
}

// faultOf objects to a node that is still faulty once the plan is carried out.
func (t *trial) faultOf(s *situation, landed []*corev1.Node) objection {
	for _, node := range landed {
		switch node = t.sim.Cluster().Nodes().Get("", node.Name); {
		case node == nil || !s.inspector.IsFaulty(node):
		case len(cluster.LostDevices(node)) > 0:
			return objection{words: fmt.Sprintf("runs on %s, which is faulty: it has lost %s", node.Name, cluster.LostDevices(node)), cost: costOthersDue}
		default:
			return objection{"goes to " + node.Name + ", whose kubelet keeps rejecting pods and may reject these too", costCrippling, true}
		}
	}
	return objection{}
}

// refusedNodes returns those that the cause's rule refuses, the ones with the fewest other faults first.
func (s *situation) refusedNodes() []*corev1.Node {
	nodes := lists.Filter(s.survey().List(), func(n scheduler.SurveyedNode) bool { return slices.ContainsFunc(n.Reasons, s.isCause) })
	slices.SortStableFunc(nodes, func(a, b scheduler.SurveyedNode) int { return len(a.Reasons) - len(b.Reasons) })
	return lists.Map(nodes, func(n scheduler.SurveyedNode) *corev1.Node { return n.Node })
}

func (s *situation) isCause(r trace.Reason) bool {
	return r.Code == s.cause.Rule && r.Subject == s.cause.Subject
}

func hasAccelerator(list corev1.ResourceList) bool {
	for name, amount := range list {
		if amount.Sign() > 0 && accelerator.MatchString(string(name)) {
			return true
		}
	}
	return false
}

func isAccelerated(node *corev1.Node) bool {
	return hasAccelerator(node.Status.Allocatable) || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return strings.Contains(t.Key, "/") && accelerator.MatchString(t.Key)
	})
}

// wantsAccelerator reports whether any pod of the job asks for one. A launcher may then share its workers' nodes.
func (s *situation) wantsAccelerator() bool {
	w := s.answer.Workload
	return w.PodGroup != nil && hasAccelerator(minResourcesOf(w.PodGroup)) ||
		slices.ContainsFunc(slices.Concat(w.Pods, s.waiting()), asksForAccelerator)
}

func asksForAccelerator(pod *cluster.Pod) bool {
	return hasAccelerator(pod.Requests()) || len(pod.Spec.ResourceClaims) > 0
}

// wastesAccelerators reports whether the job has no use for them, in a cluster that
// tells the nodes that have some from others.
func (s *situation) wastesAccelerators() bool {
	if s.wantsAccelerator() {
		return false
	}
	for other := range s.cluster().Nodes().All() {
		if !isAccelerated(other) && len(other.Spec.Taints) == 0 {
			return true
		}
	}
	return s.cause.Rule == trace.CodeTaint
}

func wasting(nodes string) string {
	return "it asks for no GPU, yet takes the cpu and memory that GPU jobs need on " + nodes
}

// taintedPool judges a taint by who runs behind it.
func (s *situation) taintedPool(pool, landed []*corev1.Node) objection {
	taint := cluster.ParseTaint(s.cause.Subject)
	if isOutOfOrder(s.cause.Subject) || s.marksHardware(taint, pool) || s.namesTeam(taint.Value) || s.namesTeam(taint.Key) {
		return objection{}
	}
	mark := "the taint " + s.cause.Subject
	if transient.MatchString(s.cause.Subject) {
		return objection{words: "runs on " + namesOf(landed) + ", which the cloud may take back at any time", cost: costOthersDue}
	}
	if others := s.strangersOn(pool); len(others) > 0 {
		return keptFor(landed, mark, others)
	}
	hasChoice := slices.ContainsFunc(s.survey().List(), func(n scheduler.SurveyedNode) bool { return !slices.ContainsFunc(n.Reasons, inspect.Inherited) })
	if hasChoice && len(s.residents(pool)) == 0 {
		return objection{words: fmt.Sprintf("runs on %s, which %s sets apart", namesOf(landed), mark), cost: costApart}
	}
	return objection{}
}

// marksHardware reports whether a taint only keeps pods without accelerators off the nodes that have them.
func (s *situation) marksHardware(taint corev1.Taint, pool []*corev1.Node) bool {
	if _, requested := s.pod().Requests()[corev1.ResourceName(taint.Key)]; requested {
		return true
	}
	accelerated := lists.Filter(s.survey().List(), func(n scheduler.SurveyedNode) bool { return isAccelerated(n.Node) })
	return s.wantsAccelerator() &&
		(accelerator.MatchString(taint.Key) || accelerator.MatchString(taint.Value) && len(pool) >= len(accelerated))
}

// labelledPool judges nodes that the job did not select, by the labels that those who run there do.
func (s *situation) labelledPool(landed []*corev1.Node) objection {
	if o := s.otherPlatform(landed); o.words != "" {
		return o
	}
	own, keys := s.pod().Spec.NodeSelector, selectedKeys(s.pod())
	for _, pod := range s.residents(landed) {
		keys = append(keys, selectedKeys(pod)...)
	}
	for _, key := range slices.DeleteFunc(lists.SortedSet(keys), descriptive.MatchString) {
		pools := map[string][]*corev1.Node{}
		for node := range s.cluster().Nodes().All() {
			pools[node.Labels[key]] = append(pools[node.Labels[key]], node)
		}
		for _, value := range lists.SortedSet(lists.Map(landed, func(n *corev1.Node) string { return n.Labels[key] })) {
			if len(pools) == 1 || value == "" || strings.EqualFold(value, own[key]) || s.namesTeam(value) || !s.isOneTeams(pools[value], key) {
				continue
			}
			if others := s.strangersOn(pools[value]); len(others) > 0 {
				return keptFor(lists.Filter(landed, func(n *corev1.Node) bool { return n.Labels[key] == value }), "the label "+key+"="+value, others)
			}
		}
	}
	return s.otherAccelerator(landed)
}

func (s *situation) otherPlatform(landed []*corev1.Node) objection {
	return s.otherHardware(landed, platform, objection{"runs on %s, not %s, where its image may not start", costCrippling, true})
}

func (s *situation) otherAccelerator(landed []*corev1.Node) objection {
	return s.otherHardware(landed, accelerator, objection{words: "runs on other hardware than it asks for: %s, not %s", cost: costApart})
}

// otherHardware makes an objection if a node has another value than the pod selects, for a
// label of some kind. The objection's words are a format for the two.
func (s *situation) otherHardware(landed []*corev1.Node, kind *regexp.Regexp, o objection) objection {
	selected := selectedLabels(s.pod())
	for _, key := range lists.Filter(slices.Sorted(maps.Keys(selected)), kind.MatchString) {
		for _, node := range landed {
			has, wanted := node.Labels[key], selected[key]
			if has != "" && len(wanted) > 0 && !slices.ContainsFunc(wanted, func(value string) bool { return strings.EqualFold(value, has) }) {
				o.words = fmt.Sprintf(o.words, has, text.Either(wanted))
				return o
			}
		}
	}
	return objection{}
}

// isOneTeams reports whether all who run on the nodes are of one namespace, and select them by this label.
func (s *situation) isOneTeams(nodes []*corev1.Node, key string) bool {
	pods := s.residents(nodes)
	return !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool {
		return pod.Namespace != pods[0].Namespace || !slices.Contains(selectedKeys(pod), key)
	})
}

// selectedLabels returns the node labels that a pod insists on, each with the values that it names.
func selectedLabels(pod *cluster.Pod) map[string][]string {
	selected := map[string][]string{}
	for _, e := range nodeRequirements(pod.Spec.Affinity) {
		values := selected[e.Key]
		if e.Operator == corev1.NodeSelectorOpIn {
			values = append(values, e.Values...)
		}
		selected[e.Key] = values
	}
	for key, value := range pod.Spec.NodeSelector {
		selected[key] = []string{value}
	}
	return selected
}

func selectedKeys(pod *cluster.Pod) []string { return slices.Collect(maps.Keys(selectedLabels(pod))) }

func keptFor(landed []*corev1.Node, mark string, others []cluster.Key) objection {
	return objection{
		words: fmt.Sprintf("runs on %s, which %s keeps for %s", namesOf(landed), mark, text.List(lists.Map(others, nameOf), maxNames)),
		cost:  costTrespass,
	}
}

// residents returns the pods of other jobs on the nodes as they were read, less those that run everywhere.
func (s *situation) residents(nodes []*corev1.Node) (pods []*cluster.Pod) {
	for _, node := range nodes {
		pods = append(pods, s.inspector.Scheduler().NodePods(node.Name)...)
	}
	return slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return isSystemPod(pod) || s.goal.includes(s.input.Cluster, pod) })
}

// strangersOn returns the jobs on the nodes, unless one of them is like this job: of
// its team, and a service only if this is one. A team keeps its own training off its
// serving nodes too.
func (s *situation) strangersOn(nodes []*corev1.Node) []cluster.Key {
	c, jobs := s.input.Cluster, map[cluster.Key]bool{}
	for _, pod := range s.residents(nodes) {
		job, group := jobOf(c, pod), c.PodGroups().Named(pod.Job())
		ofTeam := pod.Namespace == s.goal.namespace() || group != nil && s.namesTeam(group.Spec.Queue)
		if ofTeam && draft.Scalable(job.Kind) == draft.Scalable(s.goal.workload.Owner.Kind) {
			return nil
		}
		jobs[job] = true
	}
	return sortedKeys(jobs)
}

// namesTeam reports whether a name is that of the job's namespace or queue. Everybody's queue is no team's.
func (s *situation) namesTeam(name string) bool {
	return name != "" && name != s.input.Setup.QueueOr("") && (name == s.goal.namespace() || name == s.answer.Queue)
}

func isSystemPod(pod *cluster.Pod) bool {
	return pod.Namespace == metav1.NamespaceSystem || simulation.OnEveryNode(pod) || strings.HasPrefix(pod.Spec.PriorityClassName, "system-")
}

func namesOf(nodes []*corev1.Node) string {
	return text.List(slices.Sorted(slices.Values(lists.Map(nodes, (*corev1.Node).GetName))), maxNames)
}
