package cluster_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

const (
	kindPyTorch cluster.Kind = "PyTorchJob.kubeflow.org"

	storedNode  = `{apiVersion: v1, kind: Node, metadata: {name: a, resourceVersion: "1"}}`
	storedTorch = `{"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "train", "namespace": "lab", "resourceVersion": "1"},
  "spec": {"pytorchReplicaSpecs": {"Worker": {"replicas": 2, "template": {"spec": {"schedulerName": "volcano",
  "containers": [{"name": "main", "args": ["1e-999"], "resources": {"requests": {"cpu": "1"}}}]}}}}}}`
	simKind = `{apiVersion: example.com/v1, kind: Sim, roles: [{at: "spec.parts[*]", nameFrom: name, replicas: count, template: pod}],
  queue: "metadata.annotations[example.com/queue]", priorityClass: "metadata.annotations[example.com/class]"}`
	sim = `{apiVersion: example.com/v1, kind: Sim, metadata: {name: wind, namespace: lab, resourceVersion: "1",
  annotations: {example.com/queue: night, example.com/class: low, example.com/token: CANARY}},
  spec: {password: CANARY, parts: [{name: solver, count: 3, pod: {spec: {containers: [{name: main, args: [CANARY]}]}}}]}}`
)

func TestDescribedKindsKeepNothingPrivate(t *testing.T) {
	private := regexp.MustCompile(`"[\w.]*(Secret|\.Env|\.Command|\.Arg|\.Annotations|\.ManagedFields|Probe\.|\.Lifecycle|\.\w*Conf"|` +
		`\.VolumeAttributes"|\.ServiceAccount|\.Plugins|\.Message)[\w.]*`)
	for _, d := range must(custom.Parse([]byte("- " + simKind))).All() {
		t.Run(d.Kind+" of "+d.APIVersion, func(t *testing.T) {
			whole := d.New()
			for _, part := range []any{&whole.ObjectMeta, whole.Spec, whole.Status} {
				fill(reflect.ValueOf(part).Elem(), "")
			}
			before := marshal(t, whole)
			shared := marshal(t, cluster.Shareable(whole))
			expect(t, "private fields", private.FindAllString(shared, -1), nil)
			expect(t, "the argument", marshal(t, whole), before)
			expect(t, "shared again", marshal(t, cluster.Shareable(must(cluster.Unmarshal([]byte(shared))))), shared)
		})
	}
}

