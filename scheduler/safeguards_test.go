package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func requires(kind, key, app string) string {
	return fmt.Sprintf("spec.affinity.%s.requiredDuringSchedulingIgnoredDuringExecution: "+
		"[{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]", kind, key, app)
}

func onPort80(requests string) string {
	return fmt.Sprintf("spec.containers: [{name: main, resources: {requests: {%s}}, ports: [{containerPort: 1, hostPort: 80}]}]", requests)
}

func zoned(name, allocatable, zone string) string {
	return node(name, allocatable, "metadata.labels: {kubernetes.io/hostname: "+name+", zone: "+zone+"}")
}

func TestEachSafeguardStopsItsHarm(t *testing.T) {
	const (
		host, leaving = "kubernetes.io/hostname", "metadata.deletionTimestamp: '2026-01-01T12:00:30Z'"
		filters       = "{name: priority}, {name: predicates}"
		spread        = "spec.topologySpreadConstraints: " +
			"[{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}}]"
	)
	urgent := priorityClass("high", 10) + group("urgent", 1, "spec.priorityClassName: high")
	// The urgent job evicts old-0, and leaves one of the node's cpus idle.
	evicting := urgent + group("old", 1) + group("late", 1) + pod("urgent-0", "cpu: 2")
	budget := func(selector string, allowed int) string {
		return object("policy/v1", "PodDisruptionBudget", "budget", "spec.selector: "+selector, fmt.Sprint("status.disruptionsAllowed: ", allowed))
	}
	harmOnly := "configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true}}]"
	antiAffinity, firm := cluster.Safeguards{AllAntiAffinity: true}, cluster.Safeguards{FirmBinds: true}
	useful, protected := cluster.Safeguards{UsefulEvictions: true}, cluster.Safeguards{ProtectedPods: true}

	for name, c := range map[string]struct {
		guard              cluster.Safeguards
		config, objects    string
		selector           []string
		unguarded, guarded string
	}{
		"anti-affinity of a pod placed in the same session": {
			guard: antiAffinity, config: configured("allocate", filters),
			objects:   node("n1", "cpu: 4") + group("a", 1) + group("b", 1) + pod("a-0", "cpu: 1", shunsB) + pod("b-0", "cpu: 1"),
			unguarded: "a-0→n1 b-0→n1", guarded: "a-0→n1",
		},
		"anti-affinity of, and to, a pod on a node that is not the scheduler's": {
			guard: antiAffinity, config: configured("allocate", filters), selector: []string{host + ":n1"},
			objects: zoned("n1", "cpu: 4", "x") + zoned("n2", "cpu: 4", "x") + group("b", 1) + group("c", 1) +
				running("a-0", "cpu: 1", "n2", requires("podAntiAffinity", "zone", "b")) +
				pod("b-0", "cpu: 1") + pod("c-0", "cpu: 1", requires("podAntiAffinity", "zone", "a")),
			unguarded: "b-0→n1 c-0→n1", guarded: "",
		},
		"the host port of a pod that was just evicted": {
			guard: firm, config: configured("preempt, backfill", filters),
			objects: node("n1", "cpu: 3") + evicting + running("old-0", "", "n1", onPort80("cpu: 2")) +
				pod("late-0", "", onPort80(""), "spec.preemptionPolicy: Never"),
			unguarded: "late-0→n1 urgent-0⇢n1 old-0✗", guarded: "late-0⇢n1 urgent-0⇢n1 old-0✗",
		},
		"the anti-affinity of a pod that was just evicted": {
			guard: firm, config: configured("preempt, allocate", filters),
			objects: node("n1", "cpu: 3") + evicting + running("old-0", "cpu: 2", "n1", requires("podAntiAffinity", host, "late")) +
				pod("late-0", "cpu: 1", "spec.preemptionPolicy: Never"),
			unguarded: "late-0→n1 urgent-0⇢n1 old-0✗", guarded: "late-0⇢n1 urgent-0⇢n1 old-0✗",
		},
		"the pod count of a node whose pods were just evicted": {
			guard: firm, config: configured("preempt, backfill", filters),
			objects: node("n1", "cpu: 2", "status.allocatable.pods: 2") + evicting + running("old-0", "cpu: 1", "n1") +
				running("old-1", "cpu: 1", "n1") + pod("late-0", "", "spec.preemptionPolicy: Never"),
			unguarded: "late-0→n1 urgent-0⇢n1 old-1✗ old-0✗", guarded: "late-0⇢n1 urgent-0⇢n1 old-1✗ old-0✗",
		},
		"the pod count without predicates": {
			guard: firm, config: configured("backfill", "{name: priority}"),
			objects:   node("n1", "cpu: 2", "status.allocatable.pods: 1") + group("a", 1) + pod("a-0", "") + pod("a-1", ""),
			unguarded: "a-0→n1 a-1→n1", guarded: "a-0→n1",
		},
		"affinity to a pipelined pod": {
			guard: firm, config: configured("allocate", filters),
			objects: node("n1", "cpu: 4") + running("old-0", "cpu: 3", "n1", leaving) + group("a", 1) + group("b", 1) +
				pod("a-0", "cpu: 2") + pod("b-0", "cpu: 1", requires("podAffinity", host, "a")),
			unguarded: "b-0→n1 a-0⇢n1", guarded: "a-0⇢n1 b-0⇢n1",
		},
		"affinity to a pod whose gang is held": {
			guard: firm, config: configured("allocate", "{name: gang}, "+filters),
			objects: node("n1", "cpu: 5") + running("old-0", "cpu: 3", "n1", leaving) + group("a", 2) + group("b", 1) +
				pod("a-0", "cpu: 1") + pod("a-1", "cpu: 2") + pod("b-0", "cpu: 1", requires("podAffinity", host, "a")),
			unguarded: "b-0→n1 a-1⇢n1", guarded: "a-1⇢n1 b-0⇢n1",
		},
		"a spread that a pipelined pod evens": {
			guard: firm, config: configured("allocate", filters),
			objects: zoned("n1", "cpu: 4", "x") + zoned("n2", "cpu: 1", "y") + running("old-0", "cpu: 1", "n2", leaving) + group("a", 1) +
				pod("a-0", "cpu: 1", spread) + pod("a-1", "cpu: 1", spread) + pod("a-2", "cpu: 1", spread),
			unguarded: "a-0→n1 a-2→n1 a-1⇢n2", guarded: "a-0→n1 a-1⇢n2 a-2⇢n1",
		},
		"in-tree disks beyond their CSI driver's limit": {
			guard: cluster.Safeguards{MigratedVolumes: true}, config: configured("allocate", filters),
			objects: node("n1", "cpu: 4") + group("a", 1) +
				object("storage.k8s.io/v1", "CSINode", "n1", "spec.drivers: [{name: ebs.csi.aws.com, nodeID: n1, allocatable: {count: 1}}]") +
				boundClaim("x") + volume("x", "1Gi", "spec.awsElasticBlockStore: {volumeID: x}") + pod("a-0", "cpu: 1", mounting("x")) +
				pod("a-1", "cpu: 1", "spec.volumes: [{name: data, awsElasticBlockStore: {volumeID: z}}]"),
			unguarded: "a-0→n1 a-1→n1", guarded: "a-0→n1",
		},
		"an eviction that leaves the host port taken": {
			guard: useful, config: configured("preempt", filters),
			objects: node("n1", "cpu: 2") + urgent + group("old", 1) + running("old-0", "cpu: 2", "n1") +
				running("agent-0", "", "n1", onPort80("")) + pod("urgent-0", "", onPort80("cpu: 2")),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "",
		},
		"the same in the topology-aware mode": {
			guard: useful, config: configured("preempt", filters) + harmOnly,
			objects: node("n1", "cpu: 2") + urgent + group("old", 1) + running("old-0", "cpu: 2", "n1") +
				running("agent-0", "", "n1", onPort80("")) + pod("urgent-0", "", onPort80("cpu: 2")),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "",
		},
		"an eviction of the port's holder, which is of use": {
			guard: useful, config: configured("preempt", filters),
			objects: node("n1", "cpu: 2") + urgent + group("old", 1) + running("old-0", "", "n1", onPort80("cpu: 2")) +
				pod("urgent-0", "", onPort80("cpu: 2")),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "urgent-0⇢n1 old-0✗",
		},
		"an eviction after which the queue refuses": {
			guard: useful, config: configured("preempt", filters, "{name: proportion}") + harmOnly,
			objects: node("n1", "cpu: 2") + queue("default", "spec.capability: {cpu: 1}") + urgent + group("old", 1) +
				running("old-0", "cpu: 1", "n1") + pod("urgent-0", "cpu: 2"),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "",
		},
		"a critical pod that the next tier offers": {
			guard: protected, config: configured("preempt", "{name: conformance}", filters),
			objects:   node("n1", "cpu: 2") + evicting + running("old-0", "cpu: 2", "n1", "spec.priorityClassName: system-node-critical"),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "",
		},
		"a budget whose tier is never asked": {
			guard: protected, config: configured("preempt", filters, "{name: pdb}"),
			objects:   node("n1", "cpu: 2") + evicting + running("old-0", "cpu: 2", "n1") + budget("{matchLabels: {app: old}}", 0),
			unguarded: "urgent-0⇢n1 old-0✗", guarded: "",
		},
		"a budget over all pods, spent on one node": {
			guard: protected, config: configured("preempt", "{name: pdb}, "+filters),
			objects: node("n1", "cpu: 2") + node("n2", "cpu: 2") + evicting + pod("urgent-1", "cpu: 2") +
				running("old-0", "cpu: 2", "n1") + running("old-1", "cpu: 2", "n2") + budget("{}", 1),
			unguarded: "urgent-0⇢n1 urgent-1⇢n2 old-0✗ old-1✗", guarded: "urgent-0⇢n1 old-0✗",
		},
	} {
		t.Run(strings.ReplaceAll(name, ",", ""), func(t *testing.T) {
			in := input(t, c.config, c.objects)
			in.Setup.NodeSelector = c.selector
			expect(t, "the unguarded outcome", outcome(run(t, in)), c.unguarded)
			for _, in.Setup.Safeguards = range []cluster.Safeguards{c.guard, cluster.AllSafeguards()} {
				r := run(t, in)
				expect(t, "the guarded outcome", outcome(r), c.guarded)
				must(t, scheduler.Verify(r.Session))
			}
		})
	}
}

