package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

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
	// Every trial begins at start, and baseline is the one that changes nothing.
	start    *simulation.Baseline
	baseline *trial
	// firstLine is the line that the job is in without any plan.
	firstLine func() line

	// tried holds the outcomes of the candidates so far, by their fingerprints.
	tried    map[string]inspect.FixOutcome
	budget   *budget
	cutShort bool
	// unbarred is set once some plan has left no permanent cause.
	unbarred bool
	// costly holds the candidates whose trials were given up.
	costly []candidate
	found  []*finding
	advice plan
	// refused holds the first plan that was not simulated, since it must not be run.
	refused *trial
}

// A candidate is a plan that has yet to be tried or, with its trial, has failed.
type candidate struct {
	plan plan
	// against is the cause that its newest move is for.
	newest  move
	against obstacle
	// penalty is added to its cost, for moves against lesser causes.
	penalty cost
	// ahead names the jobs that smaller amounts started instead of this one.
	ahead []string
	// started counts the other jobs that start without its last move.
	started int
	// length is that of the plan which it extends.
	length int
	// A permanent cause must be lifted whatever else is done. required is set if all its
	// moves are against such, and opening if those of the plan which it extends are.
	required, opening bool
	// detour is set if other plans come to the same moves, so that it is extended only
	// when they have failed: it passes over a permanent cause, or lifts it in a dearer way.
	detour bool
	trial  *trial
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
	s.budget.allowUntilFound()
	open := s.propose(situation{search: s, in: s.inspector, answer: s.answer, sim: s.baseline.sim}, candidate{trial: s.baseline, required: true})
	// Plans that a round had no room for wait until the deeper ones have all failed.
	var waiting []candidate
	addedRoom := false
	for len(open) > 0 || len(waiting)+len(s.costly) > 0 && len(s.found) == 0 {
		if len(open)+len(waiting) == 0 {
			open, s.costly, s.budget.lavish = s.costly, nil, true
		}
		failed := s.tryAll(ctx, open)
		if !addedRoom && s.budget.trials >= manyTrials && !slices.ContainsFunc(s.found, (*finding).isSane) {
			addedRoom = true
			s.addRoom(ctx, failed)
		}
		harmless := lists.Filter(s.found, func(f *finding) bool { return f.isSane() && f.cost() < costDisplacing })
		if len(harmless) >= enough {
			break
		}
		if len(s.found) == 0 {
			failed = append(failed, waiting...)
		}
		open, waiting = s.extend(ctx, failed)
	}
	s.cutShort = s.cutShort || len(s.costly) > 0
	// Lessening may turn a fix into a variant of another, so a few more than are shown go through it.
	s.rank()
	s.budget.allowUntilFound()
	s.found = lists.Filter(lists.First(s.found, maxFixes+2), func(f *finding) bool { return s.spareBystanders(ctx, f) })
	s.budget.allowLessening()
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
	ahead, ctx := newLookahead(ctx)
	defer ahead.end()
	for i := 0; i < len(open) && ctx.Err() == nil; i++ {
		if s.superfluous(open[i].plan) || s.cutShort && s.budget.isSpent() {
			continue
		}
		s.beginTrials(ctx, ahead, open[i:])
		c := open[i]
		fingerprint := c.trial.fingerprint()
		if _, tried := s.tried[fingerprint]; tried {
			continue
		}
		if !s.take(ctx, c.trial) {
			s.putOff(c)
			continue
		}
		s.tried[fingerprint] = c.trial.outcome
		if c.trial.outcome != "" && !s.stopsInVain(c.trial) {
			f := &finding{trial: c.trial, harm: s.harmOf(c.trial), ahead: c.ahead}
			if s.found = append(s.found, f); f.isSane() {
				s.budget.allowAlternatives()
			}
		}
		s.adviseEndOfDeadlock(c.trial)
		s.adviseSpelling(c.trial)
		if c.trial.refusal != nil && s.refused == nil {
			s.refused = c.trial
		}
		open = slices.Concat(open, c.intoLeaves(), s.pastLine(c))
		if c.trial.sim != nil && (c.trial.outcome == "" || c.trial.outcome == inspect.Partial) {
			failed = append(failed, c)
		}
	}
	return failed
}

// putOff keeps a candidate that the budget did not allow, if it may yet.
func (s *search) putOff(c candidate) {
	if c.trial = nil; s.budget.lavish || s.budget.isSpent() {
		s.cutShort = true
	} else {
		s.costly = append(s.costly, c)
	}
}

// beginTrials prepares those of the first candidates, and has other cores play all but the first.
func (s *search) beginTrials(ctx context.Context, ahead *lookahead, open []candidate) {
	for i := range lists.First(open, ahead.steps) {
		if c := &open[i]; c.trial == nil && !s.superfluous(c.plan) {
			if c.trial = s.prepare(ctx, c.plan, s.input.Seed, s.budget.forTrial()); i == 0 || s.budget.isSpent() {
				continue
			}
			if _, tried := s.tried[c.trial.fingerprint()]; !tried {
				ahead.begin(c.trial.play)
			}
		}
	}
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
		c.plan, c.trial = plan.with(m), nil
		open = append(open, c)
	}
	return open
}

