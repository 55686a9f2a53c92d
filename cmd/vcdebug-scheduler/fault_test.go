package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/trace"
)

// Either of these takes the room that the other needs. A usual session serves
// the rival first, as it holds less.
var (
	whole = gang{name: "whole", pods: 4, cpus: 2}
	rival = gang{name: "rival", pods: 2, cpus: 2}
)

// midGang starts a replica and returns when half of a gang that fills the
// cluster is bound, the other half is in flight, and a rival waits.
func (r *rig) midGang(flags ...string) (*replica, *hold) {
	r.Helper()
	r.addNodes(2, "a", "b", "c", "d")
	relay := r.newRelay()
	inFlight := relay.hold("whole-worker-2", "whole-worker-3")
	r.apply(whole.yaml())
	p := r.newReplica(slices.Concat(relay.flags, flags)...).start()
	inFlight.await()
	r.awaitBound("whole", 2)
	r.apply(rival.yaml())
	p.awaitSession("the rival is seen", func(s *trace.Session) error {
		return same([2]int{s.Input.Cluster.PodGroups().Len(), s.Input.Cluster.Pods().Len()}, [2]int{2, 6})
	})
	return p, inFlight
}

// awaitBothInTurn wants the interrupted gang to run first, then its rival.
func (r *rig) awaitBothInTurn() {
	r.Helper()
	r.until("the cluster is full", func() error { return same(len(r.nodesOf("whole"))+len(r.nodesOf("rival")), 4) })
	r.wantBound("rival", 0)
	r.awaitRunning(whole)
	r.deleteJob("whole")
	r.awaitRunning(rival)
}

func TestKilledInMidGang(t *testing.T) {
	r := newRig(t)
	p, inFlight := r.midGang()
	p.process.Kill()
	inFlight.drop()
	r.wantBound("whole", 2)

	p.start()
	r.awaitBothInTurn()
	p.awaitNote(trace.NoteScheduler, "stopped without closing the trace")
	p.awaitNote(trace.NoteScheduler, "half bound", "lab/whole")
	p.awaitSynthetic(trace.SyntheticRescue)
	p.finish()
}

func TestShutdownFinishesTheBindsInFlight(t *testing.T) {
	r := newRig(t)
	p, inFlight := r.midGang()
	p.signal(syscall.SIGTERM)
	r.until("it is stopping", func() error { return has(p.process.Log(), "Stopping") })
	inFlight.release()
	<-p.process.Exited()
	r.wantBound("whole", 4)
	p.finish()
	r.check(same(len(p.results()), 4))
}

func TestAPIServerRestartsInMidGang(t *testing.T) {
	r := newRig(t)
	p, inFlight := r.midGang()
	r.cp.StopAPIServer()
	func() {
		// Whatever happens, the other tests need it back.
		defer func() { r.check(r.cp.StartAPIServer(t.Context())) }()
		inFlight.release()
		p.awaitNote(trace.NoteScheduler, "cannot read from the API server")
	}()
	r.awaitBothInTurn()
	p.awaitNote(trace.NoteScheduler, "reads from the API server again")
	p.finish()
}

func TestNothingIsScheduledOnAViewThatIsOutOfDate(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a")
	relay := r.newRelay()
	p := r.newReplica(relay.flags...).start()
	shadow := r.newShadow(relay.flags...).start()
	relay.blind.Store(true)
	relay.server.CloseClientConnections()
	r.until("it has stopped", func() error { return same(p.metric("vcdebug_active"), 0) })

	job := gang{name: "job", pods: 1, cpus: 1}
	r.apply(`{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}}`, job.yaml())
	// A shadow only predicts, so it goes on.
	shadow.awaitSession("the shadow doubts its view", func(s *trace.Session) error {
		return has(fmt.Sprint(s.Origin.Doubts, s.Origin.WarningTexts, s.Input.Cluster.PodGroups().Len()), "{OutOfDate", "may be out of date] 1")
	})
	relay.blind.Store(false)
	r.awaitEvent("job", "NodeUnschedulable")
	r.wantBound("job", 0)
	p.finish()
}

