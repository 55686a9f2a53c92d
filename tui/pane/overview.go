package pane

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
)

// Waiting lists jobs with their root causes.
func Waiting(answers []*inspect.JobAnswer, now time.Time) Rows {
	// A narrow screen would wrap every sentence over many lines, so it gets the blocker. The footer has the rest.
	const roomy = 110
	queue := draw.Column{Title: draw.Dim.Text("QUEUE"), Shrink: 10, From: 100}
	blocker, why := Wrapping("BLOCKER", 20), Wrapping("WHY", 40)
	blocker.Below, why.From = roomy, roomy
	return Rows{
		Len:     len(answers),
		Empty:   "No job is waiting.",
		Columns: []draw.Column{Shrinking("JOB", 24), queue, figure("AGE"), Column("CAUSE"), blocker, why},
		Key: func(row int) string {
			a := answers[row]
			return fmt.Sprint(a.Job, " ", a.Queue, " ", cmp.Or(a.Root(), &inspect.Cause{Code: inspect.Code(a.State)}).Code)
		},
		Row: func(row int) Row { return waitingRow(answers[row], now) },
	}
}

func waitingRow(a *inspect.JobAnswer, now time.Time) Row {
	age := none
	if !a.Since.IsZero() {
		age = text.Age(now.Sub(a.Since))
	}
	cause, why, summary := draw.Good.Text(string(a.State)), a.Verdict, fmt.Sprintf("%s is %s: %s", a.Job, a.State, a.Verdict)
	blocker := none
	if root := a.Root(); root != nil {
		cause, why, summary = draw.Bad.Text(string(root.Code)), root.Headline, root.Summary
		blocker = cmp.Or(root.Blocker, none)
	} else if a.State != inspect.Schedulable {
		cause = draw.Warn.Text(string(a.State))
	}
	return Row{
		Cells:  []draw.Line{draw.Plain.Text(a.Job), draw.Plain.Text(a.Queue), steady(age), cause, steady(blocker), draw.Dim.Text(why)},
		target: Target{Kind: Job, Name: a.Workload.Group, Answer: a}, footer: []string{summary},
	}
}
