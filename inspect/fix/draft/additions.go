package draft

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
)

// withAdditions returns an edited object as a simulation must see it. LimitRanges,
// RuntimeClasses and webhooks are not played, so a template whose pods are made
// anew is given what they added to the old ones.
func (d *Draft) withAdditions(e *edit) cluster.Object {
	if !e.anew && !slices.Contains(d.retemplated, e.key) {
		return e.after
	}
	after := copyOf(e.after)
	samples := map[*corev1.PodTemplateSpec]*cluster.Pod{}
	for _, o := range d.ownership.Dependents(e.key) {
		if pod, ok := o.(*cluster.Pod); ok {
			if template := templateFor(pod, after); template != nil && (samples[template] == nil || pod.Waiting()) {
				samples[template] = pod
			}
		}
	}
	for template, pod := range samples {
		maker, _ := cluster.NamedOwner(pod)
		if origin := templateFor(pod, d.in.Cluster.Get(maker)); origin != nil {
			carryOver(&template.Spec, &origin.Spec, pod.Spec.DeepCopy())
		}
	}
	return after
}

// templateFor returns the template from which an owner makes such a pod, or nil.
func templateFor(pod *cluster.Pod, owner cluster.Object) *corev1.PodTemplateSpec {
	switch owner := owner.(type) {
	case *vcbatch.Job:
		for i := range owner.Spec.Tasks {
			if cluster.TaskName(owner, i) == pod.Role() {
				return &owner.Spec.Tasks[i].Template
			}
		}
	case *batchv1.Job:
		return &owner.Spec.Template
	case *appsv1.Deployment:
		return &owner.Spec.Template
	case *appsv1.ReplicaSet:
		return &owner.Spec.Template
	case *appsv1.StatefulSet:
		return &owner.Spec.Template
	}
	return nil
}

// carryOver gives a template what a pod needs beyond the one that it was made from.
func carryOver(template, origin, pod *corev1.PodSpec) {
	template.Containers = withAddedContainers(template.Containers, origin.Containers, pod.Containers)
	template.InitContainers = withAddedContainers(template.InitContainers, origin.InitContainers, pod.InitContainers)
	template.Overhead = withAdded(template.Overhead, pod.Overhead, origin.Overhead)
	template.NodeSelector = withAdded(template.NodeSelector, pod.NodeSelector, origin.NodeSelector)
}

func withAddedContainers(template, origin, pod []corev1.Container) []corev1.Container {
	for _, c := range pod {
		named := func(other corev1.Container) bool { return other.Name == c.Name }
		switch was, is := slices.IndexFunc(origin, named), slices.IndexFunc(template, named); {
		case was < 0 && is < 0:
			template = append(template, c)
		case was >= 0 && is >= 0:
			// A request that is not stated follows its limit, and so is no addition.
			stated, r := origin[was].Resources, &template[is].Resources
			r.Requests = withAdded(r.Requests, c.Resources.Requests, stated.Requests, stated.Limits)
			r.Limits = withAdded(r.Limits, c.Resources.Limits, stated.Limits)
		}
	}
	return template
}

// withAdded returns m and those entries of a pod that neither it nor any of stated has.
func withAdded[M ~map[K]V, K comparable, V any](m, pod M, stated ...M) M {
	added := maps.Clone(pod)
	for _, known := range stated {
		for key := range known {
			delete(added, key)
		}
	}
	if len(added) == 0 {
		return m
	}
	maps.Copy(added, m)
	return added
}
