package narrate

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Unbound says why the Discard or Hold i binds nothing: how far the gang got,
// and what stopped the first pod that failed. It is empty for any other event.
func Unbound(s *trace.Session, i int) string {
	e := &s.Events[i]
	switch {
	case e.Kind != trace.KindDiscard && e.Kind != trace.KindHold:
		return ""
	case e.Depth == 1:
		return "backfill gives up the room promised to a pod without requests, to place it itself"
	}
	last, stopped := lastAsk(s, i), ""
	for task := range failedTasks(s, i) {
		stopped = failure(s, task)
		break
	}
	switch {
	case last == nil && stopped != "":
		return text.Safe(stopped)
	case last == nil, e.Kind == trace.KindDiscard && last.Outcome == trace.Permit:
		return text.Safe(cmp.Or(crashBefore(s, i), "why was not recorded"))
	case e.Kind == trace.KindHold && stopped == "": // It waits for room being freed, or for more pods.
		return text.Safe(progress(last))
	case stopped == "" && slices.ContainsFunc(s.Events[statementStart(s, i):i], endsStarving):
		stopped = "it counts as not starving, so no other pod of it is tried"
	}
	return text.Safe(progress(last) + "; " + cmp.Or(stopped, "no other pod of it is in line"))
}

func endsStarving(e trace.Event) bool {
	return e.Point == trace.PointJobStarving && e.Outcome == trace.Reject
}

// crashBefore words the crash in the action of event i after which nothing is committed, if there was one.
func crashBefore(s *trace.Session, i int) string {
	for ; i > 0 && s.Events[i].Depth > 0; i-- {
		if w, ok := s.Events[i].Detail.(*trace.Warning); ok && w.Code == trace.CodeCrash {
			return Code(w.Code, w.Subject)
		}
	}
	return ""
}

// statementStart returns the first event of the statement that event i ends.
func statementStart(s *trace.Session, i int) int {
	at := i
	for ; at > 0 && s.Events[at-1].Depth >= s.Events[i].Depth; at-- {
		if _, ends := s.Events[at-1].Detail.(*trace.Statement); ends {
			break
		}
	}
	return at
}

// lastAsk returns the question about the gang that settled statement i, or nil.
func lastAsk(s *trace.Session, i int) *trace.Event {
	for at, first := i-1, statementStart(s, i); at >= first; at-- {
		e := &s.Events[at]
		if _, counts := e.Detail.(*trace.Gang); counts && (e.Point == trace.PointJobReady || e.Point == trace.PointJobPipelined) {
			return e
		}
	}
	return nil
}

func progress(ask *trace.Event) string {
	gang := ask.Detail.(*trace.Gang)
	placed := gang.Ready + gang.Pipelined
	words := fmt.Sprintf("%d of %d placed", placed, gang.Minimum)
	deciding, _ := lists.Find(ask.Verdicts, func(v trace.Verdict) bool { return v.Outcome == ask.Outcome && v.Code != "" })
	switch {
	case deciding.Code == trace.CodeTooFewOfRole && len(deciding.Limits) > 0 && placed >= gang.Minimum:
		role := deciding.Limits[0]
		return fmt.Sprintf("%s of %s placed of role %s", text.Number(role.Bound), text.Number(role.Wanted), deciding.Subject)
	case deciding.Outcome == trace.Permit:
		return words + ", and " + deciding.Plugin + " keeps the room, as " + Answer(deciding)
	case gang.Pipelined > 0:
		return fmt.Sprintf("%s, %d on room still being freed", words, gang.Pipelined)
	}
	return words
}

// failedTasks yields the tasks of statement i that got no node.
func failedTasks(s *trace.Session, i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := statementStart(s, i); at < i; at = s.End(at) {
			if s.Events[at].Kind == trace.KindTask && !slices.ContainsFunc(s.Events[at:s.End(at)], places) && !yield(at) {
				return
			}
		}
	}
}

func places(e trace.Event) bool { return e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline }

// otherFailures words the failed tasks of statement i that [Unbound] leaves out.
func otherFailures(s *trace.Session, i int) []string {
	const most = 5
	if s.Events[i].Kind == trace.KindCommit {
		return nil
	}
	failed := slices.Collect(failedTasks(s, i))
	if len(failed) < 2 {
		return nil
	}
	lines := lists.Map(lists.First(failed[1:], most), func(task int) string { return failure(s, task) })
	if more := len(failed) - 1 - most; more > 0 {
		lines = append(lines, "and "+text.Count(more, "more pod")+" got no node")
	}
	return lines
}

// failure says what stopped the pod of a task that got no node.
func failure(s *trace.Session, task int) string {
	_, pod := cluster.SplitName(s.Events[task].Pod)
	why, attempts, vetoes := "got no node", map[trace.Code]int32{}, map[trace.Code][]string{}
	var commonest *trace.Attempt
	var commonestOn string
	for _, e := range s.Children(task) {
		switch d := e.Detail.(type) {
		case *trace.Skip:
			why = "passed over: " + Code(d.Code, d.Subject)
		case *trace.Filter:
			if d.Idle+d.Later == 0 {
				why = "fits no node" + colon(Refused(s.Refusals, d.Refused))
			}
		case *trace.Attempt:
			attempts[d.Code] += max(d.Others, 1)
			vetoes[d.Code] = lists.AppendNew(vetoes[d.Code], commonVeto(d.Candidates))
			if commonest == nil || telling(d, commonest, attempts) {
				commonest, commonestOn = d, e.Node
			}
		case nil:
			if e.Kind == trace.KindAsk && e.Outcome == trace.Reject {
				why = refusedBy(e)
			}
		}
	}
	if commonest != nil {
		veto := commonVeto(commonest.Candidates)
		if len(vetoes[commonest.Code]) > 1 { // It is not that of every node.
			veto = strings.Replace(veto, ";", "; on "+commonestOn+",", 1)
		}
		why = fmt.Sprintf("can evict on no node: on %d, %s%s", attempts[commonest.Code], Code(commonest.Code, ""), veto)
	}
	return pod + " " + why
}

// telling reports whether attempt a says more than b. Most nodes have no candidate, which says least.
func telling(a, b *trace.Attempt, counts map[trace.Code]int32) bool {
	if (a.Code == trace.CodeNoCandidates) != (b.Code == trace.CodeNoCandidates) {
		return b.Code == trace.CodeNoCandidates
	}
	return counts[a.Code] > counts[b.Code]
}

func refusedBy(ask *trace.Event) string {
	if v, found := lists.Find(ask.Verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject }); found {
		return "refused by " + Verdict(ask.Point, v)
	}
	return "refused at " + ask.Point.String()
}

// Refused gives the commonest refusals of a pod's nodes, such as "too little cpu on 3, cordoned on 1".
func Refused(refusals []trace.Refusal, tallies []trace.Tally) string {
	const most = 2
	sorted := slices.SortedStableFunc(slices.Values(tallies), func(a, b trace.Tally) int { return cmp.Compare(b.Nodes, a.Nodes) })
	words := join(lists.First(sorted, most), func(t trace.Tally) string { return fmt.Sprint(Refusal(refusals[t.Refusal]), " on ", t.Nodes) }, ", ")
	if others := len(sorted) - most; others > 0 {
		words += ", and " + text.Count(others, "other reason")
	}
	return words
}
