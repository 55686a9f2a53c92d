package actions

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A reach is the set of pods that a claimant may take room from.
type reach uint8

const (
	otherJobs reach = iota
	ownJob
	otherQueues
	// ownJobUnasked is ownJob without regard to the pods' own say.
	ownJobUnasked
)

// beyond says why a job is out of claimant's reach, if it is.
func (r reach) beyond(claimant, job *session.Job) trace.Code {
	switch {
	case (r == ownJob || r == ownJobUnasked) && job != claimant:
		return trace.CodeOtherJob
	case r == otherJobs && job == claimant:
		return trace.CodeSameJob
	case r == otherJobs && job.Queue != claimant.Queue:
		return trace.CodeOtherQueue
	case r == otherQueues && job.Queue == claimant.Queue:
		return trace.CodeSameQueue
	}
	return ""
}

// exclusion returns the action's own rule that keeps claimant from t, if any.
func (r reach) exclusion(claimant, t *session.Task) trace.Code {
	switch {
	case t.Status != taskstatus.Running && (t.Status != taskstatus.Bound || r == otherQueues):
		return trace.CodeNotRunning
	case t.Job == nil:
		return trace.CodeNoJob
	}
	switch beyond := r.beyond(claimant.Job, t.Job); {
	case beyond != "":
		return beyond
	case r == otherQueues && !t.Job.Queue.Reclaimable():
		return trace.CodeNotReclaimable
	case !t.Preemptable() && r != ownJobUnasked:
		return trace.CodeNotPreemptable
	case r != otherQueues && claimant.Pod.BestEffort && !t.Pod.BestEffort:
		return trace.CodeNotBestEffort
	}
	return ""
}

// evictor is what preempt and reclaim share: the search for a node on which
// evictions make room.
type evictor struct {
	s          *session.Session
	selector   *session.VictimSelector
	errorCache session.PredicateErrorCache
	// fruitless holds the searches that failed, each with the task it was for.
	fruitless map[search]*session.Task
	room      vector.Vector
	// reach is that of the last walk.
	reach reach
}

// search is all that a search's outcome depends on, if its job holds nothing;
// see [session.PreemptableVoter].
type search struct {
	state    uint64
	shape    session.Shape
	queue    *session.Queue
	priority int32
	reach    reach
}

func newEvictor(s *session.Session, point trace.Point) *evictor {
	return &evictor{s: s, selector: s.NewVictimSelector(point), fruitless: map[search]*session.Task{}, room: s.Space.Zero()}
}

// starving lists the jobs that may evict, with the tasks they would place.
func starving(s *session.Session) *agenda {
	work := newAgenda(s)
	for _, job := range s.Jobs {
		if hasPending(job) && eligible(s, job) && s.JobStarving(job) {
			work.addTasks(job, ungatedTasks(s, job, anyTask))
		}
	}
	return work
}

// gangTurn evicts for job's tasks while it starves, and keeps the evictions
// only if the whole gang then has room. It reports whether they were kept and
// the last task got its room.
func (e *evictor) gangTurn(
	job *session.Job, tasks *session.PriorityQueue[*session.Task], claim func(*session.Statement, *session.Task) bool,
) bool {
	statement, placed := e.s.NewStatement(), false
	for tasks.Len() > 0 && e.s.JobStarving(job) {
		placed = claim(statement, e.s.BeginTask(tasks))
		e.s.End()
	}
	if !e.s.JobPipelined(job) {
		statement.Discard()
		return false
	}
	statement.Commit()
	return placed
}

