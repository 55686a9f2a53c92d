package simulation

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Response returns what the controllers first do for a stored workload once their input has become
// edited. A reader of the edited objects alone would take it that they have had their turn.
func (c *Controllers) Response(edited cluster.Input, workload cluster.Key) (changes []Change, err error) {
	first := c.firstPass(edited)
	first.unedited = c.input.Cluster
	first.reconcileIn(workload.Namespace)
	written := slices.SortedFunc(first.Written(), func(a, b cluster.Key) int { return strings.Compare(a.String(), b.String()) })
	later := first.Fold()

	add := func(change Change, failure error) {
		if err = errors.Join(err, failure); string(change.Patch) != "{}" {
			changes = append(changes, change)
		}
	}
	for _, key := range written {
		before, after := edited.Cluster.Get(key), later.Get(key)
		if before != nil && slices.Contains(edited.Cluster.OwnerChain(key)[1:], workload) {
			if after != nil && !Simulated(after) {
				add(Patch(before, after))
				continue
			}
			add(Delete(before), nil)
		}
		if owners := later.OwnerChain(key)[1:]; after != nil && slices.Contains(owners, workload) {
			// A workload that is itself new makes its parts unasked.
			if maker := later.Get(owners[0]); maker == nil || !Simulated(maker) || owners[0].Kind == cluster.KindPod {
				add(Create(asWritten(after)))
			}
		}
	}
	return changes, err
}

// asWritten returns a simulated object as a person would write it.
func asWritten(o cluster.Object) cluster.Object {
	if pod, ok := o.(*cluster.Pod); ok {
		o = pod.API()
	}
	o = o.(runtime.Object).DeepCopyObject().(cluster.Object)
	o.SetResourceVersion("")
	// A file may not have the fraction of a byte that spark-operator asks for. Volcano rounds it up too.
	if group, ok := o.(*vcscheduling.PodGroup); ok && group.Spec.MinResources != nil {
		if memory, found := (*group.Spec.MinResources)[corev1.ResourceMemory]; found && !memory.RoundUp(0) {
			(*group.Spec.MinResources)[corev1.ResourceMemory] = memory
		}
	}
	return cluster.Trim(o)
}
