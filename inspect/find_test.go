package inspect_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
)

func inspectYAML(t *testing.T, manifests string) *inspect.Inspector {
	in, origin, err := cluster.Parse("test.yaml", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	return inspectInput(t, in, origin)
}

const namesakes = `
{apiVersion: v1, kind: Node, metadata: {name: node-a}, status: {allocatable: {cpu: 8}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, namespace: lab}
spec:
  tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main}]}}}]
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, namespace: prod}
spec:
  tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main}]}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: train, namespace: lab}
spec:
  selector: {matchLabels: {app: train}}
  template:
    metadata: {labels: {app: train}}
    spec: {schedulerName: volcano, containers: [{name: main}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: bert-master-0
  namespace: lab
  annotations: {scheduling.k8s.io/group-name: bert-gang}
  ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: bert, controller: true}]
spec: {schedulerName: volcano, containers: [{name: main}]}
`

func TestFindTakesWhateverTheUserKnows(t *testing.T) {
	in := inspectYAML(t, namesakes)
	const vcjob, pytorch = "Job.batch.volcano.sh", "PyTorchJob.kubeflow.org"
	for _, c := range []struct {
		namespace, name string
		want            cluster.Key
	}{
		{"prod", "train", cluster.Key{Kind: vcjob, Namespace: "prod", Name: "train"}},
		{"lab", "prod/train", cluster.Key{Kind: vcjob, Namespace: "prod", Name: "train"}},
		{"lab", "vcjob/train", cluster.Key{Kind: vcjob, Namespace: "lab", Name: "train"}},
		{"", "lab/jobs.batch.volcano.sh/train", cluster.Key{Kind: vcjob, Namespace: "lab", Name: "train"}},
		{"", "deploy/train", cluster.Key{Kind: cluster.KindDeployment, Namespace: "lab", Name: "train"}},
		{"", "bert", cluster.Key{Kind: pytorch, Namespace: "lab", Name: "bert"}},
		{"", "PyTorchJob/bert", cluster.Key{Kind: pytorch, Namespace: "lab", Name: "bert"}},
		{"", "bert-gang", cluster.Key{Kind: pytorch, Namespace: "lab", Name: "bert"}},
		{"", "bert-master-0", cluster.Key{Kind: pytorch, Namespace: "lab", Name: "bert"}},
	} {
		if w, err := in.Find(c.namespace, c.name); err != nil || w.Owner != c.want {
			t.Errorf("Find(%q, %q) = %v, %v; want %v", c.namespace, c.name, w, err, c.want)
		}
	}
}

func TestFindSaysWhatToTypeInstead(t *testing.T) {
	in := inspectYAML(t, namesakes)
	for _, c := range []struct {
		namespace, name string
		is              error
		want            string
	}{
		{"lab", "train", workload.ErrAmbiguous, "\n  deployment/train -n lab\n  vcjob/train -n lab"},
		{"", "vcjob/train", workload.ErrAmbiguous, "\n  vcjob/train -n lab\n  vcjob/train -n prod"},
		{"lab", "bret", workload.ErrNotFound, "did you mean bert?"},
		{"prod", "bert", workload.ErrNotFound, `in namespace "prod"; did you mean pytorchjob/bert -n lab?`},
		{"", "deployment/bert", workload.ErrNotFound, "did you mean pytorchjob/bert -n lab?"},
		{"", "lab/", nil, "give NAME, NAMESPACE/NAME or KIND/NAME"},
	} {
		_, err := in.Find(c.namespace, c.name)
		if err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("Find(%q, %q) gave %v; want it to end in %q", c.namespace, c.name, err, c.want)
		}
	}
}

func TestFindSaysThatANamespaceCouldNotBeRead(t *testing.T) {
	in := inspectInput(t, inspectYAML(t, namesakes).Session().Input, cluster.Origin{Kind: cluster.FromCluster, Namespace: "lab"})
	if _, err := in.Find("lab", "ads/render"); err == nil || !strings.Contains(err.Error(), `only the namespace "lab" could be read`) {
		t.Errorf("got %v", err)
	}
}

func TestOwnersThatFormACycleAreStillExplained(t *testing.T) {
	in := inspectYAML(t, `
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: hen
  namespace: lab
  ownerReferences: [{apiVersion: v1, kind: Pod, name: egg}]
spec: {minMember: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: egg
  namespace: lab
  annotations: {scheduling.k8s.io/group-name: hen}
  ownerReferences: [{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, name: hen}]
spec: {schedulerName: volcano, containers: [{name: main}]}
`)
	if got := rootOrState(explainJob(t, in, "hen")); got != string(inspect.PodsMissing) {
		t.Errorf("got %s, want PodsMissing", got)
	}
}

func TestAJobWithJointOwnersIsFoundByEitherAndListedOnce(t *testing.T) {
	const owners = "ownerReferences: [{apiVersion: x.io/v1, kind: Run, name: a}, {apiVersion: x.io/v1, kind: Run, name: b}]"
	const spec = "spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: 2}}}]}"
	for name, job := range map[string]string{
		"a gang": `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g, ` + owners + `}, spec: {minMember: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}, ` + owners + `}, ` + spec + `}`,
		"a pod alone": `{apiVersion: v1, kind: Pod, metadata: {name: p, ` + owners + `}, ` + spec + `}`,
	} {
		in := inspectYAML(t, `{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: x.io/v1, kind: Run, metadata: {name: a}}
---
`+job)
		for _, owner := range []string{"a", "b"} {
			if answer := explainJob(t, in, "default/"+owner); answer.Pods.Waiting != 1 {
				t.Errorf("%s: %s has %+v; want its waiting pod", name, owner, answer.Pods)
			}
		}
		if waiting := in.Waiting(); len(waiting) != 1 {
			t.Errorf("%s: %d jobs wait, want 1", name, len(waiting))
		}
	}
}
