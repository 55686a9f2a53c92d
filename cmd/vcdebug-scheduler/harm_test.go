package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/trace"
)

const admitted = "status: {phase: Inqueue}"

// requiring returns a pod's required term of one kind about the pods of a job.
func requiring(kind, job string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: "+
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {job: %s}}}]}}", kind, job)
}

func TestOnlyAShadowBreaksAntiAffinityAsVolcanoDoes(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "only")
	a, b := gang{name: "a", pods: 1, cpus: 1, spec: requiring("podAntiAffinity", "b")}, gang{name: "b", pods: 1, cpus: 1}
	r.apply(a.yaml()+admitted, b.yaml()+admitted)

	shadow := r.newShadow().start()
	shadow.awaitSession("the shadow places both", func(s *trace.Session) error {
		return same(len(slices.Collect(s.Decisions())), 2)
	})
	shadow.finish()

	p := r.newReplica().start()
	r.awaitRunning(a)
	r.awaitEvent("b", "Unschedulable: ", "PodAffinity: ")
	r.wantBound("b", 0)
	p.finish()
}

func TestNoPodIsBoundOnThePromiseOfAnother(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "only")
	old := gang{name: "old", pods: 1, cpus: 3, annotations: controlplane.HoldAnnotation + ": 'true'", spec: "nodeName: only"}
	anchor := gang{name: "anchor", pods: 1, cpus: 2}
	follower := gang{name: "follower", pods: 1, cpus: 1, spec: requiring("podAffinity", "anchor")}
	r.apply(old.yaml(), anchor.yaml(), follower.yaml())
	r.check(r.cp.Client.CoreV1().Pods(namespace).Delete(t.Context(), "old-worker-0", metav1.DeleteOptions{}))

	p := r.newReplica().start()
	r.awaitEvent("follower", "WaitingForRelease: ")
	r.wantBound("follower", 0)
	r.deletePod("old-worker-0")
	r.awaitRunning(anchor, follower)
	p.finish()
}

func TestNoPodIsEvictedInVainOrAgainstItsBudget(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "guarded", "hostile")
	r.apply(priorityClass("high", 100), `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: all, namespace: lab}
spec: {maxUnavailable: 0, selector: {matchLabels: {job: budgeted}}}
`)
	budgeted := gang{name: "budgeted", pods: 1, cpus: 2, spec: "nodeName: guarded"}
	bystander := gang{name: "bystander", pods: 1, cpus: 2, spec: "nodeName: hostile"}
	agent := gang{name: "agent", pods: 1, spec: "nodeName: hostile, " + requiring("podAntiAffinity", "urgent")}
	r.apply(budgeted.yaml(), bystander.yaml(), agent.pod(0), gang{name: "urgent", pods: 1, cpus: 2, priority: "high"}.yaml())

	p := r.newReplica().configure(`
actions: "allocate, preempt"
tiers: [{plugins: [{name: priority}, {name: predicates}]}, {plugins: [{name: pdb}]}]
`).start()
	r.awaitRunning(budgeted, bystander)
	p.awaitSession("preempt gives up on both nodes", func(s *trace.Session) error {
		var ends []string
		for _, e := range s.Events {
			if attempt, ok := e.Detail.(*trace.Attempt); ok {
				ends = append(ends, e.Node+" "+string(attempt.Code))
			}
		}
		return has(strings.Join(ends, ", "), "guarded NoVictims", "hostile StillRefused")
	})
	r.deletePod("agent-worker-0")
	r.awaitBound("urgent", 1)
	r.check(same(r.nodesOf("urgent")[0], "hostile"))
	r.wantBound("budgeted", 1)
	p.finish()
}

func TestARefusedResizeFreesNoRoom(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "only")
	r.apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: db, namespace: %s, annotations: {%s: "true"}}
spec:
  nodeName: only
  containers:
    - {name: main, image: none, resources: {requests: {cpu: 3}}}
    - {name: side, image: none, resources: {requests: {cpu: 100}}}
