package volcano

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// recorder follows the one goroutine that runs sessions.
type recorder struct {
	focus    probe.Focus
	finished []*recording
	heads    heads
	recording
}

type stage uint8

const (
	betweenSessions stage = iota
	opening
	acting
	closing
)

// recording is a session under way.
type recording struct {
	stage     stage
	began     time.Time
	scheduler schedulerState
	cache     schedulerCache
	setup     cluster.Setup
	*view
	voters   map[trace.Point][]voter
	limiters limiters
	opening  []trace.Event
	// atOpen holds the queues' states, to tell which of them changed.
	atOpen map[string]*trace.QueueState

	tree
	refusals  []trace.Refusal
	refusalAt map[string]trace.Fit
	question  *question
	// validityAction is the one action whose questions about validity are
	// traced: each action asks the same of every job.
	validityAction string
}

// maxValidityJobs bounds the hits that are spent on running jobs' validity.
const maxValidityJobs = 100

func (r *recorder) at(s stage) func() bool { return func() bool { return r.stage == s } }

// in arms a probe during some actions.
func (r *recorder) in(actions ...string) func() bool {
	return func() bool { return slices.Contains(actions, r.action) }
}

// following arms a probe during some actions, while a job in focus has its turn.
func (r *recorder) following(actions ...string) func() bool {
	return func() bool { return r.job != "" && slices.Contains(actions, r.action) }
}

func (r *recorder) beginSession(args struct{ Pc schedulerState }) {
	r.recording = recording{stage: opening, began: time.Now(), scheduler: args.Pc, refusalAt: map[string]trace.Fit{}}
}

func (r *recorder) opened(results struct{ Session sessionState }) {
	r.heads.nextSession()
	r.open(&results.Session)
	r.readInput()
	r.stage = acting
}

func (r *recorder) open(session *sessionState) {
	r.cache = peek.As[schedulerCache](r.scheduler.Cache)
	r.setup, r.view, r.limiters = setupOf(&r.scheduler, &r.cache, session), readView(session, r.focus, &r.heads), readLimiters(session.Plugins)
	var plugins []*trace.Registration
	plugins, r.voters = registrations(session)
	r.atOpen = r.queueStates()
	r.describeOpening(session, plugins)
}

func (r *recorder) readInput() {
	r.readObjects(&r.cache)
	r.opening = append(r.opening, queueSkips(r.queueless)...)
	for _, gap := range r.gaps {
		r.opening = append(r.opening, probe.Unread(trace.UnseenCache, gap))
	}
}

// queueSkips returns the step of each job that names a missing queue.
func queueSkips(queues map[string]string) []trace.Event {
	return lists.Map(slices.Sorted(maps.Keys(queues)), func(job string) trace.Event {
		return trace.Event{Kind: trace.KindSkip, Depth: 1, Job: job, Detail: &trace.Skip{Code: trace.CodeQueueMissing, Subject: queues[job]}}
	})
}

func (r *recorder) describeOpening(session *sessionState, plugins []*trace.Registration) {
	r.opening = []trace.Event{{Kind: trace.KindOpen, Detail: &trace.Open{
		Actions: lists.Map(r.scheduler.Actions, actionName),
		Nodes:   len(r.nodeNames), Queues: len(r.queues), Jobs: len(r.jobs),
		Total: session.TotalResource,
	}}}
	for _, plugin := range plugins {
		r.opening = append(r.opening, trace.Event{Kind: trace.KindPlugin, Depth: 1, Detail: plugin})
	}
	for _, name := range slices.Sorted(maps.Keys(r.atOpen)) {
		r.opening = append(r.opening, trace.Event{Kind: trace.KindQueueState, Depth: 1, Queue: name, Detail: r.atOpen[name]})
	}
	r.noteMissing(trace.UnseenParts, "a capture has each node's total score but not its parts, "+
		"and not which plugin put a queue, job or pod first")
	if r.focus != "" {
		r.opening = append(r.opening, r.focus.Warning())
	}
	if len(r.jobs) > maxValidityJobs {
		r.noteMissing("validity",
			fmt.Sprintf("with more than %d jobs, those passed over for having too few pods are not traced", maxValidityJobs))
	}
}

