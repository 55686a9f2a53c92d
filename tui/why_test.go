package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/record"
)

// rivalJobs has three jobs in line. held holds a quarter of the cpu, and wide needs more than the queue may have.
func rivalJobs(t *testing.T) []*trace.Session {
	var manifests strings.Builder
	manifests.WriteString(`
{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {weight: 1, capability: {cpu: 20}}}
`)
	for _, job := range []struct {
		name, class       string
		minimum, pods, on int
	}{{"held", "", 3, 3, 2}, {"urgent", "high", 1, 1, 0}, {"wide", "", 3, 3, 0}} {
		fmt.Fprintf(&manifests, `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, creationTimestamp: "2026-01-06T09:00:00Z"},
  spec: {queue: lab, minMember: %d, priorityClassName: "%s"}, status: {phase: Inqueue}}
`, job.name, job.minimum, job.class)
		for i := range job.pods {
			node, phase := "", "Pending"
			if i < job.on {
				node, phase = "n1", "Running"
			}
			fmt.Fprintf(&manifests, `---
{apiVersion: v1, kind: Pod, metadata: {name: %s-w-%d, annotations: {scheduling.k8s.io/group-name: %[1]s}},
  spec: {schedulerName: volcano, nodeName: "%[3]s", containers: [{name: m, resources: {requests: {cpu: 4}}}]}, status: {phase: %s}}
`, job.name, i, node, phase)
		}
	}
	return sessionsOf(t, fstest.MapFS{"c.yaml": {Data: []byte(manifests.String())}}, "c.yaml")[:1]
}

func (d *driver) resize(width, height int) { d.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// reads reports a text that the screen lacks, even if it is read across the lines of a box.
func (d *driver) reads(texts ...string) {
	d.tb.Helper()
	screen := strings.Join(strings.Fields(strings.ReplaceAll(d.text(), "│", " ")), " ")
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			d.tb.Errorf("no %q in\n%s", text, d.text())
		}
	}
}

func TestALineShowsTheFiguresThatOrderedIt(t *testing.T) {
	d := replay(t, rivalJobs(t), "turn")
	d.resize(80, 24)
	d.reads("job default/urgent (first by priority)")
	d.keys("t")
	d.reads("JOB priority gang drf created STEP", "★ default/urgent 1000 ◀ not ready 0 Jan 6 09:00:00",
		"default/wide 0 not ready 0 ◀ Jan 6 09:00:00", "default/held 0 not ready 0.25 cpu Jan 6 09:00:00",
		"It is ahead of default/wide by priority: 1000 against 0.")
	d.keys("j", "d", "s", "t")
	d.reads("Nodes for default/wide-w-0")
	d.keys("t")
	d.reads("Pods in line of default/wide", "★ wide-w-0 0 0 ◀")
	d.keys("esc", "esc", "O", "O", "t")
	d.reads("Queues in line for allocate", "★ lab share 0.6 cpu")
}

func TestALineOfManyColumnsLosesNoneAt80(t *testing.T) {
	in := rivalJobs(t)[0].Input
	in.Setup.Config = `{actions: allocate, tiers: [{plugins: [{name: priority}, {name: gang}, {name: drf}, {name: sla, arguments: {sla-waiting-time: 1h}}]}]}`
	d := replay(t, simulate(t, in, scheduler.Options{}, 1), "turn")
	d.resize(80, 24)
	d.keys("t")
	if d.reads("JOB priority gang drf sla created STEP"); d.shows("…") {
		t.Errorf("a figure is cut off:\n%s", d.text())
	}
}

func TestAnExplanationIsAsOfItsStep(t *testing.T) {
	d := replay(t, rivalJobs(t), "pod=wide-w-0 choice")
	d.resize(120, 50)
	d.keys("t", "enter")
	d.reads("node n1 holds 3 pods", "cpu: 4 of 16 idle", "Allocated and committed: default/urgent-w-0",
		"Score of n1 for default/wide-w-0: ", "cpu 1 = (used 12 + pod 4) × weight 1 ÷ allocatable 16")
	d.keys("esc", "esc", "s", ":node n1", "enter")
	d.reads("node n1 holds 4 pods", "It refuses 3 waiting pods of default/held and default/wide: too little cpu")
	d.keys(":job wide", "enter")
	d.sees("Over the whole session, not as of this step; fixes too")
	d.reads("job default/wide is Inqueue, with 2 pending, 1 allocated", "wide-w-2, after 1 more pod, is refused by proportion")
	d.keys(":queue lab", "enter")
	d.reads("queue lab is at 80% of its share", "cpu: 16 held, 20 deserved")
	d.keys(":b discard", "enter", "c", ":pod wide-w-0", "enter")
	d.reads("pod default/wide-w-0 is pending", "That was undone", "It fits 2 nodes")
	d.keys(":overview", "enter", ":node n2", "enter")
	if d.reads("Node n2 "); d.shows("As of step") {
		t.Errorf("the overview explains as of a step:\n%s", d.text())
	}
}

