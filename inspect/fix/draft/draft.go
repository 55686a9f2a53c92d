// Package draft collects edits to a cluster, and gives them in two forms: as
// the changes that a simulation takes, and as the commands that a person runs.
package draft

import (
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Draft is a cluster with edits. The cluster itself never changes.
type Draft struct {
	in          cluster.Input
	ownership   *simulation.Ownership
	controllers *simulation.Controllers
	edits       []*edit
	byKey       map[cluster.Key]*edit
	// byHand holds what no command can do, and steps what no edit gives by itself.
	byHand []string
	steps  []step
	// replaced holds the pods to delete once their owners are patched.
	replaced []cluster.Key
	// config is the edit of the scheduler's ConfigMap, and configIsCut set if
	// that holds more than a command may print.
	config      *edit
	configIsCut bool
	// retemplated holds the owners whose templates an edit was meant to change.
	retemplated []cluster.Key
	// unreached is set if such an edit is about what admission added to the pods, or a kind has no field for one.
	unreached error
	// served holds the owners that the edits are for, and assumed what admission is taken to do to their pods.
	served  []cluster.Key
	assumed TemplateEdit
	// groupOf holds a PodGroup of each owner that is deleted or scaled down.
	groupOf map[cluster.Key]cluster.Key
	done    map[string]bool
	// restarted holds the running pods that the edits stop and start again.
	restarted map[cluster.Key]bool
}

// An edit is one object's fate. Pods are held as *corev1.Pod.
type edit struct {
	key cluster.Key
	// before is nil for an object that is created, after for one that is deleted.
	before, after cluster.Object
	// anew is set if the object is deleted and created, rather than patched.
	anew bool
	// implied is set if the edit follows from another's command, or from a step.
	implied bool
	// cascades is set if such an edit deletes an object that may own what was not read.
	cascades bool
	// inManifest is set if the object is yet to be submitted, and so gets no command.
	inManifest bool
	// outdated holds the waiting pods to delete after a patch, which their operator then makes anew.
	outdated []cluster.Key
	// spared holds the claims of the workloads that the operator deletes on suspension.
	spared []cluster.Key
}

// A verb is the way in which an edit is made.
type verb uint8

// The verbs, in the order of their commands. A resubmission is tried before
// anything is removed.
const (
	create verb = iota
	update
	resubmit
	remove
	verbs
)

func (e *edit) verb() verb {
	switch {
	case e.after == nil:
		return remove
	case e.before == nil:
		return create
	case e.anew || needsNewPod(e):
		return resubmit
	}
	return update
}

// New returns a draft without edits. ownership is that of the input's cluster.
func New(in cluster.Input, ownership *simulation.Ownership) *Draft {
	return &Draft{
		in: in, ownership: ownership, controllers: simulation.NewControllers(in),
		byKey: map[cluster.Key]*edit{}, groupOf: map[cluster.Key]cluster.Key{},
		done: map[string]bool{}, restarted: map[cluster.Key]bool{},
	}
}

// once reports whether this is the first call with id.
func (d *Draft) once(id string) bool {
	done := d.done[id]
	d.done[id] = true
	return !done
}

// open returns the edit of an object, or nil if there is none to change.
func (d *Draft) open(key cluster.Key) *edit {
	if e := d.byKey[key]; e != nil {
		if e.after == nil {
			return nil
		}
		return e
	}
	before := d.in.Cluster.Get(key)
	if pod, ok := before.(*cluster.Pod); ok {
		before = pod.API()
	}
	if _, copyable := before.(runtime.Object); !copyable {
		return nil
	}
	return d.add(&edit{key: key, before: before, after: copyOf(before)})
}

func (d *Draft) add(e *edit) *edit {
	e.inManifest = d.isManifest(d.in.Cluster.Get(e.key))
	if known := d.byKey[e.key]; known != nil {
		*known = *e
		return known
	}
	d.byKey[e.key], d.edits = e, append(d.edits, e)
	return e
}

// Edit lets change patch an object in place, if it exists.
func Edit[T cluster.Object](d *Draft, key cluster.Key, change func(T)) {
	if e := d.open(key); e != nil {
		if o, ok := e.after.(T); ok {
			change(o)
		}
	}
}

// Create adds an object, of which it keeps a copy.
func (d *Draft) Create(o cluster.Object) { d.add(&edit{key: cluster.KeyOf(o), after: copyOf(o)}) }

func copyOf(o cluster.Object) cluster.Object {
	return o.(runtime.Object).DeepCopyObject().(cluster.Object)
}

// Provide adds or replaces objects that no command creates, such as nodes. what tells a
// person to.
func (d *Draft) Provide(what string, objects ...cluster.Object) {
	d.ByHand(what)
	for _, o := range objects {
		d.add(&edit{key: cluster.KeyOf(o), before: d.in.Cluster.Get(cluster.KeyOf(o)), after: copyOf(o), implied: true})
	}
}

// Remove stops the pods of an owner, which need not have been read. A [Scalable] one
// is scaled to zero, and any other is deleted with all that it owns. parts are pods
// and PodGroups that go even where the references between them were not read.
func (d *Draft) Remove(owner cluster.Key, parts []cluster.Key) {
	if Scalable(owner.Kind) {
		d.scaleDown(owner, parts)
		return
	}
	d.takeParts(owner, parts)
	d.add(&edit{key: owner, before: d.in.Cluster.Get(owner)})
}

func (d *Draft) takeParts(owner cluster.Key, parts []cluster.Key) {
	d.Vanish(parts...)
	if at := slices.IndexFunc(parts, func(key cluster.Key) bool { return key.Kind == cluster.KindPodGroup }); at >= 0 {
		d.groupOf[owner] = parts[at]
	}
}

// Vanish removes objects that go without a command of their own.
func (d *Draft) Vanish(keys ...cluster.Key) {
	for _, key := range keys {
		d.add(&edit{key: key, before: d.in.Cluster.Get(key), implied: true})
	}
}

// Result returns the edited input, and the changes that make it. They include
// what deletions take with them and what quotas then count, so that a reader
// need play no controller.
func (d *Draft) Result() (cluster.Input, []simulation.Change, error) {
	changes, err := d.changes()
	if err != nil {
		return cluster.Input{}, nil, err
	}
	edited, err := simulation.Apply(d.in, changes...)
	if err != nil {
		return cluster.Input{}, nil, err
	}
	for _, consequences := range []func(cluster.Input) ([]simulation.Change, error){d.carried, d.responses} {
		further, err := consequences(edited)
		if err == nil && len(further) > 0 {
			changes = append(changes, further...)
			edited, err = simulation.Apply(edited, further...)
		}
		if err != nil {
			return cluster.Input{}, nil, err
		}
	}
	for quota := range edited.Cluster.ResourceQuotas().All() {
		before := d.in.Cluster.ResourceQuotas().Get(quota.Namespace, quota.Name)
		if before == nil || before == quota || equality.Semantic.DeepEqual(before.Status.Used, quota.Status.Used) {
			continue
		}
		recounted := *before
		recounted.Status.Used = quota.Status.Used
		change, err := simulation.Patch(before, &recounted)
		if err != nil {
			return cluster.Input{}, nil, err
		}
		changes = append(changes, change)
	}
	return edited, changes, nil
}

func (d *Draft) changes() ([]simulation.Change, error) {
	changes := lists.Map(d.objects(d.kept()), simulation.Disown)
	gone := map[cluster.Key]bool{}
	for _, o := range d.gone() {
		if key := cluster.KeyOf(o); !gone[key] {
			gone[key], changes = true, append(changes, simulation.Delete(o))
		}
	}
	var errs []error
	for _, e := range d.edits {
		var change simulation.Change
		var err error
		switch {
		case e.after == nil, gone[e.key] && !e.anew:
			continue
		case e.before == nil, e.anew:
			change, err = simulation.Create(cluster.Trim(d.fresh(d.readmitted(e))))
		case cluster.Implied(e.before): // No file holds it, so there is nothing to patch.
			change, err = simulation.Create(cluster.Trim(e.after))
		default:
			change, err = simulation.Patch(cluster.Trim(e.before), cluster.Trim(d.readmitted(e)))
		}
		errs = append(errs, err)
		if string(change.Patch) != "{}" {
			changes = append(changes, change)
		}
	}
	return changes, errors.Join(errs...)
}

// objects returns those that were read.
func (d *Draft) objects(keys []cluster.Key) []cluster.Object {
	return lists.Filter(lists.Map(keys, d.in.Cluster.Get), func(o cluster.Object) bool { return o != nil })
}

// fresh returns o as it is on being created now, at the back of every line.
func (d *Draft) fresh(o cluster.Object) cluster.Object {
	o = replacement(o)
	*o.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = metav1.ObjectMeta{
		Namespace: o.GetNamespace(), Name: o.GetName(), Labels: o.GetLabels(), Annotations: o.GetAnnotations(),
		OwnerReferences: slices.Clone(o.GetOwnerReferences()), CreationTimestamp: metav1.NewTime(d.in.Now),
	}
	switch o := o.(type) {
	case *corev1.Pod:
		o.Spec.NodeName, o.Status = "", corev1.PodStatus{}
	case *vcscheduling.PodGroup:
		o.Status = vcscheduling.PodGroupStatus{}
	case *vcbatch.Job:
		// With a phase it counts as submitted: [Draft.Refusal] has put it to the webhook.
		o.Status = vcbatch.JobStatus{State: vcbatch.JobState{Phase: vcbatch.Pending}}
	case *batchv1.Job:
		o.Status = batchv1.JobStatus{}
	case *custom.Object:
		o.Status = nil
	}
	return o
}
