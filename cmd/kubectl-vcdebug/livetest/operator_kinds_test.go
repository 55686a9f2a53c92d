package livetest

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

const (
	kindPyTorch cluster.Kind = "PyTorchJob.kubeflow.org"
	smallPods                = "{spec: {schedulerName: volcano, containers: [{name: pytorch, image: app, env: [{name: KEY, value: CANARY}], " +
		"resources: {requests: {cpu: %s}}}]}}"
)

func pyTorchJob(namespace, name, cpu, more string) string {
	return fmt.Sprintf(`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: %s, namespace: %s}, %s
  spec: {runPolicy: {schedulingPolicy: {queue: nowhere}}, pytorchReplicaSpecs: {Worker: {replicas: 2, template: `+smallPods+`}}}}`, name, namespace, more, cpu)
}

func define(t *testing.T, apiVersion, kind, plural string) {
	t.Helper()
	must(t, cp.Define(t.Context(), controlplane.CRD{Kind: schema.FromAPIVersionAndKind(apiVersion, kind), Plural: plural}))
}

// requestsOf returns the paths that a user has asked for, of those that have one of the words.
func requestsOf(t *testing.T, user *controlplane.User, words ...string) (paths []string) {
	t.Helper()
	requests, err := cp.Requests(user)
	must(t, err)
	for _, request := range requests {
		asked, _, _ := strings.Cut(request.URI, "?")
		if asked == "/apis" || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(asked, word) }) {
			paths = append(paths, asked)
		}
	}
	return paths
}

// waiting returns the list of pending, and its exit status.
func waiting(t *testing.T, kubeconfig string, args ...string) (*report.List, int) {
	t.Helper()
	out := run(t, kubeconfig, append([]string{"pending", "--exit-code", "-o", "json"}, args...)...)
	if out.status == 1 {
		t.Fatal(out.stderr)
	}
	return decode[report.List](t, out.stdout), out.status
}

