package session

import (
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Plugin is a value that implements some of the interfaces in this file.
// A verdict's Plugin and Tier are the session's to fill in.
type Plugin any

// The points that order things. A negative result puts a first. A figure is
// what the comparison reads, in a few words; only probes ask for it.
type (
	// QueueOrderer says which queue is served first.
	QueueOrderer interface {
		CompareQueues(a, b *Queue) int
		QueueFigure(*Queue) string
	}
	// JobOrderer says which job of a queue is served first.
	JobOrderer interface {
		CompareJobs(a, b *Job) int
		JobFigure(*Job) string
	}
	// TaskOrderer says which pod of a job is placed first.
	TaskOrderer interface {
		CompareTasks(a, b *Task) int
		TaskFigure(*Task) string
	}
	// VictimQueueOrderer says which queue loses pods to claimant first.
	VictimQueueOrderer interface {
		CompareVictimQueues(a, b, claimant *Queue) int
	}
)

// The points that vote. A vote must change nothing, so that probes can ask too.
type (
	// ValidVoter says whether a job could ever be ready.
	ValidVoter interface{ JobValid(*Job) trace.Verdict }
	// EnqueueVoter says whether to admit a job.
	EnqueueVoter interface{ Enqueueable(*Job) trace.Verdict }
	// Overdrawer is an EnqueueVoter whose sum for a job can go below zero. It names the resource, if so.
	Overdrawer interface {
		Overdrawn(*Job) corev1.ResourceName
	}
	// OverusedVoter rejects a queue that is to be served no more.
	OverusedVoter interface{ Overused(*Queue) trace.Verdict }
	// AllocatableVoter says whether a task's queue may take it on.
	AllocatableVoter interface{ Allocatable(*Task) trace.Verdict }
	// PreemptiveVoter says whether a task's queue may reclaim for it.
	PreemptiveVoter interface{ Preemptive(*Task) trace.Verdict }
	// ReadyVoter says whether a job's allocations may be bound.
	ReadyVoter interface{ JobReady(*Job) trace.Verdict }
	// PipelinedVoter says whether a job that is not ready may keep its room.
	PipelinedVoter interface{ JobPipelined(*Job) trace.Verdict }
	// StarvingVoter permits a job to evict.
	StarvingVoter interface{ JobStarving(*Job) trace.Verdict }
)

// The points that choose victims. Each sets vetoes[i] to the rule that
// protects candidates[i], and leaves the rest empty.
//
// A search for victims that failed is not repeated while [Session.State] stays
// the same, if the claimant's job holds nothing. So of such a claimant a voter
// may read only its shape, its queue and its job's priority. One that reads
// more must be a [Shaper] and add that to the shape. Whatever else it keeps
// must follow from the steps that stand.
type (
	// PreemptableVoter chooses within a queue.
	PreemptableVoter interface {
		Preemptable(claimant *Task, candidates []*Task, vetoes []trace.Code)
	}
	// ReclaimableVoter chooses between queues.
	ReclaimableVoter interface {
		Reclaimable(claimant *Task, candidates []*Task, vetoes []trace.Code)
	}
)

// Protector is a voter on victims that guards pods, where the others weigh claims.
type Protector interface {
	// Protects reports whether its reason for sparing a pod is such a guard.
	Protects(veto trace.Code) bool
}

// Entitler is a voter on victims whose offer gives the claimant a right to the
// room: that of a higher priority, or of a queue below its share. Only probes ask.
type Entitler interface{ Entitles() }

// The points that judge nodes. What they return for one task serves every
// task of its shape.
type (
	// Predicate returns the rules for a task's nodes, or rejects the task.
	Predicate interface {
		Rules(*Task) ([]Rule, trace.Verdict)
	}
	// FirmPredicate is a Predicate whose rules can also take the other outlooks.
	FirmPredicate interface{ RulesIn(Outlook, *Task) []Rule }
	// Preparer is a Predicate that may fail on every node until a task's pre-predicates have run.
	Preparer interface{ NeedsPrePredicate() bool }
	// Concluder is a Predicate after which, if it says so, no plugin tests nodes.
	Concluder interface{ Concludes() bool }
	// NodeOrderer returns the scores of a task's nodes.
	NodeOrderer interface{ Columns(*Task) []Column }
	// Shaper appends to a task's shape whatever it reads beyond the pod's spec.
	Shaper interface {
		AppendShape(shape []byte, t *Task) []byte
	}
	// TieBreaker picks one of several equally good nodes, or returns -1.
	TieBreaker interface{ BreakTie(ties int) int }
	// Timer asks for filtering, scoring and choosing to be timed.
	Timer interface{ TimeNodeWork() }
)

// Reserver hands out what a placement takes besides room.
type Reserver interface {
	// Reserve fills in its part of what t would take on n. It changes nothing else.
	Reserve(t *Task, n *Node, r *Reservation)
	// Reserved hears of each reservation that is made or, with a departure, given back.
	Reserved(Change, Reservation)
}

// What a plugin may keep track of, and tell.
type (
	// PermitObserver hears of its own permit in a real enqueue vote or, in some releases, of the admission.
	PermitObserver interface{ Permitted(*Job) }
	// AdmissionObserver hears of each job that enqueue admits.
	AdmissionObserver interface{ Admitted(*Job) }
	// StepObserver hears of each change, right after it is made.
	StepObserver interface{ Observe(Change) }
	// QueueReporter keeps each queue's sums and limits.
	QueueReporter interface {
		QueueState(*Queue) trace.QueueState
		QueueShare(*Queue) float64
	}
	// Limiter is a QueueReporter that can say how it limits a queue. Only probes ask.
	Limiter interface {
		Itemiser
		LimitOf(q *Queue, dim int) trace.QueueLimit
		// WithinCapability tests what q holds and wants against the capabilities
		// that it and its ancestors state, whatever the size of the cluster.
		WithinCapability(q *Queue, wanted vector.Vector) trace.Verdict
		// Lends reports whether a queue states what it deserves and may borrow
		// more. Otherwise its share goes by weight, and is all that it may hold.
		Lends() bool
	}
	// Itemiser yields the jobs behind a limit that it rejected by.
	Itemiser interface {
		Itemise(trace.Verdict, trace.Limit) iter.Seq[Holding]
	}
	// JobReporter sets the conditions of PodGroups when the session closes.
	JobReporter interface{ Scheduled(*Job) bool }
)

// Holding is a job's part of a limit, in the limit's units.
type Holding struct {
	Job                     *Job
	Held, Reserved, Elastic float64
}

// Change is a task's becoming a resident of a node, or ceasing to be one.
type Change struct {
	Task *Task
	Node *Node
	// Sign is 1 for an arrival and -1 for a departure.
	Sign int
	// seenSign is Sign in the [Expected] outlook, and firmSign in the [Firm] one.
	// Tables also hear of changes to that alone.
	seenSign, firmSign int
}

// Pod returns the pod that came or went.
func (c Change) Pod() *index.Pod { return c.Task.Pod }

// Rule is one test of a node.
type Rule interface {
	// Refuse appends what speaks against n, the weightiest reason first.
	Refuse(n *Node, reasons trace.Refusal) trace.Refusal
}

// Late is a Rule that filters no node. It is asked only about the chosen one; see [Table.Decline].
type Late struct{ Rule }

// Column is one weighted score of a node.
type Column struct {
	// Part tells a plugin's columns apart.
	Part   string
	Weight float64
	Scorer Scorer
	// Late columns are summed apart and added last, as Volcano's batch
	// scores are: the order decides the last bit, and so decides ties (util/scheduler_helper.go, PrioritizeNodes).
	Late bool
	// Subtotalled columns of one plugin are summed before they are added to the others'.
	Subtotalled bool
}

// Scorer scores one node.
type Scorer interface {
	Score(n *Node) float64
	// Formula writes out the last Score of n, to the last bit. Only probes ask.
	Formula(n *Node, space *vector.Space) formula.Expr
}

// What a Rule or a Scorer may implement besides.
type (
	// Follower depends on more than the node it is asked about.
	Follower interface {
		// Follow reports whether the change may alter a rule's answer for
		// any node but the one it happened on.
		Follow(Change) bool
	}
	// Counting is a Follower that Volcano brings up to date only in a task's pre-predicates.
	Counting interface{ CountsInPrePredicate() }
	// Regional is a Rule that reads nothing of a node but some labels, its taints
	// and whether it is cordoned. It is asked once for all nodes that agree in those.
	Regional interface {
		// Labels returns their keys. With the hostname's, it may read anything.
		Labels() []string
	}
	// Comparable is a Scorer whose scores can pass to the table of another shape.
	Comparable interface {
		// Equal reports whether other gives every node the same score.
		Equal(other Scorer) bool
	}
	// Blamer is a Rule that can say which pods make it refuse a node. Only probes ask.
	Blamer interface{ Blame(n *Node) []Blame }
	// Normalizer is a Scorer that depends on which nodes are scored.
	Normalizer interface {
		// Normalize reports whether the scores of unchanged nodes may differ.
		Normalize(ScoredNodes) bool
	}
	// ScriptRunner is a Scorer that runs scripts.
	ScriptRunner interface {
		Runs(n *Node) []trace.ScriptRun
	}
)

// Blame is some of the pods behind one reason that a rule gave.
type Blame struct {
	Reason trace.Reason
	// Pods is never empty, and may be shared among nodes.
	Pods []Resident
}

// Resident is a pod and where it is.
type Resident struct {
	Pod  *index.Pod
	Node *Node
}

// ScoredNodes is the nodes that are scored for a task.
type ScoredNodes struct {
	Task  *Task
	Nodes []*Node
	// Changed is set if Nodes differs from those of the last call.
	Changed bool
}