// quickLease is slow enough for a busy machine to renew it.
var quickLease = []string{
	"--leader-elect=true", "--leader-elect-resource-namespace=volcano-system",
	"--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s", "--leader-elect-retry-period=200ms",
}

var patientLease = slices.Concat(quickLease, []string{"--leader-elect-lease-duration=1h", "--leader-elect-renew-deadline=30m"})

func (p *replica) wantLease() {
	p.Helper()
	status, err := p.client().Status(p.Context())
	p.check(err)
	lease, err := p.cp.Client.CoordinationV1().Leases("volcano-system").Get(p.Context(), "volcano", metav1.GetOptions{})
	p.check(err)
	p.check(same(*lease.Spec.HolderIdentity, status.Identity))
}

func TestLeaderIsCutOffInMidGang(t *testing.T) {
	r := newRig(t)
	leader, inFlight := r.midGang(quickLease...)
	standby := r.newReplica(quickLease...).start()
	leader.pass(10)
	leader.wantLease()
	r.check(same(standby.metric("vcdebug_active"), 0))

	inFlight.cut.Store(true)
	<-leader.process.Exited()
	if leader.process.Stop() == nil || has(leader.process.Log(), "vcdebug-scheduler: the lease was lost") != nil {
		t.Error("a leader that loses its lease must fail, and say why")
	}
	r.awaitBothInTurn()
	standby.wantLease()
	leader.verifyTrace()

	// With an hour's lease, only handing it on lets the next one in.
	standby.finish()
	first := r.newReplica(patientLease...).start()
	first.pass(1)
	second := r.newReplica(patientLease...).start()
	first.finish()
	second.pass(1)
	second.wantLease()
	second.finish()
	second.wantNothingForbidden()
}

// refuseBinds has the API server's admission refuse to bind pods to a node.
func (r *rig) refuseBinds(node string) (lift func()) {
	r.Helper()
	r.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: closed}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
  validations: [{expression: "object.target.name != '%s'", message: the node is closed}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: closed}
