//go:build linux && (amd64 || arm64)

package capture

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

func TestAnOperatorsWorkloadIsCapturedAsUnread(t *testing.T) {
	const kind cluster.Kind = "PyTorchJob.kubeflow.org"
	r := newRig(t)
	must(t, r.Define(t.Context(), controlplane.CRD{Kind: schema.FromAPIVersionAndKind("kubeflow.org/v1", kind.Name()), Plural: "pytorchjobs"}))
	must(t, r.Apply(t.Context(), "---\n{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: bert, namespace: lab}, spec: {}}"))
	r.scheduler = startOwn(t, r.ControlPlane, fixture(t, "volcano-scheduler.conf"), "--trace-dir="+t.TempDir(), "--schedule-period=250ms")
	r.stillSchedules(t)
	captured, err := r.captureWhile(t, r.start(t), func(stop func()) {
		r.bindCanary(t)
		r.bindCanary(t)
		stop()
	})
	if must(t, err); captured.Whole == 0 {
		t.Fatalf("no session was captured: %+v", captured.Outcome)
	}
	last := captured.Sessions[captured.Whole-1]
	if last.Input.Cluster.Get(kind.Named("lab/bert")) == nil || !slices.Equal(last.Origin.Unread, []cluster.Kind{kind}) {
		t.Errorf("the kinds are %v, and unread %v", last.Input.Cluster.Kinds(), last.Origin.Unread)
	}
}
