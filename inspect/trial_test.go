package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// nodeWithDaemon is a node of 4 cpu, a pod on it, and a job. It takes the pod's
// owner, the job's cpu and host port, and the label of the pods that it avoids.
const nodeWithDaemon = `
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}}
---
{apiVersion: v1, kind: Pod, status: {phase: Running},
 metadata: {name: agent, namespace: lab, labels: {app: agent}, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: agent, uid: a}]},
 spec: {nodeName: n1, containers: [{name: c, image: i, ports: [{containerPort: 1, hostPort: 9100}], resources: {requests: {cpu: 1}}}]}}
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job, namespace: lab}, spec: {tasks: [{name: w, replicas: 1, template: {spec: {
 containers: [{name: c, image: i, resources: {requests: {cpu: %s}}, ports: [{containerPort: 1, hostPort: %d}]}],
 affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
  {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}}}}}]}}
`

func besideAgent(t *testing.T, owner, cpu string, port int, avoids string) *inspect.Inspector {
	input, origin, err := cluster.Parse("test", fmt.Appendf([]byte("---"), nodeWithDaemon, owner, cpu, port, avoids))
	if err != nil {
		t.Fatal(err)
	}
	return inspectInput(t, input, origin)
}

// A DaemonSet's pod comes with every new node, so whatever it takes from the
// job on n1 it takes there too. Any other pod stays behind.
func TestMoreNodesHelpOnlyIfTheirDaemonsLeaveThemFit(t *testing.T) {
	for _, test := range []struct {
		cpu    string
		port   int
		avoids string
	}{{"3500m", 80, "nobody"}, {"1", 9100, "nobody"}, {"1", 80, "agent"}} {
		for owner, helps := range map[string]bool{"DaemonSet": false, "StatefulSet": true} {
			in := besideAgent(t, owner, test.cpu, test.port, test.avoids)
			answer, err := in.ExplainJob("lab", "job")
			if err != nil {
				t.Fatal(err)
			}
			if answer.State != inspect.Pending || (answer.MoreNodes == inspect.Helps) != helps {
				t.Errorf("%v beside a %s: the job is %s, and more nodes help: %s", test, owner, answer.State, answer.MoreNodes)
			}
			if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
				t.Fatal(err)
			}
			addsNode := slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool {
				return f.Verified && len(f.Changes) == 1 && f.Changes[0].Kind == "Node"
			})
			if addsNode != helps {
				t.Errorf("%v beside a %s: adding a node is a verified fix: %t", test, owner, addsNode)
			}
			scenario := rerun.Scenario{AddNodes: []string{"n1=5"}}
			changed, err := scenario.Settle(t.Context(), in.Scheduler(), in.Session().Origin)
			if err != nil {
				t.Fatal(err)
			}
			if len(changed.Jobs) != lists.OneIf(helps) {
				t.Errorf("%v beside a %s: five more nodes change %+v", test, owner, changed.Jobs)
			}
		}
	}
}

func TestANewNodeIsModelledOnOneWhoseDaemonsAreNotInTheWay(t *testing.T) {
	in := inspectYAML(t, fmt.Sprintf("---"+nodeWithDaemon, "DaemonSet", "1", 9100, "nobody")+`---
{apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: big}, spec: {nodeName: n2, containers: [{name: c, resources: {requests: {cpu: 4}}}]}}
`)
	answer := explainJob(t, in, "lab/job")
	if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Verified && strings.Contains(f.Summary, "node like n2") }) {
		t.Errorf("no fix adds a node like n2: %+v", answer.Fixes)
	}
}

func TestACancelledQuestionHasNoAnswerAndSpoilsNoOther(t *testing.T) {
	in := besideAgent(t, "StatefulSet", "3500m", 80, "nobody")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cancelled := in.WithContext(ctx)
	_, errJob := cancelled.ExplainJob("lab", "job")
	_, errPod := cancelled.ExplainPod("lab", "agent")
	_, errGone := cancelled.ExplainPod("lab", "gone")
	_, errQueue := cancelled.ExplainQueue("default")
	_, errNode := cancelled.ExplainNode("n1")
	for i, err := range []error{errJob, errPod, errGone, errQueue, errNode} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("question %d: got %v", i, err)
		}
	}
	if answer, err := in.ExplainJob("lab", "job"); err != nil || answer.MoreNodes != inspect.Helps {
		t.Errorf("asked again: %+v, %v", answer, err)
	}
}

type countedHistory struct {
	trace.History
	reads int
}

func (h *countedHistory) Session(id uint64) (*trace.Session, error) {
	h.reads++
	return h.History.Session(id)
}

func TestACancelledQuestionRunsNoTrialAndReadsNoPastSession(t *testing.T) {
	r := &recording{t: t}
	r.add(3, nodeYAML("node-a", ""), jobYAML("big", 0, 8, ""), jobYAML("old", 0, 2, "node-a"))
	log := &countedHistory{History: r}
	session, err := r.Session(3)
	if err != nil {
		t.Fatal(err)
	}
	in, err := inspect.New(session, inspect.Options{Log: log})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// Allocations stand for the work. A list's answer is the same question with no trial and no past.
	work := func(ask func()) float64 { return testing.AllocsPerRun(3, ask) }
	big := in.Group("lab/big")
	listed := work(func() { in.Diagnose(big) })
	cancelled := work(func() { _, _ = in.WithContext(ctx).Explain(big) })
	if log.reads > 0 {
		t.Errorf("it read %d past sessions", log.reads)
	}
	whole := work(func() { _, _ = in.Explain(big) })
	if cancelled > 1.2*listed || whole < 2*listed || log.reads == 0 {
		t.Errorf("allocations: %v for a list, %v when cancelled, %v with trials and %d reads", listed, cancelled, whole, log.reads)
	}
}
