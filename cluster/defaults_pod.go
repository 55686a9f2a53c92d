package cluster

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

// systemPriorities are the classes that every API server has.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

func (d *defaults) completePod(pod *Pod) {
	if d.specs[pod.Spec] == nil {
		d.specs[pod.Spec] = d.completeSpec(pod.Spec.DeepCopy())
	}
	pod.Spec = d.specs[pod.Spec]
	if pod.Status.Phase == "" {
		pod.Status.Phase = corev1.PodPending
		if pod.Node != "" {
			pod.Status.Phase = corev1.PodRunning
		}
	}
}

func (d *defaults) completeSpec(spec *corev1.PodSpec) *PodSpec {
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			completeContainer(&containers[i], spec.HostNetwork)
		}
	}
	if spec.Resources != nil {
		completePodResources(spec)
	}
	if spec.Priority == nil {
		d.completePriority(spec)
	}
	return NewPodSpec(spec)
}

func completeContainer(c *corev1.Container, hostNetwork bool) {
	if len(c.Resources.Limits) > 0 {
		requests := maps.Clone(c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	}
	for i := range c.Ports {
		port := &c.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if hostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
	}
}

// completePodResources makes a pod-level limit the request of a resource that
// no container requests.
func completePodResources(spec *corev1.PodSpec) {
	requested := NewPodSpec(&corev1.PodSpec{Containers: spec.Containers, InitContainers: spec.InitContainers}).Requests
	for name, limit := range spec.Resources.Limits {
		if _, found := requested[name]; !found {
			spec.Resources.Requests = withEntry(spec.Resources.Requests, name, limit)
		}
	}
}

func (d *defaults) completePriority(spec *corev1.PodSpec) {
	class := d.cluster.PriorityClasses().Get("", spec.PriorityClassName)
	if spec.PriorityClassName == "" {
		class = d.globalDefaultClass()
	}
	if class == nil {
		spec.Priority = new(systemPriorities[spec.PriorityClassName])
		return
	}
	spec.PriorityClassName, spec.Priority = class.Name, new(class.Value)
	spec.PreemptionPolicy = cmp.Or(spec.PreemptionPolicy, class.PreemptionPolicy)
}

// globalDefaultClass returns the lowest of the default classes, as admission does.
func (d *defaults) globalDefaultClass() *schedulingv1.PriorityClass {
	var lowest *schedulingv1.PriorityClass
	for class := range d.cluster.PriorityClasses().All() {
		if class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	return lowest
}
