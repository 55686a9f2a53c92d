package draw

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/tui/report"
)

func anyLine(t *rapid.T) Line {
	words := rapid.SampledFrom([]string{"", " ", "node-1", "训练任务", "é", "\x1b[2J", "a\tb\n", "→"})
	var line Line
	for range rapid.IntRange(0, 6).Draw(t, "spans") {
		line = append(line, Accent.Text(words.Draw(t, "word")+words.Draw(t, "word"))...)
	}
	return line
}

func TestLinesKeepTheirColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := anyLine(t), rapid.IntRange(8, 40).Draw(t, "width")
		box := Box{Title: anyLine(t), Note: anyLine(t), Body: []Line{line}}.Lines(Rect{Width: width, Height: 4})
		for _, fitted := range append(box, line.Fit(width), line.fitRight(width), Ends(line, anyLine(t), width)) {
			if ansi.StringWidth(fitted.String()) != width || strings.ContainsAny(fitted.String(), "\x1b\t\n") {
				t.Fatalf("%q is not %d harmless columns", fitted, width)
			}
		}
	})
}

func TestStyledLosesNothingOfALongLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := anyLine(t), rapid.IntRange(2, 20).Draw(t, "width")
		folded := Styled(report.Terminal{Color: true}.Accent(line.String()), width)
		for _, part := range folded {
			if part.Width() > width {
				t.Fatalf("%q is wider than %d", part, width)
			}
		}
		if Join(folded...).String() != line.String() {
			t.Fatalf("%q became %q", line, folded)
		}
	})
}

func TestColumnsAlignWideText(t *testing.T) {
	columns := []Column{{Title: Plain.Text("JOB"), Shrink: 4}, {Title: Plain.Text("N"), Right: true}}
	rows := [][]Line{{Plain.Text("训练任务"), Plain.Text("1")}, {Plain.Text("web"), Plain.Text("20")}}
	for width, want := range map[int]string{
		20: "JOB        N|训练任务   1|web       20",
		10: "JOB      N|训练…    1|web     20",
	} {
		var got []string
		for _, line := range slices.Concat(Columns(columns, rows, width)...) {
			got = append(got, line.String())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("in %d columns: %q", width, got)
		}
	}
}

func TestBars(t *testing.T) {
	for gauge, want := range map[Gauge]string{
		{2, 4, 8}:           "██▒▒░░░░",
		{6, 4, 8}:           "████▓▓░░",
		{0.01, 0, 8}:        "█░░░░░░░",
		{2, 4, math.Inf(1)}: "████▒▒▒▒",
		{}:                  "░░░░░░░░",
	} {
		if got := gauge.Bar(8).String(); got != want {
			t.Errorf("%v is %s, want %s", gauge, got, want)
		}
	}
}

func TestStyledReadsAReport(t *testing.T) {
	term := report.Terminal{Color: true}
	got := Styled("a "+term.Bad("b")+"\n"+term.Bold(term.Accent("c"))+"\n", 80)
	want := []Line{Join(Plain.Text("a "), Bad.Text("b")), (Strong | Accent).Text("c")}
	if theme := NewTheme(Dark); theme.Render(got) != theme.Render(want) {
		t.Errorf("got %q", theme.Render(got))
	}
}

func TestWrappingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := anyLine(t), rapid.IntRange(2, 40).Draw(t, "width")
		wrapped := line.Wrap(width)
		words := func(l Line) string { return strings.ReplaceAll(l.String(), " ", "") }
		if words(Join(wrapped...)) != words(line) || slices.ContainsFunc(wrapped, func(l Line) bool { return l.Width() > width }) {
			t.Fatalf("%q in %d columns: %q", line, width, wrapped)
		}
	})
}
