package tui

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/trace"
)

func TestTheOldestWaitingJobComesFirstAndNoBlockerIsCut(t *testing.T) {
	d := drive(t, trace.NewMemory(sessionsOf(t, demo.FS, "cluster.yaml")...), Options{Session: 1}, 80, 24)
	d.sees("Pod oversized-worker-0 needs 8", "vision/quick-eval 3h12m QueueCapability job vision/oversized")
}

const faultyNodes = `
{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}, status: {allocatable: {cpu: 8, ephemeral-storage: 1Ti}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]},
  status: {allocatable: {cpu: 8, ephemeral-storage: 1Ti}}}
---
{apiVersion: v1, kind: Node, metadata: {name: c}, status: {allocatable: {cpu: 8, ephemeral-storage: 1Ti}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: top}, spec: {deserved: {cpu: 8}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: leaf}, spec: {parent: top, deserved: {cpu: 4}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {queue: leaf, minMember: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}},
  spec: {schedulerName: volcano, containers: [{name: m, resources: {requests: {cpu: 2, ephemeral-storage: 1Gi}}}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {volcano-scheduler.conf:
  "{actions: 'enqueue, allocate', tiers: [{plugins: [{name: predicates}, {name: capacity, enableHierarchy: true}]}]}"}}
`

func TestFaultyNodesDoNotLookFreeAndAParentKeepsItsShare(t *testing.T) {
	d := replay(t, sessionsOf(t, fstest.MapFS{"c.yaml": {Data: []byte(faultyNodes)}}, "c.yaml"), "commit")
	d.keys(":nodes", "enter")
	d.sees("NODE CPU │", "a cordoned (8) / 8", "b unreachable (8) / 8", "c 6 / 8")
	d.keys(":queues", "enter")
	d.sees("top 0 cpu", "leaf 0.5 cpu")
}

func TestASessionIsFoundByItsTime(t *testing.T) {
	sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")[:3]
	for i, session := range sessions {
		session.Input.Now = time.Date(2026, time.January, 5, 23, 50, 30, 0, time.UTC).Add(time.Duration(i) * 10 * time.Minute)
	}
	d := replay(t, sessions)
	for _, c := range [][2]string{
		{"00:05", "session 2 of 3"}, {"23:50", "session 1 of 3"}, {"Jan 6 00:10:30", "session 3 of 3"},
		{"2026-01-05 23:59", "session 1 of 3"}, {"2026-01-06T01:01:00+01:00", "session 2 of 3"},
		{"12:00", "They run from Jan 5 23:50:30 to Jan 6 00:10:30 UTC"}, {"2026-01-07 00:00", "No session then"}, {"noon", "or a time such as"},
	} {
		d.keys(":session "+c[0], "enter")
		d.sees(c[1])
	}
}
