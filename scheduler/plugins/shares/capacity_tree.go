package shares

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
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
			if walked[parent.ID] == start.ID+1 && c.s.Profile.CyclesUnnoticed {
				c.noteCycle(parent)
			} else if walked[parent.ID] == start.ID+1 {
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

// noteCycle cuts off q, which is its own ancestor, with all the queues below it.
func (c *capacity) noteCycle(q *session.Queue) {
	c.belowCycle[c.of(q)] = new(session.Reject(trace.CodeTreeCycle, q.Name))
	c.s.Warn(trace.CodeTreeCycle, q.Name, "capacity refuses every job below the queue %s, which is its own ancestor", q.Name)
	waits := func(job *session.Job) bool { return job.Counts.By[taskstatus.Pending] > 0 }
	if c.s.Profile.CyclesOverflow && slices.ContainsFunc(c.s.Jobs, waits) {
		c.s.Crash(c.plugin, "the queue %s is its own ancestor, so copying the tree overflows the stack", q.Name)
	}
}

// cutOff leaves a and the queues below it without parents and without room.
func (c *capacity) cutOff(a *queueAttr, verdict *trace.Verdict) {
	children, zero := a.children, c.s.Space.Zero()
	c.belowCycle[a], a.parent, a.children = verdict, nil, nil
	c.bound(a, zero, zero, zero, trace.BasisAncestor)
	for _, child := range children {
		c.cutOff(child, verdict)
	}
}

// growTree links the queues, and sets their limits from the root down (capacity.go, checkHierarchicalQueue).
func (c *capacity) growTree() {
	space := c.s.Space
	for _, a := range c.attrs {
		if parent := c.s.ParentOf(a.queue); parent != nil {
			a.parent = c.of(parent)
			a.parent.children = append(a.parent.children, a)
		}
	}
	for a, verdict := range maps.Clone(c.belowCycle) {
		c.cutOff(a, verdict)
	}
	root := c.root()
	if c.s.Profile.RootIsTheCluster {
		c.growFromCluster(root)
		return
	}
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
	root.deservedCap = root.realCapability
	c.boundChildren(root, root.realCapability)
}

func (c *capacity) root() *queueAttr { return c.of(c.s.QueueNamed(cluster.RootQueue)) }

// settleRoot sets the root's own figures, once its children have theirs.
func (c *capacity) settleRoot() {
	root := c.root()
	root.deserved, root.guarantee = c.s.Space.Zero(), c.s.Space.Zero()
	for _, child := range root.children {
		root.deserved.Add(child.deserved)
		root.guarantee.Add(child.guarantee)
	}
	if c.s.Profile.RootIsTheCluster {
		c.auditFromCluster(root)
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
			case parent.basis[d] == trace.BasisCluster && (!inherits || inherited[d] >= parent.realCapability[d]):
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
