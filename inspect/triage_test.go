package inspect_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

func TestWhoMustAct(t *testing.T) {
	const (
		oneGPU = "containers: [{name: main, resources: {requests: {example.com/gpu: 1}}}]"
		tenant = "---\n{apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: 16, pods: 9}}}\n"
	)
	open, capped := queueWith("q", ""), queueWith("q", "capability: {cpu: 4}")
	it := func(spec string) string { return admitted("it", "queue: q, minMember: 1") + podOf("it-0", "it", spec) }
	holder := admitted("holder", "queue: q, minMember: 1, minResources: {cpu: 4}")
	runs := holder + podOf("holder-0", "holder", "nodeName: n1, "+wholeNode)
	asking := func(resource string) string {
		return it("containers: [{name: main, resources: {requests: {" + resource + ": 1}}}]")
	}
	for name, c := range map[string]struct {
		objects, request string
		want             inspect.Actor
	}{
		"nothing blocks it":          {open + it(oneGPU), "1 example.com/gpu", inspect.Nobody},
		"the nodes are full":         {open + runs + it(wholeNode), "4 cpu", inspect.Nobody},
		"its queue is full":          {tenant + capped + runs + unadmitted("q", "cpu: 2, requests.cpu: 2, pods: 1"), "2 cpu", inspect.Nobody},
		"it can never fit its queue": {tenant + capped + runs + unadmitted("q", "cpu: 5"), "5 cpu", inspect.Owner},
		"a leftover fills its queue": {tenant + capped + holder + unadmitted("q", "cpu: 2"), "2 cpu", inspect.Admin},
		"a guarantee leaves it none": {open + queueWith("g", "guarantee: {resource: {cpu: 3}}") + unadmitted("q", "cpu: 2"), "2 cpu", inspect.Admin},
		"its selector matches none":  {open + it("nodeSelector: {pool: b}, "+oneGPU), "1 example.com/gpu", inspect.Owner},
		"it misspells a device":      {open + asking("example.com/gpus"), "1 example.com/gpus", inspect.Owner},
		"no node has the vendor's":   {open + asking("other.org/fpga"), "1 other.org/fpga", inspect.Admin},
		"its claim is not simulated": {open + it("resourceClaims: [{name: c, resourceClaimName: c}], "+oneGPU), "1 example.com/gpu", inspect.Undecided},
		"its gang outgrows the nodes": {
			open + admitted("it", "queue: q, minMember: 2") + podOf("it-0", "it", wholeNode) + podOf("it-1", "it", wholeNode), "8 cpu", inspect.Owner,
		},
	} {
		in := inspectYAML(t, smallNode+c.objects)
		if a := in.Diagnose(in.Group("lab/it"))[0]; a.Actor != c.want || a.Request.String() != c.request {
			t.Errorf("%s: %s must act, and it asks for %s; want %s and %s\n%s", name, a.Actor, a.Request, c.want, c.request, a.Verdict)
		}
	}
}

func TestAJobAsksForItsRefusedPodsToo(t *testing.T) {
	// minResources is summed from requests, so it lacks the GPUs.
	const (
		spec  = "containers: [{name: main, image: i, resources: {requests: {cpu: 1}, limits: {example.com/gpu: 1}}}]"
		owner = "namespace: lab, ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: it, controller: true}]"
		job   = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {cpu: 1}}, status: {used: {cpu: 1}}}
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: it, namespace: lab},
 spec: {tasks: [{name: w, replicas: 3, template: {spec: {` + spec + `}}}]}, status: {state: {phase: Pending}}}
`
	)
	gang := admitted("it", "minMember: 3, minResources: {cpu: 3}") + podOf("it-w-0", "it", spec)
	in := inspectYAML(t, smallNode+job+strings.ReplaceAll(gang, "namespace: lab", owner))
	if a := in.Diagnose(in.Group("lab/it"))[0]; a.Root().Code != inspect.NamespaceQuota || a.Request.String() != "3 cpu, 3 example.com/gpu" {
		t.Errorf("it asks for %s: %s", a.Request, a.Verdict)
	}
}
