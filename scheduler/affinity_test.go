package scheduler_test

import "testing"

const shunsB = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: " +
	"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: b}}}]"

func TestVolcanoOverlooksAntiAffinityPlacedInTheSameSession(t *testing.T) {
	jobs := node("n1", "cpu: 4") + group("a", 1) + group("b", 1) + pod("b-0", "cpu: 1")
	for _, c := range []struct{ plugin, repeller, want string }{
		{"predicates", running("a-0", "cpu: 1", "n1", shunsB), ""},
		{"predicates", pod("a-0", "cpu: 1", shunsB), "a-0→n1 b-0→n1"},
		{"kube-policy", pod("a-0", "cpu: 1", shunsB), "a-0→n1"},
	} {
		expect(t, c.plugin+" with "+c.repeller, outcome(run(t, input(t, configured("allocate", "{name: "+c.plugin+"}"), jobs, c.repeller))), c.want)
	}
}

func TestTheErrorCacheKeepsANodeRefusedForARole(t *testing.T) {
	const spread = "spec.topologySpreadConstraints: " +
		"[{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}}]"
	gang := []string{twoZones, group("a", 4)}
	for _, name := range []string{"a-0", "a-1", "a-2", "a-3"} {
		gang = append(gang, pod(name, "cpu: 1", spread, "metadata.labels: {app: a, volcano.sh/task-spec: worker}"))
	}
	config := configured("allocate", base, justFilters)
	// n1 fails for the second pod, and so for the third, which leaves the fourth no zone.
	expect(t, "with the cache", outcome(run(t, input(t, config, gang...))), "")
	config += "configurations: [{name: allocate, arguments: {predicateErrorCacheEnable: false}}]"
	expect(t, "without it", outcome(run(t, input(t, config, gang...))), "a-0→n1 a-1→n2 a-2→n1 a-3→n2")
}
