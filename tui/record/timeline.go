// Package record gives the screens what they show: the timeline of sessions,
// and each session with its indexes. Whatever takes a context or returns an
// error may be slow, and belongs off the UI loop.
package record

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Ref names a session. A new leader keeps a log of its own, whose IDs start
// again, so Log counts the logs seen.
type Ref struct {
	Log int
	ID  uint64
}

// Compare orders sessions in time.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Log, other.Log), cmp.Compare(r.ID, other.ID))
}

// Entry is a row of the timeline: a run of sessions with the same events, or
// something that happened between two runs.
type Entry struct {
	// First and Last bound the run. For a note, both are the session before it.
	First, Last Ref
	// Summary is that of the first session, with the failures of all.
	Summary trace.Summary
	// Note is empty for a run.
	Note string
	// Trouble marks a note about something lost.
	Trouble bool
	// Differed is the job or pod on which a note says that Volcano and its shadow did, in the session before it.
	Differed string

	stretch rerun.Stretch
}

// Holds reports whether a session belongs to the entry.
func (e *Entry) Holds(r Ref) bool {
	return e.Note == "" && e.First.Compare(r) <= 0 && r.Compare(e.Last) <= 0
}

// Timeline is the sessions known at one moment. It is immutable.
type Timeline struct {
	Entries []Entry
	// Damage says what cannot be read, and where the sound part ends.
	Damage string
	// Lost says why no sessions are arriving, if none are.
	Lost string
	// News holds the notices so far that were not about a loss.
	News []string
	// Complete is set once no more sessions will come.
	Complete bool
	// Compared sums a shadow's comparisons in the newest log.
	Compared trace.Compared

	logs []trace.History
	// runs holds the positions of the entries that are not notes.
	runs []int
	// superseded is closed once the feed has a newer timeline.
	superseded chan struct{}
}

// Latest returns the last session, if there is any.
func (t *Timeline) Latest() (Ref, bool) {
	if len(t.runs) == 0 {
		return Ref{}, false
	}
	return t.run(len(t.runs) - 1).Last, true
}

// Newest is Latest, but passes over the sessions that the scheduler made up
// unless there is no other: they do not show the cluster as it was.
func (t *Timeline) Newest() (Ref, bool) {
	for at := range slices.Backward(t.runs) {
		if t.run(at).Summary.Synthetic == "" {
			return t.run(at).Last, true
		}
	}
	return t.Latest()
}

// Entry returns the position of the entry that holds a session, or -1.
func (t *Timeline) Entry(r Ref) int {
	if at := t.firstEnding(r); at < len(t.runs) && t.run(at).Holds(r) {
		return t.runs[at]
	}
	return -1
}

// Beside returns the session right after or before r, which need not exist.
func (t *Timeline) Beside(r Ref, d step.Direction) (Ref, bool) {
	next := Ref{r.Log, r.ID + 1}
	if d == step.Backward {
		next.ID = r.ID - 1
	}
	if t.Entry(next) >= 0 {
		return next, true
	}
	return t.Beyond(r, d)
}

// Beyond returns the nearest session after or before r that does not repeat it.
func (t *Timeline) Beyond(r Ref, d step.Direction) (Ref, bool) {
	at := t.firstEnding(r)
	if d == step.Backward {
		if at == 0 {
			return Ref{}, false
		}
		return t.run(at - 1).Last, true
	}
	if at < len(t.runs) && t.run(at).Holds(r) {
		at++
	}
	if at == len(t.runs) {
		return Ref{}, false
	}
	return t.run(at).First, true
}

// Named returns the session with an ID, from the newest log that has one.
func (t *Timeline) Named(id uint64) (Ref, bool) {
	for log := range slices.Backward(t.logs) {
		if r := (Ref{log, id}); t.Entry(r) >= 0 {
			return r, true
		}
	}
	return Ref{}, false
}

