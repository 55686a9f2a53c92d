package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// These functions write manifests, each on one line. Their last arguments are
// further YAML fields. All that has a namespace is in "lab".

func node(name string, cpu int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: %d, memory: 64Gi, nvidia.com/gpu: 4}}}", name, cpu)
}

func object(apiVersion, kind, name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: lab}, spec: {%s}}", apiVersion, kind, name, strings.Join(spec, ", "))
}

func podSpec(cpu int, more ...string) string {
	return strings.Join(append(more, fmt.Sprintf("schedulerName: volcano, containers: [{name: main, image: app, resources: {requests: {cpu: %d}}}]", cpu)), ", ")
}

func template(cpu int) string {
	return "template: {metadata: {labels: {app: web}}, spec: {" + podSpec(cpu) + "}}"
}

func task(name string, replicas, cpu int, more ...string) string {
	return fmt.Sprintf("{%s}", strings.Join(append(more, "name: "+name, fmt.Sprint("replicas: ", replicas), template(cpu)), ", "))
}

func vcjob(name, tasks string, spec ...string) string {
	return object("batch.volcano.sh/v1alpha1", "Job", name, append(spec, "tasks: ["+tasks+"]")...)
}

func apps(kind string, replicas, cpu int, spec ...string) string {
	return object("apps/v1", kind, "web", append(spec, fmt.Sprint("replicas: ", replicas), "selector: {matchLabels: {app: web}}", template(cpu))...)
}

func withMeta(manifest, meta string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+meta+", ", 1)
}

func inState(status, manifest string) string {
	return strings.TrimSuffix(manifest, "}") + ", status: {" + status + "}}"
}

const urgent = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}"

// preempting lets an urgent job evict whole gangs.
var preempting = fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: conf, namespace: lab}, data: {volcano-scheduler.conf: %q}}",
	strings.Replace(profile.Default().HelmConfig, "enqueue, allocate", "allocate, preempt", 1))

var now = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(t *testing.T, objects ...string) cluster.Input {
	in, _, err := cluster.Parse("test", []byte("---\n"+strings.Join(objects, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	in.Now, in.Setup.IgnoredProvisioners = now, []string{"kubernetes.io/no-provisioner"}
	return in
}

func start(t *testing.T, objects ...string) *simulation.Simulation {
	return simulation.Start(must(scheduler.Prepare(read(t, objects...))))
}

// settle returns each session's binds and evictions, as "+pod" and "-pod",
// with "|" between the sessions that have any.
func settle(t *testing.T, sim *simulation.Simulation) string {
	t.Helper()
	var sessions []string
	for i := 0; !sim.Settled(); i++ {
		if i == simulation.MaxSessions {
			t.Fatalf("not settled after %q", sessions)
		}
		var steps []string
		result := sim.Step(scheduler.Options{Untraced: true})
		for _, bind := range result.Binds {
			steps = append(steps, "+"+bind.Pod.Name)
		}
		for _, eviction := range result.Evictions {
			steps = append(steps, "-"+eviction.Pod.Name)
		}
		if slices.Sort(steps); len(steps) > 0 {
			sessions = append(sessions, strings.Join(steps, " "))
		}
	}
	return strings.Join(sessions, " | ")
}

func objectsOf(sim *simulation.Simulation) *cluster.Cluster { return sim.Scheduler().Input().Cluster }

// census counts the pods that run and wait, by their CPUs.
func census(sim *simulation.Simulation) string {
	counts := map[string]int{}
	for pod := range objectsOf(sim).Pods().All() {
		counts[fmt.Sprint(pod.Status.Phase, " ", pod.Spec.Requests.Cpu())]++
	}
	return strings.Trim(strings.TrimPrefix(fmt.Sprint(counts), "map"), "[]")
}

func apply(t *testing.T, sim *simulation.Simulation, changes ...simulation.Change) {
	t.Helper()
	if err := sim.Apply(simulation.Changes(changes...)); err != nil {
		t.Fatal(err)
	}
}

func patch(apiVersion, kind, name, body string) simulation.Change {
	return simulation.Change{Op: simulation.OpPatch, APIVersion: apiVersion, Kind: kind, Namespace: "lab", Name: name, Patch: []byte(body)}
}

func create(t *testing.T, manifest string) simulation.Change {
	for o := range read(t, manifest).Cluster.All() {
		if !cluster.Implied(o) {
			return must(simulation.Create(o))
		}
	}
	panic("no object")
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}
