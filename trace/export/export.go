// Package export writes recorded sessions for other programs: as JSON Lines,
// and in Chrome's trace format, which Perfetto opens.
package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Export writes the sessions of a list.
type Export struct {
	History trace.History
	List    *trace.List
	// Selection picks each session's events.
	Selection trace.Selection
	// Tables adds every node's row to each filter event.
	Tables bool

	// Writing sets the rest. Lost counts the sessions that could not be read, and
	// Skipped is set if a later release recorded more than was written.
	Lost    int
	Skipped bool
}

// A format writes what an Export reads.
type format interface {
	session(s *trace.Session, summary trace.Summary, events iter.Seq[Event], results []trace.Result)
	note(n trace.Note)
}

// run passes every readable session to f.
func (x *Export) run(f format, out *stream) error {
	for summary, note := range x.List.All() {
		if note != nil {
			f.note(*note)
			x.Skipped = x.Skipped || note.Kind == trace.NoteSkipped
			continue
		}
		s, err := x.History.Events(summary.ID)
		if trace.IsLost(err) {
			x.Lost++
			continue
		}
		results, resultsErr := x.History.Results(summary.ID)
		if trace.IsLost(resultsErr) {
			resultsErr = nil // The history's Damage tells of it.
		}
		if err := cmp.Or(err, resultsErr, out.err); err != nil {
			return err
		}
		x.Skipped = x.Skipped || len(s.Skipped) > 0 || slices.ContainsFunc(results, func(r trace.Result) bool { return r.Skipped })
		f.session(s, *summary, Events(s, x.Selection.Events(s), x.Tables), results)
	}
	return out.err
}

// A stream writes JSON values a line at a time, and keeps its first error.
type stream struct {
	to  io.Writer
	err error
}

func (s *stream) line(before string, value any, after string) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	s.err = cmp.Or(s.err, encoder.Encode(value))
	s.write(before + string(text.SafeJSON(bytes.TrimSpace(line.Bytes()))) + after)
}

func (s *stream) write(data string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.to, data)
	}
}

// WriteLines writes JSON Lines: an object for each session, event, result and
// note, told apart by "type".
func (x *Export) WriteLines(w io.Writer) error {
	l := &lines{stream{to: w}}
	return x.run(l, &l.stream)
}

type lines struct{ stream }

type lineHead struct {
	Type    string `json:"type"`
	Session uint64 `json:"session,omitempty"`
}

func (l *lines) session(s *trace.Session, summary trace.Summary, events iter.Seq[Event], results []trace.Result) {
	l.line("", struct {
		lineHead
		Summary     trace.Summary      `json:"summary"`
		Skipped     []string           `json:"skipped,omitempty"`
		Comparisons []trace.Comparison `json:"comparisons,omitempty"`
	}{lineHead{"session", summary.ID}, summary, s.Skipped, s.Comparisons}, "\n")
	for event := range events {
		l.line("", struct {
			lineHead
			Event
		}{lineHead{"event", summary.ID}, event}, "\n")
	}
	for _, r := range results {
		l.line("", struct {
			Type string `json:"type"`
			trace.Result
		}{"result", r}, "\n")
	}
}

func (l *lines) note(n trace.Note) {
	l.line("", struct {
		Type string `json:"type"`
		trace.Note
		Missing uint64 `json:"missing"` // Even if it is 0.
	}{"note", n, n.Missing}, "\n")
}
