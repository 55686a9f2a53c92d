package inspect

import (
	"fmt"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// scheduleState is [Inspector.ownerState] for a CronJob or a JobFlow.
func (in *Inspector) scheduleState(o *custom.Object, w *workload.Workload) (State, string) {
	cron, isCron := o.Spec.(*custom.CronJobSpec)
	switch {
	case !isCron && o.Passes(o.Description().Completed):
		return in.describedState(o, w)
	case w.Job != nil:
		return volcanoJobState("its Job "+w.Job.Name, w.Job.Status.State)
	case len(w.Pods) > 0 || w.PodGroup != nil:
		return "", ""
	case !isCron:
		return in.describedState(o, w)
	case cron.Suspended():
		return Suspended, "its CronJob has spec.suspend set, and starts no run until that is cleared"
	}
	idle, refusals := fmt.Sprintf("its CronJob has no Job until its schedule, %q, starts a run", cron.Schedule), in.controllers.PlanFor(o).Refusals
	switch {
	case operators.IsTriedOut(o), len(refusals) > 0 && slices.ContainsFunc(in.EventsAbout(cluster.KeyOf(o)), isCreationFailure):
		return "", ""
	case len(refusals) > 0:
		return Idle, idle + ", which would be refused: " + refusals[0].Reason
	}
	return Idle, idle
}

// noteSchedule says what the state of one Job means for the others of its CronJob or JobFlow.
func (d *diagnosis) noteSchedule() {
	if d.described == nil || d.w.Job == nil || d.only != nil {
		return
	}
	switch spec := d.described.Spec.(type) {
	case *custom.CronJobSpec:
		d.noteRuns(spec)
	case *custom.JobFlowSpec:
		d.noteSteps(spec)
	}
}

func (d *diagnosis) noteRuns(cron *custom.CronJobSpec) {
	job, stuck := d.w.Job, d.answer.State == Pending || d.answer.State == Suspended
	switch {
	case simulation.Simulated(job):
		d.note("This is about the Job that it would make next, by the schedule %q.", cron.Schedule)
	case cron.Suspended():
		d.note("This is about the run %s. The CronJob has spec.suspend set, so no other starts.", job.Name)
	case stuck && cron.ConcurrencyPolicy == vcbatch.ForbidConcurrent:
		d.note("Its concurrencyPolicy is Forbid, so every later run is skipped until %s ends or is deleted.", job.Name)
	case stuck && cron.ConcurrencyPolicy == vcbatch.ReplaceConcurrent:
		d.note("Its concurrencyPolicy is Replace, so the next run deletes %s, and waits anew.", job.Name)
	default:
		d.note("This is about the run %s. Others start by the schedule %q.", job.Name, cron.Schedule)
	}
}

func (d *diagnosis) noteSteps(flow *custom.JobFlowSpec) {
	if d.described.Passes(d.described.Description().Completed) {
		return
	}
	var next []string
	for _, step := range flow.Flows {
		if slices.ContainsFunc(step.Targets(), func(target string) bool { return operators.StepJob(d.described, target) == d.w.Job.Name }) {
			next = append(next, step.Name)
		}
	}
	if len(next) > 0 && d.answer.State != Completed {
		d.note("The %s %s %s only once Job %s has completed (dependsOn).", text.Agree(len(next), "step", "steps"), text.List(next, maxNames),
			text.Agree(len(next), "starts", "start"), d.w.Job.Name)
	}
	switch plan := d.in.controllers.PlanFor(d.described); {
	case plan.Missing.Name != "" && !d.in.IsUnread(plan.Missing.Kind):
		d.note("The flow will not get through: %s does not exist.", kindAndName(plan.Missing))
	case len(plan.Refusals) > 0:
		d.note("The flow will not get through: %s.", plan.Refusals[0].Reason)
	}
}
