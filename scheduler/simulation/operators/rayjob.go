package operators

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// The submission modes that take room. HTTPMode and InteractiveMode take none.
const (
	byJob     custom.RaySubmissionMode = "K8sJobMode"
	bySidecar custom.RaySubmissionMode = "SidecarMode"
)

// planRayJob plays KubeRay. The RayJob has the PodGroup, and its RayCluster the pods. The submitter
// comes once those are ready; it counts in minResources, but not in the minimum.
func planRayJob(_ *cluster.Cluster, o *custom.Object, gang bool) (plan Plan) {
	spec := o.Spec.(*custom.RayJobSpec)
	if plan.Refusals = rayJobFaults(o, spec, gang); spec.Cluster != nil && !hasRayTemplates(spec.Cluster) || spec.Cluster == nil && gang {
		return plan
	}
	mode, origin := ptr.Deref(spec.SubmissionMode, byJob), labels.Set{rayOriginKindLabel: "RayJob", rayOriginNameLabel: o.Name}
	submitter := spec.Submitter.DeepCopy()
	if submitter == nil {
		submitter = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{added("ray-job-submitter", cpuAndMemory("500m", "200Mi"), cpuAndMemory("1", "1Gi"))},
		}}
	}
	if gang {
		plan.Group = rayGroup(o, spec.Cluster)
		if mode == byJob || mode == bySidecar {
			addContainers(*plan.Group.Spec.MinResources, submitter, 1)
		}
		emptied := plan.Group.DeepCopy()
		emptied.Spec.MinMember, emptied.Spec.MinResources = 0, &corev1.ResourceList{}
		plan.Held = &Plan{Group: emptied, Follows: []custom.Field{custom.FieldMinMember}}
		if state, _ := custom.Get[string](o, o.Description().Completed.Field); !slices.Contains([]string{"Running", "Waiting"}, state) {
			plan.Follows = plan.Held.Follows
		}
		joinRay(o, submitter, plan.Group.Name, "submittergroup")
	}
	awaited := cluster.Key{Kind: cluster.KindFor(custom.RayCluster.APIVersion, custom.RayCluster.Kind), Namespace: o.Namespace, Name: spec.ClusterSelector["ray.io/cluster"]}
	if len(spec.ClusterSelector) == 0 && spec.Cluster != nil {
		rays := custom.Descriptions(nil).Of(custom.RayCluster).New()
		rays.Name, rays.GenerateName = o.Name+"-ray", o.Name+"-"
		rays.Labels, rays.Annotations = labels.Merge(o.Labels, origin), o.Annotations
		own := o.DeepCopy().Spec.(*custom.RayJobSpec).Cluster
		if head := &own.Head.Template.Spec; mode == bySidecar {
			head.Containers, head.RestartPolicy = append(head.Containers, submitter.Spec.Containers...), corev1.RestartPolicyNever
		}
		rays.Spec, rays.Status = own, nil
		plan.Children = append(plan.Children, Child{Object: rays})
	}
	if mode == byJob {
		submitter.Labels = labels.Merge(submitter.Labels, origin)
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: o.Name, Labels: origin}, Spec: batchv1.JobSpec{Template: *submitter}}
		plan.Children = append(plan.Children, Child{Object: job, After: []Wait{{awaited, Ready}}})
	}
	return plan
}

// rayJobFaults are those for which KubeRay fails a RayJob, or never gets past its PodGroup.
func rayJobFaults(o *custom.Object, spec *custom.RayJobSpec, gang bool) (f faults) {
	const longestName = 47
	selects, sidecar := len(spec.ClusterSelector) > 0, ptr.Deref(spec.SubmissionMode, byJob) == bySidecar
	if spec.Cluster != nil {
		f = rayFaults(o, spec.Cluster, longestName, gang)
	} else {
		f.checkName(o, longestName)
		f.add(!selects, "spec.rayClusterSpec", "is missing")
		f.add(selects && gang, "spec.clusterSelector", "is not supported while KubeRay schedules with Volcano")
	}
	f.add(o.Suspended() && !ptr.Deref(spec.ShutdownAfterJobFinishes, false), "spec.suspend", "needs shutdownAfterJobFinishes")
	f.add(selects && (o.Suspended() || sidecar), "spec.clusterSelector", "goes with neither suspend nor SidecarMode")
	f.add(selects && spec.ClusterSelector["ray.io/cluster"] == "", "spec.clusterSelector", "needs the key ray.io/cluster")
	f.add(sidecar && spec.Submitter != nil, "spec.submitterPodTemplate", "does not go with SidecarMode")
	return f
}
