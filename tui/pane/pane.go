// Package pane draws the parts of a screen, and arranges them.
package pane

import (
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// Pane is the content of one box.
type Pane interface {
	Title() draw.Line
	// Draw returns the visible lines, and a note on where they stand.
	Draw(width, height int, focused bool) (body []draw.Line, note draw.Line)
	// Scroll moves the selection, or the text, by a number of rows.
	Scroll(by int)
	// Click selects what the last Draw put on a line of the body.
	Click(line int)
}

// Far is more rows than any pane has: scrolling by it reaches an end.
const Far = 1 << 30

// Target is what a row stands for.
type Target struct {
	Kind TargetKind
	// Name is that of a queue or node, or the "namespace/name" of a PodGroup or pod.
	Name    string
	Session record.Ref
	Step    int
	// Fix is a position among an answer's fixes.
	Fix int
	// Answer is set for a job or pod that is already diagnosed.
	Answer *inspect.JobAnswer
	// Differed is set for a session that shows a difference from Volcano on this job or pod.
	Differed string
}

// TargetKind says which fields of a Target are set. Its text is the key of a
// breakpoint on the target.
type TargetKind string

// The kinds of target.
const (
	Job     TargetKind = "job"
	Pod     TargetKind = "pod"
	Queue   TargetKind = "queue"
	Node    TargetKind = "node"
	Session TargetKind = "session"
	Step    TargetKind = "step"
	Fix     TargetKind = "fix"
)

const cursorMark = "▶"

// selected draws the row under a cursor.
func selected(line draw.Line, width int) draw.Line { return line.Fit(width).With(draw.Selected) }

// Column returns a column that is never cut.
func Column(name string) draw.Column { return draw.Column{Title: draw.Dim.Text(name)} }

// Shrinking returns a column that may be cut to a width.
func Shrinking(name string, least int) draw.Column {
	return draw.Column{Title: draw.Dim.Text(name), Shrink: least}
}

// Wrapping returns a column that goes on in further lines once it has shrunk. It is for what says why.
func Wrapping(name string, least int) draw.Column {
	return draw.Column{Title: draw.Dim.Text(name), Shrink: least, Wrap: true}
}

func figure(name string) draw.Column { return draw.Column{Title: draw.Dim.Text(name), Right: true} }

func optional(name string) draw.Column {
	return draw.Column{Title: draw.Dim.Text(name), Optional: true}
}
