package livetest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

const (
	smallNode = `{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}}`
	teamQueue = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1}, status: {state: Open}}`
)

func podOf(cpu int) string {
	return fmt.Sprintf(`{schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: %d}}}]}`, cpu)
}

func jobIn(queue string, cpu int) string {
	return fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: train},
		spec: {queue: %s, tasks: [{name: w, replicas: 1, template: {spec: %s}}]}}`, queue, podOf(cpu))
}

func fileOf(t *testing.T, manifests ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.yaml")
	must(t, os.WriteFile(path, []byte("---\n"+strings.Join(manifests, "\n---\n")), 0o600))
	return path
}

func restoreOneNode(t *testing.T) {
	t.Helper()
	restore(t, cluster.New())
	apply(t, stockScheduler.manifest(), stockScheduler.configuration(profile.Default().HelmConfig), smallNode, teamQueue,
		strings.Replace(teamQueue, "team", "default", 1))
	// Without a kubelet, a new node has the taint not-ready.
	_, err := cp.Client.CoreV1().RESTClient().Patch("application/merge-patch+json").Resource("nodes").Name("a").
		Body([]byte(`{"spec": {"taints": null}}`)).DoRaw(t.Context())
	must(t, err)
}

func TestAManifestIsExplainedInTheLiveCluster(t *testing.T) {
	restoreOneNode(t)
	reader := newUser(t, "vcdebug-reader")
	deployment := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: ` + podOf(8) + `}}}`
	for name, test := range map[string]struct {
		manifests []string
		args      []string
		job       string
		want      []string
	}{
		"it fits":          {manifests: []string{jobIn("team", 1)}, job: "default/train", want: []string{"Schedulable"}},
		"it is named":      {manifests: []string{jobIn("team", 1), deployment}, args: []string{"train"}, job: "default/train", want: []string{"Schedulable"}},
		"it is too large":  {manifests: []string{jobIn("team", 8)}, args: []string{"-n", "lab"}, job: "lab/train", want: []string{"PodTooLarge"}},
		"a misspelt queue": {manifests: []string{jobIn("taem", 1)}, job: "default/train", want: []string{"QueueMissing", "AdmissionRefused"}},
		"it brings its queue": {
			manifests: []string{jobIn("new", 1), strings.Replace(teamQueue, "team", "new", 1)}, job: "default/train", want: []string{"Schedulable"},
		},
		"a Deployment": {manifests: []string{deployment}, job: "default/web", want: []string{"PodTooLarge"}},
	} {
		t.Run(name, func(t *testing.T) {
			file := fileOf(t, test.manifests...)
			a := decode[inspect.JobAnswer](t, succeed(t, reader.Kubeconfig, append([]string{"explain", "job", "-f", file, "-o", "json"}, test.args...)...))
			if !slices.Contains(test.want, rootOf(a)) || a.Job != test.job || a.Source.Kind != cluster.FromCluster || a.Source.Applied != file {
				t.Errorf("%s is %s (%s), from %+v", a.Job, rootOf(a), a.Verdict, a.Source)
			}
		})
	}
	wantText(t, succeed(t, reader.Kubeconfig, "explain", "job", "-f", fileOf(t, jobIn("team", 1)), "--exit-code"),
		`Source: snapshot of context "test" (stock Volcano v1.15.1) as if`, "were applied")
	wantText(t, run(t, reader.Kubeconfig, "explain", "job", "-f", fileOf(t, jobIn("team", 1), deployment)).stderr,
		"the files hold several jobs", "vcjob/train -n default", "deployment/web -n default")
	wantNoWrites(t, reader)

	t.Run("the context's namespace", func(t *testing.T) {
		config, err := os.ReadFile(inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) { apiServer.ServeHTTP(w, r) }))
		must(t, err)
		kubeconfig := fileOf(t, strings.Replace(string(config), "user: prod}", "user: prod, namespace: lab}", 1))
		wantText(t, succeed(t, kubeconfig, "explain", "job", "train", "-f", fileOf(t, jobIn("team", 1))), "lab/train is Schedulable")
		wantText(t, succeed(t, kubeconfig, "explain", "job", "train", "-f", fileOf(t, jobIn("default", 1), smallNode)), "default/train is Schedulable")
	})
}

// The API server adds much to an object, none of which is a change that the manifest asks for.
func TestAManifestThatWasSubmittedIsNotSubmittedAgain(t *testing.T) {
	template := `{metadata: {labels: {a: b}}, spec: {schedulerName: volcano,
		containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}], resources: {limits: {cpu: 1}}}]}}`
	const named = `metadata: {name: train, namespace: default}`
	for kind, manifest := range map[string]string{
		"vcjob": `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, ` + named + `, spec: {tasks: [{name: w, replicas: 1, template: ` + template + `}]}}`,
		"job": `{apiVersion: batch/v1, kind: Job, ` + named + `,
			spec: {template: ` + strings.Replace(template, "volcano,", "volcano, restartPolicy: Never,", 1) + `}}`,
		"deployment":  `{apiVersion: apps/v1, kind: Deployment, ` + named + `, spec: {selector: {matchLabels: {a: b}}, template: ` + template + `}}`,
		"statefulset": `{apiVersion: apps/v1, kind: StatefulSet, ` + named + `, spec: {selector: {matchLabels: {a: b}}, template: ` + template + `}}`,
		"pod":         `{apiVersion: v1, kind: Pod, ` + named + `, spec: ` + podOf(1) + `}`,
	} {
		t.Run(kind, func(t *testing.T) {
			startVolcano(t, profile.Default().HelmConfig)
			perform(t, node("a", 4, ""), step{manifest: manifest, until: "kubectl get pods -n default | grep Running"})
			same := fileOf(t, manifest)
			wantText(t, succeed(t, cp.Admin.Kubeconfig, "whatif", "--apply", same), "If you change ", "No decision differs")
			wantText(t, succeed(t, cp.Admin.Kubeconfig, "explain", "job", "-f", same), "default/train is Running")
			wantText(t, succeed(t, cp.Admin.Kubeconfig, "explain", "job", "-f", fileOf(t, strings.Replace(manifest, "cpu: 1", "cpu: 8", 1))), "PodTooLarge")
		})
	}
}

func TestFilesThatAreAClusterCauseNoConnection(t *testing.T) {
	restoreOneNode(t)
	apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: train, namespace: default}, spec: `+podOf(1)+`}`)
	watched := inFront(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		t.Errorf("%s was asked for", r.URL)
		w.WriteHeader(http.StatusBadGateway)
	})
	for _, file := range []string{
		fileOf(t, jobIn("team", 1), smallNode),
		fileOf(t, jobIn("team", 1), `{apiVersion: v1, kind: NodeList, items: []}`),
		fileOf(t, `{apiVersion: v1, kind: Pod, metadata: {name: train, resourceVersion: "7"}, spec: `+podOf(1)+`}`),
		fileOf(t, succeed(t, newUser(t, "default/vcdebug-reader").Kubeconfig, "snapshot", "-")),
	} {
		wantText(t, succeed(t, watched, "explain", "job", "train", "-f", file), "default/train")
	}
}

func TestAManifestWithoutAClusterIsUnknown(t *testing.T) {
	unreachable := kubeconfigFor(t, "{server: 'https://"+controlplane.FreeAddress()+"'}", "{token: unknown}")
	for kubeconfig, why := range map[string]string{unreachable: "cannot reach the cluster", fileOf(t): "no kubeconfig was found"} {
		out := run(t, kubeconfig, "explain", "job", "-f", fileOf(t, jobIn("team", 1)), "--exit-code")
		wantText(t, out.stdout, why, "kubectl vcdebug snapshot", "default/train is in state Unknown")
		if out.status != 2 || strings.Contains(out.stdout, "does not exist") {
			t.Errorf("status %d:\n%s", out.status, out.stdout)
		}
	}
}
