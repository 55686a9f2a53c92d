package index

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Scored is what kube-scheduler's scores take a pod to request. Volcano does not work
// that out itself, so it follows the version of Kubernetes that a release is built on.
type Scored struct {
	Request vector.Vector
	// NonZero gives a default to containers that request nothing.
	NonZero NonZeroRequested
}

// score fills in d's Resident and Newcomer.
func (ix *Index) score(d *Demand, pod *cluster.Pod) {
	p, plain := ix.Profile, len(pod.Spec.InitContainers) == 0 && pod.Spec.Resources == nil && !pod.Resized()
	scored := func(pod *cluster.Pod) Scored {
		s := Scored{Request: d.Request}
		copy(s.NonZero[:], ix.Space.Of(pod.RequestsOr(nonZeroDefaults)))
		if !plain {
			s.Request = ix.Space.Of(pod.RequestsOr(nil))
			s.Request[vector.Pods] = 1
		}
		return s
	}
	if plain {
		d.Resident = scored(pod)
		d.Newcomer = d.Resident
		return
	}
	d.Newcomer = scored(without(pod, unknown{podLevel: !p.ScoresPodLevelRequest && !p.Uncorrected}))
	lacks := unknown{podLevel: p.ScoresNoPodLevelUse, resize: p.ScoresNoResize}
	d.Resident = scored(without(pod, lacks))
	if lacks.sidecars = p.ScoresSidecarsAsInit; lacks.sidecars {
		d.Resident.NonZero = scored(without(pod, lacks)).NonZero
	}
}

// unknown is the fields of a pod that some code does not read.
type unknown struct{ sidecars, resize, podLevel bool }

// without returns a copy of pod that lacks them. Only its RequestsOr is right.
func without(pod *cluster.Pod, fields unknown) *cluster.Pod {
	known, spec := *pod, *pod.Spec
	known.Spec = &spec
	if fields.sidecars {
		spec.InitContainers = slices.Clone(spec.InitContainers)
		for i := range spec.InitContainers {
			spec.InitContainers[i].RestartPolicy = nil
		}
	}
	if fields.resize {
		known.Status = corev1.PodStatus{}
	}
	if fields.podLevel {
		spec.Resources = nil
	}
	return &known
}
