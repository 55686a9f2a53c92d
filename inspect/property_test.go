package inspect_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

var (
	clusters  = flag.Int("clusters", 120, "how many random clusters to explain")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
)

// searchEvery is the interval of the random clusters whose fixes are sought too, which is most of the work.
const searchEvery = 4

// awkwardSeeds give clusters of kinds that are too rare for the default run to meet.
var awkwardSeeds = []int{
	413,  // It is bound, and evicted later.
	703,  // A queue's share of volume attachments is too small.
	721,  // A gang that is not admitted can spare a pod that fits no node.
	748,  // With many more nodes, other jobs use up the queue first.
	1012, // The session's own eviction leaves a role short.
	1059, // sla may admit a job whose pods fit no node.
	1124, // The session binds only some of the pods that have room.
	1396, // The session's binds end a wrong order of actions.
	1462, // With more nodes, another job evicts the holders of a limit.
	1502, // The gang can do without the pods that would pass a capability.
	1544, // With many more nodes, another job takes its volume.
	1624, // It runs in the third session, unless jobs end before that.
	1953, // Other jobs' pods count towards its skew.
	2112, // Reclaim comes first, and its pods request nothing.
	2256, // The pods that the session binds are evicted next, unless there are more nodes.
	2372, // A promise to another job holds its volume.
	2612, // Two pods share one cause, and each has another.
	2799, // Another draw leaves the node with its volume to the pod that needs it.
	2932, // With many more nodes, it is promised the room of a pod that never leaves.
	3151, // If a party to its deadlock goes at once, another job takes its volume.
	3285, // The nodes in its volume's zone are full, and refused by anti-affinity too.
	3406, // If all its pods tolerated a taint, a small one would spoil the room for the large one.
	3506, // The session evicts the holders of its limit for another job.
	5187, // If a party to its deadlock goes at once, another job evicts its pod.
	6534, // With more nodes, it gets its queue's capability before another job does.
	7076, // With another node, reclaim no longer pipelines its pods.
	7274, // A list tries only one draw, which is unlucky.
	7328, // A pod is gated, and those that the session binds are evicted unless there are more nodes.
	7448, // Its pods that run hold more than their node has.
}

func TestAnswersOnRandomClusters(t *testing.T) {
	count, roots := *clusters, map[inspect.Code]int{}
	if testing.Short() {
		count /= 6
	}
	seeds := slices.Clone(awkwardSeeds)
	for i := range count {
		seeds = append(seeds, *firstSeed+i)
	}
	for _, seed := range seeds {
		in := inspectAsIs(t, random.Troubled(uint64(seed)))
		for _, listed := range in.Diagnose(in.Waiting()...) {
			a, err := in.Explain(listed.Workload)
			if err != nil {
				t.Fatal(err)
			}
			fail := func(format string, args ...any) {
				t.Errorf("seed %d, %s %v: %s", seed, a.Job, causeCodes(a), fmt.Sprintf(format, args...))
			}
			checkConsistency(a, fail)
			checkFigures(a, fail)
			checkAgainstList(a, listed, fail)
			if a.State != inspect.Pending {
				continue
			}
			roots[a.Root().Code]++
			checkWithoutRoot(t, in, a, fail)
			checkWithoutDeadlock(t, in, a, fail)
			if seed%searchEvery == 0 {
				checkAgainstFixes(t, in, a, fail)
			}
		}
	}
	t.Logf("root causes: %v", roots)
}

