package trace

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// History is a list of sessions: a [Log], or a [Memory]. Its methods are safe
// for concurrent use, and what they return must not be changed.
type History interface {
	// Summaries lists the sessions by ascending ID.
	Summaries() []Summary
	// Tail is Summaries for a caller that needs only the newest. It reads back
	// until enough holds, which is never given an empty list, or for nil to the
	// beginning. With an error, it returns what it has.
	Tail(enough func([]Summary) bool) (Tail, error)
	// Session returns one session. Sessions that are read one after another
	// share the objects that did not change between them.
	Session(id uint64) (*Session, error)
	// Events is Session for a caller that needs no more of the input than
	// its time and seed, and costs much less.
	Events(id uint64) (*Session, error)
	// Results returns what became of a session's binds and evictions.
	Results(id uint64) ([]Result, error)
	// Notes lists, in order, what happened among the sessions listed so far.
	Notes() []Note
	// Damage lists what has so far been found unreadable.
	Damage() []Damage
	// Check reads all of it, after which Damage is complete. Its error is a
	// failure to read, never damage.
	Check() error
}

// Unamended returns h as it was recorded, if h adds to another history what
// its reader knows, and has this method to say so.
func Unamended(h History) History {
	if amended, ok := h.(interface{ Unamended() History }); ok {
		return Unamended(amended.Unamended())
	}
	return h
}

// Tail is the newest part of a [History].
type Tail struct {
	Sessions []Summary
	// Earlier is set if there is more before them.
	Earlier bool
}

// Backward yields the sessions from the newest on, and reads no further back than its caller goes.
func Backward(h History) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		for before := uint64(math.MaxUint64); ; {
			tail, err := h.Tail(func(sessions []Summary) bool { return sessions[0].ID < before })
			end, _ := slices.BinarySearchFunc(tail.Sessions, before, byID)
			for _, s := range slices.Backward(tail.Sessions[:end]) {
				if before = s.ID; !yield(s, nil) {
					return
				}
			}
			if err != nil {
				yield(Summary{}, err)
			}
			if err != nil || !tail.Earlier {
				return
			}
		}
	}
}

// ErrNoSession reports a session that a History does not hold, or no longer.
var ErrNoSession = errors.New("no such session")

// IsLost reports whether err says that a session is gone or damaged, which
// leaves the others readable.
func IsLost(err error) bool { return errors.Is(err, ErrNoSession) || errors.As(err, new(Damage)) }

