package status

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
	"github.com/vcdebug/vcdebug/trace"
)

// reminder repeats a job's event before the API server, after an hour, drops the last one.
const reminder = 30 * time.Minute

// Dispatched reports how a bind or an eviction ended.
func (p *Publisher) Dispatched(outcome dispatch.Outcome) {
	pod := outcome.Subject
	switch failed := outcome.Error != ""; {
	case outcome.Kind == trace.KindAllocate && failed:
		p.markUnbound(outcome)
	case outcome.Kind == trace.KindAllocate:
		p.pods.cancel(cluster.KeyOf(pod))
		p.event(podReference(pod), corev1.EventTypeNormal, "Scheduled", fmt.Sprintf("Successfully assigned %s to %s", outcome.Pod, outcome.Node))
	case !failed:
		p.event(podReference(pod), corev1.EventTypeWarning, "Evict", outcome.EvictionMessage())
		if group := p.Cache.Get(cluster.Key{Kind: cluster.KindPodGroup, Namespace: pod.Namespace, Name: pod.Group()}); group != nil {
			message := fmt.Sprintf("%s: %s makes room for %s", outcome.Action, pod.Name, outcome.For)
			p.event(groupReference(group), corev1.EventTypeNormal, "Evict", message)
		}
	}
}

// Stalled tells a pod why its bind has not ended.
func (p *Publisher) Stalled(outcome dispatch.Outcome) {
	if outcome.Kind == trace.KindAllocate {
		outcome.Error += "; its room is kept, and the bind is tried again"
		p.markUnbound(outcome)
	}
}

func (p *Publisher) markUnbound(outcome dispatch.Outcome) {
	message := fmt.Sprintf("failed to bind to node %s: %s", outcome.Node, outcome.Error)
	p.markPod(outcome.Subject, unscheduled(corev1.PodReasonSchedulerError, message), "")
}

// announce tells of a job that is short of its minimum, when the cause is new.
func (p *Publisher) announce(w *waiter, now time.Time) {
	if w.cause == "" || w.job != nil && w.job.Condition == vcscheduling.PodGroupScheduled {
		return
	}
	message := gangMessage(w.job, w.cause)
	if message != w.announced || now.Sub(w.announcedAt) >= reminder {
		w.announced, w.announcedAt = message, now
		p.event(groupReference(w.group), corev1.EventTypeWarning, string(vcscheduling.PodGroupUnschedulableType), message)
	}
}

func podReference(pod cluster.Object) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: pod.GetUID()}
}

func groupReference(group cluster.Object) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: vcscheduling.SchemeGroupVersion.String(), Kind: "PodGroup",
		Namespace: group.GetNamespace(), Name: group.GetName(), UID: group.GetUID(),
	}
}

// event does without client-go's recorder, which drops what exceeds a thousand
// waiting events and cannot give way to binds.
func (p *Publisher) event(about corev1.ObjectReference, severity, reason, message string) {
	now, name := metav1.Now(), util.GenerateEventName(about.Name, p.stamp())
	p.events.set(cluster.Key{Kind: cluster.KindEvent, Namespace: about.Namespace, Name: name}, func(ctx context.Context) error {
		_, err := p.Core.Events(about.Namespace).Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, Name: name},
			InvolvedObject: about, Type: severity, Reason: reason, Message: printable(message),
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
			Source:              corev1.EventSource{Component: p.Component},
			ReportingController: p.Component, ReportingInstance: p.Instance,
		}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		return err
	})
}

// stamp returns the time in nanoseconds, never the same twice.
func (p *Publisher) stamp() int64 {
	for {
		last := p.lastStamp.Load()
		if next := max(time.Now().UnixNano(), last+1); p.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// maxMessage is the limit of the events.k8s.io API, in bytes.
const maxMessage = 1024

// printable is what every message goes through before it is compared or
// written: kubectl describe prints it as it is.
func printable(message string) string { return text.Clip(text.Safe(message), maxMessage) }
