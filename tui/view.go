package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace/narrate"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

const (
	leastWidth, leastHeight = 40, 16
	headerLines             = 2
	mostNoticeLines         = 4
)

// notice stands in for the hints until the next key.
type notice struct {
	text  string
	style draw.Style
}

func (m *model) say(format string, args ...any) {
	m.notice = notice{fmt.Sprintf(format, args...), draw.Plain}
}

func (m *model) warn(format string, args ...any) {
	m.notice = notice{fmt.Sprintf(format, args...), draw.Warn}
}

// sentence words an error as a notice.
func sentence(err error) string {
	message := strings.Join(strings.Fields(err.Error()), " ")
	first, size := utf8.DecodeRuneInString(message)
	message = string(unicode.ToUpper(first)) + message[size:]
	if strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}

// View implements [tea.Model].
func (m *model) View() tea.View {
	m = m.front()
	view := tea.NewView(m.theme.Render(m.lines()))
	view.AltScreen, view.MouseMode = true, tea.MouseModeCellMotion
	if m.prompt != nil {
		_, column := m.prompt.line(m.width)
		view.Cursor = tea.NewCursor(column, m.height-1)
	}
	return view
}

func (m *model) lines() []draw.Line {
	if m.width < leastWidth || m.height < leastHeight {
		return draw.Plain.Wrap(fmt.Sprintf("vcdebug needs %d×%d or more. q quits.", leastWidth, leastHeight), max(m.width, 1))
	}
	lines, values := make([]draw.Line, m.height), m.displayLines()
	lines[0] = draw.Ends(m.title(), m.badges(), m.width)
	if m.session == nil {
		lines[1] = draw.Bad.Text(" " + m.timeline.Lost).Cut(m.width)
	} else {
		s, area := m.top(), draw.Rect{Y: headerLines, Width: m.width, Height: m.height - headerLines - len(values) - 1}
		lines[1] = draw.Join(draw.Space(1), s.heading(m.width-1)).Cut(m.width)
		copy(lines[headerLines:], s.board.Draw(area, s.layout(area)))
	}
	footer := slices.Concat(values, m.footer())
	copy(lines[m.height-len(footer):], footer)
	return lines
}

func (m *model) title() draw.Line {
	name := (draw.Accent | draw.Badge).Text(" vcdebug ")
	if m.session == nil {
		return name
	}
	at := m.top().at
	session := draw.Strong.Textf("session %d", at.Ref.ID)
	if latest, _ := m.timeline.Latest(); latest.Log == at.Ref.Log {
		session = draw.Join(session, draw.Dim.Textf(" of %d", max(latest.ID, at.Ref.ID)))
	} else {
		session = draw.Join(session, draw.Dim.Text(" of an earlier log"))
	}
	clock := draw.Dim.Text(at.Session.Session.Input.Now.UTC().Format(time.DateTime) + " UTC")
	return draw.Join(name, draw.Space(1), draw.Separated(draw.Dim.Text(" · "), session, m.provenance(at), clock))
}

// provenance says in a word whose decisions these are.
func (m *model) provenance(at *pane.Position) draw.Line {
	if descent := m.descent(at.Session.Session); descent != nil {
		return descent
	}
	switch s := at.Session.Session; {
	case s.Synthetic != "":
		return draw.Warn.Text(narrate.Synthetic(s.Synthetic))
	case s.Origin.Kind == cluster.FromScheduler:
		return draw.Plain.Text("recorded")
	case s.Origin.Kind == cluster.FromShadow:
		return draw.Plain.Text("a shadow's")
	case s.Origin.Kind == cluster.FromProcess:
		return draw.Plain.Text("captured")
	case at.Ref.ID > 1 && !m.options.Live:
		return draw.Plain.Text("simulated")
	}
	return draw.Plain.Text("re-run locally")
}

func (m *model) badges() draw.Line {
	var breakpoints, state draw.Line
	if n := len(m.breakpoints); n > 0 {
		breakpoints = draw.Join(draw.Bad.Text("●"), draw.Dim.Textf(" %d ", n))
		if m.width >= wideFrom {
			breakpoints = draw.Join(draw.Bad.Text("● "), draw.Dim.Text(text.Count(n, "breakpoint")+" "))
		}
	}
	damage := draw.If(m.timeline.Damage != "", (draw.Warn | draw.Badge).Text(" DAMAGED "))
	switch {
	case !m.options.Live:
	case m.timeline.Complete:
		state = (draw.Bad | draw.Badge).Text(" ENDED ")
	case m.timeline.Lost != "":
		state = (draw.Bad | draw.Badge).Text(" RECONNECTING ")
	case m.live.following && len(m.stack) == 1:
		state = (draw.Good | draw.Badge).Text(" LIVE ")
	case m.session != nil:
		state = (draw.Warn | draw.Badge).Text(" HELD ")
	}
	return draw.Separated(draw.Space(1), m.comparedBadge(), breakpoints, damage, state)
}

func (m *model) footer() []draw.Line {
	switch {
	case m.prompt != nil:
		line, _ := m.prompt.line(m.width)
		return []draw.Line{line}
	case m.session == nil:
		return []draw.Line{draw.Join(draw.Plain.Text(" "+m.work.label+"…  "), hint("q", "quit"))}
	case m.work.busy():
		return []draw.Line{draw.Join(draw.Plain.Text(" "+m.work.label+"…  "), hint("esc", "cancel")).Cut(m.width)}
	case m.notice.text != "":
		return lists.First(m.notice.style.Wrap(" "+m.notice.text, m.width), mostNoticeLines)
	}
	return []draw.Line{m.hints()}
}

// hints lists as many keys as fit, and always the ways to help and out.
func (m *model) hints() draw.Line {
	gap := draw.Space(2)
	way := hint("esc", "back")
	if len(m.stack) == 1 {
		way = hint("q", "quit")
	}
	if m.atFoot() && !m.twin {
		way = hint("esc", "leave branch")
	}
	last := draw.Join(hint("?", "help"), gap, way, draw.Space(1))
	common := m.commonKeys()
	// Catching up comes first: it is the way out of a held view.
	all := slices.Concat(common[:1], m.top().bindings, common[1:])
	shown, room := make([]draw.Line, len(all)), m.width-last.Width()-1
	for _, first := range [...]bool{true, false} {
		for i, b := range all {
			next := draw.Join(hint(b.name(), b.hint), gap)
			if b.hint != "" && m.hintedFirst(b) == first && next.Width() <= room {
				shown[i], room = next, room-next.Width()
			}
		}
	}
	return draw.Join(draw.Join(draw.Space(1), draw.Join(shown...)).Fit(m.width-last.Width()), last)
}

// hintedFirst picks the keys that the stepper shows at 80 columns, even when it is held.
func (m *model) hintedFirst(b binding) bool {
	return m.top() != m.stepper.screen || slices.Contains([]string{"f", "n N", "s S", "c C", "t", "/"}, b.keys)
}

func hint(key, meaning string) draw.Line {
	return draw.Join((draw.Accent | draw.Strong).Text(key), draw.Dim.Text(" "+meaning))
}