func (e *evictor) neverPreempts(t *session.Task) bool {
	if ptr.Deref(t.Pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever || e.s.Profile.PreemptionPolicyIgnored {
		return false
	}
	e.s.Skip(trace.CodeNeverPreempts, "")
	return true
}

// search filters the nodes for t and has find look among them, unless the
// same search has just failed.
func (e *evictor) search(table *session.Table, t *session.Task, r reach, find func() bool) bool {
	if !table.PrePredicate() {
		return false
	}
	key := search{e.s.State(), table.Shape(), t.Job.Queue, t.Job.Priority, r}
	repeatable := t.Job.Share[vector.Pods] == 0 && !table.DependsOnOtherNodes() && !e.s.Options.Unshared
	if earlier := e.fruitless[key]; earlier != nil && repeatable {
		table.NotePrePredicate(t)
		e.s.Skip(trace.CodeSameAsBefore, earlier.Name)
		return false
	}
	found := table.Filter(t, e.errorCache) > 0 && find()
	e.selector.Flush()
	if !found && repeatable && !table.UsedErrorCache() {
		e.fruitless[key] = t
	}
	return found
}

// victimsOn begins an attempt on n. It returns the victims on offer, or why they
// cannot make room.
func (e *evictor) victimsOn(t *session.Task, n *session.Node, r reach) ([]*session.Task, trace.Code) {
	victims, asked := e.selector.Begin(t, n, func(other *session.Task) trace.Code { return r.exclusion(t, other) })
	copy(e.room, n.Future)
	for _, victim := range victims {
		e.room.Add(victim.Pod.Request)
	}
	switch enough := t.Pod.Fits(e.room); {
	case !asked && (!enough || r == otherQueues):
		return nil, trace.CodeNoCandidates
	case enough:
		return victims, ""
	case len(victims) == 0:
		return nil, trace.CodeNoVictims
	}
	return nil, trace.CodeVictimsTooFew
}

// inOrder takes the first node, best score first, on which evictions make room.
func (e *evictor) inOrder(statement *session.Statement, table *session.Table, t *session.Task, r reach) bool {
	if r != e.reach {
		e.reach = r
		e.selector.Forget()
	}
	return e.selector.Walk(table, t, func(n *session.Node) trace.Code {
		victims, failure := e.victimsOn(t, n, r)
		if failure == "" {
			failure = e.makeRoom(statement, table, t, n, victims, r)
		}
		return failure
	})
}

// makeRoom evicts no more victims than t needs, and promises it the room.
func (e *evictor) makeRoom(
	statement *session.Statement, table *session.Table, t *session.Task, n *session.Node, victims []*session.Task, r reach,
) trace.Code {
	before, line := len(statement.Steps()), e.s.VictimQueue(t, victims)
	if r == otherQueues && e.s.Profile.ReclaimEvictsOneMore && line.Len() > 0 {
		statement.Evict(line.Pop(), n, t)
	}
	for lack := e.lack(table, t, n, r); lack != ""; lack = e.lack(table, t, n, r) {
		if line.Len() > 0 {
			statement.Evict(line.Pop(), n, t)
			continue
		}
		if p := e.s.Profile; p.KeepsVainEvictions && !p.UsefulEvictions && len(statement.Steps()) > before {
			return trace.CodeEvictedInVain
		}
		statement.AbandonTo(before)
		return lack
	}
	if failure := e.inVain(table, t, n, r == otherQueues); failure != "" {
		statement.UndoTo(before)
		return failure
	}
	t.Nominate = len(statement.Steps()) > before
	statement.Pipeline(t, n)
	return ""
}

// lack returns why t may not yet be promised n, if it may not.
func (e *evictor) lack(table *session.Table, t *session.Task, n *session.Node, r reach) trace.Code {
	switch {
	case !t.Pod.Fits(n.Future):
		return trace.CodeVictimsTooFew
	case r == otherQueues: // Reclaim has asked the queue already, whether it is Preemptive.
		return ""
	case !e.s.Allocatable(t):
		return trace.CodeStillOverLimit
	case e.s.Profile.PreemptsUntilRulesPass && !table.PassesAsCounted(n):
		return trace.CodeStillRefused
	}
	return ""
}

// inVain returns why allocate would refuse t the room that was made on n.
// Volcano does not ask, and evicts all the same
// (actions/preempt/preempt.go, normalPreempt; actions/reclaim/reclaim.go, reclaimForTask).
func (e *evictor) inVain(table *session.Table, t *session.Task, n *session.Node, askQueue bool) trace.Code {
	switch {
	case !e.s.Profile.UsefulEvictions:
		return ""
	case len(table.Objections(n)) > 0:
		return trace.CodeStillRefused
	case askQueue && !e.s.Allocatable(t):
		return trace.CodeStillOverLimit
	}
	return ""
}
