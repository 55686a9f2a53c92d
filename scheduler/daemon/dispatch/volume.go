package dispatch

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/component-helpers/storage/volume"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// volumeTimeout is kube-scheduler's wait for a claim to be bound.
const volumeTimeout = 10 * time.Minute

func (b *binding) claim(name string) *corev1.PersistentVolumeClaim {
	claim, _ := b.Cache.Get(cluster.Key{Kind: cluster.KindClaim, Namespace: b.Pod.Namespace, Name: name}).(*corev1.PersistentVolumeClaim)
	return claim
}

func (b *binding) volume(name string) *corev1.PersistentVolume {
	pv, _ := b.Cache.Get(cluster.Key{Kind: cluster.KindVolume, Name: name}).(*corev1.PersistentVolume)
	return pv
}

func (b *binding) assumeVolumes() []*live.Assumption {
	var assumptions []*live.Assumption
	for _, wanted := range b.Volumes {
		claim, pv := b.claim(wanted.Claim), b.volume(wanted.Volume)
		switch {
		case claim == nil:
		case wanted.Volume == "":
			assumptions = append(assumptions, live.Assume(b.Cache, claim, b.selectNode))
		case pv != nil:
			assumptions = append(assumptions, live.Assume(b.Cache, pv, func(pv *corev1.PersistentVolume) (*corev1.PersistentVolume, bool) {
				return reserve(pv, claim)
			}))
		}
	}
	return assumptions
}

// selectNode asks the claim's provisioner for a volume that the node can use.
func (b *binding) selectNode(claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolumeClaim, bool) {
	if claim.Annotations[volume.AnnSelectedNode] != "" || claim.Spec.VolumeName != "" {
		return claim, false
	}
	claim = claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnSelectedNode, b.Node)
	return claim, true
}

// reserve points a volume at a claim, for the volume controller to complete.
func reserve(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, bool) {
	if pv.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(pv, claim) {
		return pv, false
	}
	reserved, changed, err := volume.GetBindVolumeToClaim(pv, claim)
	return reserved, changed && err == nil
}

// bindVolumes returns nil once every claim of the pod is bound.
func (b *binding) bindVolumes(ctx context.Context) error {
	for ; b.claimed < len(b.Volumes); b.claimed++ {
		if err := b.requestVolume(ctx, b.Volumes[b.claimed]); err != nil {
			return err
		}
	}
	for _, wanted := range b.Volumes {
		if err := b.awaitVolume(ctx, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (b *binding) requestVolume(ctx context.Context, wanted session.VolumeBinding) error {
	claim, err := b.readClaim(ctx, wanted.Claim)
	if err != nil {
		return err
	}
	if wanted.Volume == "" {
		if claim, changed := b.selectNode(claim); changed {
			_, err = b.Client.PersistentVolumeClaims(claim.Namespace).Update(ctx, claim, metav1.UpdateOptions{})
		}
		return err
	}
	volumes, err := b.Client.PersistentVolumes().List(ctx, named(wanted.Volume))
	if err != nil {
		return err
	}
	if len(volumes.Items) == 0 {
		return final(fmt.Sprintf("volume %s was deleted", wanted.Volume))
	}
	pv, changed := reserve(&volumes.Items[0], claim)
	switch {
	case changed:
		_, err = b.Client.PersistentVolumes().Update(ctx, pv, metav1.UpdateOptions{})
	case pv == nil || !volume.IsVolumeBoundToClaim(pv, claim):
		err = final(fmt.Sprintf("another claim took volume %s", wanted.Volume))
	}
	return err
}

// awaitVolume asks the API server, not the cache, which may still show the
// claim as it was before the request.
func (b *binding) awaitVolume(ctx context.Context, wanted session.VolumeBinding) error {
	claim, err := b.readClaim(ctx, wanted.Claim)
	switch {
	case err != nil:
		return err
	case claim.Spec.VolumeName == "" && wanted.Volume == "" && claim.Annotations[volume.AnnSelectedNode] != b.Node:
		return final(fmt.Sprintf("no volume could be provisioned there for claim %s", claim.Name))
	case time.Now().After(b.deadline):
		return final(fmt.Sprintf("claim %s was not bound within %s", claim.Name, volumeTimeout))
	}
	pv := b.volume(claim.Spec.VolumeName)
	if pv == nil || !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) {
		return errUnsettled
	}
	if node := b.node(); node != nil && volume.CheckNodeAffinity(pv, node.Labels) != nil {
		return final(fmt.Sprintf("claim %s got volume %s, which the node cannot reach", claim.Name, pv.Name))
	}
	return nil
}

func (b *binding) readClaim(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, error) {
	claims, err := b.Client.PersistentVolumeClaims(b.Pod.Namespace).List(ctx, named(name))
	if err != nil {
		return nil, err
	}
	if len(claims.Items) == 0 {
		return nil, final(fmt.Sprintf("claim %s was deleted", name))
	}
	return &claims.Items[0], nil
}

// named lists one object: Volcano's role may list claims and volumes, but not get them.
func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
}
