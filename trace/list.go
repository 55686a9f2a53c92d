package trace

import (
	"iter"
	"sort"

	"github.com/vcdebug/vcdebug/cluster"
)

// Range picks sessions by ID. Its zero value picks all.
type Range struct {
	From, To uint64
	// Last keeps only that many of the newest.
	Last int
}

func (r Range) holds(id uint64) bool { return id >= r.From && (r.To == 0 || id <= r.To) }

// Within reports whether the newest sessions of a history include all that a [List] of r needs.
func (r Range) Within(sessions []Summary) bool {
	end := sort.Search(len(sessions), func(i int) bool { return r.To != 0 && sessions[i].ID > r.To })
	return len(sessions) >= recentSessions && (sessions[0].ID < r.From || r.Last > 0 && end > r.Last)
}

// List is a range of a history's sessions, with what happened among them.
type List struct {
	Source   cluster.Origin `json:"source"`
	Sessions []Summary      `json:"sessions"`
	Notes    []Note         `json:"notes"`
	Damage   []Damage       `json:"damage"`
	// Runs and Damage are those of the whole history or, if Since is set, from that session on.
	Runs  []Run  `json:"runs"`
	Since uint64 `json:"since,omitempty"`
	// Compared sums the comparisons of Sessions, if they are a shadow's.
	Compared *Compared `json:"compared,omitempty"`
}

// NewList returns the sessions of h that are in r.
func NewList(h History, origin cluster.Origin, r Range) *List {
	tail, _ := h.Tail(r.Within) // Since says how far back it came.
	all := tail.Sessions
	l := &List{Source: origin, Sessions: []Summary{}, Notes: []Note{}, Damage: append([]Damage{}, h.Damage()...)}
	l.Runs = Runs(all)
	if tail.Earlier && len(all) > 0 {
		l.Since = all[0].ID
	}
	for _, s := range all {
		if r.holds(s.ID) {
			l.Sessions = append(l.Sessions, s)
		}
	}
	if extra := len(l.Sessions) - r.Last; r.Last > 0 && extra > 0 {
		l.Sessions, r.From = l.Sessions[extra:], l.Sessions[extra].ID
	}
	if compared := ComparedIn(l.Sessions); origin.Kind == cluster.FromShadow || !compared.IsZero() {
		l.Compared = &compared
	}
	for _, n := range h.Notes() {
		if r.holds(n.After) || n.Missing > 0 && r.holds(n.After+n.Missing) {
			l.Notes = append(l.Notes, n)
		}
	}
	return l
}

// All yields the sessions and the notes in their order, with the other of the two nil.
func (l *List) All() iter.Seq2[*Summary, *Note] {
	return func(yield func(*Summary, *Note) bool) {
		for sessions, notes, more := l.Sessions, l.Notes, true; more && len(sessions)+len(notes) > 0; {
			if len(sessions) == 0 || len(notes) > 0 && notes[0].After < sessions[0].ID {
				more, notes = yield(nil, &notes[0]), notes[1:]
			} else {
				more, sessions = yield(&sessions[0], nil), sessions[1:]
			}
		}
	}
}