// pastLine goes on from the first move for room, if others have taken that. What it takes follows
// from the line as it stands, so the job need not be diagnosed again.
func (s *search) pastLine(c candidate) (open []candidate) {
	if !c.opening || len(c.plan) != c.length+1 || c.trial.sim == nil || c.trial.outcome != "" || !s.othersGainedIn(c.trial) {
		return nil
	}
	last := c.plan[c.length]
	now := *last.origin
	now.plan, now.othersGained, now.offered = c.plan, true, nil
	jumpLine(&now)
	if last.idea == moreNodes && now.line().size() >= longLine {
		addNodes(&now)
	}
	for _, m := range now.offered {
		m.origin = last.origin
		next := candidate{plan: c.plan.with(m), against: c.against, penalty: c.penalty, detour: c.detour, started: len(c.trial.started), length: len(c.plan)}
		if len(next.plan) == len(c.plan) {
			next.ahead = s.helped(c.trial)
		}
		open = append(open, next)
	}
	return open
}

func (s *search) othersGainedIn(t *trial) bool {
	return len(s.helped(t)) > 0 || len(t.admitted) > len(s.baseline.admitted)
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
	slices.SortStableFunc(failed, func(a, b candidate) int {
		return cmp.Or(lists.OneIf(a.detour)-lists.OneIf(b.detour), len(a.plan)-len(b.plan))
	})
	ahead, ctx := newLookahead(ctx)
	defer ahead.end()
	after := lists.Map(failed, func(c candidate) func() (situation, int) {
		return sync.OnceValues(func() (situation, int) { return s.situationAfter(ctx, c.trial) })
	})
	extended := 0
	for i, c := range failed {
		if extended == maxOpen || c.detour && len(open) > 0 && !failed[0].detour {
			return open, failed[i:]
		}
		if s.budget.isSpent() {
			s.cutShort = true
			break
		}
		for _, next := range lists.First(after[i:], min(ahead.steps, maxOpen-extended))[1:] {
			ahead.begin(func() { next() })
		}
		now, work := after[i]()
		if ctx.Err() != nil {
			break
		}
		s.pay(work)
		s.adviseRepairAlone(c.trial, now)
		remains := func(cause inspect.Cause) bool { return obstacleOf(&cause) == c.against }
		// Room that other jobs took is no longer theirs to take, and only a configuration that is accepted can be tuned.
		if now.answer != nil && (!slices.ContainsFunc(now.answer.Causes, remains) || len(c.trial.started) > c.started ||
			c.plan.isOnly(spelling) || c.plan[len(c.plan)-1].sets == frontOfLine && len(c.plan) > c.length) {
			extended++
			open = append(open, s.propose(now, c)...)
		}
	}
	return open, nil
}

// situationAfter has no answer if the job cannot be found again. It also returns the work that it took.
func (s *search) situationAfter(ctx context.Context, t *trial) (now situation, work int) {
	if t.stranded != nil {
		return *t.stranded, 0
	}
	return s.situationIn(ctx, t, t.sim)
}

func (s *search) situationIn(ctx context.Context, t *trial, sim *simulation.Simulation) (now situation, work int) {
	now = situation{search: s, sim: sim, plan: t.plan, othersGained: s.othersGainedIn(t)}
	meter := new(scheduler.Meter)
	prepared := sim.Scheduler().WithMeter(meter)
	session := prepared.WithContext(ctx).Run(scheduler.Options{}).Session
	session.Origin = s.inspector.Session().Origin
	options := inspect.Options{Scheduler: prepared, NoDeadlocks: s.answer.Waiting == inspect.Helps}
	if in, err := inspect.New(session, options); err == nil && ctx.Err() == nil {
		// Moves ask more of it later, when ctx may have ended with its round.
		now.in, now.answer = in, s.goal.diagnose(in.WithContext(ctx))
	}
	return now, meter.Count()
}

func (s *search) propose(now situation, failed candidate) (open []candidate) {
	if now.line = sync.OnceValue(now.findLine); len(now.plan) == 0 {
		s.firstLine = now.line
	}
	s.budget.work += workPerObject * objectsIn(s.input.Cluster)
	longest := maxMoves
	if slices.ContainsFunc(s.found, (*finding).isSane) {
		longest = usualMoves
	}
	barred := len(now.answer.Causes) > 0 && now.answer.Causes[0].Permanent()
	if failed.required && !barred {
		failed.detour, s.unbarred = failed.detour || s.unbarred, true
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
				c := candidate{plan: p, newest: m, against: against, penalty: penalty, ahead: failed.ahead}
				c.started, c.length = len(failed.trial.started), len(now.plan)
				c.required, c.opening = failed.required && barred && i == 0, failed.required
				c.detour = failed.detour || barred && i > 0
				if len(p) == c.length { // The move raises an amount of the plan.
					c.ahead = slices.Concat(c.ahead, s.helped(failed.trial))
				}
				open = append(open, c)
			}
		}
	}
	return open
}