`, namespace, controlplane.HoldAnnotation))
	_, err := r.cp.Client.CoreV1().Pods(namespace).Patch(t.Context(), "db", types.MergePatchType, []byte(`{"status": {
		"phase": "Running",
		"conditions": [{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}],
		"containerStatuses": [
			{"name": "main", "allocatedResources": {"cpu": "3"}, "resources": {"requests": {"cpu": "3"}}},
			{"name": "side", "allocatedResources": {"cpu": "0"}, "resources": {"requests": {"cpu": "0"}}}]}}`),
		metav1.PatchOptions{}, "status")
	r.check(err)
	large, small := gang{name: "large", pods: 1, cpus: 3}, gang{name: "small", pods: 1, cpus: 1}
	r.apply(large.yaml(), small.yaml())

	p := r.newReplica().start()
	r.awaitRunning(small)
	r.awaitEvent("large", "Unschedulable: ", "InsufficientResources: ")
	r.wantBound("large", 0)
	p.finish()
}

// fillOnlySlot adds a node whose one slot the volume "old" takes, and a job that needs another.
func (r *rig) fillOnlySlot() gang {
	r.addNodes(4, "only")
	job := r.addClaim("job", "disks.example.com")
	for _, name := range []string{"old", "new"} {
		r.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: disk,
			accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disks.example.com, volumeHandle: %[1]s}}}`, name))
	}
	r.completeClaim("job", "new")
	r.apply(`
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: only}
spec: {drivers: [{name: disks.example.com, nodeID: only, allocatable: {count: 1}}]}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: leftover}
spec: {attacher: disks.example.com, nodeName: only, source: {persistentVolumeName: old}}
`, job.yaml())
	return job
}

func TestALeftoverAttachmentTakesItsSlot(t *testing.T) {
	r := newRig(t)
	job := r.fillOnlySlot()
	p := r.newReplica().start()
	r.awaitEvent("job", "Unschedulable: ", "Volume: ")
	r.wantBound("job", 0)
	r.check(r.cp.Client.StorageV1().VolumeAttachments().Delete(t.Context(), "leftover", metav1.DeleteOptions{}))
	r.awaitRunning(job)
	p.finish()
	p.wantNothingForbidden()
}

func TestARoleWithoutVolumeAttachmentsWillDo(t *testing.T) {
	r := newRig(t)
	role, err := os.ReadFile("../../deploy/scheduler.yaml")
	r.check(err)
	r.apply(strings.Replace(string(role), ", volumeattachments", "", 1))
	r.awaitRight(r.account, false, authorizationv1.ResourceAttributes{Verb: "list", Group: "storage.k8s.io", Resource: "volumeattachments"})
	report := func(volumes string) {
		patch := []byte(`{"status": {"volumesAttached": [` + volumes + `]}}`)
		_, err := r.cp.Client.CoreV1().Nodes().Patch(t.Context(), "only", types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		r.check(err)
	}
	job, plain := r.fillOnlySlot(), gang{name: "plain", pods: 1, cpus: 1}
	report(`{"name": "kubernetes.io/csi/disks.example.com^old", "devicePath": ""}`)
	r.apply(plain.yaml())

	p := r.newReplica().start()
	r.awaitRunning(plain)
	r.awaitEvent("job", "Unschedulable: ", "Volume: ")
	r.wantBound("job", 0)
	report("")
	r.awaitRunning(job)
	p.finish()
}

func TestAPodOfManyResourcesWaitsAlone(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	var limits strings.Builder
	for i := range 15_000 {
		fmt.Fprintf(&limits, "example.com/r%d: 1, ", i)
	}
	huge := gang{name: "huge", pods: 1, cpus: 1, spec: "initContainers: [{name: init, image: none, resources: {limits: {" + limits.String() + "}}}]"}
	r.apply(huge.yaml())

	// Verifying reads that pod anew for each session, so there must be few.
	p := r.newReplica("--schedule-period=2s").start()
	r.until("the pod is explained", func() error {
		return has(r.condition("huge-worker-0", corev1.PodScheduled), "ResourceNotOffered: ")
	})
	plain := gang{name: "plain", pods: 2, cpus: 1}
	r.apply(plain.yaml())
	r.awaitRunning(plain)
	p.finish()
}
