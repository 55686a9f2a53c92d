package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	nodeplugins "github.com/vcdebug/vcdebug/scheduler/plugins/nodes"
)

// disks returns a field of n inline volumes, whose source has %d for a number from first on.
func disks(source string, first, n int) string {
	var volumes []string
	for i := first; i < first+n; i++ {
		volumes = append(volumes, fmt.Sprintf("{name: v%d, %s}", i, fmt.Sprintf(source, i)))
	}
	return "spec.volumes: [" + strings.Join(volumes, ", ") + "]"
}

// atLimit leaves n1 no room for one more disk, and n2 room for exactly one.
func atLimit(source string, limit int) string {
	return running("old-0", "", "n1", disks(source, 0, limit)) + running("old-1", "", "n2", disks(source, 0, limit-1)) +
		pod("a-0", "cpu: 1", disks(source, 100, 1))
}

func TestClassicPredicates(t *testing.T) {
	const (
		port     = "spec.containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]"
		ebs      = "awsElasticBlockStore: {volumeID: vol-%d}"
		gce      = "gcePersistentDisk: {pdName: pd-%d}"
		readOnly = "gcePersistentDisk: {pdName: pd-%d, readOnly: true}"
		azure    = "azureDisk: {diskName: d-%d, diskURI: uri}"
		apart    = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: old}}}]"
	)
	pressed := func(by string) string {
		return node("n1", "cpu: 4", `status.conditions: [{type: `+by+`, status: "True"}]`)
	}
	// In each cluster, the predicate refuses n1 and lets n2 pass.
	cases := []struct{ predicate, cluster, want string }{
		{"HostName", pod("a-0", "cpu: 1", "spec.nodeName: n2"), "NodeSelector"},
		{"PodFitsHostPorts", running("old-0", "", "n1", port) + pod("a-0", "", port), "HostPort 80/TCP"},
		{"MatchNodeSelector", pod("a-0", "cpu: 1", "spec.nodeSelector: {topology.kubernetes.io/zone: b}"), "NodeSelector"},
		{"PodFitsResources", node("n1", "cpu: 2", `metadata.annotations: {volcano.sh/oversubscription-cpu: "9000"}`) + pod("a-0", "cpu: 4"), "Insufficient cpu"},
		{"NoDiskConflict", running("old-0", "", "n1", disks(gce, 0, 1)) + running("old-1", "", "n2", disks(readOnly, 0, 1)) + pod("a-0", "cpu: 1", disks(readOnly, 0, 1)), "DiskConflict pd-0"},
		{"PodToleratesNodeTaints", node("n1", "cpu: 4", "spec.taints: [{key: k, value: v, effect: NoSchedule}]") + pod("a-0", "cpu: 1"), "Taint k=v:NoSchedule"},
		{"MaxEBSVolumeCount", atLimit(ebs, 39), "VolumeCount kubernetes.io/aws-ebs"},
		{"MaxGCEPDVolumeCount", atLimit(gce, 16), "VolumeCount kubernetes.io/gce-pd"},
		{"MaxAzureDiskVolumeCount", atLimit(azure, 16), "VolumeCount kubernetes.io/azure-disk"},
		{"NoVolumeNodeConflict", boundClaim("data") + volume("data", "1Gi", onlyInB) + pod("a-0", "cpu: 1", mounting("data")), "VolumeAffinity data"},
		{"NoVolumeZoneConflict", boundClaim("data") + volume("data", "1Gi", zoneB) + pod("a-0", "cpu: 1", mounting("data")), "VolumeZone data"},
		{"CheckNodeMemoryPressure", pressed("MemoryPressure") + pod("a-0", ""), "NodePressure MemoryPressure"},
		{"CheckNodeMemoryPressure", pressed("MemoryPressure") + pod("a-0", "cpu: 1"), ""},
		{"CheckNodeDiskPressure", pressed("DiskPressure") + pod("a-0", "cpu: 1"), "NodePressure DiskPressure"},
		{"MatchInterPodAffinity", running("old-0", "", "n1") + pod("a-0", "cpu: 1", apart), "PodAntiAffinity topology.kubernetes.io/zone"},
	}
	var tested []string
	for _, c := range cases {
		tested = append(tested, c.predicate)
		policy := configured("allocate", "{name: kube-policy, arguments: {predicates: "+c.predicate+"}}")
		// Without n2 the pod fits nowhere, so the probe says why.
		in := input(t, policy, twoZones, c.cluster)
		fitting := prepare(t, in).ProbePod(in.Cluster.Pods().Get("default", "a-0")).Fitting
		in.Cluster = in.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{{Kind: cluster.KindNode, Name: "n2"}}})
		got := ""
		if survey := prepare(t, in).ProbePod(in.Cluster.Pods().Get("default", "a-0")).Survey; survey != nil {
			reason := survey.At(0).Reasons[0]
			got, fitting = strings.TrimSpace(string(reason.Code)+" "+reason.Subject), fitting+1
			expect(t, c.predicate+"'s plugin", reason.Plugin, "kube-policy")
		}
		expect(t, c.predicate+" on n1", got, c.want)
		expect(t, c.predicate+"'s nodes, fitting or refused", fitting, 2)
	}
	predicates, _ := nodeplugins.PolicyRules()
	expect(t, "the predicates tested", slices.Compact(tested), predicates)
}

