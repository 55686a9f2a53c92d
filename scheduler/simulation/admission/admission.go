// Package admission is what the API server and the webhooks of Volcano v1.15.1
// do to an object: what they add to it, and why they would refuse it. The
// webhooks are taken to have the settings of Volcano's Helm chart.
package admission

import (
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Create returns why o could not be created in c, as a [RefusedError], or nil.
func Create(c *cluster.Cluster, o cluster.Object) error {
	return first(func(r review) { r.created(c, o) })
}

// Refusals is [Create] for every rule that o breaks.
func Refusals(c *cluster.Cluster, o cluster.Object) []*Refusal {
	return reviewed(func(r review) { r.created(c, o) })
}

func (r review) created(c *cluster.Cluster, o cluster.Object) {
	switch o := c.WithDefaults(o).(type) {
	case *vcbatch.Job:
		r.jobQueue(c, o.Spec.Queue)
		r.job(o)
	case *vcscheduling.PodGroup:
		r.openQueue(c, o.Spec.Queue)
		r.groupTiers(&o.Spec)
	case *vcscheduling.Queue:
		r.queue(c, nil, o)
	default:
		r.pods(o)
	}
}

// Update returns why before could not be changed into after in c, as a [RefusedError],
// or nil. Of the fields that cannot change it knows those of a Volcano Job.
func Update(c *cluster.Cluster, before, after cluster.Object) error {
	return first(func(r review) {
		switch after := c.WithDefaults(after).(type) {
		case *vcbatch.Job:
			r.jobUpdate(c.WithDefaults(before).(*vcbatch.Job), after)
		case *vcscheduling.Queue:
			before := c.WithDefaults(before).(*vcscheduling.Queue)
			r.queue(c, before, after)
			r.excuse(reviewed(func(r review) { r.queueValues(before) }))
		default:
			r.pods(after)
			r.excuse(reviewed(func(r review) { r.pods(c.WithDefaults(before)) }))
		}
	})
}

// Replace is [Create] for an object that takes the place of one that exists.
func Replace(c *cluster.Cluster, before, after cluster.Object) error {
	return first(func(r review) {
		r.created(c, after)
		r.excuse(slices.DeleteFunc(Refusals(c, before), (*Refusal).AboutQueue))
	})
}

// excuse drops the faults that an existing object has too. The cluster took it, so
// it lacks the rule, or what was read lacks a field.
func (r review) excuse(known []*Refusal) {
	*r.found = slices.DeleteFunc(*r.found, func(found *Refusal) bool {
		return slices.ContainsFunc(known, func(k *Refusal) bool { return k.Rule == found.Rule && k.Field == found.Field })
	})
}

// AboutQueue reports whether the fault lies in the queue that the object names.
func (r *Refusal) AboutQueue() bool {
	return r.Rule == QueueMissing || r.Rule == QueueNotOpen || r.Rule == QueueNotLeaf
}

// Delete returns why o could not be deleted from c, as a [RefusedError], or nil.
func Delete(c *cluster.Cluster, o cluster.Object) error {
	return first(func(r review) {
		if queue, ok := o.(*vcscheduling.Queue); ok {
			r.queueDeletion(c, queue.Name)
		}
	})
}

// TakesJobs returns why no Volcano Job can be submitted to a queue, or nil.
func TakesJobs(c *cluster.Cluster, queue string) error {
	return first(func(r review) { r.jobQueue(c, queue) })
}

// pods reviews a pod, or the template of one of Kubernetes' own workloads.
func (r review) pods(o cluster.Object) {
	if pod, ok := o.(*cluster.Pod); ok {
		r.in("spec").podSpec(&pod.Spec.PodSpec)
	}
	for _, template := range cluster.TemplatesOf(o) {
		r.in("spec.template").template(template)
	}
}