func TestWhatAReRunDoesNotBearOutIsNotShownAsRecorded(t *testing.T) {
	sessions := rivalJobs(t)
	events := sessions[0].Events
	sessions[0].Recorder = "another build"
	at := slices.IndexFunc(events, func(e trace.Event) bool { return e.Kind == trace.KindAllocate && e.Pod == "default/wide-w-0" })
	events[at].Pod = "default/wide-w-2"
	d := replay(t, sessions, "turn")
	d.keys("t")
	d.reads("derived from a re-run")
	d.keys("esc", "c", "c", "t")
	departs := fmt.Sprint("a re-run of the session's input does not take its step ", at+1)
	d.reads("Who was in line is unknown: " + departs)
	d.keys("e")
	d.reads("job default/held is Inqueue", "What the plugins would answer here is unknown: "+departs)
}

func TestWhyIsNeverCutOff(t *testing.T) {
	const why = "discard: 2 of 3 placed; wide-w-2 refused by proportion: queue lab would pass its share: " +
		"20 in use + 4 needed > limit 20 cpu (its capability) (2 allocations undone)"
	discard := replay(t, rivalJobs(t), "discard")
	waiting := replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	evict := replay(t, sessionsOf(t, fixtures.FS, "cases/reclaim-evicts-queue-within-share.yaml"), "evict")
	evict.keys("t")
	for _, size := range [][2]int{{80, 24}, {110, 30}, {120, 40}, {140, 40}, {200, 50}} {
		for _, d := range []*driver{discard, waiting, evict} {
			d.resize(size[0], size[1])
			body, _ := d.top().board.Focused().Draw(size[0]/(1+size[0]/wideFrom)-2, size[1]/2-3, false)
			for _, line := range body {
				if strings.Contains(line.String(), "…") {
					t.Errorf("at %v: %s", size, line)
				}
			}
		}
		if size[0] < wideFrom {
			discard.reads("▶ " + why)
		}
		evict.reads("gang: its gang would fall below its minimum")
	}
}

func TestAMoveKeepsItsStepInViewAmongWrappedLines(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "cluster.yaml")[1:])
	d.resize(80, 24)
	d.keys("s", "+")
	for _, key := range []string{"j", "k"} {
		for range d.session.Len() {
			if d.keys(key); !d.shows("▶") {
				t.Fatalf("the current step is out of view:\n%s", d.text())
			}
		}
	}
}

const deadNodes = `
{apiVersion: v1, kind: Node, metadata: {name: gone, labels: {pool: a}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]},
  status: {allocatable: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 8, pods: 9}}}
---
{apiVersion: v1, kind: Node, metadata: {name: sick, labels: {pool: a}},
  status: {allocatable: {cpu: 8, memory: 1Gi, pods: 9}, conditions: [{type: Ready, status: "False"}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: other}, status: {allocatable: {cpu: 8, pods: 9}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}},
  spec: {schedulerName: volcano, containers: [{name: m, resources: {requests: {cpu: 2}}}]}}
`

func TestDeadNodesLookDeadAndUnrequestedResourcesTakeNoRoom(t *testing.T) {
	in := sessionsOf(t, fstest.MapFS{"c.yaml": {Data: []byte(deadNodes)}}, "c.yaml")[0].Input
	in.Setup.NodeSelector = []string{"pool:a"}
	d := replay(t, simulate(t, in, scheduler.Options{}, 1), "filter")
	d.resize(80, 24)
	d.keys("t")
	d.reads("✗ gone unreachable; too little cpu", "sick not-ready", "✗ other left out by the scheduler's --node-selector")
	d.keys(":nodes", "enter")
	d.reads("NODE CPU ✗ gone unreachable (1) / 1 ✗ other left out by", "✗ sick not-ready (8) / 8")
}

func TestThePluginsPaneListsPrePredicateAndAGangSaysWhatIsPlaced(t *testing.T) {
	for _, released := range []bool{false, true} {
		sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
		for _, e := range sessions[1].Events {
			if plugin, ok := e.Detail.(*trace.Registration); ok && released {
				plugin.Points = slices.DeleteFunc(plugin.Points, func(p trace.Point) bool { return p == trace.PointPrePredicate })
			}
		}
		d := replay(t, sessions, "JobReady")
		d.reads("too few pods 1 placed of the 3 needed")
		d.keys("8", "z")
		d.reads("predicates PrePredicate Predicate")
	}
}

func TestLeavingASessionEndsItsDiagnosis(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if answers, err := d.session.Waiting(ctx, ""); !errors.Is(err, context.Canceled) || answers != nil {
		t.Errorf("once cancelled, got %d answers and %v", len(answers), err)
	}
	next, err := d.timeline.Load(record.Ref{ID: 2}, nil)
	if err != nil {
		t.Fatal(err)
	}
	first, abandoned := d.session, false
	d.show(next)
	abandon := d.overview.abandon
	d.overview.abandon = func() { abandoned = true; abandon() }
	d.show(first)
	d.start(d.started())
	d.until(func() bool { return !d.overview.diagnosing })
	if d.sees("vision/oversized"); !abandoned || d.overview.diagnosed.of != first {
		t.Errorf("abandoned is %t, and the list is of session %d", abandoned, d.overview.diagnosed.of.Ref.ID)
	}
}