// noteMissing notes, once for each subject, something that the capture does not show.
func (r *recording) noteMissing(subject, message string) {
	if !slices.ContainsFunc(r.opening, func(e trace.Event) bool {
		warning, ok := e.Detail.(*trace.Warning)
		return ok && warning.Subject == subject
	}) {
		r.opening = append(r.opening, probe.Unread(subject, message))
	}
}

func (r *recorder) beginAction(name string) func(struct{}) {
	return func(struct{}) {
		r.enterAction(name)
		switch name {
		case enqueue, allocate, backfill:
		case preempt, reclaim:
			r.noteMissing("the search for victims", "the search for victims goes node by node, "+
				"so only the attempts that succeeded are traced, without the pods that were spared")
		default:
			r.noteMissing(name, "of the action "+name+", only the statements that it commits are traced")
		}
	}
}

func (r *recorder) closing(struct{}) {
	r.enterAction("")
	states := r.queueStates()
	r.stage = closing
	r.add(0, trace.Event{Kind: trace.KindClose})
	for _, name := range slices.Sorted(maps.Keys(states)) {
		state, was := states[name], r.atOpen[name]
		if !slices.Equal(state.Allocated, was.Allocated) || !slices.Equal(state.Reserved, was.Reserved) {
			r.add(1, trace.Event{Kind: trace.KindQueueState, Queue: name, Detail: state})
		}
	}
}

func (r *recorder) closed(struct{}) {
	r.addStatuses()
	r.finished, r.recording = append(r.finished, new(r.recording)), recording{}
}

func (r *recorder) addStatuses() {
	for _, name := range slices.Sorted(maps.Keys(r.jobs)) {
		if !r.follows(name) {
			continue
		}
		j := r.jobs[name]
		if status := j.status(); len(j.pending) > 0 || status.Phase != status.Was || status.Gang.Ready < status.Gang.Minimum {
			r.add(1, trace.Event{Kind: trace.KindJobStatus, Queue: j.queue, Job: name, Detail: status})
		}
	}
}

func (j *job) status() *trace.JobStatus {
	progress := peek.As[jobProgress](j.info)
	count := func(status taskStatus) int32 { return int32(progress.TaskStatusIndex[status]) }
	gang := trace.Gang{
		Minimum:   progress.MinAvailable,
		Ready:     count(statusAllocated) + count(statusBinding) + count(statusBound) + count(statusRunning) + count(statusSucceeded),
		Pipelined: count(statusPipelined),
		Pending:   count(statusPending),
	}
	for status := range progress.TaskStatusIndex {
		gang.Total += count(status)
	}
	if j.hasBestEffort && gang.Pending > 0 {
		for _, t := range peek.As[jobPending](j.info).TaskStatusIndex[statusPending] {
			if t.BestEffort {
				gang.BestEffort++
			}
		}
	}
	return &trace.JobStatus{Was: j.group.Status.Phase, Phase: progress.PodGroup.PodGroup.Status.Phase, Gang: gang}
}

func (r *recorder) Finished() int { return len(r.finished) }

func (r *recorder) Sessions(cutShort string) []*trace.Session {
	sessions := lists.Map(r.finished, (*recording).session)
	if r.stage >= acting {
		message := "the session went on unseen, because " + cutShort
		r.noteMissing(trace.UnseenRest, message)
		last := r.session()
		last.Origin.Warn(cluster.WarnCutShort, message)
		sessions = append(sessions, last)
	}
	return sessions
}

func (r *recording) session() *trace.Session {
	s := r.steps()
	s.Input = cluster.Input{Cluster: r.cluster(r.began), Setup: r.setup, Now: r.began}
	s.Origin = cluster.Origin{Unread: r.unread(), Unsought: cluster.DescribedKinds(nil)}
	s.Origin.Warn(cluster.WarnUnread, r.gaps...)
	return s
}

// steps returns the session without its input.
func (r *recording) steps() *trace.Session {
	return &trace.Session{Events: slices.Concat(r.opening, r.events), Nodes: r.nodeNames, Refusals: r.refusals}
}
