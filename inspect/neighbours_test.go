package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

const oneZone = `
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/hostname: n1, zone: a}}, status: {allocatable: {cpu: 8, pods: 9}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n2, labels: {zone: a}}, spec: {unschedulable: true}, status: {allocatable: {cpu: 8, pods: 9}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {owner: us}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: it, namespace: lab}, spec: {minMember: 1}}
`

// A neighbour is a running pod, or the job's own if it has no node.
type neighbour struct{ namespace, node, labels, ports, spec string }

func (n neighbour) manifest(name string) string {
	placed := "nodeName: " + n.node + "}, status: {phase: Running"
	annotations := ""
	if n.node == "" {
		placed, annotations = "schedulerName: volcano", cluster.GroupAnnotation+": it"
	}
	if n.spec != "" {
		placed = n.spec + ", " + placed
	}
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, labels: {%s}, annotations: {%s}}, "+
		"spec: {containers: [{name: main, resources: {requests: {cpu: 1}}, ports: [%s]}], %s}}\n",
		name, n.namespace, n.labels, annotations, n.ports, placed)
}

func TestOnlyThePodsThatARuleCountedAreBlamed(t *testing.T) {
	port := func(more string) string { return "{containerPort: 53, hostPort: 53, " + more + "}" }
	shuns := func(term string) string {
		return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: zone, labelSelector: {matchLabels: {app: db}}, " + term + "}]}}"
	}
	for name, c := range map[string]struct{ own, culprit, bystander neighbour }{
		"protocol": {
			neighbour{namespace: "lab", ports: port("")},
			neighbour{namespace: "lab", node: "n1", ports: port("protocol: TCP")},
			neighbour{namespace: "lab", node: "n1", ports: port("protocol: UDP")},
		},
		"host IP": {
			neighbour{namespace: "lab", ports: port("hostIP: 192.0.2.1")},
			neighbour{namespace: "lab", node: "n1", ports: port("hostIP: 192.0.2.1")},
			neighbour{namespace: "lab", node: "n1", ports: port("hostIP: 192.0.2.2")},
		},
		"an init container that has ended": {
			neighbour{namespace: "lab", ports: port("")},
			neighbour{namespace: "lab", node: "n1", ports: port("")},
			neighbour{namespace: "lab", node: "n1", spec: "initContainers: [{name: init, ports: [" + port("") + "]}]"},
		},
		"namespaceSelector": {
			neighbour{namespace: "lab", spec: shuns("namespaceSelector: {matchLabels: {owner: us}}")},
			neighbour{namespace: "team", node: "n2", labels: "app: db"},
			neighbour{namespace: "other", node: "n1", labels: "app: db"},
		},
		"matchLabelKeys": {
			neighbour{namespace: "lab", labels: "shard: a", spec: shuns("matchLabelKeys: [shard]")},
			neighbour{namespace: "lab", node: "n1", labels: "app: db, shard: a"},
			neighbour{namespace: "lab", node: "n1", labels: "app: db, shard: b"},
		},
		"another pod's mismatchLabelKeys": {
			neighbour{namespace: "lab", labels: "app: db, shard: a"},
			neighbour{namespace: "lab", node: "n2", labels: "shard: b", spec: shuns("mismatchLabelKeys: [shard]")},
			neighbour{namespace: "lab", node: "n1", labels: "shard: a", spec: shuns("mismatchLabelKeys: [shard]")},
		},
	} {
		in := inspectYAML(t, oneZone+c.own.manifest("it-0")+c.culprit.manifest("culprit")+c.bystander.manifest("bystander"))
		if said := partiesOf(t, explainJob(t, in, "lab/it")); !strings.Contains(said, "culprit") || strings.Contains(said, "bystander") {
			t.Errorf("%s: want the culprit alone in\n%s", name, said)
		}
	}
}
