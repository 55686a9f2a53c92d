package nodes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// attachLimitRule counts a volume once, however many pods on the node share it.
func (v *view) attachLimitRule(t *session.Task) (session.Rule, *trace.Verdict) {
	if len(t.Pod.Attachments) == 0 && (!v.s.Profile.MigratedVolumes || len(t.Pod.Spec.Volumes) == 0) {
		return nil, nil
	}
	return nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		if n.CSI == nil {
			return reasons
		}
		for _, driver := range n.CSI.Spec.Drivers {
			if driver.Allocatable == nil || driver.Allocatable.Count == nil {
				continue
			}
			volumes := func(pod *index.Pod) []string { return v.volumesOn(driver.Name, pod) }
			if v.passesLimit(t.Pod, n, volumes, v.lingering(driver.Name, n), int(*driver.Allocatable.Count)) {
				reasons = append(reasons, trace.Reason{Code: trace.CodeVolumeCount, Subject: driver.Name, Resolvable: true})
			}
		}
		return reasons
	}), nil
}

// migrated holds the in-tree disks that each CSI driver has taken over.
var migrated = map[string]diskKind{
	"ebs.csi.aws.com": ebsDisks, "pd.csi.storage.gke.io": gceDisks, "disk.csi.azure.com": azureDisks,
}

// volumesOn returns those of pod's volumes that a CSI driver attaches.
func (v *view) volumesOn(driver string, pod *index.Pod) []string {
	names := volumesOf(driver, pod.Attachments)
	if kind, ok := migrated[driver]; ok && v.s.Profile.MigratedVolumes {
		disks, _ := v.disks(pod, kind)
		// A claim without a volume goes by its class's provisioner.
		return slices.Concat(names, disks, volumesOf(kind.name, pod.Attachments))
	}
	return names
}

func volumesOf(driver string, attachments []index.Attachment) (names []string) {
	for _, attachment := range attachments {
		if attachment.Driver == driver {
			names = append(names, attachment.Volume)
		}
	}
	return names
}

// lingering returns the volumes that take a slot on n whether or not a resident uses them.
func (v *view) lingering(driver string, n *session.Node) []string {
	names := volumesOf(driver, n.Attached)
	if !v.s.Profile.UsefulEvictions || v.outlook == session.Firm {
		return names
	}
	// A victim's volumes are detached once it has gone, so its eviction is of use.
	for _, pod := range v.s.Index.LoadOn(n.Name()).Pods {
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.Contains(pod.Attachments, index.Attachment{Driver: driver, Volume: name})
		})
	}
	return names
}

// passesLimit reports whether pod would add volumes to n beyond a limit. As
// in Kubernetes, one of its own that lingers there counts twice.
func (v *view) passesLimit(pod *index.Pod, n *session.Node, volumes func(*index.Pod) []string, lingering []string, limit int) bool {
	wanted := volumes(pod)
	if len(wanted) == 0 {
		return false
	}
	attached, added := map[string]bool{}, map[string]bool{}
	for resident := range v.outlook.Residents(n) {
		for _, name := range volumes(resident) {
			attached[name] = true
		}
	}
	for _, name := range wanted {
		if !attached[name] {
			added[name] = true
		}
	}
	for _, name := range lingering {
		attached[name] = true
	}
	return len(added) > 0 && len(attached)+len(added) > limit
}

// zoneLabels pairs each label that places a volume with its successor.
var zoneLabels = [...][2]string{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

func (v *view) volumeZoneRule(t *session.Task) (session.Rule, *trace.Verdict) {
	claims, rejection := v.claimsOf(t.Pod)
	if rejection != nil || len(claims.volumes) == 0 {
		return nil, rejection
	}
	return byLabels{nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		for _, volume := range claims.volumes {
			if outOfZone(volume, n.Object) {
				reasons = append(reasons, trace.Reason{Code: trace.CodeVolumeZone, Subject: volume.Name})
			}
		}
		return reasons
	}), lists.Map(zoneLabels[:], func(keys [2]string) string { return keys[0] })}, nil
}

// outOfZone is false for a node that is in no zone at all.
func outOfZone(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	var zoned, differs bool
	for _, keys := range zoneLabels {
		value, labelled := node.Labels[keys[0]]
		zoned = zoned || labelled
		if !labelled {
			value, labelled = node.Labels[keys[1]]
		}
		if allowed := volume.Labels[keys[0]]; allowed != "" {
			differs = differs || !labelled || !slices.Contains(strings.Split(allowed, "__"), value)
		}
	}
	return zoned && differs
}

func (v *view) volumeAffinityRule(t *session.Task) (session.Rule, *trace.Verdict) {
	claims, rejection := v.claimsOf(t.Pod)
	if rejection != nil || len(claims.volumes) == 0 {
		return nil, rejection
	}
	var keys []string
	reaches := lists.Map(claims.volumes, v.reachOf)
	for _, r := range reaches {
		keys = append(keys, r.keys...)
	}
	return byLabels{nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		for i, r := range reaches {
			if !r.has(n) {
				reasons = append(reasons, trace.Reason{Code: trace.CodeVolumeAffinity, Subject: claims.volumes[i].Name})
			}
		}
		return reasons
	}), keys}, nil
}
