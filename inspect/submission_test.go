package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

func volcanoJobYAML(name, cpu, spec, status string) string {
	return fmt.Sprintf("---\n{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s, namespace: lab}, status: {%s}, spec: {tasks: ["+
		"{name: master, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: %s}}}]}}}], %s}}\n",
		name, status, cpu, spec)
}

func TestAPolicyOnPendingIsADeadline(t *testing.T) {
	const (
		abort   = "policies: [{event: PodPending, action: AbortJob, timeout: 10m}]"
		pending = "state: {phase: Pending}"
	)
	for name, test := range map[string]struct{ cpu, spec, status, want string }{
		"it waits":      {"9", abort, pending, "Once a pod has been pending for 10m, its policy AbortJob leaves the job Aborted."},
		"it fits":       {"1", abort, pending, ""},
		"no timeout":    {"9", "policies: [{event: PodPending, action: AbortJob}]", pending, ""},
		"another event": {"9", "policies: [{event: PodFailed, action: AbortJob, timeout: 10m}]", pending, ""},
		"the last retry": {"9", "maxRetry: 1, policies: [{event: '*', action: RestartJob, timeout: 1m}]", pending,
			"Once a pod has been pending for 1m, its policy RestartJob fails the job, which has reached its maxRetry."},
		"it was aborted": {"9", abort, "state: {phase: Aborted}",
			"It may have waited too long: once a pod has been pending for 10m, its policy AbortJob leaves the job Aborted."},
		"it ended otherwise": {"9", abort, "state: {phase: Completed}", ""},
	} {
		var got strings.Builder
		for _, note := range explainJob(t, inspectYAML(t, smallNode+volcanoJobYAML("it", test.cpu, test.spec, test.status)), "lab/it").Notes {
			if strings.Contains(note, "its policy") {
				got.WriteString(note)
			}
		}
		if got.String() != test.want {
			t.Errorf("%s: got %q, want %q", name, got.String(), test.want)
		}
	}
}

func TestAServiceThatBeginsWithADigitIsInDoubt(t *testing.T) {
	for _, test := range []struct {
		name, plugins string
		want          inspect.State
	}{{"7b", "pytorch: []", inspect.Unknown}, {"7b", "env: []", inspect.Schedulable}, {"b7", "pytorch: []", inspect.Schedulable}} {
		in := inspectYAML(t, smallNode+volcanoJobYAML(test.name, "1", "plugins: {"+test.plugins+"}", ""))
		if a := explainJob(t, in, "lab/"+test.name); a.State != test.want {
			t.Errorf("%s with %s: got %s, %q", test.name, test.plugins, a.State, a.Verdict)
		}
	}
}

func TestAManifestOfAnUnknownKindIsListed(t *testing.T) {
	in := inspectYAML(t, smallNode+`---
{apiVersion: training.example.com/v1, kind: AcceleratorJob, metadata: {name: it, namespace: lab},
 spec: {workers: {template: {spec: {containers: [{name: c, image: app}]}}}}}`)
	if listed := in.Diagnose(in.Waiting()...); len(listed) != 1 || listed[0].Job != "lab/it" || listed[0].State != inspect.Unknown {
		t.Errorf("got %+v", listed)
	}
}

func TestAPodLacksItsPodGroupForItsQueue(t *testing.T) {
	const shut = "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: shut}, status: {state: Closed}}\n"
	for queue, want := range map[string]inspect.Code{"gone": inspect.QueueMissing, "shut": inspect.QueueNotOpen, "default": inspect.PodGroupMissing} {
		in := inspectYAML(t, smallNode+shut+admitted("other", "minMember: 1")+`---
{apiVersion: v1, kind: Pod, status: {phase: Pending}, spec: {schedulerName: volcano, containers: [{name: c}]},
 metadata: {name: it, namespace: lab, resourceVersion: "1", annotations: {scheduling.volcano.sh/queue-name: `+queue+`}}}`)
		if a := explainJob(t, in, "lab/it"); !slices.Contains(causeCodes(a), string(want)) || len(a.Causes) != 1 {
			t.Errorf("%s: got %v, %q; want %s", queue, causeCodes(a), a.Verdict, want)
		}
	}
}
