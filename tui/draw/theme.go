package draw

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Style is one meaning, and any attributes or-ed onto it. Whatever a colour
// says is also said by a sign or a word.
type Style uint16

// The meanings.
const (
	Plain Style = iota
	Dim
	Frame
	Accent
	Good
	Bad
	Warn
	Changed
	meanings
)

// The attributes.
const (
	Strong Style = meanings << iota
	Underlined
	Selected
	Found
	Badge
	styles
)

// Background is what is known of the terminal's colours.
type Background uint8

// The backgrounds.
const (
	// Unasked suits any terminal, by keeping to its own sixteen colours.
	Unasked Background = iota
	Dark
	Light
	// Sixteen and Colourless are for terminals that have no more colours.
	Sixteen
	Colourless
)

type palette struct {
	meanings  [meanings]color.Color
	selection color.Color
}

var basic = palette{meanings: [meanings]color.Color{
	Accent: lipgloss.Cyan, Good: lipgloss.Green, Bad: lipgloss.Red, Warn: lipgloss.Yellow, Changed: lipgloss.Magenta,
}}

var palettes = map[Background]palette{
	Unasked: basic,
	Sixteen: basic,
	Dark:    {indexed(246, 240, 75, 114, 210, 179, 213), lipgloss.ANSIColor(237)},
	Light:   {indexed(242, 249, 25, 28, 160, 130, 127), lipgloss.ANSIColor(254)},
}

// indexed gives each meaning but Plain one of the 256 colours.
func indexed(numbers ...lipgloss.ANSIColor) (colors [meanings]color.Color) {
	for i, number := range numbers {
		colors[i+1] = number
	}
	return colors
}

// Theme turns styles into escape sequences.
type Theme struct {
	// Rendering a Lip Gloss style for each of a frame's thousand spans would
	// cost more than all the rest, so each is rendered once, around a mark.
	around [styles]struct{ before, after string }
}

// NewTheme returns the theme for a background.
func NewTheme(background Background) *Theme {
	t := &Theme{}
	for s := range styles {
		t.around[s].before, t.around[s].after, _ = strings.Cut(palettes[background].style(s).Render("x"), "x")
	}
	return t
}

func (p palette) style(s Style) lipgloss.Style {
	meaning := s % meanings
	style := lipgloss.NewStyle().Bold(s&(Strong|Found|Badge) != 0 || meaning == Changed).
		Underline(s&Underlined != 0).Reverse(s&(Found|Badge) != 0)
	switch {
	case s&Selected != 0 && p.selection == nil:
		return style.Reverse(s&Found == 0)
	case s&Selected != 0:
		style = style.Background(p.selection)
	}
	if p.meanings[meaning] == nil {
		return style.Faint(meaning == Dim || meaning == Frame)
	}
	return style.Foreground(p.meanings[meaning])
}

// Render returns lines as a terminal takes them.
func (t *Theme) Render(lines []Line) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		for _, span := range line {
			if span.text != "" {
				out.WriteString(t.around[span.style].before)
				out.WriteString(span.text)
				out.WriteString(t.around[span.style].after)
			}
		}
	}
	return out.String()
}

// styleOfCode maps the sequences of [report.Terminal] to this package's styles.
var styleOfCode = map[string]Style{"1": Strong, "2": Dim, "31": Bad, "32": Good, "33": Warn, "36": Accent}

// Styled reads what a report wrote for a colour terminal, so that it takes on
// the theme. It breaks a line wherever width is full, so that nothing of a long
// command or name is lost.
func Styled(report string, width int) []Line {
	var lines []Line
	style := Plain
	for row := range strings.SplitSeq(ansi.Hardwrap(strings.TrimRight(report, "\n"), width, true), "\n") {
		parts := strings.Split(row, "\x1b[")
		line := style.Text(parts[0])
		for _, part := range parts[1:] {
			code, rest, _ := strings.Cut(part, "m")
			style = style.after(code)
			line = append(line, style.Text(rest)...)
		}
		lines = append(lines, line)
	}
	return lines
}

func (s Style) after(code string) Style {
	switch next := styleOfCode[code]; next {
	case Plain:
		return Plain
	case Strong:
		return s | Strong
	default:
		return s&Strong | next
	}
}
