package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// howToAdd gives the command that saves the kinds beside files that lack them.
func (in *Inspector) howToAdd(kinds []cluster.Kind) string {
	if in.session.Origin.Kind != cluster.FromFiles {
		return ""
	}
	resources := lists.Map(kinds, func(kind cluster.Kind) string {
		info, _ := kind.Info()
		return info.Resource
	})
	return fmt.Sprintf(` Add the output of "kubectl get %s -A -o yaml" with another -f.`, strings.Join(resources, ","))
}

func (d *diagnosis) noteUnread() {
	if d.in.IsUnread(cluster.KindNode) {
		d.answer.DoubtIsCommon = d.answer.Doubt == "" && d.answer.Source.doubtsKind(cluster.KindNode)
		d.withdraw("no nodes were read, so neither room nor any share of the cluster can be judged", func(c Cause) bool {
			return c.Stage == StageNodes && c.Code != Volume || c.Code == QueueOverused
		})
	}
	if d.in.IsUnread(cluster.KindCSINode) && slices.ContainsFunc(d.answer.Causes, lacksDriver) {
		d.withdraw("its pods use CSI volumes, and no CSINode was read, so the nodes cannot be judged", func(c Cause) bool {
			return lacksDriver(c) || slices.ContainsFunc(c.Limits, func(l Limit) bool { return survey.IsVolumeSlot(l.Resource) })
		})
	}
	if d.queueUnread() {
		d.withdraw(fmt.Sprintf("queue %q was not read, so its state and limits cannot be judged", d.answer.Queue), d.restsOnQueues)
	}
	if d.in.session.Origin.Namespace != "" {
		d.noteQueueStatus()
	}
	kinds := d.decidingKinds()
	if d.has(PodGroupMissing) || d.podsMayBeRefused() {
		kinds = append(kinds, cluster.KindEvent)
	}
	kinds = lists.Filter(kinds, func(kind cluster.Kind) bool {
		return d.in.IsUnread(kind) && !slices.Contains(d.telltaleKinds(), kind) &&
			(kind == cluster.KindEvent || !d.answer.Source.doubtsKind(kind))
	})
	if len(kinds) > 0 {
		d.note("No %s objects were read. If the cluster has any, they could change this answer.%s",
			text.Either(lists.Map(kinds, cluster.Kind.Name)), d.in.howToAdd(kinds))
	}
}

// restsOnQueues reports whether a cause might not hold under the real queues.
// Those that stand in have no limits, so other jobs may take room that they
// would really be denied.
func (d *diagnosis) restsOnQueues(c Cause) bool {
	switch c.Stage {
	case StageNodes:
		return !c.permanent && len(d.probed.outline().Arrivals) > 0
	case StageQueue, StageShare:
		return true
	default:
		return c.Code == QueueCapability || c.Code == ClusterOvercommitted || c.Code == WaitingForRelease
	}
}

func lacksDriver(c Cause) bool { return c.Code == ResourceNotOffered && survey.IsVolumeSlot(c.Subject) }

// withdraw drops the causes that rest on what was not read, and those about
// making room for them.
func (d *diagnosis) withdraw(why string, restsOnIt func(Cause) bool) {
	a := d.answer
	a.Causes = slices.DeleteFunc(a.Causes, func(c Cause) bool { return restsOnIt(c) || c.Stage == StageEviction })
	if len(a.Causes) > 0 || a.Doubt != "" {
		d.note("%s", clause{text: why}.sentence())
	}
	d.doubt(why)
	if len(a.Causes) == 0 {
		a.State = Unknown
	}
}

// noteQueueStatus draws on the queue's status, which counts every namespace.
func (d *diagnosis) noteQueueStatus() {
	queue := d.queue()
	if queue == nil || d.has(QueueCapability) || d.w.PodGroup == nil || d.w.PodGroup.Spec.MinResources == nil || d.hasPlacedPods() {
		return
	}
	capability := lists.Filter(cluster.ResourcesOf(queue.Spec.Capability), func(a cluster.Amount) bool {
		_, limited := scheduler.Capability(queue, a.Name)
		return limited
	})
	wanted := cluster.ResourcesOf(*d.w.PodGroup.Spec.MinResources)
	if limits := failedSums(wanted, cluster.ResourcesOf(queue.Status.Allocated), capability); len(limits) > 0 {
		d.note("By its own status, queue %s is too full for the job, which is a likely cause: %s (its capability).",
			queue.Name, narrate.Sum(limits[0].Limit))
	}
}

