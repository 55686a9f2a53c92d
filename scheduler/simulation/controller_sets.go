package simulation

import (
	"cmp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// jobPods returns n more pods of a Job that has some, or as many as JobSet's webhook lets through.
func (s *scope) jobPods(job *batchv1.Job, template *corev1.PodTemplateSpec, pods []*cluster.Pod, n int32) []*cluster.Pod {
	topology, changed := operators.JobSetWebhook(template)
	if !changed || n <= 0 {
		return s.numbered(job, template, n)
	}
	first, _ := lists.Find(pods, func(pod *cluster.Pod) bool {
		return pod.Active() && pod.Annotations[batchv1.JobCompletionIndexAnnotation] == "0"
	})
	domain := operators.DomainOf(s.Base, first, topology)
	switch {
	case topology == "":
	case first == nil:
		n = 1
	case domain == "":
		return nil
	}
	like := cmp.Or(first, s.podMaker(job, template)(""))
	return s.numbered(job, operators.JobSetPod(*template, ptr.Deref(like.Spec.Priority, 0), domain), n)
}

// completeMember plays LeaderWorkerSet's webhook, if a StatefulSet's pod is of one.
func (s *scope) completeMember(set *appsv1.StatefulSet, name string, template *corev1.PodTemplateSpec) {
	if o := operators.LeaderWorkerSetOf(s.Base, set); o != nil {
		operators.CompleteMember(o, s.gangFlagOf(o).On, name, template)
	}
}

// dropSurplusLeaders scales a LeaderWorkerSet's StatefulSet down. A leader takes its workers and their PodGroup with it.
func (s *scope) dropSurplusLeaders(set *appsv1.StatefulSet) {
	for _, leader := range s.pods[cluster.KeyOf(set)] {
		if index, err := strconv.Atoi(strings.TrimPrefix(leader.Name, set.Name+"-")); err != nil || index < int(*set.Spec.Replicas) {
			continue
		}
		s.removeWhole(cluster.KeyOf(leader))
		if group := s.podGroup(leader.Namespace, leader.Group()); group != nil && metav1.IsControlledBy(group, leader) {
			s.remove(cluster.KeyOf(group))
		}
	}
}
