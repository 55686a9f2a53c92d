package report

import (
	"strings"
	"testing"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/trace"
)

const comparedObjects = `
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, status: {phase: Inqueue},
 metadata: {name: new-5f0c, namespace: lab, ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: new}]}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: old, namespace: lab}, status: {phase: Running}}
---
{apiVersion: v1, kind: Pod, metadata: {name: new-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: new-5f0c}}, spec: {containers: [{name: c}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: old-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: old}}, spec: {nodeName: a, containers: [{name: c}]}}
`

func decided(t *testing.T, steps ...trace.Operation) *trace.Session {
	in, _, err := cluster.Parse("objects", []byte("---"+comparedObjects))
	if err != nil {
		t.Fatal(err)
	}
	return &trace.Session{Input: in, Events: []trace.Event{{Kind: trace.KindCommit, Detail: &trace.Statement{Operations: steps}}}}
}

func run(sessions ...*trace.Session) []*trace.Session { return sessions }

func bind(pod, node string) trace.Operation {
	return trace.Operation{Kind: trace.KindAllocate, Pod: pod, Node: node}
}

var (
	evictOld   = trace.Operation{Kind: trace.KindEvict, Pod: "lab/old-0", Node: "a"}
	promiseNew = trace.Operation{Kind: trace.KindPipeline, Pod: "lab/new-0", Node: "a"}
)

func TestCompareSumsUpEachJob(t *testing.T) {
	idle, onA, onB := decided(t), decided(t, bind("lab/new-0", "a")), decided(t, bind("lab/new-0", "b"))
	preempting, sentBack, deleted := decided(t, evictOld, promiseNew), decided(t), decided(t)
	sentBack.Events = []trace.Event{{Kind: trace.KindJobStatus, Job: "lab/new-5f0c", Detail: &trace.JobStatus{Phase: vcscheduling.PodGroupPending}}}
	deleted.Input.Cluster = deleted.Input.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{
		{Kind: cluster.KindPod, Namespace: "lab", Name: "old-0"}, {Kind: cluster.KindPodGroup, Namespace: "lab", Name: "old"},
	}})
	for _, test := range []struct {
		before, after []*trace.Session
		want          string
	}{
		{run(onA), run(decided(t, bind("lab/new-0", "a"))), "No decision differs."},
		{run(idle), run(decided(t, promiseNew), idle), "No decision differs."},
		{run(idle), run(onA), "1 job starts."},
		{run(onA), run(idle), "1 job waits."},
		{run(onA), run(onB), "1 job moves."},
		{run(idle), run(decided(t, bind("lab/old-0", "a"))), "1 job restarts."},
		{run(sentBack), run(idle), "1 job is admitted."},
		{run(idle), run(sentBack), "1 job waits."},
		{run(idle), run(deleted), "1 job is gone."},
		{run(idle), run(preempting, onA), "1 job is evicted and 1 starts."},
		{run(preempting), run(idle), "1 job waits and 1 is spared."},
	} {
		if got := diffSummary(rerun.Compare(test.before, test.after)); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestWriteNamesOwnersAndKeepsAnEviction(t *testing.T) {
	after := run(decided(t, evictOld, promiseNew), decided(t, bind("lab/new-0", "a"), bind("lab/old-0", "b\x1b")))
	var got strings.Builder
	newPage(&got, Terminal{}, Options{Verbose: true}).diff("", rerun.Compare(run(decided(t)), after), "before", "after")
	const want = `1 job is evicted and 1 starts.

- lab/old is evicted
    before  Running; 1 pod running on a
    after   Running; 1 pod evicted, then bound to b\x1b
      lab/old-0  running on a → evicted, then bound to b\x1b

+ lab/new starts
    before  Inqueue; 1 pod waiting
    after   Inqueue; 1 pod bound to a
      lab/new-0  waiting → bound to a
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", got.String(), want)
	}
}

func TestTheEndOfABranchIsNotStatedAsFactWhereChanceOrDoubtDecides(t *testing.T) {
	starts := &rerun.Diff{Jobs: []rerun.JobDiff{{Job: "lab/a", Effect: rerun.Starts}}}
	for want, a := range map[string]*rerun.WhatIf{
		"lab/a starts":                        {Diff: starts},
		"this simulation shows no difference": {Diff: &rerun.Diff{}, Doubt: "nodes were not read"},
		"lab/a may start; of 20 other draws among equal nodes, lab/a fares as before in 3": {
			Diff: starts, Draws: 20, Chances: []rerun.Chance{{Job: "lab/a", Effect: rerun.Unchanged, Draws: 3}},
		},
	} {
		if got := Settled(a); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
