package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
)

// WithPlugins returns the spec of a task's pods with what the Job's plugins add to
// it, as far as scheduling or a quota reads it: ports under hostNetwork, and an init
// container. Their variables and their ConfigMap and Secret volumes decide nothing.
func WithPlugins(job *vcbatch.Job, task int) corev1.PodSpec {
	spec, name := job.Spec.Tasks[task].Template.Spec, cluster.TaskName(job, task)
	if len(job.Spec.Plugins) == 0 {
		return spec
	}
	spec.InitContainers, spec.Containers = slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	open := func(containers []corev1.Container, ports []int) {
		for i := range containers {
			for _, port := range ports {
				c, number := &containers[i], int32(port)
				if spec.HostNetwork && !slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == number }) {
					c.Ports = append(slices.Clip(c.Ports), corev1.ContainerPort{ContainerPort: number})
				}
			}
		}
	}
	// mpi leaves alone a master that has no workers, and pytorch a Job that has no master.
	if p, found := cluster.PluginOf(job, "mpi"); found && (name != p.Leader || cluster.TaskIndex(job, p.Worker) >= 0) {
		open(spec.InitContainers, p.Ports[:1])
		open(spec.Containers, p.Ports[:1])
	}
	if p, found := cluster.PluginOf(job, "pytorch"); found && cluster.TaskIndex(job, p.Leader) >= 0 {
		open(spec.Containers, p.Ports[:1])
		if p.WaitsForLeader && name == p.Worker && containerIndex(spec.InitContainers, WaitForMaster) < 0 {
			spec.InitContainers = append(spec.InitContainers, corev1.Container{Name: WaitForMaster, Image: "busybox:1.36.1"})
		}
	}
	if p, found := cluster.PluginOf(job, "ray"); found && name == p.Leader {
		if i := containerIndex(spec.Containers, p.Container); i >= 0 {
			open(spec.Containers[i:i+1], p.Ports[:])
		}
	}
	return spec
}

// WaitForMaster names the init container that pytorch adds, which requests nothing.
const WaitForMaster = "wait-for-master"

func containerIndex(containers []corev1.Container, name string) int {
	return slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
}

// PluginFaults returns what the webhook lets through, and yet leaves the Job without
// pods: a plugin that fails, or that adds what the API server refuses. The pods that
// the Job has disprove a fault.
func PluginFaults(job *vcbatch.Job, pods []*cluster.Pod) []*Refusal {
	if len(job.Spec.Plugins) == 0 {
		return nil
	}
	return reviewed(func(r review) {
		r = r.in("spec")
		if _, found := job.Spec.Plugins["svc"]; found && len(pods) == 0 && !isLabel(job.Name) {
			r.in("plugins.svc").refuse(ServiceName, job.Name, "the svc plugin names a Service after the Job, and no Service can be named %s", job.Name)
		}
		if ray, found := cluster.PluginOf(job, "ray"); found && len(pods) == 0 && cluster.TaskIndex(job, ray.Leader) < 0 {
			r.in("plugins.ray").refuse(RayHead, ray.Leader, "the ray plugin's head is the task %q, and the Job has no such task", ray.Leader)
		}
		for i := range job.Spec.Tasks {
			task, name := &job.Spec.Tasks[i], cluster.TaskName(job, i)
			if !task.Template.Spec.HostNetwork || task.Replicas == 0 ||
				slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Role() == name }) {
				continue
			}
			clashes := func(spec corev1.PodSpec) []*Refusal { return reviewed(func(r review) { r.hostPorts(&spec) }) }
			if added := clashes(WithPlugins(job, i)); len(added) > 0 && len(clashes(task.Template.Spec)) == 0 {
				r.ofTask(i).in("template.spec.hostNetwork").refuse(PluginPort, added[0].Subject,
					"a plugin opens its port in every container of task %s, so under hostNetwork %s", name, added[0].Reason)
			}
		}
	})
}
