package shares

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// checkTree returns what is wrong with the queues as a tree, or nil.
func (c *capacity) checkTree() *trace.Verdict {
	broken := func(code trace.Code, subject, format string, args ...any) *trace.Verdict {
		c.s.Warn(code, subject, "capacity refuses every job in the cluster: "+format, args...)
		return new(session.Reject(code, subject))
	}
	if c.s.QueueNamed(cluster.RootQueue) == nil {
		return broken(trace.CodeTreeNoRoot, "", "there is no queue %s", cluster.RootQueue)
	}
	// walked holds, for each queue, 1 + the ID of the queue whose walk first reached it.
	walked, isParent := make([]int, len(c.s.Queues)), make([]bool, len(c.s.Queues))
	for _, start := range c.s.Queues {
		for q := start; walked[q.ID] == 0 && q.Name != cluster.RootQueue; q = c.s.ParentOf(q) {
			walked[q.ID] = start.ID + 1
			parent := c.s.ParentOf(q)
			if parent == nil {
				return broken(trace.CodeTreeParentMissing, q.Name, "the parent %s of the queue %s does not exist", q.Object.Spec.Parent, q.Name)
			}
			isParent[parent.ID] = true
			if walked[parent.ID] == start.ID+1 {
				return broken(trace.CodeTreeCycle, parent.Name, "the queue %s is its own ancestor", parent.Name)
			}
		}
	}
	for _, job := range c.s.Jobs {
		if isParent[job.Queue.ID] {
			return broken(trace.CodeTreeJobInParent, job.Name, "%s is in the queue %s, which has children", job.Name, job.Queue.Name)
		}
	}
	return nil
}

// growTree links the queues, and sets their limits from the root down (capacity.go, checkHierarchicalQueue).
func (c *capacity) growTree() {
	space := c.s.Space
	for _, a := range c.attrs {
		a.deserved = space.Of(a.queue.Object.Spec.Deserved)
		a.deserved.Raise(a.guarantee)
		if parent := c.s.ParentOf(a.queue); parent != nil {
			a.parent = c.of(parent)
			a.parent.children = append(a.parent.children, a)
		}
	}
	root := c.of(c.s.QueueNamed(cluster.RootQueue))
	root.realCapability, root.basis = space.Of(root.queue.Object.Spec.Capability), everywhere(space, trace.BasisCapability)
	if root.realCapability.Empty() {
		// The root then allows any amount of what some node offers.
		root.realCapability, root.basis = space.Unlimited(), everywhere(space, trace.BasisCluster)
		for d := vector.Memory + 1; d < space.Len(); d++ {
			if c.s.Index.Total[d] == 0 {
				root.realCapability[d] = 0
			}
		}
	}
	c.boundChildren(root, root.realCapability)
	root.deserved, root.guarantee = space.Zero(), space.Zero()
	for _, child := range root.children {
		root.deserved.Add(child.deserved)
		root.guarantee.Add(child.guarantee)
	}
}

func (c *capacity) boundChildren(parent *queueAttr, inherited vector.Vector) {
	guaranteed := c.s.Space.Zero()
	for _, child := range parent.children {
		guaranteed.Add(child.guarantee)
	}
	for _, child := range parent.children {
		capability := c.capability(child, inherited)
		c.bound(child, parent.realCapability, guaranteed, capability, trace.BasisAncestor)
		for d, basis := range child.basis {
			stated := child.queue.Object.Spec.Capability[c.s.Space.Name(d)]
			switch inherits := basis == trace.BasisCapability && stated.IsZero() && capability[d] == inherited[d]; {
			case !inherits && basis != trace.BasisAncestor:
			case parent.basis[d] == trace.BasisCluster:
				child.basis[d] = trace.BasisCluster
			default:
				child.basis[d] = trace.BasisAncestor
			}
		}
		c.boundChildren(child, capability)
	}
}

func (a *queueAttr) depth() (depth int) {
	for ; a.parent != nil; a = a.parent {
		depth++
	}
	return depth
}

// branches returns the ancestors of two leaves just below the point where their paths part.
func branches(a, b *queueAttr) (*queueAttr, *queueAttr) {
	left, right := slices.Collect(a.lineage()), slices.Collect(b.lineage())
	for len(left) > 1 && len(right) > 1 && left[len(left)-1] == right[len(right)-1] {
		left, right = left[:len(left)-1], right[:len(right)-1]
	}
	return left[len(left)-1], right[len(right)-1]
}