// Summary is what a list of sessions shows of one.
type Summary struct {
	ID       uint64        `json:"id"`
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"nanoseconds"`
	Events   int           `json:"events"`
	// Binds and Evictions count decisions, and Failed those that the API
	// server then refused.
	Binds     int `json:"binds"`
	Evictions int `json:"evictions"`
	Failed    int `json:"failed"`
	// Waiting counts the jobs that end the session short of pods on nodes.
	Waiting int `json:"waiting"`
	// Changed counts the objects put or removed since the previous session.
	Changed int `json:"changed"`
	// Repeats is set if the events are those of the previous session.
	Repeats  bool `json:"repeats"`
	Abridged bool `json:"abridged"`
	// Synthetic is the session's.
	Synthetic Synthetic `json:"synthetic,omitempty"`
	// Compared counts the session's comparisons with Volcano.
	Compared Compared `json:"compared,omitzero"`
	// Run is the same for the sessions of one [Run], and higher for a later one.
	// It counts from the first session of the list that it is in.
	Run uint32 `json:"run,omitempty"`
}

// Continues reports whether s is the session after previous and as good as the
// same, so that a list may give them one line.
func (s Summary) Continues(previous Summary) bool {
	return s.Repeats && s.ID == previous.ID+1 && s.Synthetic == previous.Synthetic && s.Compared.IsZero() && previous.Compared.IsZero()
}

// Result is the API server's answer to a bind or an eviction.
type Result struct {
	// Session is the session that decided it.
	Session uint64 `json:"session"`
	// Kind is KindAllocate for a bind, or KindEvict.
	Kind Kind      `json:"kind"`
	Pod  string    `json:"pod,omitempty"`
	Node string    `json:"node,omitempty"`
	Time time.Time `json:"time"`
	// Error is empty if it took effect.
	Error string `json:"error,omitempty"`
	// Skipped is set if a later release recorded more of it than this one reads.
	Skipped bool `json:"skipped,omitempty"`
}

// Note is something that happened outside a session.
type Note struct {
	Kind NoteKind  `json:"kind"`
	Time time.Time `json:"time"`
	// Subject is the pod, job or file concerned, if any.
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
	// After is the last session before the note. The writer sets it.
	After uint64 `json:"after"`
	// Missing counts the sessions after After that a gap stands for.
	Missing uint64 `json:"missing,omitempty"`
}

// NoteKind says what a Note is about.
type NoteKind string

// The kinds of note.
const (
	NoteGap           NoteKind = "gap"           // Sessions or results were not recorded.
	NoteConfiguration NoteKind = "configuration" // A configuration was loaded or refused.
	NoteScheduler     NoteKind = "scheduler"     // The scheduler started, stopped, or won or lost its lease.
	NoteShadow        NoteKind = "shadow"        // The cluster's scheduler did otherwise than its shadow.
	NoteCapture       NoteKind = "capture"       // How the capture of another process went.
	NoteRun           NoteKind = "run"           // The next session begins another Run.
	NoteRedacted      NoteKind = "redacted"      // The trace is a copy with its names replaced.
	NoteSkipped       NoteKind = "skipped"       // The reader passed over what a later release wrote.
)

// Damage is a part of a log that cannot be read.
type Damage struct { //nolint:errname // It is a finding that is listed, and only sometimes an error.
	Segment string `json:"segment"`
	Offset  int64  `json:"offset"`
	Reason  string `json:"reason"`
	// First to Last are the sessions lost with it. First is 0 if there are
	// none, and Last if the log does not say where the loss ends.
	First uint64 `json:"first,omitempty"`
	Last  uint64 `json:"last,omitempty"`
	// Unfinished marks the end of the newest segment, which a writer may yet
	// complete.
	Unfinished bool `json:"unfinished,omitempty"`
	// Aside lists the segments of another trace in the same folder, which the
	// log leaves out as it is the older one.
	Aside []string `json:"aside,omitempty"`
}

func (d Damage) Error() string {
	if len(d.Aside) > 0 {
		return d.Reason
	}
	lost := fmt.Sprintf("sessions %d to %d are lost", d.First, d.Last)
	switch {
	case d.First == 0:
		lost = "no session is lost"
	case d.Last == 0:
		lost = fmt.Sprintf("any session from %d on is lost", d.First)
	case d.First == d.Last:
		lost = fmt.Sprintf("session %d is lost", d.First)
	}
	return fmt.Sprintf("segment %s, byte %d: %s; %s", d.Segment, d.Offset, d.Reason, lost)
}

// Latest returns the newest session that can be read. One that the scheduler
// made up does not show the cluster as it was, so it answers only if no other does.
func Latest(h History) (*Session, error) {
	var synthetic *Session
	var newest error
	for summary, err := range Backward(h) {
		if err != nil {
			return nil, err
		}
		switch s, err := h.Session(summary.ID); {
		case errors.As(err, new(Damage)):
			newest = cmp.Or(newest, err)
		case err == nil && s.Synthetic != "":
			synthetic = cmp.Or(synthetic, s)
		default:
			return s, err
		}
	}
	if synthetic != nil {
		return synthetic, nil
	}
	if damage := h.Damage(); newest == nil && len(damage) > 0 {
		newest = damage[0]
	}
	if newest != nil {
		return nil, fmt.Errorf("no session of the trace can be read: %w", newest)
	}
	return nil, fmt.Errorf("%w: the trace holds none yet", ErrNoSession)
}

// IsLatest reports whether no session but those that the scheduler made up came after s.
func IsLatest(h History, s *Session) bool {
	for summary := range Backward(h) {
		if summary.ID <= s.ID || summary.Synthetic == "" {
			return summary.ID == s.ID
		}
	}
	return false
}

// find returns the place of a session among summaries.
func find(summaries []Summary, id uint64) (int, error) {
	at, found := slices.BinarySearchFunc(summaries, id, byID)
	switch {
	case found:
		return at, nil
	case len(summaries) == 0:
		return 0, fmt.Errorf("%w: the trace holds none yet", ErrNoSession)
	case at > 0 && at < len(summaries):
		return 0, fmt.Errorf("%w: %d lies in a gap between %d and %d", ErrNoSession, id, summaries[at-1].ID, summaries[at].ID)
	}
	return 0, fmt.Errorf("%w: %d; the trace holds %d to %d", ErrNoSession, id, summaries[0].ID, summaries[len(summaries)-1].ID)
}

func byID(s Summary, id uint64) int { return cmp.Compare(s.ID, id) }
