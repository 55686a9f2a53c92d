package shares

import (
	"cmp"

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
	// belowCycle holds the verdict on each queue that a cycle cuts off, if the rest go on.
	belowCycle map[*queueAttr]*trace.Verdict
	// firstHolders holds the task that first brought a queue a device of which it held none.
	firstHolders map[holding]*session.Task
	// doubted holds the jobs that were warned of chance.
	doubted map[*session.Job]bool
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
	c := &capacity{
		queueAttrs: newQueueAttrs(s, entry), reclaimLevels: max(entry.Int("ancestorReclaimLevel", 0), 0),
		belowCycle: map[*queueAttr]*trace.Verdict{}, firstHolders: map[holding]*session.Task{}, doubted: map[*session.Job]bool{},
	}
	if !s.Profile.UndeservingGoFirst {
		c.unearned = 1
	}
	if entry.Hierarchy {
		c.broken = c.checkTree()
		c.tree = c.broken == nil
	}
	if c.tree {
		c.growTree()
	} else {
		c.boundByCluster()
	}
	c.tally()
	for _, a := range c.attrs {
		a.opened, a.deserved = a.allocated.Clone(), c.deservedBy(a)
	}
	if c.tree {
		c.settleRoot()
	}
	for _, a := range c.attrs {
		c.updateShare(a)
	}
	return c
}

func (c *capacity) deservedBy(a *queueAttr) vector.Vector {
	p, deserved := c.s.Profile, c.s.Space.Of(a.queue.Object.Spec.Deserved)
	if c.tree && p.TreeTakesDeservedAsIs {
		return deserved
	}
	if !c.tree || p.TreeCapsDeserved {
		deserved.Lower(a.deservedCap)
	}
	for d, request := range a.request {
		// Outside a tree, a device that no pod requests is left as it is.
		if p.DeservedCappedByRequest && (c.tree || d <= vector.Memory || request > 0) {
			deserved[d] = min(deserved[d], request)
		}
	}
	deserved.Raise(a.guarantee)
	return deserved
}

func (c *capacity) CompareQueues(a, b *session.Queue) int {
	left, right := c.of(a), c.of(b)
	if order := cmp.Or(higherPriority(a, b), min(len(left.children), 1)-min(len(right.children), 1)); order != 0 {
		return order
	}
	if c.tree && len(left.children) == 0 {
		left, right = branches(left, right)
	}
	if order := cmp.Compare(left.share, right.share); order != 0 || c.s.Profile.UndeservingGoFirst {
		return order
	}
	return session.TrueFirst(!left.deserved.Empty(), !right.deserved.Empty())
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

// fault returns the verdict on a queue that takes nothing, or nil.
func (c *capacity) fault(q *session.Queue) *trace.Verdict {
	if fault := cmp.Or(c.broken, c.belowCycle[c.of(q)]); fault != nil || q.Open {
		return fault
	}
	return new(session.Reject(trace.CodeQueueNotOpen, q.Name))
}

func (c *capacity) Enqueueable(job *session.Job) trace.Verdict {
	if fault := c.fault(job.Queue); fault != nil {
		return *fault
	}
	return c.queueAttrs.Enqueueable(job)
}

func (c *capacity) Allocatable(t *session.Task) trace.Verdict {
	return c.withinLimits(t, len(c.attrs))
}

// withinLimits tests t against its queue and so many of that queue's ancestors.
func (c *capacity) withinLimits(t *session.Task, ancestors int) trace.Verdict {
	if fault := c.fault(t.Job.Queue); fault != nil {
		return *fault
	}
	for a := c.of(t.Job.Queue); a != nil && ancestors >= 0; a, ancestors = a.parent, ancestors-1 {
		if limits := podBeyond(c.s, t, a.allocated, a.realCapability, a.basis); limits != nil {
			return session.Reject(trace.CodeQueueLimit, a.queue.Name, limits...)
		}
	}
	return session.Permit
}

// names reports whether a's deserved has a figure for d. Zero devices are
// one; zero cpu or memory is none (capacity.go, checkDeservedExceedance).
func (c *capacity) names(a *queueAttr, d int) bool {
	spec := &a.queue.Object.Spec
	_, deserved := spec.Deserved[c.s.Space.Name(d)]
	_, guaranteed := spec.Guarantee.Resource[c.s.Space.Name(d)]
	guaranteed = guaranteed && (!c.tree || !c.s.Profile.TreeTakesDeservedAsIs)
	return a.deserved[d] > 0 || d > vector.Memory && (deserved || guaranteed) && !c.s.Profile.ZeroDeservedDropped
}
