package volcano

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// recorder follows the one goroutine that runs sessions.
type recorder struct {
	focus    probe.Focus
	finished []draft
	draft
}

type stage uint8

const (
	betweenSessions stage = iota
	opening
	acting
	closing
)

// draft is a session under way.
type draft struct {
	stage     stage
	began     time.Time
	scheduler schedulerState
	setup     cluster.Setup
	*view
	voters  map[trace.Point][]voter
	ledger  ledger
	opening []trace.Event
	// atOpen holds the queues' states, to tell which of them changed.
	atOpen map[string]*trace.QueueState

	tree
	refusals refusals
	ask      *ask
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

func (r *recorder) beginSession(args struct{ Pc schedulerState }) error {
	r.draft = draft{stage: opening, began: time.Now(), scheduler: args.Pc}
	return nil
}

func (r *recorder) opened(results struct{ Session sessionState }) error {
	session := &results.Session
	cache, err := peek.As[schedulerCache](r.scheduler.Cache)
	if err != nil {
		return err
	}
	if r.setup, err = setupOf(&r.scheduler, &cache, session); err != nil {
		return err
	}
	if r.view, err = readView(session, &cache); err != nil {
		return err
	}
	if r.ledger, err = openLedger(session.Plugins); err != nil {
		return err
	}
	var plugins []*trace.Registration
	plugins, r.voters = registrations(session)
	if r.atOpen, err = r.queueStates(); err != nil {
		return err
	}
	r.describeOpening(session, plugins)
	r.stage = acting
	return nil
}

func (r *recorder) describeOpening(session *sessionState, plugins []*trace.Registration) {
	r.opening = []trace.Event{{Kind: trace.KindOpen, Detail: &trace.Open{
		Actions: actionNames(r.scheduler.Actions),
		Nodes:   len(r.nodeNames), Queues: len(r.queues), Jobs: len(r.jobs),
		Total: session.TotalResource,
	}}}
	for _, plugin := range plugins {
		r.opening = append(r.opening, trace.Event{Kind: trace.KindPlugin, Depth: 1, Detail: plugin})
	}
	for _, name := range slices.Sorted(maps.Keys(r.queueless)) {
		skip := &trace.Skip{Code: trace.CodeQueueMissing, Subject: r.queueless[name]}
		r.opening = append(r.opening, trace.Event{Kind: trace.KindSkip, Depth: 1, Job: name, Detail: skip})
	}
	for _, name := range slices.Sorted(maps.Keys(r.atOpen)) {
		r.opening = append(r.opening, trace.Event{Kind: trace.KindQueueState, Depth: 1, Queue: name, Detail: r.atOpen[name]})
	}
	r.lack("each plugin's score", "a capture has each node's total score but not its parts, and not which plugin put a queue, job or pod first")
	if r.focus != "" {
		r.opening = append(r.opening, r.focus.Warning())
	}
	if len(r.jobs) > maxValidityJobs {
		r.lack("validity", fmt.Sprintf("with more than %d jobs, those passed over for having too few pods are not traced", maxValidityJobs))
	}
	for _, gap := range r.gaps {
		r.lack("the cache", gap)
	}
}

// lack notes, once, something that the capture does not show.
func (d *draft) lack(subject, message string) {
	if !slices.ContainsFunc(d.opening, func(e trace.Event) bool {
		warning, ok := e.Detail.(*trace.Warning)
		return ok && warning.Message == message
	}) {
		d.opening = append(d.opening, probe.Unread(subject, message))
	}
}

func (r *recorder) beginAction(name string) func(struct{}) error {
	return func(struct{}) error {
		r.enterAction(name)
		switch name {
		case enqueue, allocate, backfill:
		case preempt, reclaim:
			r.lack("the search for victims", "the search for victims goes node by node, so only the attempts that succeeded are traced, without the pods that were spared")
		default:
			r.lack(name, "of the action "+name+", only the statements that it commits are traced")
		}
		return nil
	}
}

func (r *recorder) closing(struct{}) error {
	r.enterAction("")
	states, err := r.queueStates()
	if err != nil {
		return err
	}
	r.stage = closing
	r.add(0, trace.Event{Kind: trace.KindClose})
	for _, name := range slices.Sorted(maps.Keys(states)) {
		if state, was := states[name], r.atOpen[name]; !slices.Equal(state.Allocated, was.Allocated) || !slices.Equal(state.Reserved, was.Reserved) {
			r.add(1, trace.Event{Kind: trace.KindQueueState, Queue: name, Detail: state})
		}
	}
	return nil
}

// closed runs when the jobs' statuses have been written.
func (r *recorder) closed(struct{}) error {
	waited := r.waited()
	for _, name := range slices.Sorted(maps.Keys(r.jobs)) {
		j := r.jobs[name]
		if !r.focus.Includes(j.group) {
			continue
		}
		status, err := j.status()
		if err != nil {
			return err
		}
		if waited[name] || status.Phase != status.Was || status.Gang.Ready < status.Gang.Minimum {
			r.add(1, trace.Event{Kind: trace.KindJobStatus, Queue: j.queue, Job: name, Detail: status})
		}
	}
	r.finished, r.draft = append(r.finished, r.draft), draft{}
	return nil
}

// waited returns the jobs that had a pod without a node when the session opened.
func (v *view) waited() map[string]bool {
	jobs := map[string]bool{}
	for _, p := range v.pods {
		if p.Status == statusPending {
			jobs[p.pod.Namespace+"/"+p.pod.Annotations[cluster.GroupAnnotation]] = true
		}
	}
	return jobs
}

func (j *job) status() (*trace.JobStatus, error) {
	progress, err := peek.As[jobProgress](j.info)
	if err != nil {
		return nil, err
	}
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
		var tasks jobPending
		err = j.info.Into(&tasks)
		for _, t := range tasks.TaskStatusIndex[statusPending] {
			if t.BestEffort {
				gang.BestEffort++
			}
		}
	}
	return &trace.JobStatus{Was: j.group.Status.Phase, Phase: progress.PodGroup.PodGroup.Status.Phase, Gang: gang}, err
}

func (r *recorder) Finished() int { return len(r.finished) }

func (r *recorder) Sessions(cutShort string) []*trace.Session {
	var sessions []*trace.Session
	for i := range r.finished {
		sessions = append(sessions, r.finished[i].session())
	}
	if r.stage >= acting {
		message := "the session went on unseen, because " + cutShort
		r.lack("the rest of the session", message)
		last := r.session()
		last.Origin.Warn(cluster.WarnCutShort, message)
		sessions = append(sessions, last)
	}
	return sessions
}

func (d *draft) session() *trace.Session {
	origin := cluster.Origin{Unread: d.unread()}
	origin.Warn(cluster.WarnUnread, d.gaps...)
	return &trace.Session{
		Input:    cluster.Input{Cluster: d.cluster(d.began), Setup: d.setup, Now: d.began},
		Origin:   origin,
		Events:   slices.Concat(d.opening, d.events),
		Nodes:    d.nodeNames,
		Refusals: d.refusals.list,
	}
}
