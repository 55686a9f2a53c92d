package pane

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/record"
)

// sideBySideFrom is the least width at which each side has a column that holds a reason.
const sideBySideFrom = 116

// Pairs shows two sessions as one call tree: side by side or, where that would cut
// them short, with the steps that differ one above the other.
type Pairs struct {
	*record.Comparison
	// Names heads the sides, and At is the current pair.
	Names [2]string
	At    int

	outline *step.Outline
	moved   func(to int)
	// lines holds the pair on each line that was drawn last, and top the first.
	lines []int
	top   int
}

// NewPairs returns a pane that asks for a change of pair through moved.
func NewPairs(c *record.Comparison, names [2]string, moved func(to int)) *Pairs {
	return &Pairs{Comparison: c, Names: names, outline: step.NewOutline(c.Nesting), moved: moved}
}

// MoveTo makes a pair the current one, and unfolds the way to it.
func (p *Pairs) MoveTo(pair int) {
	if p.At = max(0, min(pair, len(p.Pairs)-1)); len(p.Pairs) > 0 {
		p.outline.Reveal(p.At)
	}
}

// Unfold shows or hides the parts of the current pair. If that is so already, it enters or leaves it.
func (p *Pairs) Unfold(show bool) {
	switch parent := p.Nesting.Parent(p.At); {
	case p.outline.Unfolded(p.At) != show:
		p.outline.Unfold(p.At, show)
	case show:
		p.moved(p.At + 1)
	case parent >= 0:
		p.moved(parent)
	}
}

// Title implements [Pane].
func (*Pairs) Title() draw.Line { return draw.Plain.Text("Steps") }

// Scroll implements [Pane].
func (p *Pairs) Scroll(by int) {
	switch {
	case len(p.Pairs) == 0:
	case by <= -Far:
		p.moved(0)
	case by >= Far:
		p.moved(p.outline.Row(len(p.Pairs) - 1))
	default:
		p.moved(p.outline.Move(p.At, by))
	}
}

// Click implements [Pane].
func (p *Pairs) Click(line int) {
	if line >= 0 && line < len(p.lines) && p.lines[line] >= 0 {
		p.moved(p.lines[line])
	}
}

var (
	sideMarks  = [2]string{"-", "+"}
	sideStyles = [2]draw.Style{draw.Bad, draw.Good}
)

func (p *Pairs) name(s step.Side) draw.Line {
	return draw.Join(sideStyles[s].Text(sideMarks[s]+" "), draw.Strong.Text(p.Names[s]))
}

// Draw implements [Pane].
func (p *Pairs) Draw(width, height int, _ bool) (body []draw.Line, note draw.Line) {
	if len(p.Pairs) == 0 {
		return indented(draw.Dim.Wrap("Neither session recorded a step.", width-2)), nil
	}
	p.lines = nil
	if width >= sideBySideFrom {
		body, p.lines = []draw.Line{beside(nil, p.name(step.Before), p.name(step.After), width)}, []int{-1}
	}
	// A row may take several lines, so fewer are tried until they fit.
	drawn := map[int][]draw.Line{}
	var rows []int
	for count, lines := height-len(body), height+1; lines > height && count > 0; count-- {
		rows, lines = p.outline.Window(p.top, p.At, count), len(body)
		for _, row := range rows {
			if drawn[row] == nil {
				drawn[row] = p.row(row, width)
			}
			lines += len(drawn[row])
		}
	}
	for _, row := range rows {
		p.top = rows[0]
		for _, line := range drawn[row] {
			if row == p.At {
				line = selected(line, width)
			}
			body, p.lines = append(body, line), append(p.lines, row)
		}
	}
	return lists.First(body, height), p.position()
}

const pairGutter = 4

func halfOf(width int) int { return (width - pairGutter - 4) / 2 }

func beside(gutter, left, right draw.Line, width int) draw.Line {
	return draw.Join(gutter.Fit(pairGutter), left.Fit(halfOf(width)), draw.Frame.Text(" │ "), right.Cut(halfOf(width)))
}

// side wraps one side's step, since it is the end that says why. It is nil if that side lacks the step.
func (p *Pairs) side(s step.Side, pair, width int) []draw.Line {
	i := p.Pairs[pair].Step(s)
	if i < 0 {
		return nil
	}
	folded, fold := !p.outline.Unfolded(pair), "▾ "
	if p.Nesting.Leaf(pair) {
		fold = "  "
	} else if folded {
		fold = "▸ "
	}
	guides := draw.Frame.Text(strings.Repeat("│ ", int(p.Sides[s].Event(i).Depth)))
	lines := phrase(p.Sides[s], i, folded).Wrap(width - guides.Width() - 2)
	for at, line := range lines {
		lines[at], fold = draw.Join(guides, draw.Dim.Text(fold), line), "  "
	}
	return lines
}

