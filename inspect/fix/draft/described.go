package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// describedAt returns the topmost workload of a described kind that is, or owns, an object. It may be nil.
func describedAt(c *cluster.Cluster, key cluster.Key) *custom.Object {
	for _, owner := range slices.Backward(c.OwnerChain(key)) {
		if o, ok := c.Get(owner).(*custom.Object); ok {
			return o
		}
	}
	return nil
}

// describedOwner is describedAt for a pod, which may be yet to be created.
func (d *Draft) describedOwner(m Member) *custom.Object {
	owner, _ := cluster.NamedOwner(m.Pod)
	return cmp.Or(describedAt(d.in.Cluster, m.Owner), describedAt(d.in.Cluster, owner))
}

// Editable reports whether what makes a described workload's pods was read. If not, it is as any unknown owner.
func Editable(c *simulation.Controllers, o *custom.Object) bool {
	plan := c.PlanFor(o)
	templates := append(lists.Map(plan.Pods, func(pods operators.Pods) *corev1.PodTemplateSpec { return pods.Template }), cluster.TemplatesOf(o)...)
	filled := func(t *corev1.PodTemplateSpec) bool { return len(t.Spec.Containers) > 0 }
	return o.MakesVolcanoJobs() || plan.Missing.Name == "" && (len(templates) == 0 || slices.ContainsFunc(templates, filled))
}

// EditWorkload changes a field of a described workload: in place if its operator acts on
// that, and else by a resubmission. what says it in words, for an owner above it that was not read.
func (d *Draft) EditWorkload(o *custom.Object, field custom.Field, what string, change func(operators.Editor) error) {
	e := d.open(cluster.KeyOf(o))
	if e == nil {
		return
	}
	if err := change(operators.EditorFor(d.in.Cluster, e.after.(*custom.Object))); err != nil {
		d.unreached = err
	}
	switch top := d.in.Cluster.TopOwner(o); {
	case top != e.key:
		d.ResubmitByHand(top, "", what)
		d.renew(e.key)
		d.restartPodsOf(e.key)
	case !slices.Contains(o.Description().Patchable, field), e.overStored(), addsToUnread(e):
		d.resubmit(e.key)
	}
}

// Resubmits reports whether the edits so far have an object deleted and created.
func (d *Draft) Resubmits(key cluster.Key) bool { return d.byKey[key] != nil && d.byKey[key].anew }

// refusalOfDescribed returns why the commands for a described workload must not be run, or nil.
func (e *edit) refusalOfDescribed(c *cluster.Cluster, after *custom.Object) error {
	if !e.anew && addsToUnread(e) {
		return fmt.Errorf("a patch of %s might replace annotations that were not read", e.key)
	}
	// JobSet's webhook refuses one whose claims exist and are bound. A dry run under another name would not show that.
	for claim := range c.Of(cluster.KindClaim).In(e.key.Namespace).All() {
		if e.anew && claim.GetLabels()[custom.JobSetLabel] == e.key.Name {
			return fmt.Errorf("%s cannot be created again beside its %s", e.key, cluster.KeyOf(claim))
		}
	}
	return NewlyRefused(c, e.before.(*custom.Object), after)
}

// NewlyRefused returns what an operator would refuse in a workload after an edit, and not before, or nil.
func NewlyRefused(c *cluster.Cluster, before, after *custom.Object) error {
	known := operators.PlanFor(c, before).Refusals
	for _, refusal := range operators.PlanFor(c, after).Refusals {
		if !slices.ContainsFunc(known, func(k *admission.Refusal) bool { return k.Rule == refusal.Rule && k.Field == refusal.Field }) {
			return admission.RefusedError{Refusal: refusal}
		}
	}
	return nil
}

// EditMinResources changes those that a described workload states. If it states none, its operator works them out.
func (d *Draft) EditMinResources(o *custom.Object, what string, change func(*corev1.ResourceList)) {
	key := cluster.KeyOf(o)
	if e := d.byKey[key]; e != nil && e.after != nil {
		o = e.after.(*custom.Object)
	}
	stated, _ := custom.Get[corev1.ResourceList](o, o.Description().MinResources)
	if edited := maps.Clone(stated); len(stated) > 0 {
		change(&edited)
		d.EditWorkload(o, custom.FieldMinResources, what, func(editor operators.Editor) error { return editor.SetMinResources(edited) })
	}
}

