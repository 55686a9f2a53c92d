package custom

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

const trainerVersion = "trainer.kubeflow.org/v1alpha1"

// The types of Kubeflow Trainer. The spec of both runtimes is a [RuntimeSpec].
var (
	TrainJob               = metav1.TypeMeta{APIVersion: trainerVersion, Kind: "TrainJob"}
	TrainingRuntime        = metav1.TypeMeta{APIVersion: trainerVersion, Kind: "TrainingRuntime"}
	ClusterTrainingRuntime = metav1.TypeMeta{APIVersion: trainerVersion, Kind: "ClusterTrainingRuntime"}
)

// TrainJobSpec is what scheduling reads of a TrainJob.
type TrainJobSpec struct {
	RuntimeRef struct {
		Name string `json:"name"`
		// The default is a ClusterTrainingRuntime.
		APIGroup *string `json:"apiGroup,omitzero"`
		Kind     *string `json:"kind,omitzero"`
	} `json:"runtimeRef,omitzero"`
	Trainer        *Trainer       `json:"trainer,omitzero"`
	RuntimePatches []RuntimePatch `json:"runtimePatches,omitzero"`
	Suspend        *bool          `json:"suspend,omitzero"`
	ManagedBy      *Manager       `json:"managedBy,omitzero"`

	// Trainer v2.1 has these in place of RuntimePatches.
	Labels               map[string]string `json:"labels,omitzero"`
	Annotations          map[string]string `json:"annotations,omitzero"`
	PodTemplateOverrides []PodOverride     `json:"podTemplateOverrides,omitzero"`
}

// Trainer sizes the part of a runtime that trains.
type Trainer struct {
	Image            *string                      `json:"image,omitzero"`
	NumNodes         *int32                       `json:"numNodes,omitzero"`
	ResourcesPerNode *corev1.ResourceRequirements `json:"resourcesPerNode,omitzero"`
}

// RuntimePatch is one manager's changes to a runtime, for one TrainJob.
type RuntimePatch struct {
	Manager             string `json:"manager"`
	TrainingRuntimeSpec struct {
		Template JobSetPatch `json:"template,omitzero"`
	} `json:"trainingRuntimeSpec,omitzero"`
}

// JobSetPatch changes a runtime's template.
type JobSetPatch struct {
	Metadata *metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec     struct {
		ReplicatedJobs []JobPatch `json:"replicatedJobs,omitzero"`
	} `json:"spec,omitzero"`
}

// JobPatch changes one replicated Job.
type JobPatch struct {
	Name     string `json:"name"`
	Template struct {
		Metadata *metav1.ObjectMeta `json:"metadata,omitzero"`
		Spec     struct {
			Template PodPatch `json:"template,omitzero"`
		} `json:"spec,omitzero"`
	} `json:"template,omitzero"`
}

// PodOverride changes the pods of some replicated Jobs.
type PodOverride struct {
	TargetJobs []TargetJob `json:"targetJobs,omitzero"`
	PodPatch   `json:",inline"`
}

// TargetJob names a replicated Job.
type TargetJob struct {
	Name string `json:"name"`
}

// PodPatch is a strategic merge patch of a pod template.
type PodPatch struct {
	Metadata *metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec     struct {
		NodeSelector    map[string]string          `json:"nodeSelector,omitempty"`
		Affinity        *corev1.Affinity           `json:"affinity,omitempty"`
		Tolerations     []corev1.Toleration        `json:"tolerations,omitempty"`
		SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates,omitempty"`
		Volumes         []corev1.Volume            `json:"volumes,omitempty"`
	} `json:"spec,omitzero"`
}

// RuntimeSpec is what scheduling reads of a runtime.
type RuntimeSpec struct {
	MLPolicy *struct {
		NumNodes *int32 `json:"numNodes,omitzero"`
		MPI      *struct {
			RunLauncherAsNode bool `json:"runLauncherAsNode,omitzero"`
		} `json:"mpi,omitzero"`
	} `json:"mlPolicy,omitzero"`
	PodGroupPolicy struct {
		Volcano *struct {
			NetworkTopology *vcscheduling.NetworkTopologySpec `json:"networkTopology,omitzero"`
		} `json:"volcano,omitzero"`
	} `json:"podGroupPolicy,omitzero"`
	Template struct {
		Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
		Spec     JobSetSpec        `json:"spec,omitzero"`
	} `json:"template,omitzero"`
}
