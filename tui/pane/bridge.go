package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/bridge"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// functions names, for the Detail pane, those of Volcano and its plugins that take the step.
func (p *Position) functions(width int) []draw.Line {
	source := p.Source()
	place := source.Place(p.Tree, p.Step)
	if len(place.Stack) == 0 {
		return nil
	}
	lead := "as in " + source.Release
	if source.Ran {
		lead = "in " + source.Release
	}
	named := func(f bridge.Frame) string { return f.Function() + ", " + f.Location() }
	lines := draw.Dim.Wrap(lead+": "+named(place.Stack[0]), width)
	for _, f := range place.Plugins {
		lines = append(lines, indented(indented(draw.Dim.Wrap(named(f), width-2)))...)
	}
	return lines
}

// Backtrace writes a step's stack as Delve's bt does.
func Backtrace(source *bridge.Source, place bridge.Place, width int) (lines []draw.Line) {
	frame := func(mark string, f bridge.Frame) {
		lines = append(lines, draw.Join(draw.Dim.Textf("%2s  ", mark), draw.Strong.Text(f.Function())),
			draw.Plain.Textf("    at %s/%s", bridge.Root, f.Location()))
	}
	for depth, f := range place.Stack {
		if frame(fmt.Sprint(depth), f); f.Worker {
			lines = append(lines, draw.Dim.Text("    on a goroutine of its own, for which the rest wait"))
		}
	}
	if len(place.Plugins) > 0 {
		lines = append(lines, nil, draw.Plain.Text("The plugins answer in"))
	}
	for _, f := range place.Plugins {
		frame("", f)
	}
	notes := []string{"These are the frames of " + source.Release + ".", source.Caveat}
	if place.Stack[0].Line > 0 {
		notes = slices.Insert(notes, 1, "A line is where its function begins.")
	}
	if len(place.Unlisted) > 0 {
		notes = append(notes, "No function is known for "+text.List(place.Unlisted, len(place.Unlisted))+".")
	}
	return slices.Concat(lines, []draw.Line{nil}, draw.Dim.Wrap(strings.Join(strings.Fields(strings.Join(notes, " ")), " "), width))
}

// Delve writes the commands that stop a real Delve at a step.
func Delve(source *bridge.Source, place bridge.Place, width int) []draw.Line {
	lines := append(draw.Warn.Wrap(bridge.Hazard, width), nil)
	for _, command := range place.Commands() {
		lines = append(lines, draw.Strong.Wrap(command, width)...)
	}
	note := "For dlv attach on the vc-scheduler of " + source.Release + "; y copies them unwrapped. " +
		"They stop at every call about this subject, in any action and session. " + source.Caveat
	return slices.Concat(lines, []draw.Line{nil}, draw.Dim.Wrap(strings.TrimSpace(note), width))
}
