package inspect_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/actions"
)

// evictingYAML has a plugin that offers every pod to the action.
func evictingYAML(action, arguments string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: scheduler}, data: {volcano-scheduler.conf:
  "{actions: 'allocate, %s', tiers: [{plugins: [{name: conformance}, {name: gang, enablePreemptable: false, enableReclaimable: false}]}],
  configurations: [{name: preempt, arguments: {%s}}]}"}}`, action, arguments)
}

func evictEventYAML(pod, action string, at int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %[1]s, namespace: lab}, involvedObject: {apiVersion: v1, kind: Pod, name: %[1]s},
  type: Warning, reason: Evict, message: "Pod is evicted, because of %[2]s", lastTimestamp: %[3]q}`, pod, action, minute(at).Format(time.RFC3339))
}

func accountOf(a *inspect.JobAnswer) (account string) {
	for _, e := range a.Evictions {
		account += fmt.Sprintf("%s %s@%d happened=%t current=%t for %v;", e.Evidence, e.Action, e.Session, e.Happened, e.Current, e.Beneficiaries())
	}
	return account
}

func TestAJobsEvictionIsToldFromEverySource(t *testing.T) {
	for name, test := range map[string]struct {
		origin cluster.OriginKind
		// reported is the action that an event gives, and created when the later job is made.
		reported      string
		created       int
		during, after string
	}{
		"the scheduler": {cluster.FromScheduler, "", 0,
			"recorded preempt@2 happened=true current=true for [lab/new-0];", "recorded preempt@2 happened=true current=false for [lab/new-0];"},
		"a namesake":          {origin: cluster.FromScheduler, created: 3},
		"a shadow, unheeded":  {origin: cluster.FromShadow, during: "shadow preempt@2 happened=false current=true for [lab/new-0];"},
		"a shadow, borne out": {origin: cluster.FromShadow, reported: "preempt", after: "shadow preempt@2 happened=true current=false for [lab/new-0];"},
		"a shadow, mistaken":  {origin: cluster.FromShadow, reported: "reclaim", after: "reported reclaim@0 happened=true current=false for [];"},
	} {
		r, node := &recording{t: t, origin: test.origin}, nodeYAML("node-a", "")
		r.add(1, node, jobYAML("old", 0, 8, "node-a"))
		r.add(1, node, evictingYAML("preempt", ""), jobYAML("old", 0, 8, "node-a"), jobYAML("new", 1, 8, ""))
		later := []string{node, jobYAML("old", test.created, 8, ""), jobYAML("new", 1, 8, "node-a")}
		if test.reported != "" {
			later = append(later, evictEventYAML("old-0", test.reported, 2))
		}
		r.add(2, later...)
		if got := accountOf(r.explain(2, "old")); test.during != "" && got != test.during {
			t.Errorf("%s, in its session: %q, want %q", name, got, test.during)
		}
		if got := accountOf(r.explain(4, "old")); got != test.after {
			t.Errorf("%s, later: %q, want %q", name, got, test.after)
		}
	}
}

func TestEachActionPicksItsNodeInItsOwnWay(t *testing.T) {
	const otherQueue = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: other}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: new, namespace: lab}, spec: {minMember: 1, queue: other},
  status: {phase: Inqueue}}`
	for want, more := range map[actions.NodeOrder][]string{
		actions.BestScore: {evictingYAML("preempt", "")},
		actions.LeastHarm: {evictingYAML("preempt", "enableTopologyAwarePreemption: true")},
		actions.AnyOrder:  {evictingYAML("reclaim", ""), otherQueue},
	} {
		r := &recording{t: t}
		r.add(1, append([]string{nodeYAML("node-a", ""), jobYAML("old", 0, 8, "node-a"), jobYAML("new", 1, 8, "")}, more...)...)
		if a := r.explain(1, "old"); len(a.Evictions) != 1 || a.Evictions[0].Order.NodeBy != want {
			t.Errorf("%+v, want a node picked by %s", a.Evictions, want)
		}
	}
}

