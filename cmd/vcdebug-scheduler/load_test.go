package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// scoringBy returns a configuration in which only one plugin scores.
func scoringBy(plugin string) string {
	return "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}, {name: " + plugin + "}]}]\n"
}

func (r *rig) deployExtras() {
	r.Helper()
	r.deploy("extras.yaml")
	r.awaitRight(r.account, true, authorizationv1.ResourceAttributes{Verb: "list", Group: "batch", Resource: "jobs"})
}

// wantAllOn runs a new job of four pods, all of which must go to one node.
func (r *rig) wantAllOn(node, name string) {
	r.Helper()
	job := gang{name: name, pods: 4, cpus: 1}
	r.apply(job.yaml())
	r.awaitRunning(job)
	r.check(same(fmt.Sprint(slices.Compact(r.nodesOf(name))), "["+node+"]"))
}

func nodeMetrics(node, cpu string) string {
	return fmt.Sprintf(`{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: %s}, timestamp: %q, window: 20s, usage: {cpu: %q, memory: 1Gi}}`,
		node, time.Now().UTC().Format(time.RFC3339), cpu)
}

func TestMeasuredLoadIsPartOfTheInput(t *testing.T) {
	r := newRig(t)
	r.deployExtras()
	r.addNodes(16, "a", "b")
	r.apply(nodeMetrics("a", "8"), nodeMetrics("b", "1"))
	p := r.newReplica().configure(scoringBy("usage") + "metrics: {interval: 100ms}").start()
	r.wantAllOn("b", "first")

	r.apply(nodeMetrics("b", "12"))
	p.awaitSession("the new load is read", func(s *trace.Session) error {
		return same(s.Input.Cluster.NodeMetrics().Get("", "b").Usage.Cpu().Value(), 12)
	})
	r.wantAllOn("a", "second")
	p.finish()
	p.wantNothingForbidden()
}

func score(logic string) string {
	return fmt.Sprintf(`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: load, namespace: %s}, spec: {weight: 1, logic: %q}}`,
		namespace, "function score() {"+logic+"}")
}

func indicant(node string, load int) string {
	return fmt.Sprintf(`
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: %[1]s, namespace: watch}
spec: {targetRef: {group: "", version: v1, kind: Node, name: %[1]s}}
status: {metrics: {cpu: [{records: [{timestamp: 1, value: "%[2]d"}]}]}}
`, node, load)
}

func TestScriptThatHangsIsRestedUntilItIsMended(t *testing.T) {
	r := newRig(t)
	r.deployExtras()
	r.addNodes(16, "a", "b")
	// This gang is scored in every session, and never runs.
	r.apply(indicant("a", 90), indicant("b", 10), score("for (;;) {}"), gang{name: "stuck", pods: 3, cpus: 12}.yaml())
	p := r.newReplica().start()
	p.configure(scoringBy("arbiter"))
	resting := p.awaitSession("the script rests", func(s *trace.Session) error { return has(fmt.Sprint(s.Input.CutOffs), "in an earlier session") })
	r.check(same(len(resting.Input.CutOffs), 1))
	r.wantAllOn("a", "unscored")

	r.apply(score(`return 100 - node.obi["watch-" + node.raw.metadata.name].metric.cpu.avg`))
	p.awaitSession("the new script runs", func(s *trace.Session) error {
		return same(fmt.Sprint(has(s.Input.Cluster.Scores().At(0).Spec.Logic, "obi"), s.Input.CutOffs), "<nil> []")
	})
	r.wantAllOn("b", "scored")
	p.finish()
}

func TestKindsThatMayNotBeReadAreListedAsUnread(t *testing.T) {
	r := newRig(t)
	r.addNodes(16, "a")
	p := r.newReplica().configure(scoringBy("arbiter")).start()
	r.wantAllOn("a", "job")
	p.awaitSession("the kinds are listed", func(s *trace.Session) error {
		return same(fmt.Sprint(s.Origin.Unread), fmt.Sprint([]cluster.Kind{
			cluster.KindDeployment, cluster.KindBatchJob, cluster.KindLimitRange, cluster.KindIndicant, cluster.KindRuntimeClass, cluster.KindScore,
		}))
	})
	p.finish()
}
