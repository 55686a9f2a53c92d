package fix_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

var update = flag.Bool("update", false, "rewrite the expected fixes")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inspectorOf(t *testing.T, file []byte) *inspect.Inspector {
	in, origin, err := cluster.Reader{FS: fstest.MapFS{"test": {Data: file}}, Kinds: inHouseKinds}.Read("test")
	if err != nil {
		t.Fatal(err)
	}
	src := source.FromInput(in, origin)
	return must(inspect.Run(src.Input(), src.Origin()))
}

func search(t *testing.T, file []byte, job string, o fix.Options) *inspect.JobAnswer {
	in := inspectorOf(t, file)
	answer, err := in.ExplainJob("", job)
	if err != nil {
		t.Fatal(err)
	}
	if err := fix.Search(t.Context(), in, answer, o); err != nil {
		t.Fatal(err)
	}
	return answer
}

// expect searches, proves each verified fix afresh, and describes the fixes.
func expect(t *testing.T, w io.Writer, title string, file []byte, job string) {
	answer := search(t, file, job, fix.Options{})
	proveAll(t, title, file, answer)
	describe(w, title, answer)
}

func describe(w io.Writer, title string, answer *inspect.JobAnswer) {
	fmt.Fprintf(w, "# %s\n", title)
	for _, f := range answer.Fixes {
		outcome := "not verified"
		if f.Verified {
			outcome = string(f.Outcome)
		}
		fmt.Fprintf(w, "%s: %s\n", outcome, f.Summary)
		for _, line := range slices.Concat(f.Harm, f.Notes, f.Commands) {
			fmt.Fprintf(w, "    %s\n", strings.ReplaceAll(line, "\n", "\n    "))
		}
	}
	fmt.Fprintln(w, strings.TrimPrefix(answer.FixNote+"\n", "\n"))
}

func proveAll(t *testing.T, title string, file []byte, answer *inspect.JobAnswer) (verified int) {
	for _, f := range answer.Fixes {
		if !f.Verified {
			continue
		}
		verified++
		if got := outcomeAfter(t, file, answer, f.Changes); got != f.Outcome {
			t.Errorf("%s, %s: %q is verified as %s, but gives %q", title, answer.Job, f.Summary, f.Outcome, got)
		}
	}
	return verified
}

// outcomeAfter shares nothing with the search: it edits the file's own
// documents, reads them again and looks at where a simulation ends.
func outcomeAfter(t *testing.T, file []byte, answer *inspect.JobAnswer, changes []inspect.Change) inspect.FixOutcome {
	in := inspectorOf(t, edited(t, file, changes))
	sim := simulation.Start(in.Scheduler())
	for i := 0; i < simulation.MaxSessions && !sim.Settled(); i++ {
		sim.Step(scheduler.Options{Untraced: true})
	}
	settled := must(inspect.Run(sim.Scheduler().Input(), in.Session().Origin))
	after := must(settled.ExplainJob(answer.Owner.Namespace, strings.ToLower(answer.Owner.Kind)+"/"+answer.Owner.Name))
	// A PodGroup that a rollout left behind says nothing of the owner's pods.
	for _, group := range after.Workload.OtherGroups() {
		if w := settled.Group(answer.Owner.Namespace + "/" + group); len(after.Workload.Pods) == 0 && len(w.Pods) > 0 {
			after = settled.Diagnose(w)[0]
		}
	}
	refused := slices.ContainsFunc(answer.Causes, func(c inspect.Cause) bool { return c.Code == inspect.NamespaceQuota && c.Stage == inspect.StagePods })
	switch pods, w := after.Pods, after.Workload; {
	case after.State == inspect.Running && pods.Waiting == 0 && (!refused || pods.Running >= answer.Pods.Minimum):
		return inspect.Runs
	case pods.Running >= max(pods.Minimum, 1):
		return inspect.Partial
	case len(w.Pods) == 0 && w.PodGroup != nil && w.PodGroup.Status.Phase == "Inqueue":
		return inspect.Admitted
	}
	return ""
}

