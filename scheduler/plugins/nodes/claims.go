package nodes

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelper "k8s.io/component-helpers/storage/volume"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// podClaims sorts a pod's claims by what scheduling has to do about them.
type podClaims struct {
	// volumes holds what the claims that name a volume are bound to.
	volumes []*corev1.PersistentVolume
	// waiting claims are bound once the pod has a node.
	waiting []*corev1.PersistentVolumeClaim
}

// claimsOf rejects a pod with a claim that no choice of node can settle.
func (v *view) claimsOf(pod *index.Pod) (claims podClaims, rejection *trace.Verdict) {
	for name, ephemeral := range index.ClaimNames(pod.Pod) {
		claim := v.s.Cluster.Claims().Get(pod.Namespace, name)
		switch {
		case claim == nil:
			return claims, new(session.Reject(trace.CodeClaimMissing, name))
		case claim.Status.Phase == corev1.ClaimLost || claim.DeletionTimestamp != nil || ephemeral && !metav1.IsControlledBy(claim, pod):
			return claims, new(session.Reject(trace.CodeClaimUnusable, name))
		case claim.Spec.VolumeName == "" && v.waitsForConsumer(claim):
			claims.waiting = append(claims.waiting, claim)
		case claim.Spec.VolumeName == "" || !metav1.HasAnnotation(claim.ObjectMeta, storagehelper.AnnBindCompleted):
			return claims, new(session.Reject(trace.CodeClaimUnbound, name))
		default:
			volume := v.s.Cluster.Volumes().Get("", claim.Spec.VolumeName)
			if volume == nil {
				return claims, new(session.Reject(trace.CodeVolumeMissing, claim.Spec.VolumeName))
			}
			claims.volumes = append(claims.volumes, volume)
		}
	}
	return claims, nil
}

func (v *view) classOf(claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return v.s.Cluster.StorageClasses().Get("", storagehelper.GetPersistentVolumeClaimClass(claim))
}

func (v *view) waitsForConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class := v.classOf(claim)
	return class != nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// appendClaims adds to a shape which claims a task has.
func appendClaims(shape []byte, t *session.Task) []byte {
	for name := range index.ClaimNames(t.Pod.Pod) {
		shape = append(append(append(append(shape, 'c'), t.Pod.Namespace...), '/'), name...)
	}
	return shape
}
