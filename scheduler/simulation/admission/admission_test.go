package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func queue(name, state, spec string) string {
	return fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}, status: {state: %q}}", name, spec, state)
}

func job(queue, task, resources string) string {
	return fmt.Sprintf("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j}, spec: {queue: %s, "+
		"tasks: [{name: w, template: {spec: {containers: [{name: c, resources: {%s}}]}}, %s}]}}", queue, resources, task)
}

func group(queue string) string {
	return "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {queue: " + queue + "}}"
}

func workload(kind, spec string) string {
	return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: w}, spec: {template: {spec: {" + spec + "}}}}"
}

func object(t *testing.T, manifest string) cluster.Object {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	o, err := cluster.Unmarshal(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// TestRules takes an object whose name is known as an update, and any other as new.
func TestRules(t *testing.T) {
	const (
		dept = "parent: root, capability: {cpu: 8}, deserved: {cpu: 6}, guarantee: {resource: {cpu: 2}}"
		hard = "{topologyKey: rack, whenUnsatisfiable: DoNotSchedule}"
		soft = "{topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}"
	)
	var objects []cluster.Object
	for _, manifest := range []string{
		queue("root", "Open", "capability: {cpu: 1}"), queue("dept", "Open", dept), queue("closed", "Closed", ""), queue("closing", "Closing", ""),
		queue("team", "Open", "parent: dept, deserved: {cpu: 2}"), queue("peer", "Open", "parent: dept, capability: {cpu: 7}, deserved: {cpu: 3}"),
		queue("p", "Open", "parent: q"), queue("q", "Open", "parent: p"), workload("Deployment", ""), workload("StatefulSet", ""),
	} {
		objects = append(objects, object(t, manifest))
	}
	c := cluster.New(objects...)

	for _, test := range []struct{ name, manifest, refusal string }{
		{"a job in a leaf", job("team", "", ""), ""},
		{"a job in a parent", job("dept", "", ""), "only a leaf"},
		{"a job in root", job("root", "", ""), "only a leaf"},
		{"a job in a closed queue", job("closed", "", ""), "not Open"},
		{"a job in no queue", job("gone", "", ""), "does not exist"},
		{"a PodGroup in a parent", group("dept"), ""},
		{"a PodGroup in a closing queue", group("closing"), "not Open"},

		{"pinned whole cores", job("team", "topologyPolicy: restricted", "limits: {cpu: 2}"), ""},
		{"pinned part of a core", job("team", "topologyPolicy: restricted", "requests: {cpu: 1500m}"), "whole cores"},
		{"part of a core", job("team", "topologyPolicy: none", "requests: {cpu: 1500m}"), ""},
		{"a request at its limit", job("team", "", "requests: {cpu: 1}, limits: {cpu: 1000m}"), ""},
		{"a request above its limit", job("team", "", "requests: {cpu: 2}, limits: {cpu: 1}"), "above its limit"},
		{"whole pages", job("team", "", "limits: {hugepages-2Mi: 1536Mi}"), ""},
		{"part of a page", job("team", "", "limits: {hugepages-1Gi: 1536Mi}"), "whole number of pages"},
		{"an init container", workload("StatefulSet", "initContainers: [{name: i, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]"), "in container i"},
		{"a hard and a soft spread", workload("Deployment", "topologySpreadConstraints: ["+hard+", "+soft+"]"), ""},
		{"two soft spreads", workload("Deployment", "topologySpreadConstraints: ["+soft+", "+soft+"]"), "are both ScheduleAnyway"},

		{"a new queue above root's capability", queue("new", "", "capability: {cpu: 9}"), ""},
		{"a new queue without its parent", queue("new", "", "parent: gone"), "does not exist"},
		{"a closed queue", queue("closed", "Closed", "weight: 2"), ""},
		{"a closing queue", queue("closing", "Closing", "weight: 2"), "cannot be edited in that state"},
		{"root's weight", queue("root", "Open", "capability: {cpu: 1}, weight: 2"), ""},
		{"root's capability", queue("root", "Open", "capability: {cpu: 2}"), "root cannot be edited"},
		{"a guarantee that is not deserved", queue("closed", "Closed", "guarantee: {resource: {cpu: 1}}"), "than it deserves"},
		{"deserved above the capability", queue("closed", "Closed", "deserved: {cpu: 2}, capability: {cpu: 1}"), "than its capability"},
		{"deserved of what is not capped", queue("closed", "Closed", "deserved: {cpu: 2}, capability: {memory: 1Gi}"), ""},
		{"all that the parent has left", queue("team", "Open", "parent: dept, capability: {cpu: 8}, deserved: {cpu: 3}"), ""},
		{"more than the parent deserves", queue("team", "Open", "parent: dept, deserved: {cpu: 4}"), "deserve more cpu"},
		{"more than the parent's guarantee", queue("team", "Open", "parent: dept, deserved: {cpu: 3}, guarantee: {resource: {cpu: 3}}"), "guaranteed more cpu"},
		{"a capability above the parent's", queue("team", "Open", "parent: dept, capability: {cpu: 9}"), "than dept above it"},
		{"a capability below a child's", queue("dept", "Open", strings.Replace(dept, "8", "6", 1)), "queue peer has a higher capability"},
		{"a queue that leaves a cycle", queue("p", "Open", "parent: root"), ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			o := object(t, test.manifest)
			err := admission.Create(c, o)
			if before := c.Get(cluster.KeyOf(o)); before != nil {
				err = admission.Update(c, before, o)
			}
			if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("got %v, want %q", err, test.refusal)
			}
		})
	}
}
