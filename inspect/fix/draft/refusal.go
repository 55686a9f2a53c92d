package draft

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Refusal returns why the commands would be refused or must not be run, or nil.
// It meets each edit as the API server would: after the creations and patches
// before it, and before any deletion.
func (d *Draft) Refusal() error {
	if d.unreached != nil {
		return d.unreached
	}
	for _, key := range d.retemplated {
		if err := d.byKey[key].reachesPods(); err != nil {
			return err
		}
	}
	c := d.in.Cluster
	for _, e := range d.edits {
		if queue, ok := e.before.(*vcscheduling.Queue); ok && e.after != nil {
			opened := *queue
			opened.Status = e.after.(*vcscheduling.Queue).Status
			c = c.Apply(cluster.Delta{Put: []cluster.Object{&opened}})
		}
	}
	for _, e := range d.commanded() {
		if err := e.refusalIn(c, d.in.Setup); err != nil {
			return err
		}
		switch e.key.Kind {
		case cluster.KindQueue, cluster.KindPriorityClass, cluster.KindRuntimeClass, cluster.KindLimitRange, cluster.KindResourceQuota:
			c = c.Apply(cluster.Delta{Put: []cluster.Object{inForce(c, e.after)}})
		}
	}
	return Protected(c, d.Stopped())
}

// reachesPods returns why the edit of a template would change no waiting pod, or nil.
func (e *edit) reachesPods() error {
	if e.after != nil && equality.Semantic.DeepEqual(e.before, e.after) {
		return notInTemplate(e.key)
	}
	switch o := e.after.(type) {
	case *appsv1.Deployment:
		if o.Spec.Paused {
			return fmt.Errorf("%s is paused, and rolls out no change", e.key)
		}
	case *appsv1.StatefulSet:
		if update := o.Spec.UpdateStrategy.RollingUpdate; update != nil && ptr.Deref(update.Partition, 0) > 0 {
			return fmt.Errorf("%s has a partition, below which pods keep the old template", e.key)
		}
	}
	return nil
}

// Protected returns which disruption budget pods may not all be stopped for, or nil.
func Protected(c *cluster.Cluster, pods []*cluster.Pod) error {
	if breaches := simulation.Breaches(c, pods); len(breaches) > 0 {
		return fmt.Errorf("PodDisruptionBudget %s protects %s", cluster.NameOf(breaches[0].Budget), cluster.NameOf(breaches[0].Pods[0]))
	}
	return nil
}

func (e *edit) refusalIn(c *cluster.Cluster, setup cluster.Setup) error {
	if after, described := e.after.(*custom.Object); described {
		if err := e.refusalOfDescribed(c, after); err != nil {
			return err
		}
	}
	switch e.verb() {
	case create:
		return admission.ByRelease(setup, c, e.after, admission.Create(c, e.after))
	case update:
		if queue, ok := e.after.(*vcscheduling.Queue); ok && equality.Semantic.DeepEqual(e.before.(*vcscheduling.Queue).Spec, queue.Spec) {
			return nil // It is only opened, which takes no patch.
		}
		return admission.ByRelease(setup, c, e.after, admission.Update(c, e.before, e.after))
	case resubmit:
		if pod, ok := e.after.(*corev1.Pod); ok {
			if why, admitted := simulation.Admit(c, cluster.NewPod(pod)); !admitted {
				return errors.New("no new pod can be tried beside the old: " + why.Reason)
			}
		}
		return admission.Replace(c, e.before, replacement(e.after))
	default:
		return nil
	}
}

// inForce returns o once its controller has seen it.
func inForce(c *cluster.Cluster, o cluster.Object) cluster.Object {
	if quota, ok := o.(*corev1.ResourceQuota); ok {
		quota = quota.DeepCopy()
		quota.Status.Hard = quota.Spec.Hard
		return quota
	}
	return c.WithDefaults(o)
}

// commanded returns the edits that have commands of their own, in the order of those.
func (d *Draft) commanded() []*edit {
	var byVerb [verbs][]*edit
	for _, e := range d.edits {
		if !e.implied && !e.inManifest {
			verb := e.verb()
			byVerb[verb] = append(byVerb[verb], e)
		}
	}
	return slices.Concat(byVerb[:]...)
}
