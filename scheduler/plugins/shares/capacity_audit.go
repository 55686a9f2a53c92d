package shares

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// This file holds the tree of the releases in which the root stands for the cluster.

// rootFigure returns what the root states, as [listed] gives it, unless that is empty or ignored.
func (c *capacity) rootFigure(stated corev1.ResourceList, otherwise vector.Vector) vector.Vector {
	if figure := listed(c.s.Space, stated); !figure.Empty() && !c.s.Profile.RootSpecIgnored {
		return figure
	}
	return otherwise
}

// growFromCluster limits the root by the cluster. Its capability binds each child, but not their sum.
func (c *capacity) growFromCluster(root *queueAttr) {
	if c.s.Profile.TreeGuaranteesMustFit {
		c.total = listedTotal(c.s)
	}
	root.realCapability, root.deservedCap, root.basis = c.s.Index.Total, c.s.Index.Total, everywhere(c.s.Space, trace.BasisCluster)
	c.boundChildren(root, replaceUnlisted(c.rootFigure(root.queue.Object.Spec.Capability, c.s.Index.Total), math.Inf(1)))
}

// figures are a queue's, as [listed] gives them.
type figures struct{ capability, deserved, guarantee vector.Vector }

// auditFromCluster gives the root its figures, and holds the tree against them.
func (c *capacity) auditFromCluster(root *queueAttr) {
	spec, total := &root.queue.Object.Spec, listedTotal(c.s)
	// Without a guarantee of its own it has its children's, which is never too little.
	own := figures{c.rootFigure(spec.Capability, total), c.rootFigure(spec.Deserved, total), c.rootFigure(spec.Guarantee.Resource, c.s.Space.Unlimited())}
	root.deserved = replaceUnlisted(own.deserved, 0)
	if !c.s.Profile.TreeMustAddUp {
		return
	}
	if c.broken = c.audit(root, own); c.broken != nil {
		c.s.Warn(c.broken.Code, c.broken.Subject, "capacity refuses every job in the cluster: %s, in %s",
			narrate.Code(c.broken.Code, c.broken.Subject), c.broken.Limits[0].Resource)
	}
}

// audit returns the first figure below parent that is above the one which it draws on, or nil.
func (c *capacity) audit(parent *queueAttr, own figures) *trace.Verdict {
	space := c.s.Space
	above := func(code trace.Code, a *queueAttr, figure, bound vector.Vector) *trace.Verdict {
		d := firstAbove(figure, bound)
		if d < 0 {
			return nil
		}
		return new(session.Reject(code, a.queue.Name, sum{wanted: figure}.limit(space, d, max(bound[d], 0), "")))
	}
	children, deserved, guaranteed := make([]figures, len(parent.children)), listed(space, nil), listed(space, nil)
	for i, child := range parent.children {
		children[i] = c.figuresOf(child, own.capability)
		if fault := above(trace.CodeTreeCapability, child, children[i].capability, own.capability); fault != nil {
			return fault
		}
		addListed(deserved, children[i].deserved)
		addListed(guaranteed, children[i].guarantee)
		for d, stated := range listed(space, child.queue.Object.Spec.Deserved) {
			deserved[d] = max(deserved[d], min(stated, 0)) // A device stays in the sum though the child's is cut to nothing.
		}
	}
	if name := parent.queue.Name; c.s.Profile.TreeGuaranteesMustFit {
		c.crashIfBeyond(parent.realCapability, guaranteed, "the guarantees of the queues below "+name, "its limit")
	}
	fault := cmp.Or(above(trace.CodeTreeDeserved, parent, deserved, own.deserved), above(trace.CodeTreeGuarantee, parent, guaranteed, own.guarantee))
	for i := 0; fault == nil && i < len(children); i++ {
		fault = c.audit(parent.children[i], children[i])
	}
	return fault
}

func (c *capacity) figuresOf(a *queueAttr, inherited vector.Vector) figures {
	space, spec := c.s.Space, &a.queue.Object.Spec
	f := figures{listed(space, spec.Capability), a.deserved.Clone(), listed(space, spec.Guarantee.Resource)}
	for d, stated := range f.capability {
		if d <= vector.Memory && stated == 0 || stated == unlisted && !c.s.Profile.DevicesNotInherited {
			f.capability[d] = inherited[d]
		}
		if d > vector.Memory && !c.names(a, d) {
			f.deserved[d] = unlisted
		}
	}
	return f
}
