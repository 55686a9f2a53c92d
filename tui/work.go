package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// An outcome is what slow work has the UI loop do once it is done.
type outcome func()

// work is the slow move that the user waits for, if any. Keys typed meanwhile
// apply to where it ends, as in a debugger.
type work struct {
	label  string
	cancel context.CancelFunc
	keys   []tea.KeyPressMsg
}

// maxKeysAhead bounds how far a held key runs on after its release.
const maxKeysAhead = 128

func (w *work) busy() bool { return w.cancel != nil }

// spawn runs slow off the UI loop. Its outcome is dropped if ctx has ended.
func (m *model) spawn(ctx context.Context, slow func() outcome) {
	m.commands = append(m.commands, func() tea.Msg {
		done := slow()
		return outcome(func() {
			if ctx.Err() == nil {
				done()
			}
		})
	})
}

// await is spawn for a move: it holds keys back, and esc cancels it.
func (m *model) await(label string, slow func(ctx context.Context) outcome) {
	ctx, cancel := context.WithCancel(m.ctx)
	m.work.label, m.work.cancel = label, cancel
	m.spawn(ctx, func() outcome {
		done := slow(ctx)
		return func() {
			cancel()
			m.work.cancel = nil
			done()
			m.catchUpOnKeys()
		}
	})
}

func (m *model) catchUpOnKeys() {
	for len(m.work.keys) > 0 && !m.work.busy() {
		key := m.work.keys[0]
		m.work.keys = m.work.keys[1:]
		m.front().receive(key)
	}
}

func (m *model) receive(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "ctrl+c":
		m.quit()
	case !m.work.busy():
		m.press(key)
	// After other keys, a q may be part of a command.
	case name == "q" && len(m.work.keys) == 0:
		m.quit()
	case name == "esc" && m.session != nil:
		m.work.cancel()
		m.work = work{}
		m.say("Cancelled.")
	case len(m.work.keys) < maxKeysAhead:
		m.work.keys = append(m.work.keys, key)
	}
}
