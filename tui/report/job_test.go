package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

func TestHistoryAndFixes(t *testing.T) {
	hoursAgo := func(n int) time.Time { return demo.Now.Add(-time.Duration(n) * time.Hour) }
	answer := &inspect.JobAnswer{
		Job: "lab/big", State: inspect.Pending, Verdict: "no node has room", Source: inspect.Source{Time: demo.Now}, Since: hoursAgo(5),
		History: &inspect.History{
			Earlier: true, Overtaken: 3,
			Periods: []inspect.Period{
				{Code: inspect.QueueNotOpen, Headline: `queue "lab" is Closed`, Session: 1, Since: hoursAgo(4)},
				{Code: inspect.InsufficientResources, Session: 7200, Since: hoursAgo(2)},
			},
			Overtakers: []inspect.Overtaker{{Job: inspect.Object{Namespace: "lab", Name: "small"}, Session: 7300}},
		},
		Fixes: []inspect.Fix{
			{Summary: "Delete lab/small", Verified: true, Outcome: inspect.Partial, Harm: []string{"lab/small\x1b[2J is deleted"}},
			{Summary: "Create a queue", Notes: []string{"A plugin is not modelled."}, Commands: []string{"kubectl create -f - <<'EOF' &&\nkind: Queue\nEOF\nkubectl wait"}},
		},
		FixNote: "The search was cut short.",
	}
	const want = `lab/big has been Pending for 5h: no node has room.

History
  from session 1 or before  4h ago  QueueNotOpen: queue "lab" is Closed
  from session 7200         2h ago  InsufficientResources, as now
  Overtaken by 3 younger jobs: lab/small (session 7300) and 2 more.

Fixes
  1. Delete lab/small → its minimum runs
     Harm: lab/small\x1b[2J is deleted
  2. Create a queue → not verified
     A plugin is not modelled.
       kubectl create -f - <<'EOF' &&
kind: Queue
EOF
       kubectl wait
  A command fails if its object has changed since it was read; then ask again.
  The search was cut short.
`
	var got strings.Builder
	report.Job(&got, report.Terminal{}, answer, report.Options{Verbose: true})
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	got.Reset()
	report.Job(&got, report.Terminal{}, answer, report.Options{})
	if end := "  2. Create a queue → not verified\n     -v shows how.\n  The search was cut short.\n"; !strings.HasSuffix(got.String(), end) {
		t.Errorf("a brief answer should end in\n%s, and is\n%s", end, &got)
	}
}

func TestAdviceIsNotRepeatedAsAComment(t *testing.T) {
	answer := &inspect.JobAnswer{Job: "lab/big", State: inspect.Pending, Fixes: []inspect.Fix{
		{Summary: "Add a node", Commands: []string{"# Add a node."}},
		{Summary: "Ask for less", Commands: []string{"# In TFJob lab/big: ask for less."}},
	}}
	var got strings.Builder
	report.Job(&got, report.Terminal{}, answer, report.Options{})
	if end := "  1. Add a node → not verified\n  2. Ask for less → not verified\n       # In TFJob lab/big: ask for less.\n"; !strings.HasSuffix(got.String(), end) {
		t.Errorf("the answer should end in\n%s, and is\n%s", end, &got)
	}
}

func TestAnAnswerOnFiveThousandNodesFitsAScreenOrTwo(t *testing.T) {
	input := scale.Build(scale.Stuck, 5000)
	in, err := inspect.Run(input, cluster.Origin{Kind: cluster.FromFiles})
	if err != nil {
		t.Fatal(err)
	}
	namespace, name := scale.LastJob(input)
	for question, most := range map[string]int{"job ": 30, "job -v ": 100} {
		got, _ := ask(t, in, question+namespace+"/"+name, report.Terminal{})
		checkLayout(t, got)
		if lines := strings.Count(got, "\n"); lines > most || !strings.Contains(got, "Pending") {
			t.Errorf("%q gives %d lines, want a pending job in at most %d:\n%s", question, lines, most, got)
		}
		t.Log(got)
	}
}
