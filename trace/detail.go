package trace

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// Detail is the part of an event that depends on its kind.
type Detail interface{ code(*wire.Coder) }

// Open describes the cluster as the session found it.
type Open struct {
	Actions []string `json:"actions,omitempty"`
	Nodes   int      `json:"nodes"`
	Queues  int      `json:"queues"`
	Jobs    int      `json:"jobs"`
	// Total is all that the nodes offer.
	Total cluster.Resources `json:"total,omitempty"`
}

// Registration lists the extension points at which a plugin is enabled.
type Registration struct {
	Plugin string  `json:"plugin,omitempty"`
	Tier   uint8   `json:"tier"`
	Points []Point `json:"points,omitempty"`
}

// Warning reports something that the session ignored or could not know.
type Warning struct {
	Code    Code   `json:"code,omitempty"`
	Subject string `json:"subject,omitempty"`
	Message string `json:"message,omitempty"`
}

// Skip says why the event's subject was passed over.
type Skip struct {
	Code    Code   `json:"code,omitempty"`
	Subject string `json:"subject,omitempty"`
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
type Action struct {
	Name string `json:"name,omitempty"`
}

// Gang counts a job's pods.
type Gang struct {
	Minimum int32 `json:"minimum"`
	// Ready pods hold room or have succeeded.
	Ready     int32 `json:"ready"`
	Pipelined int32 `json:"pipelined"`
	// BestEffort counts the Pending pods that request nothing.
	Pending    int32 `json:"pending"`
	BestEffort int32 `json:"bestEffort"`
	Total      int32 `json:"total"`
}

// Task describes the pod that is tried.
type Task struct {
	Role    string            `json:"role,omitempty"`
	Request cluster.Resources `json:"request,omitempty"`
}

// Score says which nodes were scored. [Session.Table] has their scores.
type Score struct {
	Nodes int32 `json:"nodes"`
	// Fit is FitsIdle or FitsLater: only the best group is scored.
	Fit Fit `json:"fit"`
}

// Choice describes the chosen node's lead.
type Choice struct {
	Score float64 `json:"score"`
	// Ties counts the nodes with that score, the chosen one included.
	Ties int32 `json:"ties"`
	// Unscored marks a lone candidate, which is taken without scoring.
	Unscored bool `json:"unscored"`
	// Volcano is set if the session's input says where Volcano bound the pod.
	Volcano *Followed `json:"volcano,omitempty"`
}

// Followed sets Volcano's node beside its shadow's. The event's node is
// Volcano's, unless the shadow rules that out or finds room there only later.
type Followed struct {
	// Node is Volcano's, and Own the one that the shadow would have taken.
	Node string `json:"node"`
	Own  string `json:"own"`
	// Lead is how much more Own scores, if the event's node is Volcano's.
	Lead float64 `json:"lead"`
}

// Step is one operation of a statement.
type Step struct {
	Request cluster.Resources `json:"request,omitempty"`
	// Share is the queue's share after the step.
	Share float64 `json:"share"`
	// For is the pod that an eviction makes room for.
	For string `json:"for,omitempty"`
}

// Statement lists the steps that are committed, discarded or held.
type Statement struct {
	Operations []Operation `json:"operations,omitempty"`
}

// Operation refers to an earlier Allocate, Pipeline or Evict event.
type Operation struct {
	Kind Kind   `json:"kind"`
	Pod  string `json:"pod,omitempty"`
	Node string `json:"node,omitempty"`
}

// Attempt is the search for victims on one node. If the event's Outcome is
// Reject, the steps below it were undone.
type Attempt struct {
	// Code says why the attempt failed.
	Code Code `json:"code,omitempty"`
	// Tier is the tier whose offer stood, or 0.
	Tier uint8 `json:"tier"`
	// Candidates holds every pod on the node.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Others, in an abridged session, counts further nodes on which the
	// attempt failed with Code. Such an event names no node.
	Others int32 `json:"others"`
}

// Candidate is a pod that might have been evicted.
type Candidate struct {
	Pod string `json:"pod,omitempty"`
	Job string `json:"job,omitempty"`
	// Offered pods could be evicted; Evict events say which were.
	Offered bool `json:"offered"`
	// Vetoes are the rules that spared it. A tier that offers nobody is passed
	// over, so an offered pod can have vetoes too.
	Vetoes []Veto `json:"vetoes,omitempty"`
}

// Veto is one rule's refusal to give up a pod.
type Veto struct {
	// Plugin is empty for a rule of the action itself.
	Plugin string `json:"plugin,omitempty"`
	Code   Code   `json:"code,omitempty"`
}

// JobStatus is what the session leaves on a PodGroup.
type JobStatus struct {
	Was   vcscheduling.PodGroupPhase `json:"was,omitempty"`
	Phase vcscheduling.PodGroupPhase `json:"phase,omitempty"`
	Gang  Gang                       `json:"gang"`
}
