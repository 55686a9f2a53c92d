package inspect_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
)

// The anchor is pipelined on n1, and the follower has room on n2.
const promisedNextDoor = `
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {zone: a}}, status: {allocatable: {cpu: 4, pods: 9}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n2, labels: {zone: a}}, status: {allocatable: {cpu: 1, pods: 9}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: old, deletionTimestamp: "2030-01-01T00:00:00Z"},
  spec: {nodeName: n1, containers: [{name: m, resources: {requests: {cpu: 4}}}]}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: a}, spec: {minMember: 1}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: b}, spec: {minMember: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: a-0, labels: {app: a}, annotations: {scheduling.k8s.io/group-name: a}},
  spec: {schedulerName: volcano, containers: [{name: m, resources: {requests: {cpu: 4}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: b-0, annotations: {scheduling.k8s.io/group-name: b}},
  spec: {schedulerName: volcano,
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: a}}}]}},
  containers: [{name: m, resources: {requests: {cpu: 1}}}]}}
`

func TestAPodThatCountsOnAPipelinedOneWaitsForIt(t *testing.T) {
	in, origin, err := cluster.Parse("test.yaml", []byte(promisedNextDoor))
	if err != nil {
		t.Fatal(err)
	}
	in.Setup.Safeguards = cluster.AllSafeguards()
	root := explainJob(t, inspectInput(t, in, origin), "b").Root()
	if root == nil || root.Code != inspect.WaitingForRelease || !strings.Contains(root.Summary, "not bound yet") {
		t.Errorf("the root cause is %+v", root)
	}
}
