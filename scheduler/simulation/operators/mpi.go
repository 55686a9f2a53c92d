package operators

import (
	"cmp"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// planMPI plays mpi-operator. It creates the workers itself, without waiting for admission, and the launcher through a Job.
func planMPI(c *cluster.Cluster, o *custom.Object, gang bool) (plan Plan) {
	roles := mpiRoles(o)
	launcher, _ := roleCalled(roles, "Launcher")
	worker, _ := roleCalled(roles, "Worker")
	if plan.Refusals = mpiFaults(o, launcher, worker); launcher.Template == nil {
		return plan
	}
	templateOf := func(role custom.Role, name string) *corev1.PodTemplateSpec {
		template := role.Template.DeepCopy()
		template.Labels = labels.Merge(template.Labels, labels.Set{kubeflowJobLabel: o.Name, kubeflowOperatorLabel: "mpi-operator", kubeflowRoleLabel: name})
		if gang {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, cluster.GroupAnnotation, o.Name)
			template.Spec.SchedulerName = "volcano"
		}
		return template
	}
	if gang {
		plan.Group, plan.Follows = mpiGroup(c, o, launcher, worker), o.Description().Patchable
	}
	if worker.Template != nil {
		plan.Pods = []Pods{{Role: "worker", Replicas: worker.Replicas, Template: templateOf(worker, "worker"), Name: o.Name + "-worker-{index}"}}
	}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: o.Name + "-launcher"}, Spec: batchv1.JobSpec{Template: *templateOf(launcher, "launcher")}}
	held := job.DeepCopy()
	held.Spec.Suspend = new(true)
	plan.Children, plan.UpdateChild = []Child{{Object: job}}, updateLauncher
	plan.Held = &Plan{Children: []Child{{Object: held}}, UpdateChild: updateLauncher}
	if ptr.Deref(o.Spec.(*custom.MPIJobSpec).LauncherCreationPolicy, "") == "WaitForWorkersReady" {
		plan.Children[0].After = []Wait{{cluster.KeyOf(o), Ready}}
	}
	return plan
}

// mpiRoles is o.Roles with the default of both MPIJobs: no workers.
func mpiRoles(o *custom.Object) []custom.Role {
	roles := o.Roles()
	for i, role := range roles {
		if role.Name == "Worker" {
			roles[i].Replicas, _ = custom.Get[int32](o, role.At.Below(role.Fields.Replicas))
		}
	}
	return roles
}

// updateLauncher suspends or resumes the launcher's Job. Only resuming changes its template, and not all of it.
func updateLauncher(existing, planned cluster.Object) cluster.Object {
	job, wanted := existing.(*batchv1.Job), planned.(*batchv1.Job)
	suspend := ptr.Deref(wanted.Spec.Suspend, false)
	if ptr.Deref(job.Spec.Suspend, false) == suspend {
		return job
	}
	job = job.DeepCopy()
	job.Spec.Suspend = &suspend
	if to, from := &job.Spec.Template, &wanted.Spec.Template; !suspend {
		to.Labels, to.Annotations = labels.Merge(to.Labels, from.Labels), labels.Merge(to.Annotations, from.Annotations)
		to.Spec.NodeSelector, to.Spec.Tolerations, to.Spec.SchedulingGates = from.Spec.NodeSelector, from.Spec.Tolerations, from.Spec.SchedulingGates
	}
	return job
}

func mpiGroup(c *cluster.Cluster, o *custom.Object, launcher, worker custom.Role) *vcscheduling.PodGroup {
	d, group := o.Description(), &vcscheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Name: o.Name}}
	worker.Template = cmp.Or(worker.Template, &corev1.PodTemplateSpec{})
	group.Spec.Queue = cmp.Or(o.Queue(), o.Annotations[vcscheduling.QueueNameAnnotationKey], cluster.DefaultQueue)
	class, _ := custom.Get[string](o, d.PriorityClass)
	group.Spec.PriorityClassName = cmp.Or(class, launcher.Template.Spec.PriorityClassName, worker.Template.Spec.PriorityClassName)
	minimum, given := custom.Get[int32](o, d.MinMember)
	if !given {
		minimum = worker.Replicas + 1
	}
	group.Spec.MinMember = minimum
	if resources, given := custom.Get[corev1.ResourceList](o, d.MinResources); given {
		group.Spec.MinResources = &resources
	} else if minimum > 0 {
		// The role of lower priority counts for all of a smaller gang but one, even if that
		// is the launcher (pkg/controller/podgroup.go, calPGMinResource).
		lower := &worker
		if priorityOf(c, launcher) < priorityOf(c, worker) {
			lower = &launcher
		}
		if minimum <= worker.Replicas {
			lower.Replicas = minimum - 1
		}
		sum := corev1.ResourceList{}
		addContainers(sum, launcher.Template, launcher.Replicas)
		addContainers(sum, worker.Template, worker.Replicas)
		group.Spec.MinResources = &sum
	}
	return group
}

func priorityOf(c *cluster.Cluster, role custom.Role) int32 {
	if class := c.PriorityClasses().Get("", role.Template.Spec.PriorityClassName); class != nil {
		return class.Value
	}
	return 0
}

// mpiFaults are those for which the controller leaves an MPIJob alone, with an event.
func mpiFaults(o *custom.Object, launcher, worker custom.Role) (f faults) {
	f.checkName(o, validation.DNS1035LabelMaxLength-len("-worker-"+strconv.Itoa(int(max(worker.Replicas-1, 0)))))
	if f.add(launcher.At == "", "spec.mpiReplicaSpecs", "needs a Launcher"); launcher.At != "" {
		f.checkContainers(launcher)
		f.add(launcher.Replicas != 1, launcher.At.Below("replicas"), "must be 1")
	}
	if worker.At != "" {
		f.checkContainers(worker)
		f.add(worker.Replicas < 1, worker.At.Below("replicas"), "must be at least 1")
	}
	return f
}
