package cluster

import storagev1 "k8s.io/api/storage/v1"

// trimAttachment drops the status: a volume takes its slot whether it is
// attaching, attached or detaching.
func trimAttachment(a *storagev1.VolumeAttachment) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: trimMeta(a.ObjectMeta), Spec: storagev1.VolumeAttachmentSpec{
		Attacher: a.Spec.Attacher, NodeName: a.Spec.NodeName,
		Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: a.Spec.Source.PersistentVolumeName},
	}}
}
