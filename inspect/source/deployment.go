package source

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// A deployment is a Deployment or StatefulSet that runs Volcano's scheduler or
// vcdebug's.
type deployment struct {
	cluster.Key
	*cluster.Program

	wanted, ready int32
	selector      *metav1.LabelSelector
}

// deploymentOf returns the scheduler that an untrimmed workload runs, or nil.
func deploymentOf(o cluster.Object) *deployment {
	d := &deployment{Key: cluster.KeyOf(o)}
	template := d.count(o)
	d.Program = cluster.ProgramIn(template.Labels, &template.Spec)
	if d.Program == nil {
		return nil
	}
	return d
}

// count takes the replicas of a Deployment or StatefulSet, and returns their template.
func (d *deployment) count(o cluster.Object) *corev1.PodTemplateSpec {
	if set, ok := o.(*appsv1.StatefulSet); ok {
		d.wanted, d.ready, d.selector = ptr.Deref(set.Spec.Replicas, 1), set.Status.ReadyReplicas, set.Spec.Selector
		return &set.Spec.Template
	}
	w := o.(*appsv1.Deployment)
	d.wanted, d.ready, d.selector = ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas, w.Spec.Selector
	return &w.Spec.Template
}

// pods returns the scheduler's pods.
func (d *deployment) pods(objects *cluster.Cluster) []*cluster.Pod {
	selector, err := metav1.LabelSelectorAsSelector(d.selector)
	return slices.DeleteFunc(slices.Collect(objects.Pods().In(d.Namespace).All()), func(pod *cluster.Pod) bool {
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
}

// down says how the scheduler is seen not to run, in these objects or else when
// it was found; "" if it runs or d is nil.
func (d *deployment) down(objects *cluster.Cluster) string {
	if d == nil {
		return ""
	}
	if later := objects.Get(d.Key); later != nil {
		d = new(*d)
		d.count(later)
	}
	switch {
	case d.wanted == 0:
		return fmt.Sprintf("%s is scaled to 0", d.Key)
	case d.ready > 0:
		return ""
	}
	for _, pod := range d.pods(objects) {
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "" {
				return fmt.Sprintf("%s has no ready pod (%s is in %s)", d.Key, pod.Name, waiting.Reason)
			}
		}
	}
	return fmt.Sprintf("%s has no ready pod", d.Key)
}

// startedAfter reports whether every running pod began after t.
func (d *deployment) startedAfter(t time.Time, objects *cluster.Cluster) bool {
	pods := slices.DeleteFunc(d.pods(objects), (*cluster.Pod).Finished)
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.CreationTimestamp.Time.Before(t) })
}

func (d *deployment) named(name string) bool { return name == d.Name || name == d.Namespace+"/"+d.Name }

func (d *deployment) setup() cluster.Setup { return d.Configure(cluster.Setup{}) }

// rank prefers the chosen scheduler, then one that is meant to run, then the
// one that pods name by default, then one that does run.
func (d *deployment) rank(choice string) []int {
	return lists.Map([]bool{d.named(choice), d.wanted > 0, d.setup().Schedules("volcano"), d.ready > 0}, lists.OneIf)
}

// shadows reports whether d decides for the same pods as the other, if any.
func (d *deployment) shadows(other *deployment) bool {
	if other == nil {
		return true
	}
	if names := other.setup().SchedulerNames; len(names) > 0 {
		return slices.ContainsFunc(names, d.setup().Schedules)
	}
	return d.setup().Schedules("volcano")
}

func (d *deployment) isSetUpLike(other *deployment) bool {
	ours, mounted := d.ConfigMount()
	theirs, _ := other.ConfigMount()
	sameConfig := mounted && !ours.Frozen && ours == theirs && d.Namespace == other.Namespace || d.ConfigFile+other.ConfigFile == ""
	a, b := d.setup(), other.setup()
	return sameConfig && a.QueueOr("") == b.QueueOr("") && a.NoPriorityClasses == b.NoPriorityClasses &&
		slices.Equal(a.NodeSelector, b.NodeSelector) && slices.Equal(a.IgnoredProvisioners, b.IgnoredProvisioners)
}
