package livetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/scale"
)

func namesOf(c *cluster.Cluster, kind cluster.Kind) []string {
	var names []string
	for o := range c.Of(kind).All() {
		names = append(names, cluster.NameOf(o))
	}
	return names
}

func isNextPageOf(resource string, r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/"+resource) && r.URL.Query().Has("continue")
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// statusSpy notes the status of a response.
type statusSpy struct {
	http.ResponseWriter
	status int
}

func (s *statusSpy) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

const pageSize = 7

// restoreManyPages returns a check that the plugin reads the whole cluster.
func restoreManyPages(t *testing.T) (want *cluster.Cluster, readAll func(t *testing.T, kubeconfig string)) {
	t.Helper()
	want = scale.Build(scale.Stuck, 20).Cluster
	restore(t, want)
	return want, func(t *testing.T, kubeconfig string) {
		t.Helper()
		got, _ := snapshot(t, kubeconfig, fmt.Sprint("--chunk-size=", pageSize))
		for _, kind := range []cluster.Kind{cluster.KindPod, cluster.KindPodGroup, cluster.KindNode, cluster.KindQueue} {
			if got, want := namesOf(got.Cluster, kind), namesOf(want, kind); !slices.Equal(got, want) {
				t.Errorf("read %d of %d of kind %s", len(got), len(want), kind)
			}
		}
	}
}

func TestPages(t *testing.T) {
	want, readAll := restoreManyPages(t)
	t.Run("many pages, in protobuf", func(t *testing.T) {
		var pages atomic.Int32
		readAll(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/pods") {
				pages.Add(1)
				if accepted := r.Header.Get("Accept"); !strings.HasPrefix(accepted, "application/vnd.kubernetes.protobuf") {
					t.Errorf("pods were asked for as %s", accepted)
				}
			}
			apiServer.ServeHTTP(w, r)
		}))
		if got, want := int(pages.Load()), (want.Pods().Len()+pageSize-1)/pageSize; got != want {
			t.Errorf("pods came in %d pages, want %d", got, want)
		}
	})

	for _, resource := range []string{"pods", "podgroups"} {
		t.Run("etcd is compacted in the middle of "+resource, func(t *testing.T) {
			var pages, expired atomic.Int32
			readAll(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if isNextPageOf(resource, r) && pages.Add(1) == 2 {
					if err := cp.Compact(r.Context()); err != nil {
						t.Error(err)
					}
				}
				spy := &statusSpy{ResponseWriter: w}
				if apiServer.ServeHTTP(spy, r); spy.status == http.StatusGone && isNextPageOf(resource, r) {
					expired.Add(1)
				}
			}))
			if expired.Load() == 0 {
				t.Error("no token expired")
			}
		})
	}
}

func TestPagesThatFail(t *testing.T) {
	_, readAll := restoreManyPages(t)
	expireFirst := func(t *testing.T, times int32) string {
		t.Helper()
		var pages atomic.Int32
		return inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if isNextPageOf("pods", r) && pages.Add(1) <= times {
				refuse(w, apierrors.NewResourceExpired("the continue token is too old"))
				return
			}
			apiServer.ServeHTTP(w, r)
		})
	}
	t.Run("a token expires and no other is offered", func(t *testing.T) { readAll(t, expireFirst(t, 2)) })
	t.Run("tokens keep expiring", func(t *testing.T) {
		wantFailure(t, run(t, expireFirst(t, 1000), "snapshot", "-", "--chunk-size=7"), "listing pods", "too old")
	})

	t.Run("a failing page is an error, not a shorter list", func(t *testing.T) {
		failing := inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if isNextPageOf("pods", r) {
				refuse(w, apierrors.NewServiceUnavailable("etcd is away"))
				return
			}
			apiServer.ServeHTTP(w, r)
		})
		wantFailure(t, run(t, failing, "snapshot", "-", "--chunk-size=7"), "listing pods", "etcd is away")
	})

	t.Run("a busy server is asked again", func(t *testing.T) {
		var asked atomic.Int32
		readAll(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if isNextPageOf("pods", r) && asked.Add(1) == 1 {
				w.Header().Set("Retry-After", "0")
				refuse(w, apierrors.NewTooManyRequests("wait", 0))
				return
			}
			apiServer.ServeHTTP(w, r)
		}))
	})
}

