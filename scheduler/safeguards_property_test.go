package scheduler_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

var actionsLine = regexp.MustCompile(`actions: .*`)

// provoke makes it likelier that a bind follows an eviction or a promise, and
// returns which nodes the scheduler may use.
func provoke(in *cluster.Input, chance *rand.Rand) (usable func(*corev1.Node) bool) {
	if chance.IntN(2) == 0 {
		in.Setup.Config = actionsLine.ReplaceAllString(in.Setup.Config, `actions: "enqueue, preempt, reclaim, allocate, backfill"`)
	}
	if chance.IntN(5) > 0 {
		return func(*corev1.Node) bool { return true }
	}
	for node := range in.Cluster.Nodes().All() {
		if node.Name != "node-0" {
			in.Setup.NodeSelector = append(in.Setup.NodeSelector, corev1.LabelHostname+":"+node.Name)
		}
	}
	return func(node *corev1.Node) bool { return node.Name != "node-0" }
}

// harms lists what a session's binds and evictions break, each as "kind: pod".
func harms(r *scheduler.Result, usable func(*corev1.Node) bool) (found []string) {
	in := r.Session.Input
	// Neither an eviction nor a promise may come to pass, so binds count on none.
	j := newJudge(in.Cluster, usable)
	for _, bind := range r.Binds {
		node := j.Nodes().Get("", bind.Node)
		for _, broken := range j.objections(bind.Pod, node) {
			found = append(found, broken+": "+bind.Pod.Name)
		}
		j.nodeOf[bind.Pod] = node
	}

	j = newJudge(in.Cluster, usable)
	for _, eviction := range r.Evictions {
		delete(j.nodeOf, eviction.Pod)
	}
	for _, eviction := range r.Evictions {
		victim, node := eviction.Pod, j.Nodes().Get("", eviction.Pod.Node)
		if !j.portsFree(eviction.For, node) || !j.unrepelled(eviction.For, node) {
			found = append(found, "useless eviction: "+victim.Name)
		}
		budget := j.DisruptionBudgets().Get(victim.Namespace, victim.Group())
		if strings.Contains(in.Setup.Config, "{name: pdb}") && budget != nil && budget.Status.DisruptionsAllowed == 0 ||
			strings.Contains(in.Setup.Config, "{name: cdp}") && victim.Annotations["volcano.sh/cooldown-time"] == "900000h" {
			found = append(found, "protected victim: "+victim.Name)
		}
	}
	return found
}

func TestWithSafeguardsNoDecisionDoesHarm(t *testing.T) {
	var binds, evictions int
	volcanos := map[string]int{}
	forSoManyClusters(t, 5**clusters, func(in cluster.Input, chance *rand.Rand) {
		usable := provoke(&in, chance)
		in.Setup.Safeguards = cluster.AllSafeguards()
		guarded := run(t, in)
		binds, evictions = binds+len(guarded.Binds), evictions+len(guarded.Evictions)
		expect(t, "the harm", harms(guarded, usable), nil)

		in.Setup.Safeguards = cluster.Safeguards{}
		for _, harm := range harms(run(t, in), usable) {
			kind, _, _ := strings.Cut(harm, ":")
			volcanos[kind]++
		}
	})
	t.Logf("%d binds and %d evictions; without the safeguards: %v", binds, evictions, volcanos)
	for _, kind := range []string{"anti-affinity", "useless eviction", "protected victim"} {
		if volcanos[kind] == 0 {
			t.Errorf("no cluster sets off Volcano's %s, so the test shows nothing of it", kind)
		}
	}
}
