package tui

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// A driver is Bubble Tea's loop without a terminal: commands run in the
// background, and their messages are taken in only on request.
type driver struct {
	*model
	tb       testing.TB
	messages chan tea.Msg
}

func drive(tb testing.TB, history trace.History, o Options, width, height int) *driver {
	ctx, cancel := context.WithCancel(tb.Context())
	tb.Cleanup(cancel)
	m, err := newModel(ctx, history, o)
	if err != nil {
		tb.Fatal(err)
	}
	d := &driver{m, tb, make(chan tea.Msg)}
	d.start(m.Init())
	d.send(tea.WindowSizeMsg{Width: width, Height: height})
	d.until(func() bool { return m.failure != nil || m.session != nil && !m.work.busy() && !m.overview.diagnosing })
	return d
}

func (d *driver) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		msg := cmd()
		select {
		case d.messages <- msg:
		case <-d.ctx.Done():
		}
	}()
}

func (d *driver) send(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			d.start(cmd)
		}
		return
	}
	_, cmd := d.Update(msg)
	d.start(cmd)
}

func (d *driver) until(done func() bool) {
	d.tb.Helper()
	for deadline := time.After(time.Minute); !done(); {
		select {
		case msg := <-d.messages:
			d.send(msg)
		case <-deadline:
			d.tb.Fatalf("still waiting, at\n%s", d.text())
		}
	}
}

func (d *driver) settle() { d.until(func() bool { return !d.front().work.busy() }) }

var keyCodes = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace,
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
}

// hit presses a named key or types text, and waits for nothing.
func (d *driver) hit(key string) {
	if code, named := keyCodes[key]; named {
		d.send(tea.KeyPressMsg{Code: code})
		return
	}
	for _, letter := range key {
		d.send(tea.KeyPressMsg{Code: letter, Text: string(letter)})
	}
}

// keys is hit for each key, waiting for the moves that they start.
func (d *driver) keys(keys ...string) {
	for _, key := range keys {
		d.hit(key)
		d.settle()
	}
}

func (d *driver) text() string {
	var screen strings.Builder
	for _, line := range d.front().lines() {
		screen.WriteString(line.String() + "\n")
	}
	return screen.String()
}

func (d *driver) shows(text string) bool {
	return strings.Contains(strings.Join(strings.Fields(d.text()), " "), text)
}

// sees waits for a screen with all the texts. Spaces between words count as one.
func (d *driver) sees(texts ...string) {
	d.tb.Helper()
	d.until(func() bool { return !slices.ContainsFunc(texts, func(text string) bool { return !d.shows(text) }) })
}

// simulate returns up to a number of sessions of a cluster.
func simulate(tb testing.TB, in cluster.Input, o scheduler.Options, most int) []*trace.Session {
	first, err := scheduler.Prepare(in)
	if err != nil {
		tb.Fatal(err)
	}
	var sessions []*trace.Session
	for sim := simulation.Start(first); len(sessions) < most && !sim.Settled(); {
		sessions = append(sessions, sim.Step(o).Session)
	}
	return sessions
}
