package inspect

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// settleOutlook says whether waiting or more nodes would help. The causes can
// rule either out, but only a trial shows that nothing else is in the way.
func (d *diagnosis) settleOutlook() {
	a := d.answer
	if a.State == Failed || a.State == Completed {
		return
	}
	a.Outlook = d.combinedOutlook()
	if d.shared.depth == depthCauses {
		return
	}
	a.Waiting, a.MoreNodes = worse(a.Waiting, MayHelp), worse(a.MoreNodes, MayHelp)
	switch {
	case d.shared.depth == depthFull && d.suitsTrials():
		a.MoreNodes = cmp.Or(d.tryMoreNodes(), a.MoreNodes)
		a.Waiting = cmp.Or(d.tryWaiting(), a.Waiting)
	case d.shared.depth == depthFull && d.mayLoseItsMinimum():
		a.MoreNodes = better(a.MoreNodes, MayHelp)
	case d.shared.depth == depthDeadlocks && d.mayBeDeadlocked() && d.suitsTrials():
		a.Waiting = cmp.Or(d.tryWaiting(), a.Waiting)
	}
}

// mayLoseItsMinimum reports whether the gang is completed in this session, on nodes so full that it may be evicted in the next.
func (d *diagnosis) mayLoseItsMinimum() bool {
	config := d.in.scheduler.Config()
	full := func(c Cause) bool {
		return c.Nodes != nil && !c.permanent && slices.ContainsFunc(c.Nodes.Rules, func(r survey.RuleCount) bool { return survey.IsShortage(r.Rule) })
	}
	return len(d.outcome.Bound) > 0 && slices.ContainsFunc(d.answer.Causes, full) && (config.HasAction(preempt) || config.HasAction(reclaim))
}

// combinedOutlook says what would get the job past all its causes. Of the
// causes of one pod at the nodes, lifting any one will do, unless it selects no node.
func (d *diagnosis) combinedOutlook() Outlook {
	type hurdle struct {
		Outlook
		spare bool
	}
	var hurdles []hurdle
	places := map[*survey.Tally]int{}
	for i, c := range slices.Concat(d.answer.Causes, d.repeats) {
		if c.is(sharedLimit) && c.Waiting == Helps && len(d.refusedByNodes()) > 0 && d.holdersMayYield(&c) {
			c.MoreNodes = better(c.MoreNodes, MayHelp)
		}
		if c.is(neighbour) && d.hasMinimum() && d.ownPodsMayMakeRoom() || d.couldSwapPlaces(c) {
			c.Waiting = better(c.Waiting, MayHelp)
		}
		at, seen := places[c.Nodes]
		switch {
		case c.Stage == StageEviction || c.Stage == StageModel || (c.aside || c.Follows) && i > 0:
		case seen && c.Code == NodeSelector && c.permanent:
			hurdles[at].Outlook = hurdles[at].merge(c.Outlook, worse)
		case seen && c.Nodes != nil && !c.minor && !c.aside:
			hurdles[at].Outlook = hurdles[at].merge(c.Outlook, better)
		case !seen || c.Nodes == nil:
			places[c.Nodes], hurdles = len(hurdles), append(hurdles, hurdle{c.Outlook, d.canSpare(&c)})
		}
	}
	if len(hurdles) == 0 {
		return Outlook{}
	}
	all := passes
	for _, h := range hurdles {
		if h.spare {
			h.Outlook = h.merge(uncertain, better) // Its other pods may get on.
		}
		all = all.merge(h.Outlook, worse)
	}
	return all
}

// holdersMayYield reports whether a limit might go to the job once a node would take it: its
// holders may then be evicted, or some get their part only in this session.
func (d *diagnosis) holdersMayYield(c *Cause) bool {
	isNew := func(h Holder) bool { return !d.isSelf(h) && len(d.probed.outline().Job(h.Job.String()).Bound) > 0 }
	return d.in.scheduler.Config().HasAction(preempt) ||
		slices.ContainsFunc(c.Limits, func(l Limit) bool { return slices.ContainsFunc(l.Holders, isNew) })
}

// couldSwapPlaces reports whether a rule keeps a pod from the job's pods of another
// kind, which another draw among equally good nodes might put elsewhere.
func (d *diagnosis) couldSwapPlaces(c Cause) bool {
	return c.is(luck) && !c.is(shortage) && !c.permanent && c.Pod != nil && d.probed.outline().FirstTie != NoEvent &&
		slices.ContainsFunc(d.placedBefore(c.Pod), func(p scheduler.Placement) bool { return p.Pod.Spec != c.Pod.Pods[0].Spec })
}

// canSpare reports whether a cause at the nodes holds only some of the pods that
// wait, and such as the gang can do without.
func (d *diagnosis) canSpare(c *Cause) bool {
	return c.Stage == StageNodes && c.Pod != nil && !c.later && d.finding != nil && c.Pod.Count <= d.podsAboveMinimum() &&
		c.Pod.Count+len(d.outcome.Bound) < len(d.waiting)
}

func (o Outlook) merge(other Outlook, pick func(a, b Prospect) Prospect) Outlook {
	return Outlook{pick(o.Waiting, other.Waiting), pick(o.MoreNodes, other.MoreNodes)}
}

var prospects = []Prospect{NoHelp, "", MayHelp, Helps}

func worse(a, b Prospect) Prospect {
	return prospects[min(slices.Index(prospects, a), slices.Index(prospects, b))]
}

func better(a, b Prospect) Prospect {
	return prospects[max(slices.Index(prospects, a), slices.Index(prospects, b))]
}

// The other seeds that are tried: fewer once a session is costly.
const (
	chanceSeeds      = 8
	chanceSeedsLarge = 2
)

// noteChance says if other choices among equally good nodes end differently.
func (d *diagnosis) noteChance() {
	decided := d.answer.State == Schedulable || slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.is(luck) })
	tie := d.probed.outline().FirstTie
	if !decided || tie == NoEvent || len(d.waiting) == 0 || len(d.outcome.Events) == 0 || d.asCaptured || !d.admitted() {
		return
	}
	seeds, placed := chanceSeeds, 0
	if d.in.isLarge() {
		seeds = chanceSeedsLarge
	}
	for i := range seeds {
		if d.in.ctx.Err() != nil {
			return
		}
		input := d.probed.session.Input
		input.Seed += uint64(i) + 1
		placed += lists.OneIf(d.isPlacedBy(d.probed.fork(input, cluster.Delta{}).Run(scheduler.Options{Untraced: true})))
	}
	if d.allBound() && placed == seeds || !d.allBound() && placed == 0 {
		return
	}
	d.answer.Chance = &Chance{Tried: seeds, Placed: placed}
	d.note("This depends on chance: Volcano picks at random among equally good nodes, and %d of %d other draws place the job.",
		placed, seeds)
	d.answer.Deadlock = nil
	switch {
	case d.allBound():
	case d.in.isLive() && d.waited() > settleTime:
		d.answer.Waiting = MayHelp
		d.note("Volcano draws anew in every session and has not been lucky, so something that the re-run cannot see may hold the job too.")
	case len(d.outcome.Bound) > 0: // A draw that binds some pods is the last for them.
		d.answer.Waiting = better(d.answer.Waiting, MayHelp)
	default:
		d.answer.Waiting = Helps
	}
}

// isPlacedBy reports whether a session binds all the job's waiting pods.
func (d *diagnosis) isPlacedBy(result *scheduler.Result) bool {
	return len(lists.Filter(result.Binds, func(b scheduler.Bind) bool { return d.isOwn(b.Pod) })) >= len(d.waiting)
}