// editRole changes the template from which a described workload gets such a pod.
func (d *Draft) editRole(o *custom.Object, pod *cluster.Pod, what string, change TemplateEdit) {
	key := cluster.KeyOf(o)
	role, found := operators.RoleOf(o, pod)
	if found && !d.once(fmt.Sprint("edit ", key, role.At, role.Name, what)) {
		return
	}
	d.EditWorkload(o, custom.FieldTemplate, what, func(editor operators.Editor) error { return editor.EditTemplate(pod, change) })
	d.retemplated = lists.AppendNew(d.retemplated, key)
	if owner, _ := cluster.NamedOwner(pod); !found || owner != key {
		d.resubmit(key) // A Job or the like stands in between, and keeps its own template.
		return
	}
	e := d.byKey[key]
	if e.restartsPods(d.in.Cluster) {
		d.restartPodsOf(key)
		return
	}
	for _, sibling := range podsAmong(d.ownership.Owned(key)) {
		if its, _ := operators.RoleOf(o, sibling); sibling.Waiting() && its.At == role.At {
			e.outdated = lists.AppendNew(e.outdated, cluster.KeyOf(sibling))
		}
	}
}

// restartsPods reports whether the edit is of a described workload whose operator then replaces all its pods by itself.
func (e *edit) restartsPods(c *cluster.Cluster) bool {
	before, described := e.before.(*custom.Object)
	if !described {
		return false
	}
	restarts := operators.PlanFor(c, e.after.(*custom.Object)).Restarts
	return restarts != nil && restarts(before)
}

func podsAmong(objects []cluster.Object) (pods []*cluster.Pod) {
	for _, o := range objects {
		if pod, ok := o.(*cluster.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Suspend has the operator of a described workload stop its pods. It can be resumed, so it keeps its claims.
func (d *Draft) Suspend(key cluster.Key) {
	e := d.open(key)
	if e == nil {
		return
	}
	if err := operators.EditorFor(d.in.Cluster, e.after.(*custom.Object)).Suspend(); err != nil {
		d.unreached = err
	}
	e.implied = true
	for _, pod := range lists.Filter(podsAmong(d.ownership.Dependents(key)), (*cluster.Pod).Active) {
		d.Vanish(cluster.KeyOf(pod))
	}
	// An operator that does not suspend its Jobs or its RayCluster deletes them, with all that they own.
	if held := d.controllers.PlanFor(e.after.(*custom.Object)).Held; held == nil || len(held.Children) == 0 {
		for _, o := range d.ownership.Owned(key) {
			if child := cluster.KeyOf(o); cluster.IsWorkload(o) && child.Kind != cluster.KindPod && child.Kind != cluster.KindPodGroup {
				d.Vanish(child)
				d.byKey[child].cascades = true
				e.spared = append(e.spared, d.ownedByDescribed(child).kept...)
			}
		}
	}
	d.steps = append(d.steps, func(s *script) {
		s.checkProgress(key)
		s.disown(deleting, e.spared)
		s.run(deleting, "patch", s.target(key), s.patchInPlace(e).flags())
	})
}

// responses returns what operators do about the edits, for the stored workloads that these are to get going.
func (d *Draft) responses(edited cluster.Input) (changes []simulation.Change, err error) {
	for _, key := range d.concerned() {
		// An operator goes on trying to create what was refused, for a queue, a class or a rule of its namespace.
		bearsOnIt := func(e *edit) bool {
			return e.key.Namespace == key.Namespace || e.key.Namespace == "" && e.key.Kind != cluster.KindNode
		}
		_, described := edited.Cluster.Get(key).(*custom.Object)
		if !described || d.IsManifest(key) || d.Resubmits(key) || !slices.ContainsFunc(d.edits, bearsOnIt) {
			continue
		}
		response, err := d.controllers.Response(edited, key)
		if err != nil {
			return nil, err
		}
		changes = append(changes, response...)
	}
	return changes, nil
}

// ownedByDescribed says what becomes of all that a described workload owns. Its operator makes
// everything again, but a claim would come back empty.
func (d *Draft) ownedByDescribed(key cluster.Key) (own owned) {
	for _, o := range d.ownership.Dependents(key) {
		owner, _ := cluster.NamedOwner(o)
		pod, ofPod := d.in.Cluster.Get(owner).(*cluster.Pod)
		if cluster.KindOf(o) == cluster.KindClaim && (!ofPod || !isRemade(o, pod.API())) {
			own.kept = append(own.kept, cluster.KeyOf(o))
		} else {
			own.remade = append(own.remade, cluster.KeyOf(o))
		}
	}
	return own
}
