package fix

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
)

// A specOwner is what has the last word on a PodGroup's spec.
type specOwner uint8

const (
	// nobody undoes a patch of the PodGroup.
	nobody specOwner = iota
	// podGroupController made it for pods without one.
	podGroupController
	// volcanoJob has it follow the Job.
	volcanoJob
	// operator is any other owner, which is taken to undo a patch.
	operator
)

func (s *situation) specOwnerOf(w *workload.Workload) specOwner {
	switch {
	case w.Owner.Kind == cluster.KindVolcanoJob && s.cluster().Get(w.Owner) != nil:
		return volcanoJob
	case len(w.PodGroup.OwnerReferences) == 0:
		return nobody
	case draft.IsAutomatic(w.PodGroup.Name):
		return podGroupController
	case w.Owner.Kind == cluster.KindPod:
		return nobody
	}
	return operator
}

// A groupEdit is one change to a PodGroup's spec, in each of the places that the spec can come from.
type groupEdit struct {
	// words tells a person what to change in an owner whose fields are not known.
	words string
	group func(*vcscheduling.PodGroup)
	job   func(*draft.Draft)
	// An automatic PodGroup takes the field from its pods' template or, if that is
	// nil, from an annotation of their owner.
	template          draft.TemplateEdit
	annotation, value string
}

// editingGroup makes an edit of a job's PodGroup where it lasts.
func (s *situation) editingGroup(w *workload.Workload, e groupEdit) func(*draft.Draft) {
	specOwner, key := s.specOwnerOf(w), cluster.KindPodGroup.Named(w.Group)
	if specOwner == volcanoJob {
		return e.job
	}
	// Under a ReplicaSet or a StatefulSet, Volcano makes the PodGroup anew as pods are replaced.
	owner, _ := cluster.NamedOwner(w.PodGroup)
	rebuilt := specOwner == podGroupController && draft.Scalable(owner.Kind)
	yetToBeMade := len(w.Waiting) > 0 && s.input.Cluster.Get(key) == nil
	return func(d *draft.Draft) {
		switch {
		case specOwner == operator:
			d.ResubmitByHand(w.Owner, key.Name, e.words)
		case e.template != nil && (rebuilt || yetToBeMade):
			members := []draft.Member{{Pod: &cluster.Pod{}, Owner: w.Owner}}
			if len(w.Waiting) > 0 {
				members = s.podSetOf(w.Waiting).members
			}
			d.EditPods(members, e.words, e.template)
			if w.Owner.Kind == cluster.KindDeployment {
				return // Its next ReplicaSet gets a PodGroup of its own.
			}
		case rebuilt:
			d.Annotate(w.Owner, e.annotation, e.value)
		}
		draft.Edit(d, key, e.group)
	}
}

func minResourcesOf(group *vcscheduling.PodGroup) corev1.ResourceList {
	return ptr.Deref(group.Spec.MinResources, nil)
}
