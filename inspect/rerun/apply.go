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

// apply adds or replaces objects all at once, as kubectl apply would.
func (s *staging) apply(objects ...cluster.Object) error {
	var changes []simulation.Change
	for _, o := range objects {
		key := cluster.KeyOf(o)
		old := s.sim.Cluster().Get(key)
		// What is submitted now is last in every line.
		meta := metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(s.sim.Scheduler().Input().Now)}
		switch {
		case old == nil:
			s.words = append(s.words, "add "+key.String())
			o = submitted(o, nil)
		case fixedOnceCreated(old, o):
			s.words = append(s.words, "resubmit "+key.String()+" with the change")
			changes = append(changes, simulation.Delete(old))
			o, old = submitted(o, old), nil
		default:
			s.words = append(s.words, "change "+key.String())
			meta.UID, meta.ResourceVersion, meta.CreationTimestamp = old.GetUID(), old.GetResourceVersion(), old.GetCreationTimestamp()
		}
		change, err := creation(o, meta, old)
		if err != nil {
			return err
		}
		changes = append(changes, change)
	}
	return s.sim.Apply(simulation.Changes(changes...))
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

// submitted clears what the cluster will decide anew for a pod that replaces old, which may be nil.
func submitted(o, old cluster.Object) cluster.Object {
	pod, ok := o.(*cluster.Pod)
	if !ok {
		return o
	}
	fresh := pod.API()
	fresh.Spec.Priority = nil // The class may be one that only the cluster has.
	if old, ok := old.(*cluster.Pod); ok && old.Node == pod.Node {
		fresh.Spec.NodeName = ""
	}
	return cluster.NewPod(fresh)
}

// statusIsInput holds the kinds whose status a person writes in a what-if.
var statusIsInput = []cluster.Kind{cluster.KindNode, cluster.KindIndicant, cluster.KindDisruptionBudget}

// creation returns the change that creates o with the identity in meta, and
// with the status of old, which may be nil.
func creation(o cluster.Object, meta metav1.ObjectMeta, old cluster.Object) (simulation.Change, error) {
	meta.Namespace, meta.Name, meta.OwnerReferences = o.GetNamespace(), o.GetName(), o.GetOwnerReferences()
	meta.Labels, meta.Annotations = o.GetLabels(), o.GetAnnotations()
	change, err := simulation.Create(o)
	var fields, oldFields map[string]json.RawMessage
	errs := []error{err, json.Unmarshal(change.Object, &fields)}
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
	return change, errors.Join(append(errs, err)...)
}
