package actions

import (
	"cmp"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// sample says how many usable nodes the topology-aware mode compares.
type sample struct{ percent, least, most int }

func sampleOf(s *session.Session) *sample {
	arguments := s.Config.ActionArguments("preempt")
	if !arguments.Bool("enableTopologyAwarePreemption", false) {
		return nil
	}
	return &sample{
		percent: arguments.Int("minCandidateNodesPercentage", 10),
		least:   arguments.Int("minCandidateNodesAbsolute", 1),
		most:    arguments.Int("maxCandidateNodesAbsolute", 100),
	}
}

func (s *sample) size(nodes int) int { return max(min(max(nodes*s.percent/100, s.least), s.most), 1) }

// A plan is the evictions that would make room on one node.
type plan struct {
	node    *session.Node
	victims []*session.Task
	failure trace.Code
}

// leastHarm tries evictions on a sample of nodes and carries out the mildest.
func (p preemptor) leastHarm(statement *session.Statement, table *session.Table, t *session.Task, r reach) bool {
	nodes := table.Passing()
	first, wanted := p.s.Draw(t, len(nodes)), p.sample.size(len(nodes))
	var plans []plan
	best := -1
	p.s.Unrecorded(func() {
		for i := 0; i < len(nodes) && wanted > 0; i++ {
			plans = append(plans, p.plan(table, t, nodes[(first+i)%len(nodes)], r))
			if plans[i].failure == "" {
				wanted--
				if best < 0 || harmOf(plans[i].victims).compare(harmOf(plans[best].victims)) < 0 {
					best = i
				}
			}
		}
	})
	// Only now is it known how each attempt ends.
	for i, loser := range plans {
		if i != best && p.s.Tracing() {
			p.victimsOn(t, loser.node, r)
			p.selector.End(cmp.Or(loser.failure, trace.CodeOutranked))
		}
	}
	if best < 0 {
		return false
	}
	p.victimsOn(t, plans[best].node, r)
	for _, victim := range plans[best].victims {
		statement.Evict(victim, plans[best].node, t)
	}
	t.Nominate = true
	statement.Pipeline(t, plans[best].node)
	p.selector.End("")
	return true
}

// plan removes victims until t fits, then gives back those it can do without.
func (p preemptor) plan(table *session.Table, t *session.Task, n *session.Node, r reach) plan {
	offered, failure := p.victimsOn(t, n, r)
	if failure != "" {
		return plan{node: n, failure: failure}
	}
	without := func(victims []*session.Task, test func() bool) bool {
		trial := p.s.NewStatement()
		defer trial.UndoTo(0)
		for _, victim := range victims {
			trial.Evict(victim, n, t)
		}
		return test()
	}
	welcome := func() bool { return !slices.ContainsFunc(table.Objections(n), ConcernsAffinity) }
	fits := func() bool { return t.Pod.Fits(n.Future) && p.s.WithinLimits(t) && welcome() }
	victims, needed := p.s.VictimQueue(t, offered).Drain(), 1
	for needed <= len(victims) && !without(victims[:needed], fits) {
		needed++
	}
	// If only the queue still refuses, Volcano evicts them all and goes ahead
	// (actions/preempt/preempt.go, SelectVictimsOnNode).
	if len(victims) > 0 && needed > len(victims) && !without(victims, welcome) {
		return plan{node: n, failure: trace.CodeVictimsTooFew}
	}
	victims = victims[:min(needed, len(victims))]
	if !p.s.Profile.SparesFirstVictimsFirst {
		slices.Reverse(victims)
	}
	for i := 0; i < len(victims); i++ {
		if fewer := slices.Delete(slices.Clone(victims), i, i+1); without(fewer, fits) {
			victims, i = fewer, i-1
		}
	}
	if len(victims) == 0 {
		return plan{node: n, failure: trace.CodeNoVictims}
	}
	if without(victims, func() bool { failure = p.inVain(table, t, n, true); return failure != "" }) {
		return plan{node: n, failure: failure}
	}
	return plan{node: n, victims: victims}
}

// ConcernsAffinity reports whether a reason is one of pod affinity or anti-affinity.
func ConcernsAffinity(reason trace.Reason) bool {
	return reason.Code == trace.CodePodAffinity || reason.Code == trace.CodePodAntiAffinity || reason.Code == trace.CodeOthersAntiAffinity
}

// harm is what evicting some pods costs, its weightiest part first (actions/preempt/preempt.go, OrderedScoreFuncs).
type harm struct {
	priority int32
	// sum shifts each priority above zero, so that more pods never weigh less.
	sum  int64
	pods int
	// started is when the oldest of the pods with the highest priority started.
	started time.Time
}

func harmOf(victims []*session.Task) harm {
	h := harm{priority: podPriority(victims[0].Pod), pods: len(victims)}
	for _, victim := range victims {
		h.sum += int64(podPriority(victim.Pod)) + 1<<31
	}
	h.started = startOf(slices.MinFunc(victims, func(a, b *session.Task) int {
		return cmp.Or(cmp.Compare(podPriority(b.Pod), podPriority(a.Pod)), startOf(a).Compare(startOf(b)))
	}))
	return h
}

// startOf counts a pod that has not started as the youngest of all.
func startOf(t *session.Task) time.Time {
	if t.Pod.Status.StartTime == nil {
		return time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return t.Pod.Status.StartTime.Time
}

func (h harm) compare(other harm) int {
	return cmp.Or(cmp.Compare(h.priority, other.priority), cmp.Compare(h.sum, other.sum), h.pods-other.pods, other.started.Compare(h.started))
}
