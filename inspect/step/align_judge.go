package step

import (
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// A judge says how alike two steps are. It reads what a step says: never the
// numbers of tables or refusals, nor the rows that an abridged session lacks.
type judge struct {
	sides [2]recording
	// mixed is set if two programs recorded the sessions, so that only what both record counts.
	mixed bool
	// captured is set if either is a capture.
	captured bool
}

// A recording is what a session's recorder saw.
type recording struct {
	*Tree
	captured, cutShort bool
	// followed holds the jobs of a capture that was narrowed to them, and is nil for any other.
	followed map[string]bool
	// has holds the kinds and questions that occur, once they are needed.
	has map[topic]bool
}

func newJudge(before, after *Tree) *judge {
	a, b := recordingOf(before), recordingOf(after)
	return &judge{
		sides: [2]recording{a, b}, captured: a.captured || b.captured,
		mixed: before.Session.Recorder != after.Session.Recorder || a.captured != b.captured,
	}
}

func recordingOf(t *Tree) recording {
	r := recording{Tree: t}
	for i, kind := range t.kinds {
		if kind != trace.KindWarning {
			continue
		}
		if w, ok := t.Event(i).Detail.(*trace.Warning); ok && w.Code == trace.CodeUnreadable {
			r.captured, r.cutShort = true, r.cutShort || w.Subject == trace.UnseenRest
			if w.Subject == trace.UnseenOtherJobs {
				r.followed = t.followed()
			}
		}
	}
	return r
}

// followed returns the jobs of a narrowed capture. It also has part of the turn of whoever evicts one, but no task or status.
func (t *Tree) followed() map[string]bool {
	jobs := map[string]bool{"": true}
	for i, kind := range t.kinds {
		if kind == trace.KindTask || kind == trace.KindAdmit || kind == trace.KindJobStatus {
			jobs[t.Event(i).Job] = true
		}
	}
	return jobs
}

func (j *judge) narrowed() bool {
	return j.sides[Before].followed != nil || j.sides[After].followed != nil
}

// follows reports whether both sides would have a job's steps.
func (j *judge) follows(job string) bool {
	a, b := j.sides[Before].followed, j.sides[After].followed
	return (a == nil || a[job]) && (b == nil || b[job])
}

func (t *Tree) class(i int) topic { return topic{kind: t.kinds[i], point: t.Event(i).Point} }

func (r *recording) records(class topic) bool {
	if r.has == nil {
		r.has = map[topic]bool{}
		for i := range r.kinds {
			r.has[r.class(i)] = true
		}
	}
	return r.has[class]
}

// unrecorded reports whether a step is about the record, or is of a later release.
func unrecorded(e *trace.Event) bool {
	w, warns := e.Detail.(*trace.Warning)
	return !e.Kind.Known() || warns && w.Code == trace.CodeUnreadable
}

// lone judges a step that the other side lacks.
func (j *judge) lone(s Side, i int) Match {
	own := j.sides[s].Tree
	if unrecorded(own.Event(i)) || j.mixed && !own.decides(i) && !j.sides[s.Other()].records(own.class(i)) {
		return Unseen
	}
	return own.differsAlone(i)
}

// differsAlone tells the steps that only give an account from those that lead somewhere.
func (t *Tree) differsAlone(i int) Match {
	switch e := t.Event(i); e.Kind {
	case trace.KindAction:
		if t.Leaf(i) {
			return Figures
		}
	case trace.KindPlugin, trace.KindWarning, trace.KindShareRound, trace.KindQueueState, trace.KindScore:
		return Figures
	case trace.KindAsk:
		if e.Point == trace.PointJobValid && e.Outcome == trace.Permit {
			return Figures
		}
	}
	return Course
}

// decides reports whether step i places a pod, or holds a step that takes effect. Every recorder sees those.
func (t *Tree) decides(i int) bool {
	for at := i; at < t.Next(i); at++ {
		kind := t.kinds[at]
		stands := kind == trace.KindAdmit || at == i && kind == trace.KindAllocate
		if statement, ok := t.Event(at).Detail.(*trace.Statement); ok && kind != trace.KindDiscard {
			stands = len(statement.Operations) > 0
		}
		if stands {
			return true
		}
	}
	return false
}

// compare judges two steps of one topic.
func (j *judge) compare(before, after int) Match {
	a, b := j.sides[Before].Event(before), j.sides[After].Event(after)
	known := a.Outcome != trace.Unknown && b.Outcome != trace.Unknown && (!j.captured || a.Kind == trace.KindAsk)
	if a.Kind != b.Kind || a.Node != b.Node || known && a.Outcome != b.Outcome {
		return Course
	}
	return max(j.verdicts(a, b), j.details(a.Detail, b.Detail))
}

// unless returns m unless same is set.
func unless(same bool, m Match) Match {
	if same {
		return Same
	}
	return m
}

func (j *judge) verdicts(a, b *trace.Event) Match {
	if a.Kind != trace.KindAsk { // They rank the step, and what it was ranked against has steps of its own.
		return unless(j.mixed || rankedBy(a) == rankedBy(b), Figures)
	}
	x, refusesA := refusal(a)
	y, refusesB := refusal(b)
	switch {
	case j.captured && refuser(a) != "" && refuser(b) != "" && refuser(a) != refuser(b):
		return Course
	case refusesA && refusesB && x.Code != y.Code:
		// A capture infers the rule from the plugin's figures, which may break several.
		return unless(j.captured && j.mixed, Course)
	case j.mixed:
		return unless(!refusesA || !refusesB || len(x.Limits) == 0 || len(y.Limits) == 0 || sameVerdict(x, y), Figures)
	}
	return unless(slices.EqualFunc(a.Verdicts, b.Verdicts, sameVerdict), Figures)
}

// refuser returns the plugin that refused, if that is known.
func refuser(e *trace.Event) string {
	v, _ := lists.Find(e.Verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject })
	return v.Plugin
}

