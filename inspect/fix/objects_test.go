package fix_test

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// These functions write manifests, each on one line. Their last arguments are
// further YAML fields. All that has a namespace is in "lab".

func fields(more []string) string { return strings.Join(more, ", ") }

func node(name, allocatable, labels string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {%s}, status: {allocatable: {%s}}}",
		name, labels, fields(spec), allocatable)
}

func queue(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}}", name, fields(spec))
}

func group(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: lab}, spec: {%s}}", name, fields(spec))
}

func podSpec(requests string, more ...string) string {
	if !strings.Contains(fields(more), "schedulerName") {
		more = append(more, "schedulerName: volcano")
	}
	return fmt.Sprintf("spec: {containers: [{name: main, image: app, env: [{name: TOKEN, value: kept}], resources: {requests: {%s}}}], %s}", requests, fields(more))
}

func pod(name, group, requests string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: lab, labels: {app: %q}, annotations: {scheduling.k8s.io/group-name: %q}}, %s}",
		name, group, group, podSpec(requests, spec...))
}

func task(name string, replicas int, requests string, spec ...string) string {
	return fmt.Sprintf("{name: %s, replicas: %d, template: {metadata: {labels: {app: job}}, %s}}", name, replicas, podSpec(requests, spec...))
}

// vcjob is in the cluster, and unsubmitted only in a file.
func vcjob(name, tasks string, spec ...string) string {
	return inState("state: {phase: Pending}", unsubmitted(name, tasks, spec...))
}

func unsubmitted(name, tasks string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s, namespace: lab}, spec: {tasks: [%s], %s}}", name, tasks, fields(spec))
}

func workload(kind string, replicas int, requests string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: lab}, spec: {replicas: %d, "+
		"selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, %[4]s}}}", kind, "job", replicas, podSpec(requests, spec...))
}

func batchJob(name, requests string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: lab}, spec: {template: {%s}}}", name, podSpec(requests, "restartPolicy: Never"))
}

func quota(hard string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: lab}, spec: {hard: {%s}}}", hard)
}

func class(name string, value int) string {
	return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}", name, value)
}

// config is the Helm chart's, with each pair of strings replaced.
func config(pairs ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: scheduler, namespace: lab}, data: {volcano-scheduler.conf: %q}}",
		strings.NewReplacer(pairs...).Replace(profile.Default().HelmConfig))
}

func withMeta(manifest, meta string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+meta+", ", 1)
}

func ownedBy(apiVersion, kind, name, manifest string) string {
	return withMeta(manifest, fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: u1, controller: true}]", apiVersion, kind, name))
}

func inState(status, manifest string) string {
	return strings.TrimSuffix(manifest, "}") + ", status: {" + status + "}}"
}

func manifests(objects ...string) []byte {
	return []byte("---\n" + strings.Join(objects, "\n---\n") + "\n")
}
