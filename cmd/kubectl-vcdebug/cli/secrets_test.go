package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	withSecrets      = "testdata/secrets/cluster.yaml"
	traceWithSecrets = "testdata/secrets/written-whole"
)

var canary = regexp.MustCompile(`canary[\w-]*`)

// printed returns all that a command writes, its error included, and fails the
// test if that holds a secret.
func printed(t *testing.T, format string, args ...any) (string, error) {
	t.Helper()
	var out strings.Builder
	root, command := newRootCommand(), fmt.Sprintf(format, args...)
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(strings.Fields(command))
	err := root.Execute()
	if leaks := canary.FindAllString(fmt.Sprint(out.String(), err), -1); leaks != nil {
		t.Errorf("%s printed %v", command, leaks)
	}
	return out.String(), err
}

func mustPrint(t *testing.T, format string, args ...any) string {
	t.Helper()
	out, err := printed(t, format, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", fmt.Sprintf(format, args...), err, out)
	}
	return out
}

// secretsIn searches a trace's inputs as decoded, since its files are compressed.
func secretsIn(t *testing.T, dir string) []string {
	t.Helper()
	log, err := trace.OpenLog(dir)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, summary := range log.Summaries() {
		s, err := log.Session(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		parts := []any{s.Input, s.Origin, log.Notes()}
		for o := range s.Input.Cluster.All() {
			parts = append(parts, o)
		}
		encoded, err := json.Marshal(parts)
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, canary.FindAllString(string(encoded), -1)...)
	}
	return found
}

func TestNoOutputHoldsASecret(t *testing.T) {
	t.Chdir(copyOfTestdata(t))
	mustPrint(t, "snapshot snapshot.json -f %s", withSecrets)
	mustPrint(t, "simulate -f %s -f printing.yaml --sessions 2 --trace-out run", withSecrets)
	if shown := mustPrint(t, "trace export --tables --trace run"); !strings.Contains(shown, "*** passed") {
		t.Errorf("the script did not print the node's condition:\n%s", shown)
	}
	if leaks := secretsIn(t, "run"); leaks != nil {
		t.Errorf("the trace holds %v", leaks)
	}
	if secretsIn(t, traceWithSecrets) == nil {
		t.Fatal("the trace that should hold secrets has none")
	}
	mustPrint(t, "trace save copy --trace %s", traceWithSecrets)
	if leaks := secretsIn(t, "copy"); leaks != nil {
		t.Errorf("the copy holds %v", leaks)
	}
	if _, err := printed(t, "trace save redacted --redact --trace run"); err == nil {
		t.Error("a trace was redacted although scripts schedule it")
	}
	for _, dir := range []string{"run", "copy", traceWithSecrets} {
		for _, command := range []string{
			"ls", "verify", "show 1 -v", "diff 1 2 -v", "diff 1 2 -o json", "export", "export --format chrome",
		} {
			mustPrint(t, "trace %s --trace %s", command, dir)
		}
	}
	for _, source := range []string{"-f " + withSecrets, "-f snapshot.json", "--trace run", "--trace " + traceWithSecrets} {
		for _, command := range []string{
			"explain job lab/urgent", "explain job lab/train", "explain job lab/aborted", "explain job lab/etl",
			"explain job lab/bert", "explain pod lab/broken", "explain pod lab/failed", "explain pod lab/urgent-0",
			"explain node n1", "explain queue default", "pending -A",
		} {
			mustPrint(t, "%s %s -v", command, source)
			mustPrint(t, "%s %s -o json", command, source)
		}
		for _, expression := range []string{"objects.map(o,objects[o])", "[session,session.config]"} {
			mustPrint(t, "get -e %s %s", expression, source)
		}
		mustPrint(t, "whatif --config plain.conf -o json %s", source)
		mustPrint(t, "snapshot - %s", source)
		mustPrint(t, "snapshot - --redact --scheduler-conf plain.conf %s", source)
		if _, err := printed(t, "snapshot - --redact %s", source); err == nil {
			t.Errorf("%s was redacted although scripts schedule it", source)
		}
	}
}

// copyOfTestdata gives the commands a folder whose paths hold no space.
func copyOfTestdata(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata/secrets"), os.DirFS("testdata/secrets")); err != nil {
		t.Fatal(err)
	}
	writeInput(t, filepath.Join(dir, "plain.conf"),
		"{actions: allocate, tiers: [{plugins: [{name: extender, arguments: {extender.apiKey: canary-extender}}]}]}")
	writeInput(t, filepath.Join(dir, "printing.yaml"), `
{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: printing, namespace: lab}, spec: {weight: 1,
 logic: "function score() { console.log(node.raw.status.conditions[0].message); return 1 }"}}`)
	return dir
}

