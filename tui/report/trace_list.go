package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Sessions writes a line for each session or, if fold is set, for each
// stretch of sessions with the same events.
func Sessions(w io.Writer, term Terminal, l *trace.List, fold bool) {
	rows := sessionRows(l, fold)
	table := Table{Header: []string{"SESSION", "TIME", "TOOK", "BINDS", "EVICTS", "WAITING", ""}, Right: []int{2, 3, 4, 5}}
	for _, row := range rows {
		table.Add(sessionCells(term, row)...)
	}
	lines := slices.Collect(strings.Lines(table.Render(Terminal{Color: term.Color})))
	if len(rows) == 0 {
		lines = []string{"No session is in that range.\n"}
	}
	fmt.Fprint(w, lines[0])
	notes := l.Notes
	if fold {
		notes = joinGaps(notes)
	}
	writeNotesBefore := func(id uint64) {
		for ; len(notes) > 0 && notes[0].After < id; notes = notes[1:] {
			fmt.Fprintln(w, Hang("  · ", term.Warn(narrate.Note(notes[0])), term.Width))
		}
	}
	for i, row := range rows {
		writeNotesBefore(row[0].ID)
		fmt.Fprint(w, lines[i+1])
	}
	writeNotesBefore(math.MaxUint64)
	writeRuns(w, term, l.Runs)
	Damage(w, term, l.Damage)
}

// maxRuns bounds those that the text lists.
const maxRuns = 10

// writeRuns writes a paragraph on the runs, if there are several.
func writeRuns(w io.Writer, term Terminal, runs []trace.Run) {
	if len(runs) < 2 {
		return
	}
	heading := fmt.Sprintf("The trace holds %d runs, each a history of its own. The last one answers.", len(runs))
	fmt.Fprintf(w, "\n%s\n", hangLine("", term.Warn(heading), term.Width))
	if earlier := len(runs) - maxRuns; earlier > 0 {
		fmt.Fprintf(w, "  %s; -o json lists them\n", text.Count(earlier, "earlier run"))
		runs = runs[earlier:]
	}
	for _, r := range runs {
		fmt.Fprintf(w, "  sessions %d to %d, from %s to %s\n", r.First, r.Last, clock(r.From), clock(r.To))
	}
}

// joinGaps makes one of the gaps that follow each other for one cause: on a
// full disk a note may fit where no session does.
func joinGaps(notes []trace.Note) (joined []trace.Note) {
	for _, n := range notes {
		if len(joined) > 0 {
			if last := &joined[len(joined)-1]; n.Missing > 0 && last.Missing > 0 && last.Text == n.Text && last.After+last.Missing == n.After {
				last.Missing += n.Missing
				continue
			}
		}
		joined = append(joined, n)
	}
	return joined
}

// Damage writes a paragraph on what cannot be read, if there is any.
func Damage(w io.Writer, term Terminal, damage []trace.Damage) {
	if len(damage) > 0 {
		fmt.Fprintln(w)
	}
	for _, d := range damage {
		line := term.Bad("Damage:") + " " + text.Safe(d.Error())
		switch {
		case len(d.Aside) > 0:
			line = term.Bad("Mixed:") + " " + text.Safe(d.Error())
		case d.Unfinished:
			line = term.Warn("Unfinished:") + " " + text.Safe(d.Error()) + ", unless it is still being written"
		}
		fmt.Fprintln(w, hangLine("", line, term.Width))
	}
}

func sessionRows(l *trace.List, fold bool) (rows [][]trace.Summary) {
	noted := map[uint64]bool{}
	for _, n := range l.Notes {
		noted[n.After] = true
	}
	start := 0
	for i, s := range l.Sessions {
		next := i + 1
		if next == len(l.Sessions) || !fold || noted[s.ID] || !l.Sessions[next].Continues(s) {
			rows, start = append(rows, l.Sessions[start:next]), next
		}
	}
	return rows
}

func sessionCells(term Terminal, row []trace.Summary) []string {
	first, id := row[0], strconv.FormatUint(row[0].ID, 10)
	var remarks []string
	if len(row) > 1 {
		id += "-" + strconv.FormatUint(row[len(row)-1].ID, 10)
		remarks = append(remarks, term.Dim(fmt.Sprintf("%d alike", len(row))))
	}
	var took time.Duration
	failed := 0
	for _, s := range row {
		took, failed = took+s.Duration, failed+s.Failed
	}
	if failed > 0 {
		remarks = append(remarks, term.Bad(fmt.Sprintf("%d failed", failed)))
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
