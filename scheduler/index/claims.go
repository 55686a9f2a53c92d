package index

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	storagehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Attachment is a CSI volume that a pod needs attached to its node.
type Attachment struct {
	Driver string
	// Volume is the same for pods that share the volume.
	Volume string
}

// HasClaims reports whether a pod of this spec uses a PersistentVolumeClaim.
func HasClaims(spec *cluster.PodSpec) bool {
	for i := range spec.Volumes {
		if spec.Volumes[i].PersistentVolumeClaim != nil || spec.Volumes[i].Ephemeral != nil {
			return true
		}
	}
	return false
}

// ClaimNames yields the names of pod's claims, each with whether it is a
// generic ephemeral volume's.
func ClaimNames(pod *cluster.Pod) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for i := range pod.Spec.Volumes {
			volume := &pod.Spec.Volumes[i]
			if volume.PersistentVolumeClaim != nil && !yield(volume.PersistentVolumeClaim.ClaimName, false) ||
				volume.Ephemeral != nil && !yield(ephemeral.VolumeClaimName(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}}, volume), true) {
				return
			}
		}
	}
}

func attachmentsOf(c *cluster.Cluster, pod *cluster.Pod) (attachments []Attachment) {
	for name := range ClaimNames(pod) {
		claim := c.Claims().Get(pod.Namespace, name)
		if claim == nil {
			continue
		}
		if volume := c.Volumes().Get("", claim.Spec.VolumeName); volume != nil {
			if csi := volume.Spec.CSI; csi != nil {
				attachments = append(attachments, Attachment{csi.Driver, volume.Name})
			}
		} else if class := c.StorageClasses().Get("", storagehelper.GetPersistentVolumeClaimClass(claim)); class != nil {
			attachments = append(attachments, Attachment{class.Provisioner, cluster.NameOf(claim)})
		}
	}
	return attachments
}

// attachmentsByNode leaves out, as Kubernetes does, the VolumeAttachments of no known CSI volume.
func attachmentsByNode(c *cluster.Cluster) map[string][]Attachment {
	byNode := map[string][]Attachment{}
	for a := range c.Attachments().All() {
		volume := c.Volumes().Get("", ptr.Deref(a.Spec.Source.PersistentVolumeName, ""))
		if volume != nil && volume.Spec.CSI != nil {
			byNode[a.Spec.NodeName] = append(byNode[a.Spec.NodeName], Attachment{a.Spec.Attacher, volume.Name})
		}
	}
	return byNode
}

func attachResource(driver string) corev1.ResourceName {
	return corev1.ResourceName(vector.AttachPrefix + driver)
}

// countsDriver reports whether a driver's volumes are a resource that pods request.
// Volcano takes even kubernetes.io/no-provisioner for a driver, which no node offers
// (cache/event_handlers.go, getPodCSIVolumes).
func (ix *Index) countsDriver(driver string) bool {
	return driver != "rancher.io/local-path" && driver != "hostpath.csi.k8s.io" &&
		!slices.Contains(ix.Input.Setup.IgnoredProvisioners, driver)
}

// leavesOut reports whether the release's cache drops pod for a claim that does not exist.
func (ix *Index) leavesOut(pod *cluster.Pod) bool {
	if !ix.Profile.ClaimlessPodsLeftOut {
		return false
	}
	for name := range ClaimNames(pod) {
		if ix.Input.Cluster.Claims().Get(pod.Namespace, name) == nil {
			return true
		}
	}
	return false
}
