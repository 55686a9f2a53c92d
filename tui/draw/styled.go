package draw

import "strings"

// styleOfCode maps the sequences of [report.Terminal] to this package's styles.
var styleOfCode = map[string]Style{"1": Strong, "2": Dim, "31": Bad, "32": Good, "33": Warn, "36": Accent}

// Styled reads what a report wrote for a colour terminal, so that it takes on
// the theme.
func Styled(report string) []Line {
	var lines []Line
	style := Plain
	for row := range strings.SplitSeq(strings.TrimRight(report, "\n"), "\n") {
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
