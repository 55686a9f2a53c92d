package custom

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// JobSet is the type whose spec is a [JobSetSpec].
var JobSet = metav1.TypeMeta{APIVersion: "jobset.x-k8s.io/v1alpha2", Kind: "JobSet"}

// JobSetLabel is where a JobSet's pods have its name.
const JobSetLabel = "jobset.sigs.k8s.io/jobset-name"

// JobSetSpec is what scheduling reads of a JobSet.
type JobSetSpec struct {
	ReplicatedJobs []ReplicatedJob `json:"replicatedJobs,omitzero"`
	StartupPolicy  *struct {
		Order StartupOrder `json:"startupPolicyOrder,omitzero"`
	} `json:"startupPolicy,omitzero"`
	Suspend   *bool    `json:"suspend,omitzero"`
	ManagedBy *Manager `json:"managedBy,omitzero"`
}

// StartupOrder says whether a JobSet's replicated Jobs start together.
type StartupOrder string

// InOrder has each wait until those before it are ready.
const InOrder StartupOrder = "InOrder"

// ReplicatedJob is a template of Jobs.
type ReplicatedJob struct {
	Name      string       `json:"name"`
	GroupName *string      `json:"groupName,omitzero"`
	Replicas  *int32       `json:"replicas,omitzero"`
	DependsOn []Dependency `json:"dependsOn,omitzero"`
	Template  struct {
		Metadata *metav1.ObjectMeta `json:"metadata,omitzero"`
		Spec     JobSpec            `json:"spec,omitzero"`
	} `json:"template,omitzero"`
}

// JobSpec is what scheduling reads of a template of Jobs.
type JobSpec struct {
	Parallelism    *int32                  `json:"parallelism,omitzero"`
	Completions    *int32                  `json:"completions,omitzero"`
	CompletionMode *batchv1.CompletionMode `json:"completionMode,omitzero"`
	Template       corev1.PodTemplateSpec  `json:"template,omitzero"`
}

// Dependency holds a replicated Job back until an earlier one has a status.
type Dependency struct {
	Name   string           `json:"name"`
	Status DependencyStatus `json:"status"`
}

// DependencyStatus is what a [Dependency] waits for.
type DependencyStatus string

// The statuses.
const (
	DependencyReady    DependencyStatus = "Ready"
	DependencyComplete DependencyStatus = "Complete"
)