func readWith(t *testing.T, kinds, text string) (cluster.Input, cluster.Origin) {
	t.Helper()
	reader := cluster.Reader{FS: fstest.MapFS{"in.yaml": {Data: []byte(text)}}, Kinds: must(custom.Parse([]byte("- " + kinds)))}
	in, origin, err := reader.Read("in.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return in, origin
}

func saved(in cluster.Input, origin cluster.Origin) string {
	var file strings.Builder
	must(0, cluster.WriteSnapshot(&file, in, origin))
	return file.String()
}

func TestASnapshotOpensWithoutTheUsersDescription(t *testing.T) {
	file := saved(readWith(t, simKind, sim))
	expect(t, "secrets", strings.Contains(file, "CANARY"), false)
	in, _ := parse(t, file)
	o := in.Cluster.Get(cluster.Kind("Sim.example.com").Named("lab/wind")).(*custom.Object)
	class, _ := custom.Get[string](o, o.Description().PriorityClass)
	expect(t, "fields", fmt.Sprint(o.Queue(), " ", class, " ", o.Roles()[0].Name, " ", o.Roles()[0].Replicas), "night low solver 3")
}

func TestAnAnnotationThatAsksForVolcanoIsKept(t *testing.T) {
	kind := strings.Replace(simKind, "priorityClass: \"metadata.annotations[example.com/class]\"",
		`asksForVolcano: {field: "metadata.annotations[example.com/class]", in: [low]}`, 1)
	in, _ := readWith(t, kind, sim)
	o := in.Cluster.Get(cluster.Kind("Sim.example.com").Named("lab/wind")).(*custom.Object)
	expect(t, "it asks", o.Passes(o.Description().AsksForVolcano), true)
}

func TestANegativeCountOfAUsersKindIsRefused(t *testing.T) {
	text := strings.NewReplacer(`resourceVersion: "1",`, "", "count: 3", "count: -3").Replace(sim)
	_, _, err := cluster.Reader{Stdin: strings.NewReader(text), Kinds: must(custom.Parse([]byte("- " + simKind)))}.Read("-")
	expect(t, fmt.Sprint(err), strings.HasSuffix(fmt.Sprint(err), "spec.parts[0].count: -3 is negative"), true)
}

func TestStoredWorkloadsThatCannotBeRead(t *testing.T) {
	for name, test := range map[string]struct{ old, new, want string }{
		"sound":           {"", "", "read"},
		"own description": {`"spec"`, `"describedAs": {"roles": [{"at": "spec", "template": "x"}]}, "spec"`, "read"},
		"odd description": {`"spec"`, `"describedAs": 7, "spec"`, "read"},
		"no status":       {`"spec"`, `"status": null, "spec"`, "read"},
		"other version":   {"org/v1", "org/v9", "waits: "},
		"wrong type":      {`"replicas": 2`, `"replicas": [2]`, "waits: spec.pytorchReplicaSpecs.Worker.replicas"},
		"out of range":    {`"cpu": "1"`, `"cpu": "1e-999999999"`, "waits: spec.pytorchReplicaSpecs.Worker.template.spec.containers[0].resources.requests.cpu"},
		"ended":           {`"spec"`, `"status": {"conditions": 1, "completionTime": "2026-01-01T00:00:00Z"}, "spec"`, "idle: status.conditions"},
	} {
		text := strings.Replace(storedTorch, test.old, test.new, 1)
		dump, origin := parse(t, documents(text, storedNode))
		snapshot, _ := parse(t, saved(dump, origin))
		key := kindPyTorch.Named("lab/train")
		for from, o := range map[string]cluster.Object{
			"dump": dump.Cluster.Get(key), "snapshot": snapshot.Cluster.Get(key), "server": must(cluster.DecodeServed(nil, []byte(text))),
		} {
			got := "read"
			if owner, unread := o.(*cluster.Owner); unread {
				field, _, _ := strings.Cut(owner.Fault, ": ")
				got = map[bool]string{true: "waits: ", false: "idle: "}[cluster.MayWantPods(o)] + field
			} else {
				expect(t, name+": replicas", o.(*custom.Object).Roles()[0].Replicas, 2)
			}
			expect(t, name+", from a "+from, got, test.want)
		}
	}
}

func TestWhichUnknownKindsAreWorkloads(t *testing.T) {
	const stored, template = `resourceVersion: "1"`, "{pod: {schedulerName: volcano, containers: []}}"
	for _, test := range []struct{ apiVersion, kind, metadata, rest, want string }{
		{"example.com/v1", "Sim", "", "spec: {image: app}", "listed"},
		{"example.com/v1", "Cluster", "", "spec: {instances: 3}", "listed"},
		{"example.com/v1", "DeploymentConfig", "", "spec: " + template, "listed"},
		{"monitoring.coreos.com/v1", "ServiceMonitor", "", "spec: {endpoints: []}", "skipped"},
		{"cert-manager.io/v1", "Certificate", "", "spec: {secretName: tls}", "skipped"},
		{"external-secrets.io/v1", "ExternalSecret", "", "spec: {target: {}}", "skipped"},
		{"kueue.x-k8s.io/v1beta1", "LocalQueue", "", "spec: {clusterQueue: all}", "skipped"},
		{"networking.k8s.io/v1", "Ingress", "", "spec: {rules: []}", "skipped"},
		{"example.com/v1", "Sim", stored, "spec: " + template, "listed"},
		{"example.com/v1", "Sim", stored, "spec: {batchScheduler: volcano}", "listed"},
		{"example.com/v1", "Sim", stored + ", labels: {volcano.sh/queue-name: night}", "spec: {}", "listed"},
		{"example.com/v1", "Sim", stored, "status: {phase: Succeeded}, spec: " + template, "kept"},
		{"example.com/v1", "Sim", stored, "spec: {containers: []}", "kept"},
		{"example.com/v1", "Sim", stored, "spec: {size: 3}", "skipped"},
		{"batch/v1", "CronJob", stored, "spec: " + template, "kept"},
	} {
		text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: it, namespace: lab, %s}, %s}", test.apiVersion, test.kind, test.metadata, test.rest)
		in, origin := parse(t, documents(text, jobYAML))
		snapshot, _ := parse(t, saved(in, origin))
		for _, c := range []*cluster.Cluster{in.Cluster, snapshot.Cluster} {
			got := "skipped"
			if o := c.Get(cluster.KindFor(test.apiVersion, test.kind).Named("lab/it")); cluster.MayWantPods(o) {
				got = "listed"
			} else if o != nil {
				got = "kept"
			}
			expect(t, text, got, test.want)
		}
	}
}

func TestADescribedKindInAnotherCaseIsRefused(t *testing.T) {
	_, _, err := cluster.Parse("in.yaml", []byte("{apiVersion: kubeflow.org/v1, kind: PytorchJob, metadata: {name: bert}, spec: {}}"))
	expect(t, "error", fmt.Sprint(err), "in.yaml:1: PytorchJob bert: no such kind; did you mean apiVersion kubeflow.org/v1, kind PyTorchJob?")
}

func TestAnOperatorsKindIsListedAsUnreadIfADumpShowsIt(t *testing.T) {
	const (
		group = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: train, namespace: lab, resourceVersion: "1",
  ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: train, uid: u}]}}`
		empty = "{apiVersion: kubeflow.org/v1, kind: PyTorchJobList, items: []}"
	)
	for text, want := range map[string][2]bool{storedNode: {true, false}, group: {true, true}, documents(group, storedTorch): {}, empty: {}} {
		in, origin := parse(t, documents(storedNode, text))
		_, ofSnapshot := parse(t, saved(in, origin))
		for _, origin := range []cluster.Origin{origin, ofSnapshot} {
			expect(t, text, [2]bool{origin.IsUnread(kindPyTorch), slices.Contains(origin.Unread, kindPyTorch)}, want)
		}
	}
}

// BenchmarkReadDescribed reads 5,000 stored workloads.
func BenchmarkReadDescribed(b *testing.B) {
	many := func(one, name string) (all []string) {
		for i := range 5000 {
			all = append(all, strings.Replace(one, name, fmt.Sprint(name, i), 1))
		}
		return all
	}
	kinds := must(custom.Parse([]byte("- " + simKind)))
	read := func(text string) (cluster.Input, cluster.Origin) {
		in, origin, err := cluster.Reader{FS: fstest.MapFS{"in": {Data: []byte(text)}}, Kinds: kinds}.Read("in")
		must(0, err)
		return in, origin
	}
	own := documents(many(sim, "wind")...)
	for name, text := range map[string]string{
		"built-in":         strings.Join(many(strings.Replace(storedTorch, "1e-999", "a", 1), "train"), "\n"),
		"own":              own,
		"own, in snapshot": saved(read(own)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(text)
			}
		})
	}
}
