package admission_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/submissions"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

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

func submissionsCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	c := cluster.New(lists.Map(submissions.Cluster, func(manifest string) cluster.Object {
		return cluster.New().WithDefaults(object(t, manifest))
	})...)
	c.Queues().Get("", submissions.Closed).Status.State = vcscheduling.QueueStateClosed
	return c
}

func ruleOf(t *testing.T, err error) admission.Rule {
	t.Helper()
	if err == nil {
		return ""
	}
	refusal, ok := errors.AsType[admission.RefusedError](err)
	if !ok || refusal.Field == "" || strings.Contains(refusal.Reason, "%!") {
		t.Fatalf("not a whole refusal: %#v", err)
	}
	return refusal.Rule
}

func TestSubmissions(t *testing.T) {
	c := submissionsCluster(t)
	for _, test := range slices.Concat(submissions.Cases, submissions.SchemaCases) {
		t.Run(test.Name, func(t *testing.T) {
			o := object(t, test.Manifest)
			err := admission.Create(c, o)
			if before := c.Get(cluster.KeyOf(o)); before != nil {
				err = admission.Update(c, before, o)
			}
			if got := ruleOf(t, err); string(got) != test.Rule {
				t.Errorf("got %q (%v), want %q", got, err, test.Rule)
			}
		})
	}
}

const faultyJob = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j}, spec: {queue: team, plugins: {mpi: []}, tasks: [
  {name: w, replicas: 2, minAvailable: 3, template: {spec: {
    initContainers: [{name: i, image: app}], containers: [{name: c, image: app, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}}]}}`

func TestEveryRefusalHasItsFieldAndNumbers(t *testing.T) {
	got := lists.Map(admission.Refusals(submissionsCluster(t), object(t, faultyJob)), func(r *admission.Refusal) string {
		return strings.Join([]string{string(r.Rule), r.Field, r.Subject, r.Value.String(), r.Bound.String()}, " ")
	})
	want := []string{
		"TaskMinimum spec.tasks[0].minAvailable w 3 2",
		"AboveLimit spec.tasks[0].template.spec.containers[0].resources cpu 2 1",
		"MPIMaster spec.plugins.mpi master 0 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReplacementAnswersOnlyForItsOwnFaults(t *testing.T) {
	c, before := submissionsCluster(t), object(t, faultyJob)
	for change, want := range map[[2]string]admission.Rule{
		{"cpu: 2", "cpu: 3"}: "", {"queue: team", "queue: dept"}: admission.QueueNotLeaf, {"name: w", "name: W"}: admission.TaskName,
	} {
		after := object(t, strings.Replace(faultyJob, change[0], change[1], 1))
		if got := ruleOf(t, admission.Replace(c, before, after)); got != want {
			t.Errorf("%s: got %q, want %q", change[1], got, want)
		}
	}
}

func TestQueuesInUse(t *testing.T) {
	c := submissionsCluster(t)
	for name, want := range map[string]admission.Rule{"team": "", "dept": admission.QueueProtected, "default": admission.QueueProtected} {
		if got := ruleOf(t, admission.Delete(c, c.Queues().Get("", name))); got != want {
			t.Errorf("deleting %s: got %q, want %q", name, got, want)
		}
	}
	const head = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, "
	busy := object(t, head+"metadata: {name: busy}, status: {state: Closing, allocated: {pods: 1}}}")
	c = c.Apply(cluster.Delta{Put: []cluster.Object{busy}})
	if got := ruleOf(t, admission.Update(c, busy, busy)); got != admission.QueueState {
		t.Errorf("editing a closing queue: got %q", got)
	}
	if got := ruleOf(t, admission.Create(c, object(t, head+"metadata: {name: child}, spec: {parent: busy}}"))); got != admission.QueueParent {
		t.Errorf("a child of a queue with pods: got %q", got)
	}
}

// Only a creation gives a weight of 0 the default.
func TestAWeightCannotBePatchedToZero(t *testing.T) {
	weighing := func(weight string) cluster.Object {
		return object(t, "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q, resourceVersion: '1'}, spec: {weight: "+weight+"}}")
	}
	for before, want := range map[string]admission.Rule{"1": admission.FieldValue, "0": ""} {
		if got := ruleOf(t, admission.Update(cluster.New(), weighing(before), weighing("0"))); got != want {
			t.Errorf("from %s: got %q, want %q", before, got, want)
		}
	}
}
