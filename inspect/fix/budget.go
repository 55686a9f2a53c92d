package fix

import (
	"context"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// A budget bounds a search by count, never by time, so that an answer does not
// depend on the machine.
type budget struct {
	trials, left int
	// evictingPrice is how many trials one counts for if it turns eviction on.
	evictingPrice int
}

// newBudget keeps the work of a search about even. A session's cost follows the
// pods and nodes and, once victims are sought, also the jobs that seek them.
func newBudget(s *scheduler.Scheduler, trials int) *budget {
	const work, podsPerNode, seekersPerTrial, fewest, most = 300_000, 10, 10, 2, 200
	c, seekers := s.Input().Cluster, 0
	for group := range c.PodGroups().All() {
		seekers += lists.OneIf(group.Status.Phase == vcscheduling.PodGroupInqueue)
	}
	b := &budget{left: trials, evictingPrice: 1 + seekers/seekersPerTrial}
	size := 1 + c.Pods().Len() + podsPerNode*c.Nodes().Len()
	if evicts(s) {
		size, b.evictingPrice = size*b.evictingPrice, 1
	}
	if trials <= 0 {
		b.left = min(max(work/size, fewest), most)
	}
	return b
}

func evicts(s *scheduler.Scheduler) bool {
	return s.Config().HasAction("preempt") || s.Config().HasAction("reclaim")
}

// spend pays for one trial of a plan, if enough is left.
func (b *budget) spend(ctx context.Context, p plan) bool {
	price := 1
	if slices.ContainsFunc(p, func(m move) bool { return m.evicting }) {
		price = b.evictingPrice
	}
	if price > b.left || ctx.Err() != nil {
		return false
	}
	b.trials, b.left = b.trials+1, b.left-price
	return true
}
