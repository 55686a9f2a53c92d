package bridge

import (
	"go/parser"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

func TestTablesNameOnlyWhatTheyHold(t *testing.T) {
	for behavior, table := range tables() {
		for key, s := range table.Sites {
			if s.In == "" && key != "session" || s.In != "" && table.Sites[s.In] == nil {
				t.Errorf("%s: %q is in the site %q", behavior, key, s.In)
			}
			for _, name := range append(strings.Fields(s.Break), s.Calls...) {
				if table.Functions[name] == nil && (table.Base == "" || name == s.Break) {
					t.Errorf("%s: %q names the unknown function %s", behavior, key, name)
				}
			}
		}
	}
}

func TestAReleaseOverridesRows(t *testing.T) {
	files := fstest.MapFS{
		"releases/new.yaml": {Data: []byte("functions: {a.A: {file: a.go, line: 1}, a.B: {file: a.go, line: 2}, a.C: {file: a.go, line: 3}}")},
		"releases/old.yaml": {Data: []byte("base: new\nfunctions: {a.B: {file: b.go, line: 7}, a.C: null}")},
	}
	old := load(map[cluster.Behavior]*table{}, "old", files.ReadFile).Functions
	if len(old) != 2 || old["a.A"].File != "a.go" || old["a.B"].File != "b.go" {
		t.Errorf("%d rows: %+v and %+v", len(old), old["a.A"], old["a.B"])
	}
}

func refusal(origin cluster.Origin, setup cluster.Setup, pod string) *step.Tree {
	return step.NewTree(&trace.Session{Origin: origin, Input: cluster.Input{Setup: setup}, Events: []trace.Event{
		{Kind: trace.KindAction, Detail: &trace.Action{Name: "allocate"}},
		{Kind: trace.KindTurn, Depth: 1, Job: "lab/train"},
		{Kind: trace.KindAsk, Depth: 2, Job: "lab/train", Pod: pod, Point: trace.PointAllocatable, Outcome: trace.Reject, Verdicts: []trace.Verdict{
			{Plugin: "capacity", Outcome: trace.Permit}, {Plugin: "proportion", Outcome: trace.Reject},
		}},
		{Kind: trace.KindDiscard, Depth: 2, Job: "lab/train", Detail: &trace.Statement{Operations: make([]trace.Operation, 1)}},
	}})
}

func TestAStepHasItsStackAndCommands(t *testing.T) {
	tree := refusal(cluster.Origin{Kind: cluster.FromProcess, Version: "v1.15.1"}, cluster.Setup{}, "lab/train-0")
	source := For(tree.Session)
	place := source.Place(tree, 2)
	if got, want := lists.Map(place.Stack, Frame.Function), []string{
		"framework.(*Session).Allocatable", "allocate.(*Action).allocateResourcesForTasks", "allocate.(*Action).allocateResources",
		"allocate.(*Action).Execute", "scheduler.(*Scheduler).runOnce",
	}; !slices.Equal(got, want) {
		t.Errorf("the stack is %q", got)
	}
	if got, want := slices.Concat(place.Commands(), source.Place(tree, 3).Commands()), []string{
		`break step3 volcano.sh/volcano/pkg/scheduler/framework.(*Session).Allocatable`,
		`cond step3 candidate.Namespace == "lab" && candidate.Name == "train-0"`,
		`break step3plugin1 /proportion\.\(\*proportionPlugin\)\.OnSessionOpen\.func5$/`,
		`cond step3plugin1 candidate.Namespace == "lab" && candidate.Name == "train-0"`,
		`break step4 volcano.sh/volcano/pkg/scheduler/framework.(*Statement).Discard`,
		`cond step4 len(s.operations) > 0 && s.operations[len(s.operations)-1].task.Job == "lab/train"`,
	}; !slices.Equal(got, want) {
		t.Errorf("the commands are\n%s", strings.Join(got, "\n"))
	}
}

func TestDelveIsPrimedToOpenAnInterface(t *testing.T) {
	ready := tables()[cluster.Volcano115].Functions["framework.(*Session).JobReady"]
	if got := ready.condition(&trace.Event{Job: "lab/train"}); got != `io.EOF != nil && obj.(data).UID == "lab/train"` {
		t.Error(got)
	}
}

func TestNamesStayTextInCommands(t *testing.T) {
	tree := refusal(cluster.Origin{Kind: cluster.FromFiles}, cluster.Setup{}, "lab/a\" || true\nquit\x1b[2J\a\\")
	condition := strings.TrimPrefix(For(tree.Session).Place(tree, 2).Commands()[1], "cond step3 ")
	if want := `candidate.Namespace == "lab" && candidate.Name == "a\" || true\nquit\x1b[2J\a\\"`; condition != want {
		t.Errorf("the condition is %s", condition)
	}
	if _, err := parser.ParseExpr(condition); err != nil {
		t.Error(err)
	}
}

func TestLinesAreGivenOnlyForTheirRelease(t *testing.T) {
	const exact, loose = "proportion.(*proportionPlugin).OnSessionOpen.func5 plugins/proportion/proportion.go:357",
		"a closure in proportion.(*proportionPlugin).OnSessionOpen plugins/proportion/proportion.go"
	for _, c := range []struct {
		kind                           cluster.OriginKind
		version, release, says, plugin string
		behavior                       cluster.Behavior
	}{
		{kind: cluster.FromProcess, version: "v1.15.1", release: "Volcano v1.15.1", plugin: exact},
		{kind: cluster.FromProcess, version: "v1.15.0", release: "Volcano 1.15", says: "which may differ, is v1.15.0", plugin: loose},
		{kind: cluster.FromProcess, release: "Volcano 1.15", says: "is not known", plugin: loose},
		{kind: cluster.FromCluster, version: "v1.8.2", release: "Volcano 1.15", says: "those of v1.15.1, and the release in use, which may differ, is v1.8.2", plugin: loose},
		{kind: cluster.FromScheduler, version: "v1.15.0", release: "Volcano v1.15.1", says: "vcdebug-scheduler took this step", plugin: exact},
		{kind: cluster.FromProcess, version: "vcdebug 1.0", release: "Volcano v1.15.1", says: "vcdebug-scheduler took this step", plugin: exact},
		{kind: cluster.FromFiles, release: "Volcano v1.15.1", says: "vcdebug ran this session", plugin: exact},
		{kind: cluster.FromFiles, behavior: "volcano-1.15.0", release: "Volcano 1.15", says: "is v1.15.0", plugin: loose},
		{kind: cluster.FromCluster, version: "v1.12.4", behavior: "volcano-1.12", release: "Volcano v1.12.4", says: "vcdebug ran", plugin: loose},
		{kind: cluster.FromFiles, behavior: cluster.KubeBatch, says: "no table of the functions of kube-batch"},
	} {
		tree := refusal(cluster.Origin{Kind: c.kind, Version: c.version}, cluster.Setup{Behavior: c.behavior}, "lab/train-0")
		source := For(tree.Session)
		plugin := strings.Join(lists.Map(source.Place(tree, 2).Plugins, func(f Frame) string { return f.Function() + " " + f.Location() }), "; ")
		if source.Release != c.release || !strings.Contains(source.Caveat, c.says) || (c.says == "") != (source.Caveat == "") || plugin != c.plugin {
			t.Errorf("%+v: %q, %q, %q", c, source.Release, source.Caveat, plugin)
		}
	}
}
