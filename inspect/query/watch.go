package query

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Change is a step after which an expression has another value than when it was last known.
type Change struct {
	Step        int
	Differences []Difference
	// Inherited is set if the old value is an earlier session's, so that it was the input which changed.
	Inherited bool
	// Lost, if set, says why the record cannot tell the changes from this step on.
	Lost error
}

// Difference is one part of a value that changed.
type Difference struct {
	// Path leads to the part, and is empty for the whole.
	Path     string
	Was, Now Value
}

func (d Difference) String() string {
	was, now := d.Was.brief(), d.Now.brief()
	if was == now && !d.Now.Compound() {
		was, now = d.Was.Text(), d.Now.Text()
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s → %s", d.Path, was, now))
}

// String says old → new for the first few parts.
func (c Change) String() string {
	const most = 4
	parts := lists.Map(lists.First(c.Differences, most), Difference.String)
	if more := len(c.Differences) - most; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

// Watchable is an error for an expression that reads the step or its subjects,
// and so is about something else at each.
func (e *Expr) Watchable() error {
	for _, u := range e.uses {
		switch {
		case u.ofStep:
			return fmt.Errorf("%s is another at each step, so it has no changes to follow: use it in a breakpoint's condition", u.name)
		case u.subject != nil:
			return fmt.Errorf("say which %s, as in %[1]s/NAME", u.name)
		}
	}
	return nil
}

// Earlier yields the sessions before one, the latest first. It is asked only
// for as many as it takes to find a value that is known. It may be nil.
type Earlier = iter.Seq[*Scope]

// stretch is the steps through which an expression keeps a value.
type stretch struct {
	Value
	since, until int
	gap          error
	read         int
}

// stretchAt evaluates the expression once. The rows that it read tell how far the value holds.
func (e *Expr) stretchAt(ctx context.Context, s *Scope, step int) (stretch, error) {
	f := s.frame(ctx, step)
	value, err := e.value(f)
	if err != nil {
		value, err = valueFor(err)
	}
	return stretch{value, f.since, f.until, f.gap, f.read}, cmp.Or(ctx.Err(), err)
}

// maxFollowed bounds the values that are read to follow an expression through one session. A test lowers it.
var maxFollowed = 10_000_000

var errTooBusy = fmt.Errorf("following it through this session reads more than %d million values: name one object, as in node/NAME.idle", maxFollowed/1_000_000)

// Changes returns those of a session, in order. It evaluates the expression
// only at the steps that change something that it reads. A value that is unknown
// for a while, as a queue's share is until a session has opened, is no change,
// but the step from which a capture loses track of it counts as one.
func (e *Expr) Changes(ctx context.Context, s *Scope, earlier Earlier) (changes []Change, _ error) {
	// known has each part of the value as it last was in this session.
	known := Value{kind: unknownValue}
	read, lost := 0, false
	for step := -1; step < s.End(); {
		now, err := e.stretchAt(ctx, s, step)
		if err != nil {
			return nil, err
		}
		if read += now.read; read > maxFollowed {
			return nil, errTooBusy
		}
		change := Change{Step: max(step, 0)}
		if !lost {
			change.Lost = now.gap
		}
		lost = now.gap != nil
		fresh := compare("", known, now.Value, &change.Differences)
		within := len(change.Differences)
		if err := e.compareEarlier(ctx, earlier, fresh, &change.Differences); err != nil {
			return nil, err
		}
		change.Inherited = within == 0
		switch last := len(changes) - 1; {
		case len(change.Differences) == 0 && change.Lost == nil:
		case last >= 0 && changes[last].Step == change.Step:
			changes[last].Differences = append(changes[last].Differences, change.Differences...)
			changes[last].Lost = cmp.Or(changes[last].Lost, change.Lost)
		default:
			changes = append(changes, change)
		}
		known, step = merge(known, now.Value), now.until
	}
	return changes, nil
}

// mostSessionsUnknown bounds the look back for a value that sessions do not record.
const mostSessionsUnknown = 8

// compareEarlier sets a value against what it last was in earlier sessions.
func (e *Expr) compareEarlier(ctx context.Context, earlier Earlier, now Value, found *[]Difference) error {
	if earlier == nil || now.kind == unknownValue {
		return nil
	}
	left := mostSessionsUnknown
	for s := range earlier {
		for step := s.End(); step >= -1 && now.kind != unknownValue; {
			was, err := e.stretchAt(ctx, s, step)
			if err != nil {
				return err
			}
			now, step = compare("", was.Value, now, found), was.since-1
		}
		if left--; now.kind == unknownValue || left == 0 {
			break
		}
	}
	return nil
}

// compare adds to found the parts in which two values differ. It returns the
// parts of now that was cannot speak for, or an unknown value if there are none.
func compare(path string, was, now Value, found *[]Difference) (unsettled Value) {
	settled := Value{kind: unknownValue}
	switch {
	case now.kind == unknownValue || was.kind == unknownValue:
		return now
	case was.kind == mappingValue && now.kind == mappingValue:
		unsettled = Value{kind: mappingValue, open: true}
		for key, pair := range pairs(was, now) {
			if rest := compare(strings.TrimPrefix(path+"."+key, "."), pair[0], pair[1], found); rest.kind != unknownValue {
				unsettled.keys, unsettled.items = append(unsettled.keys, key), append(unsettled.items, rest)
			}
		}
		if len(unsettled.keys) > 0 {
			return unsettled
		}
	case was.kind == listValue && now.kind == listValue && len(was.items) == len(now.items):
		for i := range now.items {
			compare(path+"["+strconv.Itoa(i)+"]", was.items[i], now.items[i], found)
		}
	case was.kind != now.kind || was.Compound() || was.Text() != now.Text():
		*found = append(*found, Difference{path, was, now})
	}
	return settled
}

// pairs yields the items of two mappings by key.
func pairs(a, b Value) iter.Seq2[string, [2]Value] {
	return func(yield func(string, [2]Value) bool) {
		unpaired := make(map[string]Value, len(a.keys))
		for i, key := range a.keys {
			unpaired[key] = a.items[i]
		}
		for i, key := range b.keys {
			first, both := unpaired[key]
			if delete(unpaired, key); !both {
				first = a.missing(b.items[i])
			}
			if !yield(key, [2]Value{first, b.items[i]}) {
				return
			}
		}
		for i, key := range a.keys {
			if _, alone := unpaired[key]; alone && !yield(key, [2]Value{a.items[i], b.missing(a.items[i])}) {
				return
			}
		}
	}
}

// missing returns what a mapping has for a key that it does not list, where another has like.
func (v Value) missing(like Value) Value {
	switch {
	case v.open:
		return Value{kind: unknownValue}
	case like.resource != "" || like.counts:
		return Value{scalar: 0.0, resource: like.resource}
	}
	return Value{kind: absentValue}
}

// merge returns now, with the parts of was for those that are unknown.
func merge(was, now Value) Value {
	if now.kind == unknownValue {
		return was
	}
	if was.kind != mappingValue || now.kind != mappingValue || !now.partlyUnknown() {
		return now
	}
	merged := Value{kind: mappingValue, open: was.open && now.open}
	for key, pair := range pairs(was, now) {
		merged.put(key, merge(pair[0], pair[1]))
	}
	return merged
}

func (v Value) partlyUnknown() bool {
	return v.kind == unknownValue || v.open || slices.ContainsFunc(v.items, Value.partlyUnknown)
}
