// Package draw lays out styled text in exact numbers of terminal columns.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/internal/text"
)

// Span is text in one style. It cannot hold a control character.
type Span struct {
	text  string
	style Style
}

// Line is a row of text, or a part of one.
type Line []Span

// Text returns s in this style, with control characters escaped.
func (s Style) Text(plain string) Line {
	if plain == "" {
		return nil
	}
	return Line{{text.Safe(plain), s}}
}

// Textf is Text of a formatted string.
func (s Style) Textf(format string, args ...any) Line { return s.Text(fmt.Sprintf(format, args...)) }

// Wrap breaks plain text into lines of at most width columns. Continued
// lines keep the indentation of the first.
func (s Style) Wrap(plain string, width int) []Line {
	body := strings.TrimLeft(plain, " ")
	indent := len(plain) - len(body)
	if ansi.StringWidth(plain) <= width || indent > width/2 {
		return []Line{s.Text(plain)}
	}
	var lines []Line
	for part := range strings.SplitSeq(ansi.Wrap(text.Safe(body), width-indent, ""), "\n") {
		lines = append(lines, Join(Space(indent), s.Text(part)))
	}
	return lines
}

// Space returns n blank columns.
func Space(n int) Line { return Plain.Text(strings.Repeat(" ", max(n, 0))) }

// If returns l, or nothing unless shown is true.
func If(shown bool, l Line) Line {
	if shown {
		return l
	}
	return nil
}

// Join puts parts side by side.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Separated joins the parts that are not empty.
func Separated(separator Line, parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if len(joined) > 0 && len(part) > 0 {
			joined = append(joined, separator...)
		}
		joined = append(joined, part...)
	}
	return joined
}

// Ends puts left and right at the two ends of a line. Left gives way.
func Ends(left, right Line, width int) Line {
	if len(right) == 0 {
		return left.Fit(width)
	}
	return Join(left.Fit(width-right.Width()-1), Space(1), right).Fit(width)
}

func (l Line) String() string {
	var plain strings.Builder
	for _, span := range l {
		plain.WriteString(span.text)
	}
	return plain.String()
}

// Width returns the columns that l takes.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += ansi.StringWidth(span.text)
	}
	return width
}

// Cut shortens l to at most width columns, marking the cut.
func (l Line) Cut(width int) Line {
	if width <= 0 {
		return nil
	}
	if l.Width() <= width {
		return l
	}
	var cut Line
	for _, span := range l {
		taken := ansi.StringWidth(span.text)
		if taken >= width {
			return append(cut, Span{ansi.Truncate(span.text, width-1, "") + "…", span.style})
		}
		cut, width = append(cut, span), width-taken
	}
	return cut
}

// Wrap breaks l into lines of at most width columns, at spaces where it can.
func (l Line) Wrap(width int) (lines []Line) {
	if width < 2 || l.Width() <= width {
		return []Line{l}
	}
	plain := l.String()
	for from := 0; from < len(plain); {
		to := from + len(ansi.Truncate(plain[from:], width, ""))
		if to < len(plain) {
			if space := strings.LastIndexByte(plain[from:to+1], ' '); space > 0 {
				to = from + space
			}
		}
		lines = append(lines, l.between(from, to))
		from = len(plain) - len(strings.TrimLeft(plain[max(to, from+1):], " "))
	}
	return lines
}

// between returns the part of l between two offsets in its text.
func (l Line) between(from, to int) (part Line) {
	for _, span := range l {
		if start, end := max(from, 0), min(to, len(span.text)); start < end {
			part = append(part, Span{span.text[start:end], span.style})
		}
		from, to = from-len(span.text), to-len(span.text)
	}
	return part
}

// Fit cuts or pads l to exactly width columns.
func (l Line) Fit(width int) Line {
	l = l.Cut(width)
	return Join(l, Space(width-l.Width()))
}

// fitRight is Fit with the padding on the left.
func (l Line) fitRight(width int) Line {
	l = l.Cut(width)
	return Join(Space(width-l.Width()), l)
}

// With returns l with an attribute, such as Strong or Selected, added throughout.
func (l Line) With(attribute Style) Line {
	marked := slices.Clone(l)
	for i := range marked {
		marked[i].style |= attribute
	}
	return marked
}

// Muted returns l with its plain text dimmed.
func (l Line) Muted() Line {
	muted := slices.Clone(l)
	for i := range muted {
		if muted[i].style == Plain {
			muted[i].style = Dim
		}
	}
	return muted
}

// Highlight marks where any of the lower-case words occur within a span.
func (l Line) Highlight(words []string) Line {
	for _, word := range words {
		var marked Line
		for _, span := range l {
			marked = append(marked, span.highlight(word)...)
		}
		l = marked
	}
	return l
}

func (s Span) highlight(word string) Line {
	lower := strings.ToLower(s.text)
	at := strings.Index(lower, word)
	// Where lower case has another length, its offsets do not apply.
	if at < 0 || len(lower) != len(s.text) {
		return Line{s}
	}
	end := at + len(word)
	return append(Line{{s.text[:at], s.style}, {s.text[at:end], s.style | Found}}, Span{s.text[end:], s.style}.highlight(word)...)
}
