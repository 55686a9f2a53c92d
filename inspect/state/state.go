package state

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// State holds a session's objects as of every step. It is immutable.
type State struct {
	Sight
	Queues Table[Queue]
	Nodes  Table[Node]
	Jobs   Table[Job]
	// Pods is ordered by job.
	Pods Table[Pod]
	// Plugins lists the plugins in the order they registered.
	Plugins []Plugin
	// Resources names those worth a column: each that some job requests or holds, or else CPU.
	Resources []corev1.ResourceName
	// NodeResources are those of them that tell nodes apart: CPU, memory, the
	// devices that are offered, and any other that a node lacks for a pod.
	NodeResources []corev1.ResourceName
	// Promises is set if any node has releasing or pipelined room at any step.
	Promises bool

	// largest holds the most of each resource that a pod which was tried requests.
	largest    map[corev1.ResourceName]float64
	statements history[*operation]
}

// Queue is a queue's account.
type Queue struct {
	// Account is nil until the session has recorded one. Its Allocated and
	// Share are superseded by the fields below.
	Account   *trace.QueueState
	Allocated cluster.Resources
	// Share is NaN where the session did not record it.
	Share float64
	// Skipped is set while the last answer to Overused has been yes.
	Skipped bool
}

// Node is a node's room.
type Node struct {
	// Known is false if the record is too thin to tell.
	Known                                   bool
	Allocatable, Idle, Releasing, Pipelined cluster.Resources
	// Fault says in a word why its room is of no use to most pods, if it is not.
	Fault string
	// LeftOut is set if the scheduler's --node-selector keeps it from the session.
	LeftOut bool
}

// Job is a PodGroup and the count of its pods in each status.
type Job struct {
	// Known is false if the input lacks the job or its pods.
	Known   bool
	Queue   string
	Phase   vcscheduling.PodGroupPhase
	Minimum int32
	Pods    [taskstatus.Count]int32
}

// Pod is where a pod stands.
type Pod struct {
	Job, Node string
	Status    taskstatus.Status
}

// Plugin is a plugin in force from a step on.
type Plugin struct {
	*trace.Registration
	Step int
}

// operation is an Allocate, Pipeline or Evict step that is not yet settled.
type operation struct {
	step     int
	previous *operation
	// What an undo puts back.
	pod   Pod
	share float64
}

// Statement returns the steps of the open statement, oldest first. At a
// Commit, Discard or Hold it is already empty: the event lists them.
func (s *State) Statement(step int) []int {
	at, found := slices.BinarySearch(s.statements.steps, int32(step))
	if !found {
		at--
	}
	var steps []int
	for op := s.statements.values[max(at, 0)]; op != nil; op = op.previous {
		steps = append(steps, op.step)
	}
	slices.Reverse(steps)
	return steps
}

func (s *State) noteResources(requested cluster.Resources) {
	for _, amount := range requested {
		if isSome(amount) && amount.Name != corev1.ResourcePods && !slices.Contains(s.Resources, amount.Name) {
			s.Resources = append(s.Resources, amount.Name)
		}
	}
}

// plus returns a + times × b, and changes neither.
func plus(a cluster.Resources, times float64, b cluster.Resources) cluster.Resources {
	sum := slices.Clone(a)
	for _, amount := range b {
		at, found := slices.BinarySearchFunc(sum, amount, func(x, y cluster.Amount) int {
			return strings.Compare(string(x.Name), string(y.Name))
		})
		if !found {
			sum = slices.Insert(sum, at, cluster.Amount{Name: amount.Name})
		}
		sum[at].Value = exact(sum[at].Value + times*amount.Value)
	}
	return sum
}

// exact drops the error that sums of thousandths gather, which would show
// an emptied node as slightly overdrawn.
func exact(value float64) float64 {
	const millionths, largestExact = 1e6, 1 << 32
	if math.Abs(value) > largestExact {
		return value
	}
	return math.Round(value*millionths) / millionths
}

