package simulation

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

func claimVolume(name, claim string) corev1.Volume {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
	return corev1.Volume{Name: name, VolumeSource: source}
}

// createClaim makes a claim unless it exists, and provisions its volume if
// its class does so without waiting for a pod.
func (c *pass) createClaim(meta metav1.ObjectMeta, spec corev1.PersistentVolumeClaimSpec) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: spec}
	if c.Get(cluster.KeyOf(claim)) != nil {
		return
	}
	claim.Status.Phase = corev1.ClaimPending
	class := c.Base.StorageClasses().Get("", ptr.Deref(spec.StorageClassName, ""))
	if spec.StorageClassName == nil {
		class = c.Base.DefaultStorageClass()
	}
	if class != nil {
		claim.Spec.StorageClassName = &class.Name
	}
	c.put(claim)
	if class == nil || class.Provisioner == volumehelper.NotSupportedProvisioner ||
		ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer {
		return
	}
	volume := &corev1.PersistentVolume{ObjectMeta: c.newMeta(claim, cluster.KindVolume, "pvc-"+string(claim.UID))}
	volume.Namespace = ""
	volume.Spec.Capacity, volume.Spec.AccessModes, volume.Spec.StorageClassName = spec.Resources.Requests, spec.AccessModes, class.Name
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: volume.Name}
	c.bindClaim(claim, volume)
}

// settleClaim carries out what a session chose for a claim of a pod that it bound.
func (c *pass) settleClaim(bind scheduler.Bind, chosen session.VolumeBinding) {
	claim := lookup[*corev1.PersistentVolumeClaim](c, cluster.KindClaim, bind.Pod.Namespace, chosen.Claim)
	if claim == nil {
		return
	}
	if volume := lookup[*corev1.PersistentVolume](c, cluster.KindVolume, "", chosen.Volume); volume != nil {
		c.bindClaim(claim, volume)
		return
	}
	// Where a provisioner would put the volume is unknown, so the claim stays
	// tied to the node.
	selected := *claim
	selected.Annotations = with(claim.Annotations, volumehelper.AnnSelectedNode, bind.Node)
	c.put(&selected)
}

func (c *pass) bindClaim(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) {
	boundClaim, boundVolume := *claim, *volume
	boundClaim.Annotations = with(claim.Annotations, volumehelper.AnnBindCompleted, "yes")
	boundClaim.Spec.VolumeName, boundClaim.Status.Phase = volume.Name, corev1.ClaimBound
	boundVolume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	boundVolume.Status.Phase = corev1.VolumeBound
	c.put(&boundClaim)
	c.put(&boundVolume)
}
