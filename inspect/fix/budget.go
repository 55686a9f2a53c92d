package fix

import (
	"cmp"
	"math"

	"github.com/vcdebug/vcdebug/cluster"
)

// A budget bounds a search by counts, never by time, so that an answer does not
// depend on the machine. Work is what a [scheduler.Meter] counts.
type budget struct {
	trials, maxTrials int
	// work may go up to limit, which each part of the search sets in terms of usual.
	work, limit, usual int
	// lavish lets one trial take all that is left, once the cheap ones have all failed.
	lavish bool
}

// What a search does besides sessions and forks counts for this much work.
const (
	workPerChange = 1000 // It is written as JSON, and read back.
	workPerObject = 10   // In seeking the moves for a situation.
)

// newBudget makes the usual work about that of reading the cluster and simulating it as it
// is, which took baseline. Where trials is given, or the cluster is small, only trials are counted.
func newBudget(c *cluster.Cluster, baseline, trials int) *budget {
	const usualTrials, small, least, perObject = 200, 2_000, 6_000_000, 300
	if trials > 0 || objectsIn(c) <= small {
		return &budget{maxTrials: cmp.Or(max(trials, 0), usualTrials), usual: math.MaxInt / 16}
	}
	return &budget{maxTrials: usualTrials, usual: max(least, perObject*objectsIn(c)) + 4*baseline}
}

func objectsIn(c *cluster.Cluster) int { return c.Pods().Len() + c.PodGroups().Len() + c.Nodes().Len() }

// allowUntilFound is for as long as there is no fix to show.
func (b *budget) allowUntilFound() { b.limit = 4 * b.usual }

// allowAlternatives is for seeking other fixes than the first.
func (b *budget) allowAlternatives() { b.limit = b.usual / 2 }

// allowLessening is for making the least of the fixes, whatever finding them took.
func (b *budget) allowLessening() { b.limit = max(b.usual, b.work+b.usual/3) }

func (b *budget) isSpent() bool { return b.trials >= b.maxTrials || b.work >= b.limit }

// forTrial returns the work after which the next trial is given up.
func (b *budget) forTrial() int {
	if b.lavish {
		return max(b.limit-b.work, b.usual/4)
	}
	return b.usual / 4
}

func (b *budget) pay(work int) { b.trials, b.work = b.trials+1, b.work+work }
