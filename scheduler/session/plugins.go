package session

import (
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

// A member is a plugin at one extension point.
type member[T any] struct {
	name string
	tier uint8
	impl T
}

// plugins holds the members of each point, in the configuration's order.
type plugins struct {
	queueOrder       []member[QueueOrderer]
	jobOrder         []member[JobOrderer]
	taskOrder        []member[TaskOrderer]
	victimQueueOrder []member[VictimQueueOrderer]
	valid            []member[ValidVoter]
	enqueue          []member[EnqueueVoter]
	overused         []member[OverusedVoter]
	allocatable      []member[AllocatableVoter]
	preemptive       []member[PreemptiveVoter]
	ready            []member[ReadyVoter]
	pipelined        []member[PipelinedVoter]
	starving         []member[StarvingVoter]
	preemptable      []member[PreemptableVoter]
	reclaimable      []member[ReclaimableVoter]
	predicates       []member[Predicate]
	nodeOrder        []member[NodeOrderer]
	tieBreakers      []member[TieBreaker]
	shapers          []member[Shaper]
	timers           []member[Timer]
	reservers        []member[Reserver]
	observers        []member[StepObserver]
	queueReporters   []member[QueueReporter]
	jobReporters     []member[JobReporter]
}

type enrolment struct {
	entry  *config.Plugin
	tier   uint8
	plugin Plugin
	points []trace.Point
}

// unflagged stands for the points that no flag can turn off.
const unflagged trace.Point = 0

func enrol[T any](e *enrolment, members *[]member[T], point trace.Point) {
	impl, implements := e.plugin.(T)
	if !implements || !e.entry.Enabled(point) {
		return
	}
	*members = append(*members, member[T]{e.entry.Name, e.tier, impl})
	if point != unflagged {
		e.points = append(e.points, point)
	}
}

// Register opens a plugin and enrols it at the points that it implements and
// that its entry enables. Tiers count from 1.
func (s *Session) Register(entry *config.Plugin, tier uint8, open func(*Session, *config.Plugin) Plugin) {
	defer s.endSpan(s.beginSpan())
	registration := &trace.Registration{Plugin: entry.Name, Tier: tier}
	s.rec.add(trace.Event{Kind: trace.KindPlugin, Detail: registration})
	e, p := &enrolment{entry: entry, tier: tier, plugin: open(s, entry)}, &s.plugins
	enrol(e, &p.queueOrder, trace.PointQueueOrder)
	enrol(e, &p.jobOrder, trace.PointJobOrder)
	enrol(e, &p.taskOrder, trace.PointTaskOrder)
	enrol(e, &p.valid, trace.PointJobValid)
	enrol(e, &p.enqueue, trace.PointEnqueueable)
	enrol(e, &p.overused, trace.PointOverused)
	enrol(e, &p.allocatable, trace.PointAllocatable)
	if _, filters := e.plugin.(Predicate); filters && entry.Enabled(trace.PointPrePredicate) {
		e.points = append(e.points, trace.PointPrePredicate)
	}
	enrol(e, &p.predicates, trace.PointPredicate)
	enrol(e, &p.nodeOrder, trace.PointNodeOrder)
	enrol(e, &p.tieBreakers, trace.PointBestNode)
	enrol(e, &p.ready, trace.PointJobReady)
	enrol(e, &p.pipelined, trace.PointJobPipelined)
	enrol(e, &p.starving, trace.PointJobStarving)
	enrol(e, &p.preemptive, trace.PointPreemptive)
	enrol(e, &p.preemptable, trace.PointPreemptable)
	enrol(e, &p.reclaimable, trace.PointReclaimable)
	enrol(e, &p.victimQueueOrder, unflagged)
	enrol(e, &p.shapers, unflagged)
	enrol(e, &p.timers, unflagged)
	enrol(e, &p.reservers, unflagged)
	enrol(e, &p.observers, unflagged)
	enrol(e, &p.queueReporters, unflagged)
	enrol(e, &p.jobReporters, unflagged)
	registration.Points = e.points
}

// QueueState returns q's sums and limits from the first plugin that keeps them.
func (s *Session) QueueState(q *Queue) trace.QueueState {
	if len(s.plugins.queueReporters) == 0 {
		held := s.Space.Zero()
		for _, job := range q.Jobs {
			held.Add(job.Share)
		}
		return trace.QueueState{Jobs: len(q.Jobs), Allocated: s.Space.Resources(held)}
	}
	reporter := s.plugins.queueReporters[0]
	state := reporter.impl.QueueState(q)
	state.Plugin, state.Jobs = reporter.name, len(q.Jobs)
	state.Overused = len(q.Jobs) > 0 && len(s.AskAllOverused(q)) > 0
	return state
}

func (s *Session) queueShare(q *Queue) float64 {
	if len(s.plugins.queueReporters) == 0 {
		return 0
	}
	return s.plugins.queueReporters[0].impl.QueueShare(q)
}

// Limiter returns the plugin that limits queues and its name, or nil.
func (s *Session) Limiter() (limiter Limiter, name string) {
	if len(s.plugins.queueReporters) > 0 {
		limiter, _ = s.plugins.queueReporters[0].impl.(Limiter)
		name = s.plugins.queueReporters[0].name
	}
	return limiter, name
}
