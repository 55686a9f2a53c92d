package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	zone     = "topology.kubernetes.io/zone"
	required = "requiredDuringSchedulingIgnoredDuringExecution"
	zoned    = "affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [{key: " + zone + ", operator: Exists}]}]}}}"
)

func requesting(requests string) string { return "resources: {requests: {" + requests + "}}" }

func podTerm(kind, app, key string) string {
	return fmt.Sprintf("affinity: {%s: {%s: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}}", kind, required, key, app)
}

func claiming(claim string) string {
	return "volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

// pendingPods fit none of the nodes in testdata/rules.yaml.
var pendingPods = map[string]struct{ app, container, spec string }{
	"too-large":      {container: requesting("cpu: 5")},
	"two-shortages":  {container: requesting("cpu: 3, memory: 9Gi")},
	"tolerates-all":  {container: requesting("cpu: 5"), spec: "tolerations: [{operator: Exists}]"},
	"gpu-intolerant": {container: "resources: {limits: {nvidia.com/gpu: 1}}"},
	"gpu-too-many":   {container: "resources: {limits: {nvidia.com/gpu: 3}}", spec: "tolerations: [{key: gpu, value: a100}]"},
	"wrong-value":    {container: "resources: {limits: {nvidia.com/gpu: 1}}", spec: "tolerations: [{key: gpu, value: h100}, {key: draining, operator: Exists}]"},
	"large-init":     {spec: "nodeSelector: {disk: ssd}, initContainers: [{name: i, image: i, " + requesting("cpu: 3") + "}]"},
	"sidecar":        {container: requesting("cpu: 1"), spec: "nodeSelector: {disk: ssd}, initContainers: [{name: i, image: i, restartPolicy: Always, " + requesting("cpu: 1500m") + "}]"},
	"no-such-label":  {spec: "nodeSelector: {disk: nvme}"},
	"newer-nodes": {
		container: requesting("cpu: 3, memory: 6Gi"),
		spec:      "affinity: {nodeAffinity: {" + required + `: {nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: ["3"]}]}]}}}`,
	},
	"host-port":     {container: "ports: [{containerPort: 80, hostPort: 80}]", spec: "nodeSelector: {disk: ssd}"},
	"beside-db":     {spec: podTerm("podAffinity", "db", "kubernetes.io/hostname")},
	"beside-nobody": {spec: podTerm("podAffinity", "absent", zone)},
	"away-from-web": {spec: "nodeSelector: {disk: ssd}, " + podTerm("podAntiAffinity", "web", zone)},
	"shunned":       {app: "noisy", spec: "nodeSelector: {" + zone + ": b}"},
	"spread": {
		app:  "web",
		spec: "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + zone + ", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]",
	},
	"pinned-volume":  {spec: claiming("pinned")},
	"zonal-volume":   {spec: claiming("zonal") + ", " + zoned},
	"no-free-volume": {spec: claiming("unmatched")},
}

// kubeFilters lists kube-scheduler's filters in its order, each with its words
// for our rules. It reports only the first filter that refuses a node.
var kubeFilters = []map[trace.Code]string{
	{trace.CodeCordoned: "were unschedulable"},
	{trace.CodeTaint: "had untolerated taint"},
	{trace.CodeNodeSelector: "didn't match Pod's node affinity/selector"},
	{trace.CodeHostPort: "didn't have free ports for the requested pod ports"},
	{trace.CodeInsufficient: "Insufficient", trace.CodeTooManyPods: "Too many pods"},
	{
		trace.CodeVolumeAffinity: "didn't match PersistentVolume's node affinity",
		trace.CodeNoVolumeToBind: "didn't find available persistent volumes to bind",
	},
	{trace.CodeVolumeZone: "had no available volume zone"},
	{trace.CodeTopologyLabelMissing: "didn't match pod topology spread constraints (missing required label)"},
	{trace.CodeTopologySpread: "didn't match pod topology spread constraints"},
	{trace.CodePodAffinity: "didn't match pod affinity rules"},
	{trace.CodePodAntiAffinity: "didn't match pod anti-affinity rules"},
	{trace.CodeOthersAntiAffinity: "didn't satisfy existing pods anti-affinity rules"},
}

