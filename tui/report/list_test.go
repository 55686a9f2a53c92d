package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/tui/report"
)

// deepTree has a job below twelve queues, all with names as long as a label may be.
func deepTree() (in *inspect.Inspector, job string) {
	long := strings.Repeat("long-", 12)
	var objects strings.Builder
	objects.WriteString(`{apiVersion: v1, kind: Node, metadata: {name: n}, status: {allocatable: {cpu: 64, memory: 2000Gi, ephemeral-storage: 1Ti, a.io/gpu: 8}}}`)
	parent := "root"
	for depth := range 12 {
		name := fmt.Sprint(long, depth)
		fmt.Fprintf(&objects, "\n---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, "+
			"spec: {parent: %s, guarantee: {resource: {cpu: 8, memory: 1100Gi, a.io/gpu: 1}}}}", name, parent)
		parent = name
	}
	fmt.Fprintf(&objects, `
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %[1]sjob, namespace: %[2]sns}, spec: {minMember: 1, queue: %[3]s}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %[2]sns, annotations: {scheduling.k8s.io/group-name: %[1]sjob}},
  spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: 1, memory: 1Gi, ephemeral-storage: 1Gi, a.io/gpu: 1}}}]}}`,
		long[:40], long, parent)
	input, origin, err := cluster.Parse("tree.yaml", []byte(objects.String()))
	input.Setup.Config = "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: capacity, enableHierarchy: true}]}]"
	return orPanic(inspect.Run(simulation.Reconcile(orPanic(input, err)), origin)), long + "ns/" + long[:40] + "job"
}

func TestQueuesFitWithADeepTreeAndLongNames(t *testing.T) {
	in, _ := deepTree()
	for _, verbose := range []bool{false, true} {
		var out strings.Builder
		report.Queues(&out, report.Terminal{}, in.Queues(), report.Options{Verbose: verbose})
		checkLayout(t, out.String())
		if got := out.String(); !strings.Contains(got, "long-11") || !strings.Contains(got, "█") && !strings.Contains(got, "▒") ||
			strings.Contains(got, "ephemeral-storage") != verbose {
			t.Errorf("with verbose %t, want the last queue, bars, and storage only if verbose:\n%s", verbose, got)
		}
	}
}

func TestALongJobNameIsCutOnlyOnAScreen(t *testing.T) {
	in, job := deepTree()
	list := report.NewList(in.Source(), in.Diagnose(in.Waiting()...))
	var screen, pipe strings.Builder
	report.Pending(&screen, report.Terminal{Width: 80}, list, report.Options{})
	report.Pending(&pipe, report.Terminal{}, list, report.Options{})
	checkLayout(t, screen.String())
	if !strings.Contains(screen.String(), "long-job  ") || !strings.Contains(pipe.String(), job) {
		t.Errorf("want the end of the name on a screen, and all of it in a pipe:\n%s\n%s", &screen, &pipe)
	}
}
