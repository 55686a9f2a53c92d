package shares

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Preemptive needs room within deserved in just one of the dimensions requested (capacity.go, AddPreemptiveFn).
func (c *capacity) Preemptive(t *session.Task) trace.Verdict {
	if fault := c.fault(t.Job.Queue); fault != nil {
		return *fault
	}
	if verdict := c.withinLimits(t, 0); verdict.Outcome == trace.Reject && !c.s.Profile.ReclaimsPastLimit {
		return verdict
	}
	own := c.of(t.Job.Queue)
	if slices.ContainsFunc(append([]*queueAttr{own}, c.reclaimAncestors(own)...), func(a *queueAttr) bool { return c.isOwed(a, t) }) {
		return session.Permit
	}
	return session.Reject(trace.CodeQueueShare, own.queue.Name, c.beyondDeserved(own, t)...)
}

// isOwed reports whether what a deserves gives it a right to evict for t.
func (c *capacity) isOwed(a *queueAttr, t *session.Task) bool {
	switch {
	case c.s.Profile.ReclaimsUntilAllFull:
		return !c.s.Space.Covers(a.allocated, a.deserved)
	case c.s.Profile.ReclaimsWithinAll:
		return c.beyondDeserved(a, t) == nil
	}
	return anyRequested(t, func(d int) bool { return a.allocated[d]+t.Pod.Request[d]-a.deserved[d] < c.s.Space.Tolerance(d) })
}

func (c *capacity) beyondDeserved(a *queueAttr, t *session.Task) []trace.Limit {
	return sum{wanted: t.Pod.Request, held: a.allocated}.beyond(c.s.Space, a.deserved, everywhere(c.s.Space, trace.BasisShare))
}

// reclaimAncestors returns the ancestors of a that have a say in reclaiming, nearest first.
func (c *capacity) reclaimAncestors(a *queueAttr) (ancestors []*queueAttr) {
	for at := a.parent; at != nil && at.parent != nil && len(ancestors) < c.reclaimLevels; at = at.parent {
		ancestors = append(ancestors, at)
	}
	return ancestors
}

func (c *capacity) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	left, inOrder := remainder{}, candidates
	if c.s.Profile.VictimsWeighedUnordered {
		defer c.doubtOffer(claimant, candidates, vetoes)
	} else {
		inOrder = c.s.VictimQueue(claimant, candidates).Drain()
	}
	for _, t := range inOrder {
		payers, code := c.payers(claimant, t, left)
		vetoes[slices.Index(candidates, t)] = code
		for _, a := range payers {
			left.take(a, t)
		}
	}
}

// doubtOffer warns if a pod is spared only because an unlike one of its queue came before it.
func (c *capacity) doubtOffer(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	if c.doubted[claimant.Job] || !c.s.Tracing() && claimant.Job.ByChance != "" {
		return
	}
	taken := map[*session.Queue]*session.Task{}
	for i, t := range candidates {
		earlier := taken[t.Job.Queue]
		if vetoes[i] == "" {
			taken[t.Job.Queue] = t
		} else if _, alone := c.payers(claimant, t, nil); alone == "" && earlier != nil && !slices.Equal(earlier.Pod.Request, t.Pod.Request) {
			c.doubted[claimant.Job] = c.s.Tracing() // A probe's warning is not recorded.
			c.s.ByChance(claimant.Job, "the choice of victims in queue "+t.Job.Queue.Name)
			return
		}
	}
}

// payers returns the queues that can spare t, or the rule that protects it (capacity.go, AddReclaimableFn).
func (c *capacity) payers(claimant, t *session.Task, left remainder) ([]*queueAttr, trace.Code) {
	own, claimants := c.of(t.Job.Queue), c.of(claimant.Job.Queue)
	if c.broken != nil {
		return nil, c.broken.Code
	}
	if !c.s.Profile.SparesOnlyWithinAll && !anyRequested(t, func(d int) bool { return claimant.Pod.Request[d] > 0 }) {
		return nil, trace.CodeOtherResources
	}
	after := left.of(own).Clone()
	after.Sub(t.Pod.Request)
	if !c.s.Space.Covers(after, own.guarantee) {
		return nil, trace.CodeGuarantee
	}
	if c.s.Profile.SparesOnlyWithinAll {
		return c.solePayer(own, left.of(own), claimant)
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

// solePayer spares a pod only if its queue is within all that it deserves. Volcano reads a device
// that one of the two lists lacks as unlimited there, even in the list of what the queue holds.
func (c *capacity) solePayer(a *queueAttr, held vector.Vector, claimant *session.Task) ([]*queueAttr, trace.Code) {
	within := true
	for d, amount := range held {
		if d <= vector.Memory || c.names(a, d) {
			within = within && amount-a.deserved[d] < c.s.Space.Tolerance(d) && (d <= vector.Pods || c.hasHeld(holding{a, d}))
		}
	}
	switch {
	case within:
		return nil, trace.CodeWithinShare
	case c.holdsLess(held, claimant):
		return nil, trace.CodeQueueHoldsLess
	}
	return []*queueAttr{a}, ""
}

// A holding is one dimension of what a queue holds.
type holding struct {
	*queueAttr
	dim int
}

// hasHeld counts a placement that was discarded, but not a probe's, which leaves nothing on its task.
func (c *capacity) hasHeld(h holding) bool {
	first := c.firstHolders[h]
	return h.opened[h.dim] > 0 || first != nil && first.Tried.Node != nil
}

func (c *capacity) Observe(change session.Change) {
	c.queueAttrs.Observe(change)
	if !c.s.Profile.SparesOnlyWithinAll || change.Sign < 0 {
		return
	}
	for d, amount := range change.Pod().Request {
		if h := (holding{c.of(change.Task.Job.Queue), d}); amount > 0 && !c.hasHeld(h) {
			c.firstHolders[h] = change.Task
		}
	}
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