func TestRejectedNodesAgreeWithKubeScheduler(t *testing.T) {
	cp := controlplane.New(t)
	objects, err := os.ReadFile("testdata/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, pod := range pendingPods {
		objects = fmt.Appendf(objects, "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, labels: {app: %q}}, spec: {containers: [{name: c, image: i, %s}], %s}}\n",
			name, pod.app, pod.container, pod.spec)
	}
	if err := cp.Apply(t.Context(), string(objects)); err != nil {
		t.Fatal(err)
	}
	peer, err := cp.StartKubeScheduler()
	if errors.Is(err, os.ErrNotExist) && os.Getenv("CI") == "" {
		t.Skip("the control plane's programs do not include kube-scheduler")
	} else if err != nil {
		t.Fatal(err)
	}
	inspector := inspectorOf(t, cp)
	for name := range pendingPods {
		t.Run(name, func(t *testing.T) {
			message := refusalOf(t, cp, peer, name)
			answer, err := inspector.ExplainPod("shop", name)
			if err != nil {
				t.Fatal(err)
			}
			at := slices.IndexFunc(answer.Causes, func(c inspect.Cause) bool { return c.Nodes != nil })
			if at < 0 || !answer.NodeRulesOnly || answer.State != inspect.Pending {
				t.Fatalf("kube-scheduler says %q; we say %s: %s", message, answer.State, answer.Verdict)
			}
			if diff := cmp.Diff(countsIn(message), countsOf(answer.Causes[at].Nodes.Survey)); diff != "" {
				t.Errorf("nodes by reason (-kube-scheduler +ours):\n%s", diff)
			}
		})
	}
}

func inspectorOf(t *testing.T, cp *controlplane.ControlPlane) *inspect.Inspector {
	src, err := source.Open(t.Context(), source.Spec{Cluster: cp.Admin.Config})
	if err != nil {
		t.Fatal(err)
	}
	inspector, err := src.Inspector()
	if err != nil {
		t.Fatal(err)
	}
	return inspector
}

func refusalOf(t *testing.T, cp *controlplane.ControlPlane, peer *controlplane.Process, name string) (message string) {
	if err := peer.Await(t.Context(), func() error {
		pod, err := cp.Client.CoreV1().Pods("shop").Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
		if at < 0 {
			return errors.New("the pod has not been tried")
		}
		message = pod.Status.Conditions[at].Message
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return message
}

var reasonCount = regexp.MustCompile(`^(\d+) (?:node\(s\) )?(.*?)(?: \{.*\}|\(s\))?$`)

// countsIn reads "0/8 nodes are available: 1 Too many pods, 3 Insufficient cpu. …".
func countsIn(message string) map[string]int {
	_, reasons, _ := strings.Cut(message+" ", "nodes are available: ")
	reasons, _, _ = strings.Cut(reasons, ". ")
	counts := map[string]int{}
	for reason := range strings.SplitSeq(reasons, ", ") {
		if match := reasonCount.FindStringSubmatch(reason); match != nil {
			nodes, _ := strconv.Atoi(match[1])
			counts[match[2]] += nodes
		}
	}
	return counts
}

func countsOf(survey *scheduler.Survey) map[string]int {
	counts := map[string]int{}
	for _, node := range survey.Nodes {
		for _, words := range firstRefusal(node.Reasons) {
			counts[words]++
		}
	}
	return counts
}

func firstRefusal(reasons trace.Refusal) (said []string) {
	for _, filter := range kubeFilters {
		for _, reason := range reasons {
			words, known := filter[reason.Code]
			if reason.Code == trace.CodeInsufficient {
				words = strings.Replace(words+" "+reason.Subject, "Insufficient pods", "Too many pods", 1)
			}
			if known && !slices.Contains(said, words) {
				said = append(said, words)
			}
		}
		if len(said) > 0 {
			return said
		}
	}
	return []string{fmt.Sprint("none of kube-scheduler's rules: ", reasons)}
}
