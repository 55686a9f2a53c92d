package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

func TestAnswersUnderEveryRelease(t *testing.T) {
	const each = 15
	for i, name := range profile.Names() {
		if name == string(cluster.KubeBatch) {
			continue
		}
		for n := range max(*clusters/8, each) {
			seed := *firstSeed + 1000*i + n
			input := random.Troubled(uint64(seed))
			input.Setup.Behavior = cluster.Behavior(name)
			in := inspectAsIs(t, input)
			for _, listed := range in.Diagnose(in.Waiting()...) {
				a, err := in.Explain(listed.Workload)
				if err != nil {
					t.Fatal(err)
				}
				fail := func(format string, args ...any) {
					t.Errorf("%s, seed %d, %s %v: %s", name, seed, a.Job, causeCodes(a), fmt.Sprintf(format, args...))
				}
				// Only a job that the session warns of chance may be Unknown, and then for that reason alone.
				warned := slices.ContainsFunc(in.Session().Events, func(e trace.Event) bool {
					w, ok := e.Detail.(*trace.Warning)
					return ok && w.Code == trace.CodeByChance && e.Job == a.Workload.Group && w.Message == a.Doubt
				})
				if !warned || a.State != inspect.Unknown || a.Root() != nil || name == string(cluster.Volcano115) {
					checkConsistency(a, fail)
				}
				checkFigures(a, fail)
				checkAgainstList(a, listed, fail)
				if strings.Contains(a.Verdict, "no rule was found") {
					fail("%s", a.Verdict)
				}
			}
		}
	}
}

func TestCausesOfOlderReleases(t *testing.T) {
	const volcano = "scheduling.volcano.sh/v1beta1"
	object := func(version, kind, name, body string) string {
		return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", version, kind, name, body)
	}
	job := func(name, group, requests, spec string) string {
		return object(volcano, "PodGroup", name, "spec: {minMember: 1, "+group+"}") +
			object("v1", "Pod", name+"-0, annotations: {"+cluster.GroupAnnotation+": "+name+"}",
				"spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {"+requests+"}}}], "+spec+"}")
	}
	node := object("v1", "Node", "n1", "status: {allocatable: {cpu: 4, pods: 110, nvidia.com/gpu: 4}}")
	const tree = "actions: enqueue, allocate\ntiers: [{plugins: [{name: capacity, enableHierarchy: true}]}]"
	for _, c := range []struct {
		release, config, manifests string
		root                       inspect.Code
		says                       string
	}{
		{"1.9", "", object(volcano, "PodGroup", "a", "spec: {minMember: 1, minResources: {nvidia.com/gpu: 5}}, status: {phase: Inqueue}") +
			job("b", "minResources: {cpu: 1}", "cpu: 1", ""),
			inspect.ClusterOvercommitted, "its minResources has no nvidia.com/gpu, but Volcano v1.9.0 tests every resource"},
		{"1.9", "", object(volcano, "Queue", "q", "spec: {guarantee: {resource: {cpu: 8}}}") + job("b", "", "cpu: 1", ""),
			inspect.SchedulerNotRunning, "Volcano v1.9.0 panics in proportion: the queues' guarantees come to 8 cpu, and the cluster's total is 4"},
		{"1.9", "", job("b", "", "cpu: 1", "schedulingGates: [{name: example.com/hold}]"),
			inspect.SchedulingGated, "the API server refuses to bind a gated pod"},
		{"1.11", "", job("a", "", "", "nodeSelector: {zone: nowhere}") + job("b", "", "", ""),
			inspect.PlacementOrder, "it stops at pod default/a-0, which fits no node"},
		{"1.13", tree, object(volcano, "Queue", "q", "spec: {deserved: {cpu: 8}}") + job("b", "", "cpu: 1", ""),
			inspect.QueueTreeInvalid, `the children of queue "root" deserve 8 cpu, and it deserves only 4`},
		{"1.15.0", "", job("b", "", "cpu: 1", "volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]"),
			inspect.Volume, "absent"},
	} {
		input, _, err := cluster.Parse("test", []byte(node+c.manifests))
		if err != nil {
			t.Fatal(err)
		}
		input.Setup.Behavior, input.Setup.Config = cluster.Behavior("volcano-"+c.release), c.config
		in := inspectAsIs(t, input)
		a, err := in.Explain(in.Group("default/b"))
		if err != nil {
			t.Fatal(err)
		}
		says := func(words string) bool { return strings.Contains(words, c.says) }
		if root := a.Root(); root == nil || root.Code != c.root || !says(root.Headline) && !slices.ContainsFunc(root.Facts, says) {
			t.Errorf("under %s it is %s, %v: %+v; want %s, saying %q", c.release, a.State, causeCodes(a), root, c.root, c.says)
		}
		checkAgainstFixes(t, in, a, func(format string, args ...any) { t.Errorf("under "+c.release+": "+format, args...) })
	}
}

func TestTheDoubtOfAReleaseNamesItsBehaviour(t *testing.T) {
	for tag, want := range map[string]string{
		"v1.12.4":        "Pass --behavior volcano-1.12 to follow that release.",
		"v1.12.1":        "Pass --behavior volcano-1.12.1 to follow that release.",
		"v1.12.9":        "If it decides as v1.12.4 does, pass --behavior volcano-1.12.",
		"v1.10.0-vendor": "If it decides as v1.10.0 does, pass --behavior volcano-1.10.0.",
		"v1.16.0":        "If it decides as 1.16 (its main branch, before the release) does, pass --behavior volcano-1.16.",
		"v1.8.2":         "If it decides as 1.15 does, pass --behavior volcano-1.15.",
	} {
		in, origin := cluster.Input{Cluster: cluster.New(), Setup: cluster.Setup{Config: "actions: allocate"}}, cluster.Origin{Kind: cluster.FromCluster, Version: tag}
		if got := inspect.SourceOf(in, origin).Caveats(); len(got) != 1 || !strings.HasSuffix(got[0], want) {
			t.Errorf("%s has the caveats %q, want %q", tag, got, want)
		}
		in.Setup.Behavior = "volcano-1.12"
		if got := inspect.SourceOf(in, origin).Caveats(); len(got) > 0 {
			t.Errorf("with a behaviour, %s has the caveats %q", tag, got)
		}
	}
}
