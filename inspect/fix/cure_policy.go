package fix

import (
	"fmt"
	"slices"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func curePolicy(job *vcbatch.Job, r *admission.Refusal) cure {
	listIn := func(job *vcbatch.Job) *[]vcbatch.LifecyclePolicy {
		if r.Task == admission.NoTask {
			return &job.Spec.Policies
		}
		return &job.Spec.Tasks[r.Task].Policies
	}
	editing := func(words string, edit func(*vcbatch.LifecyclePolicy)) cure {
		return cure{words, func(job *vcbatch.Job) { edit(&(*listIn(job))[r.Entry]) }}
	}
	replaceEvent := func(by vcbus.Event) func(*vcbatch.LifecyclePolicy) {
		return func(p *vcbatch.LifecyclePolicy) {
			if p.Event == vcbus.Event(r.Subject) {
				p.Event = by
			}
			if at := slices.Index(p.Events, vcbus.Event(r.Subject)); at >= 0 {
				p.Events[at] = by
				p.Events = slices.DeleteFunc(p.Events, func(e vcbus.Event) bool { return e == "" })
			}
		}
	}
	policy := (*listIn(job))[r.Entry]
	events := admission.EventsOf(&policy)
	switch actions, meant := text.Near(r.Subject, admission.PolicyActions), text.Near(r.Subject, admission.PolicyEvents); {
	case r.Rule == admission.PolicyAction && len(actions) > 0:
		return editing(fmt.Sprintf("correct the action %s to %s", r.Subject, actions[0]),
			func(p *vcbatch.LifecyclePolicy) { p.Action = vcbus.Action(actions[0]) })
	case r.Rule == admission.PolicyEvent && len(meant) > 0:
		return editing(fmt.Sprintf("correct the event %s to %s", r.Subject, meant[0]), replaceEvent(vcbus.Event(meant[0])))
	case r.Rule == admission.PolicyTrigger && len(events) > 0 && *policy.ExitCode == 0:
		return editing(fmt.Sprintf("drop the exitCode from the policy to %s", policy.Action), func(p *vcbatch.LifecyclePolicy) { p.ExitCode = nil })
	case r.Rule == admission.PolicyTrigger && len(events) > 0:
		return editing(fmt.Sprintf("keep only the exitCode in the policy to %s", policy.Action),
			func(p *vcbatch.LifecyclePolicy) { p.Event, p.Events = "", nil })
	case r.Rule != admission.PolicyAction && len(events) > 1:
		return editing(fmt.Sprintf("drop the event %s from the policy to %s", r.Subject, policy.Action), replaceEvent(""))
	}
	words := strings.TrimSpace("drop the policy " + string(policy.Action))
	if len(events) > 0 {
		words += " on " + text.List(lists.Map(events, func(e vcbus.Event) string { return string(e) }), 0)
	} else if policy.ExitCode != nil {
		words += fmt.Sprint(" on the exit code ", *policy.ExitCode)
	}
	return cure{words, func(job *vcbatch.Job) { *listIn(job) = slices.Delete(*listIn(job), r.Entry, r.Entry+1) }}
}
