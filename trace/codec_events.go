package trace

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// EncodeEvents returns a session's Events, and all that they refer to, as a
// log stores them, or nil if a log would refuse them. Equal events give equal bytes.
func EncodeEvents(s *Session) []byte {
	message, err := eventsMessage(s)
	if err != nil {
		return nil
	}
	return compress(message)
}

// FirstDifference returns the index of the first event that differs between two
// sessions, which is the length of one that ends early, or -1 if none does.
func FirstDifference(a, b *Session) int {
	differ := func(last int) bool {
		upToLast := func(s *Session) ([]byte, error) {
			return eventsMessage(&Session{Events: lists.First(s.Events, last+1), Nodes: s.Nodes, Refusals: s.Refusals})
		}
		ours, ourErr := upToLast(a)
		theirs, theirErr := upToLast(b)
		return ourErr != nil || theirErr != nil || !bytes.Equal(ours, theirs)
	}
	if !differ(max(len(a.Events), len(b.Events))) {
		return -1
	}
	return sort.Search(min(len(a.Events), len(b.Events)), differ)
}

func eventsMessage(s *Session) ([]byte, error) {
	c := eventsCoder(s)
	return c.Message(), c.Finish()
}

// eventsCoder has encoded all that decides whether a session repeats another.
func eventsCoder(s *Session) *wire.Coder {
	c := new(wire.Coder)
	c.Expect(estimate(s))
	codeEvents(c, s)
	return c
}

func codeSpans(c *wire.Coder, s *Session) {
	wire.List(c.Extension(extensionTimes), &s.Timing.Spans, func(c *wire.Coder, span *Span) {
		wire.Int(c, &span.Start)
		wire.Int(c, &span.Length)
	})
}

// estimate counts roughly the integers and the floats of a session's events.
func estimate(s *Session) (integers, floats int) {
	for i := range s.Events {
		switch d := s.Events[i].Detail.(type) {
		case *Filter:
			integers, floats = integers+2*len(d.Rows.Nodes), floats+len(d.Rows.Scores)
		case *Attempt:
			integers += 8 * len(d.Candidates)
		}
	}
	return integers + 16*len(s.Events), floats + 2*len(s.Events)
}

func decodeEvents(message []byte) (*Session, error) {
	s, c := new(Session), wire.NewDecoder(message)
	codeEvents(c, s)
	codeSpans(c, s)
	if err := c.Finish(); err != nil {
		return nil, err
	}
	if c.Skipped() || slices.ContainsFunc(s.Events, isLater) {
		s.Skipped = []string{"events or their fields"}
	}
	return s, s.checkTables()
}

// isLater reports whether an event has a value that only a later release defines.
func isLater(e Event) bool {
	later := !e.Kind.Known() || e.Point.isLater() || e.Outcome.isLater() ||
		slices.ContainsFunc(e.Verdicts, func(v Verdict) bool { return v.Outcome.isLater() })
	switch d := e.Detail.(type) {
	case *Registration:
		return later || slices.ContainsFunc(d.Points, Point.isLater)
	case *Filter:
		return later || d.Scope > ScopeSeen
	case *Statement:
		return later || slices.ContainsFunc(d.Operations, func(op Operation) bool { return !op.Kind.Known() })
	}
	return later
}

func (p Point) isLater() bool   { return int(p) >= len(pointNames) }
func (o Outcome) isLater() bool { return int(o) >= len(outcomeNames) }

func codeEvents(c *wire.Coder, s *Session) {
	wire.Bool(c, &s.Abridged)
	wire.Int(c, &s.RowLimit)
	wire.List(c, &s.Nodes, wire.Name)
	wire.List(c, &s.Refusals, func(c *wire.Coder, r *Refusal) { wire.List(c, r, codeReason) })
	previous := new(Event)
	wire.List(c, &s.Events, func(c *wire.Coder, e *Event) {
		codeEvent(c, e, previous)
		previous = e
	})
	wire.List(c.Extension(extensionShadow), &s.Comparisons, codeComparison)
}

func codeEvent(c *wire.Coder, e, previous *Event) {
	wire.Uint(c, &e.Kind)
	wire.Uint(c, &e.Depth)
	wire.Uint(c, &e.Point)
	wire.Uint(c, &e.Outcome)
	codeSubjects(c, e, previous)
	wire.List(c, &e.Verdicts, codeVerdict)
	detailed := e.Detail != nil
	wire.Bool(c, &detailed)
	// A reader without a row for the detail has met a later release's, which lies in an extension.
	switch info := e.Kind.info(); {
	case detailed && info.detail != nil:
		info.detail(c.Extension(info.extension), &e.Detail)
	case detailed && !c.Decoding():
		c.Fail(fmt.Errorf("an event of the kind %q cannot have a %T", e.Kind, e.Detail))
	}
}

// codeSubjects codes a mask of the subjects that differ from the previous
// event's, and then those.
func codeSubjects(c *wire.Coder, e, previous *Event) {
	now := [...]*string{&e.Queue, &e.Job, &e.Pod, &e.Node}
	before := [...]string{previous.Queue, previous.Job, previous.Pod, previous.Node}
	var changed uint8
	for i, subject := range now {
		if *subject != before[i] {
			changed |= 1 << i
		}
	}
	wire.Uint(c, &changed)
	for i, subject := range now {
		if changed&(1<<i) != 0 {
			wire.Name(c, subject)
		} else if c.Decoding() {
			*subject = before[i]
		}
	}
}

func codeVerdict(c *wire.Coder, v *Verdict) {
	wire.Word(c, &v.Plugin)
	wire.Uint(c, &v.Tier)
	wire.Uint(c, &v.Outcome)
	wire.Word(c, &v.Code)
	wire.Word(c, &v.Subject)
	wire.List(c, &v.Limits, codeLimit)
}

func codeLimit(c *wire.Coder, l *Limit) {
	wire.Word(c, &l.Resource)
	for _, term := range [...]*float64{&l.Wanted, &l.Held, &l.Reserved, &l.Elastic, &l.Bound} {
		wire.Float(c, term)
	}
	wire.Word(c, &l.Basis)
}

func codeReason(c *wire.Coder, r *Reason) {
	wire.Word(c, &r.Plugin)
	wire.Word(c, &r.Code)
	wire.Word(c, &r.Subject)
	wire.Bool(c, &r.Resolvable)
}

// checkTables makes sure that every index in a Filter can be followed.
func (s *Session) checkTables() error {
	for i := range s.Events {
		if f, ok := s.Events[i].Detail.(*Filter); ok && !s.sound(f) {
			return fmt.Errorf("the table of event %d does not match the session's nodes, refusals or scorers", i)
		}
	}
	return nil
}

func (s *Session) sound(f *Filter) bool {
	if len(f.Rows.Fits) != len(f.Rows.Nodes) {
		return false
	}
	fitting := 0
	for at, fit := range f.Rows.Fits {
		if !within(f.Rows.Nodes[at], s.Nodes) || fit < FitsLater || fit.Refused() && !within(fit, s.Refusals) {
			return false
		}
		if !fit.Refused() {
			fitting++
		}
	}
	return len(f.Rows.Scores) == fitting*len(f.Scorers) &&
		!slices.ContainsFunc(f.Refused, func(t Tally) bool { return !within(t.Refusal, s.Refusals) }) &&
		!slices.ContainsFunc(f.Scripts, func(r ScriptRun) bool { return !within(r.Node, s.Nodes) })
}

func within[I ~int32, T any](index I, list []T) bool { return index >= 0 && int(index) < len(list) }
