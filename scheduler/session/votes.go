package session

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/trace"
)

// Permit is the verdict of a plugin that has no objection.
var Permit = trace.Verdict{Outcome: trace.Permit}

// Abstain is the verdict of a plugin that leaves the question to others.
var Abstain = trace.Verdict{Outcome: trace.Abstain}

// Reject returns a refusal.
func Reject(code trace.Code, subject string, limits ...trace.Limit) trace.Verdict {
	return trace.Verdict{Outcome: trace.Reject, Code: code, Subject: subject, Limits: limits}
}

// A ballot is the way that a point's verdicts combine. A Reject always settles it.
type ballot struct {
	point trace.Point
	// byTier lets a tier with a Permit settle it too.
	byTier bool
	// gang, if set, is the job whose counts the event shows.
	gang *Job
}

func poll[T any](s *Session, b ballot, members []member[T], ask func(T) trace.Verdict) bool {
	verdicts := s.rec.scratch[:0]
	var rejected, settled bool
	var permittedIn uint8
	for _, m := range members {
		settled = settled || b.byTier && permittedIn != 0 && m.tier != permittedIn
		verdict := trace.Verdict{Outcome: trace.NotAsked}
		if !settled {
			verdict = ask(m.impl)
		}
		switch verdict.Outcome {
		case trace.Reject:
			rejected, settled = true, true
		case trace.Permit:
			permittedIn = m.tier
		}
		verdict.Plugin, verdict.Tier = m.name, m.tier
		verdicts = append(verdicts, verdict)
	}
	s.rec.scratch = verdicts
	s.rec.ask(b, !rejected, verdicts)
	return !rejected
}

// JobValid reports whether job could ever be ready.
func (s *Session) JobValid(job *Job) bool {
	return poll(s, ballot{point: trace.PointJobValid, gang: job}, s.plugins.valid,
		func(p ValidVoter) trace.Verdict { return p.JobValid(job) })
}

// Enqueueable holds the vote on admitting job.
func (s *Session) Enqueueable(job *Job) bool {
	return poll(s, ballot{point: trace.PointEnqueueable, byTier: true}, s.plugins.enqueue, func(p EnqueueVoter) trace.Verdict {
		if sum, ok := p.(Overdrawer); ok && len(s.Evicted) > 0 && !s.Profile.SoundRules {
			if resource := sum.Overdrawn(job); resource != "" {
				s.Crash("enqueue", "after evictions, queue %s holds less %s than its jobs had to spare; list enqueue first", job.Queue.Name, resource)
				return Reject(trace.CodeCrash, "enqueue")
			}
		}
		verdict := p.Enqueueable(job)
		if observer, ok := p.(PermitObserver); ok && verdict.Outcome == trace.Permit && !s.Profile.ReservesOnAdmission {
			observer.Permitted(job)
		}
		return verdict
	})
}

// Admit moves job to Inqueue. A code says why there was no vote.
func (s *Session) Admit(job *Job, unvoted trace.Code) {
	job.Phase = vcscheduling.PodGroupInqueue
	event := trace.Event{Kind: trace.KindAdmit, Queue: job.Queue.Name, Job: job.Name}
	if unvoted != "" {
		event.Point, event.Verdicts = trace.PointEnqueueable, []trace.Verdict{{Outcome: trace.Permit, Code: unvoted}}
	}
	for _, m := range s.plugins.enqueue {
		if observer, ok := m.impl.(AdmissionObserver); ok && unvoted == "" {
			observer.Admitted(job)
		}
		if observer, ok := m.impl.(PermitObserver); ok && unvoted == "" && s.Profile.ReservesOnAdmission {
			observer.Permitted(job)
		}
	}
	s.rec.add(event)
}

// Overused reports whether q is to be served no more.
func (s *Session) Overused(q *Queue) bool {
	return !poll(s, ballot{point: trace.PointOverused}, s.plugins.overused,
		func(p OverusedVoter) trace.Verdict { return p.Overused(q) })
}

