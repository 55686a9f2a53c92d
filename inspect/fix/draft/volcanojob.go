package draft

import (
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// EditJob changes a Volcano Job in place. If a CronJob or a JobFlow made it, or is yet to, the
// template that it comes from is changed too, or the next run would be as this one was.
func (d *Draft) EditJob(key cluster.Key, change func(*vcbatch.Job)) {
	Edit(d, key, change)
	run, _ := d.in.Cluster.Get(key).(*vcbatch.Job)
	Edit(d, d.sourceOf(key), func(source *custom.Object) {
		if spec := jobSpecIn(source); run == nil || sameLayout(&run.Spec, spec) {
			editSpec(spec, change)
		}
	})
}

// ResubmitJob is [Draft.EditJob] for the fields that a Job's webhook holds fixed.
func (d *Draft) ResubmitJob(key cluster.Key, change func(*vcbatch.Job)) {
	d.EditJob(key, change)
	d.resubmit(key)
}

// EditJobsToCome changes each template of a CronJob or a JobFlow.
func (d *Draft) EditJobsToCome(maker *custom.Object, change func(*vcbatch.Job)) {
	sources := []cluster.Key{cluster.KeyOf(maker)}
	if flow, ok := maker.Spec.(*custom.JobFlowSpec); ok {
		sources = lists.Map(flow.Flows, func(step custom.FlowStep) cluster.Key { return templateOf(maker, step) })
	}
	for _, key := range sources {
		Edit(d, key, func(source *custom.Object) { editSpec(jobSpecIn(source), change) })
	}
}

// sourceOf returns the CronJob or JobTemplate that a Job comes from, or the zero key.
func (d *Draft) sourceOf(job cluster.Key) cluster.Key {
	makers := d.served
	if d.in.Cluster.Get(job) != nil {
		makers = d.in.Cluster.OwnerChain(job)
	}
	for _, key := range makers {
		maker, ok := d.in.Cluster.Get(key).(*custom.Object)
		if !ok || !maker.MakesVolcanoJobs() {
			continue
		}
		flow, isFlow := maker.Spec.(*custom.JobFlowSpec)
		if !isFlow {
			return key
		}
		if step, found := lists.Find(flow.Flows, func(step custom.FlowStep) bool { return operators.StepJob(maker, step.Name) == job.Name }); found {
			return templateOf(maker, step)
		}
	}
	return cluster.Key{}
}

func templateOf(flow *custom.Object, step custom.FlowStep) cluster.Key {
	return cluster.Key{Kind: cluster.KindFor(custom.JobTemplate.APIVersion, custom.JobTemplate.Kind), Namespace: flow.Namespace, Name: step.Name}
}

// jobSpecIn returns that of a CronJob or a JobTemplate, or an empty one if a user has described the kind anew.
func jobSpecIn(source *custom.Object) *vcbatch.JobSpec {
	switch spec := source.Spec.(type) {
	case *custom.CronJobSpec:
		return &spec.JobTemplate.Spec
	case *vcbatch.JobSpec:
		return spec
	}
	return &vcbatch.JobSpec{}
}

func editSpec(spec *vcbatch.JobSpec, change func(*vcbatch.Job)) {
	job := &vcbatch.Job{Spec: *spec}
	change(job)
	*spec = job.Spec
}

// sameLayout reports whether an edit of a run finds its places in the template, which may have been changed since.
func sameLayout(run, template *vcbatch.JobSpec) bool {
	return len(run.Volumes) == len(template.Volumes) && (len(run.Plugins) == 0) == (len(template.Plugins) == 0) &&
		slices.EqualFunc(run.Tasks, template.Tasks, func(a, b vcbatch.TaskSpec) bool {
			return (b.Name == "" || a.Name == b.Name) && len(a.Template.Spec.Containers) == len(b.Template.Spec.Containers)
		})
}
