package custom

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LeaderWorkerSet is the type whose spec is a [LeaderWorkerSetSpec].
var LeaderWorkerSet = metav1.TypeMeta{APIVersion: "leaderworkerset.x-k8s.io/v1", Kind: "LeaderWorkerSet"}

// LeaderWorkerSetLabel is where a LeaderWorkerSet's pods have its name.
const LeaderWorkerSetLabel = "leaderworkerset.sigs.k8s.io/name"

// LeaderWorkerSetSpec is what scheduling reads of a LeaderWorkerSet.
type LeaderWorkerSetSpec struct {
	// Replicas counts groups.
	Replicas      *int32        `json:"replicas,omitzero"`
	StartupPolicy LeaderStartup `json:"startupPolicy,omitzero"`
	Group         LeaderWorkers `json:"leaderWorkerTemplate,omitzero"`
}

// LeaderStartup says when a group's workers are created.
type LeaderStartup string

// LeaderReady has them wait for more than that the leader exists.
const LeaderReady LeaderStartup = "LeaderReady"

// LeaderWorkers is the template of a group.
type LeaderWorkers struct {
	// Size includes the leader, which is made like a worker unless it has a template.
	Size                 *int32                         `json:"size,omitzero"`
	LeaderTemplate       *corev1.PodTemplateSpec        `json:"leaderTemplate,omitzero"`
	WorkerTemplate       corev1.PodTemplateSpec         `json:"workerTemplate,omitzero"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitzero"`
	SubGroupPolicy       *struct {
		Type SubGroupType `json:"subGroupPolicyType,omitzero"`
		Size int32        `json:"subGroupSize,omitzero"`
	} `json:"subGroupPolicy,omitzero"`
}

// SubGroupType says whether the leader belongs to the first subgroup.
type SubGroupType string

// LeaderExcluded leaves it out.
const LeaderExcluded SubGroupType = "LeaderExcluded"
