package admission

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// checkQueue follows Volcano's pkg/webhooks/admission/queues/validate. before
// is empty for a new queue.
func checkQueue(c *cluster.Cluster, before, after *vcscheduling.Queue) error {
	state := after.Status.State
	if state != "" && state != vcscheduling.QueueStateOpen && state != vcscheduling.QueueStateClosed {
		return fmt.Errorf("queue %s is %s, and cannot be edited in that state", after.Name, state)
	}
	if name, over := exceeds(after.Spec.Guarantee.Resource, after.Spec.Deserved); over {
		return fmt.Errorf("queue %s is guaranteed more %s than it deserves", after.Name, name)
	}
	if name, over := exceeds(limitedBy(after.Spec.Capability, after.Spec.Deserved), after.Spec.Capability); over {
		return fmt.Errorf("queue %s deserves more %s than its capability", after.Name, name)
	}
	amounts := func(q *vcscheduling.Queue) []corev1.ResourceList {
		return []corev1.ResourceList{q.Spec.Capability, q.Spec.Deserved, q.Spec.Guarantee.Resource}
	}
	resized := !equality.Semantic.DeepEqual(amounts(before), amounts(after))
	switch {
	case after.Name == cluster.RootQueue && before.Name != "" && resized:
		return errors.New("the amounts of the queue root cannot be edited")
	case after.Name == cluster.RootQueue, !resized && before.Spec.Parent == after.Spec.Parent:
		return nil
	}
	return checkTree(c.Apply(cluster.Delta{Put: []cluster.Object{after}}), after)
}

// checkTree holds a queue to its parent, and its children to it. Root binds nobody.
func checkTree(c *cluster.Cluster, queue *vcscheduling.Queue) error {
	if name := queue.Spec.Parent; name != "" && name != cluster.RootQueue {
		parent := c.Queues().Get("", name)
		if parent == nil {
			return fmt.Errorf("the parent of queue %s, %s, does not exist", queue.Name, name)
		}
		if err := checkShares(c, parent); err != nil {
			return err
		}
	}
	for other := range c.Queues().All() {
		above := slices.DeleteFunc(c.QueueChain(other.Name)[1:], func(q *vcscheduling.Queue) bool { return q.Name == cluster.RootQueue })
		if other != queue && !slices.Contains(above, queue) {
			continue
		}
		for _, ancestor := range above {
			capability := maps.Clone(ancestor.Spec.Capability)
			maps.DeleteFunc(capability, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.Sign() <= 0 })
			name, over := exceeds(limitedBy(capability, other.Spec.Capability), capability)
			if over && (other == queue || ancestor == queue) {
				return fmt.Errorf("queue %s has a higher capability of %s than %s above it", other.Name, name, ancestor.Name)
			}
		}
	}
	return checkShares(c, queue)
}

// checkShares requires a parent to cover what its children are guaranteed and deserve.
func checkShares(c *cluster.Cluster, parent *vcscheduling.Queue) error {
	guaranteed, deserved := corev1.ResourceList{}, corev1.ResourceList{}
	for _, child := range c.ChildQueues(parent.Name) {
		cluster.AddTo(guaranteed, child.Spec.Guarantee.Resource, 1)
		cluster.AddTo(deserved, child.Spec.Deserved, 1)
	}
	if name, over := exceeds(guaranteed, parent.Spec.Guarantee.Resource); over {
		return fmt.Errorf("the children of queue %s are guaranteed more %s than it is", parent.Name, name)
	}
	if name, over := exceeds(deserved, parent.Spec.Deserved); over {
		return fmt.Errorf("the children of queue %s deserve more %s than it does", parent.Name, name)
	}
	return nil
}

// exceeds returns the first resource of which list has more than bound. What
// bound does not name, it has none of.
func exceeds(list, bound corev1.ResourceList) (corev1.ResourceName, bool) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if amount := list[name]; amount.Cmp(bound[name]) > 0 {
			return name, true
		}
	}
	return "", false
}

// limitedBy returns the entries of list that limits names.
func limitedBy(limits, list corev1.ResourceList) corev1.ResourceList {
	limited := corev1.ResourceList{}
	for name := range limits {
		limited[name] = list[name]
	}
	return limited
}
