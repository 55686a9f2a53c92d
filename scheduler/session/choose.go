package session

import (
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// PrePredicate reports whether the table's tasks may be tested against nodes at all.
func (t *Table) PrePredicate() bool {
	t.s.rec.ask(ballot{point: trace.PointPrePredicate}, t.rejection == nil, t.verdicts)
	return t.rejection == nil
}

// Shape returns the shape of the table's tasks.
func (t *Table) Shape() Shape { return t.shape }

// Rejection returns the verdict that fails PrePredicate, or nil.
func (t *Table) Rejection() *trace.Verdict { return t.rejection }

// FailsEarly reports whether the release finds the rejection in its pre-predicates.
// Older ones find a fault of a claim or a volume on each node in turn.
func (t *Table) FailsEarly() bool {
	switch p := t.s.Profile; {
	case t.rejection == nil:
		return false
	case t.rejection.Code == trace.CodeVolumeMissing:
		return !p.NoVolumeZonePreFilter
	default:
		return t.rejection.Code == trace.CodeInvalidSelector || !p.VolumesAfterChoice
	}
}

// DependsOnOtherNodes reports whether a placement can change the verdict on other nodes.
func (t *Table) DependsOnOtherNodes() bool { return len(t.followers) > 0 }

// nominated returns the node that task was nominated for, if it passes.
func (t *Table) nominated(task *Task) *Node {
	if task.Pod.Status.NominatedNodeName == "" || t.s.Profile.NominationIgnored {
		return nil
	}
	n := t.s.NodeNamed(task.Pod.Status.NominatedNodeName)
	if n == nil || !t.scope.has(n.ID) || !t.demand.Fits(n.Future) || t.s.Profile.NominationNeedsIdle && !t.demand.Fits(n.Idle) {
		return nil
	}
	t.NotePrePredicate(task)
	fit := t.test(n)
	t.recordNominated(n, fit)
	if fit.Refused() {
		return nil
	}
	t.recordChoice(n, trace.Choice{Ties: 1, Unscored: true})
	return n
}

// Filter tests every node of the table for task, and returns how many pass.
func (t *Table) Filter(task *Task, errorCache PredicateErrorCache) int {
	failedBefore := errorCache.of(t.s, task)
	var skipped bitset
	if t.shape.mode >= Preempting && !t.s.Profile.RetestsRuledOutNodes {
		skipped = task.ruledOut
	}
	t.NotePrePredicate(task)
	t.refresh(task, failedBefore, skipped)
	if failedBefore != nil {
		failedBefore.mergeExcept(t.refused, skipped)
	}
	t.recordFilter(task)
	return int(t.count(trace.FitsIdle) + t.count(trace.FitsLater))
}

// UsedErrorCache reports whether the last Filter refused a node that the rules now pass.
func (t *Table) UsedErrorCache() bool { return t.stale.count() > 0 }

// Fail leaves on task why it found no node.
func (t *Table) Fail(task *Task) {
	task.Job.markUnfit(task)
	if r := t.rejection; r != nil {
		refusal := t.s.tables.refusals.of(trace.Reason{Plugin: r.Plugin, Code: r.Code, Subject: r.Subject})
		task.Refused = []trace.Tally{{Refusal: refusal, Nodes: int32(t.scope.count())}}
		return
	}
	task.Refused = t.tally()
	if t.finals == nil {
		t.finals = newBitset(len(t.fits))
		for id := range t.refused.all() {
			t.finals.set(id, t.s.tables.refusals.final(t.fits[id]))
		}
	}
	task.ruledOut = t.finals
}

// Choose returns the best of the nodes that passed Filter, and how many tie with it. A
// session that follows Volcano may return that one's node instead.
func (t *Table) Choose(task *Task) (n *Node, ties int) {
	watch := t.s.startWatch()
	ties = int(t.ranking.best().ties)
	pick := -1
	for _, m := range t.s.plugins.tieBreakers {
		if pick < 0 {
			pick = m.impl.BreakTie(ties)
		}
	}
	if pick < 0 {
		pick = t.s.Draw(task, ties)
	}
	n = t.s.Nodes[t.ranking.winner(pick)]
	watch.lap(&t.s.timing.Choosing)

	choice := trace.Choice{Ties: 1, Unscored: true}
	if t.count(t.scored) != 1 {
		t.recordScore()
		choice = trace.Choice{Score: t.ranking.best().total, Ties: int32(ties)}
	}
	n = t.followVolcano(task, n, &choice)
	t.recordChoice(n, choice)
	return n, ties
}

// ChooseBySeed is Choose, unrecorded, with the ties that another seed gives.
func (t *Table) ChooseBySeed(task *Task, seed uint64) *Node {
	return t.s.Nodes[t.ranking.winner(draw(seed, task, int(t.ranking.best().ties)))]
}

// Passes reports whether n passed Filter.
func (t *Table) Passes(n *Node) bool { return t.scope.has(n.ID) && !t.refused.has(n.ID) }

// Passing returns the nodes that passed Filter, by name.
func (t *Table) Passing() (nodes []*Node) {
	for id := range t.scope.except(t.refused) {
		nodes = append(nodes, t.s.Nodes[id])
	}
	return nodes
}

// AllObjections returns the number in [Session.Refusals] of everything that speaks
// against n: each resource that it lacks, and each reason of each rule.
func (t *Table) AllObjections(n *Node) trace.Fit {
	t.catchUp()
	refusals, reasons := &t.s.tables.refusals, t.reasons[:0]
	for _, need := range t.demand.Needs {
		tested := t.shape.mode == Placing || need.Dim == vector.Pods && t.backfillOverbooks(n.Future)
		if tested && n.Future[need.Dim] <= need.Above {
			reasons = append(reasons, refusals.shortageReason(need.Dim))
		}
	}
	for _, rules := range [...][]tableRule{t.rules, t.late} {
		for i := range rules {
			rule, first := &rules[i], len(reasons)
			reasons = rule.Refuse(n, reasons)
			for i := first; i < len(reasons); i++ {
				reasons[i].Plugin = rule.plugin
			}
		}
	}
	t.reasons = reasons
	if fit := t.fits[n.ID]; len(reasons) == 0 && fit.Refused() && refusals.list[fit][0] == cachedFailure {
		return fit
	}
	return refusals.of(reasons...)
}

// Blames returns the pods behind the rules' objections to n.
func (t *Table) Blames(n *Node) (blames []Blame) {
	t.catchUp()
	for _, rule := range t.rules {
		if blamer, ok := rule.Rule.(Blamer); ok {
			blames = append(blames, blamer.Blame(n)...)
		}
	}
	return blames
}
