package fix_test

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// TestCommandsDoWhatTheChangesSay pastes fixes for manifests into a shell, and
// simulates what the API server then holds.
func TestCommandsDoWhatTheChangesSay(t *testing.T) {
	cp := controlplane.New(t)
	collector := must(cp.StartKubeControllers("garbagecollector"))
	defer collector.Kill()
	for _, test := range []struct{ scenario, summary string }{
		{"taint and capability", "Let its pods tolerate"},
		{"taint on a pod without a group", "Let its pod tolerate"},
		{"quota refuses pods", "Raise ResourceQuota"},
		{"too few of a role", "Lower minMember"},
		{"missing queue", "Create the queue"},
		{"batch Job too large", "Lower the cpu request"},
		{"Deployment too large", "Lower the memory request"},
		{"other scheduler", "Set schedulerName"},
		{"scheduling gate", "Remove the scheduling gate"},
		{"preempt is off", "Add the action"},
		{"preempt is off", "Delete PodGroup"},
	} {
		t.Run(test.summary, func(t *testing.T) {
			file := named(test.scenario)
			if err := errors.Join(cp.Reset(t.Context()), cp.Apply(t.Context(), string(file))); err != nil {
				t.Fatal(err)
			}
			answer := search(t, file, "job", fix.Options{KubectlArgs: []string{"--kubeconfig", cp.Admin.Kubeconfig}})
			chosen := answer.Fixes[slices.IndexFunc(answer.Fixes, func(f inspect.Fix) bool { return strings.HasPrefix(f.Summary, test.summary) })]

			cp.StartKubelet(t.Context())
			if output, err := paste(t, chosen); err != nil {
				t.Fatalf("%s\n%v: %s", chosen.Commands, err, output)
			}

			after := asManifests(t, cp)
			if !strings.Contains(string(after), `"TOKEN"`) {
				t.Errorf("%s lost the container's environment", chosen.Commands)
			}
			if got := outcomeAfter(t, after, answer, nil); got != inspect.Runs {
				t.Errorf("after %s the outcome is %q", chosen.Commands, got)
			}
		})
	}

	t.Run("a raise does not lower what the cluster has", func(t *testing.T) {
		file := func(gpus string) []byte {
			return manifests(node("g", "cpu: 4, memory: 16Gi, nvidia.com/gpu: 4", ""), queue("team", "capability: {nvidia.com/gpu: "+gpus+"}"),
				vcjob("job", task("worker", 2, "nvidia.com/gpu: 1"), "queue: team"))
		}
		raise := search(t, file("1"), "job", fix.Options{KubectlArgs: []string{"--kubeconfig", cp.Admin.Kubeconfig}}).Fixes[0]
		for gpus, want := range map[string]string{"1": "patched", "'1'": "patched", "100": "condition not met"} {
			if err := errors.Join(cp.Reset(t.Context()), cp.Apply(t.Context(), string(file(gpus)))); err != nil {
				t.Fatal(err)
			}
			if output, err := paste(t, raise); !strings.Contains(output, want) || (err == nil) != (want == "patched") {
				t.Errorf("on a capability of %s, %s gave %v: %s", gpus, raise.Commands, err, output)
			}
		}
	})
}

func paste(t *testing.T, f inspect.Fix) (string, error) {
	shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Join(f.Commands, "\n"))
	shell.Dir = t.TempDir()
	path := must(controlplane.Assets(t.Context())) + string(os.PathListSeparator) + os.Getenv("PATH")
	shell.Env = append(os.Environ(), "KUBECACHEDIR="+shell.Dir, "PATH="+path)
	output, err := shell.CombinedOutput()
	return string(output), err
}

var workloadKinds = []cluster.Kind{cluster.KindPod, cluster.KindBatchJob, cluster.KindVolcanoJob, cluster.KindDeployment}

// asManifests returns the API server's objects as if no controller had seen them, as none has.
func asManifests(t *testing.T, cp *controlplane.ControlPlane) []byte {
	all := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	kinds := []cluster.Kind{cluster.KindNode, cluster.KindQueue, cluster.KindPodGroup, cluster.KindConfigMap, cluster.KindPriorityClass}
	for _, kind := range append(kinds, workloadKinds...) {
		info, _ := kind.Info()
		for _, o := range must(cp.Dynamic.Resource(info.GroupVersionResource()).List(t.Context(), metav1.ListOptions{})).Items {
			o.SetResourceVersion("")
			all.Items = append(all.Items, o)
		}
	}
	return must(all.MarshalJSON())
}
