package cluster

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// trimPodVolume keeps the volumes that are attached, counted or can conflict.
func trimPodVolume(v *corev1.Volume) (corev1.Volume, bool) {
	source := corev1.VolumeSource{
		PersistentVolumeClaim: v.PersistentVolumeClaim,
		AWSElasticBlockStore:  v.AWSElasticBlockStore,
		GCEPersistentDisk:     v.GCEPersistentDisk,
		AzureDisk:             v.AzureDisk,
		Ephemeral: trimIfSet(v.Ephemeral, func(e *corev1.EphemeralVolumeSource) corev1.EphemeralVolumeSource {
			return corev1.EphemeralVolumeSource{VolumeClaimTemplate: trimIfSet(e.VolumeClaimTemplate, trimClaimTemplate)}
		}),
		CSI: trimIfSet(v.CSI, func(c *corev1.CSIVolumeSource) corev1.CSIVolumeSource {
			return corev1.CSIVolumeSource{Driver: c.Driver, ReadOnly: c.ReadOnly}
		}),
		ISCSI: trimIfSet(v.ISCSI, func(i *corev1.ISCSIVolumeSource) corev1.ISCSIVolumeSource {
			return corev1.ISCSIVolumeSource{TargetPortal: i.TargetPortal, IQN: i.IQN, Lun: i.Lun, ReadOnly: i.ReadOnly}
		}),
		RBD: trimIfSet(v.RBD, func(r *corev1.RBDVolumeSource) corev1.RBDVolumeSource {
			return corev1.RBDVolumeSource{CephMonitors: r.CephMonitors, RBDPool: r.RBDPool, RBDImage: r.RBDImage, ReadOnly: r.ReadOnly}
		}),
	}
	return corev1.Volume{Name: v.Name, VolumeSource: source}, source != corev1.VolumeSource{}
}

func trimClaimTemplate(t *corev1.PersistentVolumeClaimTemplate) corev1.PersistentVolumeClaimTemplate {
	return corev1.PersistentVolumeClaimTemplate{ObjectMeta: trimMeta(t.ObjectMeta), Spec: t.Spec}
}

func trimClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: trimMeta(claim.ObjectMeta),
		Spec:       claim.Spec,
		Status:     corev1.PersistentVolumeClaimStatus{Phase: claim.Status.Phase},
	}
}

func trimVolume(volume *corev1.PersistentVolume) *corev1.PersistentVolume {
	spec := &volume.Spec
	return &corev1.PersistentVolume{
		ObjectMeta: trimMeta(volume.ObjectMeta),
		Spec: corev1.PersistentVolumeSpec{
			Capacity: spec.Capacity, AccessModes: spec.AccessModes, VolumeMode: spec.VolumeMode,
			StorageClassName: spec.StorageClassName, VolumeAttributesClassName: spec.VolumeAttributesClassName,
			ClaimRef: spec.ClaimRef, NodeAffinity: spec.NodeAffinity,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				AWSElasticBlockStore: spec.AWSElasticBlockStore, GCEPersistentDisk: spec.GCEPersistentDisk,
				AzureDisk: spec.AzureDisk, Local: spec.Local, HostPath: spec.HostPath,
				CSI: trimIfSet(spec.CSI, func(c *corev1.CSIPersistentVolumeSource) corev1.CSIPersistentVolumeSource {
					return corev1.CSIPersistentVolumeSource{Driver: c.Driver, VolumeHandle: c.VolumeHandle}
				}),
			},
		},
		Status: corev1.PersistentVolumeStatus{Phase: volume.Status.Phase},
	}
}

func trimStorageClass(class *storagev1.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:        trimMeta(class.ObjectMeta),
		Provisioner:       class.Provisioner,
		VolumeBindingMode: class.VolumeBindingMode,
		AllowedTopologies: class.AllowedTopologies,
	}
}

func trimCSINode(o *storagev1.CSINode) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: trimMeta(o.ObjectMeta), Spec: o.Spec}
}

// trimAttachment drops the status: a volume takes its slot whether it is
// attaching, attached or detaching.
func trimAttachment(a *storagev1.VolumeAttachment) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: trimMeta(a.ObjectMeta), Spec: storagev1.VolumeAttachmentSpec{
		Attacher: a.Spec.Attacher, NodeName: a.Spec.NodeName,
		Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: a.Spec.Source.PersistentVolumeName},
	}}
}
