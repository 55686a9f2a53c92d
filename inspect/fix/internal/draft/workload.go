package draft

import (
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/controllers"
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
		switch d.in.Cluster.Get(m.Owner).(type) {
		case *vcbatch.Job:
			d.ResubmitJob(m.Owner, func(job *vcbatch.Job) {
				for i := range job.Spec.Tasks {
					if controllers.TaskName(job, i) == m.Pod.Role() {
						change(&job.Spec.Tasks[i].Template)
					}
				}
			})
		case *batchv1.Job:
			Edit(d, m.Owner, func(job *batchv1.Job) { change(&job.Spec.Template) })
			d.resubmit(m.Owner)
		case *appsv1.Deployment:
			d.editDeployment(m, change)
		case *appsv1.StatefulSet:
			Edit(d, m.Owner, func(set *appsv1.StatefulSet) { change(&set.Spec.Template) })
			d.replacePod(m.Pod, change)
			d.restartPodsOf(m.Owner)
		case *appsv1.ReplicaSet:
			Edit(d, m.Owner, func(set *appsv1.ReplicaSet) { change(&set.Spec.Template) })
			d.replacePod(m.Pod, change)
		default:
			if m.Owner == cluster.KeyOf(m.Pod) {
				d.editBarePod(m.Owner, change)
				continue
			}
			d.ResubmitByHand(m.Owner, m.Pod.Group(), what)
			d.renew(cluster.KeyOf(m.Pod))
			d.editPod(cluster.KeyOf(m.Pod), change)
		}
	}
}

func (d *Draft) editPod(key cluster.Key, change TemplateEdit) {
	Edit(d, key, func(pod *corev1.Pod) {
		template := corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
		change(&template)
		pod.ObjectMeta, pod.Spec = template.ObjectMeta, template.Spec
	})
}

func (d *Draft) editDeployment(m Member, change TemplateEdit) {
	Edit(d, m.Owner, func(deployment *appsv1.Deployment) { change(&deployment.Spec.Template) })
	d.restartPodsOf(m.Owner)
	// Without its ReplicaSets no rollout can be played, so the pod stands for its successor.
	if pod := d.in.Cluster.Get(cluster.KeyOf(m.Pod)); pod != nil && controllers.TopOwner(d.in.Cluster, pod) != m.Owner {
		d.editPod(cluster.KeyOf(pod), change)
		d.byKey[cluster.KeyOf(pod)].implied = true
	}
}

// replacePod deletes a pod whose owner would not replace it unasked.
func (d *Draft) replacePod(pod *cluster.Pod, change TemplateEdit) {
	key := cluster.KeyOf(pod)
	if e := d.open(key); e != nil {
		d.editPod(key, change)
		e.implied = true
		d.replaced = append(d.replaced, key)
	}
}

func (d *Draft) editBarePod(key cluster.Key, change TemplateEdit) {
	d.editPod(key, change)
	e := d.open(key)
	if e == nil || !needsNewPod(e) {
		return
	}
	// A PodGroup that the pod owns goes with it, and none is made for a pod that names one.
	group := d.in.Cluster.PodGroups().Get(key.Namespace, e.after.GetAnnotations()[cluster.GroupAnnotation])
	if group != nil && controllers.TopOwner(d.in.Cluster, group) == key {
		delete(e.after.GetAnnotations(), cluster.GroupAnnotation)
		e.anew = true
	}
}

// needsNewPod reports whether e changes more of a pod than the API server lets change.
func needsNewPod(e *edit) bool {
	before, isPod := e.before.(*corev1.Pod)
	if !isPod {
		return false
	}
	was, is := before.Spec, e.after.(*corev1.Pod).Spec
	was.SchedulingGates = is.SchedulingGates
	return !reflect.DeepEqual(was, is)
}

// ResubmitJob changes fields of a Volcano Job that its webhook holds fixed.
func (d *Draft) ResubmitJob(key cluster.Key, change func(*vcbatch.Job)) {
	Edit(d, key, change)
	d.resubmit(key)
}

// generatedLabels tie a batch Job's template to the Job's UID.
var generatedLabels = []string{"controller-uid", batchv1.ControllerUidLabel}

// resubmit has a Job deleted and created, less what its controller filled in.
func (d *Draft) resubmit(key cluster.Key) {
	e := d.open(key)
	if e == nil || e.anew {
		return
	}
	e.anew = true
	d.restartPodsOf(key)
	switch job := e.after.(type) {
	case *vcbatch.Job:
		for i := range job.Spec.Volumes {
			if job.Spec.Volumes[i].VolumeClaim != nil {
				job.Spec.Volumes[i].VolumeClaimName = ""
			}
		}
	case *batchv1.Job:
		if !ptr.Deref(job.Spec.ManualSelector, false) {
			job.Spec.Selector = nil
			for _, label := range generatedLabels {
				delete(job.Spec.Template.Labels, label)
			}
		}
	}
}

func (d *Draft) restartPodsOf(owner cluster.Key) {
	if !d.once("restart " + owner.String()) {
		return
	}
	for _, o := range controllers.Dependents(d.in.Cluster, owner) {
		d.countRestart(o)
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
		if pod.Group() == group && !pod.Finished() && pod.DeletionTimestamp == nil && len(pod.OwnerReferences) > 0 {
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

// Keeper says what has the last word on a PodGroup's spec.
type Keeper uint8

// The keepers.
const (
	// Nobody undoes a patch of the PodGroup.
	Nobody Keeper = iota
	// PodGroupController made it for pods without one, and leaves it alone since.
	PodGroupController
	// VolcanoJob has it follow the Job.
	VolcanoJob
	// Operator is any other owner, which is taken to undo a patch.
	Operator
)

// KeeperOf returns what keeps a PodGroup whose top owner is given.
func KeeperOf(c *cluster.Cluster, group *vcscheduling.PodGroup, top cluster.Key) Keeper {
	switch {
	case top.Kind == cluster.KindVolcanoJob && c.Get(top) != nil:
		return VolcanoJob
	case len(group.OwnerReferences) == 0:
		return Nobody
	case strings.HasPrefix(group.Name, vcbatch.PodgroupNamePrefix):
		return PodGroupController
	}
	return Operator
}
