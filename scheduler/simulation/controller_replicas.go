package simulation

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

func (s *scope) syncReplicaSets(all []*appsv1.ReplicaSet) {
	// Pods go before others come, since they may share a quota.
	for _, set := range all {
		wanted := ptr.Deref(set.Spec.Replicas, 1)
		dropped := s.dropSurplus(s.podsOf(set, set.Spec.Selector), wanted)
		if dropped && wanted == 0 {
			s.dropAutomaticGroup(set)
		}
	}
	for _, set := range all {
		if set.DeletionTimestamp == nil {
			pods := s.podsOf(set, set.Spec.Selector)
			s.createPods(set, pods, s.numbered(set, &set.Spec.Template, ptr.Deref(set.Spec.Replicas, 1)-count(pods, (*cluster.Pod).Active)))
		}
	}
}

// dropSurplus removes the active pods beyond wanted, the least advanced first,
// and reports whether there were any.
func (s *scope) dropSurplus(pods []*cluster.Pod, wanted int32) bool {
	surplus := count(pods, (*cluster.Pod).Active) - max(wanted, 0)
	if surplus <= 0 {
		return false
	}
	progress := func(pod *cluster.Pod) int {
		switch {
		case pod.Node == "":
			return 0
		case !ready(pod):
			return 1
		}
		return 2
	}
	pods = lists.Filter(pods, (*cluster.Pod).Active)
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(progress(a)-progress(b), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	for _, pod := range pods[:surplus] {
		s.remove(cluster.KeyOf(pod))
	}
	return true
}

func (s *scope) syncBatchJob(job *batchv1.Job) {
	managedElsewhere := ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName
	if job.DeletionTimestamp != nil || managedElsewhere || hasCondition(job, batchv1.JobComplete) || hasCondition(job, batchv1.JobFailed) {
		return
	}
	pods := s.podsOf(job, job.Spec.Selector)
	if ptr.Deref(job.Spec.Suspend, false) {
		s.dropSurplus(pods, 0)
		return
	}
	s.resumed[cluster.KeyOf(job)] = hasCondition(job, batchv1.JobSuspended)
	succeeded := max(job.Status.Succeeded, count(pods, func(pod *cluster.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }))
	wanted := ptr.Deref(job.Spec.Parallelism, 1)
	if job.Spec.Completions != nil {
		wanted = min(wanted, *job.Spec.Completions-succeeded)
	} else if succeeded > 0 {
		return
	}
	template := job.Spec.Template
	template.Labels = with(template.Labels, batchv1.JobNameLabel, job.Name, "job-name", job.Name)
	s.dropSurplus(pods, wanted)
	s.createPods(job, pods, s.jobPods(job, &template, pods, wanted-count(pods, (*cluster.Pod).Active)))
}

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func (s *scope) syncStatefulSet(set *appsv1.StatefulSet) {
	if set.DeletionTimestamp != nil || s.pastLimit(set) {
		return
	}
	first := ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	var names []string
	for i := range ptr.Deref(set.Spec.Replicas, 1) {
		names = append(names, fmt.Sprintf("%s-%d", set.Name, first+i))
	}
	pods, wanted := s.pods[cluster.KeyOf(set)], sets.New(names...)
	dropped := s.dropSurplus(lists.Filter(pods, func(pod *cluster.Pod) bool { return !wanted.Has(pod.Name) }), 0)
	if dropped && len(names) == 0 {
		s.dropAutomaticGroup(set)
	}
	s.dropOutdated(set, names)
	missing := s.missingOrdinals(set, names)
	s.createPods(set, pods, missing)
	for _, pod := range missing {
		if s.hasPod(pod.Namespace, pod.Name) {
			for _, claim := range set.Spec.VolumeClaimTemplates {
				s.createClaim(s.newMeta(set, cluster.KindClaim, claim.Name+"-"+pod.Name), claim.Spec)
			}
		}
	}
}

// editedRevision is the revision of a template that was changed in the simulation. Only
// that is rolled out: a real controller's rollout may be held up by what was not read.
const editedRevision = "edited"

func followTemplate(before, after *appsv1.StatefulSet) {
	if before != nil && !equality.Semantic.DeepEqual(before.Spec.Template, after.Spec.Template) {
		after.Status.UpdateRevision = editedRevision
	}
}

// dropOutdated removes the last of the named pods that has the old template, once all are ready.
func (s *scope) dropOutdated(set *appsv1.StatefulSet, names []string) {
	strategy := set.Spec.UpdateStrategy
	if set.Status.UpdateRevision != editedRevision || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return
	}
	partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	var outdated *cluster.Pod
	for i, name := range names {
		switch pod := lookup[*cluster.Pod](s.pass, cluster.KindPod, set.Namespace, name); {
		case pod == nil || !ready(pod):
			return
		case i >= int(partition) && pod.Labels[appsv1.StatefulSetRevisionLabel] != editedRevision:
			outdated = pod
		}
	}
	if outdated != nil {
		s.remove(cluster.KeyOf(outdated))
	}
}

// missingOrdinals returns the named pods that set lacks. Unless they are
// managed in parallel, each waits for the one before it to be ready.
func (s *scope) missingOrdinals(set *appsv1.StatefulSet, names []string) (missing []*cluster.Pod) {
	for _, name := range names {
		pod := lookup[*cluster.Pod](s.pass, cluster.KindPod, set.Namespace, name)
		if pod == nil {
			pod = s.statefulPod(set, name)
			missing = append(missing, pod)
		}
		if set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && !ready(pod) {
			break
		}
	}
	return missing
}

func (s *scope) statefulPod(set *appsv1.StatefulSet, name string) *cluster.Pod {
	template := set.Spec.Template
	template.Labels = with(template.Labels, appsv1.StatefulSetPodNameLabel, name)
	if set.Status.UpdateRevision == editedRevision {
		template.Labels[appsv1.StatefulSetRevisionLabel] = editedRevision
	}
	template.Spec.Volumes = slices.Clip(template.Spec.Volumes)
	for _, claim := range set.Spec.VolumeClaimTemplates {
		template.Spec.Volumes = append(template.Spec.Volumes, claimVolume(claim.Name, claim.Name+"-"+name))
	}
	s.completeMember(set, name, &template)
	return s.podMaker(set, &template)(name)
}