func TestAGangThatIsPlacedPodByPodMayCountOnItsOwn(t *testing.T) {
	in := input(t, configured("allocate", "{name: gang}, {name: predicates}"), node("n1", "cpu: 4"), group("a", 2),
		pod("a-0", "cpu: 1", "metadata.labels: {app: leader}"), pod("a-1", "cpu: 1", requires("podAffinity", "kubernetes.io/hostname", "leader")))
	in.Setup.Behavior, in.Setup.Safeguards = cluster.KubeBatch, cluster.AllSafeguards()
	expect(t, "the outcome", outcome(run(t, in)), "a-0→n1 a-1→n1")
}

func TestAProbeHoldsWhatTheSessionHeld(t *testing.T) {
	in := input(t, configured("allocate", base), node("n1", "cpu: 1"),
		group("a", 1, "spec.networkTopology: {mode: hard}"), pod("a-0", "cpu: 1"), group("b", 2), pod("b-0", "cpu: 1"), pod("b-1", "cpu: 1"))
	in.Setup.Safeguards.HoldUnmodelled = true
	finding := prepare(t, in).Probe(func(job string) bool { return job == "default/b" })["default/b"]
	expect(t, "the pods of b that find room", len(finding.Placed), 1)
}

func TestATraceReplaysAndProbesWithItsOwnSafeguards(t *testing.T) {
	in := input(t, configured("allocate", base), node("n1", "cpu: 1"),
		group("a", 1, "spec.networkTopology: {mode: hard}"), pod("a-0", "cpu: 1"), group("b", 1), pod("b-0", "cpu: 1"))
	in.Setup.Safeguards.HoldUnmodelled = true
	recorded, dir := run(t, in).Session, t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	must(t, writer.Append(recorded))
	must(t, writer.Close())

	log, err := trace.OpenLog(dir)
	must(t, err)
	stored, err := trace.Latest(log)
	must(t, err)
	expect(t, "the safeguards", stored.Input.Setup.Safeguards, in.Setup.Safeguards)
	must(t, scheduler.Verify(stored))
	finding := prepare(t, stored.Input).Probe(func(job string) bool { return job == "default/b" })["default/b"]
	expect(t, "the ready pods of b, which has the held job's room", finding.Gang.Ready, 1)
}
