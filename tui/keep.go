package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// Reopening says how another command can open the sessions that are shown.
type Reopening struct {
	// Source holds the flags of replay that name them, and no credential. It is nil if none do.
	Source []string
	// Fleeting, if set, is a sentence on why they may not be there for long.
	Fleeting string
}

// A copied is a range of sessions that :save has put in a folder.
type copied struct {
	first, last record.Ref
	dir         string
}

// saving is held while files are written, so that the program does not end before they are whole or gone.
var saving sync.Mutex

const saveUsage = "DIR [FROM [TO]] [--redact]"

type saveRequest struct {
	dir string
	trace.Range
	redact bool
}

func parseSave(args string) (r saveRequest, err error) {
	words := strings.Fields(args)
	// A folder with spaces in its name is quoted.
	if args != "" && strings.ContainsRune(`'"`, rune(args[0])) {
		if dir, rest, closed := strings.Cut(args[1:], args[:1]); closed {
			words = append([]string{dir}, strings.Fields(rest)...)
		}
	}
	r.redact = slices.Contains(words, "--redact")
	words = slices.DeleteFunc(words, func(word string) bool { return word == "--redact" })
	if len(words) == 0 || len(words) > 3 || strings.HasPrefix(words[0], "-") {
		return r, errors.New("write :save " + saveUsage)
	}
	for i, bound := range []*uint64{&r.From, &r.To}[:len(words)-1] {
		if *bound, err = strconv.ParseUint(words[i+1], 10, 64); err != nil || *bound == 0 {
			return r, fmt.Errorf("%q is not a session's number; write :save %s", words[i+1], saveUsage)
		}
	}
	if r.To != 0 && r.From > r.To {
		return r, fmt.Errorf("session %d is after session %d", r.From, r.To)
	}
	r.dir = words[0]
	if rest, inHome := strings.CutPrefix(r.dir, "~/"); inHome {
		r.dir, err = os.UserHomeDir()
		r.dir = filepath.Join(r.dir, rest)
	}
	return r, err
}

// saveCommand copies sessions of the log that is on the screen.
func (m *model) saveCommand(_, args string) {
	request, err := parseSave(args)
	if err != nil {
		m.warn("%s", sentence(err))
		return
	}
	here := m.top().at.Session
	history, log := here.History(), here.Ref.Log
	m.await("Saving in "+text.Safe(request.dir), func(ctx context.Context) outcome {
		saving.Lock()
		defer saving.Unlock()
		list := trace.NewList(history, here.Session.Origin, request.Range)
		saved, err := rerun.Save(ctx, request.dir, history, list, rerun.SaveOptions{Redact: request.redact})
		return func() { m.saved(request, log, saved, err) }
	})
}

func (m *model) saved(request saveRequest, log int, saved trace.Saved, err error) {
	switch words := report.Saved(saved, request.dir, request.redact); {
	case err != nil:
		m.warn("Nothing was saved: %v.", err)
	case saved.Lost > 0:
		m.warn("%s %s could not be read.", words, text.Count(saved.Lost, "other session"))
	case request.redact:
		m.say("%s", words)
	default:
		m.say("%s Y copies the command that opens a step of it.", words)
		if dir, err := filepath.Abs(request.dir); err == nil {
			m.copies = append(m.copies, copied{record.Ref{Log: log, ID: saved.First}, record.Ref{Log: log, ID: saved.Last}, dir})
		}
	}
}

// reopening prefers a copy, which lasts.
func (m *model) reopening(r record.Ref) Reopening {
	for _, c := range slices.Backward(m.copies) {
		if c.first.Compare(r) <= 0 && r.Compare(c.last) <= 0 {
			return Reopening{Source: []string{"--trace", c.dir}}
		}
	}
	// A new leader has given an earlier one's numbers to other sessions.
	if latest, _ := m.timeline.Latest(); latest.Log != r.Log {
		return Reopening{}
	}
	return m.options.Reopening
}

// copyReopening puts on the clipboard the command that opens what is on the screen.
func (m *model) copyReopening() {
	at := m.top().at
	reopening := m.reopening(at.Ref)
	if reopening.Source == nil {
		m.warn("No command opens this session again. Keep it with :save DIR, then press Y.")
		return
	}
	args := slices.Concat([]string{"kubectl", "vcdebug", "replay"}, reopening.Source, []string{"--session", fmt.Sprint(at.Ref.ID)})
	if at.Has(at.Step) {
		args = append(args, "--step", strconv.Itoa(at.Step+1))
	}
	command := text.Safe(text.Command(args...))
	m.commands = append(m.commands, tea.SetClipboard(command))
	if reopening.Fleeting == "" {
		m.say("Copied: %s", command)
	} else {
		m.warn("%s :save DIR keeps it. Copied: %s", reopening.Fleeting, command)
	}
}

// openStep goes to the step that the options name, which means nothing in another session.
func (m *model) openStep() {
	if id := m.options.Session; id != 0 && id != m.session.Ref.ID {
		m.warn("Session %d cannot be opened, so this is session %d.", id, m.session.Ref.ID)
		return
	}
	m.stepCommand("", strconv.Itoa(m.options.Step))
}
