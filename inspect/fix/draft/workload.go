package draft

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Member is a pod, which may be yet to be created, and its top owner.
type Member struct {
	Pod   *cluster.Pod
	Owner cluster.Key
}

// A TemplateEdit changes a template, or a pod seen as one. It may be made twice.
type TemplateEdit func(*corev1.PodTemplateSpec)

// EditPods changes pods where that lasts: in their top owners. what says it in
// words, for an owner whose fields are not known.
func (d *Draft) EditPods(members []Member, what string, change TemplateEdit) {
	for _, m := range members {
		switch key, described := cluster.KeyOf(m.Pod), d.describedOwner(m); {
		case described != nil && described.MakesVolcanoJobs():
			run, _ := cluster.NamedOwner(m.Pod)
			if run == cluster.KeyOf(described) { // Its Job is yet to be made.
				run.Kind, run.Name = cluster.KindVolcanoJob, m.Pod.Annotations[vcbatch.JobNameKey]
			}
			d.ResubmitJob(run, func(job *vcbatch.Job) {
				if template := templateFor(m.Pod, job); template != nil {
					change(template)
				}
			})
		case described != nil && Editable(d.controllers, described):
			d.editRole(described, m.Pod, what, change)
		case described == nil && simulation.Modelled(d.in.Cluster, m.Owner) && d.in.Cluster.Get(m.Owner) != nil:
			d.editTemplate(m, change)
		case m.Owner == key:
			d.editBarePod(key, change)
		default:
			d.ResubmitByHand(m.Owner, m.Pod.Group(), what)
			d.renew(key)
			d.editPod(key, change)
		}
	}
}

// editTemplate changes the template of a pod, and has its owner make the pod anew.
func (d *Draft) editTemplate(m Member, change TemplateEdit) {
	d.checkReach(m, change)
	Edit(d, m.Owner, func(owner cluster.Object) {
		if template := templateFor(m.Pod, owner); template != nil {
			change(template)
		}
	})
	d.retemplated = lists.AppendNew(d.retemplated, m.Owner)
	switch m.Owner.Kind {
	case cluster.KindDeployment:
		d.restartPodsOf(m.Owner)
		// Without its ReplicaSets no rollout can be played, so the pod stands for its successor.
		set, _ := cluster.NamedOwner(m.Pod)
		if d.in.Cluster.Get(set) == nil || d.in.Cluster.TopOwner(m.Pod) != m.Owner {
			d.editImplied(cluster.KeyOf(m.Pod), change)
		}
	case cluster.KindStatefulSet:
		d.restartPodsOf(m.Owner)
		d.replacePod(cluster.KeyOf(m.Pod), change)
	case cluster.KindReplicaSet:
		d.replacePod(cluster.KeyOf(m.Pod), change)
	default:
		d.resubmit(m.Owner)
	}
}

// Annotate sets an annotation of an owner, which need not have been read.
func (d *Draft) Annotate(owner cluster.Key, key, value string) {
	if !simulation.Modelled(d.in.Cluster, owner) || d.in.Cluster.Get(owner) == nil {
		d.ByHand(fmt.Sprintf("In %s: set the annotation %s to %q.", owner, key, value))
		return
	}
	Edit(d, owner, func(o cluster.Object) { o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{key: value})) })
}

// IsManifest reports whether an object is yet to be submitted, so that any of its fields can change.
func (d *Draft) IsManifest(key cluster.Key) bool { return d.isManifest(d.in.Cluster.Get(key)) }

// EditInPlace changes the pods themselves, whatever owns them, in what the API
// server lets change.
func (d *Draft) EditInPlace(members []Member, change TemplateEdit) {
	for _, m := range members {
		d.editPod(cluster.KeyOf(m.Pod), change)
	}
}

func (d *Draft) editPod(key cluster.Key, change TemplateEdit) {
	Edit(d, key, func(pod *corev1.Pod) {
		template := corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
		change(&template)
		pod.ObjectMeta, pod.Spec = template.ObjectMeta, template.Spec
	})
}

// editImplied changes a pod as its owner's edit will, and reports whether there is such a pod.
func (d *Draft) editImplied(key cluster.Key, change TemplateEdit) bool {
	e := d.open(key)
	if e != nil {
		d.editPod(key, change)
		e.implied = true
	}
	return e != nil
}

