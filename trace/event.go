// Package trace defines what a session records, and the log that keeps it.
//
// A session's events form a call tree, flattened in the order they happened:
//
//	Open            Plugin, Warning, Skip, ShareRound, QueueState
//	Action
//	  Queue         Ask(Overused)
//	    Turn        Ask(Enqueueable), Admit
//	      Task      Ask(Allocatable), Filter, Score, Choice, Allocate or Pipeline, Ask(JobReady)
//	        Attempt Ask(Preemptable), Evict, Pipeline
//	      Commit, Discard or Hold
//	Close           QueueState, JobStatus
//
// The numbers of kinds, points and outcomes are part of the log's format:
// their lists only grow at the end.
package trace

import "github.com/vcdebug/vcdebug/trace/wire"

// Event is one step of a session. Its slices may be shared with other events
// and must not be changed.
type Event struct {
	Kind Kind
	// Depth places the event in the tree: its parent is the nearest earlier
	// event with a smaller depth.
	Depth uint8
	// Point is the question that Verdicts answer.
	Point Point
	// Outcome is what the verdicts of an Ask came to, or how an Attempt ended.
	Outcome Outcome
	// Derived marks what a re-run has added to a capture: a whole ShareRound, the
	// parts of a Filter's scores, or the Verdicts of a Queue, Turn or Task. No log holds it.
	Derived bool
	// The event's subjects, including those of its ancestors. Job is a
	// PodGroup; it and Pod are "namespace/name".
	Queue, Job, Pod, Node string
	// Verdicts holds one entry for each plugin enabled at Point, in order. On
	// a Queue, Turn or Task it holds the plugin that ranked the subject ahead
	// of the next in line or, if none did, the code of what did. Captures and
	// format 1 lack that code.
	Verdicts []Verdict
	// Detail has the type that Kind documents, or is nil.
	Detail Detail
}

// Kind says what happened.
type Kind uint8

// The kinds of event, each with the type of its Detail.
const (
	KindOpen       Kind = iota + 1 // *Open: the session opens.
	KindPlugin                     // *Registration: a plugin registers.
	KindWarning                    // *Warning
	KindSkip                       // *Skip: a queue, job or pod is passed over.
	KindShareRound                 // *ShareRound: one round of dividing the cluster.
	KindQueueState                 // *QueueState, at open and, if it changed, at close.
	KindAction                     // *Action
	KindQueue                      // none: an action picks a queue.
	KindTurn                       // *Gang: a job gets a turn.
	KindTask                       // *Task: a pod is tried.
	KindAsk                        // *Gang if the point concerns the gang, else none.
	KindAdmit                      // none: the job moves from Pending to Inqueue.
	KindFilter                     // *Filter
	KindScore                      // *Score
	KindChoice                     // *Choice: Node is chosen.
	KindAllocate                   // *Step: Pod takes idle room on Node.
	KindPipeline                   // *Step: Pod is promised room being freed on Node.
	KindEvict                      // *Step: Pod, of Job and Queue, is to leave Node.
	KindAttempt                    // *Attempt: Node is searched for victims.
	KindCommit                     // *Statement: the steps take effect.
	KindDiscard                    // *Statement: the steps are undone.
	KindHold                       // *Statement: nothing binds, yet the room stays taken.
	KindClose                      // none: the session closes.
	KindJobStatus                  // *JobStatus, for each job that waited or changed phase.
)

// A kindInfo defines a kind of event for the log and for exports.
type kindInfo struct {
	name string
	// detail codes the event's Detail, if the kind has one.
	detail func(*wire.Coder, *Detail)
	// extension is where that is coded. Only the first details have 0, which no reader can skip.
	extension uint64
}

// kinds only grows at the end, and a row's detail never changes its type.
var kinds = []kindInfo{
	KindOpen:       {"open", holds[Open], 0},
	KindPlugin:     {"plugin", holds[Registration], 0},
	KindWarning:    {"warning", holds[Warning], 0},
	KindSkip:       {"skip", holds[Skip], 0},
	KindShareRound: {"share-round", holds[ShareRound], 0},
	KindQueueState: {"queue-state", holds[QueueState], 0},
	KindAction:     {"action", holds[Action], 0},
	KindQueue:      {"queue", nil, 0},
	KindTurn:       {"turn", holds[Gang], 0},
	KindTask:       {"task", holds[Task], 0},
	KindAsk:        {"ask", holds[Gang], 0},
	KindAdmit:      {"admit", nil, 0},
	KindFilter:     {"filter", holds[Filter], 0},
	KindScore:      {"score", holds[Score], 0},
	KindChoice:     {"choice", holds[Choice], 0},
	KindAllocate:   {"allocate", holds[Step], 0},
	KindPipeline:   {"pipeline", holds[Step], 0},
	KindEvict:      {"evict", holds[Step], 0},
	KindAttempt:    {"attempt", holds[Attempt], 0},
	KindCommit:     {"commit", holds[Statement], 0},
	KindDiscard:    {"discard", holds[Statement], 0},
	KindHold:       {"hold", holds[Statement], 0},
	KindClose:      {"close", nil, 0},
	KindJobStatus:  {"job-status", holds[JobStatus], 0},
}

// Known reports whether this release defines the kind. An event of a later
// one keeps its index, its place in the tree and its subjects, but has no Detail.
func (k Kind) Known() bool { return int(k) < len(kinds) }

func (k Kind) info() kindInfo {
	if !k.Known() {
		return kindInfo{name: "unknown"}
	}
	return kinds[k]
}

func (k Kind) String() string { return k.info().name }

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Point is an extension point: a question that plugins answer.
type Point uint8

// The extension points.
const (
	PointQueueOrder Point = iota + 1
	PointJobOrder
	PointTaskOrder
	PointJobValid
	PointEnqueueable
	PointOverused
	PointAllocatable
	PointPrePredicate
	PointPredicate
	PointNodeOrder
	PointBestNode
	PointJobReady
	PointJobPipelined
	PointJobStarving
	PointPreemptive
	PointPreemptable
	PointReclaimable
)

var pointNames = [...]string{
	"", "QueueOrder", "JobOrder", "TaskOrder", "JobValid", "JobEnqueueable", "Overused", "Allocatable",
	"PrePredicate", "Predicate", "NodeOrder", "BestNode", "JobReady", "JobPipelined", "JobStarving",
	"Preemptive", "Preemptable", "Reclaimable",
}

func (p Point) String() string { return nameIn(pointNames[:], p) }

// MarshalText returns the point's name.
func (p Point) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func nameIn[T ~uint8](names []string, value T) string {
	if int(value) >= len(names) {
		return "unknown"
	}
	return names[value]
}
