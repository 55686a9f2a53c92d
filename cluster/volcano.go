package cluster

import (
	"cmp"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// The queues that Volcano creates when it starts.
const (
	RootQueue    = "root"
	DefaultQueue = "default"
)

// ParentOf returns the name of a queue's parent, or "" for the root. An empty
// spec.parent means the root, as it does to Volcano's plugins and webhooks.
func ParentOf(queue *vcscheduling.Queue) string {
	if queue.Name == RootQueue {
		return ""
	}
	return cmp.Or(queue.Spec.Parent, RootQueue)
}

// QueueChain returns the named queue, then those above it, each once. It ends
// before a queue that c lacks.
func (c *Cluster) QueueChain(name string) []*vcscheduling.Queue {
	var chain []*vcscheduling.Queue
	for q := c.Queues().Get("", name); q != nil && !slices.Contains(chain, q); q = c.Queues().Get("", ParentOf(q)) {
		chain = append(chain, q)
	}
	return chain
}

// ChildQueues returns the other queues that have the named one as their parent.
func (c *Cluster) ChildQueues(name string) []*vcscheduling.Queue {
	var children []*vcscheduling.Queue
	for q := range c.Queues().All() {
		if q.Name != name && ParentOf(q) == name {
			children = append(children, q)
		}
	}
	return children
}

// Unadmitted reports whether a PodGroup has yet to be enqueued.
func Unadmitted(group *vcscheduling.PodGroup) bool {
	return group.Status.Phase == "" || group.Status.Phase == vcscheduling.PodGroupPending
}

// InPhase returns a copy of group in the given phase.
func InPhase(group *vcscheduling.PodGroup, phase vcscheduling.PodGroupPhase) *vcscheduling.PodGroup {
	moved := *group
	moved.Status.Phase = phase
	return &moved
}
