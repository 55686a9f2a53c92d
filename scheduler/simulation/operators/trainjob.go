package operators

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

const (
	// trainerStep labels the replicated Jobs that a TrainJob's fields are about.
	trainerStep = "trainer.kubeflow.org/trainjob-ancestor-step"
	// trainerNode names the container that trains and, under MPI, the workers' replicated Job.
	trainerNode = "node"
)

// trainJob is a TrainJob with its runtime.
type trainJob struct {
	*custom.Object
	spec    *custom.TrainJobSpec
	runtime *custom.RuntimeSpec
}

// asTrainJob leaves the runtime nil if c does not hold it.
func asTrainJob(c *cluster.Cluster, o *custom.Object) trainJob {
	t := trainJob{Object: o, spec: o.Spec.(*custom.TrainJobSpec)}
	if runtime := builtIn(c, t.runtimeKey()); runtime != nil {
		t.runtime, _ = runtime.Spec.(*custom.RuntimeSpec)
	}
	return t
}

func (t trainJob) runtimeKey() cluster.Key {
	if ptr.Deref(t.spec.RuntimeRef.Kind, "") == custom.TrainingRuntime.Kind {
		return cluster.KeyFor(custom.TrainingRuntime, t.Namespace, t.spec.RuntimeRef.Name)
	}
	return cluster.KeyFor(custom.ClusterTrainingRuntime, "", t.spec.RuntimeRef.Name)
}

// v21 reports whether t has fields that only Trainer v2.1 takes.
func (t trainJob) v21() bool {
	return len(t.spec.Labels)+len(t.spec.Annotations)+len(t.spec.PodTemplateOverrides) > 0
}

func planTrainJob(c *cluster.Cluster, o *custom.Object, _ bool) (plan Plan) {
	t := asTrainJob(c, o)
	if t.runtime == nil {
		plan = t.asFound(c)
	} else {
		set := t.jobSet()
		plan.Children = []Child{{Object: set}}
		if t.runtime.PodGroupPolicy.Volcano != nil {
			plan.Group = t.podGroup(set)
		}
	}
	plan.Refusals, plan.UpdateChild = t.faults(), suspendJobSet
	// The PodGroup is made all the same, and follows edits only then.
	if plan.Held = new(plan); plan.Group != nil {
		plan.Held.Follows = []custom.Field{custom.FieldQueue, custom.FieldMinMember}
	}
	return plan
}

// asFound plans without the runtime, by what Trainer has made of it. That keeps a copy, so the runtime may be gone.
func (t trainJob) asFound(c *cluster.Cluster) Plan {
	set := builtIn(c, cluster.KeyFor(custom.JobSet, t.Namespace, t.Name))
	if set == nil || c.TopOwner(set) != c.TopOwner(t.Object) {
		return Plan{Missing: t.runtimeKey(), KeepsSurplus: true}
	}
	set = set.DeepCopy()
	set.Spec.(*custom.JobSetSpec).Suspend = new(t.Suspended())
	return Plan{Group: c.PodGroups().Get(t.Namespace, t.Name).DeepCopy(), Children: []Child{{Object: set}}}
}

// suspendJobSet has a JobSet follow its TrainJob, which it does only when that is suspended or resumed.
func suspendJobSet(existing, planned cluster.Object) cluster.Object {
	set, read := existing.(*custom.Object)
	if !read || set.Suspended() == planned.(*custom.Object).Suspended() {
		return existing
	}
	updated := *set
	updated.Spec = planned.(*custom.Object).Spec
	return &updated
}

func (t trainJob) faults() (f faults) {
	f.checkName(t.Object, validation.DNS1035LabelMaxLength)
	ref := t.spec.RuntimeRef
	group, kind := ptr.Deref(ref.APIGroup, "trainer.kubeflow.org"), ptr.Deref(ref.Kind, custom.ClusterTrainingRuntime.Kind)
	f.add(ref.Name == "" || string(t.runtimeKey().Kind) != kind+"."+group,
		"spec.runtimeRef", "must name a TrainingRuntime or a ClusterTrainingRuntime of trainer.kubeflow.org")
	const mostPatches = 16
	f.add(len(t.spec.RuntimePatches) > mostPatches, "spec.runtimePatches", "may have at most %d entries", mostPatches)
	if t.runtime == nil {
		return f
	}
	check := func(at custom.Path, name string) {
		known := slices.ContainsFunc(t.runtime.Template.Spec.ReplicatedJobs, func(job custom.ReplicatedJob) bool { return job.Name == name })
		f.add(!known, at, "names the replicated Job %s, which %s does not have", name, t.runtimeKey())
	}
	for _, patch := range t.spec.RuntimePatches {
		for _, job := range patch.TrainingRuntimeSpec.Template.Spec.ReplicatedJobs {
			check("spec.runtimePatches", job.Name)
		}
	}
	for _, override := range t.spec.PodTemplateOverrides {
		for _, job := range override.TargetJobs {
			check("spec.podTemplateOverrides", job.Name)
		}
	}
	for _, job := range t.runtime.Template.Spec.ReplicatedJobs {
		job.Template.Spec.Completions = new(t.podsOf(&job))
		f.checkJobNames(t.Name, &job)
	}
	return f
}

