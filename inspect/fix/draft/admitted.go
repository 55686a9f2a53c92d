package draft

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Serve says whose pods the edits are to get placed.
func (d *Draft) Serve(owners ...cluster.Key) { d.served = owners }

// Assume takes admission to make a change to the pods of a served owner. No command makes it.
func (d *Draft) Assume(change TemplateEdit) { d.assumed = change }

// concerned returns the workloads that are served or edited.
func (d *Draft) concerned() []cluster.Key {
	owners := slices.Clone(d.served)
	for _, e := range d.edits {
		if simulation.Modelled(d.in.Cluster, e.key) && !slices.Contains(owners, e.key) {
			owners = append(owners, e.key)
		}
	}
	return owners
}

// carried returns the changes that give templates what admission was seen to add to
// their pods, where the edits take away the pods that showed it. A simulation of the
// changes alone would otherwise make other pods than the cluster will.
func (d *Draft) carried(edited cluster.Input) (changes []simulation.Change, err error) {
	if len(d.edits) == 0 {
		return nil, nil
	}
	later := simulation.NewControllers(edited)
	for _, key := range d.concerned() {
		owner := edited.Cluster.Get(key)
		if owner == nil {
			continue
		}
		taught, assumed := copyOf(owner), d.assumed != nil && slices.Contains(d.served, key)
		if assumed {
			for _, template := range cluster.TemplatesOf(taught) {
				d.assumed(template)
			}
		}
		if d.controllers.Teach(later, taught) || assumed {
			change, err := simulation.Patch(owner, cluster.Trim(taught))
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// readmitted returns an edited object. A pod that stands for its successor gets
// back what admission would add to that.
func (d *Draft) readmitted(e *edit) cluster.Object {
	pod, isPod := e.after.(*corev1.Pod)
	if !isPod || !e.implied {
		return e.after
	}
	successor := *pod
	successor.Spec = d.controllers.Readmit(cluster.NewPod(pod)).PodSpec
	successor.Spec.NodeName = pod.Spec.NodeName
	return &successor
}

// checkReach notes an edit that would change pods but not their template, since
// what it is about was added to them. The owner would make them as before.
func (d *Draft) checkReach(m Member, change TemplateEdit) {
	e := d.open(m.Owner)
	if e == nil || !Scalable(m.Owner.Kind) || m.Pod.Spec == nil {
		return
	}
	changes := func(template *corev1.PodTemplateSpec) bool {
		changed := template.DeepCopy()
		change(changed)
		return !equality.Semantic.DeepEqual(changed, template)
	}
	was, is := templateFor(m.Pod, e.before), templateFor(m.Pod, e.after)
	if was != nil && !changes(was) && !changes(is) && changes(&corev1.PodTemplateSpec{ObjectMeta: m.Pod.ObjectMeta, Spec: m.Pod.Spec.PodSpec}) {
		d.unreached = notInTemplate(m.Owner)
	}
}

func notInTemplate(owner cluster.Key) error {
	return fmt.Errorf("%s does not have in its template what its pods show", owner)
}