spec: {policyName: closed, validationActions: [Deny]}
`, node))
	answered := func(answer string) {
		r.until("admission has changed", func() error {
			probe := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "absent"}, Target: corev1.ObjectReference{Name: node}}
			return has(fmt.Sprint(r.cp.Client.CoreV1().Pods("default").Bind(r.Context(), probe, metav1.CreateOptions{})), answer)
		})
	}
	answered("the node is closed")
	return func() {
		r.check(r.cp.Client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(r.Context(), "closed", metav1.DeleteOptions{}))
		answered("not found")
	}
}

func TestRefusedBindKeepsItsGangAheadOfRivals(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b", "c", "refusing")
	lift := r.refuseBinds("refusing")
	r.apply(whole.yaml())
	p := r.newReplica().start()
	r.awaitBound("whole", 3)
	small := gang{name: "small", pods: 1, cpus: 2}
	r.apply(small.yaml())
	p.awaitResult("lab/whole-worker-3 refusing: ", "the node is closed")
	r.awaitEvent("whole-worker-3", "FailedScheduling: failed to bind to node refusing: ", "the node is closed")
	p.awaitMetric(`volcano_schedule_attempts_total{result="error"}`, 1)

	lift()
	r.until("the last node is taken", func() error { return same(len(r.nodesOf("whole"))+len(r.nodesOf("small")), 4) })
	r.wantBound("small", 0)
	r.awaitRunning(whole)
	r.deleteJob("whole")
	r.awaitRunning(small)
	p.finish()
}

func TestBindWhoseAnswerIsLostKeepsItsRoom(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b", "c", "d")
	relay := r.newRelay()
	relay.onBind(func(_ http.ResponseWriter, request *http.Request) {
		relay.onBind(nil, "whole-worker-1")
		relay.api.ServeHTTP(httptest.NewRecorder(), request)
		hangUp()
	}, "whole-worker-1")
	relay.onBind(func(w http.ResponseWriter, _ *http.Request) {
		relay.onBind(nil, "whole-worker-2")
		http.Error(w, "etcdserver: leader changed", http.StatusInternalServerError)
	}, "whole-worker-2")
	r.apply(whole.yaml())
	p := r.newReplica(relay.flags...).start()
	r.apply(rival.yaml())
	r.awaitBothInTurn()
	p.finish()
	for _, summary := range p.log().Summaries() {
		if summary.Failed > 0 {
			t.Errorf("session %d has a failed bind: %q", summary.ID, p.results())
		}
	}
}

func TestBindOfUnknownFateKeepsItsRoom(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b")
	relay := r.newRelay()
	// Neither bind is passed on yet. One is answered 500 each time, the other only at first.
	var failing, refused atomic.Int32
	timedOut := func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "0")
		http.Error(w, "etcdserver: request timed out", http.StatusInternalServerError)
	}
	relay.onBind(func(w http.ResponseWriter, _ *http.Request) {
		failing.Add(1)
		timedOut(w)
	}, "failing-worker-0")
	relay.onBind(func(w http.ResponseWriter, _ *http.Request) {
		if refused.Add(1) == 1 {
			timedOut(w)
			return
		}
		http.Error(w, "the node is closed", http.StatusForbidden)
	}, "refused-worker-0")
	late := []gang{{name: "failing", pods: 1, cpus: 2}, {name: "refused", pods: 1, cpus: 2}}
	r.apply(priorityClass("urgent", 1000), late[0].yaml(), late[1].yaml())
	p := r.newReplica(relay.flags...).start()
	r.apply(gang{name: "urgent", pods: 2, minimum: 1, cpus: 2, priority: "urgent"}.yaml())

	r.awaitEvent("failing-worker-0", "FailedScheduling: failed to bind to node ", "request timed out", "its room is kept")
	r.until("the answer says why", func() error { return has(rootOf(p.explain("failing")), "BindFailed: ", "request timed out") })
	r.until("both have outlasted a refused bind", func() error { return same(min(failing.Load(), refused.Load(), 7), 7) })
	r.wantBound("urgent", 0)

	pods := p.awaitSession("there is a session", func(*trace.Session) error { return nil }).Input.Cluster.Pods()
	for _, pod := range []string{"failing-worker-0", "refused-worker-0"} {
		r.bind(pod, pods.Get(namespace, pod).Node)
	}
	p.awaitMetric(`vcdebug_dispatched_total{decision="bind",result="success"}`, 2)
	r.awaitRunning(late...)
	p.finish()
	r.wantBound("urgent", 0)
}

func TestNodeIsDeletedInMidBind(t *testing.T) {
	r := newRig(t)
	p, inFlight := r.midGang()
	r.check(r.cp.Client.CoreV1().Nodes().Delete(t.Context(), "d", metav1.DeleteOptions{}))
	// The rival needs two nodes, so one more is no use to it.
	r.addNodes(2, "e")
	p.awaitSession("the nodes have changed", func(s *trace.Session) error { return same(fmt.Sprint(s.Nodes), "[a b c e]") })
	inFlight.drop()
	p.awaitResult("lab/whole-worker-3 d: the node was deleted")
	r.awaitBound("whole", 4)
	r.check(same(fmt.Sprint(r.nodesOf("whole")), "[a b c e]"))
	r.awaitBothInTurn()
	p.finish()
}

func TestPodIsReplacedInMidBind(t *testing.T) {
	r := newRig(t)
	p, inFlight := r.midGang()
	r.addNodes(2, "e")
	r.deleteJob("rival")
	r.deletePod("whole-worker-3")
	// The old pod's bind would put this one on a node that it must not have.
	elsewhere := whole
	elsewhere.spec = "nodeSelector: {kubernetes.io/hostname: e}"
	successor := inFlight.hold("whole-worker-3")
	r.apply(elsewhere.pod(3))
	successor.await()
	inFlight.letThrough()
	p.awaitResult("lab/whole-worker-3 d: the pod was deleted")
	successor.release()
	r.awaitRunning(whole)
	r.check(same(fmt.Sprint(r.nodesOf("whole")), "[a b c e]"))
	p.finish()
}
