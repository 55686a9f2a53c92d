package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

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
		d.try(1, func(_ *simulation.Simulation, result *scheduler.Result) bool {
			placed += lists.OneIf(d.ownBinds(result) >= len(d.waiting))
			return false
		}, simulation.Seed(d.probed.session.Input.Seed+uint64(i)+1))
	}
	if d.allBound() && placed == seeds || !d.allBound() && placed == 0 {
		return
	}
	d.answer.Chance = &Chance{Tried: seeds, Placed: placed}
	d.note("This depends on chance: Volcano picks at random among equally good nodes, and %d of %d other draws place the job.",
		placed, seeds)
	switch {
	case d.allBound():
	case d.in.isLive() && d.waited() > settleTime:
		d.answer.Waiting = MayHelp
		d.note("Volcano draws anew in every session and has not been lucky, so something that the re-run cannot see may hold the job too.")
	default:
		d.answer.Waiting = Helps
	}
}
