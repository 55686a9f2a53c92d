package operators

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// JobSet's labels, and the annotations that give each Job a domain of its own.
const (
	jobSetName      = custom.JobSetLabel
	jobSetRole      = "jobset.sigs.k8s.io/replicatedjob-name"
	jobSetGroup     = "jobset.sigs.k8s.io/group-name"
	jobSetIndex     = "jobset.sigs.k8s.io/job-index"
	jobSetKey       = "jobset.sigs.k8s.io/job-key"
	jobSetPriority  = "jobset.sigs.k8s.io/priority"
	jobSetExclusive = "alpha.jobset.sigs.k8s.io/exclusive-topology"
	jobSetByLabel   = "alpha.jobset.sigs.k8s.io/node-selector"
)

// planJobSet makes no PodGroup: Volcano makes one for each Job whose pods name none.
func planJobSet(_ *cluster.Cluster, o *custom.Object, _ bool) (plan Plan) {
	spec := o.Spec.(*custom.JobSetSpec)
	inOrder := spec.StartupPolicy != nil && spec.StartupPolicy.Order == custom.InOrder
	made := map[string][]cluster.Key{}
	var earlier []Wait
	for i := range spec.ReplicatedJobs {
		replicated := &spec.ReplicatedJobs[i]
		after := slices.Clip(earlier)
		for _, dependency := range replicated.DependsOn {
			until := Ready
			if dependency.Status == custom.DependencyComplete {
				until = Completed
			}
			for _, job := range made[dependency.Name] {
				after = append(after, Wait{job, until})
			}
		}
		for index := range ptr.Deref(replicated.Replicas, 1) {
			job := replicaOf(o, replicated, index)
			plan.Children = append(plan.Children, Child{Object: job, After: after})
			made[replicated.Name] = append(made[replicated.Name], cluster.KeyOf(job))
			if inOrder {
				earlier = append(earlier, Wait{cluster.KeyOf(job), Ready})
			}
		}
	}
	plan.Refusals, plan.UpdateChild = jobSetFaults(o.Name, spec), suspendJob
	plan.Held = new(plan)
	return plan
}

// suspendJob has a Job follow its JobSet. A template can change only while both are suspended.
func suspendJob(existing, planned cluster.Object) cluster.Object {
	job, wanted := *existing.(*batchv1.Job), planned.(*batchv1.Job)
	if ptr.Deref(job.Spec.Suspend, false) == *wanted.Spec.Suspend {
		return existing
	}
	if job.Spec.Suspend = wanted.Spec.Suspend; !*job.Spec.Suspend {
		pod := &job.Spec.Template
		mergeMeta(&pod.ObjectMeta, &wanted.Spec.Template.ObjectMeta)
		pod.Spec.NodeSelector = merged(pod.Spec.NodeSelector, wanted.Spec.Template.Spec.NodeSelector)
		pod.Spec.Tolerations = wanted.Spec.Template.Spec.Tolerations
	}
	return &job
}

// jobSetFaults also holds what the API server refuses in its Jobs.
func jobSetFaults(name string, spec *custom.JobSetSpec) (f faults) {
	var earlier []string
	for i, job := range spec.ReplicatedJobs {
		at, written := custom.Path(fmt.Sprintf("spec.replicatedJobs[%d]", i)), job.Template.Spec
		f.add(slices.Contains(earlier, job.Name), at.Below("name"), "is that of an earlier one")
		f.add(ptr.Deref(written.CompletionMode, batchv1.IndexedCompletion) == batchv1.IndexedCompletion && written.Completions == nil && written.Parallelism != nil,
			at.Below("template.spec.completions"), "must stand beside parallelism, since the Jobs are indexed")
		f.add(written.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways, at.Below("template.spec.template.spec.restartPolicy"), "must be OnFailure or Never")
		f.checkJobNames(name, &job)
		f.add(len(job.DependsOn) > 0 && spec.StartupPolicy != nil && spec.StartupPolicy.Order == custom.InOrder,
			at.Below("dependsOn"), "cannot stand beside startupPolicyOrder InOrder")
		for _, on := range job.DependsOn {
			f.add(!slices.Contains(earlier, on.Name), at.Below("dependsOn"), "names %s, which is not listed before it", on.Name)
			f.add(on.Status != custom.DependencyReady && on.Status != custom.DependencyComplete, at.Below("dependsOn"), "needs the status Ready or Complete")
		}
		earlier = append(earlier, job.Name)
	}
	return f
}

func (f *faults) checkJobNames(name string, job *custom.ReplicatedJob) {
	longest, spec := fmt.Sprintf("%s-%s-%d", name, job.Name, max(ptr.Deref(job.Replicas, 1)-1, 0)), job.Template.Spec
	if spec.Completions != nil && ptr.Deref(spec.CompletionMode, batchv1.IndexedCompletion) == batchv1.IndexedCompletion {
		longest += fmt.Sprintf("-%d-xxxxx", max(*spec.Completions-1, 0))
	}
	f.add(len(validation.IsDNS1035Label(longest)) > 0, "metadata.name", "leads to names such as %s, which must begin with a letter, and have at most 63 of a-z, 0-9 and -", longest)
}

