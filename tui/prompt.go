package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/tui/draw"
)

// prompt is a line being typed after / or :.
type prompt struct {
	sign  string
	input textinput.Model
	// recalled counts how far back in the entered lines the arrows have gone.
	recalled int

	// changed is called with each new text, and with none if esc is pressed.
	changed func(text string)
	submit  func(text string)
	// complete returns what may follow the text. It is optional, as is changed.
	complete func(text string) string
}

func (m *model) ask(p *prompt) {
	p.input = textinput.New()
	p.input.SetVirtualCursor(false)
	// The terminal pastes; the widget's own key would run a clipboard program.
	p.input.KeyMap.Paste.SetEnabled(false)
	p.input.Focus()
	m.prompt = p
}

func (m *model) typeKey(key tea.KeyPressMsg) {
	p := m.prompt
	switch name, typed := key.String(), p.input.Value(); {
	case name == "esc", name == "backspace" && typed == "":
		p.set("")
		m.prompt = nil
	case name == "enter":
		if typed != "" {
			m.entered[p.sign] = slices.Compact(append(m.entered[p.sign], typed))
		}
		m.prompt = nil
		p.submit(typed)
	case name == "tab":
		p.set(typed + p.suggestion())
	case name == "up":
		p.recall(m.entered[p.sign], 1)
	case name == "down":
		p.recall(m.entered[p.sign], -1)
	default:
		m.edit(key)
	}
}

func (m *model) edit(msg tea.Msg) {
	p := m.prompt
	p.input, _ = p.input.Update(msg)
	if p.changed != nil {
		p.changed(p.input.Value())
	}
}

func (p *prompt) set(text string) {
	p.input.SetValue(text)
	p.input.CursorEnd()
	if p.changed != nil {
		p.changed(text)
	}
}

func (p *prompt) recall(entered []string, by int) {
	p.recalled = max(0, min(p.recalled+by, len(entered)))
	if p.recalled == 0 {
		p.set("")
		return
	}
	p.set(entered[len(entered)-p.recalled])
}

func (p *prompt) suggestion() string {
	if p.complete == nil {
		return ""
	}
	return p.complete(p.input.Value())
}

// line draws the prompt, scrolled so that the cursor's column is within width.
func (p *prompt) line(width int) (line draw.Line, cursor int) {
	typed := []rune(p.input.Value())
	before, after := typed[:p.input.Position()], typed[p.input.Position():]
	before = before[max(0, len(before)-width):]
	sign := (draw.Accent | draw.Strong).Text(" " + p.sign)
	for len(before) > 0 && sign.Width()+draw.Plain.Text(string(before)).Width() >= width {
		before = before[1:]
	}
	line = draw.Join(sign, draw.Plain.Text(string(before)))
	return draw.Join(line, draw.Plain.Text(string(after)), draw.Dim.Text(p.suggestion())).Cut(width), line.Width()
}

// completion returns the rest of the first candidate that begins with word.
func completion(word string, candidates ...string) string {
	for _, candidate := range candidates {
		if rest, ok := strings.CutPrefix(candidate, word); ok && word != "" {
			return rest
		}
	}
	return ""
}
