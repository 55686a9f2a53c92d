package tui

import (
	"image/color"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func sessionsOf(t *testing.T, fsys fs.FS, files ...string) []*trace.Session {
	in, _, err := cluster.ReadFS(fsys, files...)
	if err != nil {
		t.Fatal(err)
	}
	in.Now = demo.Now
	return simulate(t, in, scheduler.Options{}, 5)
}

func replay(t *testing.T, sessions []*trace.Session, breakpoints ...string) *driver {
	return drive(t, trace.NewMemory(sessions...), Options{Session: 1, Breakpoints: breakpoints}, 120, 30)
}

func TestFromACauseToItsStepAndItsParties(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "cluster.yaml"))
	d.keys("/quick", "enter", "enter")
	d.sees("vision/quick-eval has been Pending", "QueueCapability", "Delete Job vision/oversized")
	d.keys("y")
	d.sees("Sent the commands of fix 1")
	d.keys("d")
	d.sees("enqueue › queue default › job vision/quick-eval › JobEnqueueable", "proportion (tier 2) rejects")
	d.keys("esc", "enter", "/job oversized", "enter", "enter")
	d.sees("vision/oversized has been Pending", "PodTooLarge")
	d.keys(":queue analytics", "enter")
	d.sees("Queue analytics")
	d.keys(":node gpu-1", "enter")
	d.sees("Node gpu-1")
	d.keys(":job overszied", "enter")
	d.sees(`not found; did you mean oversized?`)
}

func TestEvictionsShowTheirCandidates(t *testing.T) {
	d := replay(t, sessionsOf(t, fixtures.FS, "cases/reclaim-evicts-queue-within-share.yaml"), "evict")
	d.sees("* job steady/inference: running 4 → 3, releasing 0 → 1")
	d.keys("t")
	d.sees("steady/inference-worker-2 evicted", "steady/inference-worker-0 offered", "steady/inference-worker-3 spared gang: its gang would fall below")
	d.keys("esc", "n", "4")
	d.sees("gpu-a 24 / 32 112Gi / 128Gi 0 / 4 2 cpu, 4Gi, 1 gpu 2 cpu, 4Gi, 1 gpu")
}

func TestADiscardGivesTheRoomBack(t *testing.T) {
	d := replay(t, sessionsOf(t, fixtures.FS, "cases/greedy-placement-order.yaml"), "job=sim/coupled discard")
	d.sees("discard: 1 of 2 placed; coupled-solver-1 fits no node: too little cpu on 2 (1 allocation undone)", "* node large: idle cpu 24 → 48", "task sim/coupled-mesh-0 (first by index) → large")
	d.keys("/filter 0 of", "enter", "t")
	d.sees("NODE VERDICT", "✗ large too little cpu", "evicting pods there could lift that")
}

func TestAScriptsOutputIsBesideItsScore(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "busy-node.yaml", "busy-node-arbiter.yaml"), "plugin=arbiter score")
	d.keys("t", "j")
	d.sees("★ quiet", "script default/idle-cpu on busy returns 47", "> 1060m of 2 cores in use")
}

func TestAnAbridgedTableIsComputedAgain(t *testing.T) {
	d := replay(t, simulate(t, scale.Build(scale.Burst, 50), scheduler.Options{RowLimit: 1}, 1), "choice")
	d.keys("c", "c", "t")
	d.sees("computed again from its input", "1 of 50", "★")
}

func TestTheMouseScrollsAndSelects(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "gang-of-six.yaml"), "plugin=priority")
	d.sees("▶ │ plugin priority")
	d.send(tea.MouseWheelMsg{X: 10, Y: 5, Button: tea.MouseWheelDown})
	d.sees("▶ │ plugin overcommit")
	d.send(tea.MouseClickMsg{X: 10, Y: 3, Button: tea.MouseLeft})
	d.sees("▶ ▾ open")
}

func TestThePromptCompletesAndRecalls(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "gang-of-six.yaml"))
	d.keys(":br", "tab", " jo", "tab", "g", "tab", " disc", "tab", "enter")
	d.sees("Breakpoint 1 set: job=gang discard.")
	d.keys("c")
	d.sees("No later step hits a breakpoint")
	d.keys("B", "x")
	d.sees("No breakpoint is set.")
	d.keys(":", "up", "enter")
	d.sees("1 job=gang discard")
	d.keys(":berak", "enter")
	d.sees("Did you mean break?")
}

