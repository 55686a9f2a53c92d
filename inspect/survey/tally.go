// Package survey sums up what the node rules make of each node, for one pod.
package survey

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Tally is what every rule, counted on its own, makes of the nodes.
// Causes share it, so it must not be changed.
type Tally struct {
	Total int `json:"total"`
	// Selected nodes match the pod's selector and required node affinity.
	Selected int `json:"selected"`
	// Rules is ordered by the number of nodes refused.
	Rules []RuleCount `json:"rules"`
	// Room covers the selected nodes, for each resource that some of them lack.
	Room []Room `json:"room,omitempty"`
	// Nearest holds the few nodes that come closest to taking the pod.
	Nearest []NearMiss `json:"nearest,omitempty"`

	// Survey is nil, and the sets are empty, in the tally of a capture.
	Survey *scheduler.Survey `json:"-"`
	// The sets narrow in turn. Matching nodes are the selected ones, and Large ones
	// would also hold the pod if they were empty. No lasting rule refuses the
	// Reachable ones, and no rule at all the Open ones, which only lack room.
	All, Matching, Large, Reachable, Open Set `json:"-"`
}

// RuleCount counts the nodes that one rule refuses.
type RuleCount struct {
	Rule    trace.Code `json:"rule"`
	Subject string     `json:"subject,omitempty"`
	Plugin  string     `json:"plugin,omitempty"`
	// Text is the rule in words.
	Text  string `json:"text"`
	Nodes int    `json:"nodes"`
	// Alone counts the nodes that nothing else refuses.
	Alone int `json:"alone"`
	// Examples names a few of the nodes, those counted in Alone first.
	Examples []string `json:"examples"`

	// Large counts the nodes that are selected and would have room if empty, and
	// Roomy those of them that have room now.
	Large, Roomy int `json:"-"`
	// Nearest holds the nodes of Examples.
	Nearest Shortlist `json:"-"`
	// Met is the rule's place in the order of the nodes, and of the tests on each.
	Met int `json:"-"`
}

// Set sums the room of some nodes.
type Set struct {
	Nodes int
	// Slots counts the pods like this one that the nodes would hold if empty.
	Slots int
	// Rooms has each resource that the pod requests.
	Rooms []Room
	// Roomiest holds the nodes that lack least.
	Roomiest Shortlist
}

// Room is how much of one resource a set of nodes has.
type Room struct {
	Resource corev1.ResourceName `json:"resource"`
	Wanted   float64             `json:"wanted"`
	// Free is the sum over the nodes, MostFree the most on one, and Largest
	// the most that one would have if empty.
	Free     float64 `json:"free"`
	MostFree float64 `json:"mostFree"`
	Largest  float64 `json:"largest"`

	// Allocatable is the sum over the nodes, and Short counts those that lack it.
	Allocatable float64 `json:"-"`
	Short       int     `json:"-"`
}

// NearMiss is a node and all that keeps a pod from it.
type NearMiss struct {
	Node string `json:"node"`
	// Lacks is what would have to be freed there.
	Lacks   cluster.Resources `json:"lacks,omitempty"`
	Reasons []string          `json:"reasons"`
}

// Shortlist keeps the nodes that come nearest to taking the pod, in order.
type Shortlist []Candidate

// Candidate is a node of a Shortlist.
type Candidate struct {
	*scheduler.SurveyedNode
	// distance grows with the rules that refuse the node and the room it lacks.
	distance float64
}
