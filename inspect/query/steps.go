package query

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// stepView is the step itself. The fields of its detail can be named without it.
type stepView struct{ *trace.Event }

func (stepView) fields() []field {
	detail := fact("detail", func(_ *frame, s stepView) any { return viewOfDetail(s.Detail) }).promote().ifSet()
	detail.t = detailType
	return []field{
		fact("number", func(f *frame, _ stepView) int { return f.step + 1 }),
		fact("kind", func(_ *frame, s stepView) trace.Kind { return s.Kind }),
		fact("text", func(f *frame, _ stepView) string { return narrate.Event(f.session, f.step) }),
		fact("action", func(f *frame, _ stepView) string { return f.tree.Action(f.step) }).ifSet(),
		fact("queue", func(_ *frame, s stepView) string { return s.Queue }).ifSet(),
		fact("job", func(_ *frame, s stepView) string { return s.Job }).ifSet(),
		fact("pod", func(_ *frame, s stepView) string { return s.Pod }).ifSet(),
		fact("node", func(_ *frame, s stepView) string { return s.Node }).ifSet(),
		fact("point", func(_ *frame, s stepView) trace.Point { return s.Point }).ifSet(),
		fact("outcome", func(_ *frame, s stepView) trace.Outcome { return s.Outcome }).ifSet(),
		fact("verdicts", func(_ *frame, s stepView) []trace.Verdict { return s.Verdicts }).ifSet(),
		fact("derived", func(_ *frame, s stepView) bool { return s.Derived }).ifSet(),
		detail,
	}
}

// detailTypes lists what a step's detail may be to an expression.
var detailTypes = lists.Map([]trace.Detail{
	&trace.Open{}, &trace.Registration{}, &trace.Warning{}, &trace.Skip{}, &trace.ShareRound{}, &trace.QueueState{},
	&trace.Action{}, &trace.Gang{}, &trace.Task{}, &trace.Filter{}, &trace.Score{}, &trace.Choice{}, &trace.Step{},
	&trace.Attempt{}, &trace.Statement{}, &trace.JobStatus{},
}, func(d trace.Detail) reflect.Type { return reflect.Indirect(reflect.ValueOf(viewOfDetail(d))).Type() })

func viewOfDetail(detail trace.Detail) any {
	switch d := detail.(type) {
	case *trace.Filter:
		return filterDetail{d}
	case *trace.Choice:
		return choiceDetail{d}
	case *trace.Step:
		return operationDetail{d}
	}
	return detail
}

// choiceDetail stands for a [trace.Choice], whose score is 0 where there is none.
type choiceDetail struct{ *trace.Choice }

func (choiceDetail) fields() []field {
	return []field{
		figure("score", func(_ *frame, d choiceDetail) (float64, error) {
			if d.Unscored {
				return 0, absent("the node was chosen without scoring")
			}
			return d.Score, nil
		}),
		fact("recorded", func(_ *frame, d choiceDetail) *trace.Choice { return d.Choice }).asInline(),
	}
}

// filterDetail stands for a [trace.Filter], which is full of indexes. Its rows are in the variable scores.
type filterDetail struct{ *trace.Filter }

type tally struct {
	Nodes   int32
	Reasons trace.Refusal
}

func (filterDetail) fields() []field {
	return []field{
		fact("idle", func(_ *frame, d filterDetail) int32 { return d.Idle }),
		fact("later", func(_ *frame, d filterDetail) int32 { return d.Later }),
		fact("refused", func(f *frame, d filterDetail) []tally {
			return lists.Map(d.Refused, func(t trace.Tally) tally { return tally{t.Nodes, f.session.Refusals[t.Refusal]} })
		}),
	}
}

// statementView is the open statement or, at the step that ends one, that one.
type statementView struct{}

func (statementView) fields() []field {
	return []field{figure("operations", func(f *frame, _ statementView) ([]trace.Operation, error) {
		e, err := f.event()
		if err != nil {
			return nil, err
		}
		if ended, ok := e.Detail.(*trace.Statement); ok {
			return ended.Operations, nil
		}
		return lists.Map(f.state().Statement(f.step), func(step int) trace.Operation {
			e := &f.session.Events[step]
			return trace.Operation{Kind: e.Kind, Pod: e.Pod, Node: e.Node}
		}), nil
	})}
}

// scoreTable holds each node's verdict and scores for the pod that is tried.
type scoreTable struct {
	*trace.Table
	filter int
}

func (f *frame) scores() (*scoreTable, error) {
	if _, err := f.event(); err != nil {
		return nil, err
	}
	task := f.tree.Enclosing(f.step, trace.KindTask)
	for i := f.step; i > task && task >= 0; i-- {
		if _, ok := f.session.Events[i].Detail.(*trace.Filter); !ok {
			continue
		}
		table := f.table.Load()
		if table == nil || table.filter != i {
			table = &scoreTable{f.session.Table(i), i}
			f.table.Store(table)
		}
		return table, nil
	}
	return nil, errNoTable
}

var errNoTable = absent("no nodes have been tested for a pod here: go to a filter, a score or a choice")

func (scoreTable) itemType() reflect.Type { return reflect.TypeFor[scoreRow]() }

// keys has the best first.
func (t scoreTable) keys(*frame) ([]string, error) {
	rows := slices.SortedStableFunc(slices.Values(t.Rows), func(a, b trace.Row) int {
		return cmp.Or(len(b.Scores)-len(a.Scores), cmp.Compare(b.Total, a.Total), lists.OneIf(a.Fit.Refused())-lists.OneIf(b.Fit.Refused()))
	})
	return lists.Map(rows, func(r trace.Row) string { return r.Node }), t.partial()
}

func (t scoreTable) partial() error {
	if t.Scope == trace.ScopeBest {
		return unknown("the other nodes are unknown: an abridged session records only the best, though the stepper's table computes the rest")
	}
	return nil
}

func (t scoreTable) find(f *frame, node string) (reflect.Value, error) {
	at, found := slices.BinarySearchFunc(t.Rows, node, func(r trace.Row, node string) int { return cmp.Compare(r.Node, node) })
	if !found {
		return reflect.Value{}, cmp.Or(t.partial(), absent("the node %q was not tested%s", node, nearKeys(f, t, node)))
	}
	return reflect.ValueOf(scoreRow{&t.Rows[at], t.Table}), nil
}

type scoreRow struct {
	*trace.Row
	table *trace.Table
}

func (scoreRow) fields() []field {
	return []field{
		figure("total", func(_ *frame, r scoreRow) (float64, error) { return r.Total, r.unscored() }),
		figure("parts", func(_ *frame, r scoreRow) (map[string]float64, error) {
			if r.Scores != nil && r.table.TotalOnly() {
				return nil, unknown("the parts of a score are unknown: a capture sees only totals")
			}
			parts := map[string]float64{}
			for i, score := range r.Scores {
				parts[r.table.Scorers[i]] = score
			}
			return parts, r.unscored()
		}),
		fact("derived", func(_ *frame, r scoreRow) bool { return r.table.Derived }).ifSet(),
		fact("fit", func(_ *frame, r scoreRow) trace.Fit { return r.Fit }),
		fact("refusal", func(_ *frame, r scoreRow) trace.Refusal { return r.Refusal }).ifSet(),
	}
}

func (r scoreRow) unscored() error {
	if len(r.Scores) == 0 {
		return absent("the node %s has no score", r.Node)
	}
	return nil
}
