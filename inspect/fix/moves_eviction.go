package fix

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// raiseDeserved lets a queue reclaim all that the gang needs. What is then deserved
// twice over is taken from the queues that borrow the most.
func raiseDeserved(s *situation) {
	queue := s.cluster().Queues().Named(s.answer.Queue)
	if s.cause.Rule != trace.CodeQueueShare || len(s.cause.Limits) == 0 || queue == nil || !s.in.Scheduler().Open().Lends {
		return
	}
	deserved := map[string]corev1.ResourceList{}
	setDeserved := func(queue string, resource corev1.ResourceName, value float64) {
		list := deserved[queue]
		set(&list, resource, value)
		deserved[queue] = list
	}
	for _, l := range s.cause.Limits {
		need := roundUp(l.Resource, l.Held+l.Wanted)
		setDeserved(queue.Name, l.Resource, need)
		twice := need - s.divisible(queue, l.Resource)
		for _, other := range l.Queues {
			twice += other.Value
		}
		twice = min(twice, need-l.Bound) // What was promised twice already is not this job's doing.
		for _, other := range l.Queues {
			lender := s.cluster().Queues().Named(other.Queue)
			if lender == nil {
				continue
			}
			if cut := min(twice, other.Value-valueIn(lender.Spec.Guarantee.Resource, l.Resource)); cut > tolerance {
				setDeserved(other.Queue, l.Resource, other.Value-cut)
				twice -= cut
			}
		}
	}
	lenders := slices.DeleteFunc(slices.Sorted(maps.Keys(deserved)), func(name string) bool { return name == queue.Name })
	m := move{sets: setting{"deserved", queue.Name}, cost: costOthersDue, apply: func(d *draft.Draft) {
		// The webhook keeps children within their parent after each patch, so the lenders go first.
		for _, name := range append(slices.Clip(lenders), queue.Name) {
			editQueue(d, name, func(spec *vcscheduling.QueueSpec) {
				for resource, quantity := range deserved[name] {
					set(&spec.Deserved, resource, quantity.AsFloat64Slow())
				}
			})
		}
	}}
	m.words = fmt.Sprintf("raise what queue %s deserves to %s", queue.Name, listOf(cluster.ResourcesOf(deserved[queue.Name])))
	for _, name := range lenders {
		m.words += fmt.Sprintf(", and lower that of %s to %s", name, listOf(cluster.ResourcesOf(deserved[name])))
		m.harm = append(m.harm, fmt.Sprintf("queue %s can count on less", name))
	}
	s.offer(m)
}

// divisible returns what a queue and its siblings can deserve together.
func (s *situation) divisible(queue *vcscheduling.Queue, resource corev1.ResourceName) float64 {
	if parent := s.cluster().Queues().Named(queue.Spec.Parent); parent != nil && valueIn(parent.Spec.Deserved, resource) > 0 {
		return valueIn(parent.Spec.Deserved, resource)
	}
	return s.total(resource)
}

// goFirst puts the job before a younger one that takes its room.
func goFirst(s *situation) {
	ahead := s.cause.Ahead
	if ahead == nil || s.cluster().Get(ahead.Pod.Key()) == nil {
		return
	}
	rival := *s
	rival.cause = &inspect.Cause{Objects: []inspect.Object{ahead.Pod}}
	outrank(&rival)
	s.offered = rival.offered
	if plugin := ahead.Plugin; !narrate.Plugin(plugin).Ranks {
		const flag = "enableJobOrder"
		words := fmt.Sprintf("set %s to false on %s, so that it no longer puts younger jobs first", flag, plugin)
		s.offer(configuring(setting{flag, plugin}, words, costConfig, func(config draft.Config) { config.Set(plugin, "false", flag) }))
	}
}
