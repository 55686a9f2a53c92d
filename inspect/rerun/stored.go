package rerun

import (
	"cmp"
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// overStored returns a manifest with the templates of old, which may be nil, where
// they differ only by what the API server filled in. Those are no change.
func overStored(old, manifest cluster.Object) cluster.Object {
	stored := cluster.TemplatesOf(old)
	if len(stored) == 0 || len(stored) != len(cluster.TemplatesOf(manifest)) {
		return manifest
	}
	manifest = manifest.(runtime.Object).DeepCopyObject().(cluster.Object)
	for i, template := range cluster.TemplatesOf(manifest) {
		if !equality.Semantic.DeepEqual(defaulted(&template.Spec), defaulted(&stored[i].Spec)) {
			continue
		}
		template.Spec = stored[i].Spec
		if job, ok := manifest.(*batchv1.Job); ok && job.Spec.Selector == nil {
			job.Spec.Selector, template.Labels = old.(*batchv1.Job).Spec.Selector, labels.Merge(stored[i].Labels, template.Labels)
		}
	}
	return manifest
}

// defaulted has the API server's defaults for the fields that an input holds.
func defaulted(spec *corev1.PodSpec) *corev1.PodSpec {
	spec = spec.DeepCopy()
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i := range c.Ports {
			c.Ports[i].Protocol = cmp.Or(c.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	return spec
}

// completed gives a stored Volcano Job a manifest's defaults, which its own webhook may not have had.
func completed(c *cluster.Cluster, o cluster.Object) cluster.Object {
	job, ok := o.(*vcbatch.Job)
	if !ok {
		return o
	}
	job = new(*job)
	job.ResourceVersion = ""
	return c.WithDefaults(job)
}

// fixedOnceCreated reports whether the API server, or Volcano's webhook, would
// refuse to make after of before, so that it has to be deleted and made again.
func fixedOnceCreated(c *cluster.Cluster, before, after cluster.Object) bool {
	switch before := before.(type) {
	case *cluster.Pod:
		after := after.(*cluster.Pod)
		was, is := before.Spec.PodSpec, after.Spec.PodSpec
		was.SchedulingGates = is.SchedulingGates
		if !cluster.HandWritten(after) {
			return !equality.Semantic.DeepEqual(was, is) || before.Node != after.Node
		}
		// A manifest lacks what admission and the scheduler have added to its pod.
		is.Priority = nil
		return !equality.Semantic.DeepDerivative(is, was) || after.Node != "" && after.Node != before.Node
	case *custom.Object:
		after, described := after.(*custom.Object)
		return described && takesResubmission(c, before, after)
	case *batchv1.Job:
		return !equality.Semantic.DeepEqual(before.Spec.Template.Spec, after.(*batchv1.Job).Spec.Template.Spec)
	}
	refusal, refused := errors.AsType[admission.RefusedError](admission.Update(c, completed(c, before), completed(c, after)))
	return refused && refusal.Rule == admission.Immutable
}

// relabelled returns a pod with what a manifest can change of it.
func relabelled(old, manifest *cluster.Pod) cluster.Object {
	pod := old.API()
	pod.Labels, pod.Annotations = labels.Merge(old.Labels, manifest.Labels), labels.Merge(old.Annotations, manifest.Annotations)
	pod.Spec.SchedulingGates = manifest.Spec.SchedulingGates
	return cluster.NewPod(pod)
}
