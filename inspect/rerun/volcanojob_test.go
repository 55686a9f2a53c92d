package rerun_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
)

const oneCore = "containers: [{name: c, image: app, resources: {requests: {cpu: 1}}}]"

func volcanoJob(name string, replicas int, spec string) string {
	return fmt.Sprintf("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s}, "+
		"spec: {tasks: [{name: w, replicas: %d, template: {spec: {%s}}}], %s}}", name, replicas, oneCore, spec)
}

// submit answers for adding a job to a node of four cores, under preempt.
func submit(t *testing.T, job string, objects ...string) *rerun.WhatIf {
	t.Helper()
	read := func(manifests ...string) (cluster.Input, cluster.Origin) {
		path := filepath.Join(t.TempDir(), "objects.yaml")
		if err := os.WriteFile(path, []byte("---\n"+strings.Join(manifests, "\n---\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		in, origin, err := cluster.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		return in, origin
	}
	in, origin := read(append(objects, "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}}}")...)
	in.Setup.Config = "actions: enqueue, allocate, preempt\ntiers: [{plugins: [{name: priority}, {name: gang}, {name: predicates}]}]"
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	added, _ := read(job)
	scenario := rerun.Scenario{Apply: []cluster.Object{added.Cluster.VolcanoJobs().Get("default", "new")}}
	answer, err := scenario.Settle(t.Context(), base, origin)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAJobThatStartsWithAPodRefusedWillBeTerminated(t *testing.T) {
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 3}}}"
	for replicas, doomed := range map[int]bool{3: false, 4: true} {
		a := submit(t, volcanoJob("new", replicas, "minAvailable: 2"), quota)
		if why := jobIn(a, "default/new").Why; strings.Contains(why, "terminates it within 2m44s") != doomed || a.Healthy == doomed {
			t.Errorf("%d replicas: healthy %t, %q", replicas, a.Healthy, why)
		}
	}
}

func TestANewJobWhosePodsAreAllRefusedWaits(t *testing.T) {
	const limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}"
	a := submit(t, volcanoJob("new", 1, "minAvailable: 1"), limits)
	if job := jobIn(a, "default/new"); job.Effect != rerun.Waits || a.Healthy || !strings.Contains(job.Why, "LimitRange r allows a container at most 500m cpu") {
		t.Errorf("healthy %t, %s: %q", a.Healthy, job.Effect, job.Why)
	}
}

func TestAVictimsPolicyIsNamed(t *testing.T) {
	const owned = "ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: old, controller: true}]"
	objects := []string{
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}",
		"{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: old, " + owned + "}, spec: {minMember: 1}, status: {phase: Running}}",
		volcanoJob("old", 4, "minAvailable: 1, policies: [{event: PodEvicted, action: RestartTask}]"),
	}
	for i := range 4 {
		objects = append(objects, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: old-w-%d, %s, annotations: "+
			"{scheduling.k8s.io/group-name: old, volcano.sh/task-spec: w}}, spec: {nodeName: a, schedulerName: volcano, %s}}", i, owned, oneCore))
	}
	const want = "preempt evicts it for default/new, and its policy RestartTask stops 3 more pods"
	if why := jobIn(submit(t, volcanoJob("new", 1, "priorityClassName: high"), objects...), "default/old").Why; !strings.HasPrefix(why, want) {
		t.Errorf("got %q, want %q", why, want)
	}
}
