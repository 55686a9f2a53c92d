package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/trace"
)

// Survey is every rule's verdict on every node for one pod. Findings share
// a Survey when nothing differs, so its pointer is a good key for a cache.
type Survey struct {
	// Resources names the amounts of each node: those that the pod requests.
	Resources []corev1.ResourceName
	Request   []float64
	// Blockers holds, by node, the pods for whose host ports or anti-affinity
	// it is refused.
	Blockers map[string][]Blockers

	// Thousands of surveys may be held at once, so each owns only a number
	// for each node, and shares the rest.
	fits     []trace.Fit
	refusals []trace.Refusal
	rooms    []*nodeRoom
}

// Blockers are pods behind one of a node's Reasons, which may have several
// such lists. They are on that node or in its domain, and may have been placed
// by the session or the probe.
type Blockers struct {
	Code    trace.Code
	Subject string
	// Pods is shared among the nodes of a domain.
	Pods []Placement
}

// SurveyedNode is one node of a Survey. Its slices must not be changed.
type SurveyedNode struct {
	Node *corev1.Node
	// Reasons holds every rule that refuses the node, and each resource that
	// it lacks. It is empty if the pod fits.
	Reasons trace.Refusal
	// Free is the room once terminating pods are gone.
	Allocatable, Free []float64
}

type nodeRoom struct {
	node              *corev1.Node
	allocatable, free []float64
}

// Len returns the number of nodes.
func (s *Survey) Len() int { return len(s.fits) }

// At returns the i-th node by name.
func (s *Survey) At(i int) SurveyedNode {
	room := s.rooms[i]
	return SurveyedNode{room.node, s.reasons(i), room.allocatable, room.free}
}

func (s *Survey) reasons(i int) trace.Refusal {
	if fit := s.fits[i]; fit.Refused() {
		return s.refusals[fit]
	}
	return nil
}

// Named returns a node, if it was surveyed.
func (s *Survey) Named(name string) (SurveyedNode, bool) {
	at, found := slices.BinarySearchFunc(s.rooms, name, func(r *nodeRoom, name string) int { return cmp.Compare(r.node.Name, name) })
	if !found {
		return SurveyedNode{}, false
	}
	return s.At(at), true
}

// Nodes yields the nodes by name, each with its place.
func (s *Survey) Nodes(yield func(int, SurveyedNode) bool) {
	for i := range s.fits {
		if !yield(i, s.At(i)) {
			return
		}
	}
}

// List returns a new list of all the nodes, by name.
func (s *Survey) List() []SurveyedNode {
	nodes := make([]SurveyedNode, s.Len())
	for i := range nodes {
		nodes[i] = s.At(i)
	}
	return nodes
}

// Tallies counts the refused nodes by their reasons, which index the refusals.
func (s *Survey) Tallies() (refusals []trace.Refusal, tallies []trace.Tally) {
	places := map[trace.Fit]int{}
	for _, fit := range s.fits {
		if !fit.Refused() {
			continue
		}
		if _, known := places[fit]; !known {
			places[fit], tallies = len(tallies), append(tallies, trace.Tally{Refusal: fit})
		}
		tallies[places[fit]].Nodes++
	}
	return s.refusals, tallies
}
