package cluster

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// The limits of one object, which docs/input.md states.
const (
	// MaxPods is what a workload may want at once: the most that a whole cluster is built to hold.
	MaxPods = 150_000
	// MaxResourceNames is what a pod, a template or a PodGroup may request.
	MaxResourceNames = 20_000
)

// Excess says how o is past those limits, to follow its name. It is empty for any other.
func Excess(o Object) string {
	if pods := PodsWanted(o); pods > MaxPods {
		return fmt.Sprintf("wants %.0f pods at once, and the limit is %d", pods, MaxPods)
	}
	if names := resourceNames(o); names > MaxResourceNames {
		return fmt.Sprintf("requests %d kinds of resource, and the limit is %d", names, MaxResourceNames)
	}
	return ""
}

// PodsWanted returns how many pods a workload asks for at once. No product of counts overflows a float.
func PodsWanted(o Object) (pods float64) {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return countOf(o.Spec.Replicas)
	case *appsv1.ReplicaSet:
		return countOf(o.Spec.Replicas)
	case *appsv1.StatefulSet:
		return countOf(o.Spec.Replicas)
	case *batchv1.Job:
		return podsAtOnce(o.Spec.Parallelism, o.Spec.Completions)
	case *vcbatch.Job:
		for i := range o.Spec.Tasks {
			pods += countOf(&o.Spec.Tasks[i].Replicas)
		}
	case *custom.Object:
		return o.PodsWanted()
	}
	return pods
}

func countOf(replicas *int32) float64 { return float64(max(ptr.Deref(replicas, 1), 0)) }

func podsAtOnce(parallelism, completions *int32) float64 {
	if completions == nil {
		return countOf(parallelism)
	}
	return min(countOf(parallelism), countOf(completions))
}

func resourceNames(o Object) (most int) {
	switch o := o.(type) {
	case *Pod:
		return len(o.Spec.Requests)
	case *vcscheduling.PodGroup:
		return len(ptr.Deref(o.Spec.MinResources, nil))
	}
	for _, template := range TemplatesOf(o) {
		names := map[corev1.ResourceName]bool{}
		for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
			for i := range containers {
				for _, list := range []corev1.ResourceList{containers[i].Resources.Requests, containers[i].Resources.Limits} {
					for name := range list {
						names[name] = true
					}
				}
			}
		}
		most = max(most, len(names))
	}
	return most
}