func TestClassicPriorities(t *testing.T) {
	const size = "cpu: 4, memory: 10Gi"
	nodes := node("n1", size, zoneA) + node("n2", size, zoneA) + node("n3", size, zoneB)
	// With the pod, n1 is 25% and 20% used, n2 75% and 20%, n3 100% and 70%.
	loaded := running("old-0", "cpu: 2, memory: 0", "n2") + running("old-1", "cpu: 3, memory: 5Gi", "n3") + pod("a-0", "cpu: 1, memory: 2Gi")
	image := func(name string, mebibytes int) string {
		return node(name, size, fmt.Sprintf(`status.images: [{names: ["app:latest"], sizeBytes: %d}]`, mebibytes<<20))
	}
	prefers := func(zone string, weight int) string {
		return fmt.Sprintf("{weight: %d, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%s]}]}}", weight, zone)
	}
	const near = "spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution: " +
		"[{weight: 5, podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: old}}}}]"
	const shy = "{key: %s, effect: PreferNoSchedule}"
	cases := []struct {
		priority, cluster string
		want              []float64
	}{
		// (7+8)/2, (2+8)/2, (0+3)/2
		{"LeastRequestedPriority", loaded, []float64{7, 5, 1}},
		// (2+2)/2, (7+2)/2, (10+7)/2
		{"MostRequestedPriority", loaded, []float64{2, 4, 8}},
		// 10×(1−0.05), 10×(1−0.55), and nothing for a full node
		{"BalancedResourceAllocation", loaded, []float64{9, 4, 0}},
		// Nodes hold 2, 0 and 1, and their zones 2, 2 and 1: (0+2×0)/3, (10+2×0)/3, (5+2×5)/3
		{"SelectorSpreadPriority", object("v1", "Service", "a", "spec.selector: {app: a}") + pod("a-0", "cpu: 1") +
			running("a-1", "", "n1") + running("a-2", "", "n1") + running("a-3", "", "n3"), []float64{0, 3, 5}},
		// 10×20/70, twice, then 10×70/70
		{"NodeAffinityPriority", pod("a-0", "cpu: 1", "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution: ["+
			prefers("a", 20)+", "+prefers("b", 70)+"]"), []float64{2, 2, 10}},
		// The zones sum to 10, 10 and 5, on a scale that starts at 0
		{"InterPodAffinityPriority", running("old-0", "", "n1") + running("old-1", "", "n2") + running("old-2", "", "n3") + pod("a-0", "cpu: 1", near), []float64{10, 10, 5}},
		// 10 − 10×2/2, 10 − 10×1/2, 10 − 0
		{"TaintTolerationPriority", node("n1", size, "spec.taints: ["+fmt.Sprintf(shy+", "+shy, "j", "k")+"]") +
			node("n2", size, "spec.taints: ["+fmt.Sprintf(shy, "k")+"]") + pod("a-0", "cpu: 1"), []float64{0, 5, 10}},
		// Below 23Mi; 10×(500−23)/(1000−23) + 1; above 1000Mi
		{"ImageLocalityPriority", image("n1", 10) + image("n2", 500) + image("n3", 2000) + pod("a-0", "cpu: 1"), []float64{0, 5, 10}},
		{"EqualPriority", loaded, []float64{1, 1, 1}},
	}
	var tested []string
	for _, c := range cases {
		tested = append(tested, c.priority)
		r := run(t, input(t, configured("allocate", "{name: kube-policy, arguments: {priorities: {"+c.priority+": 2}}}"), nodes, group("a", 1), c.cluster))
		got := columnOf(t, tableOf(t, r, "a-0"), "kube-policy/"+c.priority)
		for i := range got {
			got[i] /= 2
		}
		expect(t, c.priority, got, c.want)
	}
	_, priorities := nodeplugins.PolicyRules()
	expect(t, "the priorities tested", tested, priorities)
}

func TestRoundRobinTakesTiedNodesInTurn(t *testing.T) {
	three := twoZones + group("a", 1) + pod("a-0", "cpu: 1") + pod("a-1", "cpu: 1") + pod("a-2", "cpu: 1")
	for roundRobin, want := range map[bool]string{false: "a-0→n1 a-1→n1 a-2→n1", true: "a-0→n1 a-1→n2 a-2→n1"} {
		r := run(t, input(t, configured("allocate", fmt.Sprintf("{name: kube-policy, arguments: {roundRobin: %t, priorities: {EqualPriority: 1}}}", roundRobin)), three))
		expect(t, "the outcome", outcome(r), want)
		if timing := r.Session.Timing; timing.Filtering+timing.Scoring+timing.Choosing == 0 {
			t.Error("the work on nodes was not timed")
		}
	}
}
