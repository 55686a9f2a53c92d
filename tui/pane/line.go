package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
)

const decidedMark = "◀"

// lineTable lays out who was in line at a Queue, Turn or Task step.
type lineTable struct {
	*scheduler.Line
	at   *Position
	kind TargetKind
}

// Line lists the line that a step took its subject from, and marks the figure that puts each ahead of the next.
func (p *Position) Line(step int, line *scheduler.Line) Rows {
	t := lineTable{line, p, map[trace.Kind]TargetKind{trace.KindQueue: Queue, trace.KindTurn: Job, trace.KindTask: Pod}[p.Event(step).Kind]}
	columns := []draw.Column{Wrapping(strings.ToUpper(string(t.kind)), 14)}
	for _, name := range line.Columns {
		columns = append(columns, Wrapping(name, max(len(name), 8)))
	}
	return Rows{
		Len:     len(line.Places),
		Columns: append(columns, figure("STEP")),
		Key:     func(row int) string { return t.name(row) + " " + line.Places[row].Name },
		Row:     t.row,
		marked:  true,
		note:    decidedMark + " puts it ahead of the next",
	}
}

func (t lineTable) name(row int) string {
	switch name := t.Places[row].Name; t.kind {
	case Job:
		return t.at.Owner(name)
	case Pod:
		_, bare := cluster.SplitName(name)
		return bare
	default:
		return name
	}
}

func (t lineTable) row(row int) Row {
	place := t.Places[row]
	cell := func(column, figure string) draw.Line {
		switch {
		case column != place.By:
			return steady(figure)
		case place.Overtakes:
			return draw.Warn.Text(figure + " !")
		}
		return (draw.Accent | draw.Strong).Text(figure + " " + decidedMark)
	}
	cells := []draw.Line{cell(scheduler.ByName, t.name(row))}
	for i, column := range t.Columns {
		cells = append(cells, cell(column, place.Figures[i]))
	}
	return Row{
		Cells:  append(cells, steady(count(place.Served+1))),
		target: Target{Kind: t.kind, Name: place.Name, Step: place.Served},
		mark:   draw.If(row == 0, draw.Good.Text("★")), footer: t.why(row),
	}
}

func (t lineTable) why(row int) (lines []string) {
	place := t.Places[row]
	if t.ByChance {
		lines = append(lines, "This release takes them in random order, whatever their figures.")
	}
	if place.By != "" {
		next, figures := t.name(row+1), ""
		if at := slices.Index(t.Columns, place.By); at >= 0 {
			own, other := place.Figures[at], t.Places[row+1].Figures[at]
			if figures = fmt.Sprintf(": %s against %s", own, other); own == other {
				figures = ", by less than the digits shown"
			}
		}
		by := strings.Replace(place.By, scheduler.ByAge, "age", 1)
		lines = append(lines, fmt.Sprintf("It is ahead of %s by %s%s.", next, by, figures))
		if place.Overtakes {
			lines[0] = fmt.Sprintf("By %s, %s would be ahead%s. A line is not sorted again when figures move.", by, next, figures)
		}
	}
	if place.Served < 0 && t.Unseen {
		lines = append(lines, "No turn of it was captured; it may have had one.")
	} else if place.Served < 0 {
		lines = append(lines, "It gets no turn in this action.")
	}
	return lines
}
