package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
)

const smallNode = "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 4, memory: 8Gi, example.com/gpu: 2, pods: 9}}}\n"

func queueWith(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, "+
		"spec: {weight: 1, %s}, status: {state: Open}}\n", name, spec)
}

func unadmitted(queue, minResources string) string {
	return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: it, namespace: lab}, "+
		"spec: {minMember: 1, queue: %s, minResources: {%s}}}\n", queue, minResources)
}

func TestAZeroCapabilityLimitsDevicesOnly(t *testing.T) {
	for _, c := range []struct {
		capability, wanted string
		moreNodes          inspect.Prospect
	}{
		{"cpu: 0", "cpu: 4500m", inspect.MayHelp},
		{"memory: 0", "memory: 9Gi", inspect.MayHelp},
		{"cpu: 4", "cpu: 4500m", inspect.NoHelp},
		{"example.com/gpu: 0", "example.com/gpu: 1", inspect.NoHelp},
	} {
		in := inspectYAML(t, smallNode+queueWith("q", "capability: {"+c.capability+"}")+unadmitted("q", c.wanted))
		a := in.Diagnose(in.Group("lab/it"))[0]
		if a.Root().Code != inspect.QueueCapability || a.MoreNodes != c.moreNodes {
			t.Errorf("capability %s: %s, and more nodes help: %q; want QueueCapability and %q", c.capability, a.Root().Code, a.MoreNodes, c.moreNodes)
		}
	}
}

const (
	highClass = "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}\n"
	wholeNode = "containers: [{name: main, resources: {requests: {cpu: 4}}}]"
)

func podOf(name, group, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: lab, annotations: {%s: %s}}, "+
		"spec: {schedulerName: volcano, %s}}\n", name, cluster.GroupAnnotation, group, spec)
}

func admitted(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: lab}, "+
		"spec: {%s}, status: {phase: Inqueue}}\n", name, spec)
}

func TestAQuotaCountsPodsAsTheAPIServerDoes(t *testing.T) {
	const containers = "initContainers: [{name: init, resources: {limits: {cpu: 3}}}], containers: [{name: main, resources: {limits: {cpu: 1}}}]"
	for scope, refuses := range map[string]bool{"": true, "NotTerminating": true, "Terminating": false} {
		quota := "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap, namespace: lab}, " +
			"spec: {hard: {limits.cpu: 5}, scopes: [" + scope + "]}, status: {hard: {limits.cpu: 5}, used: {limits.cpu: 3}}}\n"
		in := inspectYAML(t, smallNode+quota+admitted("it", "minMember: 2")+podOf("it-0", "it", containers))
		root := explainJob(t, in, "lab/it").Root()
		if (root.Code == inspect.NamespaceQuota) != refuses || refuses && root.Limits[0].Wanted != 3 {
			t.Errorf("scope %q: %s", scope, root.Summary)
		}
	}
}

func TestAJobWithoutPodsIsToldWhomItOutranks(t *testing.T) {
	group := strings.Replace(unadmitted("default", "cpu: 4"), "minMember: 1", "minMember: 1, priorityClassName: high", 1)
	low := strings.Replace(admitted("low", "minMember: 1, minResources: {cpu: 4}"), "Inqueue", "Running", 1)
	a := explainJob(t, inspectYAML(t, smallNode+highClass+group+low+podOf("low-0", "low", "nodeName: n1, "+wholeNode)), "lab/it")
	if last := a.Causes[len(a.Causes)-1]; last.Code != inspect.EvictionDisabled || last.Objects[0].Name != "low" {
		t.Errorf("the causes are %v, the last of them about %v", causeCodes(a), last.Objects)
	}
}

func TestNoEvictionIsHeldOutToAPodThatNeverPreempts(t *testing.T) {
	for policy, want := range map[string]bool{"PreemptLowerPriority": true, "Never": false} {
		in := inspectYAML(t, smallNode+highClass+admitted("low", "minMember: 1")+podOf("low-0", "low", "nodeName: n1, "+wholeNode)+
			admitted("it", "minMember: 1, priorityClassName: high")+podOf("it-0", "it", "preemptionPolicy: "+policy+", "+wholeNode))
		if codes := causeCodes(explainJob(t, in, "lab/it")); slices.Contains(codes, string(inspect.EvictionDisabled)) != want {
			t.Errorf("%s: the causes are %v", policy, codes)
		}
	}
}

func TestReclaimIsHeldOutOnlyForWhatAQueueBorrows(t *testing.T) {
	job := func(name, queue, node, requests string) string {
		return admitted(name, "minMember: 1, queue: "+queue) +
			podOf(name+"-0", name, fmt.Sprintf("nodeName: %q, containers: [{name: main, resources: {requests: {%s}}}]", node, requests))
	}
	in := inspectYAML(t, smallNode+"---\n"+nodeYAML("n2", "")+"\n"+queueWith("vision", "")+queueWith("data", "")+
		job("borrower", "vision", "n1", "cpu: 1, example.com/gpu: 2")+job("etl", "data", "n2", "cpu: 4")+
		job("wants-cpu", "data", "", "cpu: 5")+job("wants-gpu", "data", "", "example.com/gpu: 1"))
	for job, want := range map[string]bool{"wants-cpu": false, "wants-gpu": true} {
		if codes := causeCodes(explainJob(t, in, job)); slices.Contains(codes, string(inspect.EvictionDisabled)) != want {
			t.Errorf("%s has the causes %v", job, codes)
		}
	}
}

func TestAQueuesLineKnowsOfPodsThatAreMadeLater(t *testing.T) {
	const job = `---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: it, namespace: lab}, spec: {minAvailable: 1, tasks: [
 {name: a, replicas: 1, template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}},
 {name: b, replicas: 1, dependsOn: {name: [a]}, template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 8}}}]}}}]}}
`
	a, err := inspectYAML(t, smallNode+job).ExplainQueue("default")
	if err != nil {
		t.Fatal(err)
	}
	if len(a.Waiting) != 1 || a.Waiting[0].Cause != inspect.PodTooLarge {
		t.Errorf("its line is %+v, want one job with PodTooLarge", a.Waiting)
	}
}
