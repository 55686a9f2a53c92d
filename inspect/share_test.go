package inspect_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGangNeedsItsPodsWhateverRefusesEach(t *testing.T) {
	for _, c := range []struct {
		cpus          []int
		minimum, node int
		want          string
	}{
		{[]int{8, 8, 8, 8}, 4, 28, "it needs 32 cpu"},
		{[]int{8, 8, 8, 8}, 4, 40, "it needs 32 cpu"},
		{[]int{8, 8, 8, 8, 8}, 4, 28, "it needs 32 cpu"},
		{[]int{8, 4, 6}, 3, 40, "it needs 18 cpu"},
	} {
		var manifests strings.Builder
		fmt.Fprintf(&manifests, `
{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: %d, pods: 110}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: test}, spec: {weight: 1, capability: {cpu: 10}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: wide}, spec: {queue: test, minMember: %d}, status: {phase: Inqueue}}
`, c.node, c.minimum)
		for i, cpu := range c.cpus {
			fmt.Fprintf(&manifests, `---
{apiVersion: v1, kind: Pod, metadata: {name: wide-w-%d, annotations: {scheduling.k8s.io/group-name: wide}},
  spec: {schedulerName: volcano, containers: [{name: m, resources: {requests: {cpu: %d}}}]}}
`, i, cpu)
		}
		answer, err := inspectYAML(t, manifests.String()).ExplainJob("", "wide")
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(answer.Verdict, c.want) {
			t.Errorf("%+v: %s", c, answer.Verdict)
		}
	}
}
