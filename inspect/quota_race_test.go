package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

func TestJobsThatRaceForAQuota(t *testing.T) {
	const quota = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: lab}, spec: {hard: {requests.cpu: 5}}}
`
	job := func(namespace, name, queue string, replicas, cpu int) string {
		return fmt.Sprintf(`---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s, namespace: %s}, spec: {queue: %s, tasks: [
 {name: w, replicas: %d, template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: %d}}}]}}}]}}
`, name, namespace, queue, replicas, cpu)
	}
	const small = `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}, status: {state: Open}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {weight: 1, capability: {cpu: 1}}, status: {state: Open}}
`
	for name, test := range map[string]struct {
		others string
		a, b   inspect.State
	}{
		"room for either":             {job("lab", "b", "default", 2, 2), inspect.Unknown, inspect.Unknown},
		"room for any two of three":   {job("lab", "b", "default", 1, 1) + job("lab", "c", "default", 1, 1), inspect.Unknown, inspect.Unknown},
		"room for some of its pods":   {job("lab", "b", "default", 9, 1), inspect.Unknown, inspect.Pending},
		"room for both":               {job("lab", "b", "default", 1, 1), inspect.Schedulable, inspect.Schedulable},
		"room for none of its pods":   {job("lab", "b", "default", 1, 6), inspect.Schedulable, inspect.Pending},
		"the other is not admitted":   {job("lab", "b", "small", 2, 2), inspect.Schedulable, inspect.Pending},
		"the other has no such quota": {job("web", "b", "default", 2, 2), inspect.Schedulable, inspect.Schedulable},
	} {
		in := inspectYAML(t, sized("n", 64, "")+small+quota+job("lab", "a", "default", 2, 2)+test.others)
		a, b := explainJob(t, in, "a"), explainJob(t, in, "b")
		if a.State != test.a || b.State != test.b {
			t.Errorf("%s: a is %s (%s), and b is %s (%s)", name, a.State, a.Verdict, b.State, b.Verdict)
		}
		if a.State == inspect.Unknown && !strings.Contains(a.Verdict, "ResourceQuota team has too little requests.cpu for them all") {
			t.Errorf("%s: a is unknown because %s", name, a.Verdict)
		}
		for _, listed := range in.Diagnose(in.Waiting()...) {
			if listed.Job == a.Job && listed.Verdict != a.Verdict {
				t.Errorf("%s: a list says that %s", name, listed.Verdict)
			}
		}
	}
}
