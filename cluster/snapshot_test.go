package cluster_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
)

func TestSnapshotRoundTrip(t *testing.T) {
	want, _ := parse(t, fixture(t, fixtures.Dump))
	want.Now, want.Seed, want.Setup.SchedulerNames = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC), 1<<63+1, []string{"gpu"}
	origin := cluster.Origin{Kind: cluster.FromCluster, Name: "prod", Context: "prod", Version: "v1.15.1", Unread: []cluster.Kind{cluster.KindResourceQuota}}
	var file bytes.Buffer
	must(0, cluster.WriteSnapshot(&file, want, origin))
	origin.Kind, origin.TakenAt = cluster.FromSnapshot, want.Now
	origin.Doubts = []cluster.Doubt{{Code: cluster.DoubtUnread, Kind: cluster.KindResourceQuota}}
	var shared []cluster.Object
	for o := range want.Cluster.All() {
		shared = append(shared, cluster.Shareable(o))
	}
	want.Cluster = cluster.New(shared...)

	for name, text := range map[string]string{
		"as written": file.String(), "gzipped": gzipped(file.String()), "turned into YAML": string(must(yaml.JSONToYAML(file.Bytes()))),
	} {
		got, gotOrigin := parse(t, text)
		expect(t, name+": objects", lines(t, got.Cluster), lines(t, want.Cluster))
		expect(t, name+": setup", got.Setup, want.Setup)
		expect(t, name+": time", got.Now, want.Now)
		expect(t, name+": seed", got.Seed, want.Seed)
		expect(t, name+": origin", gotOrigin, origin)
	}
}

func TestSnapshotHoldsNoTerminalControls(t *testing.T) {
	const label = "a\u009b2J\u202e"
	in := cluster.Input{Cluster: cluster.New(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{"k": label}}})}
	var file strings.Builder
	must(0, cluster.WriteSnapshot(&file, in, cluster.Origin{Name: label}))
	expect(t, "raw controls", strings.ContainsAny(file.String(), "\u009b\u202e"), false)
	got, origin := parse(t, file.String())
	expect(t, "values", []string{got.Cluster.Nodes().Get("", "n").Labels["k"], origin.Name}, []string{label, label})
}

func TestVersion1SnapshotStillOpens(t *testing.T) {
	in, origin, err := cluster.ReadFS(fixtures.FS, fixtures.SnapshotV1)
	if err != nil {
		t.Fatal(err)
	}
	dump, _ := parse(t, fixture(t, fixtures.Dump))
	expect(t, "objects", keys(in.Cluster), keys(dump.Cluster))
	expect(t, "setup", in.Setup, dump.Setup)
	expect(t, "capability", cluster.ResourcesOf(in.Cluster.Queues().Get("", "research").Spec.Capability).Of("nvidia.com/gpu"), 8)
	expect(t, "origin", []string{string(origin.Kind), origin.Name, origin.Version}, []string{"snapshot", "prod", "v1.15.1"})
	expect(t, "time", in.Now, time.Date(2026, 12, 25, 6, 0, 0, 0, time.UTC))
}

func TestFilesAddToASnapshot(t *testing.T) {
	in, origin, err := cluster.ReadFS(fixtures.FS, fixtures.SnapshotV1, "dump/quota.yaml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "quotas", in.Cluster.ResourceQuotas().Len(), 1)
	expect(t, "unread", origin.Unread, []cluster.Kind{cluster.KindAttachment, cluster.KindLimitRange, cluster.KindRuntimeClass})

	snapshot := &fstest.MapFile{Data: []byte(fixture(t, fixtures.SnapshotV1))}
	_, _, err = cluster.ReadFS(fstest.MapFS{"a.json": snapshot, "b.json": snapshot}, ".")
	expectRefusal(t, err, "b.json: only one snapshot can be read at a time, and a.json is another")
}

func TestWhatWasNotReadIsNotMissing(t *testing.T) {
	const (
		job   = "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {containers: [{name: c, image: app}]}}}}"
		class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: runc}, handler: runc}"
		node  = "{apiVersion: v1, kind: Node, metadata: {name: a}}"
	)
	kata := cluster.Key{Kind: cluster.KindRuntimeClass, Name: "kata"}
	for files, want := range map[string]bool{job: false, documents(job, class): false, documents(job, node): true, documents(job, class, node): true} {
		in, origin := parse(t, files)
		var file strings.Builder
		must(0, cluster.WriteSnapshot(&file, in, origin))
		saved, _ := parse(t, file.String())
		expect(t, "as read and as saved, "+files, []bool{in.Cluster.Lacks(kata), saved.Cluster.Lacks(kata)}, []bool{want, want})
	}

	released, _ := parse(t, fixture(t, fixtures.SnapshotV1))
	added, _ := parse(t, class)
	edited := released.Cluster.Apply(cluster.Delta{Put: []cluster.Object{added.Cluster.RuntimeClasses().At(0)}})
	expect(t, "in a released snapshot, and with another class", []bool{released.Cluster.Lacks(kata), edited.Lacks(kata)}, []bool{false, false})
}
