package operators

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

const (
	// patchManager owns the entry of runtimePatches that edits are written to.
	patchManager = "vcdebug.io/fix"
	// kueueManagers begins the name of Kueue's entry, which Kueue would write again.
	kueueManagers = "kueue.x-k8s.io/"
)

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
	unpatched := e.o.DeepCopy()
	for _, manager := range t.managers() {
		if !same(was, wanted) {
			followTemplate(t.podPatchFor(job.Name, manager), was, wanted)
		}
		if _, now, _ := e.jobOf(pod); same(&now.Template.Spec.Template, wanted) {
			return nil
		}
		*t.spec = *unpatched.DeepCopy().Spec.(*custom.TrainJobSpec)
	}
	// A patch can neither take away what the runtime has, nor reach all its fields.
	if kueue, found := lists.Find(t.spec.RuntimePatches, isKueues); found {
		return fmt.Errorf("only %s, which other TrainJobs share, or the patch of %s could say that", t.runtimeKey(), kueue.Manager)
	}
	return fmt.Errorf("only %s could say that, and other TrainJobs share it", t.runtimeKey())
}

func isKueues(patch custom.RuntimePatch) bool { return strings.HasPrefix(patch.Manager, kueueManagers) }

// managers returns those whose entries an edit tries, ours first. No entry can take away what another has added.
func (t trainJob) managers() []string {
	managers := []string{patchManager}
	for _, patch := range slices.Backward(t.spec.RuntimePatches) {
		if !isKueues(patch) {
			managers = lists.AppendNew(managers, patch.Manager)
		}
	}
	return managers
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
			*entry(&patch.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }, volume) = volume
		}
	}
}

// podPatchFor returns a manager's patch of a replicated Job's pods, which it adds if need be.
// v2.1 has no managers, and there it is the one that has the last word.
func (t trainJob) podPatchFor(name, manager string) *custom.PodPatch {
	if t.v21() {
		if len(t.podPatches(name)) == 0 {
			t.spec.PodTemplateOverrides = append(t.spec.PodTemplateOverrides, custom.PodOverride{TargetJobs: []custom.TargetJob{{Name: name}}})
		}
		patches := t.podPatches(name)
		return patches[len(patches)-1]
	}
	named := func(job custom.JobPatch) bool { return job.Name == name }
	return &entry(&t.patchOf(manager).Spec.ReplicatedJobs, named, custom.JobPatch{Name: name}).Template.Spec.Template
}

func (t trainJob) patchOf(manager string) *custom.JobSetPatch {
	managed := func(patch custom.RuntimePatch) bool { return patch.Manager == manager }
	return &entry(&t.spec.RuntimePatches, managed, custom.RuntimePatch{Manager: manager}).TrainingRuntimeSpec.Template
}

// entry returns the first of a list that matches. If none does, it appends fresh.
func entry[T any](list *[]T, matches func(T) bool, fresh T) *T {
	at := slices.IndexFunc(*list, matches)
	if at < 0 {
		at, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[at]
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
		metav1.SetMetaDataAnnotation(made(&t.patchOf(patchManager).Metadata), vcscheduling.QueueNameAnnotationKey, name)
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
