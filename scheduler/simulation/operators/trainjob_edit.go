package operators

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// patchManager owns the entry that an edit adds to a TrainJob without runtimePatches.
const patchManager = "vcdebug.io/fix"

// trainJobEditor changes the TrainJob alone, since others share its runtime.
type trainJobEditor struct{ fields }

// jobOf returns the replicated Job that pod is of, as the TrainJob now makes it.
func (e trainJobEditor) jobOf(pod *cluster.Pod) (trainJob, *custom.ReplicatedJob, error) {
	t := asTrainJob(e.c, e.o)
	if t.runtime == nil {
		return t, nil, fmt.Errorf("%s was not read", t.runtimeKey())
	}
	jobs := t.jobSet().Spec.(*custom.JobSetSpec).ReplicatedJobs
	job, found := lists.Find(jobs, func(job custom.ReplicatedJob) bool { return job.Name == pod.Labels[jobSetRole] })
	if !found {
		return t, nil, e.lacks("the template of pod " + pod.Name)
	}
	return t, &job, nil
}

func (e trainJobEditor) EditTemplate(pod *cluster.Pod, change func(*corev1.PodTemplateSpec)) error {
	t, job, err := e.jobOf(pod)
	if err != nil {
		return err
	}
	was := job.Template.Spec.Template.DeepCopy()
	wanted := &job.Template.Spec.Template
	change(wanted)
	if now, before := t.sized(job), containerNamed(&was.Spec, trainerNode); now != nil && !same(now.Resources, before.Resources) {
		own := made(&made(&t.spec.Trainer).ResourcesPerNode)
		if t.v21() {
			*own = now.Resources
		}
		follow(&own.Requests, before.Resources.Requests, now.Resources.Requests)
		follow(&own.Limits, before.Resources.Limits, now.Resources.Limits)
		before.Resources = now.Resources
	}
	if !same(was, wanted) {
		followTemplate(t.podPatchFor(job.Name), was, wanted)
	}
	// A patch can neither take away what the runtime has, nor reach all its fields.
	if _, job, _ = e.jobOf(pod); !same(&job.Template.Spec.Template, wanted) {
		return fmt.Errorf("only %s could say that, and other TrainJobs share it", t.runtimeKey())
	}
	return nil
}

func followTemplate(patch *custom.PodPatch, was, is *corev1.PodTemplateSpec) {
	if !same(was.ObjectMeta, is.ObjectMeta) {
		follow(&made(&patch.Metadata).Labels, was.Labels, is.Labels)
		follow(&patch.Metadata.Annotations, was.Annotations, is.Annotations)
	}
	follow(&patch.Spec.NodeSelector, was.Spec.NodeSelector, is.Spec.NodeSelector)
	take(&patch.Spec.Affinity, was.Spec.Affinity, is.Spec.Affinity)
	take(&patch.Spec.Tolerations, was.Spec.Tolerations, is.Spec.Tolerations)
	take(&patch.Spec.SchedulingGates, was.Spec.SchedulingGates, is.Spec.SchedulingGates)
	for i, volume := range is.Spec.Volumes {
		if i >= len(was.Spec.Volumes) || !same(volume, was.Spec.Volumes[i]) {
			// The others keep their places, since most of their fields were not read.
			if at := slices.IndexFunc(patch.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }); at >= 0 {
				patch.Spec.Volumes[at] = volume
			} else {
				patch.Spec.Volumes = append(patch.Spec.Volumes, volume)
			}
		}
	}
}

// podPatchFor returns the patch that has the last word on a replicated Job's pods, which it adds if need be.
func (t trainJob) podPatchFor(name string) *custom.PodPatch {
	if patches := t.podPatches(name); len(patches) > 0 {
		return patches[len(patches)-1]
	}
	if t.v21() {
		t.spec.PodTemplateOverrides = append(t.spec.PodTemplateOverrides, custom.PodOverride{TargetJobs: []custom.TargetJob{{Name: name}}})
	} else {
		jobs := &t.lastPatch().Spec.ReplicatedJobs
		*jobs = append(*jobs, custom.JobPatch{Name: name})
	}
	return t.podPatchFor(name)
}

func (t trainJob) lastPatch() *custom.JobSetPatch {
	if len(t.spec.RuntimePatches) == 0 {
		t.spec.RuntimePatches = []custom.RuntimePatch{{Manager: patchManager}}
	}
	return &t.spec.RuntimePatches[len(t.spec.RuntimePatches)-1].TrainingRuntimeSpec.Template
}

func (e trainJobEditor) SetReplicas(pod *cluster.Pod, replicas int32) error {
	t, job, err := e.jobOf(pod)
	switch {
	case err != nil:
		return err
	case !t.counted(job):
		return e.lacks("the number of pods like " + pod.Name)
	}
	made(&t.spec.Trainer).NumNodes = new(replicas + int32(lists.OneIf(t.launcherTrains())))
	return nil
}

func (e trainJobEditor) SetQueue(name string) error {
	if t := asTrainJob(e.c, e.o); t.v21() {
		t.spec.Annotations = merged(t.spec.Annotations, map[string]string{vcscheduling.QueueNameAnnotationKey: name})
	} else {
		metav1.SetMetaDataAnnotation(made(&t.lastPatch().Metadata), vcscheduling.QueueNameAnnotationKey, name)
	}
	return nil
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// take writes a value to a field if it has changed.
func take[T any](field *T, was, is T) {
	if !same(was, is) {
		*field = is
	}
}

// follow makes in a field's map the changes that led from was to is.
func follow[M ~map[K]V, K comparable, V any](field *M, was, is map[K]V) {
	maps.DeleteFunc(*field, func(key K, _ V) bool {
		_, had := was[key]
		_, has := is[key]
		return had && !has
	})
	for key, value := range is {
		if old, had := was[key]; !had || !same(old, value) {
			*field = merged(*field, M{key: value})
		}
	}
}
