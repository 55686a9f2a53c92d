package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAbsurdQuantityStopsNobodyElse(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	needing := func(name, cpu string) string {
		g := gang{name: name, pods: 1, cpus: 1}
		return g.pod(0) + "---" + strings.Replace(g.group(), "spec: {", fmt.Sprintf("spec: {minResources: {cpu: %q}, ", cpu), 1)
	}
	// These are listed at the start, and the rest come by a watch.
	r.apply(needing("tiny", "1e-999999999"), needing("garbled", "1e1.5"),
		queue("vast", `capability: {cpu: "1e999999999"}`), gang{name: "queued", pods: 1, cpus: 1, queue: "vast"}.yaml())
	p := r.newReplica().start()
	r.apply(needing("huge", "1e999999999"),
		strings.Replace(gang{name: "heavy", pods: 1, cpus: 1}.yaml(), "{cpu: 1}", `{cpu: "1e400"}`, 1),
		strings.Replace(queue("counted", ""), "{state: Open}", `{state: Open, allocated: {cpu: "1e-999999999"}}`, 1), `
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: template, namespace: lab}
spec: {tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main, resources: {limits: {cpu: "1e-999999999"}}}]}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: sweep, namespace: lab}
spec: {tasks: [{name: worker, replicas: 1000000000, template: {spec: {containers: [{name: main}]}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: forged, namespace: lab}
involvedObject: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, namespace: lab, name: template}
type: Warning
reason: FailedCreate
message: "exceeded quota: q, requested: cpu=1e-999999999, used: cpu=1, limited: cpu=1"
`)
	fine := gang{name: "fine", pods: 1, cpus: 1, queue: "counted"}
	r.apply(fine.yaml())
	r.awaitRunning(fine)
	r.until("the queue's status is put right", func() error {
		object, err := r.cp.Dynamic.Resource(queues).Get(t.Context(), "counted", metav1.GetOptions{})
		r.check(err)
		return has(fmt.Sprint(object.Object["status"]), "cpu:1 ")
	})

	reasons := map[string]string{
		"tiny":     `PodGroup tiny .*spec.minResources.cpu: "1e-999999999"`,
		"garbled":  `PodGroup garbled .*spec.minResources.cpu: "1e1.5"`,
		"huge":     `PodGroup huge .*spec.minResources.cpu: "1e999999999"`,
		"queued":   `Queue vast .*spec.capability.cpu: "1e999999999"`,
		"template": `Job template .*resources.limits.cpu: "1e-999999999"`,
		"sweep":    "Job sweep wants 1000000000 pods at once",
		"heavy":    "^PodTooLarge",
	}
	rerun, err := r.openAsReader().Session()
	r.check(err)
	r.check(same(r.explainIn(rerun, "fine").State, "Running"))
	for job, pattern := range reasons {
		matches := func(told string) error {
			if !regexp.MustCompile(pattern).MatchString(told) {
				return fmt.Errorf("%s is told %q, want %s", job, told, pattern)
			}
			return nil
		}
		r.until("the trace says why", func() error { return matches(rootOf(p.explain(job))) })
		answer := r.explainIn(rerun, job)
		r.check(matches(rootOf(answer)))
		_, err := json.Marshal(answer)
		r.check(err)
		if job != "template" && job != "sweep" {
			r.until("the pod says why", func() error {
				return matches(strings.TrimPrefix(r.condition(job+"-worker-0", corev1.PodScheduled), "False Unschedulable: "))
			})
			r.wantBound(job, 0)
		}
	}

	r.apply(needing("tiny", "0.5"))
	r.awaitRunning(gang{name: "tiny", pods: 1})
	// Writing a status leaves an amount in the form that Volcano would, or as it was.
	for job, cpu := range map[string]string{"tiny": "500m", "huge": "1e999999999"} {
		object, err := r.cp.Dynamic.Resource(podGroups).Namespace(namespace).Get(t.Context(), job, metav1.GetOptions{})
		r.check(err)
		r.check(has(fmt.Sprint(object.Object["spec"]), "[cpu:"+cpu+"]"))
		r.check(same(len(object.GetAnnotations()), 0))
	}
	p.finish()
}
