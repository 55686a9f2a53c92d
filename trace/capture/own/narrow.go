package own

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// narrow leaves out the events that concern only jobs out of focus.
func narrow(s *trace.Session, focus probe.Focus) {
	inFocus := func(e trace.Event) bool {
		group := s.Input.Cluster.PodGroups().Named(e.Job)
		return group != nil && focus.Includes(group)
	}
	var kept []trace.Event
	unshown := map[uint32]rows{}
	for i := 0; i < len(s.Events); {
		event, end := s.Events[i], s.End(i)
		wanted := slices.ContainsFunc(s.Events[i:end], inFocus)
		if event.Job == "" && (event.Kind != trace.KindQueue || wanted || refusesQueue(s.Events[i:end])) {
			end, wanted = i+1, true // Its children are judged one by one.
		}
		for _, e := range s.Events[i:end] {
			if f, ok := e.Detail.(*trace.Filter); ok && f.Scope == trace.ScopeChanged {
				e.Detail = carry(unshown, f, wanted)
			}
			if wanted {
				kept = append(kept, e)
			}
		}
		i = end
	}
	s.Events = slices.Insert(kept, min(1, len(kept)), focus.Warning())
}

func refusesQueue(events []trace.Event) bool {
	return slices.ContainsFunc(events, func(e trace.Event) bool { return e.Point == trace.PointOverused && e.Outcome == trace.Reject })
}

// rows holds a table's rows by node.
type rows map[int32]row

type row struct {
	fit     trace.Fit
	scores  []float64
	scripts []trace.ScriptRun
}

// carry hands the rows of a Filter that is left out on to the next one of its
// table that is kept, since each holds only the rows that changed.
func carry(unshown map[uint32]rows, f *trace.Filter, kept bool) *trace.Filter {
	table := unshown[f.Table]
	if table == nil {
		table = rows{}
		unshown[f.Table] = table
	}
	table.update(f)
	if !kept {
		return f
	}
	delete(unshown, f.Table)
	whole := *f
	whole.Rows, whole.Scripts = trace.Rows{Nodes: slices.Sorted(maps.Keys(table))}, nil
	for _, node := range whole.Rows.Nodes {
		whole.Rows.Fits = append(whole.Rows.Fits, table[node].fit)
		whole.Rows.Scores = append(whole.Rows.Scores, table[node].scores...)
		whole.Scripts = append(whole.Scripts, table[node].scripts...)
	}
	return &whole
}

func (table rows) update(f *trace.Filter) {
	scores, scripts := f.Rows.Scores, f.Scripts
	for at, node := range f.Rows.Nodes {
		r := row{fit: f.Rows.Fits[at]}
		if !r.fit.Refused() {
			r.scores, scores = scores[:len(f.Scorers)], scores[len(f.Scorers):]
		}
		for ; len(scripts) > 0 && scripts[0].Node == node; scripts = scripts[1:] {
			r.scripts = append(r.scripts, scripts[0])
		}
		table[node] = r
	}
}
