package cluster_test

import (
	"bytes"
	"testing"
	"testing/fstest"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestSnapshotKeepsItsContext(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:123456789012:cluster/prod"
	for _, test := range []struct {
		saved cluster.Origin
		want  string
	}{
		{cluster.Origin{Kind: cluster.FromScheduler, Name: "scheduler-0", Context: "prod"}, "prod"},
		{cluster.Origin{Kind: cluster.FromCluster, Name: "prod"}, "prod"},
		{cluster.Origin{Kind: cluster.FromCluster, Name: arn}, arn},
		{cluster.Origin{Kind: cluster.FromCluster, Name: "https://10.0.0.1"}, ""},
		{cluster.Origin{Kind: cluster.FromCluster, Name: "10.0.0.1:6443"}, ""},
		{cluster.Origin{Kind: cluster.FromCluster, Name: "redacted"}, ""},
		{cluster.Origin{Kind: cluster.FromFiles, Name: "prod"}, ""},
	} {
		in, origin := cluster.Input{Cluster: cluster.New()}, test.saved
		for generation := range 2 {
			var saved bytes.Buffer
			err := cluster.WriteSnapshot(&saved, in, origin)
			if err != nil {
				t.Fatal(err)
			}
			files := fstest.MapFS{"saved.json": {Data: saved.Bytes()}, "more.yaml": {Data: []byte("{apiVersion: v1, kind: Node, metadata: {name: n1}}")}}
			if in, origin, err = cluster.ReadFS(files, "saved.json", "more.yaml"); err != nil || origin.Context != test.want {
				t.Errorf("%+v, saved %d times: context %q, %v; want %q", test.saved, generation+1, origin.Context, err, test.want)
			}
		}
	}
}
