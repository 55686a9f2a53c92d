package tui

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// labSession runs a session on two nodes of 8 cpu. Each "name=pods" is a gang of pods of 4 cpu.
func labSession(t *testing.T, queueSpec, nodeSpec string, gangs ...string) *trace.Session {
	objects := []string{
		`{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: "8", pods: "110"}}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: b}, spec: {` + nodeSpec + `}, status: {allocatable: {cpu: "8", pods: "110"}}}`,
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {` + queueSpec + `}}`,
	}
	for _, gang := range gangs {
		name, pods, _ := strings.Cut(gang, "=")
		objects = append(objects, fmt.Sprintf(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s},
  spec: {queue: lab, minMember: %s}, status: {phase: Inqueue}}`, name, pods))
		for i := range int(pods[0] - '0') {
			objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, annotations: {scheduling.k8s.io/group-name: %[1]s}},
  spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: "4"}}}]}}`, name, i))
		}
	}
	in, _, err := cluster.Parse("lab.yaml", []byte("---\n"+strings.Join(objects, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	in.Now = demo.Now
	return simulate(t, in, scheduler.Options{}, 1)[0]
}

const capped, cordoned = "capability: {cpu: 6}", "unschedulable: true"

// labHistory is four sessions: wide fits no node, then passes its queue's limit, is gone, and comes back behind another job.
func labHistory(t *testing.T) *trace.Memory {
	return trace.NewMemory(
		labSession(t, "", cordoned, "wide=3"), labSession(t, capped, cordoned, "wide=3"),
		labSession(t, capped, cordoned, "big=5"), labSession(t, "", cordoned, "big=5", "wide=3"),
	)
}

func TestTheTimelineSaysWhatChanged(t *testing.T) {
	d := drive(t, labHistory(t), Options{}, 80, 24)
	d.keys(":sessions", "enter")
	d.sees("queue lab: capability cpu → 6; wide: NodeUnschedulable", "QueueCapability", "job big submitted; job wide deleted")
}

// readCounter counts the sessions that are read.
type readCounter struct {
	trace.History
	read atomic.Int64
}

func (h *readCounter) Session(id uint64) (*trace.Session, error) {
	h.read.Add(1)
	return h.History.Session(id)
}

func TestOnlyTheRowsOnScreenAreRead(t *testing.T) {
	kinds, memory := []*trace.Session{labSession(t, "", "", "wide=3"), labSession(t, "", cordoned, "wide=3")}, new(trace.Memory)
	for i := range 1000 {
		memory.Add(new(*kinds[i%2]))
	}
	h := &readCounter{History: memory}
	d := drive(t, h, Options{}, 80, 24)
	d.keys(":sessions", "enter")
	d.sees("node b cordoned", "node b uncordoned")
	d.until(func() bool { return !d.shows("…") })
	if read := h.read.Load(); read > 2*24+1 {
		t.Errorf("%d sessions were read for a screen of 24 lines", read)
	}
}

func TestTwoSessionsOpenWhereTheyPart(t *testing.T) {
	d := drive(t, labHistory(t), Options{Session: 2}, 80, 24)
	d.keys("D")
	d.sees("Input queue lab: capability cpu → 6", "wide: NodeUnschedulable → QueueCapability", "task wide-1 › Allocatable",
		"▶≠- │ │ │ │ queue allows it? yes", "+ │ │ │ │ queue allows it? no", "4 in use + 4 needed", "≠ 1 of")
	if steps, _, _ := strings.Cut(d.text(), "Detail"); !strings.Contains(steps, "capability)") {
		t.Errorf("the step's reason is cut:\n%s", steps)
	}
	d.send(tea.WindowSizeMsg{Width: 160, Height: 40})
	d.sees("- session 1 │ + session 2", "queue allows it? yes │ │ │ │ │ queue allows it? no")
	d.keys("D")
	d.sees("No earlier step goes another way.")
	d.keys("d")
	d.sees("≠ 2 of", "no such step")
	d.keys("D", "<")
	d.sees("session 1 of 4", "▶ │ │ │ │ queue allows it? yes")
	d.keys("esc", ">")
	d.sees("session 2 of 4", "▶ │ │ │ │ queue allows it? no")
	d.keys("esc", "]")
	d.sees("- session 2 │ + session 3", "job wide deleted")
	d.keys("esc", ":diff 4", "enter")
	d.sees("- session 3 │ + session 4")
	d.keys(":diff 9", "enter")
	d.sees(`There is no session "9"`)
}

func TestTheStepperStaysOnItsSubject(t *testing.T) {
	d := drive(t, labHistory(t), Options{Session: 1, Breakpoints: []string{"pod=wide-1 Allocatable"}}, 100, 30)
	d.keys(":clear", "enter", "]")
	d.sees("session 2 of 4", "task wide-1 › Allocatable", "▶ │ │ │ │ queue allows it? no")
	d.keys("]")
	d.sees("Session 3 has no Allocatable of pod default/wide-1; this is the nearest step.", "allocate › queue lab")
	d.keys(":session 4", "enter")
	d.sees("session 4 of 4", "task wide-1 › Allocatable")
	d.keys(":session 1", "enter", "G", "n", "n")
	if d.session.Ref.ID != 2 || d.stepper.at.Event(d.stepper.at.Step).Kind == trace.KindJobStatus {
		t.Errorf("stepping past the end of session 1 came to\n%s", d.text())
	}
}

func TestTheOverviewKeepsItsRow(t *testing.T) {
	d := drive(t, labHistory(t), Options{Session: 4}, 100, 30)
	selected := func(want string) {
		t.Helper()
		d.until(func() bool { return !d.overview.diagnosing })
		if got := d.overview.waiting.Target().Name; got != want {
			t.Fatalf("%s is selected, want %s", got, want)
		}
	}
	d.keys("j")
	selected("default/wide")
	d.keys("[")
	selected("default/big")
	d.sees("default/wide does not wait in session 3.")
	d.keys("]")
	selected("default/wide")
}

func TestABranchOpensBesideTheOriginal(t *testing.T) {
	d := drive(t, trace.NewMemory(labSession(t, "", ""), labSession(t, capped, "", "wide=3")), Options{}, 80, 24)
	// What is typed meanwhile goes to the branch.
	d.hit(":whatif queue/lab capability.cpu=16")
	d.hit("enter")
	d.keys("d", "D")
	d.sees("session 1 of 3 · branch of session 2: set capability.cpu=16", "Settled default/wide starts", "≠ 1 of", "- unchanged", "+ branch")
	d.keys("<")
	d.sees("unchanged re-run of session 2", "▶ │ │ │ │ queue allows it? no")
	d.keys("esc", "esc", ":break commit", "enter", "c")
	d.sees("branch of session 2", "commit: 3 allocations")
	d.keys(":whatif cordon b", "enter")
	d.sees("node b cordoned", "default/wide waits")
	d.keys("i")
	d.sees("if you set capability.cpu=16 on", "Queue lab and cordon b")
	d.keys("esc", "esc")
	d.sees("esc leave branch")
	d.keys("esc")
	d.sees("Left the branch.", "commit: 3 allocations")
	d.keys(":original", "enter")
	d.sees("session 2 of 2 · simulated", "● 1")
}

func TestEachCommandThatBranches(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "no gang.conf")
	if err := os.WriteFile(conf, []byte("actions: allocate\ntiers: [{plugins: [{name: predicates}]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	d := drive(t, trace.NewMemory(labSession(t, "", "", "wide=3")), Options{}, 120, 30)
	for line, want := range map[string]string{
		":seed 3":                           "Input seed 0 → 3",
		":behavior kube-batch":              "branch of session 1: follow kube-batch",
		":config binpack.weight=9":          "Input binpack.weight → 9",
		":config actions=enqueue, backfill": "Settled default/wide waits",
		":config '" + conf + "'":            "actions enqueue off, backfill off",
		":whatif queue/lba weight=2":        `did you mean "lab"?`,
		":whatif apply -":                   "Standard input is the keyboard",
		":whatif patch 'queue/lab={":        "A quote is not closed.",
		":whatif delete queue/default":      "would be refused",
		":seed":                             "Seed needs a value.",
	} {
		d.keys(line, "enter")
		if !d.shows(want) {
			t.Errorf("%s does not show %q:\n%s", line, want, d.text())
		}
		d.keys(":original", "enter")
	}
}

func TestWordsAreSplitAsInAShell(t *testing.T) {
	got, err := splitWords(`patch 'queue/a={"spec": {}}'  x="b c"d actions=a, b`)
	if want := []string{"patch", `queue/a={"spec": {}}`, "x=b cd", "actions=a, b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABranchIsOfTheSessionThatTheTopLineNames(t *testing.T) {
	d := drive(t, labHistory(t), Options{Session: 2}, 100, 30)
	d.keys("D", "<", "esc")
	d.sees("session 2 of 4")
	d.keys(":seed 3", "enter")
	d.sees("branch of session 2")
}

func TestALiveViewIsHeldBehindABranch(t *testing.T) {
	history, grown := trace.NewMemory(labSession(t, capped, "", "wide=3")), make(chan struct{})
	d := drive(t, history, Options{Live: true, Updates: func(ctx context.Context) iter.Seq[trace.Update] {
		return func(yield func(trace.Update) bool) {
			<-grown
			yield(trace.Update{})
			<-ctx.Done()
		}
	}}, 100, 30)
	d.keys(":whatif queue/lab capability.cpu=16", "enter")
	history.Add(labSession(t, capped, cordoned, "wide=3"))
	close(grown)
	d.until(func() bool { return len(d.timeline.Entries) == 2 })
	d.sees("branch of session 1", "Settled default/wide starts")
	d.keys(":original", "enter")
	d.keys(":sessions", "enter")
	d.sees("session 1 of 2", "HELD", "node b cordoned")
}

func TestTheEditorIsRunWithoutAShell(t *testing.T) {
	t.Setenv("VISUAL", "")
	t.Setenv("EDITOR", `'my editor' --wait $HOME;`)
	editor, collect, err := editorOn(t.Context(), "actions: allocate")
	if err != nil {
		t.Fatal(err)
	}
	words, path := editor.Args[:len(editor.Args)-1], editor.Args[len(editor.Args)-1]
	got, err := collect()
	if !slices.Equal(words, []string{"my editor", "--wait", "$HOME;"}) || got != "actions: allocate" || err != nil {
		t.Errorf("%q edits %q, %v", words, got, err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Errorf("%s is left", path)
	}
}

func TestAnEditedConfigurationIsNotLost(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	d := drive(t, trace.NewMemory(labSession(t, "", "", "wide=3")), Options{}, 120, 30)
	// edit returns the text that the editor was given.
	edit := func(text string) string {
		d.editConfig()
		given := d.draft.text
		d.commands = nil
		d.send(outcome(func() { d.tryDraft(text, nil) }))
		d.settle()
		return given
	}
	const broken, mended = "actions: [", "actions: enqueue, backfill"
	original := edit(broken)
	d.sees("Your text is kept")
	afterRefusal := edit(mended)
	d.sees("branch of session 1: edit the configuration")
	d.keys(":original", "enter")
	afterBranch := edit("")
	d.sees("The configuration was not changed.")
	if afterEmptying := edit(original); afterRefusal != broken || afterBranch != mended || afterEmptying != original {
		t.Errorf("the editor was given %q, %q and %q", afterRefusal, afterBranch, afterEmptying)
	}
}
