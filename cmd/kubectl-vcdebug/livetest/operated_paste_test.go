package livetest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// An operatorsKind writes a workload as one of that kind: a leader of one cpu, and two workers. Its minimum is ignored
// where the kind has none.
type operatorsKind struct {
	name     string
	operator controlplane.Operator
	manifest func(workload) string
}

var operatorsKinds = []operatorsKind{
	{"PyTorchJob", controlplane.TrainingOperator, pytorchJob},
	{"MPIJob", controlplane.MPIOperator, mpiJob},
	{"RayCluster", controlplane.KubeRay, func(w workload) string { return rayWorkload(w, "RayCluster", rayGroups(w)) }},
	{"RayJob", controlplane.KubeRay, func(w workload) string {
		return rayWorkload(w, "RayJob", "entrypoint: main, shutdownAfterJobFinishes: true, rayClusterSpec: {"+rayGroups(w)+"}")
	}},
}

// roles returns the templates of the leader and the workers. They have an annotation that is not read.
func roles(w workload, container string) (leader, workers string) {
	edit := strings.NewReplacer("name: main", "name: "+container, "metadata: {", "metadata: {annotations: {example.com/note: "+secret+"}, ")
	return edit.Replace(workload{name: w.name, cpu: 1}.template()), edit.Replace(w.template())
}

func kubeflowJob(w workload, apiVersion, kind, specs string) string {
	policy := ""
	if w.queue != "" {
		policy = "queue: " + w.queue
	} else if w.minimum > 0 {
		policy = fmt.Sprint("minAvailable: ", w.minimum)
	}
	if policy != "" {
		policy = ", schedulingPolicy: {" + policy + "}"
	}
	return fmt.Sprintf("{apiVersion: kubeflow.org/%s, kind: %s, metadata: {name: %s, namespace: lab}, spec: {runPolicy: {backoffLimit: 271828%s}, %s}}",
		apiVersion, kind, cmp.Or(w.name, stuck), policy, specs)
}

func pytorchJob(w workload) string {
	master, workers := roles(w, "pytorch")
	return kubeflowJob(w, "v1", "PyTorchJob", "pytorchReplicaSpecs: {Master: {replicas: 1, template: "+master+"}, Worker: {replicas: 2, template: "+workers+"}}")
}

func mpiJob(w workload) string {
	launcher, workers := roles(w, "mpi")
	return kubeflowJob(w, "v2beta1", "MPIJob", "mpiReplicaSpecs: {Launcher: {replicas: 1, template: "+launcher+"}, Worker: {replicas: 2, template: "+workers+"}}")
}

func rayGroups(w workload) string {
	head, workers := roles(w, "ray")
	return "headGroupSpec: {template: " + head + "}, workerGroupSpecs: [{groupName: small, replicas: 2, minReplicas: 2, maxReplicas: 2, " +
		"rayStartParams: {note: " + secret + "}, template: " + workers + "}]"
}

func rayWorkload(w workload, kind, spec string) string {
	labels := ""
	if w.queue != "" {
		labels = "volcano.sh/queue-name: " + w.queue
	}
	return fmt.Sprintf("{apiVersion: ray.io/v1, kind: %s, metadata: {name: %s, namespace: lab, labels: {%s}}, spec: {%s}}", kind, cmp.Or(w.name, stuck), labels, spec)
}

// A predicament is a way for an operator's workload to get stuck, with the fix to paste.
type predicament struct {
	situation
	workload workload
	// holder, if set, is a workload of the same kind that runs first.
	holder *workload
	// only names the kinds that it is for, if not all, and pods is how many are to be bound, if not three.
	only string
	pods int
}

func taintedNode() step {
	return step{manifest: strings.Replace(node("t", 8, "taints: [{key: dedicated, value: ml, effect: NoSchedule}]").manifest, "general", "reserved", 1)}
}

