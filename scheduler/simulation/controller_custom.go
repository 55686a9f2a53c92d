package simulation

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// A turn is one look of an operator at a workload of a described kind.
type turn struct {
	*scope
	o    *custom.Object
	key  cluster.Key
	plan operators.Plan
	// changed is set if the operator has yet to act on an edit. Otherwise what exists stays
	// as it is: where that differs from the plan, the real operator is of another release.
	changed bool
}

// syncCustom plays the operator of a described kind.
func (s *scope) syncCustom(o *custom.Object) {
	key := cluster.KeyOf(o)
	if o.DeletionTimestamp != nil || o.Ended() || o.ManagedElsewhere() || s.Get(key) != cluster.Object(o) || s.pastLimit(o) {
		return
	}
	before := s.lastSynced(o)
	s.resumed[key] = cluster.Edited(o) || o.Suspended() != o.Passes(o.Description().Held)
	t := turn{scope: s, o: o, key: key, plan: s.planFor(o), changed: s.resumed[key] || before != o}
	// What was stored in spite of a rule has an operator that lacks the rule.
	if len(t.plan.Refusals) > 0 && (!Served(o) || before != o && len(s.planFor(before).Refusals) == 0) {
		return
	}
	switch {
	case o.Suspended() && !t.changed:
		return
	case o.Suspended():
		t.hold()
	case before != o && t.plan.Restarts != nil && t.plan.Restarts(before):
		t.removePodsOf(key)
	}
	if t.changed && !t.plan.KeepsSurplus {
		t.dropSurplusPods()
		t.dropSurplusChildren()
	}
	if t.plan.Group != nil {
		if group := t.syncGroup(); group == nil || o.Description().PodsWaitForAdmission && cluster.Unadmitted(group) {
			return
		}
	}
	if missing := t.missingPods(); len(missing) > 0 {
		t.excuse()
		s.createPods(o, s.pods[key], missing)
	}
	for _, child := range t.plan.Children {
		t.syncChild(child)
	}
}

// lastSynced returns o as it was at its operator's last turn, or o if it is new.
func (c *pass) lastSynced(o *custom.Object) *custom.Object {
	key := cluster.KeyOf(o)
	before := c.synced[key]
	if c.synced[key] = o; before == nil && c.first && c.unedited != nil {
		before, _ = c.unedited.Get(key).(*custom.Object)
	}
	if before == nil {
		return o
	}
	return before
}

// hold takes away what suspension does, and leaves the plan of what stays.
func (t *turn) hold() {
	held := ptr.Deref(t.plan.Held, operators.Plan{})
	if t.plan.Group != nil && held.Group == nil {
		t.remove(cluster.Key{Kind: cluster.KindPodGroup, Namespace: t.namespace, Name: t.plan.Group.Name})
	}
	t.removePodsOf(t.key)
	t.plan = held
}

// excuse notes that what the workload lacks is due to the edit being tried, if its operator had kept up until then.
func (t *turn) excuse() {
	if t.unedited == nil || !t.observed(t.o, t.pods[t.key]) {
		return
	}
	if t.stalledBefore == nil {
		in, m := t.input, t.clone()
		in.Cluster, m.unedited, m.transitions = t.unedited, nil, nil
		clear(m.stalled)
		clear(m.synced)
		first := m.pass(in)
		first.first = true
		first.reconcileIn(t.namespace)
		t.stalledBefore = m.stalled
	}
	t.resumed[t.key] = !t.stalledBefore[t.key]
}

// creates reports whether the operator would now make something that the workload lacks.
func (t *turn) creates() bool {
	if t.excuse(); t.observed(t.o, t.pods[t.key]) {
		t.stalled[t.key] = true
	}
	return !t.stalled[t.key]
}

// syncGroup returns the workload's PodGroup, which it creates or updates if the operator would.
func (t *turn) syncGroup() *vcscheduling.PodGroup {
	group := t.podGroup(t.namespace, t.plan.Group.Name)
	if group == nil {
		return t.createGroup(t.o, t.plan.Group)
	}
	if updated := *group; t.changed {
		if t.plan.Follow(&updated.Spec); !equality.Semantic.DeepEqual(updated.Spec, group.Spec) {
			t.put(&updated)
			return &updated
		}
	}
	return group
}

func (t *turn) createGroup(owner cluster.Object, group *vcscheduling.PodGroup) *vcscheduling.PodGroup {
	queue := t.evidence.GroupQueue(t.Base, t.namespace, group.Spec.Queue)
	if len(admission.GroupRefusals(t.Base, queue)) > 0 || !t.creates() {
		return nil
	}
	// An operator that keeps the queue in step undoes the webhook's choice.
	if !slices.Contains(t.plan.Follows, custom.FieldQueue) {
		group.Spec.Queue = queue
	}
	t.adopt(owner, group)
	group.Status.Phase = vcscheduling.PodGroupPending
	t.put(group)
	return group
}

// adopt gives what an operator makes the metadata that it has once created.
func (c *pass) adopt(owner, made cluster.Object) {
	meta := c.ownedMeta(owner, cluster.KindOf(made), made.GetName())
	meta.Labels, meta.Annotations = made.GetLabels(), made.GetAnnotations()
	*made.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = meta
}
