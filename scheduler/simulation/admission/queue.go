package admission

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// queue follows Volcano's pkg/webhooks/admission/queues/validate. before is nil
// for a new queue.
func (r review) queue(c *cluster.Cluster, before, after *vcscheduling.Queue) {
	name, spec := after.Name, r.in("spec")
	if state := after.Status.State; state != "" && state != vcscheduling.QueueStateOpen && state != vcscheduling.QueueStateClosed {
		r.in("status.state").refuse(QueueState, name, "queue %s is %s, and cannot be edited in that state", name, state)
	}
	r.queueValues(after)
	spec.in("guarantee").within(QueueAmounts, after.Spec.Guarantee.Resource, after.Spec.Deserved,
		"queue %[4]s is guaranteed more %[3]s than it deserves: %[1]s against %[2]s", name)
	spec.in("deserved").within(QueueAmounts, limitedBy(after.Spec.Capability, after.Spec.Deserved), after.Spec.Capability,
		"queue %[4]s deserves more %[3]s than its capability: %[1]s against %[2]s", name)
	r.in("metadata.annotations").hierarchy(c, after)

	amounts := func(q *vcscheduling.Queue) []corev1.ResourceList {
		return []corev1.ResourceList{q.Spec.Capability, q.Spec.Deserved, q.Spec.Guarantee.Resource}
	}
	moved := before == nil || cluster.ParentOf(before) != cluster.ParentOf(after)
	resized := before != nil && !equality.Semantic.DeepEqual(amounts(before), amounts(after))
	switch {
	case name == cluster.RootQueue && resized:
		spec.refuse(QueueProtected, name, "the amounts of the queue root cannot be edited")
	case name != cluster.RootQueue && (moved || resized):
		if moved {
			spec.in("parent").parent(c, after)
		}
		spec.tree(c.Apply(cluster.Delta{Put: []cluster.Object{after}}), after)
	}
}

// queueValues reviews each field by itself.
func (r review) queueValues(queue *vcscheduling.Queue) {
	r.name("metadata.name", queue.Name)
	r, spec := r.in("spec"), &queue.Spec
	r.between("weight", spec.Weight, 1, math.MaxUint16)
	r.atLeast("priority", spec.Priority, 0)
	r.oneOf("dequeueStrategy", string(spec.DequeueStrategy), "fifo", "traverse")
	amounts := func(field string, list corev1.ResourceList) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			if amount := list[name]; (IsExtended(name) || name == corev1.ResourcePods) && amount.MilliValue()%1000 != 0 {
				r.in(field).refuseAmount(WholeUnits, name, amount, resource.MustParse("1"), "its %[4]s has %[1]s %[3]s, which is not a whole number", field)
			}
		}
	}
	amounts("capability", spec.Capability)
	amounts("deserved", spec.Deserved)
	amounts("guarantee", spec.Guarantee.Resource)
}

// parent reviews the queue that another is put under.
func (r review) parent(c *cluster.Cluster, queue *vcscheduling.Queue) {
	const maxDepth = 5
	name := cluster.ParentOf(queue)
	above := belowRoot(c.QueueChain(name))
	switch {
	case name == queue.Name:
		r.refuse(QueueParent, name, "queue %s is its own parent", name)
	case len(above) == 0:
	case len(above) >= maxDepth:
		r.refuseCount(QueueParent, name, int32(len(above)+1), maxDepth, "queue %[3]s would be %[1]d levels below root, more than %[2]d", queue.Name)
	case !above[0].Status.Allocated.Pods().IsZero() && len(c.ChildQueues(name)) == 0:
		r.refuse(QueueParent, name, "queue %s has pods, so it cannot become a parent", name)
	}
}

func belowRoot(chain []*vcscheduling.Queue) []*vcscheduling.Queue {
	return slices.DeleteFunc(chain, func(q *vcscheduling.Queue) bool { return q.Name == cluster.RootQueue })
}