func rowsOf(list *report.List) string {
	rows := lists.Map(list.Items, func(a *inspect.JobAnswer) string { return a.Job + " " + rootOf(a) })
	return strings.Join(lists.SortedSet(rows), ", ")
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func TestOperatorsKinds(t *testing.T) {
	shared := cp
	// Its kinds stay, and other tests count on their absence.
	cp = controlplane.NewWith(t, controlplane.Options{APIServerFlags: []string{"--watch-cache=false"}})
	t.Cleanup(func() { cp = shared })
	restoreTwoJobs(t, stockScheduler.manifest(), stockScheduler.configuration(queueConfig))
	var groups []string
	for _, d := range custom.Descriptions(nil).All() {
		if groups = append(groups, "/"+d.Resource); !strings.HasSuffix(d.GroupVersionKind().Group, "volcano.sh") {
			groups = append(groups, d.GroupVersionKind().Group)
		}
	}
	before, _ := waiting(t, cp.Admin.Kubeconfig, "-n", "lab")

	t.Run("absent ones cost one request", func(t *testing.T) {
		user := newUser(t, "vcdebug-reader")
		list, status := waiting(t, user.Kubeconfig, "-n", "lab")
		want(t, "status", status, 0)
		want(t, "unread", len(list.Source.Unread), 0)
		want(t, "requests", fmt.Sprint(requestsOf(t, user, groups...)), "[/apis]")
	})

	define(t, "kubeflow.org/v1", "PyTorchJob", "pytorchjobs")
	apply(t, pyTorchJob("torch", "lost", "1", ""))
	t.Run("a served one is kept without secrets", func(t *testing.T) {
		user := newUser(t, "vcdebug-reader")
		saved := succeed(t, user.Kubeconfig, "snapshot", "-")
		want(t, "requests", fmt.Sprint(requestsOf(t, user, groups...)), "[/apis /apis/kubeflow.org/v1 /apis/kubeflow.org/v1/pytorchjobs]")
		want(t, "has the workload", strings.Contains(saved, `"pytorchReplicaSpecs"`), true)
		want(t, "has its environment", strings.Contains(saved, "CANARY"), false)
		want(t, "cause", rootOf(explain(t, user.Kubeconfig, "torch/lost")), "QueueMissing")
	})

	t.Run("forbidden", func(t *testing.T) {
		role, err := os.ReadFile("../../../deploy/reader.yaml")
		must(t, err)
		apply(t, strings.NewReplacer("name: vcdebug-reader", "name: older", "pytorchjobs", "others").Replace(string(role)))
		user := newUser(t, "older")
		list, status := waiting(t, user.Kubeconfig, "-n", "lab")
		want(t, "status", status, 2)
		want(t, "unlisted", fmt.Sprint(list.Unlisted), fmt.Sprint([]cluster.Doubt{{Code: cluster.DoubtUnread, Kind: kindPyTorch}}))
		want(t, "the other jobs", rowsOf(list), rowsOf(before))
		other := succeed(t, user.Kubeconfig, "explain", "job", before.Items[0].Job, "--exit-code")
		want(t, "another job's answer speaks of it", strings.Contains(strings.ToLower(other), "pytorch"), false)
		wantText(t, run(t, user.Kubeconfig, "explain", "job", "torch/lost").stderr, "no PyTorchJob objects were read")

		apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: torch},
  rules: [{apiGroups: ["", kubeflow.org], resources: [pods, pytorchjobs], verbs: [list]}]}`)
		user = newUser(t, "torch/torch", "older")
		list, _ = waiting(t, user.Kubeconfig, "-n", "torch")
		want(t, "in its namespace", fmt.Sprint(rowsOf(list), list.Unlisted), "torch/lost QueueMissing[]")
		list, _ = waiting(t, user.Kubeconfig, "-A", "-n", "torch")
		want(t, "in all", fmt.Sprint(list.Unlisted), fmt.Sprint([]cluster.Doubt{{Code: cluster.DoubtUnread, Kind: kindPyTorch, Subject: "torch"}}))
	})

	for _, broken := range []string{"pytorchjobs", "apis"} {
		t.Run("the server fails at "+broken, func(t *testing.T) {
			list, status := waiting(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if path.Base(r.URL.Path) == broken {
					w.WriteHeader(http.StatusInternalServerError)
					return
				}
				apiServer.ServeHTTP(w, r)
			}), "-n", "lab")
			want(t, "status", status, 2)
			want(t, "doubt", slices.Contains(list.Unlisted, cluster.Doubt{Code: cluster.DoubtUnavailable, Kind: kindPyTorch}), true)
			want(t, "the other jobs", rowsOf(list), rowsOf(before))
		})
	}

	t.Run("what cannot be read is listed", func(t *testing.T) {
		define(t, "kubeflow.org/v9", "TFJob", "tfjobs")
		apply(t, pyTorchJob("odd", "huge", `"1e-999999999"`, ""), pyTorchJob("odd", "words", "plenty", ""),
			pyTorchJob("odd", "sly", "1", "describedAs: {roles: [{at: spec, template: secret}]},"),
			pyTorchJob("odd", "slier", "1", "describedAs: 7,"),
			"{apiVersion: kubeflow.org/v9, kind: TFJob, metadata: {name: later, namespace: odd}, spec: {new: true}}")
		list, _ := waiting(t, cp.Admin.Kubeconfig, "-n", "odd")
		want(t, "rows", rowsOf(list), "odd/huge Unknown, odd/later Unknown, odd/slier QueueMissing, odd/sly QueueMissing, odd/words Unknown")
		wantText(t, succeed(t, cp.Admin.Kubeconfig, "explain", "job", "odd/words"), `requests.cpu: "plenty" is not a quantity`)
		_, status := waiting(t, cp.Admin.Kubeconfig, "-n", "lab")
		want(t, "status elsewhere", status, 0)
	})

	t.Run("a kind of the user is found by discovery", func(t *testing.T) {
		define(t, "example.com/v1", "Sim", "simulations")
		apply(t, fmt.Sprintf("{apiVersion: example.com/v1, kind: Sim, metadata: {name: wind, namespace: sims}, spec: {queue: nowhere, pod: "+smallPods+"}}", "1"))
		const described = `{apiVersion: example.com/v1, kind: Sim, roles: [{at: spec, template: pod}], queue: spec.queue, podGroup: "{name}"}`
		kinds := filepath.Join(t.TempDir(), "kinds.yaml")
		must(t, os.WriteFile(kinds, []byte(described), 0o600))
		t.Setenv("VCDEBUG_KINDS", kinds)
		list, _ := waiting(t, cp.Admin.Kubeconfig, "-n", "sims")
		want(t, "rows", rowsOf(list), "sims/wind QueueMissing")
		list, status := waiting(t, newUser(t, "vcdebug-reader").Kubeconfig, "-n", "sims")
		want(t, "forbidden", fmt.Sprint(status, list.Source.Unread), "2 [Sim.example.com]")
	})

	t.Run("following", func(t *testing.T) {
		added := false
		followUntil(t, open(t, newUser(t, "vcdebug-reader")), func(update trace.Update) bool {
			if update.History == nil {
				return false
			}
			latest, err := trace.Latest(update.History)
			must(t, err)
			has := func(name string) bool {
				_, whole := latest.Input.Cluster.Get(kindPyTorch.Named(name)).(*custom.Object)
				return whole
			}
			want(t, "has the first, and no doubt", fmt.Sprint(has("torch/lost"), latest.Origin.Unread), "true []")
			if !added && len(update.History.Summaries()) > 1 {
				added = true
				apply(t, pyTorchJob("torch", "new", "1", ""))
			}
			return has("torch/new")
		})
	})
}
