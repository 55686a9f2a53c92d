package admission_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

var classes = []string{
	`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true}`,
	`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: patient}, value: 9, preemptionPolicy: Never}`,
	`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, overhead: {podFixed: {cpu: 250m}},
	  scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}}`,
}

// namespaces holds what each has of LimitRanges and quotas.
var namespaces = map[string][]string{
	"plain":    nil,
	"defaults": {limitRange("{type: Container, default: {cpu: 2}, defaultRequest: {cpu: 500m, memory: 1Gi}}")},
	"bounds":   {limitRange("{type: Container, min: {cpu: 200m}, max: {cpu: 3}}")},
	"ratio":    {limitRange("{type: Container, maxLimitRequestRatio: {cpu: 2}}")},
	"whole":    {limitRange("{type: Pod, min: {cpu: 1}, max: {cpu: 4}}")},
	"demands":  {quotaOf("all", "", "requests.cpu", "limits.cpu")},
	"supplied": {quotaOf("all", "", "cpu", "limits.cpu"), limitRange("{type: Container, default: {cpu: 4}}")},
	"counts":   {quotaOf("all", "", "pods", "count/pods", "requests.nvidia.com/gpu", "nvidia.com/gpu", "ephemeral-storage")},
	"scopes": {
		quotaOf("effort", "scopes: [BestEffort]", "pods"), quotaOf("paying", "scopes: [NotBestEffort]", "pods"),
		quotaOf("brief", "scopes: [Terminating]", "pods", "requests.memory"), quotaOf("lasting", "scopes: [NotTerminating]", "pods"),
		quotaOf("across", "scopes: [CrossNamespacePodAffinity]", "pods"),
		quotaOf("patient", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [patient]}]}", "pods", "cpu"),
		quotaOf("others", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [patient]}]}", "pods"),
	},
}

func limitRange(limit string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: NS}, spec: {limits: [" + limit + "]}}"
}

func quotaOf(name, scopes string, resources ...string) string {
	each := func(amount string) string {
		return "{" + strings.Join(resources, ": "+amount+", ") + ": " + amount + "}"
	}
	return fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s, namespace: NS}, spec: {hard: %s, %s}, status: {hard: %[2]s, used: %[4]s}}",
		name, each("1P"), scopes, each("0"))
}

func containing(resources string) string {
	return "containers: [{name: main, image: app, resources: {" + resources + "}}]"
}

var oneCore = containing("requests: {cpu: 1}, limits: {cpu: 1}")

var podSpecs = map[string]string{
	"silent":       containing(""),
	"tiny":         containing("requests: {cpu: 100m}"),
	"large":        containing("requests: {cpu: 2500m}"),
	"huge":         containing("limits: {cpu: 5}"),
	"bursting":     containing("requests: {cpu: 1}, limits: {cpu: 3}"),
	"limit-only":   containing("requests: {cpu: 0}, limits: {cpu: 1}"),
	"gpu":          containing("limits: {cpu: 1, nvidia.com/gpu: 2, ephemeral-storage: 1Gi}"),
	"init":         oneCore + ", initContainers: [{name: setup, image: app}]",
	"sidecar":      oneCore + ", initContainers: [{name: side, image: app, restartPolicy: Always, resources: {limits: {cpu: 3500m}}}]",
	"kata":         oneCore + ", runtimeClassName: kata",
	"kata-silent":  containing("") + ", runtimeClassName: kata",
	"kata-clash":   oneCore + `, runtimeClassName: kata, nodeSelector: {sandbox: "false"}`,
	"kata-heavy":   oneCore + ", runtimeClassName: kata, overhead: {cpu: 1}",
	"no-runtime":   oneCore + ", runtimeClassName: gvisor",
	"patient":      oneCore + ", priorityClassName: patient",
	"pushy":        oneCore + ", priorityClassName: patient, preemptionPolicy: PreemptLowerPriority",
	"own-priority": oneCore + ", priority: 100",
	"no-class":     oneCore + ", priorityClassName: urgent",
	"brief":        oneCore + ", activeDeadlineSeconds: 60",
	"across": oneCore + `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
		{topologyKey: zone, namespaces: [other], labelSelector: {}}]}}`,
}

