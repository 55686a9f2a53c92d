package volcano

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// refusals numbers the distinct lists of reasons in a session.
type refusals struct {
	list  []trace.Refusal
	index map[string]trace.Fit
}

func (r *refusals) of(statuses []fitStatus) trace.Fit {
	key := fmt.Sprint(statuses)
	fit, known := r.index[key]
	if !known {
		if r.index == nil {
			r.index = map[string]trace.Fit{}
		}
		fit = trace.Fit(len(r.list))
		r.index[key], r.list = fit, append(r.list, nodeRefusal(statuses))
	}
	return fit
}

// filtered records the nodes that were tested. On a large cluster that is not
// all of them: the search ends when enough have passed.
func (r *recorder) filtered(results predicateResults) {
	if r.task == nil {
		return
	}
	fits := map[int32]trace.Fit{}
	for _, name := range slices.Sorted(maps.Keys(results.Refused.Nodes)) {
		if node, found := slices.BinarySearch(r.nodeNames, name); found {
			fits[int32(node)] = r.refusals.of(results.Refused.Nodes[name].Status)
		}
	}
	for _, held := range results.Passed {
		if node, found := r.nodeAt[held.Address()]; found {
			fits[node] = r.fitOn(held)
		}
	}
	if len(results.Passed) == 0 {
		r.failed[r.task.TaskRole] = r.task.pod()
	}
	r.filter, r.totals = newFilter(r.tables, fits), nil
	r.tables++
	r.add(underTask, trace.Event{Kind: trace.KindFilter, Detail: r.filter})
}

func (r *recorder) fitOn(node peek.Value) trace.Fit {
	if r.action != allocate || covers(peek.As[nodeRoom](node).Idle, r.task.InitResreq) {
		return trace.FitsIdle
	}
	return trace.FitsLater
}

func newFilter(table uint32, fits map[int32]trace.Fit) *trace.Filter {
	f := &trace.Filter{Table: table, Scope: trace.ScopeSeen, Rows: trace.Rows{Nodes: slices.Sorted(maps.Keys(fits))}}
	counts := map[trace.Fit]int32{}
	for _, node := range f.Rows.Nodes {
		f.Rows.Fits = append(f.Rows.Fits, fits[node])
		counts[fits[node]]++
	}
	f.Idle, f.Later = counts[trace.FitsIdle], counts[trace.FitsLater]
	for _, fit := range slices.Sorted(maps.Keys(counts)) {
		if fit.Refused() {
			f.Refused = append(f.Refused, trace.Tally{Refusal: fit, Nodes: counts[fit]})
		}
	}
	return f
}

// scored adds the nodes' totals to the table of the pod's last filter.
func (r *recorder) scored(results struct{ ByScore map[float64][]peek.Value }) {
	if r.filter == nil || len(results.ByScore) == 0 {
		return
	}
	r.totals = map[int32]float64{}
	for total, nodes := range results.ByScore {
		for _, held := range nodes {
			r.totals[r.nodeAt[held.Address()]] = total
		}
	}
	best := trace.FitsIdle
	if r.filter.Idle == 0 {
		best = trace.FitsLater
	}
	r.add(underTask, trace.Event{Kind: trace.KindScore, Detail: &trace.Score{Nodes: int32(len(r.totals)), Fit: best}})
	var column []float64
	for i, node := range r.filter.Rows.Nodes {
		fit := r.filter.Rows.Fits[i]
		total, scored := r.totals[node]
		if fit == best && !scored {
			r.noteMissing("scores", "where only some of the nodes that fit were scored, as with shards, the table has no scores")
			return
		}
		if !fit.Refused() {
			column = append(column, total)
		}
	}
	r.filter.Scorers, r.filter.Rows.Scores = []string{"total"}, column
}

// choose records the node that a filter and its scores led to.
func (r *recorder) choose(name string) {
	node, found := slices.BinarySearch(r.nodeNames, name)
	if r.filter == nil || !found {
		return
	}
	total, scored := r.totals[int32(node)]
	choice := &trace.Choice{Score: total, Unscored: !scored}
	for _, other := range r.totals {
		if other == total {
			choice.Ties++
		}
	}
	choice.Ties = max(choice.Ties, 1)
	r.add(underTask, trace.Event{Kind: trace.KindChoice, Node: name, Detail: choice})
	r.filter = nil
}
