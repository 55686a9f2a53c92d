package daemon

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
)

// reportedVolumes stands in for VolumeAttachments under a role that may not
// list them, as in Volcano's older charts. A node's status names the same volumes.
type reportedVolumes struct {
	// nodes is nil until it is needed.
	nodes *live.Cache
	// completed is base with the attachments that reports show.
	base, reports, completed *cluster.Cluster
}

func lacksAttachments(s live.Snapshot) bool {
	return slices.Contains(s.Unread, cluster.KindAttachment)
}

func (l *loop) watchReportedVolumes(ctx context.Context) error {
	if l.reported.nodes != nil || !lacksAttachments(l.cache.Snapshot()) {
		return nil
	}
	l.reported.nodes = new(live.Cache)
	return l.reported.nodes.Watch(ctx, l.api, live.Query{Kind: cluster.KindNode, Keep: func(o cluster.Object) cluster.Object {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: o.GetName()},
			Status:     corev1.NodeStatus{VolumesAttached: o.(*corev1.Node).Status.VolumesAttached},
		}
	}})
}

// complete returns the cluster that a session must see.
func (r *reportedVolumes) complete(s live.Snapshot) *cluster.Cluster {
	if r.nodes == nil || !lacksAttachments(s) {
		return s.Assumed
	}
	if reports := r.nodes.Snapshot().Observed; s.Assumed != r.base || reports != r.reports {
		r.base, r.reports = s.Assumed, reports
		r.completed = s.Assumed.Apply(cluster.Delta{Put: r.attachments()})
	}
	return r.completed
}

func (r *reportedVolumes) attachments() (all []cluster.Object) {
	volumes := map[corev1.UniqueVolumeName]*corev1.PersistentVolume{}
	for volume := range r.base.Volumes().All() {
		if csi := volume.Spec.CSI; csi != nil {
			volumes[corev1.UniqueVolumeName("kubernetes.io/csi/"+csi.Driver+"^"+csi.VolumeHandle)] = volume
		}
	}
	for node := range r.reports.Nodes().All() {
		for _, attached := range node.Status.VolumesAttached {
			volume := volumes[attached.Name]
			if volume == nil {
				continue
			}
			all = append(all, &storagev1.VolumeAttachment{
				ObjectMeta: metav1.ObjectMeta{Name: volume.Name + ".reported-by." + node.Name},
				Spec: storagev1.VolumeAttachmentSpec{
					Attacher: volume.Spec.CSI.Driver, NodeName: node.Name,
					Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume.Name},
				},
			})
		}
	}
	return all
}
