package state

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// New applies the steps of a session to its input, which index must have been
// prepared from. With a nil index, only what the steps show is known.
func New(session *trace.Session, index *scheduler.Scheduler) *State {
	s := &State{Resources: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}}
	s.statements.set(start, nil)
	s.readInput(session, index)
	(&fold{State: s, events: session.Events}).run()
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
			s.Nodes.add(node.Name, Node{})
		} else if room, ok := index.NodeRoom(node.Name); ok {
			s.Nodes.add(node.Name, Node{Known: true, Allocatable: room.Allocatable, Idle: room.Idle, Releasing: room.Releasing})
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
	some := func(a cluster.Amount) bool { return a.Value > 0 }
	return q.Account == nil || q.Account.Jobs == 0 && !slices.ContainsFunc(q.Account.Request, some)
}
