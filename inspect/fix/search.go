package fix

import (
	"cmp"
	"context"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// The bounds of a search.
const (
	maxMoves = 4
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
	scheduler *scheduler.Scheduler
	answer    *inspect.JobAnswer
	goal      *goal
	// input is the cluster as it was read, to which changes are made.
	input     cluster.Input
	ownership *simulation.Ownership
	baseline  *trial

	tried    map[string]bool
	budget   *budget
	cutShort bool
	found    []*finding
	advice   []move
	// refused holds the first plan that was not simulated, since it must not be run.
	refused *trial
}

// A finding is a plan that works.
type finding struct {
	*trial
	harm []string
	cost cost
	// cutShort is set if a lesser plan was left untried.
	cutShort bool
	again    bool
	// luck counts the other seeds that were tried, and those under which it worked.
	luck inspect.Chance
}

// A candidate is a plan that has yet to be tried or, with its trial, has failed.
type candidate struct {
	plan plan
	// against is the summary of the cause that its last move is for.
	against string
	// penalty is added to its cost, for moves against lesser causes.
	penalty cost
	// again is set if an amount of the plan has been raised after it failed.
	again bool
	trial *trial
}

func newSearch(in *inspect.Inspector, answer *inspect.JobAnswer, g *goal, o Options) *search {
	s := &search{options: o, inspector: in, scheduler: in.Scheduler(), answer: answer, goal: g, tried: map[string]bool{}}
	s.input = in.Session().Input
	s.input.Cluster = simulation.AsRead(s.input.Cluster)
	s.ownership = simulation.OwnershipIn(s.input.Cluster)
	s.budget = newBudget(s.scheduler, o.MaxTrials)
	s.baseline = s.try(nil, s.input.Seed)
	return s
}

func (s *search) run(ctx context.Context) error {
	open := s.propose(&situation{search: s, in: s.inspector, answer: s.answer, sim: s.baseline.sim}, candidate{})
	// Plans that a round had no room for wait until the deeper ones have all failed.
	var waiting []candidate
	for len(open) > 0 || len(waiting) > 0 && len(s.found) == 0 {
		failed := s.tryAll(ctx, open)
		if s.satisfied() {
			break
		}
		if len(s.found) == 0 {
			failed = append(failed, waiting...)
		}
		open, waiting = s.extend(ctx, failed)
	}
	s.rank()
	s.found = first(s.found, maxFixes)
	s.found = filter(s.found, func(f *finding) bool { return s.spareBystanders(ctx, f) })
	for _, f := range s.found {
		s.lessen(ctx, f)
	}
	for _, f := range s.found {
		s.tryOtherSeeds(ctx, f)
	}
	s.rank()
	return ctx.Err()
}

func (s *search) tryAll(ctx context.Context, open []candidate) (failed []candidate) {
	slices.SortStableFunc(open, func(a, b candidate) int { return cmp.Compare(a.plan.cost()+a.penalty, b.plan.cost()+b.penalty) })
	for _, c := range open {
		signature := c.plan.signature()
		if s.tried[signature] || s.superfluous(c.plan) {
			continue
		}
		if !s.budget.spend(ctx, c.plan) {
			s.cutShort = true
			continue
		}
		s.tried[signature] = true
		if c.trial = s.try(c.plan, s.input.Seed); c.trial.outcome != "" {
			s.keep(c)
		}
		if c.trial.refusal != nil && s.refused == nil {
			s.refused = c.trial
		}
		if c.trial.sim != nil && (c.trial.outcome == "" || c.trial.outcome == inspect.Partial) {
			failed = append(failed, c)
		}
	}
	return failed
}

// superfluous reports whether part of a plan is known to be enough.
func (s *search) superfluous(p plan) bool {
	return slices.ContainsFunc(s.found, func(f *finding) bool { return f.outcome != inspect.Partial && p.covers(f.plan) })
}

func (s *search) keep(c candidate) {
	t, f := c.trial, &finding{again: c.again}
	s.assess(f, t)
	s.found = slices.DeleteFunc(s.found, func(old *finding) bool {
		return old.plan.covers(t.plan) && (old.outcome == inspect.Partial || t.outcome != inspect.Partial)
	})
	s.found = append(s.found, f)
}

func (s *search) assess(f *finding, t *trial) {
	f.trial = t
	f.harm, f.cost = s.harm(t)
	f.cost += t.plan.cost()
}

func (s *search) satisfied() bool {
	return len(filter(s.found, func(f *finding) bool { return f.outcome != inspect.Partial && f.cost < costDisplacing })) >= enough
}

// extend adds to the first failed plans that made a difference the moves for
// what blocks the job now. It also returns the plans that it did not get to.
func (s *search) extend(ctx context.Context, failed []candidate) (open, rest []candidate) {
	extended := 0
	for i, c := range failed {
		if extended == maxOpen {
			return open, failed[i:]
		}
		if !s.budget.spend(ctx, c.plan) {
			s.cutShort = true
			continue
		}
		now := s.situationAfter(c.trial)
		if now == nil || slices.ContainsFunc(now.answer.Causes, func(cause inspect.Cause) bool { return cause.Summary == c.against }) {
			continue
		}
		extended++
		open = append(open, s.propose(now, c)...)
	}
	return open, nil
}

func (s *search) situationAfter(t *trial) *situation {
	prepared := t.sim.Scheduler()
	session := prepared.Run(scheduler.Options{}).Session
	session.Origin = s.inspector.Session().Origin
	in, err := inspect.New(session, inspect.Options{Scheduler: prepared})
	if err != nil {
		return nil
	}
	answer := s.goal.diagnose(in)
	if answer == nil {
		return nil
	}
	return &situation{search: s, in: in, answer: answer, sim: t.sim, plan: t.plan}
}

func (s *search) propose(now *situation, failed candidate) (open []candidate) {
	for i := range now.answer.Causes {
		cause := &now.answer.Causes[i]
		for _, m := range now.movesFor(cause) {
			if m.apply == nil {
				s.advise(m)
			} else if p := now.plan.with(m); len(p) <= maxMoves {
				open = append(open, candidate{
					plan: p, against: cause.Summary, penalty: failed.penalty + cost(min(i, 2)), again: failed.again || len(p) == len(now.plan),
				})
			}
		}
	}
	return open
}

func (s *search) advise(m move) {
	if plan(s.advice).index(m.id) < 0 {
		s.advice = append(s.advice, m)
	}
}

// tryOtherSeeds finds out whether a plan relies on how ties between nodes fall.
func (s *search) tryOtherSeeds(ctx context.Context, f *finding) {
	const seeds = 3
	for f.luck.Tried < seeds && !s.goal.foreign && !s.goal.podless && s.budget.spend(ctx, f.plan) {
		f.luck.Tried++
		if outcome := s.try(f.plan, s.input.Seed+uint64(f.luck.Tried)).outcome; outcome == f.outcome || outcome == inspect.Runs {
			f.luck.Placed++
		}
	}
	if f.luck.Placed < f.luck.Tried {
		f.cost += costChance
	}
}

// rank puts the best findings first, and drops those that a better one makes pointless.
func (s *search) rank() {
	order := func(f *finding) int {
		return 2*oneIf(s.caveat(f.trial) != "") + oneIf(f.outcome == inspect.Partial)
	}
	slices.SortStableFunc(s.found, func(a, b *finding) int { return cmp.Or(order(a)-order(b), cmp.Compare(a.cost, b.cost)) })
	var kept []*finding
	for _, f := range s.found {
		if !slices.ContainsFunc(kept, func(better *finding) bool { return f.plan.covers(better.plan) }) {
			kept = append(kept, f)
		}
	}
	s.found = kept
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
