package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// trimPodSpec leaves out what sets replicas apart, such as the node name, the
// hostname and the token volume, so that they share one [PodSpec].
func trimPodSpec(spec *corev1.PodSpec) corev1.PodSpec {
	container := func(c *corev1.Container) (corev1.Container, bool) { return trimContainer(c, spec.HostNetwork), true }
	return corev1.PodSpec{
		Containers:     trimEach(spec.Containers, container),
		InitContainers: trimEach(spec.InitContainers, container),
		Resources:      spec.Resources,
		Overhead:       spec.Overhead,
		ResourceClaims: spec.ResourceClaims,
		Volumes:        trimEach(spec.Volumes, trimPodVolume),

		SchedulerName:     spec.SchedulerName,
		SchedulingGates:   spec.SchedulingGates,
		SchedulingGroup:   spec.SchedulingGroup,
		PriorityClassName: spec.PriorityClassName,
		Priority:          spec.Priority,
		PreemptionPolicy:  spec.PreemptionPolicy,

		NodeSelector:              spec.NodeSelector,
		Affinity:                  spec.Affinity,
		Tolerations:               spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints,
		HostNetwork:               spec.HostNetwork,
		RuntimeClassName:          spec.RuntimeClassName,

		RestartPolicy:                 spec.RestartPolicy,
		ActiveDeadlineSeconds:         spec.ActiveDeadlineSeconds,
		TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
	}
}

func trimContainer(c *corev1.Container, hostNetwork bool) corev1.Container {
	return corev1.Container{
		Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy,
		Ports: trimEach(c.Ports, func(p *corev1.ContainerPort) (corev1.ContainerPort, bool) {
			port := *p
			port.Name = ""
			return port, port.HostPort != 0 || hostNetwork
		}),
	}
}

func trimTemplate(template *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	spec := trimPodSpec(&template.Spec)
	spec.NodeName = template.Spec.NodeName
	if spec.Volumes != nil {
		// The others stay as names, because a fix patches a volume by its index.
		spec.Volumes = editEach(template.Spec.Volumes, func(v *corev1.Volume) { *v, _ = trimPodVolume(v) })
	}
	return corev1.PodTemplateSpec{ObjectMeta: trimMeta(template.ObjectMeta), Spec: spec}
}

func trimPodStatus(status *corev1.PodStatus, spec *corev1.PodSpec) corev1.PodStatus {
	return corev1.PodStatus{
		Phase: status.Phase, Reason: status.Reason, Message: status.Message,
		NominatedNodeName: status.NominatedNodeName, StartTime: status.StartTime, QOSClass: status.QOSClass,
		Conditions:            trimEach(status.Conditions, trimPodCondition),
		ContainerStatuses:     trimContainerStatuses(status.ContainerStatuses, spec.Containers),
		InitContainerStatuses: trimContainerStatuses(status.InitContainerStatuses, spec.InitContainers),
	}
}

func trimPodCondition(c *corev1.PodCondition) (corev1.PodCondition, bool) {
	milestone := c.Type == corev1.PodInitialized || c.Type == corev1.ContainersReady || c.Type == corev1.PodReadyToStartContainers
	condition := corev1.PodCondition{
		Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
	}
	return condition, !milestone || c.Status != corev1.ConditionTrue
}

func trimContainerStatuses(statuses []corev1.ContainerStatus, containers []corev1.Container) []corev1.ContainerStatus {
	return trimEach(statuses, func(s *corev1.ContainerStatus) (corev1.ContainerStatus, bool) {
		status := corev1.ContainerStatus{
			Name: s.Name, Ready: s.Ready, RestartCount: s.RestartCount,
			State: trimState(s.State), LastTerminationState: trimState(s.LastTerminationState),
		}
		at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == s.Name })
		if at >= 0 && resized(s, containers[at].Resources.Requests) {
			status.Resources = &corev1.ResourceRequirements{Requests: s.Resources.Requests}
			status.AllocatedResources = s.AllocatedResources
		}
		return status, true
	})
}

// trimState drops a termination message, which is the container's own output.
func trimState(state corev1.ContainerState) corev1.ContainerState {
	state.Terminated = trimIfSet(state.Terminated, func(t *corev1.ContainerStateTerminated) corev1.ContainerStateTerminated {
		return corev1.ContainerStateTerminated{ExitCode: t.ExitCode, Reason: t.Reason, StartedAt: t.StartedAt, FinishedAt: t.FinishedAt}
	})
	return state
}
