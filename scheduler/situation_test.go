package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// outline writes each event on a line, indented by its depth.
func outline(s *trace.Session) string {
	var b strings.Builder
	for _, e := range s.Events {
		fmt.Fprintln(&b, strings.TrimRight(strings.Repeat("  ", int(e.Depth))+e.Kind.String()+" "+gist(e), " "))
	}
	return b.String()
}

func gist(e trace.Event) string {
	switch d := e.Detail.(type) {
	case *trace.Registration:
		return d.Plugin
	case *trace.Action:
		return d.Name
	case *trace.Task:
		return e.Pod
	case *trace.Filter:
		return fmt.Sprintf("%d fit, %d rows", d.Idle, len(d.Rows.Nodes))
	case *trace.Choice:
		return fmt.Sprintf("%s of %d tied", e.Node, d.Ties)
	case *trace.Statement:
		return fmt.Sprint(len(d.Operations))
	case *trace.JobStatus:
		return fmt.Sprintf("%s to %s, %d ready", d.Was, d.Phase, d.Gang.Ready)
	}
	switch e.Kind {
	case trace.KindAsk:
		return fmt.Sprintf("%s: %s", e.Point, e.Outcome)
	case trace.KindQueue, trace.KindQueueState:
		return e.Queue
	}
	return ""
}

const opening = `open
  plugin priority
  plugin gang
  plugin conformance
  plugin overcommit
  plugin drf
  plugin predicates
  plugin proportion
  share-round
  plugin nodeorder
  plugin binpack
  queue-state default
  queue-state root
  queue-state test
`

func TestAGangOfSixStepByStep(t *testing.T) {
	in, _, err := demo.Read("gang-of-six.yaml")
	must(t, err)
	sim := simulation.Start(prepare(t, in))

	expect(t, "the session that admits the job", outline(sim.Step(scheduler.Options{}).Session), opening+`action enqueue
  queue test
    turn
      ask JobEnqueueable: permit
      admit
action allocate
  ask JobValid: reject
action backfill
close
  queue-state test
  job-status Pending to Inqueue, 0 ready
`)

	const turn = "  queue test\n    ask Overused: permit\n    turn\n"
	place := func(pod, rows, node, ties int, ready string) string {
		return fmt.Sprintf(`      task default/gang-worker-%d
        ask Allocatable: permit
        ask PrePredicate: permit
        filter 4 fit, %d rows
        score
        choice node-%d of %d tied
        allocate
        ask JobReady: %s
`, pod, rows, node, ties, ready)
	}
	expect(t, "the session that places its pods", outline(sim.Step(scheduler.Options{}).Session), opening+
		"action enqueue\naction allocate\n  ask JobValid: permit\n"+
		turn+place(0, 4, 1, 4, "reject")+place(1, 1, 1, 4, "reject")+place(2, 1, 2, 3, "permit")+"      commit 3\n"+
		turn+place(3, 1, 2, 3, "permit")+"      commit 1\n"+
		turn+place(4, 1, 3, 2, "permit")+"      commit 1\n"+
		turn+place(5, 1, 3, 2, "permit")+"      commit 1\n"+
		"action backfill\nclose\n  queue-state test\n  job-status Inqueue to Inqueue, 6 ready\n")
}
