package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Node is a node as the session has left it so far.
type Node struct {
	*index.Node
	// ID is its position in [Session.Nodes].
	ID int32
	// Idle is the room now, and may be negative. Future is the room once
	// terminating pods are gone and pipelined ones have come.
	Idle, Future vector.Vector
	// Present and NonZeroRequested sum the expected residents, as kube-scheduler's rules see them.
	Present          vector.Vector
	NonZeroRequested index.NonZeroRequested

	load     *index.Load
	settled  []*Task
	arrivals []*Task
	// hidden holds the settled tasks that are not expected: evicted ones, and those that the view has lost.
	hidden []*Task
	freed  []freedPort
}

func (s *Session) openNodes() {
	nodes := make([]Node, len(s.Index.Nodes))
	vectors := s.Space.Slab(3 * len(nodes))
	s.Nodes = make([]*Node, len(nodes))
	for i, indexed := range s.Index.Nodes {
		n := &nodes[i]
		n.Node, n.ID, n.load = indexed, int32(i), s.Index.Loads[i]
		n.Idle = vectors.Copy(indexed.Allocatable)
		n.Idle.Sub(n.load.Used)
		n.Future = vectors.Copy(n.Idle)
		n.Future.Add(n.load.Releasing)
		n.Present, n.NonZeroRequested = vectors.Copy(n.load.Scored.Request), n.load.Scored.NonZero
		s.Nodes[i] = n
	}
}

// Name returns the node's name.
func (n *Node) Name() string { return n.Object.Name }

// Used returns what pods other than pipelined ones take in one dimension.
func (n *Node) Used(dim int) float64 { return n.Allocatable[dim] - n.Idle[dim] }

// NodeNamed returns the named node, or nil.
func (s *Session) NodeNamed(name string) *Node {
	if at, ok := s.Index.FindNode(name); ok {
		return s.Nodes[at]
	}
	return nil
}

// TasksOn returns every task on n, evicted ones too. The result must not be changed.
func (s *Session) TasksOn(n *Node) []*Task {
	if n.settled == nil {
		n.settled = make([]*Task, len(n.load.Pods))
		for i, pod := range n.load.Pods {
			if job := s.jobOf(pod); job != nil {
				n.settled[i] = job.taskOf(pod)
			} else {
				n.settled[i] = NewTask(pod)
			}
		}
	}
	if len(n.arrivals) == 0 {
		return n.settled
	}
	return slices.Concat(n.settled, n.arrivals)
}