// replacePod deletes a waiting pod whose owner would not replace it unasked.
func (d *Draft) replacePod(key cluster.Key, change TemplateEdit) {
	if !d.editImplied(key, change) || d.isManifest(d.in.Cluster.Get(d.in.Cluster.TopOwner(d.in.Cluster.Get(key)))) {
		return
	}
	d.replaced = append(d.replaced, key)
	if len(d.replaced) > 1 {
		return
	}
	d.steps = append(d.steps, func(s *script) {
		for _, key := range d.replaced {
			if o := d.in.Cluster.Get(key); simulation.Served(o) {
				s.checkThat(key, noFurther(o))
			}
		}
		// A rolling update may have been quicker.
		s.run(deleting, "delete", s.target(d.replaced...), flags("--ignore-not-found"))
	})
}

func (d *Draft) editBarePod(key cluster.Key, change TemplateEdit) {
	d.editPod(key, change)
	e := d.open(key)
	if e == nil || !needsNewPod(e) {
		return
	}
	// The PodGroup that was made for the pod goes with it, and none is made for a pod that names one.
	group := d.in.Cluster.PodGroups().Get(key.Namespace, e.after.GetAnnotations()[cluster.GroupAnnotation])
	if group != nil && IsAutomatic(group.Name) && d.in.Cluster.TopOwner(group) == key {
		delete(e.after.GetAnnotations(), cluster.GroupAnnotation)
		e.anew = true
	}
}

// needsNewPod reports whether e changes more of a pod than the API server lets
// change: no edit here takes a toleration away, or adds a gate.
func needsNewPod(e *edit) bool {
	before, isPod := e.before.(*corev1.Pod)
	if !isPod {
		return false
	}
	was, is := before.Spec, e.after.(*corev1.Pod).Spec
	was.SchedulingGates, was.Tolerations = is.SchedulingGates, is.Tolerations
	return !reflect.DeepEqual(was, is)
}

// resubmit has a workload deleted and created.
func (d *Draft) resubmit(key cluster.Key) {
	if e := d.open(key); e != nil && !e.inManifest {
		e.anew = true
		d.restartPodsOf(key)
	}
}

func (d *Draft) restartPodsOf(owner cluster.Key) {
	if d.once("restart " + owner.String()) {
		for _, o := range d.ownership.Dependents(owner) {
			d.countRestart(o)
		}
	}
}

func (d *Draft) countRestart(o cluster.Object) {
	if pod, ok := o.(*cluster.Pod); ok && pod.Node != "" && !pod.Finished() {
		d.restarted[cluster.KeyOf(pod)] = true
	}
}

// ResubmitByHand tells a person to change an owner whose fields are not known.
// Its operator is taken to make the same PodGroup and pods again.
func (d *Draft) ResubmitByHand(owner cluster.Key, group, what string) {
	d.ByHand(fmt.Sprintf("In %s: %s, and submit it again.", owner, what))
	if group == "" || !d.once("renew "+group) {
		return
	}
	key := cluster.Key{Kind: cluster.KindPodGroup, Namespace: owner.Namespace, Name: group}
	if o := d.in.Cluster.Get(key); o != nil && len(o.GetOwnerReferences()) > 0 {
		d.renew(key)
	}
	for pod := range d.in.Cluster.Pods().In(owner.Namespace).All() {
		if pod.Group() == group && pod.Active() && len(pod.OwnerReferences) > 0 {
			d.renew(cluster.KeyOf(pod))
			d.countRestart(pod)
		}
	}
}

func (d *Draft) renew(key cluster.Key) {
	if e := d.open(key); e != nil {
		e.anew, e.implied = true, true
	}
}

// templateFor returns the template from which an owner makes such a pod, or nil.
func templateFor(pod *cluster.Pod, owner cluster.Object) *corev1.PodTemplateSpec {
	job, hasTasks := owner.(*vcbatch.Job)
	for i, template := range cluster.TemplatesOf(owner) {
		if !hasTasks || cluster.TaskName(job, i) == pod.Role() {
			return template
		}
	}
	return nil
}
