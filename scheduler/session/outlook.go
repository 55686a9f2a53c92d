package session

import (
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Outlook says which pods a node rule takes to be on the nodes.
type Outlook uint8

const (
	// Expected is Volcano's: the session's evictions are over, and each pod
	// that it placed is there. It can lose track of pods; see [Session.KeepView].
	Expected Outlook = iota
	// Firm is what a pod meets if it is bound now: evicted pods are still
	// there, and those that are pipelined or held may never come.
	Firm
	// Actual is what Expected would be, had it kept track.
	Actual
)

// Residents yields the pods on n, terminating ones too.
func (o Outlook) Residents(n *Node) iter.Seq[*index.Pod] {
	return func(yield func(*index.Pod) bool) {
		for _, pod := range n.load.Pods {
			if o.keeps(pod, n) && !yield(pod) {
				return
			}
		}
		for _, t := range n.arrivals {
			if o.counts(t) && !yield(t.Pod) {
				return
			}
		}
	}
}

// Ports yields the host ports that are taken on n, each with its holder.
func (o Outlook) Ports(n *Node) iter.Seq2[*index.Pod, index.HostPort] {
	return func(yield func(*index.Pod, index.HostPort) bool) {
		for pod := range o.Residents(n) {
			for port := range pod.HostPorts() {
				if (o != Expected || !n.hasFreed(pod, port)) && !yield(pod, port) {
					return
				}
			}
		}
	}
}

// Pods counts the pods on n, less evicted ones.
func (o Outlook) Pods(n *Node) float64 {
	pods := n.Present[vector.Pods]
	if o == Actual {
		pods += float64(len(lists.Filter(n.hidden, (*Task).spared)))
	}
	return pods
}

// Residence returns the node of which pod is a resident, or nil.
func (o Outlook) Residence(s *Session, pod *index.Pod) *Node {
	if pod.OnNode() {
		if n := s.NodeNamed(pod.Node); n != nil && o.keeps(pod, n) {
			return n
		}
	} else if job := s.jobOf(pod); job != nil && job.tasks != nil {
		if t := job.taskOf(pod); o.counts(t) {
			return t.Node
		}
	}
	return nil
}

// Sign is 1 if the change is an arrival, -1 if a departure, and else 0.
func (o Outlook) Sign(c Change) int {
	switch o {
	case Expected:
		return c.seenSign
	case Firm:
		return c.firmSign
	default:
		return c.Sign
	}
}

func (o Outlook) keeps(settled *index.Pod, n *Node) bool {
	return o == Firm || !slices.ContainsFunc(n.hidden, func(t *Task) bool { return t.Pod == settled && (o == Expected || !t.spared()) })
}

// spared reports whether a hidden task's eviction was undone.
func (t *Task) spared() bool { return t.Status != taskstatus.Releasing }

func (o Outlook) counts(arrival *Task) bool {
	if o == Firm {
		return arrival.Status != taskstatus.Pipelined && !arrival.held
	}
	return o == Actual || !arrival.unseen
}

// SetHeld says whether job's allocations wait for a gang that is not ready, or
// would be bound together with the next.
func (s *Session) SetHeld(job *Job, held bool) {
	if !s.Profile.FirmBinds || job.Counts.By[taskstatus.Allocated] == 0 {
		return
	}
	sign := 1
	if held {
		sign = -1
	}
	for _, t := range job.Tasks(func(t *Task) bool { return t.Status == taskstatus.Allocated && t.held != held }) {
		t.held = held
		s.announce(Change{Task: t, Node: t.Node, firmSign: sign})
	}
}

// announce leaves a change for the tables to catch up with.
func (s *Session) announce(change Change) {
	s.changes = append(s.changes, change)
	s.diverged = s.diverged || change.firmSign != change.Sign
}
