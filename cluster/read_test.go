package cluster_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/scale"
)

func keys(c *cluster.Cluster) []string {
	var all []string
	for o := range c.All() {
		all = append(all, cluster.KeyOf(o).String())
	}
	return all
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFoldersAndStandardInput(t *testing.T) {
	files := fstest.MapFS{
		"dump/nodes.YML":         {Data: []byte(nodeYAML)},
		"dump/lab/pods.json.gz":  {Data: []byte(gzipped(asJSON(podYAML)))},
		"dump/lab/web/logs.txt":  {Data: []byte("kind: [")},
		"dump/.git/config.yaml":  {Data: []byte("kind: [")},
		"elsewhere/ignored.yaml": {Data: []byte("kind: [")},
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	job := strings.Replace(jobYAML, "  namespace: lab\n", "", 1)
	for folder, reader := range map[string]cluster.Reader{"dump": {FS: files}, filepath.Join(dir, "dump"): {}} {
		reader.Stdin, reader.Namespace = strings.NewReader(job), "mine"
		in, origin, err := reader.Read(folder, "-")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "objects", keys(in.Cluster), []string{"Job mine/train", "Node node-a", "Pod lab/web", "Queue default", "Queue root"})
		expect(t, "name", origin.Name, folder+", standard input")
	}
	_, _, err := cluster.ReadFS(files, "absent.yaml")
	expectRefusal(t, err, "absent.yaml: file does not exist")
}

func TestTimesAsOtherToolsWriteThem(t *testing.T) {
	for _, written := range []string{"2026-01-05T09:00:00Z", "2026-01-05 09:00:00+00:00", "2026-01-05T14:30:00+0530"} {
		in, _ := parse(t, strings.Replace(podYAML, "name: web", "name: web\n  creationTimestamp: "+written, 1))
		expect(t, written, in.Cluster.Pods().At(0).CreationTimestamp.UTC().Format(time.DateTime), "2026-01-05 09:00:00")
	}
}

func TestPodsWithOneSpecKeepTheirOwnStatus(t *testing.T) {
	var pods []string
	for i, phase := range []string{"Pending", "Pending", "Failed", "Pending"} {
		pods = append(pods, fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p%d"},"spec":{},"status":{"phase":%q}}`, i, phase))
	}
	in, _ := parse(t, strings.Join(pods, "\n"))
	for i, want := range []bool{true, true, false, true} {
		expect(t, fmt.Sprint("pod ", i, " waits"), in.Cluster.Pods().At(i).Waiting(), want)
	}
	// Enough come first for one to be remembered.
	listWith := func(extra string) string {
		return "[" + strings.Repeat(pods[0]+",", 100) + strings.Replace(pods[1], `"spec"`, extra+`,"spec"`, 1) + "]"
	}
	_, _, err := cluster.Parse("in.json", []byte(listWith(`"spec":{"a":1}`)))
	expectRefusal(t, err, `"spec" is given twice`)
	_, origin := parse(t, listWith(`"quantum":1`))
	expect(t, "an unknown field is noticed", slices.Contains(origin.WarningCodes, cluster.WarnUnknownField), true)
}

func TestUnreadKinds(t *testing.T) {
	in, origin := parse(t, documents(fixture(t, fixtures.Dump), "apiVersion: v1\nkind: ServiceList\nitems: []"))
	for kind, want := range map[cluster.Kind]bool{
		cluster.KindResourceQuota: true, cluster.KindClaim: true,
		cluster.KindQueue: false, cluster.KindService: false, cluster.KindScore: false,
	} {
		expect(t, string(kind)+" unread", slices.Contains(origin.Unread, kind), want)
	}
	expect(t, "ConfigMap", in.Setup.ConfigMap.Name, "volcano-scheduler-configmap")
}

func TestOwnersStayAndUnrelatedKindsGo(t *testing.T) {
	in, _ := parse(t, documents(
		`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: lab, ownerReferences: [{apiVersion: example.com/v1, kind: Run, name: r}]}}`,
		`{apiVersion: example.com/v1, kind: Run, metadata: {name: r, namespace: lab, uid: run-uid, ownerReferences: [{apiVersion: example.com/v1, kind: Study, name: s}]}}`,
		`{apiVersion: example.com/v1, kind: Study, metadata: {name: s}, spec: {token: secret}}`,
		`{apiVersion: example.com/v1, kind: Run, metadata: {name: idle, namespace: lab}}`,
		`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: bert}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: s, labels: [broken]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: b}}`,
		`{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, resources: [a.yaml]}`))
	expect(t, "objects", keys(in.Cluster), []string{"Pod lab/p", "PyTorchJob default/bert", "Queue default", "Queue root", "Run lab/r", "Study default/s"})
	expect(t, "owner's UID", in.Cluster.Pods().At(0).OwnerReferences[0].UID, "run-uid")
}

func TestOtherAPIs(t *testing.T) {
	in, _ := parse(t, documents(
		`{apiVersion: scheduling.incubator.k8s.io/v1alpha1, kind: PodGroup, metadata: {name: old}, spec: {numMember: 4}}`,
		`{apiVersion: scheduling.sigs.dev/v1alpha2, kind: Queue, metadata: {name: q, resourceVersion: "1"}, spec: {weight: 2}}`,
		`{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e}, note: refused, regarding: {kind: Job, name: j}, series: {count: 3}}`,
		`{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetricsList, items: [{metadata: {name: a}, window: 20s, usage: {cpu: 1500000n}}]}`,
		`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: s}, spec: {weight: 1, logic: x}}`,
		`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: ObservabilityIndicant, metadata: {name: i}, spec: {source: prometheus},
		  status: {metrics: {cpu: [{records: [{timestamp: 1700000000000, value: 0.5}]}]}}}`))
	c := in.Cluster
	group, queue, event := c.PodGroups().At(0), c.Queues().Get("", "q"), c.Events().At(0)
	expect(t, "minMember", group.Spec.MinMember, 4)
	expect(t, "PodGroup's API", cluster.APIVersionOf(group), "scheduling.incubator.k8s.io/v1alpha1")
	expect(t, "queue", []string{cluster.APIVersionOf(queue), string(queue.Status.State)}, []string{"scheduling.sigs.dev/v1alpha2", "Open"})
	expect(t, "event", []string{event.Message, event.InvolvedObject.Name}, []string{"refused", "j"})
	expect(t, "load", cluster.ResourcesOf(c.NodeMetrics().At(0).Usage).Of("cpu"), 0.0015)
	expect(t, "score", c.Scores().At(0).Spec, cluster.ScoreSpec{Logic: "x", Weight: 1})
	expect(t, "samples", c.Indicants().At(0).Status.Metrics["cpu"][0].Records, []cluster.Sample{{Timestamp: 1700000000000, Value: "0.5"}})
	for o := range c.All() {
		if again := must(cluster.Unmarshal([]byte(marshal(t, o)))); !cluster.Same(o, again) {
			t.Errorf("%s changes in the codec: %s", cluster.KeyOf(o), marshal(t, again))
		}
	}
}

func TestSetupFromTheSchedulersDeployment(t *testing.T) {
	in, origin := parse(t, documents(nodeYAML, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, namespace: batch}
spec:
  template:
    spec:
      volumes: [{name: conf, configMap: {name: tuned}}]
      containers:
      - image: registry.example.com:5000/volcanosh/vc-scheduler:v1.15.1@sha256:abc
        args: [--logtostderr, --scheduler-name=volcano, --scheduler-name, gpu, '--node-selector=a:b,c:d', --default-queue=main, --priority-class=false, 2>&1]`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, namespace: batch}, data: {volcano-scheduler.conf: unused}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: tuned, namespace: batch}, data: {volcano-scheduler.conf: mounted}}`))
	expect(t, "setup", in.Setup, cluster.Setup{
		Config: "mounted", ConfigMap: cluster.Key{Kind: cluster.KindConfigMap, Namespace: "batch", Name: "tuned"},
		SchedulerNames: []string{"volcano", "gpu"}, NodeSelector: []string{"a:b", "c:d"}, DefaultQueue: "main", NoPriorityClasses: true,
	})
	expect(t, "version", origin.Version, "v1.15.1")
	expect(t, "warnings", origin.WarningTexts, nil)
}

func TestManifestOverAStoredObject(t *testing.T) {
	const queue = "apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\n"
	in, _ := parse(t, documents(
		queue+"metadata: {name: q, uid: u, resourceVersion: '10'}\nspec: {weight: 2}\nstatus: {state: Closed}",
		queue+"metadata: {name: q, uid: u, resourceVersion: '9'}\nspec: {weight: 1}\nstatus: {state: Open}",
		queue+"metadata: {name: q}\nspec: {weight: 5}"))
	got := in.Cluster.Queues().At(0)
	expect(t, "queues", in.Cluster.Queues().Len(), 1)
	expect(t, "weight", got.Spec.Weight, 5)
	expect(t, "what stays", []string{string(got.UID), got.ResourceVersion, string(got.Status.State)}, []string{"u", "10", "Closed"})
}

func TestLargeListsReadInOrderAcrossBatches(t *testing.T) {
	want := scale.Build(scale.Stuck, 200)
	var list bytes.Buffer
	must(0, scale.WriteJSON(&list, want))
	got, _ := parse(t, list.String())
	expect(t, "objects", lines(t, got.Cluster), lines(t, want.Cluster))
	expect(t, "setup", got.Setup, want.Setup)

	want = scale.Build(scale.Stuck, 10)
	list.Reset()
	must(0, scale.WriteDump(&list, want))
	got, _ = parse(t, list.String())
	expect(t, "objects of a dump", keys(got.Cluster), keys(want.Cluster))
	specs := map[*cluster.PodSpec]bool{}
	for pod := range got.Cluster.Pods().All() {
		specs[pod.Spec] = true
	}
	expect(t, "distinct specs", len(specs), 3)
}

func BenchmarkRead(b *testing.B) {
	var list, yaml bytes.Buffer
	must(0, scale.WriteJSON(&list, scale.Build(scale.Stuck, 5000)))
	must(0, scale.WriteDump(&yaml, scale.Build(scale.Stuck, 50)))
	for name, data := range map[string][]byte{"JSON": list.Bytes(), "YAML": yaml.Bytes()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := cluster.Parse(name, data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
