package shares

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// capacity lets a queue borrow up to its limit, and reclaim up to what it
// states that it deserves.
type capacity struct {
	*queueAttrs
	tree bool
	// broken is the verdict on everything while the queues form no valid tree.
	broken *trace.Verdict
	// reclaimLevels is the number of ancestors that have a say in reclaiming.
	reclaimLevels int
}

var _ interface {
	session.QueueOrderer
	session.VictimQueueOrderer
	session.EnqueueVoter
	session.PermitObserver
	session.AllocatableVoter
	session.PreemptiveVoter
	session.ReclaimableVoter
	session.StepObserver
	session.QueueReporter
	session.Limiter
	session.Entitler
} = (*capacity)(nil)

// OpenCapacity opens the plugin capacity.
func OpenCapacity(s *session.Session, entry *config.Plugin) session.Plugin {
	c := &capacity{queueAttrs: newQueueAttrs(s), reclaimLevels: max(entry.Int("ancestorReclaimLevel", 0), 0)}
	c.unearned = 1
	if entry.Hierarchy {
		c.broken = c.checkTree()
		c.tree = c.broken == nil
	}
	if c.tree {
		c.growTree()
	} else {
		c.boundByCluster()
		for _, a := range c.attrs {
			a.deserved = s.Space.Of(a.queue.Object.Spec.Deserved)
			a.deserved.Lower(a.deservedCap)
			a.deserved.Raise(a.guarantee)
		}
	}
	c.tally()
	for _, a := range c.attrs {
		c.updateShare(a)
	}
	return c
}

func (c *capacity) CompareQueues(a, b *session.Queue) int {
	left, right := c.of(a), c.of(b)
	if order := cmp.Or(higherPriority(a, b), min(len(left.children), 1)-min(len(right.children), 1)); order != 0 {
		return order
	}
	if c.tree && len(left.children) == 0 {
		left, right = branches(left, right)
	}
	return cmp.Or(cmp.Compare(left.share, right.share), session.TrueFirst(!left.deserved.Empty(), !right.deserved.Empty()))
}

// CompareVictimQueues takes from the claimant's nearest kin first.
func (c *capacity) CompareVictimQueues(a, b, claimant *session.Queue) int {
	if !c.tree {
		return 0
	}
	kinship := func(q *session.Queue) int {
		branch, _ := branches(c.of(q), c.of(claimant))
		return branch.depth()
	}
	return kinship(b) - kinship(a)
}

func (c *capacity) Enqueueable(job *session.Job) trace.Verdict {
	if c.broken != nil {
		return *c.broken
	}
	return c.queueAttrs.Enqueueable(job)
}

func (c *capacity) Allocatable(t *session.Task) trace.Verdict {
	return c.withinLimits(t, len(c.attrs))
}

// withinLimits tests t against its queue and so many of that queue's ancestors.
func (c *capacity) withinLimits(t *session.Task, ancestors int) trace.Verdict {
	if c.broken != nil {
		return *c.broken
	}
	if !t.Job.Queue.Open() {
		return session.Reject(trace.CodeQueueNotOpen, t.Job.Queue.Name)
	}
	for a := c.of(t.Job.Queue); a != nil && ancestors >= 0; a, ancestors = a.parent, ancestors-1 {
		if limits := (sum{wanted: t.Pod.Request, held: a.allocated}).beyond(c.s.Space, a.realCapability, a.basis); limits != nil {
			return session.Reject(trace.CodeQueueLimit, a.queue.Name, limits...)
		}
	}
	return session.Permit
}

// Preemptive needs room within deserved in just one of the dimensions requested (capacity.go, AddPreemptiveFn).
func (c *capacity) Preemptive(t *session.Task) trace.Verdict {
	if verdict := c.withinLimits(t, 0); verdict.Outcome == trace.Reject {
		return verdict
	}
	own := c.of(t.Job.Queue)
	for _, a := range append([]*queueAttr{own}, c.reclaimAncestors(own)...) {
		if anyRequested(t, func(d int) bool { return a.allocated[d]+t.Pod.Request[d]-a.deserved[d] < c.s.Space.Tolerance(d) }) {
			return session.Permit
		}
	}
	test := sum{wanted: t.Pod.Request, held: own.allocated}
	limits := test.beyond(c.s.Space, own.deserved, everywhere(c.s.Space, trace.BasisShare))
	return session.Reject(trace.CodeQueueShare, own.queue.Name, limits...)
}

// reclaimAncestors returns the ancestors of a that have a say in reclaiming, nearest first.
func (c *capacity) reclaimAncestors(a *queueAttr) (ancestors []*queueAttr) {
	for at := a.parent; at != nil && at.parent != nil && len(ancestors) < c.reclaimLevels; at = at.parent {
		ancestors = append(ancestors, at)
	}
	return ancestors
}

func (c *capacity) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	left := remainder{}
	for _, t := range c.s.VictimQueue(claimant, candidates).Drain() {
		payers, code := c.payers(claimant, t, left)
		vetoes[slices.Index(candidates, t)] = code
		for _, a := range payers {
			left.take(a, t)
		}
	}
}

// payers returns the queues that can spare t, or the rule that protects it (capacity.go, AddReclaimableFn).
func (c *capacity) payers(claimant, t *session.Task, left remainder) ([]*queueAttr, trace.Code) {
	own, claimants := c.of(t.Job.Queue), c.of(claimant.Job.Queue)
	if c.broken != nil {
		return nil, c.broken.Code
	}
	if !anyRequested(t, func(d int) bool { return claimant.Pod.Request[d] > 0 }) {
		return nil, trace.CodeOtherResources
	}
	after := left.of(own).Clone()
	after.Sub(t.Pod.Request)
	if !c.s.Space.Covers(after, own.guarantee) {
		return nil, trace.CodeGuarantee
	}
	ours, theirs := c.reclaimAncestors(own), c.reclaimAncestors(claimants)
	kin := slices.ContainsFunc(ours, func(a *queueAttr) bool { return slices.Contains(theirs, a) })
	if kin && !own.deservesAnyOf(t) && !claimants.deservesAnyOf(claimant) {
		return nil, trace.CodeWithinShare
	}
	payers := []*queueAttr{own}
	for level, a := range ours {
		if level >= len(theirs) || theirs[level] != a {
			payers = append(payers, a)
		}
	}
	for _, a := range payers {
		if a.deservesAnyOf(t) && !anyRequested(t, func(d int) bool { return c.names(a, d) && left.of(a)[d] > a.deserved[d] }) {
			return nil, trace.CodeWithinShare
		}
	}
	return payers, ""
}

// names reports whether a's deserved has a figure for d. Zero devices are
// one; zero cpu or memory is none (capacity.go, checkDeservedExceedance).
func (c *capacity) names(a *queueAttr, d int) bool {
	spec := &a.queue.Object.Spec
	_, deserved := spec.Deserved[c.s.Space.Name(d)]
	_, guaranteed := spec.Guarantee.Resource[c.s.Space.Name(d)]
	return a.deserved[d] > 0 || d > vector.Memory && (deserved || guaranteed)
}

func (a *queueAttr) deservesAnyOf(t *session.Task) bool {
	return anyRequested(t, func(d int) bool { return a.deserved[d] >= vector.Negligible })
}

// anyRequested reports whether test holds in a dimension that t requests,
// the number of pods aside.
func anyRequested(t *session.Task, test func(d int) bool) bool {
	for d, amount := range t.Pod.Request {
		if d != vector.Pods && amount >= vector.Negligible && test(d) {
			return true
		}
	}
	return false
}
