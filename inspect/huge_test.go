package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
)

func TestAHugeMinimumIsNotCountedOut(t *testing.T) {
	job := strings.NewReplacer("minMember: 1", "minMember: 2147483647, minResources: {cpu: 100}", "Inqueue", "Pending").Replace(gang("podgroup-x", 1, 1, ""))
	if a := explainJob(t, inspectYAML(t, sized("a", 4, "")+job), "podgroup-x"); a.State != inspect.Pending {
		t.Errorf("it is %s: %s", a.State, a.Verdict)
	}
}

func TestResourcesThatArePooledAreStillNamed(t *testing.T) {
	var names strings.Builder
	for i := range 15_000 {
		fmt.Fprintf(&names, "example.com/r%05d: 1, ", i)
	}
	group := func(name, minimum string) string {
		return fmt.Sprintf("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s}, "+
			"spec: {minMember: 1, minResources: {%s}}}\n", name, minimum)
	}
	job := func(name, limits string) string {
		return group(name, "") + fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, annotations: "+
			"{scheduling.k8s.io/group-name: %[1]s}}, spec: {schedulerName: volcano, containers: [{name: main, resources: {limits: {%s}}}]}}\n",
			name, limits)
	}
	in := inspectYAML(t, "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 8, pods: 9, nvidia.com/gpu: 1}}}\n"+
		job("huge", names.String())+job("typo", "nvidia.com/gpus: 1")+job("plain", "nvidia.com/gpu: 1")+group("podless", "amd.com/gpu: 2"))

	for name, want := range map[string]string{
		"huge":    "needs 1 example.com/r00000, 1 example.com/r00001, 1 example.com/r00002 and 14997 more",
		"typo":    "needs 1 nvidia.com/gpus",
		"podless": "asks for 2 amd.com/gpu",
	} {
		answer := explainJob(t, in, name)
		if said := partiesOf(t, answer); answer.Root().Code != inspect.ResourceNotOffered || !strings.Contains(said, want) {
			t.Errorf("%s: want ResourceNotOffered with %q, got %s", name, want, said)
		}
	}
	if state := explainJob(t, in, "plain").State; state != inspect.Schedulable {
		t.Errorf("the plain job is %s", state)
	}
}
