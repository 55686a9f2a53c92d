package inspect_test

import (
	"fmt"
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