// At returns the session that shows the cluster at a moment: the last by then or,
// if none is, the first within slack after it. The timeline must reach that far.
func (t *Timeline) At(moment time.Time, slack time.Duration) (r Ref, found bool) {
	reached := false
	for log, h := range slices.Backward(t.logs) {
		for _, s := range slices.Backward(h.Summaries()) {
			if s.Synthetic != "" || t.Entry(Ref{log, s.ID}) < 0 {
				continue
			}
			if reached = reached || !s.Time.Before(moment); !s.Time.After(moment) {
				return Ref{log, s.ID}, reached
			}
			if s.Time.Before(moment.Add(slack)) {
				r, found = Ref{log, s.ID}, true
			}
		}
	}
	return r, found
}

// Span returns when the first and the last session began.
func (t *Timeline) Span() (first, last time.Time) {
	latest, found := t.Latest()
	if !found {
		return first, last
	}
	for _, s := range t.logs[latest.Log].Summaries() {
		if s.ID <= latest.ID {
			last = s.Time
		}
	}
	return t.run(0).Summary.Time, last
}

func (t *Timeline) run(at int) *Entry { return &t.Entries[t.runs[at]] }

// firstEnding returns the first run that ends with r or later.
func (t *Timeline) firstEnding(r Ref) int {
	return sort.Search(len(t.runs), func(at int) bool { return t.run(at).Last.Compare(r) >= 0 })
}

// fold lists one log's sessions with the given notes between them.
func fold(log int, summaries []trace.Summary, notes []Entry) []Entry {
	slices.SortStableFunc(notes, func(a, b Entry) int { return a.Last.Compare(b.Last) })
	var entries []Entry
	for i, summary := range summaries {
		r := Ref{log, summary.ID}
		for ; len(notes) > 0 && notes[0].Last.ID < r.ID; notes = notes[1:] {
			entries = append(entries, notes[0])
		}
		if last := len(entries) - 1; i > 0 && summary.Continues(summaries[i-1]) && entries[last].Note == "" {
			entries[last].Last = r
			entries[last].Summary.Failed += summary.Failed
			if summary.Changed > 0 {
				entries[last].stretch.Changed = summary.ID
			}
			continue
		}
		entries = append(entries, Entry{First: r, Last: r, Summary: summary, stretch: rerun.StretchOf(summaries, i, i)})
	}
	return append(entries, notes...)
}

func noteAfter(r Ref, text string, trouble bool) Entry {
	return Entry{First: r, Last: r, Note: text, Trouble: trouble}
}

func notesOf(log int, h trace.History) []Entry {
	return lists.Map(h.Notes(), func(note trace.Note) Entry {
		e := noteAfter(Ref{log, note.After}, narrate.Note(note), note.Kind == trace.NoteGap || note.Kind == trace.NoteSkipped)
		if note.Kind == trace.NoteShadow {
			e.Note, e.Differed = fmt.Sprintf("differed in %d: %s", note.After, text.Safe(note.Text)), note.Subject
		}
		return e
	})
}

// damageOf words what a log has lost. While a scheduler writes it, an
// unfinished end is no loss.
func damageOf(h trace.History, last Ref, growing bool) []Entry {
	var notes []Entry
	for _, damage := range h.Damage() {
		if damage.Unfinished && growing {
			continue
		}
		if len(damage.Aside) > 0 {
			notes = append(notes, noteAfter(last, "This is the newest run; "+damage.Error(), true))
			continue
		}
		sound := last
		if damage.First > 0 {
			sound.ID = damage.First - 1
		}
		what := "damaged"
		if damage.Unfinished {
			what = "cut off"
		}
		if sound.ID > 0 && (damage.First > 0 || damage.Unfinished) {
			what += fmt.Sprintf(" after session %d", sound.ID)
		}
		notes = append(notes, noteAfter(sound, fmt.Sprintf("The trace is %s: %v", what, damage), true))
	}
	return notes
}
