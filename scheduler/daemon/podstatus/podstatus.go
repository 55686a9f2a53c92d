// Package podstatus reads and sets the conditions of pods.
package podstatus

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Find returns the condition of one type, or nil.
func Find(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}

// Has reports whether status shows the condition, times aside.
func Has(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	old := Find(status, condition.Type)
	return old != nil && old.Status == condition.Status && old.Reason == condition.Reason && old.Message == condition.Message
}

// Set puts in the condition and reports whether that changed anything. The
// transition time moves only with the condition's status.
func Set(status *corev1.PodStatus, condition corev1.PodCondition) bool {
	if Has(status, condition) {
		return false
	}
	condition.LastTransitionTime = metav1.Now()
	old := Find(status, condition.Type)
	if old == nil {
		status.Conditions = append(status.Conditions, condition)
		return true
	}
	if old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
	return true
}