// jobSet returns the runtime's template with all that t changes in it.
func (t trainJob) jobSet() *custom.Object {
	set := (&custom.Object{TypeMeta: custom.JobSet, ObjectMeta: t.runtime.Template.Metadata, Spec: &t.runtime.Template.Spec}).DeepCopy()
	set.Namespace, set.Name = t.Namespace, t.Name
	set.Labels, set.Annotations = labels.Merge(set.Labels, t.spec.Labels), labels.Merge(set.Annotations, t.spec.Annotations)
	for _, patch := range t.spec.RuntimePatches {
		mergeMeta(&set.ObjectMeta, patch.TrainingRuntimeSpec.Template.Metadata)
	}
	spec := set.Spec.(*custom.JobSetSpec)
	spec.Suspend = new(t.Suspended())
	for i := range spec.ReplicatedJobs {
		job := &spec.ReplicatedJobs[i]
		for _, patch := range t.jobPatches(job.Name) {
			mergeMeta(made(&job.Template.Metadata), patch.Template.Metadata)
		}
		pod := &job.Template.Spec.Template
		for _, patch := range t.podPatches(job.Name) {
			applyPatch(pod, patch)
		}
		if stepOf(job) != "" {
			job.Replicas = new(int32(1))
		}
		job.Template.Spec.Parallelism = new(t.podsOf(job))
		job.Template.Spec.Completions = job.Template.Spec.Parallelism
		if container := t.sized(job); container != nil {
			t.resize(&container.Resources)
		}
		if container := containerNamed(&pod.Spec, trainerNode); container != nil && stepOf(job) == "trainer" && t.spec.Trainer != nil {
			container.Image = ptr.Deref(t.spec.Trainer.Image, container.Image)
		}
		if t.runtime.PodGroupPolicy.Volcano != nil {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cluster.GroupAnnotation, t.Name)
		}
	}
	return set
}

func stepOf(job *custom.ReplicatedJob) string {
	return ptr.Deref(job.Template.Metadata, metav1.ObjectMeta{}).Labels[trainerStep]
}

func (t trainJob) mpi() bool { return t.runtime.MLPolicy != nil && t.runtime.MLPolicy.MPI != nil }

func (t trainJob) launcherTrains() bool { return t.mpi() && t.runtime.MLPolicy.MPI.RunLauncherAsNode }

// counted reports whether the TrainJob's numNodes is about a replicated Job.
func (t trainJob) counted(job *custom.ReplicatedJob) bool {
	if t.mpi() {
		return job.Name == trainerNode
	}
	return stepOf(job) == "trainer"
}

func (t trainJob) podsOf(job *custom.ReplicatedJob) int32 {
	switch nodes := ptr.Deref(t.spec.Trainer, custom.Trainer{}).NumNodes; {
	case nodes != nil && t.counted(job) && t.launcherTrains():
		return max(*nodes-1, 1)
	case nodes != nil && t.counted(job):
		return *nodes
	case stepOf(job) == "trainer" && t.runtime.MLPolicy != nil:
		return max(ptr.Deref(t.runtime.MLPolicy.NumNodes, 1), 1)
	}
	return max(ptr.Deref(job.Template.Spec.Parallelism, 1), 1)
}

// sized returns the container of a replicated Job that resourcesPerNode is about, or nil.
func (t trainJob) sized(job *custom.ReplicatedJob) *corev1.Container {
	trains := stepOf(job) == "trainer" && (t.runtime.MLPolicy != nil || t.v21()) || t.launcherTrains() && job.Name == trainerNode
	if !trains {
		return nil
	}
	return containerNamed(&job.Template.Spec.Template.Spec, trainerNode)
}

