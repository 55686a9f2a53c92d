package admission

import (
	"fmt"
	"slices"
	"strings"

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
// pods: a plugin that fails, or something added that the API server refuses. The pods
// that the Job has disprove a fault.
func PluginFaults(job *vcbatch.Job, pods []*cluster.Pod) []*Refusal {
	if len(job.Spec.Plugins) == 0 && len(job.Spec.Volumes) == 0 {
		return nil
	}
	return reviewed(func(r review) {
		if len(pods) == 0 {
			r.in("metadata.name").derivedNames(job)
		}
		r = r.in("spec")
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

// derivedNames reviews the names that the controller makes of the Job's, each of which must be a DNS label.
func (r review) derivedNames(job *vcbatch.Job) {
	has := func(plugin string) bool { _, found := job.Spec.Plugins[plugin]; return found }
	longest := ""
	for i, task := range job.Spec.Tasks {
		if pod := fmt.Sprintf("%s-%s-%d", job.Name, cluster.TaskName(job, i), task.Replicas-1); task.Replicas > 0 && len(pod) > len(longest) {
			longest = pod
		}
	}
	for _, derived := range []struct {
		made       bool
		what, name string
	}{
		{has("svc"), "the svc plugin's Service", job.Name},
		{has("ray"), "the ray plugin's Service", job.Name + "-head-svc"},
		{has("ssh"), "the ssh plugin's volume", job.Name + "-ssh"},
		{len(job.Spec.Volumes) > 0, "each of its volumes", job.Name + "-" + strings.Repeat("x", RandomInVolumeName)},
		{has("svc") && longest != "", "a pod's hostname", longest},
	} {
		if derived.made && !isLabel(derived.name) {
			r.refuse(DerivedName, job.Name, "%s would be named %s, and such a name %s", derived.what, derived.name, aLabel)
			return
		}
	}
}

// RandomInVolumeName is how many random characters follow a Job's name in those of its volumes.
const RandomInVolumeName = 12
