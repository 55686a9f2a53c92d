package load_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/load"
	"github.com/vcdebug/vcdebug/internal/lists"
)

func threeNodes() cluster.Set[*corev1.Node] {
	var nodes []cluster.Object
	for _, name := range []string{"busy", "dark", "quiet"} {
		nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
			Capacity: corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("8Gi")},
		}})
	}
	return cluster.New(nodes...).Nodes()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func expectLoad(t *testing.T, source load.Source, want ...string) []*cluster.NodeMetrics {
	t.Helper()
	objects, err := source.Measure(t.Context(), threeNodes())
	if err != nil {
		t.Fatal(err)
	}
	measured := lists.Map(objects, func(o cluster.Object) *cluster.NodeMetrics { return o.(*cluster.NodeMetrics) })
	var got []string
	for _, m := range measured {
		got = append(got, m.Name+": "+cluster.ResourcesOf(m.Usage).String())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("load (-want +got):\n%s", diff)
	}
	return measured
}

func must(source load.Source, err error) load.Source {
	if err != nil {
		panic(err)
	}
	return source
}

func TestMetricsServer(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/metrics.k8s.io/v1beta1/nodes" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"items": [
			{"metadata": {"name": "quiet", "labels": {"a": "b"}}, "timestamp": "2026-01-02T03:04:05Z", "window": "20s", "usage": {"cpu": "250000000n", "memory": "1048576Ki"}},
			{"metadata": {"name": "gone"}, "usage": {"cpu": "1"}},
			{"metadata": {"name": "busy"}, "usage": {"cpu": "3", "memory": "6Gi"}}]}`)
	})
	measured := expectLoad(t, must(load.New(load.Config{}, &rest.Config{Host: api})), "busy: 3 cpu, 6Gi memory", "quiet: 250m cpu, 1Gi memory")
	if quiet := measured[1]; quiet.Labels != nil || !quiet.Timestamp.Time.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
		t.Errorf("want the server's time and no labels, got %+v", quiet)
	}
}

func TestAdapterInEitherVersion(t *testing.T) {
	for _, version := range []string{"v1beta1", "v1beta2"} {
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			metric, _ := strings.CutPrefix(r.URL.Path, "/apis/custom.metrics.k8s.io/"+version+"/nodes/*/")
			value, known := map[string]string{"node_cpu_usage_avg": "750m", "node_memory_usage_avg": "250m"}[metric]
			if !known {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintf(w, `{"items": [{"describedObject": {"name": "busy"}, "value": %q}, {"describedObject": {"name": "gone"}, "value": "1"}]}`, value)
		})
		expectLoad(t, must(load.New(load.Config{Type: load.Adapter}, &rest.Config{Host: api})), "busy: 3 cpu, 2Gi memory")
	}
}

func vector(instancesAndValues ...string) string {
	var samples []string
	for i := 0; i < len(instancesAndValues); i += 2 {
		samples = append(samples, fmt.Sprintf(`{"metric": {"instance": %q}, "value": [1, %q]}`, instancesAndValues[i], instancesAndValues[i+1]))
	}
	return `{"status": "success", "data": {"resultType": "vector", "result": [` + strings.Join(samples, ",") + `]}}`
}

func prometheusAt(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query().Get("query"); {
		case r.URL.Path != path+"/api/v1/query" || r.Method != http.MethodGet:
			http.NotFound(w, r)
		case strings.Contains(query, "node_cpu_seconds_total"):
			fmt.Fprint(w, vector("busy", "0.875", "quiet", "0.125", "dark", "NaN", "elsewhere:9100", "1"))
		default:
			fmt.Fprint(w, vector("busy", "0.5", "quiet", "-0.01", "dark", "+Inf"))
		}
	}
}

var prometheusLoad = []string{"busy: 3.5 cpu, 4Gi memory", "dark: nothing", "quiet: 500m cpu, 0 memory"}

func TestPrometheus(t *testing.T) {
	before := time.Now().Truncate(time.Second)
	config := load.Config{Type: load.Prometheus, Address: serve(t, prometheusAt("/prefix")) + "/prefix"}
	for _, m := range expectLoad(t, must(load.New(config, nil)), prometheusLoad...) {
		if m.Timestamp.Time.Before(before) || m.Timestamp.Nanosecond() != 0 {
			t.Errorf("%s was measured at %v; want a whole second since %v", m.Name, m.Timestamp, before)
		}
	}
}

func TestPrometheusCertificateIsCheckedUnlessWaived(t *testing.T) {
	server := httptest.NewTLSServer(prometheusAt(""))
	defer server.Close()
	config := load.Config{Type: load.Prometheus, Address: server.URL}
	if _, err := must(load.New(config, nil)).Measure(t.Context(), threeNodes()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v, want a complaint about the certificate", err)
	}
	config.InsecureSkipVerify = true
	expectLoad(t, must(load.New(config, nil)), prometheusLoad...)
}

func TestOutsideGoesThroughTheServiceProxy(t *testing.T) {
	for address, path := range map[string]string{
		"http://prom:9090":                          "volcano-system/services/http:prom:9090/proxy",
		"http://prom.mon":                           "mon/services/http:prom:80/proxy",
		"https://prom.mon.svc.cluster.local./graph": "mon/services/https:prom:443/proxy/graph",
		"http://prom.mon.svc:9090/../../../secrets": "mon/services/http:prom:9090/proxy/secrets",
	} {
		api := &rest.Config{Host: serve(t, prometheusAt("/api/v1/namespaces/"+path))}
		expectLoad(t, must(load.NewOutside(load.Config{Type: load.Prometheus, Address: address}, api, "volcano-system")), prometheusLoad...)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	var visited atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { visited.Store(true) })
	api := &rest.Config{BearerToken: "token", Host: serve(t, http.RedirectHandler(other, http.StatusFound).ServeHTTP)}
	source := must(load.NewOutside(load.Config{Type: load.Prometheus, Address: "http://prom.mon"}, api, ""))
	if _, err := source.Measure(t.Context(), threeNodes()); err == nil || visited.Load() {
		t.Errorf("got error %v, redirect followed: %t", err, visited.Load())
	}
}

func TestAFailedQueryNamesOnlyTheHost(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	address := strings.Replace(server, "://", "://hunter2@", 1) + "/hunter2?key=hunter2"
	source := must(load.New(load.Config{Type: load.Prometheus, Address: address}, nil))
	_, err := source.Measure(t.Context(), threeNodes())
	if err == nil || !strings.Contains(err.Error(), server) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want the host and no credential", err)
	}
}

func TestBadConfigurations(t *testing.T) {
	api := &rest.Config{Host: serve(t, http.NotFound)}
	for _, c := range []struct{ kind, address, want string }{
		{"elasticsearch", "", `cannot be read from "elasticsearch"`},
		{load.Prometheus, "", "must be Prometheus's URL"},
		{load.Prometheus, "me:hunter2@prom:9090", "must be Prometheus's URL"},
		{load.Prometheus, "http://me:hunter2@127.0.0.1:9090", "not a Service"},
		{load.Prometheus, "http://hunter2@127.0.0.1:9090/hunter2?key=hunter2", "not a Service"},
		{load.Prometheus, "http://prom.corp.invalid", "not a Service"},
	} {
		_, err := load.NewOutside(load.Config{Type: c.kind, Address: c.address}, api, "volcano-system")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s at %q: got %v, want %q and no password", c.kind, c.address, err, c.want)
		}
	}
}

func TestBadAnswers(t *testing.T) {
	for _, c := range []struct {
		kind   string
		status int
		body   string
		want   string
	}{
		{load.MetricsServer, 404, "", "metrics-server is not installed"},
		{load.MetricsServer, 200, "<html>", "metrics-server: invalid character"},
		{load.Adapter, 404, "", "the custom metric node_cpu_usage_avg"},
		{load.Prometheus, 422, `{"status": "error", "errorType": "execution", "error": "too many samples"}`, "too many samples"},
		{load.Prometheus, 200, `{"status": "success", "data": {"resultType": "scalar", "result": [1, "1"]}}`, "not a list of samples"},
		{load.Prometheus, 200, vector(), "no series of node-exporter"},
		{load.Prometheus, 200, vector("busy:9100", "1"), `one has "busy:9100"`},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		source := must(load.New(load.Config{Type: c.kind, Address: address}, &rest.Config{Host: address}))
		if _, err := source.Measure(t.Context(), threeNodes()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s answering %q: got %v, want %q", c.kind, c.body, err, c.want)
		}
	}
}
