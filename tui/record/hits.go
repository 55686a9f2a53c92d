package record

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect/seek"
)

// MaxHits bounds the rows of a list of hits. Those beyond it are only counted.
const MaxHits = 10_000

// Hits is where breakpoints stop in all the sessions.
type Hits struct {
	Rows []HitRow
	// More is set if there were more than [MaxHits] rows.
	More bool
	// Total counts the stops of all breakpoints, and Each those of one.
	Total seek.Tally
	Each  []seek.Tally
}

// HitRow is a stop that sessions in a row have in common.
type HitRow struct {
	First, Last Ref
	seek.Hit
	Untested bool
}

// Absence is [seek.Absence] in the newest log, for the first of the breakpoints that has one.
func (t *Timeline) Absence(ctx context.Context, breakpoints ...seek.Breakpoint) string {
	log := len(t.logs) - 1
	if log < 0 {
		return ""
	}
	for _, b := range breakpoints {
		if absence := seek.Absence(ctx, t.logs[log], t.sessionsOf(log), b); absence != "" {
			return absence
		}
	}
	return ""
}

// Hits searches the timeline, and keeps up to a number of rows.
func (t *Timeline) Hits(ctx context.Context, breakpoints []seek.Breakpoint, rows int) *Hits {
	hits := &Hits{Each: make([]seek.Tally, len(breakpoints))}
	for log, h := range t.logs {
		for run := range seek.Runs(ctx, h, t.sessionsOf(log), breakpoints) {
			hits.Total.Add(run)
			for at := range hits.Each {
				hits.Each[at].Add(run.Of(at))
			}
			for _, stop := range run.Stops {
				if hits.More = len(hits.Rows) == rows; hits.More {
					break
				}
				hits.Rows = append(hits.Rows, HitRow{Ref{log, run.First}, Ref{log, run.Last}, run.Hit(stop), stop.Failure != ""})
			}
		}
	}
	return hits
}
