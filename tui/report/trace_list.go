package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Sessions writes a line for each session or, if fold is set, for each
// stretch of sessions with the same events. A change goes below its line.
func Sessions(w io.Writer, term Terminal, l *trace.List, fold bool, changes ...rerun.RowChange) {
	var entries []listEntry
	for s, n := range l.All() {
		entries = append(entries, listEntry{s, n})
	}
	rows := stretches(entries, func(a, b listEntry) bool { return fold && a.continuedBy(b) })
	table := Table{Header: []string{"SESSION", "TIME", "TOOK", "BINDS", "EVICTS", "WAITING", ""}, Right: []int{2, 3, 4, 5}}
	for _, row := range rows {
		if row[0].session != nil {
			table.Add(sessionCells(term, row)...)
		}
	}
	lines := strings.Split(table.Render(Terminal{Color: term.Color}), "\n")
	if table.Len() == 0 {
		lines = []string{"No session is in that range."}
	}
	fmt.Fprintln(w, lines[0])
	for _, row := range rows {
		if row[0].session != nil {
			lines = lines[1:]
			fmt.Fprintln(w, lines[0])
			if len(changes) > 0 && changes[0].Session == row[0].session.ID {
				fmt.Fprintln(w, Hang("    ", text.Safe(changes[0].Text), term.Width))
				changes = changes[1:]
			}
			continue
		}
		note := *row[0].note
		for _, gap := range row[1:] {
			note.Missing += gap.note.Missing
		}
		fmt.Fprintln(w, Hang("  · ", term.Warn(narrate.Note(note)), term.Width))
	}
	if l.Compared != nil {
		fmt.Fprintf(w, "\n%s\n", hangLine("", "Compared with Volcano: "+narrate.Compared(*l.Compared)+".", term.Width))
	}
	writeRuns(w, term, l.Runs, l.Since)
	Damage(w, term, l.Damage)
}

// maxRuns bounds those that the text lists.
const maxRuns = 10

// writeRuns writes a paragraph on the runs, if there are several.
func writeRuns(w io.Writer, term Terminal, runs []trace.Run, since uint64) {
	if len(runs) < 2 {
		return
	}
	heading := fmt.Sprintf("The trace holds %d runs, each a history of its own. The last one answers.", len(runs))
	if since != 0 {
		heading = fmt.Sprintf("From session %d on, t%s", since, heading[1:])
	}
	fmt.Fprintf(w, "\n%s\n", hangLine("", term.Warn(heading), term.Width))
	if earlier := len(runs) - maxRuns; earlier > 0 {
		fmt.Fprintf(w, "  %s; -o json lists them\n", text.Count(earlier, "earlier run"))
		runs = runs[earlier:]
	}
	for _, r := range runs {
		fmt.Fprintf(w, "  sessions %d to %d, from %s to %s\n", r.First, r.Last, clock(r.From), clock(r.To))
	}
}

// Damage writes a paragraph on what cannot be read, if there is any.
func Damage(w io.Writer, term Terminal, damage []trace.Damage) {
	if len(damage) > 0 {
		fmt.Fprintln(w)
	}
	for _, d := range damage {
		label, what := term.Bad("Damage:"), text.Safe(d.Error())
		if len(d.Aside) > 0 {
			label = term.Bad("Mixed:")
		} else if d.Unfinished {
			label, what = term.Warn("Unfinished:"), what+", unless it is still being written"
		}
		fmt.Fprintln(w, hangLine("", label+" "+what, term.Width))
	}
}

// A listEntry is a session, or else a note.
type listEntry struct {
	session *trace.Summary
	note    *trace.Note
}

// continuedBy reports whether two entries can share a line. Gaps can: on a full disk a note may fit where no session does.
func (e listEntry) continuedBy(next listEntry) bool {
	if e.session != nil {
		return next.session != nil && next.session.Continues(*e.session)
	}
	gap, n := e.note, next.note
	return n != nil && n.Missing > 0 && gap.Missing > 0 && gap.Text == n.Text && gap.After+gap.Missing == n.After
}

func sessionCells(term Terminal, row []listEntry) []string {
	first, id := row[0].session, strconv.FormatUint(row[0].session.ID, 10)
	var remarks []string
	if len(row) > 1 {
		id += "-" + strconv.FormatUint(row[len(row)-1].session.ID, 10)
		remarks = append(remarks, term.Dim(fmt.Sprintf("%d alike", len(row))))
	}
	var took time.Duration
	failed := 0
	for _, e := range row {
		took, failed = took+e.session.Duration, failed+e.session.Failed
	}
	if failed > 0 {
		remarks = append(remarks, term.Bad(fmt.Sprintf("%d failed", failed)))
	}
	if n := first.Compared.Differed; n > 0 {
		remarks = append(remarks, term.Warn(fmt.Sprint(n, " differed")))
	}
	if first.Synthetic != "" {
		remarks = append(remarks, term.Warn(narrate.Synthetic(first.Synthetic)))
	}
	if first.Abridged {
		remarks = append(remarks, "abridged")
	}
	return []string{
		id, clock(first.Time), duration(took / time.Duration(len(row))),
		strconv.Itoa(first.Binds), strconv.Itoa(first.Evictions), strconv.Itoa(first.Waiting), strings.Join(remarks, ", "),
	}
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// duration writes how long a session took, to about three digits.
func duration(d time.Duration) string {
	switch {
	case d >= time.Second:
		return text.Number(d.Seconds()) + "s"
	case d >= 10*time.Millisecond:
		return d.Round(time.Millisecond).String()
	case d == 0:
		return "-"
	}
	return text.Number(d.Seconds()*1000) + "ms"
}
