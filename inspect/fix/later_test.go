package fix_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func TestPlacingAFlowsFirstStepDoesNotShowThatWaitingHelps(t *testing.T) {
	input, origin, err := cluster.Parse("flow.yaml", []byte(`---
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: it}, spec: {flows: [{name: small}, {name: large, dependsOn: {targets: [small]}}]}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: small},
 spec: {tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 1}}}]}}}]}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: large},
 spec: {tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 8}}}]}}}]}}
`))
	if err != nil {
		t.Fatal(err)
	}
	in := must(inspect.Run(simulation.Reconcile(input), origin))
	a := must(in.ExplainJob("", "it"))
	if err := fix.Search(t.Context(), in, a, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if root := a.Root(); root == nil || root.Code != inspect.PodTooLarge || a.Waiting != inspect.NoHelp {
		t.Errorf("waiting helps: %q, want no for a pod that is too large: %s", a.Waiting, a.Verdict)
	}
	if !strings.HasPrefix(a.FixNote, "No fix can be checked") {
		t.Errorf("of fixes it says %q, although the flow will not get through", a.FixNote)
	}
}
