package inspect

import (
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// JobAnswer says why a job is not running. Its strings quote names and
// messages from the cluster as they are: make them safe before printing.
type JobAnswer struct {
	// Job is the "namespace/name" of the workload's top owner.
	Job      string    `json:"job"`
	Owner    Object    `json:"owner"`
	PodGroup string    `json:"podGroup"`
	Queue    string    `json:"queue,omitempty"`
	State    State     `json:"state"`
	Source   Source    `json:"source"`
	Pods     PodCounts `json:"pods"`
	// Triage is set for a job that waits or starts.
	Triage
	// Since is when the present wait began, if it waits and that is known.
	Since time.Time `json:"since,omitzero"`
	// Verdict completes "the job is in this state: ...".
	Verdict string `json:"verdict"`
	// Causes holds the root cause, then what blocks next.
	Causes []Cause `json:"causes"`
	// Stages holds the stages that apply to the job, in order.
	Stages []StageResult `json:"stages,omitempty"`
	Outlook
	// Deadlock is set if it waits for jobs that will never end.
	Deadlock *Deadlock `json:"deadlock,omitempty"`
	// Placement holds the waiting pods that the session gave a node. In a
	// re-run it is one possible placement.
	Placement []outline.PodOnNode `json:"placement,omitempty"`
	// Evictions holds the session's eviction of the job's pods, then the last before it.
	// An answer for a pod has [PodAnswer.Eviction] instead.
	Evictions []Eviction `json:"evictions,omitempty"`
	// Notes says what else bears on the answer, and what it could not know.
	Notes []string `json:"notes,omitempty"`
	// Doubt, if set, says why the real scheduler might decide otherwise. The
	// state is then not Schedulable, and no fix is verified.
	Doubt string `json:"doubt,omitempty"`
	// DoubtIsCommon is set if Doubt is one of the source's, and holds for every job.
	DoubtIsCommon bool `json:"-"`
	// Doubtful holds the causes that were left out, since they may be none and nothing else holds the job up.
	Doubtful []Cause `json:"-"`
	// DoubtSparesFixes is set if a fix that works is sure to work whatever the truth.
	DoubtSparesFixes bool `json:"-"`
	// Doubts holds what the source lacks that could decide for this job.
	Doubts []cluster.Doubt `json:"doubts,omitempty"`
	// Chance is set if other choices among equally good nodes end differently.
	Chance *Chance `json:"chance,omitempty"`
	// Reported is what the cluster's own scheduler last wrote about the job.
	Reported *Report   `json:"reported,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	History  *History  `json:"history,omitempty"`

	// Fixes is left empty by an Inspector, for a search to fill.
	Fixes []Fix `json:"fixes,omitempty"`
	// FixNote says why there are no fixes, or that the search was cut short.
	FixNote string `json:"fixNote,omitempty"`

	Workload *workload.Workload `json:"-"`
}

// Root returns the root cause, or nil.
func (a *JobAnswer) Root() *Cause {
	if len(a.Causes) == 0 {
		return nil
	}
	return &a.Causes[0]
}

// PodAnswer says why a pod is pending, or where it stands. Its JobAnswer is
// that of its job, with the state, verdict and causes of this pod.
type PodAnswer struct {
	// Pod is "namespace/name".
	Pod string `json:"pod"`
	// Node is where the pod is, or where the session puts it.
	Node string `json:"node,omitempty"`
	// NodeRulesOnly is set for a pod of another scheduler, whose own queues,
	// preemption and plugins are not judged.
	NodeRulesOnly bool `json:"nodeRulesOnly,omitempty"`
	// Gone is set for a pod that is known only by its eviction.
	Gone bool `json:"gone,omitempty"`
	// Choice says why it got its node, and Eviction who took its room.
	Choice   *NodeChoice `json:"choice,omitempty"`
	Eviction *Eviction   `json:"eviction,omitempty"`
	JobAnswer
}

// Outlook says what would help a job, short of changing it or its queue. In an
// answer, [Helps] has been shown by running a session.
type Outlook struct {
	Waiting   Prospect `json:"waitingHelps,omitempty"`
	MoreNodes Prospect `json:"moreNodesHelp,omitempty"`
}

// PodCounts counts a job's pods.
type PodCounts struct {
	Running   int `json:"running"`
	Waiting   int `json:"waiting"`
	Minimum   int `json:"minimum"`
	Starting  int `json:"starting,omitempty"`
	Succeeded int `json:"succeeded,omitempty"`
	Failed    int `json:"failed,omitempty"`
}

// StageResult is how a job fared at one stage. The causes with that stage say
// why it is blocked; Text is for a stage without any.
type StageResult struct {
	Stage  Stage  `json:"stage"`
	Status Status `json:"status"`
	Text   string `json:"text,omitempty"`
}

// Chance says how many of the other seeds that were tried placed the job.
type Chance struct {
	Tried  int `json:"tried"`
	Placed int `json:"placed"`
}

// Report is a condition that the cluster's scheduler wrote.
type Report struct {
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message"`
	Time    time.Time `json:"time,omitzero"`
}

// Warning stands for the warning events that have one reason and one kind of object.
type Warning struct {
	// Object and Message are those of the latest event.
	Object  Object    `json:"object"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int       `json:"count"`
	Last    time.Time `json:"last,omitzero"`
}

// History is what earlier sessions of a trace say about a waiting job.
type History struct {
	// Periods holds the root causes in turn, the present one last.
	Periods []Period `json:"periods"`
	// Earlier is set if the job already waited in the first session looked at.
	Earlier bool `json:"earlier,omitempty"`
	// Sampled is set if only some sessions were explained, so that a brief
	// cause between them may be missing.
	Sampled bool `json:"sampled,omitempty"`
	// Overtakers holds the first few of the Overtaken younger jobs that were
	// given nodes while this one waited.
	Overtakers []Overtaker `json:"overtakers,omitempty"`
	Overtaken  int         `json:"overtaken,omitempty"`
}

// Period is a run of sessions with one root cause.
type Period struct {
	Code     Code      `json:"code"`
	Headline string    `json:"headline"`
	Session  uint64    `json:"session"`
	Since    time.Time `json:"since"`
}

// Overtaker is a younger job that was placed first.
type Overtaker struct {
	Job     Object    `json:"job"`
	Session uint64    `json:"session"`
	Time    time.Time `json:"time"`
}

// Fix is a way to make a job run. Nothing here ever applies one.
type Fix struct {
	Summary string `json:"summary"`
	// Verified means that a simulation with exactly Changes, the controllers'
	// reactions and all competitors present, reached Outcome.
	Verified bool       `json:"verified"`
	Outcome  FixOutcome `json:"outcome,omitempty"`
	// Harm says who is evicted, deleted or made to wait.
	Harm []string `json:"harm"`
	// Notes holds what else a person should know first.
	Notes []string `json:"notes,omitempty"`
	// Commands are what a person runs, and Changes their effect on the
	// objects that were read.
	Commands []string `json:"commands"`
	Changes  []Change `json:"changes"`
}

// FixOutcome is how far a job gets once a fix is applied.
type FixOutcome string

// The outcomes.
const (
	// Runs means that every waiting pod binds and stays.
	Runs FixOutcome = "runs"
	// Partial means that the gang's minimum does.
	Partial FixOutcome = "partial"
	// Admitted is as far as a job with neither pods nor a template can be followed.
	Admitted FixOutcome = "admitted"
)

// Change is an edit of one object.
type Change = simulation.Change
