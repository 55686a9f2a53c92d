package trace

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Detail is the part of an event that depends on its kind.
type Detail interface{ detail() }

// Open describes the cluster as the session found it.
type Open struct {
	Actions             []string
	Nodes, Queues, Jobs int
	// Total is all that the nodes offer.
	Total cluster.Resources
}

// Registration lists the extension points at which a plugin is enabled.
type Registration struct {
	Plugin string
	Tier   uint8
	Points []Point
}

// Warning reports something that the session ignored or could not know.
type Warning struct {
	Code    Code
	Subject string
	Message string
}

// Skip says why the event's subject was passed over.
type Skip struct {
	Code    Code
	Subject string
}

// ShareRound is one round of dividing the cluster among queues by weight.
type ShareRound struct {
	Round int
	// Remaining is what the round divides, and Weights the sum it divides by.
	Remaining cluster.Resources
	Weights   int64
	Grants    []Grant
}

// Grant is one queue's part in a ShareRound.
type Grant struct {
	Queue  string
	Weight int32
	// Offered is the share before, and Deserved after, the queue's limit,
	// request and guarantee are applied.
	Offered, Deserved cluster.Resources
	// Satisfied queues take no part in later rounds.
	Satisfied bool
}

// QueueState is a queue's account with the plugin that limits it.
type QueueState struct {
	// Plugin is proportion or capacity; empty if neither is configured.
	Plugin string
	// Parent is set if the plugin treats queues as a tree.
	Parent string
	Jobs   int
	// Share is the largest ratio of Allocated to Deserved.
	Share                        float64
	Allocated, Request           cluster.Resources
	Reserved, Elastic, Guarantee cluster.Resources
	Deserved                     cluster.Resources
	// Limit is the most the queue may hold; +Inf is no limit.
	Limit cluster.Resources
	// Overused is the answer that the Overused point would give.
	Overused bool
}

// Action names the action that begins.
type Action struct{ Name string }

// Gang counts a job's pods.
type Gang struct {
	Minimum int32
	// Ready pods hold room or have succeeded.
	Ready     int32
	Pipelined int32
	// BestEffort counts the Pending pods that request nothing.
	Pending, BestEffort int32
	Total               int32
}

// Task describes the pod that is tried.
type Task struct {
	Role    string
	Request cluster.Resources
}

// Score says which nodes were scored. [Session.Table] has their scores.
type Score struct {
	Nodes int32
	// Fit is FitsIdle or FitsLater: only the best group is scored.
	Fit Fit
}

// Choice describes the chosen node's lead.
type Choice struct {
	Score float64
	// Ties counts the nodes with that score, the chosen one included.
	Ties int32
	// Unscored marks a lone candidate, which is taken without scoring.
	Unscored bool
}

// Step is one operation of a statement.
type Step struct {
	Request cluster.Resources
	// Share is the queue's share after the step.
	Share float64
	// For is the pod that an eviction makes room for.
	For string
}

// Statement lists the steps that are committed, discarded or held.
type Statement struct{ Operations []Operation }

// Operation refers to an earlier Allocate, Pipeline or Evict event.
type Operation struct {
	Kind      Kind
	Pod, Node string
}

// Attempt is the search for victims on one node. If the event's Outcome is
// Reject, the steps below it were undone.
type Attempt struct {
	// Code says why the attempt failed.
	Code Code
	// Tier is the tier whose offer stood, or 0.
	Tier uint8
	// Candidates holds every pod on the node.
	Candidates []Candidate
	// Others, in an abridged session, counts further nodes on which the
	// attempt failed with Code. Such an event names no node.
	Others int32
}

// Candidate is a pod that might have been evicted.
type Candidate struct {
	Pod, Job string
	// Offered pods could be evicted; Evict events say which were.
	Offered bool
	// Vetoes are the rules that spared it. A tier that offers nobody is passed
	// over, so an offered pod can have vetoes too.
	Vetoes []Veto
}

// Veto is one rule's refusal to give up a pod.
type Veto struct {
	// Plugin is empty for a rule of the action itself.
	Plugin string
	Code   Code
}

// JobStatus is what the session leaves on a PodGroup.
type JobStatus struct {
	Was, Phase vcscheduling.PodGroupPhase
	Gang       Gang
}

func (*Open) detail()         {}
func (*Registration) detail() {}
func (*Warning) detail()      {}
func (*Skip) detail()         {}
func (*ShareRound) detail()   {}
func (*QueueState) detail()   {}
func (*Action) detail()       {}
func (*Gang) detail()         {}
func (*Task) detail()         {}
func (*Filter) detail()       {}
func (*Score) detail()        {}
func (*Choice) detail()       {}
func (*Step) detail()         {}
func (*Statement) detail()    {}
func (*Attempt) detail()      {}
func (*JobStatus) detail()    {}
