package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/scheduler"
)

var podGroups = vcscheduling.SchemeGroupVersion.WithResource("podgroups")

// conditionTimeout is how long pods wait for their PodGroup's condition.
const conditionTimeout = 5 * time.Second

// groupStatus is the part of a PodGroup's status that a session decides.
type groupStatus struct {
	phase                      vcscheduling.PodGroupPhase
	running, succeeded, failed int32
	// condition has no Type if the session sets none.
	condition vcscheduling.PodGroupCondition
}

func wantedStatus(job *scheduler.JobOutcome, cause string) groupStatus {
	condition := vcscheduling.PodGroupCondition{Type: job.Condition, Status: corev1.ConditionTrue}
	switch job.Condition {
	case vcscheduling.PodGroupScheduled:
		condition.Reason = "tasks in gang are ready to be scheduled"
	case vcscheduling.PodGroupUnschedulableType:
		condition.Reason, condition.Message = vcscheduling.NotEnoughResourcesReason, printable(gangMessage(job, cause))
	}
	return groupStatus{job.Phase, job.Running, job.Succeeded, job.Failed, condition}
}

// gangMessage begins as Volcano's does, for the alerts that match on that.
func gangMessage(job *scheduler.JobOutcome, cause string) string {
	if job == nil || job.Gang.Total == 0 {
		return cause
	}
	if cause == "" {
		cause = "pod group is not ready"
	}
	return fmt.Sprintf("%d/%d tasks in gang unschedulable: %s", len(job.Waiting), job.Gang.Total, cause)
}

func (s groupStatus) shownBy(status *vcscheduling.PodGroupStatus) bool {
	return status.Phase == s.phase && status.Running == s.running && status.Succeeded == s.succeeded && status.Failed == s.failed &&
		s.conditionShownBy(status)
}

// conditionShownBy also wants the condition to be the newest: none is ever
// removed, so the job controller goes by their times.
func (s groupStatus) conditionShownBy(status *vcscheduling.PodGroupStatus) bool {
	if s.condition.Type == "" {
		return true
	}
	at := s.conditionIn(status)
	if at < 0 {
		return false
	}
	shown := status.Conditions[at]
	newer := func(c vcscheduling.PodGroupCondition) bool {
		return c.LastTransitionTime.After(shown.LastTransitionTime.Time)
	}
	return shown.Status == s.condition.Status && shown.Reason == s.condition.Reason && shown.Message == s.condition.Message &&
		!slices.ContainsFunc(status.Conditions, newer)
}

func (s groupStatus) conditionIn(status *vcscheduling.PodGroupStatus) int {
	return slices.IndexFunc(status.Conditions, func(c vcscheduling.PodGroupCondition) bool { return c.Type == s.condition.Type })
}

func (s groupStatus) applyTo(status *vcscheduling.PodGroupStatus) {
	status.Phase, status.Running, status.Succeeded, status.Failed = s.phase, s.running, s.succeeded, s.failed
	if s.conditionShownBy(status) {
		return
	}
	if at := s.conditionIn(status); at >= 0 {
		status.Conditions = slices.Delete(status.Conditions, at, at+1)
	}
	// Times are kept to the second, and another scheduler's clock may be ahead.
	condition := s.condition
	condition.TransitionID, condition.LastTransitionTime = string(uuid.NewUUID()), metav1.Now().Rfc3339Copy()
	for _, other := range status.Conditions {
		if !other.LastTransitionTime.Before(&condition.LastTransitionTime) {
			condition.LastTransitionTime = metav1.NewTime(other.LastTransitionTime.Add(time.Second))
		}
	}
	status.Conditions = append(status.Conditions, condition)
}

// reportGroup reports whether a new condition is about to show.
func (p *Publisher) reportGroup(job *scheduler.JobOutcome, cause string) bool {
	key, wanted := cluster.KeyOf(job.PodGroup), wantedStatus(job, cause)
	group, _ := p.Cache.Get(key).(*vcscheduling.PodGroup)
	if group == nil || group.UID != job.PodGroup.UID || wanted.shownBy(&group.Status) {
		p.groups.cancel(key)
		return false
	}
	waited := p.groups.set(key, func(ctx context.Context) error { return p.writeGroup(ctx, group, wanted) })
	return waited < conditionTimeout && !wanted.conditionShownBy(&group.Status)
}

// writeGroup lists and updates, which is all that Volcano's role allows. A
// PodGroup has no status subresource, so the rest goes back as it came.
func (p *Publisher) writeGroup(ctx context.Context, group *vcscheduling.PodGroup, wanted groupStatus) error {
	groups := p.Custom.Resource(podGroups).Namespace(group.Namespace)
	list, err := groups.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", group.Name).String()})
	if err != nil || len(list.Items) == 0 || list.Items[0].GetUID() != group.UID {
		return err
	}
	object := &list.Items[0]
	var status vcscheduling.PodGroupStatus
	if err := readStatus(object, &status); err != nil || wanted.shownBy(&status) {
		return err
	}
	becomesReady := wanted.condition.Type == vcscheduling.PodGroupScheduled && !wanted.conditionShownBy(&status)
	wanted.applyTo(&status)
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	canonicalize(object)
	if _, err := groups.Update(ctx, object, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if becomesReady {
		p.event(groupReference(group), corev1.EventTypeNormal, "Scheduled", "pod group is ready")
	}
	return nil
}

// canonicalize writes minResources as Volcano's typed update does, which is the
// form that the preconditions of printed fixes test for.
func canonicalize(group *unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(group.Object, "spec", "minResources")
	amounts, _ := field.(map[string]any)
	for name, amount := range amounts {
		if quantity, err := intake.ParseQuantity(fmt.Sprint(amount)); err == nil {
			amounts[name] = quantity.String()
		}
	}
}

func readStatus[T any](object *unstructured.Unstructured, into *T) error {
	status, _ := object.Object["status"].(map[string]any)
	return intake.Fields(status, into)
}
