package tui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/record"
)

// thriceOver is the gang of six, whose last session is repeated twice.
func thriceOver(t *testing.T) []*trace.Session {
	sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
	last := sessions[len(sessions)-1]
	return append(sessions, new(*last), new(*last))
}

func TestHitsAreListedCountedAndVisited(t *testing.T) {
	sessions := thriceOver(t)
	last := len(sessions)
	d := drive(t, trace.NewMemory(sessions...), Options{Session: 1}, 80, 24)
	d.keys(":hits allocate pod=*-5", "enter")
	d.sees(fmt.Sprintf("1 hit in 1 of %d sessions", last), "SESSION STEP ACTION WHY", "allocate allocate default/gang-worker-5 on")
	checkScreen(t, d)
	d.keys("enter")
	if e := d.stepper.at.Current(); e.Kind != trace.KindAllocate || !strings.HasSuffix(e.Pod, "-5") {
		t.Errorf("it went to %+v", e)
	}
	d.keys("esc")
	d.sees("SESSION STEP ACTION WHY")

	d.keys(":b CloseSession", "enter")
	d.sees("Breakpoint 1 set: CloseSession (close).")
	d.keys("B")
	d.sees(fmt.Sprintf("1 CloseSession (close) %d hits in %[1]d of %[1]d sessions", last))
	d.keys(":b evict", "enter")
	d.sees(fmt.Sprintf("2 evict no hit in %d sessions", last))
	d.keys("enter")
	d.sees("SESSION STEP ACTION WHY", fmt.Sprintf("-%d ", last))
}

func TestAListOfHitsIsBoundedAndItsCountIsNot(t *testing.T) {
	s := &trace.Session{Input: sessionsOf(t, demo.FS, "gang-of-six.yaml")[0].Input}
	for range record.MaxHits + 1 {
		s.Events = append(s.Events, trace.Event{Kind: trace.KindClose})
	}
	d := replay(t, []*trace.Session{s})
	d.keys(":hits close", "enter")
	d.sees("10001 hits in 1 of 1 session, the first 10000 rows shown", "1 of 10000")
}

func TestAConditionStopsWhereItHoldsOrFails(t *testing.T) {
	d := replay(t, thriceOver(t), "allocate if job.pods.allocated == 3")
	if e := d.stepper.at.Current(); e.Kind != trace.KindAllocate || !strings.HasSuffix(e.Pod, "-2") {
		t.Errorf("it stopped at %+v", e)
	}
	d.sees("●▶", "Breakpoint 1 (allocate if job.pods.allocated == 3) in session")
	d.keys(":b commit if 1 / (step.number - step.number) > 0", "enter", "c")
	d.sees("Breakpoint 2 cannot be tested here: division by zero", "▶ │ │ │ commit")
}

func TestAConditionThatNeverHasAValueSaysSo(t *testing.T) {
	const absent = "What the condition reads is absent"
	d := replay(t, thriceOver(t), `allocate if node.metadata.labels.rakc != "a"`)
	d.sees("No later step hits a breakpoint", absent, `"rakc"`)
	d.keys(":hits", "enter")
	d.sees("no hit in", absent)
}

func TestABreakpointThatCannotStopIsRefused(t *testing.T) {
	sessions := thriceOver(t)
	d := replay(t, sessions)
	for terms, want := range map[string]string{
		"plugin=nosuch": `It can never stop: there is no plugin "nosuch"`,
		"job=gnag":      `no session deals with a job named "gnag"; did you mean "gang"?`,
		"admit node=a":  "no admit step is about one node",
	} {
		d.keys(":b "+terms, "enter")
		if d.sees(want); len(d.breakpoints) > 0 {
			t.Fatalf("%q was set", terms)
		}
	}
	const refusal = `The breakpoint job=late can never stop, and is not set: no session deals with a job named "late".`
	if d = replay(t, sessions, "job=late"); d.failure != nil || len(d.breakpoints) > 0 {
		t.Errorf("a trace began with %v and %v", d.failure, d.breakpoints)
	}
	d.sees(refusal)
	replay(t, sessions, "job=late", "commit").sees("Breakpoint 1 (commit) in session 2.", "The breakpoint job=late can never stop")
	live := drive(t, trace.NewMemory(sessions...), Options{Live: true, Breakpoints: []string{"job=late"}}, 120, 30)
	live.sees(`Following the scheduler until a breakpoint is hit. There is no job "late" at present.`)
}

func TestAStepLeadsToVolcanosSource(t *testing.T) {
	sessions := thriceOver(t)
	for _, s := range sessions {
		s.Origin.Kind = "files"
	}
	d := drive(t, trace.NewMemory(sessions...), Options{Breakpoints: []string{"JobReady permit"}}, 120, 40)
	d.sees("as in Volcano v1.15.1: framework.(*Session).JobReady, framework/session_plugins.go:483",
		"gang.(*gangPlugin).OnSessionOpen.func6, plugins/gang/gang.go:191")
	d.keys(":bt", "enter")
	d.sees("0 framework.(*Session).JobReady", "4 allocate.(*Action).Execute", "at pkg/scheduler/actions/allocate/allocate.go:122", "vcdebug ran this session")
	d.keys(":dlv", "enter")
	d.sees("pauses the whole scheduler", "can kill the scheduler", "&& obj.(data).UID ==")
	d.keys("y")
	d.sees("4 commands")
	d.keys(":overview", "enter", ":bt", "enter")
	d.sees("There is no current step")
}
