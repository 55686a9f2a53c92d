package operators

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// IsTriedOut reports whether a CronJob is a manifest, which is judged by the Job that it would make next.
// No time passes in a simulation, so a stored one starts no run.
func IsTriedOut(o *custom.Object) bool { return cluster.HandWritten(o) || cluster.Edited(o) }

func planCronJob(c *cluster.Cluster, o *custom.Object, _ bool) Plan {
	plan, spec := Plan{KeepsSurplus: true}, o.Spec.(*custom.CronJobSpec)
	if spec.Suspended() {
		return plan
	}
	// A real run is named by the minutes since 1970, which take as many characters.
	job := newJob(c, o, o.Name+"-next-run", &spec.JobTemplate.Spec)
	job.Labels, job.Annotations = spec.JobTemplate.Labels, spec.JobTemplate.Annotations
	plan.Refusals = refusalsOf(c, job, "spec.jobTemplate.", "")
	if IsTriedOut(o) && len(plan.Refusals) == 0 && !hasRun(c, o) {
		plan.Children = []Child{{Object: job}}
	}
	return plan
}

// hasRun reports whether a CronJob has a Job that has not finished. An aborted one has not.
func hasRun(c *cluster.Cluster, o *custom.Object) bool {
	finished := []vcbatch.JobPhase{vcbatch.Completed, vcbatch.Failed, vcbatch.Terminated}
	for job := range c.VolcanoJobs().In(o.Namespace).All() {
		if owner, owned := c.OwnerOf(job); owned && owner == cluster.KeyOf(o) && !slices.Contains(finished, job.Status.State.Phase) {
			return true
		}
	}
	return false
}

// StepJob returns the name of the Job that a JobFlow makes for one of its steps.
func StepJob(flow *custom.Object, step string) string { return flow.Name + "-" + step }

func planJobFlow(c *cluster.Cluster, o *custom.Object, _ bool) Plan {
	steps := o.Spec.(*custom.JobFlowSpec).Flows
	plan := Plan{KeepsSurplus: true, Refusals: unreachableSteps(steps)}
	for _, step := range steps {
		name := StepJob(o, step.Name)
		if c.VolcanoJobs().Get(o.Namespace, name) != nil {
			continue
		}
		key := cluster.Key{Kind: cluster.KindFor(custom.JobTemplate.APIVersion, custom.JobTemplate.Kind), Namespace: o.Namespace, Name: step.Name}
		template, found := c.Get(key).(*custom.Object)
		if !found || template.DescribedAs != nil {
			if plan.Missing.Name == "" {
				plan.Missing = key
			}
			continue
		}
		job := newJob(c, o, name, template.Spec.(*vcbatch.JobSpec))
		if refusals := refusalsOf(c, job, "", " of JobTemplate "+step.Name); len(refusals) > 0 {
			plan.Refusals = append(plan.Refusals, refusals...)
			continue
		}
		child := Child{Object: job}
		for _, target := range step.Targets() {
			child.After = append(child.After, Wait{cluster.Key{Kind: cluster.KindVolcanoJob, Namespace: o.Namespace, Name: StepJob(o, target)}, Completed})
		}
		plan.Children = append(plan.Children, child)
	}
	if plan.Missing.Name != "" && cluster.HandWritten(o) {
		plan.Children = nil // A manifest is judged whole.
	}
	return plan
}

// unreachableSteps finds the steps that wait for one which is not there, or for themselves.
// The webhook that would refuse them, /jobflows/validate, is off in the Helm chart.
func unreachableSteps(steps []custom.FlowStep) (refusals []*admission.Refusal) {
	index := map[string]int{}
	for i, step := range steps {
		index[step.Name] = i
	}
	entered, left := map[int]bool{}, map[int]bool{}
	var visit func(i int)
	visit = func(i int) {
		entered[i] = true
		for _, target := range steps[i].Targets() {
			refusal := &admission.Refusal{Field: fmt.Sprintf("spec.flows[%d].dependsOn.targets", i), Subject: target}
			switch at, found := index[target]; {
			case !found:
				refusal.Rule, refusal.Reason = admission.DependencyMissing, fmt.Sprintf("step %s depends on %s, which is not a step", steps[i].Name, target)
			case !entered[at]:
				visit(at)
			case !left[at]:
				refusal.Rule, refusal.Reason = admission.DependencyCycle, fmt.Sprintf("step %s depends on %s, and so on itself", steps[i].Name, target)
			}
			if refusal.Rule != "" {
				refusals = append(refusals, refusal)
			}
		}
		left[i] = true
	}
	for i := range steps {
		if !entered[i] {
			visit(i)
		}
	}
	return refusals
}

// newJob returns a Job as Volcano's webhook completes it.
func newJob(c *cluster.Cluster, owner *custom.Object, name string, spec *vcbatch.JobSpec) *vcbatch.Job {
	return c.WithDefaults(&vcbatch.Job{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: name}, Spec: *spec.DeepCopy()}).(*vcbatch.Job)
}

// refusalsOf returns those of a Job, with what goes before and after each field to place it in the Job's template.
func refusalsOf(c *cluster.Cluster, job *vcbatch.Job, before, after string) []*admission.Refusal {
	refusals := admission.Refusals(c, job)
	if c.Queues().Len() == 0 { // Volcano always has some, so they were not read.
		refusals = slices.DeleteFunc(refusals, (*admission.Refusal).AboutQueue)
	}
	for _, r := range refusals {
		if strings.HasPrefix(r.Field, "spec") {
			r.Field = before + r.Field + after
		}
	}
	return refusals
}
