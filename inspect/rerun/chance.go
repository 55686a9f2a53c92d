package rerun

import (
	"cmp"
	"context"
	"slices"
)

// Chance is another effect on a job, which some of Volcano's random choices
// among equally good nodes lead to.
type Chance struct {
	Job      string `json:"job"`
	PodGroup string `json:"podGroup,omitempty"`
	Effect   Effect `json:"effect"`
	// Draws counts the simulations that ended so, and Seed is that of the first.
	Draws int    `json:"draws"`
	Seed  uint64 `json:"seed"`
}

// Concerns reports whether the chance is one of this job.
func (c Chance) Concerns(job *JobDiff) bool { return c.Job == job.Job && c.PodGroup == job.PodGroup }

const (
	// mostDraws finds an outcome of one in five, 99 times out of 100.
	mostDraws = 20
	// drawBudget bounds the pods and nodes that all the draws' sessions hold together.
	drawBudget = 300_000
)

// matters reports whether an effect is about more than which node a pod gets.
func (e Effect) matters() bool { return e == LosesPods || e == Waits || e == Starts || e == Spared }

// draw plays both sides under other seeds. Reclaim takes the first node that
// will do, and whom it evicts there decides who competes in the next session.
func (a *WhatIf) draw(ctx context.Context, changed *staging, before, after *side) error {
	if a.Doubt != "" || changed.Seed != nil || !before.drawn && !after.drawn {
		return nil
	}
	work := (before.sessions + after.sessions) * (after.cluster.Pods().Len() + after.cluster.Nodes().Len() + 1)
	a.Draws = min(mostDraws, drawBudget/work)
	if a.Draws < mostDraws && len(after.evictions) > 0 {
		a.note("Volcano picks at random where to evict, and few draws are tried on a cluster this large, " +
			"so the victims may be others. --seed tries another draw.")
	}
	usual, at := effectsOf(a.Diff), map[Chance]int{}
	for i := range a.Draws {
		seed := after.last.Session.Input.Seed + uint64(i) + 1
		before, after, err := changed.playBoth(ctx, seed, 0, nil, nil)
		if err != nil {
			return err
		}
		drawn := effectsOf(compare(before.decisions, after.decisions))
		for job := range usual {
			drawn[job] = cmp.Or(drawn[job], Unchanged)
		}
		for job, effect := range drawn {
			if effect == usual[job] || !effect.matters() && !usual[job].matters() {
				continue
			}
			chance := Chance{Job: job.owner, PodGroup: job.group, Effect: effect}
			if _, known := at[chance]; !known {
				at[chance], a.Chances = len(a.Chances), append(a.Chances, chance)
				a.Chances[at[chance]].Seed = seed
			}
			a.Chances[at[chance]].Draws++
		}
	}
	slices.SortFunc(a.Chances, func(x, y Chance) int {
		return cmp.Or(slices.Index(gravity, x.Effect)-slices.Index(gravity, y.Effect), y.Draws-x.Draws,
			cmp.Compare(x.Job, y.Job), cmp.Compare(x.PodGroup, y.PodGroup))
	})
	return nil
}

type gangName struct{ owner, group string }

func effectsOf(d *Diff) map[gangName]Effect {
	effects := map[gangName]Effect{}
	for _, job := range d.Jobs {
		effects[gangName{job.Job, job.PodGroup}] = job.Effect
	}
	return effects
}