// resize merges resourcesPerNode in, as Trainer does since v2.3. Before, it took the place of the runtime's.
func (t trainJob) resize(resources *corev1.ResourceRequirements) {
	own := ptr.Deref(t.spec.Trainer, custom.Trainer{}).ResourcesPerNode
	switch {
	case own == nil || own.Requests == nil && own.Limits == nil:
	case t.v21():
		*resources = *own.DeepCopy()
	default:
		resources.Requests, resources.Limits = merged(resources.Requests, own.Requests), merged(resources.Limits, own.Limits)
	}
}

// jobPatches returns those for one replicated Job, in the order in which they apply.
func (t trainJob) jobPatches(name string) (patches []*custom.JobPatch) {
	for _, patch := range t.spec.RuntimePatches {
		jobs := patch.TrainingRuntimeSpec.Template.Spec.ReplicatedJobs
		for i := range jobs {
			if jobs[i].Name == name {
				patches = append(patches, &jobs[i])
			}
		}
	}
	return patches
}

func (t trainJob) podPatches(name string) (patches []*custom.PodPatch) {
	for i, override := range t.spec.PodTemplateOverrides {
		if slices.Contains(override.TargetJobs, custom.TargetJob{Name: name}) {
			patches = append(patches, &t.spec.PodTemplateOverrides[i].PodPatch)
		}
	}
	for _, patch := range t.jobPatches(name) {
		patches = append(patches, &patch.Template.Spec.Template)
	}
	return patches
}

// applyPatch leaves template as it is if an entry of a list lacks its name, which the API server refuses.
func applyPatch(template *corev1.PodTemplateSpec, patch *custom.PodPatch) {
	from, errFrom := json.Marshal(template)
	by, errBy := json.Marshal(patch)
	to, err := strategicpatch.StrategicMergePatch(from, by, template)
	var patched corev1.PodTemplateSpec
	if cmp.Or(errFrom, errBy, err, json.Unmarshal(to, &patched)) == nil {
		*template = patched
	}
}

func mergeMeta(meta, patch *metav1.ObjectMeta) {
	if patch != nil {
		meta.Labels, meta.Annotations = merged(meta.Labels, patch.Labels), merged(meta.Annotations, patch.Annotations)
	}
}

// podGroup counts one Job of each replicated Job, also of those that have ended before others start.
func (t trainJob) podGroup(set *custom.Object) *vcscheduling.PodGroup {
	group, resources := &vcscheduling.PodGroup{}, corev1.ResourceList{}
	group.Namespace, group.Name = t.Namespace, t.Name
	group.Spec = vcscheduling.PodGroupSpec{
		Queue:        cmp.Or(set.Annotations[vcscheduling.QueueNameAnnotationKey], cluster.DefaultQueue),
		MinResources: &resources, NetworkTopology: t.runtime.PodGroupPolicy.Volcano.NetworkTopology,
	}
	for i, job := range set.Spec.(*custom.JobSetSpec).ReplicatedJobs {
		pods, template := *job.Template.Spec.Parallelism, &job.Template.Spec.Template
		if t.v21() { // It overlooks resourcesPerNode.
			template = &t.runtime.Template.Spec.ReplicatedJobs[i].Template.Spec.Template
		}
		group.Spec.MinMember += pods
		group.Spec.PriorityClassName = cmp.Or(template.Spec.PriorityClassName, group.Spec.PriorityClassName)
		cluster.AddTo(resources, writtenRequests(template), pods)
	}
	return group
}

// writtenRequests leaves out what has only a limit, since the API server has yet to make that a request.
func writtenRequests(template *corev1.PodTemplateSpec) corev1.ResourceList {
	return resourcehelper.PodRequests(&corev1.Pod{Spec: template.Spec}, resourcehelper.PodResourcesOptions{})
}

func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &spec.Containers[i]
	}
	return nil
}

// merged returns a new map in which later entries win, or nil if there are none.
func merged[M ~map[K]V, K comparable, V any](all ...M) (sum M) {
	for _, m := range all {
		if sum == nil && len(m) > 0 {
			sum = M{}
		}
		maps.Copy(sum, m)
	}
	return sum
}

// builtIn returns an object of c whose spec has the type that is written for its kind, or nil.
func builtIn(c *cluster.Cluster, key cluster.Key) *custom.Object {
	if o, ok := c.Get(key).(*custom.Object); ok && o.DescribedAs == nil {
		return o
	}
	return nil
}
