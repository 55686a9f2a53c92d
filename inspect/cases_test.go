package inspect_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func inspectFixture(t *testing.T, paths ...string) *inspect.Inspector {
	in, origin, err := cluster.ReadFS(fixtures.FS, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return inspectInput(t, in, origin)
}

func inspectInput(t *testing.T, in cluster.Input, origin cluster.Origin) *inspect.Inspector {
	in.Now = demo.Now
	inspector, err := inspect.Run(simulation.Reconcile(in), origin)
	if err != nil {
		t.Fatal(err)
	}
	return inspector
}

func explainJob(tb testing.TB, in *inspect.Inspector, name string) *inspect.JobAnswer {
	answer, err := in.ExplainJob("", name)
	if err != nil {
		tb.Fatal(err)
	}
	return answer
}

func causeCodes(a *inspect.JobAnswer) []string {
	var codes []string
	for _, c := range a.Causes {
		codes = append(codes, string(c.Code))
	}
	return codes
}

// rootOrState is the root cause's code, or the state of a job without one.
func rootOrState(a *inspect.JobAnswer) string {
	if root := a.Root(); root != nil {
		return string(root.Code)
	}
	return string(a.State)
}

// partiesOf returns what a script would search for names: the summaries and objects.
func partiesOf(t *testing.T, a *inspect.JobAnswer) string {
	if len(a.Causes) == 0 {
		return a.Verdict
	}
	var said strings.Builder
	for _, c := range a.Causes {
		said.WriteString(c.Summary)
		if err := json.NewEncoder(&said).Encode(c.Objects); err != nil {
			t.Fatal(err)
		}
	}
	return said.String()
}

func TestUnreadQueuesLeaveAnAnswerUnknownRatherThanWrong(t *testing.T) {
	whole := inspectFixture(t, fixtures.Dump)
	input, origin := whole.Session().Input, whole.Session().Origin
	var queues cluster.Delta
	for queue := range input.Cluster.Queues().All() {
		queues.Remove = append(queues.Remove, cluster.KeyOf(queue))
	}
	input.Cluster, origin.Unread = input.Cluster.Apply(queues), append(slices.Clip(origin.Unread), cluster.KindQueue)
	in := inspectInput(t, input, origin)
	known := 0
	for _, listed := range in.Diagnose(in.Waiting()...) {
		want := rootOrState(explainJob(t, whole, listed.Job))
		for _, answer := range []*inspect.JobAnswer{listed, explainJob(t, in, listed.Job)} {
			if got := rootOrState(answer); got == want {
				known++
			} else if answer.State != inspect.Unknown {
				t.Errorf("%s: got %s, want %s or Unknown", listed.Job, got, want)
			}
		}
	}
	if known == 0 {
		t.Error("no cause was found, although several depend on no queue")
	}
}

func TestDumpOfARealVolcano(t *testing.T) {
	data, err := fixtures.FS.ReadFile("dump/expected.json")
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]string
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, paths := range map[string][]string{"as dumped": {fixtures.Dump}, "with its quota": {fixtures.Dump, "dump/quota.yaml"}} {
		t.Run(name, func(t *testing.T) {
			in := inspectFixture(t, paths...)
			listed := map[string]string{}
			for _, answer := range in.Diagnose(in.Waiting()...) {
				listed[answer.Job] = rootOrState(answer)
			}
			for job, want := range expected {
				if got := rootOrState(explainJob(t, in, job)); got != want {
					t.Errorf("%s: got %s, want %s", job, got, want)
				}
				if want == string(inspect.Running) || want == string(inspect.Suspended) {
					want = ""
				}
				if listed[job] != want {
					t.Errorf("%s is listed as waiting for %q, want %q", job, listed[job], want)
				}
			}
		})
	}
}

func TestWhatChecksCannotJudgeIsWordedAfterThem(t *testing.T) {
	inspect.ForbidSentences(t)
	const claims = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	group, pod, _ := strings.Cut(jobYAML("train", 0, 1, ""), "---")
	for kind, manifests := range map[cluster.Kind]string{
		cluster.KindPod: group, cluster.KindPodGroup: pod, cluster.KindClaim: group + "---" + pod + "\n  " + claims,
	} {
		input := inspectYAML(t, nodeYAML("node-a", "")+"\n---\n"+manifests).Session().Input
		input.Setup.Config = "{actions: allocate, tiers: [{plugins: [{name: gang}, {name: predicates}]}]}"
		in, err := inspect.Run(input, cluster.Origin{Kind: cluster.FromFiles, Unread: []cluster.Kind{kind}})
		if err != nil {
			t.Fatal(err)
		}
		if a := explainJob(t, in, "train"); a.State != inspect.Unknown || len(a.Causes) > 0 || !strings.Contains(a.Verdict, "read") {
			t.Errorf("without %s it is %s: %s", kind, a.State, a.Verdict)
		}
	}
}

func TestASessionsWarningIsRepeatedAsItIs(t *testing.T) {
	input, origin, err := cluster.Parse("test.yaml", []byte(nodeYAML("node-a", "")+"\n---\n"+jobYAML("train", 0, 9, "")))
	if err != nil {
		t.Fatal(err)
	}
	input.Setup.Config = "{actions: allocate, tiers: [{plugins: [{name: usage}]}]}"
	notes := explainJob(t, inspectInput(t, input, origin), "train").Notes
	if want := "The re-run warns: usage has no metrics for node-a: such a node passes, and scores 0."; !slices.Contains(notes, want) {
		t.Errorf("the notes are %q, want %q among them", notes, want)
	}
}
