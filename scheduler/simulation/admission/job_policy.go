package admission

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/vcdebug/vcdebug/internal/text"
)

// The events and actions that a lifecycle policy may name.
var (
	PolicyEvents  = []string{"*", "PodFailed", "PodEvicted", "PodPending", "Unknown", "TaskCompleted", "TaskFailed", "JobUpdated"}
	PolicyActions = []string{
		"AbortJob", "RestartJob", "RestartTask", "RestartPod", "RestartPartition", "TerminateJob", "CompleteJob", "ResumeJob",
	}
)

// EventsOf returns the events that set a policy off, each once.
func EventsOf(policy *vcbatch.LifecyclePolicy) []vcbus.Event {
	return sets.List(sets.New(policy.Events...).Insert(policy.Event).Delete(""))
}

// policies reviews one list of policies: a Job's, or a task's.
func (r review) policies(policies []vcbatch.LifecyclePolicy) {
	taken, codes, catchAll := sets.New[vcbus.Event](), sets.New[int32](), 0
	for i := range policies {
		in, policy, events := r.at("policies", i), &policies[i], EventsOf(&policies[i])
		switch code := policy.ExitCode; {
		case code == nil && len(events) == 0:
			in.refuse(PolicyTrigger, "", "a policy has neither an event nor an exitCode")
		case code == nil:
		case len(events) > 0:
			in.refuse(PolicyTrigger, "", "a policy has both an event and an exitCode")
		case *code == 0:
			in.refuse(PolicyTrigger, "", "a policy has the exitCode 0, which is no failure")
		case codes.Has(*code):
			in.refuse(PolicyRepeated, strconv.Itoa(int(*code)), "two policies have the exitCode %d", *code)
		default:
			codes.Insert(*code)
		}
		// The webhook looks at an action only beside an event.
		if action := string(policy.Action); len(events) > 0 && !slices.Contains(PolicyActions, action) {
			in.in("action").refuse(PolicyAction, action, "a policy's action is %q, not %s", action, text.Either(PolicyActions))
		}
		for _, event := range events {
			switch {
			case !slices.Contains(PolicyEvents, string(event)):
				in.refuse(PolicyEvent, string(event), "a policy's event is %q, not %s", event, text.Either(PolicyEvents))
			case taken.Has(event):
				in.refuse(PolicyRepeated, string(event), "two policies have the event %s", event)
			case event == vcbus.AnyEvent:
				catchAll = i
			}
			taken.Insert(event)
		}
	}
	if taken.Has(vcbus.AnyEvent) && taken.Len() > 1 {
		r.at("policies", catchAll).refuse(PolicyRepeated, string(vcbus.AnyEvent), "a policy for every event (*) allows no other event beside it")
	}
}
