package rerun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Stretch is a row of a timeline: sessions in a row with the same events.
type Stretch struct {
	// Before is the session that it is compared with, or 0. Changed is the last after First whose input changed, or 0.
	Before, First, Changed uint64
}

// StretchOf returns the stretch of the sessions from first to last, which are among summaries. It is compared with the
// last session before it that shows the same cluster as it was.
func StretchOf(summaries []trace.Summary, first, last int) Stretch {
	s := Stretch{First: summaries[first].ID}
	if summaries[first].Synthetic != "" {
		return s
	}
	for at := first - 1; at >= 0 && summaries[at].Run == summaries[first].Run && s.Before == 0; at-- {
		if summaries[at].Synthetic == "" {
			s.Before = summaries[at].ID
		}
	}
	for at := last; at > first && s.Changed == 0; at-- {
		if summaries[at].Changed > 0 {
			s.Changed = summaries[at].ID
		}
	}
	return s
}

// Describe says what began a stretch, what came of it, and what changed later to no effect. It reads three sessions at most.
func (b *Briefer) Describe(ctx context.Context, h trace.History, s Stretch) (string, error) {
	var sessions [3]*trace.Session
	for i, id := range [...]uint64{s.Before, s.First, s.Changed} {
		err := ctx.Err()
		if id != 0 && err == nil {
			sessions[i], err = h.Session(id)
		}
		if trace.IsLost(err) {
			return fmt.Sprintf("what changed is unknown: session %d cannot be read", id), nil
		} else if err != nil {
			return "", err
		}
	}
	brief, err := b.Between(ctx, sessions[0], sessions[1])
	words := brief.String()
	if sessions[2] != nil {
		later := lists.Filter(inputChanges(ctx, sessions[1].Input, sessions[2].Input), func(c clause) bool { return !c.minor })
		if len(later) > 0 {
			words = strings.TrimPrefix(words+"; later "+sentence(shorten(together(later), lineClauses)), "; ")
		}
	}
	return words, cmp.Or(err, ctx.Err())
}

// ChangeList is a list of sessions with the words of its rows.
type ChangeList struct {
	*trace.List
	Changes []RowChange `json:"changes,omitzero"`
}

// RowChange is what [Briefer.Describe] says of the row that begins with a session.
type RowChange struct {
	Session uint64 `json:"session"`
	Text    string `json:"text"`
}

// ListChanges describes the rows of a list. With fold, sessions with the same events and no note between them share one.
func ListChanges(ctx context.Context, h trace.History, list *trace.List, fold bool) (*ChangeList, error) {
	l := &ChangeList{List: list, Changes: []RowChange{}}
	if len(list.Sessions) == 0 {
		return l, nil
	}
	from := list.Sessions[0].ID
	tail, err := h.Tail(func(sessions []trace.Summary) bool { return sessions[0].ID < from })
	if err != nil {
		return nil, err
	}
	noted := map[uint64]bool{}
	for _, note := range list.Notes {
		noted[note.After] = true
	}
	all, briefer := tail.Sessions, new(Briefer)
	first, _ := slices.BinarySearchFunc(all, from, func(s trace.Summary, id uint64) int { return cmp.Compare(s.ID, id) })
	for last, end := first, min(first+len(list.Sessions), len(all)); last < end; last++ {
		if fold && last+1 < end && all[last+1].Continues(all[last]) && !noted[all[last].ID] {
			continue
		}
		words, err := briefer.Describe(ctx, h, StretchOf(all, first, last))
		if err != nil {
			return nil, err
		}
		if words != "" {
			l.Changes = append(l.Changes, RowChange{all[first].ID, words})
		}
		first = last + 1
	}
	return l, nil
}
