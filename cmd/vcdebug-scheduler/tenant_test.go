package main

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/internal/text"
)

// elsewhere returns a gang's manifests for another tenant's namespace.
func (g gang) elsewhere() string {
	return strings.ReplaceAll(g.yaml(), "namespace: "+namespace, "namespace: secret")
}

// messages returns what the events and conditions of the namespace say.
func (r *rig) messages() (messages []string) {
	r.Helper()
	events, err := r.cp.Client.CoreV1().Events(namespace).List(r.Context(), metav1.ListOptions{})
	r.check(err)
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	pods, err := r.cp.Client.CoreV1().Pods(namespace).List(r.Context(), metav1.ListOptions{})
	r.check(err)
	for _, pod := range pods.Items {
		for _, c := range pod.Status.Conditions {
			messages = append(messages, c.Message)
		}
		for _, c := range r.group(pod.Labels["job"]).Status.Conditions {
			messages = append(messages, c.Message)
		}
	}
	return messages
}

func (r *rig) wantNoSecretAndNoEscape() {
	r.Helper()
	for _, message := range r.messages() {
		if strings.Contains(message, "secret") || text.Safe(message) != message {
			r.Errorf("the namespace can read %q", message)
		}
	}
}

func (r *rig) awaitCause(job string, parts ...string) {
	r.Helper()
	r.awaitEvent(job, parts...)
	r.until(job+"'s pod says why it waits", func() error { return has(r.condition(job+"-worker-0", corev1.PodScheduled), parts...) })
}

func TestCausesKeepTheirFiguresAndNameNoOtherTenant(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a", "b")
	const onA = "nodeSelector: {kubernetes.io/hostname: a}"
	const avoids = `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
  {topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {job: shunned}}}]}}`
	r.apply(queue("capped", "capability: {cpu: 4}"),
		gang{name: "secret-merger", pods: 1, cpus: 3, queue: "capped", spec: "nodeName: a" + avoids}.elsewhere(),
		gang{name: "crowded", pods: 1, cpus: 2, spec: onA}.yaml(),
		gang{name: "limited", pods: 1, cpus: 2, queue: "capped"}.yaml(),
		gang{name: "shunned", pods: 1, cpus: 1, spec: onA}.yaml(),
		gang{name: "escape", pods: 1, cpus: 1, queue: `"a\e[2J\u009b\u202e"`}.yaml())
	p := r.newReplica().start()
	r.awaitCause("crowded", "InsufficientResources: ", "needs 2 cpu, with 1 free on 1 node")
	r.awaitCause("limited", "QueueCapability: queue capped ", "3 in use + 2 needed > limit 4 cpu")
	r.awaitCause("shunned", "PodAffinity: a pod that must avoid it")
	r.awaitEvent("escape", `QueueMissing: queue a\x1b[2J\u009b\u202e does not exist`)
	r.check(has(rootOf(p.explain("crowded")), "secret/secret-merger"))
	p.finish()
	r.wantNoSecretAndNoEscape()

	p.start("--discreet-events")
	r.until("only the code is given", func() error {
		return same(r.condition("limited-worker-0", corev1.PodScheduled), "False Unschedulable: QueueCapability")
	})
	p.finish()
}

func TestReclaimNamesNoOtherTenant(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	greedy := gang{name: "greedy", pods: 4, minimum: 1, cpus: 1}
	r.apply(queue("other", ""), greedy.yaml())
	p := r.newReplica().configure(evictingConfig).start()
	r.awaitRunning(greedy)

	r.apply(gang{name: "secret", pods: 2, cpus: 1, queue: "other"}.elsewhere())
	r.awaitEvent("greedy", "Evict: reclaim: ", "a pod of another namespace")
	r.until("the queue has its share", func() error { return same(r.allocated("other"), "cpu=2 memory=0 pods=2") })
	r.wantBound("greedy", 2)
	p.finish()
	r.wantNoSecretAndNoEscape()
}
