package custom

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The types whose specs are a [RayClusterSpec] and a [RayJobSpec].
var (
	RayCluster = metav1.TypeMeta{APIVersion: "ray.io/v1", Kind: "RayCluster"}
	RayJob     = metav1.TypeMeta{APIVersion: "ray.io/v1", Kind: "RayJob"}
)

// RayClusterSpec is what KubeRay computes a RayCluster's pods and PodGroup from.
type RayClusterSpec struct {
	Suspend           *bool            `json:"suspend,omitzero"`
	ManagedBy         *Manager         `json:"managedBy,omitzero"`
	UpgradeStrategy   *RayUpgrade      `json:"upgradeStrategy,omitzero"`
	Autoscaling       *bool            `json:"enableInTreeAutoscaling,omitzero"`
	AutoscalerOptions *RayAutoscaler   `json:"autoscalerOptions,omitzero"`
	Head              *RayGroup        `json:"headGroupSpec,omitzero"`
	Workers           []RayWorkerGroup `json:"workerGroupSpecs,omitzero"`
}

// RayUpgrade says what becomes of the pods when their templates change.
type RayUpgrade struct {
	Type *RayUpgradeType `json:"type,omitzero"`
}

// RayUpgradeType is Recreate or None.
type RayUpgradeType string

// RayAutoscaler describes the container that autoscaling adds to the head.
type RayAutoscaler struct {
	Resources *corev1.ResourceRequirements `json:"resources,omitzero"`
}

// RayGroup is what the head and a group of workers have in common.
type RayGroup struct {
	Template *corev1.PodTemplateSpec `json:"template,omitzero"`
	Labels   map[string]string       `json:"labels,omitzero"`
}

// RayWorkerGroup is a group of workers. Each of its replicas is NumOfHosts pods.
type RayWorkerGroup struct {
	RayGroup    `json:",inline"`
	GroupName   string `json:"groupName,omitzero"`
	Replicas    *int32 `json:"replicas,omitzero"`
	MinReplicas *int32 `json:"minReplicas,omitzero"`
	MaxReplicas *int32 `json:"maxReplicas,omitzero"`
	NumOfHosts  *int32 `json:"numOfHosts,omitzero"`
	Suspend     *bool  `json:"suspend,omitzero"`
}

// Size returns the group's replicas, within its bounds.
func (g RayWorkerGroup) Size() int32 {
	return max(min(ptr.Deref(g.Replicas, 0), ptr.Deref(g.MaxReplicas, math.MaxInt32)), ptr.Deref(g.MinReplicas, 0))
}

// RayJobSpec is what KubeRay computes a RayJob's cluster, submitter and PodGroup from.
type RayJobSpec struct {
	Suspend                  *bool                   `json:"suspend,omitzero"`
	ManagedBy                *Manager                `json:"managedBy,omitzero"`
	ShutdownAfterJobFinishes *bool                   `json:"shutdownAfterJobFinishes,omitzero"`
	Cluster                  *RayClusterSpec         `json:"rayClusterSpec,omitzero"`
	ClusterSelector          map[string]string       `json:"clusterSelector,omitzero"`
	SubmissionMode           *RaySubmissionMode      `json:"submissionMode,omitzero"`
	Submitter                *corev1.PodTemplateSpec `json:"submitterPodTemplate,omitzero"`
}

// RaySubmissionMode says what hands a RayJob to its cluster.
type RaySubmissionMode string
