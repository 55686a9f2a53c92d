package session

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// Close sets each job's final phase and returns the session's record.
func (s *Session) Close() *trace.Session {
	s.beginSpan()
	s.rec.begin(trace.Event{Kind: trace.KindClose})
	if s.rec.on {
		s.warnOfLostVictims()
		s.recordChangedQueues()
	}
	for _, job := range s.Jobs {
		was := job.Group.Object.Status.Phase
		job.Phase = s.finalPhase(job)
		if s.crashedIn != "" {
			job.Phase = was
		}
		if s.rec.on && (job.Phase != was || job.Group.Counts.By[taskstatus.Pending] > 0 || job.Counts.Ready() < job.Minimum) {
			s.rec.add(trace.Event{
				Kind: trace.KindJobStatus, Queue: job.Queue.Name, Job: job.Name,
				Detail: &trace.JobStatus{Was: was, Phase: job.Phase, Gang: job.Gang()},
			})
		}
	}
	s.End()

	record := &trace.Session{
		Input: s.Index.Input, Events: s.rec.events, Refusals: s.tables.refusals.list,
		Abridged: s.rec.abridged, Timing: s.timing,
	}
	record.Input.CutOffs = s.CutOffs
	if record.Abridged {
		record.RowLimit = s.Options.RowLimit
	}
	if s.rec.on {
		record.Nodes = lists.Map(s.Nodes, (*Node).Name)
	}
	return record
}

func (s *Session) recordChangedQueues() {
	opening := s.rec.events
	for i := 1; i < len(opening) && opening[i].Depth > 0; i++ {
		was, ok := opening[i].Detail.(*trace.QueueState)
		if !ok {
			continue
		}
		now := s.QueueState(s.queues[opening[i].Queue])
		if !slices.Equal(now.Allocated, was.Allocated) || !slices.Equal(now.Reserved, was.Reserved) {
			s.Record(opening[i].Queue, &now)
		}
	}
}

// Condition returns the condition that job's PodGroup gets, if any.
func (s *Session) Condition(job *Job) vcscheduling.PodGroupConditionType {
	switch {
	case len(s.plugins.jobReporters) == 0 || job.Size() == 0 && !s.Profile.PodlessConditions || s.crashedIn != "":
		return ""
	case s.plugins.jobReporters[0].impl.Scheduled(job):
		return vcscheduling.PodGroupScheduled
	case s.shortOnlyByTerminating(job):
		return ""
	}
	return vcscheduling.PodGroupUnschedulableType
}

// terminating counts the job's pods that are leaving a node, where a release takes them to run.
func (s *Session) terminating(job *Job) (pods int32) {
	if !s.Profile.TerminatingPodsRun || job.Counts.By[taskstatus.Releasing] == 0 {
		return 0
	}
	return int32(len(job.Tasks(func(t *Task) bool { return t.Status == taskstatus.Releasing && t.Pod.Node != "" })))
}

func (s *Session) shortOnlyByTerminating(job *Job) bool {
	by, leaving := &job.Counts.By, s.terminating(job)
	return leaving > 0 && by[taskstatus.Pending]+by[taskstatus.Pipelined] == 0 &&
		by[taskstatus.Running]+by[taskstatus.Bound]+by[taskstatus.Succeeded]+by[taskstatus.Failed]+leaving >= job.Minimum
}

// finalPhase does not count pods being bound, so the phase lags a session (framework/session.go, getPodGroupPhase).
func (s *Session) finalPhase(job *Job) vcscheduling.PodGroupPhase {
	by := &job.Counts.By
	live, finished := by[taskstatus.Running]+by[taskstatus.Bound], by[taskstatus.Succeeded]+by[taskstatus.Failed]
	if s.Profile.PhaseCountsPlaced {
		live += by[taskstatus.Allocated] + by[taskstatus.Binding]
	}
	if s.Profile.PhaseIgnoresFailed {
		finished -= by[taskstatus.Failed]
	}
	live += s.terminating(job)
	switch {
	case by[taskstatus.Running] > 0 && s.Condition(job) == vcscheduling.PodGroupUnschedulableType:
		return vcscheduling.PodGroupUnknown
	case live+finished >= job.Minimum && live == 0:
		return vcscheduling.PodGroupCompleted
	case live+finished >= job.Minimum:
		return vcscheduling.PodGroupRunning
	case job.Phase == vcscheduling.PodGroupInqueue:
		return job.Phase
	}
	return vcscheduling.PodGroupPending
}