// replicaOf returns one Job of a JobSet. It shares memory with the template.
func replicaOf(o *custom.Object, replicated *custom.ReplicatedJob, index int32) *batchv1.Job {
	written, meta := &replicated.Template.Spec, ptr.Deref(replicated.Template.Metadata, metav1.ObjectMeta{})
	job := &batchv1.Job{Spec: batchv1.JobSpec{
		Parallelism: cmp.Or(written.Parallelism, new(int32(1))), Completions: written.Completions,
		CompletionMode: cmp.Or(written.CompletionMode, new(batchv1.IndexedCompletion)),
		Suspend:        new(o.Suspended()), Template: written.Template,
	}}
	if written.Parallelism == nil {
		job.Spec.Completions = cmp.Or(written.Completions, new(int32(1)))
	}
	job.Namespace, job.Name = o.Namespace, fmt.Sprintf("%s-%s-%d", o.Name, replicated.Name, index)
	own := labels.Set{
		jobSetName: o.Name, jobSetRole: replicated.Name, jobSetGroup: ptr.Deref(replicated.GroupName, "default"),
		jobSetIndex: strconv.Itoa(int(index)), jobSetKey: uniqueKey(job.Namespace, job.Name),
	}
	pod := &job.Spec.Template
	job.Labels, job.Annotations, pod.Labels = labels.Merge(meta.Labels, own), meta.Annotations, labels.Merge(pod.Labels, own)
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyOnFailure)

	exclusive := labels.Set{}
	for _, from := range []map[string]string{o.Annotations, meta.Annotations} {
		if labels.Set(from).Has(jobSetExclusive) {
			copyKeys(exclusive, from, jobSetExclusive, jobSetByLabel)
		}
	}
	if len(exclusive) > 0 {
		pod.Annotations = labels.Merge(pod.Annotations, exclusive)
	}
	if exclusive.Has(jobSetByLabel) { // Somebody has labelled and tainted nodes for each Job.
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, labels.Set{"alpha.jobset.sigs.k8s.io/namespaced-job": job.Namespace + "_" + job.Name})
		pod.Spec.Tolerations = append(slices.Clip(pod.Spec.Tolerations), corev1.Toleration{
			Key: "alpha.jobset.sigs.k8s.io/no-schedule", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		})
	}
	return job
}

// JobSetWebhook reports whether JobSet's webhook changes a Job's pods. If it gives them one value of a node
// label to themselves, that is the topology: it then admits the first pod alone, and the rest once that has a node.
func JobSetWebhook(template *corev1.PodTemplateSpec) (topology string, acts bool) {
	return template.Annotations[jobSetExclusive], template.Labels[jobSetName] != "" && !labels.Set(template.Annotations).Has(jobSetByLabel)
}

// JobSetPod returns what that webhook makes of a pod: of the first if domain is "", and else of one that follows it there.
// Even without a topology it labels the pod, which then keeps exclusive Jobs of its priority out.
func JobSetPod(template corev1.PodTemplateSpec, priority int32, domain string) *corev1.PodTemplateSpec {
	topology, rank := template.Annotations[jobSetExclusive], strconv.Itoa(int(priority))
	template.Labels = labels.Merge(template.Labels, labels.Set{jobSetPriority: rank})
	if topology == "" {
		return &template
	}
	if domain != "" {
		template.Spec.NodeSelector = labels.Merge(template.Spec.NodeSelector, labels.Set{topology: domain})
		return &template
	}
	template.Annotations = labels.Merge(template.Annotations, labels.Set{batchv1.JobCompletionIndexAnnotation: "0"})
	together, apart := exclusiveTerms(topology, jobSetKey, template.Labels[jobSetKey])
	together.NamespaceSelector, apart.NamespaceSelector = &metav1.LabelSelector{}, &metav1.LabelSelector{}
	// Jobs of other priorities are let in, so that they can preempt.
	apart.LabelSelector.MatchExpressions = append(apart.LabelSelector.MatchExpressions,
		metav1.LabelSelectorRequirement{Key: jobSetPriority, Operator: metav1.LabelSelectorOpIn, Values: []string{rank}})
	require(&template.Spec, together, apart)
	return &template
}

type jobSetEditor struct{ fields }

// SetReplicas is about one Job. If all its indexes ran at once, they still do.
func (e jobSetEditor) SetReplicas(pod *cluster.Pod, replicas int32) error {
	role, found := RoleOf(e.o, pod)
	if found {
		if completions, _ := custom.Get[int32](e.o, role.At.Below("template.spec.completions")); completions == role.Replicas {
			custom.Set(e.o, role.At.Below("template.spec.completions"), replicas)
		}
	}
	return e.fields.SetReplicas(pod, replicas)
}
