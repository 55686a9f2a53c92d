package rerun

import (
	"encoding/json"
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// apply adds or replaces objects, as kubectl apply would.
func (s *staging) apply() error {
	var changes []simulation.Change
	for _, o := range s.Apply {
		var more []simulation.Change
		var err error
		switch old, key := s.sim.Cluster().Get(cluster.KeyOf(o)), cluster.KeyOf(o); {
		case old == nil:
			s.words = append(s.words, "add "+key.String())
			more, err = s.submission(o)
		case fixedOnceCreated(old, o):
			more, err = s.resubmission(old, o)
		default:
			s.words = append(s.words, "change "+key.String())
			more, err = update(old, o)
		}
		if err != nil {
			return err
		}
		changes = append(changes, more...)
	}
	if len(changes) == 0 {
		return nil
	}
	// Pods take their priority from a class, and claims their defaults.
	isClass := func(c simulation.Change) bool {
		return c.Key().Kind == cluster.KindPriorityClass || c.Key().Kind == cluster.KindStorageClass
	}
	return s.sim.Apply(simulation.Changes(append(slices.DeleteFunc(slices.Clone(changes), func(c simulation.Change) bool { return !isClass(c) }),
		slices.DeleteFunc(changes, isClass)...)...))
}

// fixedOnceCreated reports whether the API server, or Volcano's webhook, would
// refuse to make after of before.
func fixedOnceCreated(before, after cluster.Object) bool {
	switch before := before.(type) {
	case *cluster.Pod:
		was, is := before.Spec.PodSpec, after.(*cluster.Pod).Spec.PodSpec
		was.SchedulingGates = is.SchedulingGates
		return !equality.Semantic.DeepEqual(was, is) || before.Node != after.(*cluster.Pod).Node
	case *batchv1.Job:
		return !equality.Semantic.DeepEqual(before.Spec.Template.Spec, after.(*batchv1.Job).Spec.Template.Spec)
	case *vcbatch.Job:
		return !equality.Semantic.DeepEqual(fixedPart(before), fixedPart(after.(*vcbatch.Job)))
	}
	return false
}

func fixedPart(job *vcbatch.Job) *vcbatch.JobSpec {
	spec := job.Spec.DeepCopy()
	spec.MinAvailable, spec.PriorityClassName = 0, ""
	for i := range spec.Tasks {
		spec.Tasks[i].Replicas, spec.Tasks[i].MinAvailable = 0, nil
	}
	return spec
}

func (s *staging) resubmit(old, o cluster.Object) error {
	changes, err := s.resubmission(old, o)
	if err != nil {
		return err
	}
	return s.sim.Apply(simulation.Changes(changes...))
}

func (s *staging) resubmission(old, o cluster.Object) ([]simulation.Change, error) {
	s.words = append(s.words, "resubmit "+cluster.KeyOf(o).String()+" with the change")
	if pod, ok := o.(*cluster.Pod); ok && pod.Node == old.(*cluster.Pod).Node {
		o = &cluster.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	}
	changes, err := s.submission(o)
	return append([]simulation.Change{simulation.Delete(old)}, changes...), err
}

// submission creates o now, so that it is last in every line.
func (s *staging) submission(o cluster.Object) ([]simulation.Change, error) {
	if pod, ok := o.(*cluster.Pod); ok {
		// The class may be one that only the cluster has.
		admitted := pod.API()
		admitted.Spec.Priority = nil
		o = cluster.NewPod(admitted)
	}
	meta := metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(s.sim.Scheduler().Input().Now)}
	return manifest(o, meta, nil)
}

// update gives old the spec, labels and annotations of o.
func update(old, o cluster.Object) ([]simulation.Change, error) {
	meta := metav1.ObjectMeta{UID: old.GetUID(), ResourceVersion: old.GetResourceVersion(), CreationTimestamp: old.GetCreationTimestamp()}
	if pod, ok := old.(*cluster.Pod); ok {
		o = &cluster.Pod{ObjectMeta: o.(*cluster.Pod).ObjectMeta, Spec: o.(*cluster.Pod).Spec, Node: pod.Node}
	}
	return manifest(o, meta, old)
}

// statusIsInput holds the kinds whose status a person writes in a what-if.
var statusIsInput = []cluster.Kind{cluster.KindNode, cluster.KindIndicant, cluster.KindDisruptionBudget}

// manifest returns the change that creates o with the identity in meta, and
// with the status of old, which may be nil.
func manifest(o cluster.Object, meta metav1.ObjectMeta, old cluster.Object) ([]simulation.Change, error) {
	meta.Namespace, meta.Name, meta.OwnerReferences = o.GetNamespace(), o.GetName(), o.GetOwnerReferences()
	meta.Labels, meta.Annotations = o.GetLabels(), o.GetAnnotations()
	change, err := simulation.Create(o)
	if err != nil {
		return nil, err
	}
	var fields, oldFields map[string]json.RawMessage
	errs := []error{json.Unmarshal(change.Object, &fields)}
	if old != nil {
		encoded, err := cluster.Marshal(old)
		errs = append(errs, err, json.Unmarshal(encoded, &oldFields))
	}
	if !slices.Contains(statusIsInput, cluster.KindOf(o)) {
		fields["status"] = oldFields["status"]
	}
	fields["metadata"], err = json.Marshal(meta)
	errs = append(errs, err)
	change.Object, err = json.Marshal(fields)
	return []simulation.Change{change}, errors.Join(append(errs, err)...)
}