func manifestsIn(namespace string) []string {
	return lists.Map(namespaces[namespace], func(manifest string) string { return strings.ReplaceAll(manifest, "NS", namespace) })
}

func podIn(t *testing.T, namespace, name string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := yaml.UnmarshalStrict([]byte("{"+podSpecs[name]+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	return pod
}

// modelled returns what the model makes of a pod, where a running one shows ExtendedResourceToleration.
func modelled(t *testing.T, pod *corev1.Pod) (*cluster.Pod, []admission.PodRefusal) {
	t.Helper()
	const witness = `{apiVersion: v1, kind: Pod, metadata: {name: w, namespace: other}, spec: {containers: [{resources: {limits: {a.io/b: 1}}}],
	  tolerations: [{key: node.kubernetes.io/not-ready, tolerationSeconds: 300}, {key: a.io/b, operator: Exists, effect: NoSchedule}]}}`
	c := cluster.New(lists.Map(slices.Concat(classes, manifestsIn(pod.Namespace), []string{witness}), func(manifest string) cluster.Object {
		return cluster.New().WithDefaults(object(t, manifest))
	})...)
	evidence := admission.NewEvidence(c, func(*cluster.Pod) bool { return true }, func(*cluster.Pod) *corev1.PodTemplateSpec { return nil })
	made := evidence.Complete(c, admission.Submission{Owner: cluster.KeyOf(cluster.NewPod(pod)), Template: &corev1.PodTemplateSpec{Spec: pod.Spec}}).Pod
	return made, admission.PodRefusals(c, made)
}

func TestWhatBecomesOfAPod(t *testing.T) {
	for path, want := range map[string]string{
		"defaults/init":      "1 cpu, 1Gi memory",
		"defaults/silent":    "500m cpu, 1Gi memory",
		"plain/kata":         "1.25 cpu",
		"supplied/silent":    "4 cpu",
		"defaults/large":     "container main requests 2500m cpu, above the limit of 2 that LimitRange range fills in",
		"bounds/tiny":        "LimitRange range wants at least 200m cpu for a container, and container main has a request of 100m",
		"bounds/huge":        "LimitRange range allows a container at most 3 cpu, and container main has a request of 5",
		"ratio/bursting":     "LimitRange range allows a cpu limit of at most 2 times the request, and that of container main is 3 times",
		"whole/large":        "LimitRange range allows a pod at most 4 cpu, and the pod has no limit",
		"whole/sidecar":      "LimitRange range allows a pod at most 4 cpu, and the pod has a request of 4500m",
		"demands/init":       "ResourceQuota all requires every container to state limits.cpu and requests.cpu, and container setup does not",
		"plain/kata-clash":   "the pod selects sandbox=false, and RuntimeClass kata selects sandbox=true",
		"plain/kata-heavy":   "the pod sets overhead to 1 cpu, and RuntimeClass kata has 250m cpu",
		"plain/no-runtime":   "RuntimeClass gvisor does not exist",
		"plain/no-class":     "PriorityClass urgent does not exist",
		"plain/own-priority": "the pod sets priority to 100, and PriorityClass usual has 5",
	} {
		namespace, name := cluster.SplitName(path)
		pod, refusals := modelled(t, podIn(t, namespace, name))
		got := cluster.ResourcesOf(pod.Spec.Requests).String()
		if len(refusals) > 0 {
			got = refusals[0].String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

// serversWords holds a part of the API server's message for each rule.
var serversWords = map[admission.PodRule][]string{
	admission.ClassMissing:     {"no PriorityClass", "not found"},
	admission.ClassConflict:    {"must not be provided", "Overhead doesn't match"},
	admission.SelectorConflict: {"conflict: runtimeClass"},
	admission.AboveDefault:     {"must be less than or equal to"},
	admission.BelowMinimum:     {"minimum cpu usage"},
	admission.AboveMaximum:     {"maximum cpu usage", "must be less than or equal to"},
	admission.AboveRatio:       {"limit to request ratio"},
	admission.Unstated:         {"must specify"},
}

func TestARealAPIServerMakesTheSamePods(t *testing.T) {
	cp := controlplane.NewWith(t, controlplane.Options{NoCRDs: true, Admission: []string{"RuntimeClass", "ExtendedResourceToleration"}})
	manifests := slices.Clone(classes)
	for namespace := range namespaces {
		manifests = append(manifests, manifestsIn(namespace)...)
	}
	if err := cp.Apply(t.Context(), "---\n"+strings.Join(manifests, "\n---\n")); err != nil {
		t.Fatal(err)
	}
	// The server's plugins learn of new objects a moment later.
	learning, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	for namespace := range namespaces {
		t.Run(namespace, func(t *testing.T) {
			if len(namespaces[namespace]) == 0 {
				namespace = metav1.NamespaceDefault
			}
			pods, made := cp.Client.CoreV1().Pods(namespace), []*cluster.Pod(nil)
			for name := range podSpecs {
				pod := podIn(t, namespace, name)
				model, refusals := modelled(t, pod)
				err := controlplane.Wait(learning, func() error {
					served, err := pods.Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
					return disagreement(model, refusals, served, err)
				})
				if err != nil {
					t.Errorf("%s: %v", name, err)
				} else if len(refusals) == 0 {
					if _, err := pods.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
						t.Fatal(err)
					}
					made = append(made, model)
				}
			}
			checkQuotas(t, cp, namespace, made)
		})
	}
}

func checkQuotas(t *testing.T, cp *controlplane.ControlPlane, namespace string, made []*cluster.Pod) {
	t.Helper()
	quotas, err := cp.Client.CoreV1().ResourceQuotas(namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, quota := range quotas.Items {
		counted := admission.QuotaUsage(&quota, made...)
		for name, used := range quota.Status.Used {
			if !used.Equal(counted[name]) {
				t.Errorf("quota %s counts %s of %s, and the model %s", quota.Name, &used, name, new(counted[name]))
			}
		}
	}
}

func disagreement(model *cluster.Pod, refusals []admission.PodRefusal, served *corev1.Pod, err error) error {
	if err != nil || len(refusals) > 0 {
		if err == nil || len(refusals) == 0 ||
			!slices.ContainsFunc(serversWords[refusals[0].Rule], func(words string) bool { return strings.Contains(err.Error(), words) }) {
			return fmt.Errorf("the server says %w, and the model %v", err, refusals)
		}
		read, first := admission.Reported(model.Namespace, err.Error()), refusals[0]
		if (first.Rule == admission.ClassMissing || first.Rule == admission.Unstated) && (read.By != first.By || !slices.Equal(read.Unstated, first.Unstated)) {
			return fmt.Errorf("%w is read as %+v", err, read)
		}
		if strings.Contains(err.Error(), "imum cpu usage") && !slices.ContainsFunc(refusals, func(r admission.PodRefusal) bool {
			return r.Rule == read.Rule && r.Resource == read.Resource && r.Bound.Equal(read.Bound) && (r.Container == "") == (read.Container == "")
		}) {
			return fmt.Errorf("%w is read as %+v", err, read)
		}
		return nil
	}
	decisive := func(pod *cluster.Pod) corev1.PodSpec {
		spec := pod.Spec
		return corev1.PodSpec{
			Containers: spec.Containers, InitContainers: spec.InitContainers, Overhead: spec.Overhead, NodeSelector: spec.NodeSelector,
			Tolerations: spec.Tolerations, PriorityClassName: spec.PriorityClassName, Priority: spec.Priority,
		}
	}
	if got, want := decisive(model), decisive(cluster.NewPod(served)); !equality.Semantic.DeepEqual(got, want) {
		return fmt.Errorf("-server +model:\n%s", cmp.Diff(want, got))
	}
	return nil
}