func TestWhomAReportedEvictionWasProbablyFor(t *testing.T) {
	const nodes = `{apiVersion: v1, kind: Node, metadata: {name: gpu, labels: {pool: gpu}}, status: {allocatable: {cpu: 8}}}
---
{apiVersion: v1, kind: Node, metadata: {name: cpu}, status: {allocatable: {cpu: 8}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: other}}`
	job := func(name, queue string, created int, spec, status string) string {
		return fmt.Sprintf(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, status: {phase: Inqueue},
  metadata: {name: %[1]s, namespace: lab, creationTimestamp: %[6]q}, spec: {minMember: 1, queue: %[2]s}}
---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s-0, namespace: lab, creationTimestamp: %[3]q, annotations: {scheduling.k8s.io/group-name: %[1]s}},
  spec: {schedulerName: volcano, containers: [{name: main, resources: {requests: {cpu: 9}}}], %[4]s}, status: {%[5]s}}`,
			name, queue, minute(created).Format(time.RFC3339), spec, status, minute(0).Format(time.RFC3339))
	}
	// The eviction is in minute 2.
	bound := func(name, queue, node string, after time.Duration) string {
		return job(name, queue, 1, "nodeName: "+node, fmt.Sprintf(`phase: Running, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: %q}]`,
			minute(2).Add(after).Format(time.RFC3339)))
	}
	soon := func(name string) string { return bound(name, "other", "gpu", 10*time.Second) }
	nominee := func(created int) string { return job("nominee", "other", created, "", "nominatedNodeName: gpu") }
	for name, test := range map[string]struct {
		action string
		others []string
		want   string
	}{
		"bound just after":             {"reclaim", []string{soon("a")}, "[lab/a]"},
		"bound before":                 {"reclaim", []string{bound("a", "other", "gpu", -time.Second)}, "[]"},
		"bound after the grace period": {"reclaim", []string{bound("a", "other", "gpu", time.Minute)}, "[]"},
		"bound where it cannot run":    {"reclaim", []string{bound("a", "other", "cpu", time.Second)}, "[]"},
		"reclaim is for another queue": {"reclaim", []string{soon("a"), bound("b", "default", "gpu", time.Second)}, "[lab/a]"},
		"preempt is for its own":       {"preempt", []string{soon("a"), bound("b", "default", "gpu", time.Second)}, "[lab/b]"},
		"a nominee comes first":        {"reclaim", []string{soon("a"), nominee(1)}, "[lab/nominee]"},
		"a nominee that came later":    {"reclaim", []string{nominee(3)}, "[]"},
		"too many to tell":             {"reclaim", []string{soon("a"), soon("b"), soon("c"), soon("d")}, "[]"},
	} {
		r := &recording{t: t}
		victim := job("old", "default", 2, "nodeSelector: {pool: gpu}", "")
		r.add(4, append(test.others, nodes, victim, evictEventYAML("old-0", test.action, 2))...)
		var got []string
		for _, owner := range r.explain(4, "old").Evictions[0].ProbablyFor {
			got = append(got, strings.TrimSuffix(owner.String(), "-0"))
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%s: %v, want %s", name, got, test.want)
		}
	}
}

func TestAQueueOverItsShareOfAnotherResourceIsNotWithinIt(t *testing.T) {
	const others = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: scheduler}, data: {volcano-scheduler.conf: "{actions: 'allocate, reclaim',
  tiers: [{plugins: [{name: conformance}, {name: gang, enableReclaimable: false}]}, {plugins: [{name: proportion}, {name: predicates}]}]}"}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, spec: {taints: [{key: gpu, effect: NoSchedule}]},
 status: {allocatable: {cpu: 40, pods: 110, example.com/gpu: 4}}}
`
	old := strings.Replace(gang("old", 1, 4, "a"), "minMember: 1", "minMember: 1, queue: q", 1) +
		podOf("old-1", "old", "nodeName: b, containers: [{name: c, resources: {limits: {example.com/gpu: 4}}}]")
	for gpus, want := range map[string]string{"4": "4 of 4 cpu. It was within its share", "2": "4 of 4 cpu and 4 of 2 example.com/gpu.]"} {
		queues := queueWith("default", "") + queueWith("q", "capability: {example.com/gpu: "+gpus+"}")
		a := explainJob(t, inspectYAML(t, sized("a", 4, "")+others+queues+old+gang("new", 1, 4, "")), "old")
		if len(a.Evictions) != 1 || !strings.Contains(fmt.Sprint(a.Evictions[0].Facts), want) {
			t.Errorf("with a share of %s: %+v, want %q", gpus, a.Evictions, want)
		}
	}
}