// refusal returns the verdict that refused, if its rule is known.
func refusal(e *trace.Event) (trace.Verdict, bool) {
	v, found := lists.Find(e.Verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject && v.Code != "" })
	return v, found && e.Outcome == trace.Reject && v.Code != trace.CodeUnreadable
}

func sameVerdict(a, b trace.Verdict) bool {
	return a.Plugin == b.Plugin && a.Outcome == b.Outcome && a.Code == b.Code && a.Subject == b.Subject &&
		slices.EqualFunc(a.Limits, b.Limits, func(x, y trace.Limit) bool {
			same := func(p, q float64) bool { return p == q || text.Amount(x.Resource, p) == text.Amount(x.Resource, q) }
			return x.Resource == y.Resource && same(x.Wanted, y.Wanted) && same(x.Held, y.Held) &&
				same(x.Reserved, y.Reserved) && same(x.Elastic, y.Elastic) && same(x.Bound, y.Bound)
		})
}

// both calls compare if b is of a's type. A recorder may have left it out.
func both[D trace.Detail](a D, b trace.Detail, compare func(a, b D) Match) Match {
	if b, ok := b.(D); ok {
		return compare(a, b)
	}
	return Same
}

func (j *judge) details(a, b trace.Detail) Match {
	switch a := a.(type) {
	case *trace.Open:
		return both(a, b, func(a, b *trace.Open) Match {
			return unless(a.Nodes == b.Nodes && a.Queues == b.Queues && a.Jobs == b.Jobs && slices.Equal(a.Actions, b.Actions) &&
				(j.mixed || sameAmounts(a.Total, b.Total)), Figures)
		})
	case *trace.Registration:
		return both(a, b, func(a, b *trace.Registration) Match {
			return unless(a.Tier == b.Tier && (j.mixed || slices.Equal(a.Points, b.Points)), Figures)
		})
	case *trace.Skip:
		return both(a, b, func(a, b *trace.Skip) Match {
			return unless(a.Code == b.Code || a.Code == trace.CodeUnreadable || b.Code == trace.CodeUnreadable, Course)
		})
	case *trace.ShareRound:
		return both(a, b, compareRounds)
	case *trace.QueueState:
		return both(a, b, j.queueStates)
	case *trace.Gang:
		return both(a, b, func(a, b *trace.Gang) Match { return unless(sameGang(*a, *b), Figures) })
	case *trace.Task:
		return both(a, b, func(a, b *trace.Task) Match { return unless(sameAmounts(a.Request, b.Request), Figures) })
	case *trace.Filter:
		return both(a, b, j.filters)
	case *trace.Score:
		return both(a, b, func(a, b *trace.Score) Match { return unless(a.Nodes == b.Nodes && a.Fit == b.Fit, Figures) })
	case *trace.Choice:
		return both(a, b, func(a, b *trace.Choice) Match {
			return unless(a.Unscored == b.Unscored && a.Ties == b.Ties && sameNumber(a.Score, b.Score), Figures)
		})
	case *trace.Step:
		return both(a, b, func(a, b *trace.Step) Match { return unless(j.mixed || sameNumber(100*a.Share, 100*b.Share), Figures) })
	case *trace.Statement: // Its operations have steps of their own.
		return both(a, b, func(a, b *trace.Statement) Match { return unless(len(a.Operations) == len(b.Operations), Figures) })
	case *trace.Attempt:
		return both(a, b, j.attempts)
	case *trace.JobStatus:
		return both(a, b, func(a, b *trace.JobStatus) Match {
			// A narrowed capture shows some of what others did to its job only here.
			sameEnd := a.Phase == b.Phase && (!j.captured || !j.mixed || a.Gang.Ready == b.Gang.Ready && a.Gang.Pipelined == b.Gang.Pipelined)
			return max(unless(sameEnd, Course), unless(sameGang(a.Gang, b.Gang) && (j.mixed || a.Was == b.Was), Figures))
		})
	}
	return Same
}

