package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// The bounds of a search.
const (
	// A plan has more than usualMoves only while no other works.
	usualMoves, maxMoves = 3, 6
	maxFixes             = 5
	// maxOpen is how many failed plans a round goes on with.
	maxOpen = 8
	// enough is the number of harmless fixes after which no round follows.
	enough = 2
)

// A search goes in rounds. Each tries the moves that suit the causes, then asks
// what blocks the job after each plan that failed, and adds the moves for that.
type search struct {
	options   Options
	inspector *inspect.Inspector
	answer    *inspect.JobAnswer
	goal      *goal
	// input is the cluster as it was read, to which changes are made.
	input     cluster.Input
	ownership *simulation.Ownership
	baseline  *trial

	// tried holds the fingerprints of the trials so far.
	tried    map[string]bool
	budget   *budget
	cutShort bool
	found    []*finding
	advice   plan
	// refused holds the first plan that was not simulated, since it must not be run.
	refused *trial
}

// A candidate is a plan that has yet to be tried or, with its trial, has failed.
type candidate struct {
	plan plan
	// against is the cause that its last move is for.
	against obstacle
	// penalty is added to its cost, for moves against lesser causes.
	penalty cost
	// ahead names the jobs that smaller amounts started instead of this one.
	ahead []string
	// started counts the other jobs that start without its last move.
	started int
	trial   *trial
}

// An obstacle is equal for two causes if nothing that was done between them has
// made a difference.
type obstacle struct {
	cause inspect.CauseKey
	// unmet is what the pod asks, where a cause is about several things at once, so
	// that lifting only one leaves its key as it was.
	unmet string
}

func obstacleOf(c *inspect.Cause) obstacle {
	o := obstacle{cause: c.Key()}
	switch {
	case c.Rule == trace.CodeNodeSelector && c.Pod != nil:
		spec := c.Pod.Pods[0].Spec
		o.unmet = fmt.Sprint(spec.NodeSelector, requiresNodeAffinity(spec.Affinity))
	case c.Code == inspect.Fragmentation && c.Nodes != nil:
		// Where some node has enough of its subject, the other resources are as much to blame.
		own, _ := lists.Find(c.Nodes.Room, func(r survey.Room) bool { return string(r.Resource) == c.Subject })
		if own.MostFree+tolerance >= own.Wanted {
			o.unmet = fmt.Sprint(c.Nodes.Room)
		}
	}
	return o
}

func (s *search) run(ctx context.Context) {
	open := s.propose(situation{search: s, in: s.inspector, answer: s.answer, sim: s.baseline.sim}, candidate{trial: s.baseline})
	// Plans that a round had no room for wait until the deeper ones have all failed.
	var waiting []candidate
	for len(open) > 0 || len(waiting) > 0 && len(s.found) == 0 {
		failed := s.tryAll(ctx, open)
		harmless := lists.Filter(s.found, func(f *finding) bool { return f.isSane() && f.cost() < costDisplacing })
		if len(harmless) >= enough {
			break
		}
		if len(s.found) == 0 {
			failed = append(failed, waiting...)
		}
		open, waiting = s.extend(ctx, failed)
	}
	// Lessening may turn a fix into a variant of another, so a few more than are shown go through it.
	s.rank()
	s.found = lists.Filter(lists.First(s.found, maxFixes+2), func(f *finding) bool { return s.spareBystanders(ctx, f) })
	for _, f := range s.found {
		s.lessen(ctx, f)
	}
	s.rank()
	s.dropPoorFixes()
	s.found = lists.First(s.found, maxFixes)
	for _, f := range s.found {
		s.tryOtherSeeds(ctx, f)
	}
	s.rank()
}

func (s *search) tryAll(ctx context.Context, open []candidate) (failed []candidate) {
	slices.SortStableFunc(open, func(a, b candidate) int { return cmp.Compare(a.plan.cost()+a.penalty, b.plan.cost()+b.penalty) })
	for i := 0; i < len(open); i++ {
		c := open[i]
		if s.superfluous(c.plan) || s.cutShort && s.budget.left == 0 {
			continue
		}
		c.trial = s.prepare(c.plan)
		fingerprint := c.trial.fingerprint()
		if s.tried[fingerprint] || !s.spend(ctx, c.plan) {
			continue
		}
		s.tried[fingerprint] = true
		s.simulate(ctx, c.trial, s.input.Seed)
		if c.trial.outcome != "" && !s.stopsInVain(c.trial) {
			s.found = append(s.found, &finding{trial: c.trial, harm: s.harmOf(c.trial), ahead: c.ahead})
		}
		s.adviseEndOfDeadlock(c.trial)
		s.adviseSpelling(c.trial)
		if c.trial.refusal != nil && s.refused == nil {
			s.refused = c.trial
		}
		open = append(open, c.intoLeaves()...)
		if c.trial.sim != nil && (c.trial.outcome == "" || c.trial.outcome == inspect.Partial) {
			failed = append(failed, c)
		}
	}
	return failed
}

