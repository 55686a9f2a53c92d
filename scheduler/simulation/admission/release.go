package admission

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// ByRelease takes what [Create] or [Update] said of putting o in c, and returns what the setup's release says.
func ByRelease(setup cluster.Setup, c *cluster.Cluster, o cluster.Object, refusal error) error {
	p := profile.ControllersOf(setup)
	after, isQueue := o.(*vcscheduling.Queue)
	if !isQueue || !p.QueueAmountsUnchecked && !p.QueueAmountsNest {
		return refusal
	}
	after = c.WithDefaults(after).(*vcscheduling.Queue)
	return first(func(r review) {
		before := c.Queues().Get("", after.Name)
		if r.queue(c, before, after); before != nil {
			r.excuse(reviewed(func(r review) { r.queueValues(before) }))
		}
		*r.found = slices.DeleteFunc(*r.found, func(found *Refusal) bool {
			return found.Rule == QueueAmounts || found.Rule == QueueAboveTree && p.QueueTreeUnchecked
		})
		if p.QueueAmountsNest {
			r.in("spec").nested(after)
		}
	})
}

// nested holds each of a queue's amounts to the next larger one that is set.
func (r review) nested(queue *vcscheduling.Queue) {
	spec, guarantee := &queue.Spec, queue.Spec.Guarantee.Resource
	if len(spec.Deserved) > 0 {
		r.in("guarantee").within(QueueAmounts, guarantee, spec.Deserved,
			"queue %[4]s is guaranteed more %[3]s than it deserves: %[1]s against %[2]s", queue.Name)
	}
	if len(spec.Capability) > 0 {
		r.in("guarantee").within(QueueAmounts, guarantee, spec.Capability,
			"queue %[4]s is guaranteed more %[3]s than its capability names: %[1]s against %[2]s", queue.Name)
		r.in("deserved").within(QueueAmounts, spec.Deserved, spec.Capability,
			"queue %[4]s deserves more %[3]s than its capability names: %[1]s against %[2]s", queue.Name)
	}
}
