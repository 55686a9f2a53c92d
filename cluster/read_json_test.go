package cluster_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/fixtures"
)

// If the quick way refused an API type, reading would only be slow, and nothing else would tell.
func TestTheQuickWayDecodesWhatAnAPIServerStores(t *testing.T) {
	in, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump)
	must(0, err)
	for o := range in.Cluster.All() {
		info, known := cluster.KindOf(o).Info()
		if !known {
			continue
		}
		text, decoded := must(cluster.Marshal(o)), info.New()
		if !manifest.DecodeJSON(text, decoded) || !bytes.Equal(must(cluster.Marshal(cluster.Trim(decoded))), text) {
			t.Errorf("%s is refused or changed: %s", cluster.KeyOf(o), text)
		}
	}
}

// The last of many pods with one spec takes the short cut for replicas, and YAML never does.
func TestAReplicaReadsAsAnyPod(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p%d"%s}, "spec": {"containers": [{"name": "c"}]}%s}`
	var before strings.Builder
	for i := range 20 {
		fmt.Fprintf(&before, pod+"\n---\n", i, `, "labels": {"a": "b"}`, "")
	}
	outcome := func(text string) []string {
		in, origin, err := cluster.Parse("in", []byte(text))
		if err != nil {
			return []string{err.Error()}
		}
		return append(lines(t, in.Cluster), origin.WarningTexts...)
	}
	for _, c := range [][2]string{
		{`, "labels": {"a": "b"}, "annotations": {"a": "b", "volcano.sh/task-spec": "w"}`},
		{`, "labels": null, "creationTimestamp": null`},
		{`, "labels": {"a": 1}`}, {`, "labels": {"a": "b", "a": "c"}`}, {`, "labels": []`}, {`, "Labels": {"a": "b"}`},
		{`, "creationTimestamp": "2026-01-05T09:00:00.5+02:00"`}, {`, "creationTimestamp": "2026-01-05 09:00:00Z"`},
		{`, "creationTimestamp": "soon"`}, {`, "n\u0061mespace": "lab"`}, {`, "name": "twice"`},
		{"", `, "kind": "Pod"`}, {"", `, "statuss": {}`}, {"", `, "status": {"phase": "Failed"}`},
	} {
		last := fmt.Sprintf(pod, 99, c[0], c[1])
		if diff := cmp.Diff(outcome(before.String()+"!!map "+last), outcome(before.String()+last)); diff != "" {
			t.Errorf("%s (-YAML +JSON):\n%s", last, diff)
		}
	}
}