func sameGang(a, b trace.Gang) bool {
	return a.Minimum == b.Minimum && a.Ready == b.Ready && a.Pipelined == b.Pipelined && a.Pending == b.Pending
}

func compareRounds(a, b *trace.ShareRound) Match {
	return unless(sameAmounts(a.Remaining, b.Remaining) && slices.EqualFunc(a.Grants, b.Grants, func(x, y trace.Grant) bool {
		return x.Queue == y.Queue && x.Weight == y.Weight && x.Satisfied == y.Satisfied && sameAmounts(x.Deserved, y.Deserved)
	}), Figures)
}

func (j *judge) queueStates(a, b *trace.QueueState) Match {
	return unless(sameAmounts(a.Allocated, b.Allocated) && sameAmounts(a.Deserved, b.Deserved) && (j.mixed ||
		a.Jobs == b.Jobs && a.Overused == b.Overused && sameAmounts(a.Request, b.Request) && sameAmounts(a.Reserved, b.Reserved) &&
			sameAmounts(a.Guarantee, b.Guarantee) && sameAmounts(a.Limit, b.Limit)), Figures)
}

func (j *judge) filters(a, b *trace.Filter) Match {
	if (a.Idle+a.Later == 0) != (b.Idle+b.Later == 0) {
		return Course
	}
	lacking := func(ours trace.Tally) bool {
		reasons := j.sides[Before].Session.Refusals[ours.Refusal]
		return !slices.ContainsFunc(b.Refused, func(theirs trace.Tally) bool {
			return ours.Nodes == theirs.Nodes && slices.Equal(reasons, j.sides[After].Session.Refusals[theirs.Refusal])
		})
	}
	return unless(a.Idle == b.Idle && a.Later == b.Later &&
		(j.mixed || len(a.Refused) == len(b.Refused) && !slices.ContainsFunc(a.Refused, lacking)), Figures)
}

func (j *judge) attempts(a, b *trace.Attempt) Match {
	if j.mixed {
		return Same
	}
	same := func(x, y trace.Candidate) bool {
		return x.Pod == y.Pod && x.Offered == y.Offered && slices.Equal(x.Vetoes, y.Vetoes)
	}
	abridged := j.sides[Before].Session.Abridged || j.sides[After].Session.Abridged
	return max(unless(a.Code == b.Code, Course), unless(a.Others == b.Others && (abridged || slices.EqualFunc(a.Candidates, b.Candidates, same)), Figures))
}

// sameNumber and sameAmounts hold for what is shown alike.
func sameNumber(a, b float64) bool {
	return a == b || math.Abs(a-b) < 1e-9 || math.Abs(a-b) < 0.01 && text.Number(a) == text.Number(b)
}

func sameAmounts(a, b cluster.Resources) bool {
	if slices.Equal(a, b) {
		return true
	}
	shown := func(r cluster.Resources) []string {
		return lists.Map(lists.Filter(r, func(amount cluster.Amount) bool { return amount.Value != 0 }), cluster.Amount.String)
	}
	return slices.Equal(shown(a), shown(b))
}

// rankedBy names the plugin that put a step first. The tie-breaks are left out, since format 1 lacks them.
func rankedBy(e *trace.Event) string {
	if len(e.Verdicts) == 0 {
		return ""
	}
	return e.Verdicts[0].Plugin
}