// tree holds a queue to its parent, and its children to it. Root binds nobody.
func (r review) tree(c *cluster.Cluster, queue *vcscheduling.Queue) {
	if name := cluster.ParentOf(queue); name != cluster.RootQueue {
		parent := c.Queues().Get("", name)
		if parent == nil {
			r.in("parent").refuse(QueueParent, name, "the parent of queue %s, %s, does not exist", queue.Name, name)
			return
		}
		r.shares(c, parent)
	}
	for other := range c.Queues().All() {
		for _, ancestor := range belowRoot(c.QueueChain(other.Name)[1:]) {
			if other != queue && ancestor != queue {
				continue
			}
			capability := maps.Clone(ancestor.Spec.Capability)
			maps.DeleteFunc(capability, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.Sign() <= 0 })
			r.in("capability").within(QueueAboveTree, limitedBy(capability, other.Spec.Capability), capability,
				"queue %[4]s has a higher capability of %[3]s than %[5]s above it: %[1]s against %[2]s", other.Name, ancestor.Name)
		}
	}
	r.shares(c, queue)
}

// shares requires a parent to cover what its children are guaranteed and deserve.
func (r review) shares(c *cluster.Cluster, parent *vcscheduling.Queue) {
	guaranteed, deserved := corev1.ResourceList{}, corev1.ResourceList{}
	for _, child := range c.ChildQueues(parent.Name) {
		cluster.AddTo(guaranteed, child.Spec.Guarantee.Resource, 1)
		cluster.AddTo(deserved, child.Spec.Deserved, 1)
	}
	r.in("guarantee").within(QueueAboveTree, guaranteed, parent.Spec.Guarantee.Resource,
		"the children of queue %[4]s are guaranteed more %[3]s than it is: %[1]s against %[2]s", parent.Name)
	r.in("deserved").within(QueueAboveTree, deserved, parent.Spec.Deserved,
		"the children of queue %[4]s deserve more %[3]s than it does: %[1]s against %[2]s", parent.Name)
}

// hierarchy reviews the annotations that place a queue in drf's tree.
func (r review) hierarchy(c *cluster.Cluster, queue *vcscheduling.Queue) {
	path, weights := queue.Annotations[vcscheduling.KubeHierarchyAnnotationKey], queue.Annotations[vcscheduling.KubeHierarchyWeightAnnotationKey]
	if path == "" && weights == "" {
		return
	}
	positive := func(weight string) bool {
		value, err := strconv.ParseFloat(weight, 64)
		return err == nil && value > 0
	}
	if all := strings.Split(weights, "/"); len(all) != strings.Count(path, "/")+1 || len(lists.Filter(all, positive)) < len(all) {
		r.refuse(QueueHierarchy, queue.Name, "queue %s needs one positive weight for each step of its hierarchy %q, and has %q", queue.Name, path, weights)
	}
	for other := range c.Queues().All() {
		if other.Name != queue.Name && strings.HasPrefix(other.Annotations[vcscheduling.KubeHierarchyAnnotationKey], path+"/") {
			r.refuse(QueueHierarchy, other.Name, "queue %s lies below the hierarchy %q of queue %s", other.Name, path, queue.Name)
		}
	}
}

func (r review) queueDeletion(c *cluster.Cluster, name string) {
	r = r.in("metadata.name")
	switch children := c.ChildQueues(name); {
	case name == cluster.RootQueue || name == cluster.DefaultQueue:
		r.refuse(QueueProtected, name, "the queue %s cannot be deleted", name)
	case len(children) > 0:
		r.refuse(QueueProtected, name, "queue %s cannot be deleted while it is the parent of %s", name, queueNames(children))
	}
}

// within refuses each resource of which list has more than bound. What bound
// does not name, it has none of.
func (r review) within(rule Rule, list, bound corev1.ResourceList, format string, args ...any) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if amount := list[name]; amount.Cmp(bound[name]) > 0 {
			r.refuseAmount(rule, name, amount, bound[name], format, args...)
		}
	}
}

// limitedBy returns the entries of list that limits names.
func limitedBy(limits, list corev1.ResourceList) corev1.ResourceList {
	limited := corev1.ResourceList{}
	for name := range limits {
		limited[name] = list[name]
	}
	return limited
}
