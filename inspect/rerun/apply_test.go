package rerun

import (
	"fmt"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

func TestAnAppliedManifestSaysThatItsTemplatesAreNew(t *testing.T) {
	const deployment = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: lab%s}, spec: {selector: {matchLabels: {a: b}},
 template: {metadata: {labels: {a: b}}, spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: %d}}}]}}}}`
	stored, origin, err := cluster.Parse("stored.yaml", fmt.Appendf(nil, deployment, ", resourceVersion: '7'", 1))
	noError(t, err)
	base, err := scheduler.Prepare(stored)
	noError(t, err)
	key := cluster.KindDeployment.Named("lab/d")
	for cpu, want := range map[int]bool{1: false, 2: true} {
		written, _, err := cluster.Parse("written.yaml", fmt.Appendf(nil, deployment, "", cpu))
		noError(t, err)
		applied, _, err := Submit(base, origin, []cluster.Object{written.Cluster.Get(key)})
		noError(t, err)
		if got := cluster.Retemplated(applied.Cluster.Get(key)); got != want {
			t.Errorf("with %d cpu, its templates are new: %t, want %t", cpu, got, want)
		}
	}
}
