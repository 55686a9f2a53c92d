package trace

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// EncodeEvents returns a session's Events, and all that they refer to, as a
// log stores them. Equal events give equal bytes.
func EncodeEvents(s *Session) []byte { return compress(eventsMessage(s)) }

func eventsMessage(s *Session) []byte {
	var c wire.Coder
	c.Expect(estimate(s))
	codeEvents(&c, s)
	return c.Message()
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
	if err := c.Finish(); err != nil {
		return nil, err
	}
	return s, s.checkTables()
}

func codeEvents(c *wire.Coder, s *Session) {
	wire.Bool(c, &s.Abridged)
	wire.Int(c, &s.RowLimit)
	wire.List(c, &s.Nodes, wire.Name)
	wire.List(c, &s.Refusals, func(c *wire.Coder, r *Refusal) { wire.List(c, r, codeReason) })
	events := eventCoder{previous: new(Event)}
	wire.List(c, &s.Events, events.code)
}

// An eventCoder remembers what the next event is likely to repeat.
type eventCoder struct {
	previous *Event
	scorers  []string
}

func (ec *eventCoder) code(c *wire.Coder, e *Event) {
	wire.Uint(c, &e.Kind)
	wire.Uint(c, &e.Depth)
	wire.Uint(c, &e.Point)
	wire.Uint(c, &e.Outcome)
	ec.subjects(c, e)
	wire.List(c, &e.Verdicts, codeVerdict)
	ec.detail(c, &e.Detail)
	ec.previous = e
}

// subjects codes a mask of the subjects that differ from the previous
// event's, and then those.
func (ec *eventCoder) subjects(c *wire.Coder, e *Event) {
	now := [...]*string{&e.Queue, &e.Job, &e.Pod, &e.Node}
	before := [...]string{ec.previous.Queue, ec.previous.Job, ec.previous.Pod, ec.previous.Node}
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

func codeResources(c *wire.Coder, lists ...*cluster.Resources) {
	for _, list := range lists {
		wire.List(c, list, func(c *wire.Coder, a *cluster.Amount) {
			wire.Word(c, &a.Name)
			wire.Float(c, &a.Value)
		})
	}
}

func (ec *eventCoder) filter(c *wire.Coder, f *Filter) {
	wire.Uint(c, &f.Table)
	wire.Uint(c, &f.Scope)
	same := slices.Equal(f.Scorers, ec.scorers)
	if wire.Bool(c, &same); !same {
		wire.List(c, &f.Scorers, wire.Word[string])
		ec.scorers = f.Scorers
	} else if c.Decoding() {
		f.Scorers = ec.scorers
	}
	codeRows(c, &f.Rows)
	wire.Int(c, &f.Idle)
	wire.Int(c, &f.Later)
	wire.List(c, &f.Refused, func(c *wire.Coder, t *Tally) {
		wire.Int(c, &t.Refusal)
		wire.Int(c, &t.Nodes)
	})
	wire.List(c, &f.Scripts, codeScriptRun)
}

func codeRows(c *wire.Coder, r *Rows) {
	wire.Size(c, &r.Nodes)
	var last int32
	for i, node := range r.Nodes {
		step := node - last
		wire.Int(c, &step)
		if last += step; c.Decoding() {
			r.Nodes[i] = last
		}
	}
	wire.Size(c, &r.Fits)
	for i := range r.Fits {
		wire.Int(c, &r.Fits[i])
	}
	wire.Floats(c, &r.Scores)
}

func codeScriptRun(c *wire.Coder, r *ScriptRun) {
	wire.Int(c, &r.Node)
	wire.Word(c, &r.Script)
	wire.Int(c, &r.Result)
	wire.Word(c, &r.Error)
	wire.List(c, &r.Console, wire.Word[string])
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
