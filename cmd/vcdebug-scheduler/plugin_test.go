package main

import (
	"fmt"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// swappedDeployment is the Helm chart's, after only its image was changed.
const swappedDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec: {containers: [{name: volcano-scheduler, image: "registry.example.com/vcdebug-scheduler:v1"}]}
`

const readerBindings = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vcdebug-reader}
subjects: [{kind: User, name: reader}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers, namespace: volcano-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vcdebug-trace-reader}
subjects: [{kind: User, name: reader}]
`

// runAsPod makes the replica the far end of a port-forward to a new pod.
func (p *replica) runAsPod(name, labels string) {
	p.Helper()
	p.apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, namespace: volcano-system, labels: {%s}}
spec: {nodeName: a, containers: [{name: main, image: none}]}
status: {phase: Running}
`, name, labels))
	p.check(p.cp.Forward(p.Context(), "volcano-system", name, remote.DefaultPort, p.served))
}

// reader has the rights of deploy/reader.yaml.
func (r *rig) reader() *controlplane.User {
	r.Helper()
	r.deploy("reader.yaml")
	r.apply(readerBindings)
	reader, err := r.cp.User("reader")
	r.check(err)
	r.awaitRight(reader, true, authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"})
	r.awaitRight(reader, true, authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "portforward", Namespace: "volcano-system"})
	return reader
}

// openAsReader reads the cluster as the plugin does.
func (r *rig) openAsReader() *source.Source {
	r.Helper()
	opened, err := source.Open(r.Context(), source.Spec{Cluster: r.reader().Config})
	r.check(err)
	return opened
}

func TestPluginReadsTheActiveReplica(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	r.apply(swappedDeployment)
	leader := r.newReplica("--leader-elect=true", "--default-queue=leaders").start()
	leader.awaitMetric("vcdebug_trace_sessions_total", 1)
	leader.runAsPod("scheduler-2", "app: volcano-scheduler")
	r.newReplica("--leader-elect=true").start().runAsPod("scheduler-1", "app: volcano-scheduler")

	view := r.openAsReader()
	if view.Origin().Kind != cluster.FromScheduler || view.Input().Setup.DefaultQueue != "leaders" {
		t.Errorf("read %+v; want the leader's trace", view.Origin())
	}
	r.until("the missing default queue is made", func() error {
		_, err := r.cp.Dynamic.Resource(queues).Get(t.Context(), "leaders", metav1.GetOptions{})
		return err
	})
}

func TestPluginSaysThatItReadsAShadow(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	shadow := r.newShadow().start()
	shadow.awaitMetric("vcdebug_trace_sessions_total", 1)
	shadow.runAsPod("shadow-1", "app.kubernetes.io/name: vcdebug-scheduler, app.kubernetes.io/component: shadow")
	r.check(same(r.openAsReader().Origin().Kind, cluster.FromShadow))
}