func edited(t *testing.T, file []byte, changes []inspect.Change) []byte {
	documents := documentsOf(file)
	for _, change := range changes {
		key := change.Key()
		if documents[key] == nil && change.Op != simulation.OpCreate {
			t.Fatalf("%s %s: the file has no such object", change.Op, key)
		}
		switch change.Op {
		case simulation.OpCreate:
			documents[key] = change.Object
		case simulation.OpDelete:
			delete(documents, key)
		default:
			if (key.Kind == cluster.KindPod || key.Kind == cluster.KindPodGroup) &&
				(bytes.Contains(change.Patch, []byte(`"status"`)) || bytes.Contains(change.Patch, []byte(`"nodeName"`))) {
				t.Errorf("the patch of %s does the scheduler's work: %s", key, change.Patch)
			}
			documents[key] = must(jsonpatch.MergePatch(documents[key], change.Patch))
		}
	}
	return fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "List", "items": %s}`, must(json.Marshal(slices.Collect(maps.Values(documents)))))
}

func documentsOf(file []byte) map[cluster.Key]json.RawMessage {
	documents := map[cluster.Key]json.RawMessage{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(file)); ; {
		var document unstructured.Unstructured
		if err := decoder.Decode(&document.Object); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			panic(err)
		}
		items := []unstructured.Unstructured{document}
		if document.IsList() {
			items = must(document.ToList()).Items
		}
		for _, o := range items {
			if o.Object != nil {
				documents[cluster.Key{Kind: cluster.KindFor(o.GetAPIVersion(), o.GetKind()), Namespace: o.GetNamespace(), Name: o.GetName()}] = must(o.MarshalJSON())
			}
		}
	}
}

func compare(t *testing.T, path, got string) {
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it:\n%s", path, diff)
	}
}

func TestScenarios(t *testing.T) {
	var got strings.Builder
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { expect(t, &got, s.name, manifests(s.objects...), "job") })
	}
	compare(t, "testdata/scenarios.txt", got.String())
}

func TestDumpOfARealControlPlane(t *testing.T) {
	var got strings.Builder
	dump := must(fixtures.FS.ReadFile(fixtures.Dump))
	for _, job := range []string{
		"research/llm-tune", "vision/segmenter", "speech/asr-limits", "speech/asr-requests", "legacy/nightly",
		"nlp/pretrain", "nlp/mpi-ring", "etl/shuffle", "serving/embedder",
	} {
		expect(t, &got, job, dump, job)
	}
	expect(t, &got, "etl/shuffle, with its quota", slices.Concat(dump, []byte("\n---\n"), must(fixtures.FS.ReadFile("dump/quota.yaml"))), "etl/shuffle")
	compare(t, "testdata/dump.txt", got.String())
}

func named(name string) []byte {
	return manifests(scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })].objects...)
}

// Each first move leaves the job with a cause of the same rule and the same nodes.
func TestHalfOfARemedyCountsAsProgress(t *testing.T) {
	const onDisk = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}"
	for want, spec := range map[string]string{
		"Select pool=blue instead of bleu; and select zone=x instead of y":           "nodeSelector: {pool: bleu, zone: y}",
		"Drop disk=ssd from the node selector of its pod; and drop gen=new":          "nodeSelector: {disk: ssd, gen: new}",
		"Drop gen=new from the node selector of its pod; and make the node affinity": "nodeSelector: {gen: new}, " + onDisk,
	} {
		file := manifests(small, vcjob("job", task("worker", 1, "cpu: 1", spec)))
		answer := search(t, file, "job", fix.Options{})
		if proveAll(t, want, file, answer) == 0 || !strings.HasPrefix(answer.Fixes[0].Summary, want) {
			t.Errorf("got %+v and the note %q, want %q", answer.Fixes, answer.FixNote, want)
		}
	}
}

func TestSearchSaysWhenItIsCutShort(t *testing.T) {
	answer := search(t, named("taint and capability"), "job", fix.Options{MaxTrials: 1})
	if len(answer.Fixes) > 0 || !strings.Contains(answer.FixNote, "cut short, after 1 trial;") {
		t.Errorf("got %d fixes and the note %q", len(answer.Fixes), answer.FixNote)
	}
}

func TestSearchStopsWithItsContext(t *testing.T) {
	in := inspectorOf(t, named("taint and capability"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := fix.Search(ctx, in, must(in.ExplainJob("", "job")), fix.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCommandsAimAtTheSameCluster(t *testing.T) {
	commands := search(t, named("misspelt selector"), "job", fix.Options{KubectlArgs: []string{"--context", "my prod"}}).Fixes[0].Commands
	for _, want := range []string{"kubectl --context 'my prod' get vcjob job", "| kubectl --context 'my prod' create --dry-run", "kubectl --context 'my prod' delete"} {
		if !strings.Contains(strings.Join(commands, "\n"), want) {
			t.Errorf("%q lacks %q", commands, want)
		}
	}
}

func TestNoFixQuotesOrOverwritesAPassword(t *testing.T) {
	secret := config("enqueue, ", "", "tiers:", "metrics: {type: elasticsearch, elasticsearch.password: hunter2}\ntiers:")
	answer := search(t, manifests(append([]string{small, secret, vcjob("job", twoOfOne, "priorityClassName: high")}, lowRunning...)...), "job", fix.Options{})
	at := slices.IndexFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Summary == "Add the action preempt" })
	if all := string(must(json.Marshal(answer.Fixes))); at < 0 || strings.Contains(all, "hunter2") || !strings.HasPrefix(answer.Fixes[at].Commands[0], "# ") {
		t.Errorf("got %s", all)
	}
}

func TestAPodOfAnotherSchedulerIsProvedByTheNodeRules(t *testing.T) {
	in := inspectorOf(t, named("a Deployment of the default scheduler"))
	answer := must(in.ExplainPod("lab", in.Session().Input.Cluster.Pods().At(0).Name))
	if err := fix.SearchPod(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if len(answer.Fixes) != 1 || !answer.Fixes[0].Verified || !strings.HasPrefix(answer.Fixes[0].Commands[0], "kubectl patch deployment job -n lab") ||
		!strings.Contains(answer.FixNote, "node rules only") {
		t.Errorf("got %+v and the note %q", answer.Fixes, answer.FixNote)
	}
}

func TestADisabledActionIsAdded(t *testing.T) {
	for action, file := range map[string][]byte{
		"backfill": manifests(small, config(", backfill", ""), vcjob("job", task("worker", 1, ""))),
		"allocate": manifests(small, config("allocate, ", ""), vcjob("job", twoOfOne)),
	} {
		answer := search(t, file, "job", fix.Options{})
		if answer.Root().Code != inspect.ActionDisabled || proveAll(t, action, file, answer) != 1 {
			t.Fatalf("%s: got %s, with %+v and the note %q", action, answer.Root().Code, answer.Fixes, answer.FixNote)
		}
		if f := answer.Fixes[0]; f.Summary != "Add the action "+action || !bytes.Contains(f.Changes[0].Patch, []byte("enqueue, allocate, backfill")) {
			t.Errorf("%s: got %q, which is %s", action, f.Summary, f.Changes[0].Patch)
		}
	}
}

// A capture that the re-run contradicts has causes without a survey of the nodes.
func TestACapturedCauseIsSearched(t *testing.T) {
	job := []string{inState("phase: Inqueue", group("job", "minMember: 1")), pod("job-0", "job", "cpu: 3"), pod("job-1", "job", "cpu: 3")}
	cordoned := node("b", "cpu: 4, memory: 16Gi", "", "unschedulable: true")
	session := *inspectorOf(t, manifests(append(job, cordoned)...)).Session()
	session.Input = inspectorOf(t, manifests(append(job, cordoned, small)...)).Session().Input
	session.Origin = cluster.Origin{Kind: cluster.FromProcess}
	in := must(inspect.New(&session, inspect.Options{}))
	answer := must(in.ExplainJob("", "job"))
	if root := answer.Root(); root.Code != inspect.NodeUnschedulable || root.Nodes.Survey != nil {
		t.Fatalf("the root cause is %s, with the survey %v", root.Code, root.Nodes.Survey)
	}
	if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if len(answer.Fixes) == 0 || answer.Fixes[0].Summary != "Uncordon b" || answer.Fixes[0].Verified {
		t.Errorf("got %+v and the note %q, want to uncordon b, unverified", answer.Fixes, answer.FixNote)
	}
}
