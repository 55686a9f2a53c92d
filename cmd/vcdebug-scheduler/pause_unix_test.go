//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vcdebug/vcdebug/trace"
)

func TestLeaderThatWasPausedPastItsLeaseWritesNothing(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	// At one request a second, binds and evictions queue inside the client.
	slow := slices.Concat(quickLease, []string{"--kube-api-qps=1", "--kube-api-burst=1"})
	leader := r.newReplica(slow...).configure(evictingConfig).start()
	leader.pass(1)
	account := r.serviceAccount("vcdebug-scheduler-standby")
	r.apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: standby},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: %q}]}`, account.Name))
	r.awaitBasicRights(account)
	standby := r.newReplica(append(slices.Clone(quickLease), "--kubeconfig="+account.Kubeconfig)...).start()

	idle := gang{name: "idle", pods: 4, minimum: 1, cpus: 1, spec: "nodeName: a"}
	preemptor := gang{name: "preemptor", pods: 1, cpus: 3, priority: "high", spec: "nodeSelector: {kubernetes.io/hostname: a}"}
	r.apply(priorityClass("high", 100), idle.yaml())
	r.until("the victims run", func() error { return same(r.pod("idle-worker-3").Status.Phase, "Running") })
	r.apply(preemptor.yaml(), gang{name: "burst", pods: 4, minimum: 1, cpus: 1}.yaml())
	leader.awaitMetric(`volcano_task_scheduling_latency_milliseconds_count{stage="Assumed"}`, 4)
	leader.pass(3)
	leader.signal(syscall.SIGSTOP)

	r.apply(gang{name: "urgent", pods: 4, minimum: 1, cpus: 1, priority: "high"}.yaml())
	standby.awaitSession("the standby leads", func(*trace.Session) error { return nil })
	r.until("the node is full", func() error {
		return same(strings.Count(fmt.Sprint(r.nodesOf("burst"), r.nodesOf("urgent")), "b"), 4)
	})
	before, err := r.cp.Writes(r.account)
	r.check(err)
	leader.signal(syscall.SIGCONT)
	<-leader.process.Exited()
	r.check(has(leader.process.Log(), "vcdebug-scheduler: the lease was lost"))
	after, err := r.cp.Writes(r.account)
	r.check(err)
	for _, write := range after[len(before):] {
		// The API server itself refuses a stale renewal.
		if !strings.Contains(fmt.Sprint(write), "leases") {
			t.Errorf("after the pause it sent %v", write)
		}
	}
	standby.wantLease()
	standby.finish()
}
