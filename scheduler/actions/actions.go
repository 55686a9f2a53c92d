// Package actions holds the loops that drive a session: who is served in
// which order, and when a statement stands.
package actions

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// An action is all that the scheduler knows of one.
type action struct {
	name, note string
	// run is nil if the action is not implemented.
	run       func(*session.Session, ProbeHooks)
	arguments config.Signature
}

var errorCache = config.Signature{"predicateErrorCacheEnable": config.Bool}

var registry = []action{
	{name: "enqueue", run: enqueue, note: "Admits jobs by their `minResources`."},
	{name: "allocate", run: allocate, note: "Places gangs, with pipelining and nominated nodes.", arguments: errorCache},
	{name: "backfill", run: backfill, note: "Places pods that request nothing.", arguments: errorCache},
	{name: "preempt", run: preempt, note: "Between and within jobs; also the topology-aware mode.", arguments: config.Signature{
		"predicateErrorCacheEnable": config.Bool, "enableTopologyAwarePreemption": config.Bool,
		"topologyAwarePreemptWorkerNum": config.Int, "minCandidateNodesPercentage": config.Int,
		"minCandidateNodesAbsolute": config.Int, "maxCandidateNodesAbsolute": config.Int,
	}},
	{name: "reclaim", run: reclaim, note: "Between queues.", arguments: errorCache},
	{name: "shuffle", note: "Evicts the pods that plugins name."},
	{name: "gangpreempt", note: "Evicts for a whole gang within a queue."},
	{name: "gangreclaim", note: "Evicts for a whole gang between queues."},
}

// Features lists the actions.
func Features() (features config.Features) {
	for _, a := range registry {
		features = append(features, config.Feature{
			Kind: config.ActionKind, Name: a.name, Implemented: a.run != nil, Note: a.note, Arguments: a.arguments,
		})
	}
	return features
}

// ProbeHooks are called at the moments that settle a job's fate. They must
// leave the session as they find it.
type ProbeHooks interface {
	// BeforeVote precedes the vote on admitting a job.
	BeforeVote(*session.Job)
	// AfterFailedTurn follows a turn in which one of a job's pods was refused.
	AfterFailedTurn(*session.Job)
}

type noHooks struct{}

func (noHooks) BeforeVote(*session.Job)      {}
func (noHooks) AfterFailedTurn(*session.Job) {}

// Run runs the configured actions. The hooks may be nil.
func Run(s *session.Session, hooks ProbeHooks) {
	if hooks == nil {
		hooks = noHooks{}
	}
	for _, name := range s.Config.Actions {
		s.BeginAction(name)
		at := slices.IndexFunc(registry, func(a action) bool { return a.name == name })
		switch run := registry[at].run; {
		case s.CrashedIn() != "":
			s.Skip(trace.CodeCrash, s.CrashedIn())
		case run == nil:
			s.Skip(trace.CodeNotModelled, name)
		default:
			run(s, hooks)
		}
		s.End()
	}
}

// held reports whether job is left out for using what is not modelled.
func held(s *session.Session, job *session.Job) bool {
	if !s.Profile.HoldUnmodelled || len(job.Unmodelled()) == 0 {
		return false
	}
	s.SkipJob(job, trace.CodeNotModelled, job.Unmodelled()[0])
	return true
}

// eligible reports whether an action that places pods may serve job.
func eligible(s *session.Session, job *session.Job) bool {
	if held(s, job) {
		return false
	}
	if !job.Admitted() {
		s.SkipJob(job, trace.CodeNotAdmitted, "")
		return false
	}
	return s.JobValid(job)
}

func hasPending(job *session.Job) bool { return job.Counts.By[taskstatus.Pending] > 0 }

// ungatedTasks lines up the job's Pending tasks that keep says yes to, and
// records those that a gate holds back.
func ungatedTasks(s *session.Session, job *session.Job, keep func(*session.Task) bool) *session.PriorityQueue[*session.Task] {
	return session.NewPriorityQueue(job.Tasks(func(t *session.Task) bool {
		if !t.Pending() || !keep(t) {
			return false
		}
		if t.Pod.Gated() {
			s.SkipTask(t, trace.CodeGated, t.Pod.Spec.SchedulingGates[0].Name)
		}
		return !t.Pod.Gated()
	}), s.CompareTasks)
}

func anyTask(*session.Task) bool { return true }

// agenda is the work of one action: queues in line, each with its jobs in line.
type agenda struct {
	s      *session.Session
	queues *session.PriorityQueue[*session.Queue]
	// joined holds the queues in the order that they came.
	joined []*session.Queue
	// heap is nil unless [agenda.followHeap] was called.
	heap  *session.PriorityQueue[*session.Queue]
	jobs  []*session.PriorityQueue[*session.Job]
	tasks map[*session.Job]*session.PriorityQueue[*session.Task]
}

func newAgenda(s *session.Session) *agenda {
	return &agenda{
		s: s, queues: session.NewPriorityQueue(nil, s.CompareQueues),
		jobs: make([]*session.PriorityQueue[*session.Job], len(s.Queues)), tasks: map[*session.Job]*session.PriorityQueue[*session.Task]{},
	}
}

func (a *agenda) addQueue(q *session.Queue) {
	if a.jobs[q.ID] == nil {
		a.jobs[q.ID] = session.NewPriorityQueue(nil, a.s.CompareJobs)
		a.queues.Push(q)
		a.joined = append(a.joined, q)
	}
}

func (a *agenda) add(job *session.Job) {
	a.addQueue(job.Queue)
	a.jobs[job.Queue.ID].Push(job)
}

// addTasks adds a job with the tasks it is to place, unless there are none.
func (a *agenda) addTasks(job *session.Job, tasks *session.PriorityQueue[*session.Task]) {
	if tasks.Len() > 0 {
		a.tasks[job] = tasks
		a.add(job)
	}
}

// serve calls visit for the first queue in line, until none is left. A queue
// gets back in line if visit says so and it still has jobs.
func (a *agenda) serve(visit func(q *session.Queue, jobs *session.PriorityQueue[*session.Job]) (again bool)) {
	for a.queues.Len() > 0 && a.s.CrashedIn() == "" {
		a.popHeap()
		q := a.s.BeginQueue(a.queues)
		again := visit(q, a.jobs[q.ID])
		a.s.End()
		if again {
			a.pushOnHeap(q)
		}
		if again && a.jobs[q.ID].Len() > 0 {
			a.queues.Push(q)
		}
	}
}
