package main

import (
	"fmt"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

func TestTracesHoldOperatorsWorkloads(t *testing.T) {
	const kind cluster.Kind = "PyTorchJob.kubeflow.org"
	others := shared
	shared = controlplane.New(t) // Its kinds stay, and other tests count on their absence.
	t.Cleanup(func() { shared = others })
	r := newRig(t)
	r.check(r.cp.Define(t.Context(), controlplane.CRD{Kind: schema.FromAPIVersionAndKind("kubeflow.org/v1", kind.Name()), Plural: "pytorchjobs"}))
	r.addNodes(16, "a")
	r.apply(`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: held, namespace: lab}, spec: {runPolicy: {suspend: true},
  pytorchReplicaSpecs: {Worker: {template: {spec: {schedulerName: volcano, containers: [{name: pytorch, image: app}]}}}}}}`)
	holds := func(want string) func(*trace.Session) error {
		return func(s *trace.Session) error {
			_, whole := s.Input.Cluster.Get(kind.Named("lab/held")).(*custom.Object)
			return same(fmt.Sprint(whole, lists.Filter(slices.Concat(s.Origin.Unread, s.Origin.Unsought), cluster.Kind.Described)), want)
		}
	}

	p := r.newReplica().start()
	r.wantAllOn("a", "job")
	p.awaitSession("it goes on without the right", holds("false ["+string(kind)+"]"))
	p.finish()

	r.deployExtras()
	r.awaitRight(r.account, true, authorizationv1.ResourceAttributes{Verb: "watch", Group: "kubeflow.org", Resource: "pytorchjobs"})
	for _, p := range []*replica{r.newShadow().start(), r.newReplica().start()} {
		p.awaitSession("it records the workload", holds("true []"))
		r.check(has(rootOf(r.answer(r.inspect(source.Spec{Trace: p.traceDir()}), "held")), "Suspended"))
		p.finish()
	}
}
