package main

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

// addClaim adds a claim that waits for its first consumer, and returns that.
func (r *rig) addClaim(name, provisioner string) gang {
	r.Helper()
	r.apply(fmt.Sprintf(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk}
provisioner: %s
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, namespace: %s}
spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, provisioner, name, namespace))
	return gang{name: name, pods: 1, cpus: 1, spec: "volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"}
}

// uncounted is needed for a provisioner that no CSINode lists, as with Volcano.
func uncounted(provisioner string) string { return "--ignored-provisioners=" + provisioner }

func localVolume(name, node string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec:
  storageClassName: disk
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}
status: {phase: Available}
`, name, node)
}

// completeClaim does the volume controller's part.
func (r *rig) completeClaim(claim, volumeName string) {
	r.Helper()
	r.apply(fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, namespace: %s, annotations: {%s: "yes"}}
spec: {volumeName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
`, claim, namespace, volume.AnnBindCompleted, volumeName))
}

func TestVolumeIsBoundBeforeItsPodAndOnlyOnce(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	first, second := r.addClaim("first", volume.NotSupportedProvisioner), r.addClaim("second", volume.NotSupportedProvisioner)
	r.apply(localVolume("only", "b"), first.yaml(), second.yaml())
	p := r.newReplica(uncounted(volume.NotSupportedProvisioner)).start()
	r.until("the volume is reserved", func() error {
		pv, err := r.cp.Client.CoreV1().PersistentVolumes().Get(t.Context(), "only", metav1.GetOptions{})
		r.check(err)
		return has(pv.Spec.ClaimRef.String(), "Name:first")
	})
	r.awaitEvent("second", "Unschedulable: ", "Volume: ")
	r.wantBound("first", 0)

	r.completeClaim("first", "only")
	r.awaitRunning(first)
	r.check(same(r.nodesOf("first")[0], "b"))
	r.wantBound("second", 0)
	p.finish()
	p.wantNothingForbidden()
}

func TestFailedProvisioningIsRolledBackAndTriedAgain(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	job := r.addClaim("job", "example.com/disk")
	r.apply(job.yaml())
	p := r.newReplica(uncounted("example.com/disk")).start()
	claims := r.cp.Client.CoreV1().PersistentVolumeClaims(namespace)
	selected := func() (claim *corev1.PersistentVolumeClaim) {
		r.until("a node is selected", func() (err error) {
			claim, err = claims.Get(t.Context(), "job", metav1.GetOptions{})
			r.check(err)
			return same(claim.Annotations[volume.AnnSelectedNode] != "", true)
		})
		return claim
	}
	// This is how a provisioner gives up on a node.
	claim := selected()
	delete(claim.Annotations, volume.AnnSelectedNode)
	_, err := claims.Update(t.Context(), claim, metav1.UpdateOptions{})
	r.check(err)
	p.awaitResult("lab/job-worker-0 a: no volume could be provisioned")

	node := selected().Annotations[volume.AnnSelectedNode]
	r.apply(localVolume("made", node))
	r.completeClaim("job", "made")
	r.awaitRunning(job)
	r.check(same(r.nodesOf("job")[0], node))
	p.finish()
	p.wantNothingForbidden()
}
