package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

// listed is a history of which only the list can be read.
type listed struct {
	trace.History
	summaries []trace.Summary
	notes     []trace.Note
	damage    []trace.Damage
}

func (l *listed) Summaries() []trace.Summary { return l.summaries }
func (l *listed) Notes() []trace.Note        { return l.notes }
func (l *listed) Damage() []trace.Damage     { return l.damage }

// sessions takes a negative ID for a session that repeats the one before.
func sessions(ids ...int) *listed {
	l := &listed{}
	for _, id := range ids {
		l.summaries = append(l.summaries, trace.Summary{ID: uint64(max(id, -id)), Repeats: id < 0})
	}
	return l
}

func rows(t *Timeline) string {
	var rows []string
	for _, e := range t.Entries {
		if e.Note != "" {
			rows = append(rows, "note")
		} else {
			rows = append(rows, fmt.Sprintf("%d:%d-%d", e.First.Log, e.First.ID, e.Last.ID))
		}
	}
	return strings.Join(rows, " ")
}

func TestRepeatsFoldButNotOverANoteOrAGap(t *testing.T) {
	h := sessions(1, 2, -3, -4, -5, -8)
	h.notes = []trace.Note{{Kind: trace.NoteConfiguration, After: 4, Text: "loaded"}}
	feed := NewFeed(h, false)
	feed.Finish()
	timeline := feed.Timeline()
	if got, want := rows(timeline), "0:1-1 0:2-4 note 0:5-5 0:8-8"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, c := range []struct {
		from           uint64
		d              step.Direction
		beside, beyond uint64
	}{{2, step.Forward, 3, 5}, {4, step.Backward, 3, 1}, {5, step.Forward, 8, 8}, {8, step.Forward, 0, 0}, {1, step.Backward, 0, 0}, {6, step.Backward, 5, 5}} {
		beside, _ := timeline.Beside(Ref{ID: c.from}, c.d)
		beyond, _ := timeline.Beyond(Ref{ID: c.from}, c.d)
		if beside.ID != c.beside || beyond.ID != c.beyond {
			t.Errorf("%+v: got %d and %d", c, beside.ID, beyond.ID)
		}
	}
}

func TestANewLeadersSessionsFollowTheOld(t *testing.T) {
	feed := NewFeed(sessions(1, 2), true)
	feed.Refresh()
	feed.Update(nil, "Lost.", true)
	feed.Update(nil, "Still lost.", true)
	if lost := feed.Timeline().Lost; lost != "Still lost." {
		t.Errorf("lost is %q", lost)
	}
	feed.Update(sessions(1), "Now following another.", false)
	timeline := feed.Timeline()
	if got, want := rows(timeline), "0:1-1 0:2-2 note note 1:1-1"; got != want || timeline.Lost != "" {
		t.Errorf("got %s, want %s; lost is %q", got, want, timeline.Lost)
	}
	if r, _ := timeline.Named(1); r != (Ref{1, 1}) {
		t.Errorf("session 1 is %v", r)
	}
	if r, _ := timeline.Beside(Ref{1, 1}, step.Backward); r != (Ref{0, 2}) {
		t.Errorf("before the new log comes %v", r)
	}
}

func TestARestartWithTheSameFolderListsNothingTwice(t *testing.T) {
	feed := NewFeed(sessions(1, 2), true)
	feed.Refresh()
	feed.Update(sessions(1, 2, 3), "Restarted.", false)
	if got, want := rows(feed.Timeline()), "0:1-1 0:2-2 note 0:3-3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnUnfinishedEndIsDamageOnlyOnceNobodyWrites(t *testing.T) {
	h := sessions(1, 2)
	h.damage = []trace.Damage{{First: 3, Unfinished: true}}
	for growing, want := range map[bool]string{true: "", false: "The trace is cut off after session 2"} {
		feed := NewFeed(h, growing)
		feed.Refresh()
		if got, _, _ := strings.Cut(feed.Timeline().Damage, ":"); got != want {
			t.Errorf("growing %v: %q", growing, got)
		}
	}
}