func (p *Pairs) row(pair, width int) (lines []draw.Line) {
	room := width - pairGutter - 1
	if width >= sideBySideFrom {
		room = halfOf(width)
	}
	before, after := p.side(step.Before, pair, room), p.side(step.After, pair, room)
	cursor := draw.If(pair == p.At, draw.Accent.Text(cursorMark)).Fit(1)
	gutter := draw.Join(cursor, p.mark(pair, !p.outline.Unfolded(pair)).Fit(1))
	stack := func(mark draw.Line, side []draw.Line) {
		for _, line := range side {
			lines = append(lines, draw.Join(gutter.Fit(2), mark.Fit(2), line))
			gutter, mark = nil, nil
		}
	}
	switch {
	case width >= sideBySideFrom:
		tallest := max(len(before), len(after))
		before, after = append(before, make([]draw.Line, tallest)...), append(after, make([]draw.Line, tallest)...)
		for at := range tallest {
			lines, gutter = append(lines, beside(gutter, before[at], after[at], width)), nil
		}
	case slices.EqualFunc(before, after, func(a, b draw.Line) bool { return a.String() == b.String() }):
		stack(nil, after)
	default:
		for s, side := range [...][]draw.Line{before, after} {
			stack(sideStyles[s].Text(sideMarks[s]), side)
		}
	}
	return lines
}

// mark says how a pair differs or, if it is folded, the most that any part of it does.
func (p *Pairs) mark(pair int, folded bool) draw.Line {
	holds := func(least step.Match) bool {
		return p.Pairs[pair].Match >= least || folded && p.Rank(p.Nesting.Next(pair)-1, least) > p.Rank(pair, least)
	}
	switch {
	case holds(step.Course):
		return (draw.Warn | draw.Strong).Text("≠")
	case holds(step.Figures):
		return draw.Dim.Text("~")
	}
	return draw.If(p.Pairs[pair].Match == step.Unseen, draw.Dim.Text("?"))
}

func (p *Pairs) position() draw.Line {
	course, figures := p.Count(step.Course), p.Count(step.Figures)-p.Count(step.Course)
	ways := "≠ " + text.Count(course, "step")
	if rank := p.Rank(p.At, step.Course); p.Pairs[p.At].Match == step.Course {
		ways = "≠ " + text.Number(float64(rank)) + " of " + text.Count(course, "step")
	}
	return draw.Separated(draw.Dim.Text(" · "),
		draw.If(course > 0, draw.Dim.Text(ways)),
		draw.If(figures > 0, draw.Dim.Text("~ "+text.Number(float64(figures))+" with other figures")),
		draw.If(course+figures == 0, draw.Dim.Text("every step says the same")),
	)
}

// Detail writes what each side says at the current pair in full, and below that the facts that only one has.
func (p *Pairs) Detail(width int) (lines []draw.Line) {
	if len(p.Pairs) == 0 {
		return nil
	}
	pair, contrast := p.Pairs[p.At], p.Contrast(p.At)
	if pair.Match == step.Same {
		after, i := p.Sides[step.After], pair.Step(step.After)
		lines = draw.Strong.Wrap("Both: "+Words(after, i), width)
		for _, fact := range abridge(narrate.Detail(after.Session, i), maxFacts) {
			lines = append(lines, draw.Plain.Wrap(fact, width)...)
		}
		return lines
	}
	var heads [2]draw.Line
	sayings := [...]step.Saying{contrast.Before, contrast.After}
	for s, saying := range sayings {
		heads[s] = draw.Join(p.name(step.Side(s)), draw.If(saying.Step > 0, draw.Dim.Textf(", step %d", saying.Step)), draw.Space(2))
	}
	indent := min(max(heads[0].Width(), heads[1].Width()), width/2)
	for s, saying := range sayings {
		head := heads[s]
		for _, paragraph := range slices.Insert(abridge(saying.Details, maxFacts), 0, saying.Text) {
			for _, line := range draw.Plain.Wrap(paragraph, width-indent) {
				lines, head = append(lines, draw.Join(head.Fit(indent), line)), nil
			}
		}
	}
	return lines
}