var predicaments = []predicament{
	{
		situation: situation{name: "misspelt queue", root: inspect.QueueMissing, fix: "Move it to the queue research", steps: []step{queue("research", "")}},
		workload:  workload{cpu: 1, queue: "reserch"},
	},
	{situation: situation{name: "missing queue", root: inspect.QueueMissing, fix: "Create the queue vision"}, workload: workload{cpu: 1, queue: "vision"}},
	{
		situation: situation{name: "no queue named", fix: "Move it to the queue lab", steps: []step{queue("lab", ""), queue("default", "capability: {cpu: 1}")}},
		workload:  workload{cpu: 1},
	},
	{situation: situation{name: "selector", root: inspect.NodeSelector, fix: "Select pool=general"}, workload: workload{cpu: 1, pod: "nodeSelector: {pool: genral}"}},
	{situation: situation{name: "toleration", fix: "Let its", steps: []step{taintedNode()}}, workload: workload{cpu: 1, pod: "nodeSelector: {pool: reserved}"}},
	{situation: situation{name: "too large", root: inspect.PodTooLarge, fix: "Lower the cpu request"}, workload: workload{cpu: 9}},
	{situation: situation{name: "missing class", root: inspect.AdmissionRefused, fix: "Drop the PriorityClass"}, workload: workload{cpu: 1, class: "gone"}},
	{situation: situation{name: "minimum", root: inspect.PodsMissing, fix: "Lower the gang's minimum"}, workload: workload{cpu: 1, minimum: 5}, only: "PyTorchJob MPIJob"},
	{
		situation: situation{name: "too many workers", fix: "Lower the number of its", steps: []step{node("b", 1, ""), queue("small", "capability: {cpu: 9}")}},
		workload:  workload{cpu: 7, queue: "small"}, only: "RayCluster RayJob", pods: 2,
	},
	{
		situation: situation{name: "another job in the way", fix: "Suspend", args: muchLater},
		workload:  workload{cpu: 7}, holder: &workload{name: "holder", cpu: 7}, only: "PyTorchJob MPIJob RayJob",
	},
}

func TestPastedFixesRunOperatorsWorkloads(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoWebhooks)
	for _, kind := range operatorsKinds {
		t.Run(kind.name, func(t *testing.T) {
			startOperator(t, kind.operator, profile.Default().HelmConfig)
			for _, p := range predicaments {
				if strings.Contains(cmp.Or(p.only, kind.name), kind.name) {
					t.Run(p.name, func(t *testing.T) { p.pasteFix(t, kind) })
				}
			}
			t.Run("a fix for a job that has since started", func(t *testing.T) {
				fix := predicaments[0].bringAbout(t, kind)
				perform(t, queue("reserch", ""), step{until: "kubectl annotate " + kind.name + " stuck -n lab --overwrite example.com/poked=yes"}, bound(stuck, 3))
				wantNoChange(t, fix, cp.Admin.Kubeconfig)
			})
		})
	}
}

// bound waits until so many of a workload's pods have a node.
func bound(name string, pods int) step {
	return step{until: fmt.Sprintf(`test "$(kubectl get pod -n lab -l app=%s --field-selector spec.nodeName!= -o name | wc -l)" = %d`, name, pods)}
}

// bringAbout empties the cluster of what an earlier predicament left, and returns the fix for this one.
func (p predicament) bringAbout(t *testing.T, kind operatorsKind) inspect.Fix {
	t.Helper()
	perform(t, node("a", 8, ""), node("b", 8, ""), step{until: "kubectl delete " + kind.name + ",pvc -n lab --all --cascade=foreground && " +
		"kubectl delete event -n lab --all && kubectl delete node t --ignore-not-found && kubectl delete queue research reserch vision lab small --ignore-not-found && " +
		`kubectl patch queue default --type merge -p '{"spec": {"capability": null}}'`})
	if p.holder != nil {
		perform(t, step{manifest: kind.manifest(*p.holder)}, bound(p.holder.name, 3))
	}
	perform(t, p.steps...)
	perform(t, step{manifest: kind.manifest(p.workload)})
	return p.answer(t, p.hasFix).Fixes[0]
}

func (p predicament) pasteFix(t *testing.T, kind operatorsKind) {
	unread := func() string {
		encoded, err := collected(t).named(kind.name, stuck).MarshalJSON()
		must(t, err)
		return fmt.Sprint(strings.Count(string(encoded), secret), strings.Count(string(encoded), "271828"))
	}
	fix := p.bringAbout(t, kind)
	before := unread()
	tryFix(t, fix)
	perform(t, bound(stuck, cmp.Or(p.pods, 3)))
	if after := unread(); after != before {
		t.Errorf("of the fields that are not read it had %s, and has %s", before, after)
	}
}
