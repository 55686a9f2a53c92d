package custom

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MPIJob is the type whose spec is an [MPIJobSpec]. The training operator has the kind in v1.
var MPIJob = metav1.TypeMeta{APIVersion: "kubeflow.org/v2beta1", Kind: "MPIJob"}

// MPIJobSpec is what mpi-operator computes an MPIJob's pods and PodGroup from.
type MPIJobSpec struct {
	LauncherCreationPolicy *LauncherCreationPolicy `json:"launcherCreationPolicy,omitzero"`
	Roles                  map[string]*struct {
		Replicas *int32                  `json:"replicas,omitzero"`
		Template *corev1.PodTemplateSpec `json:"template,omitzero"`
	} `json:"mpiReplicaSpecs,omitzero"`
	RunPolicy *struct {
		Suspend          *bool    `json:"suspend,omitzero"`
		ManagedBy        *Manager `json:"managedBy,omitzero"`
		SchedulingPolicy *struct {
			Queue         *string              `json:"queue,omitzero"`
			PriorityClass *string              `json:"priorityClass,omitzero"`
			MinAvailable  *int32               `json:"minAvailable,omitzero"`
			MinResources  *corev1.ResourceList `json:"minResources,omitzero"`
		} `json:"schedulingPolicy,omitzero"`
	} `json:"runPolicy,omitzero"`
}

// LauncherCreationPolicy is AtStartup or WaitForWorkersReady.
type LauncherCreationPolicy string