func TestTimeIsTheAPIServers(t *testing.T) {
	restore(t, cluster.New())
	there := time.Date(2031, time.March, 4, 5, 6, 7, 0, time.UTC)
	in, _ := snapshot(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		answer := httptest.NewRecorder()
		apiServer.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.Header().Set("Date", there.Format(http.TimeFormat))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	if in.Now.Sub(there).Abs() > controlplane.Timeout {
		t.Errorf("now = %s, want about %s", in.Now, there)
	}
}

func TestOwnersOfOtherKinds(t *testing.T) {
	restore(t, cluster.New())
	ray := schema.GroupVersion{Group: "ray.io", Version: "v1"}
	must(t, cp.Define(t.Context(), controlplane.CRD{Kind: ray.WithKind("RayCluster"), Plural: "rayclusters"}, controlplane.CRD{Kind: ray.WithKind("RayService"), Plural: "rayservices"}))
	const owned = `{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: lab,
		ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: u, controller: true}]}, spec: {minMember: 1}}`
	const podGroups = "scheduling.volcano.sh/v1beta1"
	apply(t,
		"{apiVersion: ray.io/v1, kind: RayService, metadata: {name: tune, namespace: lab}, spec: {entrypoint: private-command}}",
		"{apiVersion: ray.io/v1, kind: RayService, metadata: {name: unrelated, namespace: lab}}",
		fmt.Sprintf(owned, "ray.io/v1", "RayCluster", "tune-abc", "ray.io/v1", "RayService", "tune"),
		fmt.Sprintf(owned, podGroups, "PodGroup", "a", "ray.io/v1", "RayCluster", "tune-abc"),
		fmt.Sprintf(owned, podGroups, "PodGroup", "b", "gone.example/v1", "Uninstalled", "x"),
		fmt.Sprintf(owned, podGroups, "PodGroup", "c", "v1", "Secret", "password"))
	reader := newUser(t, "vcdebug-reader")
	file := succeed(t, reader.Kubeconfig, "snapshot", "-")
	in, _, err := cluster.Parse("snapshot", []byte(file))
	must(t, err)
	if got := namesOf(in.Cluster, cluster.KindFor("ray.io/v1", "RayService")); !slices.Equal(got, []string{"lab/tune"}) {
		t.Errorf("RayServices = %q, want the top owner alone", got)
	}
	if strings.Contains(file, "private-command") {
		t.Error("the snapshot holds an owner's spec")
	}
	requests, err := cp.Requests(reader)
	must(t, err)
	if slices.ContainsFunc(requests, func(r controlplane.Request) bool { return strings.Contains(r.URI, "secrets") }) {
		t.Error("a Secret was asked for")
	}
}

func TestSnapshotHoldsNoSecrets(t *testing.T) {
	restore(t, cluster.New(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}))
	const spec = `{schedulerName: volcano, containers: [{name: c, image: i, command: [SECRET], args: [SECRET], env: [{name: A, value: SECRET}]}]}`
	const applied = `annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}`
	apply(t, stockScheduler.manifest(),
		stockScheduler.configuration("actions: allocate\nmetrics: {type: elasticsearch, elasticsearch.password: SECRET}"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: SECRET}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: p, "+applied+"}, spec: "+spec+"}",
		"{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j, "+applied+"}, spec: {tasks: [{name: t, replicas: 1, template: {spec: "+spec+"}}]}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: "+spec+"}}}")
	out := run(t, cp.Admin.Kubeconfig, "snapshot", "-")
	if strings.Contains(out.stdout, "SECRET") {
		t.Errorf("the snapshot holds a secret:\n%s", out.stdout)
	}
	wantText(t, out.stderr, "Wrote 1 node, 0 queues, 0 PodGroups and 1 pod")
	wantText(t, out.stdout, "elasticsearch.password: '***'")
}
