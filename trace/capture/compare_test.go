package capture

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

const steady = `
{apiVersion: v1, kind: Node, metadata: {name: n1, uid: node-uid, resourceVersion: "1"}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q, uid: queue-uid, resourceVersion: "1"}, spec: {weight: 1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: conf, namespace: sys, resourceVersion: "1"}, data: {volcano-scheduler.conf: "{actions: 'enqueue,allocate', tiers: [{plugins: [{name: gang}]}]}"}}
`

const ghost = `---
{apiVersion: v1, kind: Pod, metadata: {name: ghost, namespace: lab, uid: pod-uid, resourceVersion: "1", creationTimestamp: "2026-01-05T11:00:00Z"},
 spec: {nodeName: n1, containers: [{name: c}]}, status: {phase: Running}}
`

func reading(t *testing.T, manifests string) Reading {
	t.Helper()
	in, _, err := cluster.Parse("test.yaml", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	in.Now = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	return Reading{Input: in, Origin: cluster.Origin{Name: "prod"}}
}

func edited(from, to string) string { return strings.ReplaceAll(steady, from, to) }

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct{ process, before, after, want string }{
		"all alike":              {steady, steady, steady, ""},
		"only newer versions":    {edited(`"1"`, `"0"`), steady, steady, ""},
		"the same, reformatted":  {edited("enqueue,allocate", "enqueue, allocate"), steady, steady, ""},
		"changed meanwhile":      {steady, steady, edited("cpu: 4", "cpu: 8"), ""},
		"deleted meanwhile":      {steady + ghost, steady + ghost, steady, ""},
		"came and went":          {steady + strings.Replace(ghost, "T11", "T12", 1), steady, steady, ""},
		"another's waiting pod":  {steady, steady + strings.Replace(ghost, "nodeName: n1,", "", 1), steady + strings.Replace(ghost, "nodeName: n1,", "", 1), ""},
		"a deleted pod is held":  {steady + ghost, steady, steady, "Pod lab/ghost: the process holds it, and the API server does not"},
		"a running pod is not":   {steady, steady + ghost, steady + ghost, "Pod lab/ghost: the API server has it, and the process does not"},
		"an earlier incarnation": {edited("queue-uid", "old"), steady, steady, "Queue q: the process holds an earlier object of this name"},
		"a stale node":           {edited("cpu: 4", "cpu: 2"), steady, steady, "Node n1: allocatable cpu is 2 in the process and 4 in the API server"},
		"a stale queue":          {edited("weight: 1", "weight: 3"), steady, steady, "Queue q: spec.weight is 3 in the process and 1 in the API server"},
		"a credential is not quoted": {
			edited("{name: gang}", "{name: gang, arguments: {token: s3cr3t}}"), steady, steady,
			`ConfigMap sys/conf: the process runs another configuration; only the process has "arguments:" and "token: '***'"`,
		},
		"another configuration": {
			edited("gang", "drf"), steady, steady,
			`ConfigMap sys/conf: the process runs another configuration; only the process has "name: drf"; only the ConfigMap has "name: gang"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, d := range Compare(&trace.Session{Input: reading(t, c.process).Input}, reading(t, c.before), reading(t, c.after)).Differences {
				got = append(got, d.String())
			}
			if diff := cmp.Diff(c.want, strings.Join(got, "\n")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatWasNotReadIsNotCompared(t *testing.T) {
	served := reading(t, steady)
	served.Origin.Unread = []cluster.Kind{cluster.KindPod}
	if got := Compare(&trace.Session{Input: reading(t, steady+ghost).Input}, served, served); len(got.Differences) > 0 || !slices.Contains(got.LeftOut, "Pods") {
		t.Errorf("got %v", got)
	}
}

func TestAPartlyReadCacheIsNotSaidToLackAnything(t *testing.T) {
	s, served := &trace.Session{Input: reading(t, edited("cpu: 4", "cpu: 2")).Input}, reading(t, steady+ghost)
	s.Origin.Warn(cluster.WarnUnread, "the jobs that have no PodGroup could not be read")
	got := Compare(s, served, served)
	if len(got.Differences) != 1 || got.Differences[0].Object.Kind != cluster.KindNode || len(got.LeftOut) == 0 {
		t.Errorf("got %v; want only the stale node, and a word on what was not compared", got)
	}
}

func TestOnlySelectedNodesAreMissed(t *testing.T) {
	served := reading(t, steady+"---\n{apiVersion: v1, kind: Node, metadata: {name: n2, labels: {pool: blue}}}")
	for selector, want := range map[string]int{"pool:blue": 1, "pool: blue": 1, "pool:green": 0} {
		process := reading(t, steady).Input
		process.Setup.NodeSelector = []string{selector}
		if got := Compare(&trace.Session{Input: process}, served, served).Differences; len(got) != want {
			t.Errorf("%q: got %v", selector, got)
		}
	}
}

func TestAnotherClusterIsNotCompared(t *testing.T) {
	other := reading(t, edited("-uid", "-other"))
	got := Compare(&trace.Session{Input: reading(t, steady).Input}, other, other)
	if !strings.Contains(got.Failure, `"prod" has none of its nodes`) || len(got.Differences) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestASafePauseStaysWellInsideTheLease(t *testing.T) {
	for args, want := range map[string]time.Duration{
		"":                                  5 * time.Second,
		"--leader-elect-renew-deadline=4s":  2 * time.Second,
		"--leader-elect-renew-deadline=60s": 30 * time.Second,
	} {
		target := probe.Target{RenewDeadline: cluster.ParseCommandLine(strings.Fields(args)).RenewDeadline}
		if got := target.SafePause(); got != want {
			t.Errorf("%q: got %v, want %v", args, got, want)
		}
	}
}