func inspectAsIs(t *testing.T, input cluster.Input) *inspect.Inspector {
	in, err := inspect.Run(input, cluster.Origin{Kind: cluster.FromFiles, HandWritten: true})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func inspectAfter(t *testing.T, in *inspect.Inspector, delta cluster.Delta) *inspect.Inspector {
	input := in.Session().Input
	input.Cluster = input.Cluster.Apply(delta)
	return inspectAsIs(t, input)
}

func checkConsistency(a *inspect.JobAnswer, fail failFunc) {
	root := a.Root()
	if (a.State == inspect.Pending) != (root != nil) || a.State == inspect.Unknown {
		fail("it is %s: %s", a.State, a.Verdict)
	}
	for _, stage := range a.Stages {
		if blocked := slices.ContainsFunc(a.Causes, func(c inspect.Cause) bool { return c.Stage == stage.Stage }); blocked != (stage.Status == inspect.Blocked) {
			fail("the stage %s is %s", stage.Stage, stage.Status)
		}
	}
	switch {
	case root == nil && (a.Outlook != inspect.Outlook{} || a.Deadlock != nil):
		fail("nothing blocks it, yet its outlook is %v", a.Outlook)
	case root == nil:
	case a.Verdict != root.Headline || root.Follows || root.Stage == inspect.StageEviction:
		fail("its verdict is %q", a.Verdict)
	case a.Deadlock != nil && a.Waiting != inspect.NoHelp:
		fail("waiting helps a deadlock: %s", a.Waiting)
	case root.Code == inspect.PodTooLarge && (a.Waiting != inspect.NoHelp || a.MoreNodes != inspect.NoHelp) && a.Pods.Waiting == root.Pod.Count:
		fail("its pods fit no node, yet its outlook is %v", a.Outlook)
	}
}

var negative = regexp.MustCompile(`[ (]-\d`)

// checkFigures holds that a limit has its sums and holders, and a rule its topology key.
func checkFigures(a *inspect.JobAnswer, fail failFunc) {
	for _, c := range a.Causes {
		said := c.Headline + " " + strings.Join(c.Facts, " ")
		if negative.MatchString(said) {
			fail("%s has a negative figure: %s", c.Code, said)
		}
		switch c.Code {
		case inspect.PodAffinity, inspect.TopologySpread:
			if !strings.Contains(c.Headline, corev1.LabelHostname) && !strings.Contains(c.Headline, corev1.LabelTopologyZone) {
				fail("%s names no topology key: %s", c.Code, said)
			}
		case inspect.QueueCapability, inspect.QueueShare, inspect.ClusterOvercommitted:
			// The overcommit plugin also counts pods that are in no job.
			anonymous := func(l inspect.Limit) bool {
				return len(l.Holders) == 0 && (l.Reserved > 0 || l.Held > 0 && c.Code != inspect.ClusterOvercommitted)
			}
			if len(c.Limits) == 0 || slices.ContainsFunc(c.Limits, anonymous) {
				fail("%s lacks its sums or their holders: %s", c.Code, said)
			}
		default:
		}
	}
}

func checkAgainstList(a, listed *inspect.JobAnswer, fail failFunc) {
	opposed := func(x, y inspect.Prospect) bool {
		return x == inspect.Helps && y == inspect.NoHelp || x == inspect.NoHelp && y == inspect.Helps
	}
	switch {
	case a.State != listed.State || a.Verdict != listed.Verdict:
		fail("alone it is %q, and in a list %q", a.Verdict, listed.Verdict)
	case opposed(a.Waiting, listed.Waiting) || opposed(a.MoreNodes, listed.MoreNodes):
		fail("alone its outlook is %v, and in a list %v", a.Outlook, listed.Outlook)
	case listed.Deadlock != nil && a.Deadlock == nil && a.Chance == nil:
		fail("it is in a deadlock only in a list")
	}
}

func checkAgainstFixes(t *testing.T, in *inspect.Inspector, a *inspect.JobAnswer, fail failFunc) {
	before := a.Outlook
	if err := fix.Search(t.Context(), in, a, fix.Options{MaxTrials: 25}); err != nil {
		t.Fatal(err)
	}
	if before.Waiting == inspect.NoHelp && a.Waiting != inspect.NoHelp {
		fail("waiting is no help, yet the search for fixes says %q", a.FixNote)
	}
	for _, f := range a.Fixes {
		other := func(c inspect.Change) bool {
			return c.Op != simulation.OpCreate || c.Kind != "Node" && c.Kind != "CSINode"
		}
		if f.Verified && !slices.ContainsFunc(f.Changes, other) && (before.MoreNodes == inspect.NoHelp || a.MoreNodes != inspect.Helps) {
			fail("more nodes help: %s, then %s, beside the fix %q", before.MoreNodes, a.MoreNodes, f.Summary)
		}
	}
}

func checkWithoutDeadlock(t *testing.T, in *inspect.Inspector, a *inspect.JobAnswer, fail failFunc) {
	if a.Deadlock == nil {
		return
	}
	var delta cluster.Delta
	for _, job := range a.Deadlock.Remove {
		delta.Remove = append(delta.Remove, job.Key())
		for _, pod := range in.Group(job.String()).Pods {
			delta.Remove = append(delta.Remove, cluster.KeyOf(pod))
		}
		if job.String() == a.Workload.Group || !slices.ContainsFunc(a.Deadlock.Parties, func(p inspect.Party) bool { return p.Job.Key() == job.Key() }) {
			fail("%s is to go, and is no other party", job)
		}
	}
	// Others may then take their places and be stuck in turn, but the job no longer waits for what is gone.
	after := explainJob(t, inspectAfter(t, in, delta), a.Job)
	if after.Waiting == inspect.NoHelp && after.Deadlock == nil && len(after.Placement) == 0 {
		fail("without %v, waiting is still no help: %s", a.Deadlock.Remove, after.Verdict)
	}
}

// checkWithoutRoot removes the root cause as a person would, by no code of the product.
func checkWithoutRoot(t *testing.T, in *inspect.Inspector, a *inspect.JobAnswer, fail failFunc) {
	root, input := a.Root(), in.Session().Input
	if !removeCause(&input, a, root) {
		return
	}
	lifted := inspectAsIs(t, input)
	after := lifted.Diagnose(lifted.Group(a.Workload.Group))[0]
	if after.Root() != nil && after.Root().Key() == root.Key() && after.Verdict == a.Verdict {
		fail("without its root cause it still says %q", a.Verdict)
	}
	// A rule that is blamed before the lack of room must gain a pod a node.
	isRule := root.Nodes != nil && slices.Contains([]inspect.Code{inspect.NodeTaint, inspect.NodeUnschedulable, inspect.HostPort}, root.Code)
	// Pods that are bound already would go elsewhere, and so would other jobs' after them.
	// And a role's first refusal holds for its other pods, whatever they ask for.
	alone := isRule && len(a.Placement)+len(after.Placement) == 0 && root.Pod.After+root.Pod.Count == a.Pods.Waiting
	if alone && root.Nodes.Open.Nodes > 0 && findingNodes(lifted, a) <= findingNodes(in, a) {
		fail("without its root cause no more pods find a node: %s", a.Verdict)
	}
}

func findingNodes(in *inspect.Inspector, a *inspect.JobAnswer) int {
	job := a.Workload.Group
	finding := in.Scheduler().Probe(func(name string) bool { return name == job })[job]
	return int(finding.Gang.Ready) + len(finding.Placed)
}

var nodeGroupPlugin = regexp.MustCompile(`, \{name: nodegroup, .*?\}\}`)

// removeCause reports whether it knows a way to take the cause out of the input.
func removeCause(input *cluster.Input, a *inspect.JobAnswer, cause *inspect.Cause) bool {
	c := input.Cluster
	var put []cluster.Object
	toEdit := a.Workload.Waiting
	pods := func(edit func(*corev1.PodSpec)) {
		for _, pod := range toEdit {
			edited := pod.API().DeepCopy()
			edit(&edited.Spec)
			put = append(put, cluster.NewPod(edited))
		}
	}
	nodes := func(edit func(*corev1.Node)) {
		for node := range c.Nodes().All() {
			node = node.DeepCopy()
			edit(node)
			put = append(put, node)
		}
	}
	enlarge := func(node *corev1.Node) {
		if cause.Code == inspect.ResourceNotOffered {
			node.Status.Allocatable[corev1.ResourceName(cause.Subject)] = resource.MustParse("500")
		}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourcePods, "nvidia.com/gpu"} {
			node.Status.Allocatable[name] = resource.MustParse("500")
		}
		node.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("4Ti")
	}
	switch cause.Code {
	case inspect.NodeUnschedulable, inspect.NodeTaint:
		if cause.Subject == "dedicated:NoSchedule" {
			// Pods of its other roles could take the room that the answer promises to these.
			toEdit = lists.Filter(toEdit, func(pod *cluster.Pod) bool { return pod.Role() == cause.Pod.Role })
			pods(func(spec *corev1.PodSpec) {
				spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
			})
			break
		}
		nodes(func(node *corev1.Node) {
			lasting := lists.Filter(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key != corev1.TaintNodeUnreachable })
			if cause.Code == inspect.NodeUnschedulable && node.Spec.Unschedulable || cause.Code == inspect.NodeTaint && len(lasting) < len(node.Spec.Taints) {
				node.Spec.Unschedulable, node.Spec.Taints = false, lasting
			}
		})
	case inspect.ActionOrder:
		input.Setup.Config = strings.Replace(input.Setup.Config, "reclaim, allocate", "allocate, reclaim", 1)
	case inspect.NodeGroup:
		input.Setup.Config = nodeGroupPlugin.ReplaceAllString(input.Setup.Config, "")
	case inspect.PodsMissing:
		group := a.Workload.PodGroup.DeepCopy()
		group.Spec.MinMember, group.Spec.MinTaskMember = 1, nil
		put = append(put, group)
	case inspect.NodeSelector:
		pods(func(spec *corev1.PodSpec) { spec.NodeSelector = nil })
	case inspect.HostPort:
		pods(func(spec *corev1.PodSpec) { spec.Containers[0].Ports = nil })
	case inspect.TopologySpread:
		pods(func(spec *corev1.PodSpec) { spec.TopologySpreadConstraints = nil })
	case inspect.SchedulingGated:
		pods(func(spec *corev1.PodSpec) { spec.SchedulingGates = nil })
	case inspect.PodAffinity:
		for pod := range c.Pods().All() {
			edited := pod.API()
			edited.Spec.Affinity = nil
			put = append(put, cluster.NewPod(edited))
		}
	case inspect.QueueNotOpen, inspect.QueueCapability:
		for queue := range c.Queues().All() {
			queue = queue.DeepCopy()
			queue.Spec.Capability, queue.Spec.Guarantee.Resource, queue.Status.State = nil, nil, vcscheduling.QueueStateOpen
			put = append(put, queue)
		}
		nodes(enlarge)
	case inspect.ClusterOvercommitted, inspect.QueueShare, inspect.QueueOverused, inspect.ResourceNotOffered,
		inspect.PodTooLarge, inspect.Fragmentation, inspect.InsufficientResources:
		nodes(enlarge)
		for node := range c.Nodes().All() {
			if limits, found := c.Get(cluster.Key{Kind: cluster.KindCSINode, Name: node.Name}).(*storagev1.CSINode); found {
				limits = limits.DeepCopy()
				limits.Spec.Drivers[0].Allocatable.Count = new(int32(500))
				put = append(put, limits)
			}
		}
	default:
		return false
	}
	input.Cluster = c.Apply(cluster.Delta{Put: put})
	return true
}
