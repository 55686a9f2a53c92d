package pane

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// Position is a step of a session. The rows that it gives show the state as
// of its Step, whatever that is when they are drawn.
type Position struct {
	*record.Session
	// Step is the session's length for the state at its end.
	Step int
	// Results holds the API server's answers, by pod.
	Results map[string]trace.Result
}

// Current returns the step, or an empty event at the session's end.
func (p *Position) Current() *trace.Event {
	if !p.Has(p.Step) {
		return &trace.Event{}
	}
	return p.Event(p.Step)
}

// follow picks the row that the step is about, or else one that it changed.
func follow[T any](table *state.Table[T], step int, subject string) (row int, changed bool) {
	rows := table.Changed(step)
	row = table.Row(subject)
	if row < 0 && len(rows) > 0 {
		row = rows[0]
	}
	return row, len(rows) > 0
}

func changeMarkIf(changed bool) draw.Line { return draw.If(changed, draw.Changed.Text("*")) }

// subject draws a row's name, in bold if the step is about it.
func subject(name string, current bool) draw.Line {
	if current {
		return draw.Strong.Text(name)
	}
	return draw.Plain.Text(name)
}

// value draws a cell, highlighted if the step changed it.
func value(now, was string) draw.Line {
	if now != was {
		return draw.Changed.Text(now)
	}
	return steady(now)
}

// steady draws a cell that no step changes.
func steady(cell string) draw.Line {
	if cell == none {
		return draw.Dim.Text(cell)
	}
	return draw.Plain.Text(cell)
}

const (
	none    = "-"
	unknown = "unknown"
)

func count[N int | int32](n N) string {
	if n == 0 {
		return none
	}
	return text.Number(float64(n))
}

// shortName drops a resource's vendor, unless that tells it from another.
func (p *Position) shortName(resource corev1.ResourceName) string {
	_, short, qualified := strings.Cut(string(resource), "/")
	for _, other := range p.State.Resources {
		qualified = qualified && (other == resource || !strings.HasSuffix(string(other), "/"+short))
	}
	if !qualified {
		return string(resource)
	}
	return short
}