func TestThePromptCompletesAJobWithoutAPodGroup(t *testing.T) {
	in, _, err := cluster.Parse("job.yaml", []byte(`---
{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: train, namespace: lab}, spec: {runPolicy: {schedulingPolicy: {queue: gone}},
  pytorchReplicaSpecs: {Worker: {template: {spec: {containers: [{name: pytorch, image: app}]}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	d := replay(t, simulate(t, in, scheduler.Options{}, 1))
	d.keys(":job tr", "tab", "enter")
	d.sees("1 job lab/train")
}

func TestAClustersTextStaysText(t *testing.T) {
	sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
	sessions[0].Origin = cluster.Origin{Name: "集群\x1b]0;title\a", Warnings: cluster.Warnings{WarningTexts: []string{"训练任务\x1b[2J"}}}
	d := replay(t, sessions)
	d.sees(`集群\x1b]0;title`, "1 warning")
	checkScreen(t, d)
	d.keys("i")
	d.sees(`训练任务\x1b[2J`)
	checkScreen(t, d)
}

func TestColoursFollowTheTerminal(t *testing.T) {
	d := replay(t, sessionsOf(t, demo.FS, "gang-of-six.yaml"))
	d.send(tea.BackgroundColorMsg{Color: color.Black})
	dark := d.View().Content
	if d.send(tea.BackgroundColorMsg{Color: color.White}); d.View().Content == dark {
		t.Error("a light terminal gets the dark one's colours")
	}
	d.send(tea.ColorProfileMsg{Profile: colorprofile.ANSI})
	if d.send(tea.BackgroundColorMsg{Color: color.Black}); strings.Contains(d.View().Content, "38;5;") {
		t.Error("a terminal of 16 colours is sent others")
	}
}

func TestBreakpointsRunFromTheStartOfATrace(t *testing.T) {
	history := trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...)
	drive(t, history, Options{Breakpoints: []string{"commit"}}, 80, 24).sees("session 2 of 4", "commit: 3 allocations")
}

func TestAMadeUpSessionIsMarkedAndNeverTakenForTheNewest(t *testing.T) {
	for _, live := range []bool{false, true} {
		sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
		sessions[3].Synthetic = trace.SyntheticRescue
		d := drive(t, trace.NewMemory(sessions...), Options{Live: live}, 80, 24)
		if d.session.Ref.ID != 3 {
			t.Fatalf("live is %v, and it opens session %d", live, d.session.Ref.ID)
		}
		d.keys("]", "s")
		d.sees("session 4 of 4 · made up to finish gangs")
		d.keys("f")
		d.sees("session 3 of 4")
	}
}

func TestAnUnreadableSessionIsPassedOver(t *testing.T) {
	dir := recordSessions(t, sessionsOf(t, demo.FS, "gang-of-six.yaml")...)
	segments, _ := filepath.Glob(filepath.Join(dir, "*"+trace.SegmentSuffix))
	content, err := os.ReadFile(segments[0])
	if err != nil {
		t.Fatal(err)
	}
	// Session 2, which binds, takes up the middle.
	content[len(content)/2] ^= 0xff
	if err := os.WriteFile(segments[0], content, 0o600); err != nil {
		t.Fatal(err)
	}
	d := openTrace(t, dir, Options{Session: 1})
	d.keys("]")
	d.sees("DAMAGED", "session 2 cannot be read", "The trace is damaged after session 1")
}

// gated is a history whose sessions after the first are read only on request.
type gated struct {
	trace.History
	open  chan struct{}
	reads atomic.Int32
}

func (g *gated) Session(id uint64) (*trace.Session, error) {
	if g.reads.Add(1); id > 1 {
		<-g.open
	}
	return g.History.Session(id)
}

func TestASlowLoadHoldsUpNothing(t *testing.T) {
	history := &gated{History: trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...), open: make(chan struct{})}
	d := drive(t, history, Options{Session: 1}, 80, 24)
	if reads := history.reads.Load(); reads != 1 {
		t.Errorf("opening read %d sessions", reads)
	}
	d.hit("]")
	d.sees("Loading session 2…")
	d.hit("esc")
	d.sees("Cancelled.", "session 1 of 4")

	// Keys typed during a move apply where it ends.
	d.hit("]snn")
	close(history.open)
	d.sees("session 2 of 4", "▶ ▸ action allocate")
}

func TestAnEmptyHistoryIsAnError(t *testing.T) {
	err := Run(t.Context(), new(trace.Memory), Options{Input: strings.NewReader(""), Output: new(strings.Builder)})
	if err == nil || !strings.Contains(err.Error(), "no session") {
		t.Errorf("got %v", err)
	}
}

func TestTheHelpCutsNoCommand(t *testing.T) {
	long := ":break TERM... [if EXPR]"
	lines := writeTopics([]topic{{name: "Commands", rows: [][2]string{{long, "set a breakpoint"}}}}, 76)
	if len(lines) != 3 || strings.TrimSpace(lines[1].String()) != long || strings.TrimSpace(lines[2].String()) != "set a breakpoint" {
		t.Errorf("got %q", lines)
	}
}
