package inspect_test

import (
	"fmt"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

const smallNode = "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 4, memory: 8Gi, example.com/gpu: 2, pods: 9}}}\n"

func queueWith(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, "+
		"spec: {weight: 1, %s}, status: {state: Open}}\n", name, spec)
}

func unadmitted(name, queue, minResources string) string {
	return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: lab}, "+
		"spec: {minMember: 1, queue: %s, minResources: {%s}}}\n", name, queue, minResources)
}

func TestAZeroCapabilityLimitsDevicesOnly(t *testing.T) {
	for _, c := range []struct {
		capability, wanted string
		moreNodes          inspect.Prospect
	}{
		{"cpu: 0", "cpu: 4500m", inspect.MayHelp},
		{"memory: 0", "memory: 9Gi", inspect.MayHelp},
		{"cpu: 4", "cpu: 4500m", inspect.NoHelp},
		{"example.com/gpu: 0", "example.com/gpu: 1", inspect.NoHelp},
	} {
		in := inspectYAML(t, smallNode+queueWith("q", "capability: {"+c.capability+"}")+unadmitted("it", "q", c.wanted))
		a := in.Diagnose(in.Group("lab/it"))[0]
		if a.Root().Code != inspect.QueueCapability || a.MoreNodes != c.moreNodes {
			t.Errorf("capability %s: %s, and more nodes help: %q; want QueueCapability and %q", c.capability, a.Root().Code, a.MoreNodes, c.moreNodes)
		}
	}
}
