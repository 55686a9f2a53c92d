package fix

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
)

// createWholeGang is for an owner that has fewer pods at a time than its gang needs.
func createWholeGang(s *situation) {
	key, minimum := s.answer.Workload.Owner, int32(s.answer.Pods.Minimum)
	replicas := move{sets: setting{field: "replicas"}, words: fmt.Sprintf("scale the %s to %d replicas", key.Kind.Name(), minimum), cost: costLimit}
	switch owner := s.cluster().Get(key).(type) {
	case *batchv1.Job:
		if ptr.Deref(owner.Spec.Parallelism, 1) < minimum && ptr.Deref(owner.Spec.Completions, minimum) >= minimum {
			s.offer(move{
				sets: setting{field: "parallelism"}, words: fmt.Sprintf("raise the Job's parallelism to %d", minimum), cost: costRepair,
				apply: patching(key, func(job *batchv1.Job) { job.Spec.Parallelism = &minimum }),
			})
		}
	case *appsv1.Deployment:
		if ptr.Deref(owner.Spec.Replicas, 1) < minimum {
			replicas.apply = patching(key, func(d *appsv1.Deployment) { d.Spec.Replicas = &minimum })
			s.offer(replicas)
		}
	case *appsv1.StatefulSet:
		if ptr.Deref(owner.Spec.Replicas, 1) < minimum {
			replicas.apply = patching(key, func(set *appsv1.StatefulSet) { set.Spec.Replicas = &minimum })
			s.offer(replicas)
		} else if owner.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
			s.offerParallelPods(key)
		}
	}
}

// offerParallelPods has a StatefulSet create its pods at once. The API server holds that field fixed.
func (s *situation) offerParallelPods(key cluster.Key) {
	m := move{sets: setting{field: "podManagementPolicy"}, words: "set the StatefulSet's podManagementPolicy to Parallel", cost: costRepair}
	if s.baseline.draft.IsManifest(key) {
		m.apply = patching(key, func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement })
	} else {
		m.caveat = "the StatefulSet must be deleted, with --cascade=orphan, and created again"
	}
	s.offer(m)
}
