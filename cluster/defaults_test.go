package cluster_test

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
)

// holds reports whether got has all that want spells out.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			if !holds(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := got.([]any)
		for i, item := range want {
			if len(items) != len(want) || !holds(items[i], item) {
				return false
			}
		}
		return true
	}
	return got == want
}

func decoded(text string) (value any) {
	must(0, yaml.Unmarshal([]byte(text), &value))
	return value
}

func TestDefaults(t *testing.T) {
	context, _ := parse(t, documents(
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100, preemptionPolicy: Never}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`))
	const pod, volcano = "apiVersion: v1, kind: Pod", "apiVersion: scheduling.volcano.sh/v1beta1"
	for name, test := range map[string]struct{ written, want string }{
		"requests from limits": {
			pod + `, spec: {containers: [{resources: {requests: {cpu: "1"}, limits: {cpu: "2", nvidia.com/gpu: "1"}}}]}`,
			`metadata: {namespace: default}, spec: {schedulerName: default-scheduler, containers: [{resources: {requests: {cpu: "1", nvidia.com/gpu: "1"}}}]}, status: {phase: Pending}`,
		},
		"pod-level limits": {
			pod + `, spec: {resources: {limits: {cpu: "4", memory: 1Gi}}, containers: [{resources: {requests: {cpu: "1"}}}]}`,
			`spec: {resources: {requests: {cpu: null, memory: 1Gi}}}`,
		},
		"priority from its class": {pod + ", spec: {priorityClassName: high}", "spec: {priority: 100, preemptionPolicy: Never}"},
		"the default class":       {pod, "spec: {priority: 5, priorityClassName: usual}"},
		"a system class":          {pod + ", spec: {priorityClassName: system-node-critical}", "spec: {priority: 2000001000}"},
		"priority spelt out":      {pod + ", spec: {priorityClassName: high, priority: 0}", "spec: {priority: 0}"},
		"a bound pod runs":        {pod + ", spec: {nodeName: a}", "status: {phase: Running}"},
		"host network":            {pod + ", spec: {hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]}", "spec: {containers: [{ports: [{hostPort: 80, protocol: TCP}]}]}"},
		"node": {
			`apiVersion: v1, kind: Node, status: {capacity: {cpu: "2"}}`,
			`metadata: {labels: {kubernetes.io/hostname: x}}, status: {allocatable: {cpu: "2", pods: "110"}, conditions: [{type: Ready, status: "True"}]}`,
		},
		"queue":      {volcano + ", kind: Queue", "spec: {weight: 1, reclaimable: true, parent: root}, status: {state: Open}"},
		"PodGroup":   {volcano + ", kind: PodGroup", "spec: {queue: default}, status: {phase: Pending}"},
		"claim":      {"apiVersion: v1, kind: PersistentVolumeClaim", "spec: {storageClassName: fast}, status: {phase: Pending}"},
		"quota":      {`apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: "8"}}`, `status: {hard: {cpu: "8"}}`},
		"Deployment": {"apiVersion: apps/v1, kind: Deployment", "spec: {replicas: 1}"},
		"batch Job":  {"apiVersion: batch/v1, kind: Job", "spec: {parallelism: 1, completions: 1}"},
		"Volcano Job, whose templates keep bare limits": {
			`apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: {tasks: [{replicas: 4, minAvailable: 2}, {replicas: 3, template: {spec: {containers: [{resources: {limits: {cpu: "1"}}}]}}}]}`,
			`spec: {queue: default, schedulerName: volcano, minAvailable: 5, tasks: [{name: default0, minAvailable: 2}, {minAvailable: 3, template: {spec: {containers: [{resources: {requests: null}}]}}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := must(yaml.YAMLToJSON([]byte("{metadata: {name: x}, " + test.written + "}")))
			written := must(cluster.Unmarshal(manifest))
			before := marshal(t, written)
			got := context.Cluster.WithDefaults(written)
			if !holds(decoded(marshal(t, got)), decoded("{"+test.want+"}")) {
				t.Errorf("got  %s\nwant %s", marshal(t, got), test.want)
			}
			expect(t, "UID", got.GetUID(), cluster.UIDFor(cluster.KeyOf(got)))
			expect(t, "the argument", marshal(t, written), before)
			expect(t, "completed again", marshal(t, context.Cluster.WithDefaults(got)), marshal(t, got))

			stored := must(cluster.Unmarshal(must(jsonpatch.MergePatch(manifest, []byte(`{"metadata":{"resourceVersion":"1"}}`)))))
			expect(t, "a stored object", marshal(t, context.Cluster.WithDefaults(stored)), marshal(t, stored))
		})
	}
}

func TestCasesKeepWhatTheySpellOut(t *testing.T) {
	for _, c := range fixtures.Cases() {
		text := fixture(t, c.Path)
		in, origin := parse(t, text)
		expect(t, c.Name+" warnings", origin.WarningTexts, nil)
		for _, document := range strings.Split(text, "\n---\n")[1:] {
			manifest := must(yaml.YAMLToJSON([]byte(document + "\n")))
			var got, want any
			written := must(cluster.Unmarshal(manifest))
			must(0, json.Unmarshal([]byte(marshal(t, written)), &want))
			must(0, json.Unmarshal([]byte(marshal(t, in.Cluster.Get(cluster.KeyOf(written)))), &got))
			if !holds(got, want) {
				t.Errorf("%s: %s became %v", c.Name, marshal(t, written), got)
			}
		}
	}
}

func TestImpliedQueues(t *testing.T) {
	in, _ := parse(t, jobYAML)
	root, standard := in.Cluster.Queues().Get("", "root"), in.Cluster.Queues().Get("", "default")
	expect(t, "implied", []bool{cluster.Implied(root), cluster.Implied(standard), *root.Spec.Reclaimable}, []bool{true, true, false})

	in, _ = parse(t, strings.Replace(jobYAML, "name: train", "name: train\n  resourceVersion: '1'", 1))
	expect(t, "queues beside a stored job", in.Cluster.Queues().Len(), 0)
}

func TestAWrittenJobIsYoungerThanADump(t *testing.T) {
	in, _ := parse(t, documents(jobYAML, fixture(t, fixtures.Dump)))
	written := in.Cluster.VolcanoJobs().Get("lab", "train")
	for job := range in.Cluster.VolcanoJobs().All() {
		if job != written && !job.CreationTimestamp.Before(&written.CreationTimestamp) {
			t.Errorf("%s (%v) is not older than the written job (%v)", job.Name, job.CreationTimestamp, written.CreationTimestamp)
		}
	}
}

func TestWithDefaultsTakesAnAPIPod(t *testing.T) {
	pod, ok := cluster.New().WithDefaults(&corev1.Pod{}).(*cluster.Pod)
	if !ok || !pod.Waiting() {
		t.Errorf("got %+v, want a waiting *cluster.Pod", pod)
	}
}