// New applies the steps of a session to its input, which index must have been
// prepared from. With a nil index, only what the steps show is known.
func New(session *trace.Session, index *scheduler.Scheduler) *State {
	s := &State{Sight: sightOf(session.Events), largest: map[corev1.ResourceName]float64{}}
	s.statements.set(start, nil)
	s.readInput(session, index)
	(&fold{State: s, events: session.Events}).run()
	if len(s.Resources) == 0 {
		s.Resources = []corev1.ResourceName{corev1.ResourceCPU}
	}
	common := func(name corev1.ResourceName) bool {
		return name == corev1.ResourceCPU || name == corev1.ResourceMemory
	}
	slices.SortFunc(s.Resources, func(a, b corev1.ResourceName) int {
		return cmp.Or(lists.OneIf(common(b))-lists.OneIf(common(a)), cmp.Compare(a, b))
	})
	s.NodeResources = lists.Filter(s.Resources, func(name corev1.ResourceName) bool { return common(name) || s.tellsNodesApart(name) })
	s.Queues.sortBy(s.pathOf)
	s.Nodes.sortBy(byName)
	s.Jobs.sortBy(byName)
	s.Pods.sortBy(func(h *history[Pod]) string { return h.latest().Job })
	return s
}

func (s *State) readInput(session *trace.Session, index *scheduler.Scheduler) {
	in := session.Input
	// Room and counts made from some of the pods would be wrong, not partial.
	complete := index != nil &&
		(session.Origin.Kind != cluster.FromProcess || !slices.Contains(session.Origin.Unread, cluster.KindPod))
	for queue := range in.Cluster.Queues().All() {
		s.Queues.add(queue.Name, Queue{})
	}
	for node := range in.Cluster.Nodes().All() {
		if !complete {
			s.Nodes.add(node.Name, Node{Fault: faultOf(node)})
		} else if room, ok := index.NodeRoom(node.Name); ok {
			s.Nodes.add(node.Name, Node{Known: true, Allocatable: room.Allocatable, Idle: room.Idle, Releasing: room.Releasing, Fault: faultOf(node)})
			s.Promises = s.Promises || slices.ContainsFunc(room.Releasing, isSome)
		} else {
			s.Nodes.add(node.Name, Node{Fault: "left out", LeftOut: true})
		}
	}
	for group := range in.Cluster.PodGroups().All() {
		name := cluster.NameOf(group)
		job := Job{Known: complete, Queue: in.Setup.QueueOr(group.Spec.Queue), Phase: group.Status.Phase, Minimum: group.Spec.MinMember}
		if complete {
			for _, pod := range index.JobPods(name) {
				status := taskstatus.Of(pod)
				s.Pods.add(cluster.NameOf(pod), Pod{Job: name, Node: pod.Node, Status: status})
				job.Pods[status]++
			}
		}
		s.Jobs.add(name, job)
	}
}

func isSome(a cluster.Amount) bool { return a.Value > 0 }

func (s *State) tellsNodesApart(resource corev1.ResourceName) bool {
	var offered, lacking bool
	for row := range s.Nodes.Len() {
		node := s.Nodes.rows[row].latest()
		offered, lacking = offered || node.Allocatable.Of(resource) > 0, lacking || node.Known && node.Idle.Of(resource) < s.largest[resource]
	}
	return offered && (lacking || inspect.IsDevice(resource))
}

// faultOf goes by the taints that Kubernetes gives a node for its conditions, since it is those that keep pods off.
// A node that is not ready and has no taint yet is as dead, though a session may still use it.
func faultOf(node *corev1.Node) string {
	if node.Spec.Unschedulable {
		return "cordoned"
	}
	for _, taint := range node.Spec.Taints {
		if condition, found := strings.CutPrefix(taint.Key, cluster.ConditionTaintPrefix); found && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			return condition
		}
	}
	if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	}) {
		return "not-ready"
	}
	return ""
}

// Ancestors returns the queues above the named one, nearest first.
func (s *State) Ancestors(queue string) []string {
	var above []string
	for row := s.Queues.Row(queue); row >= 0; {
		account := s.Queues.rows[row].latest().Account
		if account == nil || account.Parent == "" || account.Parent == queue || slices.Contains(above, account.Parent) {
			break
		}
		above = append(above, account.Parent)
		row = s.Queues.Row(account.Parent)
	}
	return above
}

// pathOf sorts each queue right below its parent, and unused ones last.
func (s *State) pathOf(queue *history[Queue]) (path string) {
	for _, name := range slices.Insert(s.Ancestors(queue.name), 0, queue.name) {
		use := "in use"
		if row := s.Queues.Row(name); row < 0 || s.Queues.rows[row].latest().unused() {
			use = "unused"
		}
		path = use + name + "\x00" + path
	}
	return path
}

func (q Queue) unused() bool {
	return q.Account == nil || q.Account.Jobs == 0 && !slices.ContainsFunc(q.Account.Request, isSome)
}
