package tenant

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

func TestEventsAllowForAdmission(t *testing.T) {
	const job = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job, namespace: lab, uid: j}, spec: {queue: team, tasks: [{name: w,
	  replicas: 1, template: {spec: {%s containers: [{name: c, image: i, resources: {limits: {cpu: 2, nvidia.com/gpu: 1}}}]}}}]}, status: {state: {phase: Pending}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: job, namespace: lab, ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1,
	  kind: Job, name: job, uid: j, controller: true}]}, spec: {queue: team, minMember: 1, minResources: {cpu: 2}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {capability: {cpu: 1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: g, resourceVersion: "1"}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]},
	  status: {allocatable: {cpu: 8, pods: 9, nvidia.com/gpu: 1}, conditions: [{type: Ready, status: "True"}]}}
---
%s`
	const (
		quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {memory: 1Ti}}, status: {hard: {memory: 1Ti}}}"
		class = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}"
	)
	for _, test := range []struct{ name, spec, others, want string }{
		{"a taint that the API server may have it tolerate", "", "", "QueueCapability: "},
		{"a quota's demand that an unread LimitRange may meet", "", quota, "QueueCapability: "},
		{"an unread RuntimeClass", "runtimeClassName: kata,", "", "QueueCapability: "},
		{"a missing class", "priorityClassName: gone,", class, "AdmissionRefused: the API server refuses its pods: PriorityClass gone does not exist"},
	} {
		in, origin, err := cluster.Parse("test", []byte(strings.ReplaceAll("---\n"+fmt.Sprintf(job, test.spec, test.others), "\t", "")))
		if err != nil {
			t.Fatal(err)
		}
		s, err := scheduler.Prepare(in)
		if err != nil {
			t.Fatal(err)
		}
		session := s.Run(scheduler.Options{}).Session
		session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Unread: origin.Unread}
		if _, messages, err := Explain(s, session, []string{"lab/job"}); err != nil || !strings.HasPrefix(messages[0], test.want) {
			t.Errorf("%s: got %q, %v; want %q", test.name, messages, err, test.want)
		}
	}
}

// The dump has quotas with holders, stuck reservations, shares and nodes out for repair, among several teams.
func TestMessagesOnARealClusterNameNoOtherTenant(t *testing.T) {
	in, origin, err := cluster.ReadFS(fixtures.FS, fixtures.GPUDump)
	if err != nil {
		t.Fatal(err)
	}
	s, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	session := s.Run(scheduler.Options{}).Session
	session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Unread: origin.Unread}
	groups := slices.Collect(in.Cluster.PodGroups().All())
	var names []string
	for _, group := range groups {
		names = append(names, cluster.NameOf(group))
	}
	codes, messages, err := Explain(s, session, names)
	if err != nil || !slices.Contains(codes, string(inspect.NamespaceQuota)) {
		t.Fatalf("got %v, %v", codes, err)
	}
	for i, message := range messages {
		if message != "" && message == codes[i] {
			t.Errorf("%s: %s has no words", names[i], message)
		}
		for _, other := range groups {
			if other.Namespace != groups[i].Namespace && (strings.Contains(message, other.Namespace+"/") || strings.Contains(message, other.Name)) {
				t.Errorf("%s is told of %s: %s", names[i], cluster.NameOf(other), message)
			}
		}
	}
}

func TestCausesWithoutARuleHaveWords(t *testing.T) {
	for want, c := range map[string]inspect.Cause{
		"before allocate": {Code: inspect.ActionOrder},
		"controller cannot create its pods: no master": {
			Code: inspect.AdmissionRefused, Stage: inspect.StagePods, Refusals: []*admission.Refusal{{Reason: "no master"}},
		},
	} {
		if got := words(&c); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestWordsTakeNothingThatCouldNameAnotherTenant(t *testing.T) {
	const name = "secret"
	object := inspect.Object{Kind: "PodGroup", Namespace: name, Name: name}
	for _, code := range inspect.Codes() {
		for _, rule := range []trace.Code{"", trace.CodeTreeJobInParent, trace.CodeTreeCycle, trace.CodeOthersAntiAffinity, "Newer"} {
			got := words(&inspect.Cause{
				Code: code, Rule: rule, Subject: name, Summary: name, Headline: name, Facts: []string{name}, Blocker: name,
				Objects: []inspect.Object{object}, Spared: []inspect.Spared{{Examples: []inspect.Object{object}}},
				Ahead: &inspect.Ahead{Pod: object}, Quotes: []string{name},
				Limits: []inspect.Limit{{
					Limit: trace.Limit{Resource: "cpu", Bound: 7}, Holders: []inspect.Holder{{Job: object, Queue: name}}, Queues: []trace.QueueAmount{{Queue: name}},
				}},
				Nodes: &survey.Tally{
					Total:   2,
					Rules:   []survey.RuleCount{{Rule: rule, Subject: name, Text: name}},
					Nearest: []survey.NearMiss{{Reasons: []string{name}}},
				},
			})
			if strings.Contains(got, name) || !strings.HasPrefix(got, string(code)+": ") || !strings.Contains(got, "7") {
				t.Errorf("got %q; want the code and the figures, and no name", got)
			}
		}
	}
}
