package actions

import (
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// NodeOrder is how an action picks the node on which it evicts.
type NodeOrder string

// The orders. Only the last compares the victims of one node with another's.
const (
	BestScore NodeOrder = "score"
	AnyOrder  NodeOrder = "any"
	LeastHarm NodeOrder = "harm"
)

// NodeOrderAt returns the order of the action that evicts at a point.
func NodeOrderAt(s *session.Session, point trace.Point) NodeOrder {
	switch {
	case point == trace.PointReclaimable:
		return AnyOrder
	case sampleOf(s) != nil:
		return LeastHarm
	}
	return BestScore
}

func reachAt(point trace.Point) reach {
	if point == trace.PointReclaimable {
		return otherQueues
	}
	return otherJobs
}

// MayClaim reports whether t may evict at PointPreemptable or PointReclaimable. The
// action need not be on, nor t's job admitted.
func MayClaim(s *session.Session, point trace.Point, t *session.Task) bool {
	reclaims := reachAt(point) == otherQueues
	mustStarve := t.Job.Size() > 0 && (!reclaims || !s.Profile.ReclaimsForAnyJob)
	if (&evictor{s: s}).neverPreempts(t) || mustStarve && !s.JobStarving(t.Job) {
		return false
	}
	return !reclaims || !s.Overused(t.Job.Queue) && queueMayReclaim(s, t)
}

// Running is a task and the node that it is on.
type Running struct {
	Task *session.Task
	Node *session.Node
}

// Holders are jobs that hold room. Most are never asked for their tasks.
type Holders struct {
	Jobs []*session.Job
	// Tasks returns those of Jobs[i].
	Tasks func(i int) []Running
}

// Claims yields, for each job's running tasks, the first that t has a right to
// displace and whose node it could then use, with the rule that would spare it all
// the same.
func Claims(s *session.Session, point trace.Point, t *session.Task, holders Holders) iter.Seq2[*session.Task, trace.Veto] {
	return func(yield func(*session.Task, trace.Veto) bool) {
		table := s.TableFor(t, session.Reclaiming)
		if !table.PrePredicate() {
			return
		}
		table.Filter(t, nil)
		// A task of a job without pods stands for all of them, so its size says nothing.
		usable := func(r Running) bool {
			return table.Passes(r.Node) && (t.Job.Size() == 0 || t.Pod.Fits(r.Node.Allocatable))
		}
		selector := s.NewVictimSelector(point)
		for i, job := range holders.Jobs {
			if reachAt(point).beyond(t.Job, job) != "" {
				continue
			}
			running := holders.Tasks(i)
			at := slices.IndexFunc(running, usable)
			if at < 0 {
				continue
			}
			other := running[at].Task
			excluded := reachAt(point).exclusion(t, other)
			optsOut := excluded == trace.CodeNotPreemptable || excluded == trace.CodeNotReclaimable
			if excluded != "" && !optsOut || !selector.Entitles(t, other) {
				continue
			}
			veto := trace.Veto{Code: excluded}
			if !optsOut {
				veto = selector.Veto(t, other)
			}
			if !yield(other, veto) {
				return
			}
		}
	}
}
