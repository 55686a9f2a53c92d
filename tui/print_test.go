package tui

import (
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// atFirstAllocation stands at step 27 of the gang of six's second session.
func atFirstAllocation(t *testing.T) *driver {
	d := drive(t, trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...), Options{Session: 2}, 80, 24)
	d.keys(":step 27", "enter")
	return d
}

func (d *driver) types(line string) { d.keys(line, "enter") }

func TestPrintIsAsOfTheStep(t *testing.T) {
	d := atFirstAllocation(t)
	d.keys(":p pod.spec.tol", "tab", "enter")
	d.sees("pod/default/gang-worker-0.spec.tolerations = []")
	d.keys(":p queue/te", "tab", ".des", "tab", "enter")
	d.sees("queue/test.deserved = {cpu: 6, memory: 0, pods: 6}")
	d.types(":p node.idle.cpu")
	d.sees("node/node-1.idle.cpu = 3")
	d.keys("N")
	d.types(":p node.idle.cpu")
	d.sees("node/node-1.idle.cpu = 4")
	d.types(":p pod.spec.containers[0].env")
	d.sees("containers.env is unknown: a session's input keeps only what scheduling reads.")

	d.types(":p task")
	d.sees("As of step 26", "status: pending")
	d.keys("/image", "enter")
	d.sees("image: registry.k8s.io/pause:3.10")

	// The selected row outranks the step.
	d.keys("esc", "esc", "4", "G")
	d.types(":p node.idle.cpu")
	d.sees("node/node-4.idle.cpu = 4")
}

func TestYAMLOfAStepsSubjectsAndOfRows(t *testing.T) {
	d := atFirstAllocation(t)
	for _, shown := range []string{"taskStatus: allocated", "kind: PodGroup", "kind: Queue", "kind: Node", "number: 27", "kind: Pod "} {
		d.keys("y")
		d.sees(shown)
	}
	d.keys("esc")
	if d.top() != d.stepper.screen {
		t.Errorf("esc led to %s", d.top().name)
	}
	d.keys("esc", "2", "j", "k", "y")
	d.sees("queue/test", "As of the end of the session", "share: 1")

	d = replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	d.keys("/quick", "enter", "y")
	d.sees("kind: PodGroup", "owner: vision/quick-eval")
}

func TestAWatchpointStopsWhereTheValueChanges(t *testing.T) {
	d := atFirstAllocation(t)
	d.types(":watch node.idle.cpu")
	d.sees("Breakpoint 1 set: watch node/node-1.idle.cpu", "node/node-1.idle.cpu = 3")
	d.keys("c")
	d.sees("in session 2: 3 → 2.", "node/node-1.idle.cpu = 2")
	d.keys("c")
	d.sees("No later step")
	d.types(":clear")

	d.types(":watch queue/test.deserved.cpu")
	d.types(":session last")
	d.keys("C")
	d.sees("in session 2: 0 → 6, with the session's input.", "queue/test.deserved.cpu = 6")
	d.keys("B")
	d.sees("watch queue/test.deserved.cpu")
	d.keys("x", "esc")

	d.types(":watch queue/test.desrved")
	d.sees(`did you mean "deserved"`)
	d.types(":watch step.score")
	d.sees("step is another at each step")
	if len(d.breakpoints) > 0 {
		t.Errorf("these were set: %v", d.breakpoints)
	}
	d.types(":watch job/late.phase")
	d.sees("For now, the session has no PodGroup late.")
}

// The events of these sessions are the same, so only their inputs tell them apart.
func TestAWatchpointSeesAChangeThatNoStepShows(t *testing.T) {
	sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
	last := sessions[len(sessions)-1].Input
	node := last.Cluster.Nodes().Named("node-4").DeepCopy()
	node.Labels["zone"] = "b"
	labelled := last
	labelled.Cluster = last.Cluster.Apply(cluster.Delta{Put: []cluster.Object{node}})
	sessions = nil
	for _, in := range slices.Concat(slices.Repeat([]cluster.Input{last}, 4), slices.Repeat([]cluster.Input{labelled}, 4)) {
		sessions = append(sessions, simulate(t, in, scheduler.Options{}, 1)...)
	}
	d := openTrace(t, recordSessions(t, sessions...), Options{Breakpoints: []string{"watch node/node-4.metadata.labels"}})
	d.sees(`in session 5: zone absent → "b", with the session's input.`)
	d.types(":clear")
	d.types(":session 8")
	d.types(":p node/node-4.metadata.labels.zone")
	d.keys("w")
	d.sees(`came into session 8 with its input. It changed with the input of session 5: absent → "b".`)
}

func TestWGoesToTheLastChange(t *testing.T) {
	d := atFirstAllocation(t)
	d.keys("w")
	d.sees(`changed at step 27 of session 2: taskStatus "pending" → "allocated", node absent → "node-1".`)

	d.types(":session 3")
	d.keys("4", "g", "w")
	d.sees("node/node-1.figures came into session 3 with its input. It changed at step 35 of session 2: idle.cpu 3 → 2")
	d.keys("w")
	d.sees("changed at step 27 of session 2: idle.cpu 4 → 3")
	d.keys("w")
	d.sees("No earlier step changed node/node-1.figures")
	if d.stepper.at.Step != 26 {
		t.Errorf("it stands at step %d", d.stepper.at.Step+1)
	}

	d.types(":p job/gang")
	d.keys("w")
	d.sees("figures.pods.pending 6 → 5, figures.pods.allocated 0 → 1")
}

func TestADisplayedValueFollowsTheSteps(t *testing.T) {
	d := atFirstAllocation(t)
	d.types(":display task.status")
	d.sees(`task.status = "allocated"`)
	d.keys("N")
	d.sees(`task.status = "pending"`)
	d.keys("g")
	d.sees("task.status = (this step is about no pod")
	d.types(":display task.status")
	if d.shows("task.status") {
		t.Errorf("it is still shown:\n%s", d.text())
	}
}

func TestABranchDisplaysItsOwnValues(t *testing.T) {
	d := atFirstAllocation(t)
	d.types(":whatif queue/test weight=3")
	d.until(func() bool { return d.front() != d.model && !d.front().work.busy() })
	d.types(":overview")
	d.types(":display queue/test.spec.weight")
	d.sees("queue/test.spec.weight = 3")
}

func TestANarrowedCaptureMarksWhatUnseenStepsMayHaveChanged(t *testing.T) {
	log, err := trace.OpenLog("../inspect/derive/testdata/stock")
	if err != nil {
		t.Fatal(err)
	}
	d := drive(t, log, Options{}, 80, 24)
	d.types(":break allocate")
	d.keys(":step 1", "enter", "c")
	d.sees("node node-2, by the captured steps alone: idle cpu")
	for key, rows := range map[string][]string{
		"3": {"0.45?", "5?"}, "5": {"Pending?", "lab/late default Inqueue 3 2 pending, 1 allocated │"}, "6": {"pending?", "allocated node-2"},
	} {
		d.keys(key)
		d.sees(rows...)
	}
	d.keys("4")
	d.sees("5.989? / 6", "? steps not captured")
	d.keys("enter")
	d.sees("Steps that were not captured may have changed any of this")
	d.keys("esc", "w")
	d.sees("cannot be followed: from step")
}