// SkipsQueues reports whether any plugin can pass over a whole queue as overused.
func (s *Session) SkipsQueues() bool { return len(s.plugins.overused) > 0 }

// Allocatable reports whether t's queue may take it on.
func (s *Session) Allocatable(t *Task) bool {
	return poll(s, ballot{point: trace.PointAllocatable}, s.plugins.allocatable,
		func(p AllocatableVoter) trace.Verdict { return p.Allocatable(t) })
}

// WithinLimits is Allocatable whatever the state of t's queue (plugins/proportion/proportion.go, AddSimulateAllocatableFn).
func (s *Session) WithinLimits(t *Task) bool {
	q, open := t.Job.Queue, t.Job.Queue.Open
	q.Open = open || !s.Profile.Uncorrected
	defer func() { q.Open = open }()
	return s.Allocatable(t)
}

// Preemptive reports whether t's queue may reclaim for it.
func (s *Session) Preemptive(t *Task) bool {
	return poll(s, ballot{point: trace.PointPreemptive}, s.plugins.preemptive,
		func(p PreemptiveVoter) trace.Verdict { return p.Preemptive(t) })
}

// JobReady reports whether job's allocations may be bound.
func (s *Session) JobReady(job *Job) bool {
	return poll(s, ballot{point: trace.PointJobReady, gang: job}, s.plugins.ready,
		func(p ReadyVoter) trace.Verdict { return p.JobReady(job) })
}

// JobPipelined reports whether job may keep the room it has.
func (s *Session) JobPipelined(job *Job) bool {
	return poll(s, ballot{point: trace.PointJobPipelined, byTier: true, gang: job}, s.plugins.pipelined,
		func(p PipelinedVoter) trace.Verdict { return p.JobPipelined(job) })
}

// JobStarving reports whether job may evict. With no voter it may not (framework/session_plugins.go, JobStarving).
func (s *Session) JobStarving(job *Job) bool {
	if len(s.plugins.starving) == 0 {
		s.SkipJob(job, trace.CodeNotStarving, "")
		return false
	}
	return poll(s, ballot{point: trace.PointJobStarving, byTier: true, gang: job}, s.plugins.starving,
		func(p StarvingVoter) trace.Verdict { return p.JobStarving(job) })
}

// Vote is a verdict given to a probe.
type Vote struct {
	trace.Verdict
	// Itemiser is nil if the plugin cannot name the jobs behind its limits.
	Itemiser Itemiser
}

func askAll[T any](members []member[T], ask func(T) trace.Verdict) []Vote {
	var votes []Vote
	for _, m := range members {
		vote := Vote{Verdict: ask(m.impl)}
		vote.Plugin, vote.Tier = m.name, m.tier
		vote.Itemiser, _ = Plugin(m.impl).(Itemiser)
		votes = append(votes, vote)
	}
	return votes
}

func rejections(votes []Vote) []Vote {
	return slices.DeleteFunc(votes, func(v Vote) bool { return v.Outcome != trace.Reject })
}

// AskAllGates returns every plugin's vote on admitting job, unrecorded.
func (s *Session) AskAllGates(job *Job) []Vote {
	return askAll(s.plugins.enqueue, func(p EnqueueVoter) trace.Verdict { return p.Enqueueable(job) })
}

// AskAllValid returns every rejection of job as invalid, unrecorded.
func (s *Session) AskAllValid(job *Job) []Vote {
	return rejections(askAll(s.plugins.valid, func(p ValidVoter) trace.Verdict { return p.JobValid(job) }))
}

// AskAllOverused returns every rejection of q as overused, unrecorded.
func (s *Session) AskAllOverused(q *Queue) []Vote {
	return rejections(askAll(s.plugins.overused, func(p OverusedVoter) trace.Verdict { return p.Overused(q) }))
}

// AskAllAllocatable returns every rejection of t by its queue, unrecorded.
func (s *Session) AskAllAllocatable(t *Task) []Vote {
	return rejections(askAll(s.plugins.allocatable, func(p AllocatableVoter) trace.Verdict { return p.Allocatable(t) }))
}
