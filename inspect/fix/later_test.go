package fix_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func TestPlacingAFlowsFirstStepDoesNotShowThatWaitingHelps(t *testing.T) {
	input, origin, err := cluster.Parse("flow.yaml", []byte(`---
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi}}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: it}, spec: {flows: [{name: small}, {name: large, dependsOn: {targets: [small]}}]}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: small},
 spec: {tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 1}}}]}}}]}}
---
{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: large},
 spec: {tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: app, resources: {requests: {cpu: 8}}}]}}}]}}
`))
	if err != nil {
		t.Fatal(err)
	}
	in := must(inspect.Run(simulation.Reconcile(input), origin))
	a := must(in.ExplainJob("", "it"))
	if err := fix.Search(t.Context(), in, a, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if root := a.Root(); root == nil || root.Code != inspect.PodTooLarge || a.Waiting != inspect.NoHelp {
		t.Errorf("waiting helps: %q, want no for a pod that is too large: %s", a.Waiting, a.Verdict)
	}
	if want := "Lower the cpu request of the w pods of it-large from 8 to 4"; len(a.Fixes) != 1 || a.Fixes[0].Summary != want {
		t.Errorf("got %+v and the note %q, want %q", a.Fixes, a.FixNote, want)
	}
}

func TestAFixAlsoMendsTheLaterPods(t *testing.T) {
	inTurn := func(first, second order) string {
		job := func(o order) string {
			return "template: {spec: {parallelism: 1, completions: 1, template: " + o.queued() + "}}"
		}
		return order{name: "job"}.object("jobset.x-k8s.io/v1alpha2", "JobSet", "",
			"replicatedJobs: [{name: fetch, "+job(first)+"}, {name: train, dependsOn: [{name: fetch, status: Complete}], "+job(second)+"}]")
	}
	flow := func(first, second order) []string {
		step := func(name string, o order) string {
			return order{name: name}.object("flow.volcano.sh/v1alpha1", "JobTemplate", "", strings.Replace(o.jobSpec(), "replicas: 2", "replicas: 1", 1))
		}
		return append([]string{
			order{name: "job"}.object("flow.volcano.sh/v1alpha1", "JobFlow", "", "flows: [{name: fetch}, {name: train, dependsOn: {targets: [fetch]}}]"),
			step("fetch", first), step("train", second),
		}, surroundings...)
	}
	fits, large, slip := order{cpu: "1"}, order{cpu: "12"}, order{cpu: "1", spec: "nodeSelector: {pool: bleu}"}
	const selectorAlone = `^(Select|Drop)[^;\n]*\n`
	checkAll(t,
		promise{
			name: "a JobSet's second Job", job: "jobset/job", objects: append([]string{inTurn(slip, large)}, surroundings...), refrains: selectorAlone,
			first: `pool=blue instead of bleu.*checked only against the nodes' sizes`, offers: `ower the cpu request of its train pods from 12 to 8`,
		},
		promise{
			name: "a stored JobSet's", job: "jobset/job", objects: dumped(t, []string{inTurn(slip, large)}), refrains: selectorAlone,
			offers: `ower the cpu request of its train pods from 12 to 8.*replicatedJobs/0/.*replicatedJobs/1/`,
		},
		promise{
			name: "two Jobs with one fault", job: "jobset/job", objects: append([]string{inTurn(large, large)}, surroundings...),
			first: `replicatedJobs\[0\].*cpu: "8".*replicatedJobs\[1\].*cpu: "8"`,
		},
		promise{
			name: "a JobFlow's second step", job: "jobflow/job", objects: flow(fits, large), refrains: `JobTemplate lab/fetch`,
			first: `^Lower the cpu request of the worker pods of job-train from 12 to 8.*JobTemplate lab/train`,
		},
		promise{
			name: "both steps", job: "jobflow/job", objects: flow(large, large),
			first: `JobTemplate lab/fetch.*JobTemplate lab/train|JobTemplate lab/train.*JobTemplate lab/fetch`,
		},
		promise{
			name: "a driver without executors", job: "sparkapplication/job", refrains: `^(Move|Create)[^;\n]*\n`,
			objects: append([]string{order{name: "job", cpu: "1", queue: "reserch", spec: slip.spec}.sparkApplication()}, surroundings...),
			first:   `ove it to the queue research`, offers: `elect pool=blue instead of bleu`,
		},
	)
}