// decidingKinds returns the kinds that bear on this job, and not on every one.
func (d *diagnosis) decidingKinds() []cluster.Kind {
	kinds := d.telltaleKinds()
	if !d.has(NamespaceQuota, AdmissionRefused) && d.podsMayBeRefused() {
		kinds = append(kinds, cluster.KindResourceQuota)
	}
	if d.in.IsUnread(cluster.KindLimitRange) && d.mayGetDefaults() {
		kinds = append(kinds, cluster.KindLimitRange)
	}
	namesClass := func(pod *cluster.Pod) bool { return pod.Spec.PriorityClassName != "" }
	if d.w.PodGroup != nil && d.w.PodGroup.Spec.PriorityClassName != "" || slices.ContainsFunc(d.unmade(), namesClass) {
		kinds = append(kinds, cluster.KindPriorityClass)
	}
	if slices.ContainsFunc(d.waiting, usesClaims) {
		kinds = append(kinds, cluster.KindClaim, cluster.KindVolume, cluster.KindStorageClass, cluster.KindCSINode)
		if d.in.limitsVolumes() {
			kinds = append(kinds, cluster.KindAttachment)
		}
	}
	return kinds
}

// telltaleKinds returns the kinds that bear on this job and that the input
// itself shows to be in use. Files that lack one have left it out, whereas
// any other kind may just have no objects.
func (d *diagnosis) telltaleKinds() []cluster.Kind {
	var kinds []cluster.Kind
	add := func(kind cluster.Kind, bears bool) {
		if bears {
			kinds = append(kinds, kind)
		}
	}
	config := d.in.scheduler.Config()
	add(cluster.KindPod, d.in.cluster.Nodes().Len() > 0)
	add(cluster.KindResourceQuota, config.Reads(cluster.KindResourceQuota) && !d.w.Admitted())
	evicts := d.has(WaitingForRelease, EvictionBlocked, EvictionDisabled)
	add(cluster.KindDisruptionBudget, config.Reads(cluster.KindDisruptionBudget) && evicts)
	add(cluster.KindPriorityClass, d.in.ranksByClass())
	add(cluster.KindRuntimeClass, d.unreadRuntime())
	add(cluster.KindLimitRange, slices.ContainsFunc(d.answer.Causes, d.mayBeFilledIn))
	add(cluster.KindStorageClass, slices.ContainsFunc(d.waiting, d.awaitsVolume))
	// Without pods, only the owner's template says what they will ask for.
	add(d.w.Owner.Kind, len(d.waiting) == 0 && d.w.Owner.Kind != cluster.KindPodGroup)
	add(cluster.KindNamespace, slices.ContainsFunc(d.waiting, selectsNamespaces))
	return kinds
}

// podsMayBeRefused reports whether the job needs pods that the API server has yet to accept.
func (d *diagnosis) podsMayBeRefused() bool {
	return d.has(PodsMissing) && !d.podsAccountedFor || d.synthesized && d.admitted()
}

// findsClassesInUse reports whether priority classes order the jobs.
func (in *Inspector) findsClassesInUse() bool {
	groups := in.cluster.PodGroups()
	if groups.Len() < 2 || in.session.Input.Setup.NoPriorityClasses || !in.scheduler.Config().Reads(cluster.KindPriorityClass) {
		return false
	}
	for group := range groups.All() {
		if group.Spec.PriorityClassName != "" {
			return true
		}
	}
	return false
}

// limitsVolumes reports whether some node can attach only so many.
func (in *Inspector) limitsVolumes() bool {
	for node := range in.cluster.CSINodes().All() {
		if slices.ContainsFunc(node.Spec.Drivers, func(driver storagev1.CSINodeDriver) bool { return driver.Allocatable != nil }) {
			return true
		}
	}
	return false
}

// awaitsVolume reports whether a storage class is to provide for a claim of the pod.
func (d *diagnosis) awaitsVolume(pod *cluster.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		name := pod.Name + "-" + v.Name
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		claim := d.probed.cluster.Claims().Get(pod.Namespace, name)
		return claim != nil && claim.Spec.VolumeName == "" && ptr.Deref(claim.Spec.StorageClassName, "") != ""
	})
}

func selectsNamespaces(pod *cluster.Pod) bool {
	var terms []corev1.PodAffinityTerm
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		terms = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		terms = slices.Concat(terms, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return term.NamespaceSelector.Size() > 0 })
}

func usesClaims(pod *cluster.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
}