func writeInput(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestASnapshotDecidesAsItsSource(t *testing.T) {
	t.Chdir(copyOfTestdata(t))
	mustPrint(t, "snapshot snapshot.json -f %s", withSecrets)
	events := func(path string) string {
		dir := filepath.Base(path) + ".trace"
		mustPrint(t, "simulate -f %s --sessions 2 --trace-out %s", path, dir)
		out := mustPrint(t, "trace show 2 -v --trace %s", dir)
		_, tree, _ := strings.Cut(out, "\naction ")
		return tree
	}
	if want, got := events(withSecrets), events("snapshot.json"); got != want || !strings.Contains(got, "train-worker-0") {
		t.Errorf("the source gives\n%s\nand its snapshot\n%s", want, got)
	}
	in, _, err := cluster.Read("snapshot.json")
	if err != nil || cluster.ConfigIsWhole(in.Setup.Config) {
		t.Errorf("the snapshot's configuration passes for whole, or cannot be read: %v", err)
	}
}

func TestAScriptThatNothingRunsIsNotStored(t *testing.T) {
	t.Chdir(copyOfTestdata(t))
	writeInput(t, "idle.yaml", `{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: idle, namespace: lab},
 spec: {logic: "const key = 'canary-script'"}}`)
	const source = "-f " + withSecrets + " -f idle.yaml --scheduler-conf plain.conf"
	if out := mustPrint(t, "snapshot - %s", source); !strings.Contains(out, "which the configuration does not run") {
		t.Errorf("nothing says that scripts were left out:\n%s", out)
	}
	mustPrint(t, "simulate %s --sessions 2 --trace-out run", source)
	if leaks := secretsIn(t, "run"); leaks != nil {
		t.Errorf("the trace holds %v", leaks)
	}
	mustPrint(t, "trace verify --trace run")
}

func TestARefusalIsQuotedWholeButNotStored(t *testing.T) {
	t.Chdir(t.TempDir())
	const reason = "finance has frozen this account"
	writeInput(t, "refused.yaml", `
{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {capacity: {cpu: 4, memory: 8Gi}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: etl, namespace: lab}, spec: {template: {spec: {schedulerName: volcano, containers: [{name: c}]}}}}
---
{apiVersion: v1, kind: Event, metadata: {name: e, namespace: lab}, type: Warning, reason: FailedCreate,
 involvedObject: {apiVersion: batch/v1, kind: Job, name: etl, namespace: lab},
 message: 'Error creating: admission webhook "policy.example.com" denied the request: `+reason+`'}`)
	if answer := mustPrint(t, "explain job lab/etl -f refused.yaml -o json"); !strings.Contains(answer, reason) {
		t.Errorf("the answer lacks the reason:\n%s", answer)
	}
	if snapshot := mustPrint(t, "snapshot - -f refused.yaml"); strings.Contains(snapshot, "finance") {
		t.Errorf("the snapshot holds it:\n%s", snapshot)
	}
}

func TestNoComplaintQuotesASecret(t *testing.T) {
	t.Chdir(copyOfTestdata(t))
	for _, container := range []string{
		`command: "login canary"`, `env: KEY=canary`, `env: [KEY=canary]`, `env: [{name: KEY, value:canary}]`,
		`env: [{name: KEY, value: a,canary}]`, `env: [{name: KEY, value: *canary}]`, `lifecycle: {postStart: canary}`,
	} {
		writeInput(t, "pod.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, "+container+"}]}")
		if out, err := printed(t, "snapshot - -f pod.yaml"); !strings.Contains(fmt.Sprint(out, err), "pod.yaml:") {
			t.Errorf("%s: no line is blamed: %v", container, err)
		}
	}
	for _, config := range []string{
		`metrics: canary`, `metrics: {password: *canary}`, `metrics: {password:canary}`, `key: !!int canary`,
		`metrics: {address: http://me:a,canary@host}`, `key: {{canary}}`, "tiers:\n- plugins:\n  - name: gang\n      canary",
	} {
		writeInput(t, "bad.conf", "actions: allocate\n"+config)
		out, err := printed(t, "simulate -f %s --scheduler-conf bad.conf --sessions 1", withSecrets)
		if err == nil && !strings.Contains(out, "***") {
			t.Errorf("%s: neither an error nor a warning:\n%s", config, out)
		}
	}
}
