package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

// model is the root of the screens. Only the UI loop touches it: slow work
// gets copies of what it needs, and comes back as an outcome.
type model struct {
	ctx     context.Context
	options Options
	feed    *record.Feed

	timeline *record.Timeline
	// session is nil until the first has loaded.
	session     *record.Session
	breakpoints []seek.Breakpoint
	live        liveness
	bookmarks   []bookmark
	copies      []copied

	lineage

	overview *overview
	stepper  *stepper
	// stack holds the screens that esc goes back through, the overview first.
	stack []*screen

	prompt  *prompt
	entered map[string][]string
	query   step.Query
	notice  notice
	work    work
	looked  lookedAt
	display display

	width, height int
	background    draw.Background
	theme         *draw.Theme
	// commands collects what the present message starts.
	commands []tea.Cmd
	// failure is why the program ended by itself.
	failure error
}

// screen is a board of panes with its own keys.
type screen struct {
	board *pane.Board
	// name heads the screen's keys in the help.
	name     string
	layout   func(area draw.Rect) []pane.Slot
	heading  func(width int) draw.Line
	bindings []binding
	// lists holds the panes that a command lets fill the screen.
	lists map[string]pane.Pane
	// at is the step that the screen shows or was opened from.
	at *pane.Position
	// subject is what the screen is about, if it is about one object.
	subject pane.Target
	// stop ends the screen's background work, if it has any.
	stop context.CancelFunc
}

// single returns a screen of one pane.
func single(name string, p pane.Pane, at *pane.Position, heading func(width int) draw.Line) *screen {
	layout := func(area draw.Rect) []pane.Slot { return []pane.Slot{pane.In(area, p)} }
	return &screen{board: pane.NewBoard(p), name: name, layout: layout, heading: heading, at: at}
}

// togglePage opens a screen of text, or closes it if it is on top.
func (m *model) togglePage(name, heading string, write func(width int) []draw.Line) {
	if m.top().name == name {
		m.pop()
		return
	}
	page := &pane.Text{Name: name}
	page.Show(write)
	m.push(single(name, page, m.top().at, func(int) draw.Line { return draw.Dim.Text(heading) }))
}

func newModel(ctx context.Context, history trace.History, o Options) (*model, error) {
	breakpoints, err := o.breakpoints()
	if err != nil {
		return nil, err
	}
	m := modelOf(ctx, record.NewFeed(history, o.Live), o)
	m.breakpoints = breakpoints
	return m, nil
}

func modelOf(ctx context.Context, feed *record.Feed, o Options) *model {
	m := &model{
		ctx: ctx, options: o, feed: feed, timeline: feed.Timeline(),
		entered: map[string][]string{}, theme: draw.NewTheme(draw.Unasked),
	}
	m.overview, m.stepper = newOverview(m), newStepper(m)
	m.stack = []*screen{m.overview.screen}
	return m
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	ctx, options, feed := m.ctx, m.options, m.feed
	m.commands = append(m.commands, tea.RequestBackgroundColor, func() tea.Msg {
		options.supply(ctx, feed)
		return nil
	})
	m.watchTimeline()
	m.overview.watchCaptions(0)
	m.openFirst()
	return m.started()
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	front := m.front()
	switch msg := msg.(type) {
	case outcome:
		msg()
	case tea.KeyPressMsg:
		front.receive(msg)
	case tea.PasteMsg:
		if front.prompt != nil {
			front.edit(msg)
		}
	case tea.MouseMsg:
		front.point(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		if msg.Profile <= colorprofile.ASCII {
			m.paint(draw.Colourless)
		} else if msg.Profile == colorprofile.ANSI {
			m.paint(draw.Sixteen)
		}
	case tea.BackgroundColorMsg:
		if msg.IsDark() {
			m.paint(draw.Dark)
		} else {
			m.paint(draw.Light)
		}
	}
	m.front().refreshDisplay()
	m.shareTerminal()
	return m, m.started()
}

// paint changes the theme, unless the terminal is known to lack the colours.
func (m *model) paint(background draw.Background) {
	if m.background != draw.Colourless && m.background != draw.Sixteen {
		m.background, m.theme = background, draw.NewTheme(background)
	}
}

func (m *model) started() tea.Cmd {
	var commands []tea.Cmd
	for ; m != nil; m = m.shoot {
		commands, m.commands = append(commands, m.commands...), nil
	}
	return tea.Batch(commands...)
}

func (m *model) quit() { m.commands = append(m.commands, tea.Quit) }

func (m *model) top() *screen { return m.stack[len(m.stack)-1] }

// push shows a screen. For one that is already in the stack, it goes back.
func (m *model) push(s *screen) {
	if !slices.Contains(m.stack, s) {
		m.stack = append(m.stack, s)
	}
	for m.top() != s {
		m.pop()
	}
}

func (m *model) pop() {
	if stop := m.top().stop; stop != nil {
		stop()
	}
	m.stack = m.stack[:len(m.stack)-1]
}

// back undoes one thing: a filter, a zoom, a change of focus, or a screen.
func (m *model) back() {
	if list, ok := m.top().board.Focused().(filterable); ok && list.Filter(nil) {
		return
	}
	if m.top().board.Back() {
		return
	}
	if len(m.query) > 0 && m.highlight(nil) {
		return
	}
	if m.atFoot() {
		m.leave()
	} else if len(m.stack) > 1 {
		m.pop()
	}
	// The stepper may have been on the other side, and commands are about the session that the top line names.
	if top := m.top(); top.name == diffScreen {
		m.show(top.at.Session)
	}
}

const wheelRows = 3

func (m *model) point(msg tea.MouseMsg) {
	mouse := msg.Mouse()
	p, line := m.top().board.At(mouse.X, mouse.Y)
	if p == nil || m.work.busy() || m.prompt != nil {
		return
	}
	_, clicked := msg.(tea.MouseClickMsg)
	switch {
	case mouse.Button == tea.MouseWheelUp:
		p.Scroll(-wheelRows)
	case mouse.Button == tea.MouseWheelDown:
		p.Scroll(wheelRows)
	case mouse.Button == tea.MouseLeft && clicked:
		p.Click(line)
	default:
		return
	}
	m.top().board.Focus(p)
	m.notice = notice{}
}