// intoLeaves adds a change of queue to a plan that may not submit a Job again, since its queue has got children.
func (c candidate) intoLeaves() (open []candidate) {
	refusal, found := errors.AsType[admission.RefusedError](c.trial.refusal)
	if !found || slices.ContainsFunc(c.plan, func(m move) bool { return m.idea == otherQueue }) {
		return nil
	}
	now, plan := *c.plan[len(c.plan)-1].origin, c.plan
	now.cause, now.offered = &inspect.Cause{Code: inspect.AdmissionRefused, Refusals: []*admission.Refusal{refusal.Refusal}}, nil
	leaveParent(&now)
	for _, m := range now.offered {
		m.origin = &now
		c.plan = plan.with(m)
		open = append(open, c)
	}
	return open
}

// spend pays for one step of the search, which is cut short if it cannot.
func (s *search) spend(ctx context.Context, p plan) bool {
	paid := s.budget.spend(ctx, p)
	s.cutShort = s.cutShort || !paid
	return paid
}

// superfluous reports whether part of a plan is known to be enough.
func (s *search) superfluous(p plan) bool {
	return slices.ContainsFunc(s.found, func(f *finding) bool {
		// A deep cut that is enough alone leaves room for a slight one beside another move.
		return p.covers(f.plan) && (f.isSane() || f.outcome != inspect.Partial && f.plan.gist().amount == nil)
	})
}

// extend adds to the first failed plans that made a difference the moves for
// what blocks the job now. It also returns the plans that it did not get to.
func (s *search) extend(ctx context.Context, failed []candidate) (open, rest []candidate) {
	// Short plans go first, so that a larger amount is tried before a further move.
	slices.SortStableFunc(failed, func(a, b candidate) int { return len(a.plan) - len(b.plan) })
	extended := 0
	for i, c := range failed {
		if extended == maxOpen {
			return open, failed[i:]
		}
		if !s.spend(ctx, c.plan) {
			continue
		}
		now := s.situationAfter(ctx, c.trial)
		s.adviseRepairAlone(c.trial, now)
		remains := func(cause inspect.Cause) bool { return obstacleOf(&cause) == c.against }
		// Room that other jobs took is no longer theirs to take, and only a configuration that is accepted can be tuned.
		if now.answer != nil && (!slices.ContainsFunc(now.answer.Causes, remains) || len(c.trial.started) > c.started || c.plan.isOnly(spelling)) {
			extended++
			open = append(open, s.propose(now, c)...)
		}
	}
	return open, nil
}

// situationAfter has no answer if the job cannot be found again.
func (s *search) situationAfter(ctx context.Context, t *trial) situation {
	now, prepared := situation{search: s, sim: t.sim, plan: t.plan}, t.sim.Scheduler()
	session := prepared.Run(scheduler.Options{}).Session
	session.Origin = s.inspector.Session().Origin
	if in, err := inspect.New(session, inspect.Options{Scheduler: prepared}); err == nil {
		now.in = in.WithContext(ctx)
		now.answer = s.goal.diagnose(now.in)
	}
	return now
}

func (s *search) propose(now situation, failed candidate) (open []candidate) {
	longest := maxMoves
	if slices.ContainsFunc(s.found, (*finding).isSane) {
		longest = usualMoves
	}
	for i := range now.answer.Causes {
		origin := now
		origin.cause = &now.answer.Causes[i]
		against, penalty := obstacleOf(origin.cause), failed.penalty+cost(min(i, 2))
		for _, m := range now.movesFor(origin.cause) {
			m.origin = &origin
			switch p := now.plan.with(m); {
			case m.apply == nil:
				s.advise(m, now.plan)
			case len(p) <= longest:
				c := candidate{plan: p, against: against, penalty: penalty, ahead: failed.ahead, started: len(failed.trial.started)}
				if len(p) == len(now.plan) { // The move raises an amount of the plan.
					c.ahead = slices.Concat(c.ahead, s.helped(failed.trial))
				}
				open = append(open, c)
			}
		}
	}
	return open
}
