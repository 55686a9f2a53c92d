package export

import (
	"cmp"
	"errors"
	"io"
	"math"
	"reflect"

	"github.com/vcdebug/vcdebug/trace"
)

// Export writes the sessions of a list for other programs.
type Export struct {
	History trace.History
	List    *List
	// Selection picks each session's events.
	Selection Selection
	// Tables adds every node's row to each filter event.
	Tables bool
}

// A format writes what an Export reads.
type format interface {
	session(s *trace.Session, summary trace.Summary, events []int, results []trace.Result)
	note(n trace.Note)
}

// run passes every readable session to f, and returns how many were not.
func (x *Export) run(f format, out *stream) (lost int, err error) {
	notes := x.List.Notes
	writeNotesBefore := func(id uint64) {
		for ; len(notes) > 0 && notes[0].After < id; notes = notes[1:] {
			f.note(notes[0])
		}
	}
	for _, summary := range x.List.Sessions {
		writeNotesBefore(summary.ID)
		s, err := x.History.Events(summary.ID)
		if gone(err) {
			lost++
			continue
		}
		results, resultsErr := x.History.Results(summary.ID)
		if gone(resultsErr) {
			resultsErr = nil // The history's Damage tells of it.
		}
		if err := cmp.Or(err, resultsErr, out.err); err != nil {
			return lost, err
		}
		f.session(s, summary, x.Selection.Events(s), results)
	}
	writeNotesBefore(math.MaxUint64)
	return lost, out.err
}

func gone(err error) bool {
	return errors.Is(err, trace.ErrNoSession) || errors.As(err, new(trace.Damage))
}

// A stream writes JSON objects one at a time, and keeps its first error.
type stream struct {
	jsonWriter
	to io.Writer
}

func (s *stream) object(before, after string, members func()) {
	s.bytes = append(s.bytes[:0], before...)
	s.begin('{')
	members()
	s.end('}')
	s.write(append(s.bytes, after...))
}

func (s *stream) write(data []byte) {
	if s.err == nil {
		_, s.err = s.to.Write(data)
	}
}

// WriteLines writes JSON Lines: an object for each session, event, result and
// note, told apart by "type". It returns how many sessions could not be read.
func (x *Export) WriteLines(w io.Writer) (lost int, err error) {
	l := &lines{stream: stream{to: w}, tables: x.Tables}
	return x.run(l, &l.stream)
}

type lines struct {
	stream
	tables bool
}

func (l *lines) line(kind string, members func()) {
	l.object("", "\n", func() {
		l.member("type", kind)
		members()
	})
}

func (l *lines) session(s *trace.Session, summary trace.Summary, events []int, results []trace.Result) {
	l.line("session", func() {
		l.member("session", summary.ID)
		l.field("summary", summary)
	})
	parents := parentsOf(s)
	for _, i := range events {
		l.line("event", func() {
			l.member("session", summary.ID)
			l.event(s, i, parents[i], l.tables)
		})
	}
	for _, r := range results {
		l.line("result", func() { l.fields(reflect.ValueOf(r)) })
	}
}

func (l *lines) note(n trace.Note) { l.line("note", func() { l.fields(reflect.ValueOf(n)) }) }
