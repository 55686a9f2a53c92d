package livetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// restoreBusyNode makes the cluster one whose node "busy" only looks empty,
// and returns its configuration.
func restoreBusyNode(t *testing.T, measurements string) string {
	t.Helper()
	in, _, err := demo.Read("busy-node.yaml", measurements)
	must(t, err)
	restore(t, simulation.Reconcile(in).Cluster)
	return in.Setup.Config
}

// nodesChosen returns the nodes that a session gives pods to.
func nodesChosen(t *testing.T, in cluster.Input) string {
	t.Helper()
	s, err := scheduler.Prepare(in)
	must(t, err)
	var nodes []string
	for _, bind := range s.Run(scheduler.Options{}).Binds {
		nodes = append(nodes, bind.Node)
	}
	slices.Sort(nodes)
	return strings.Join(slices.Compact(nodes), " ")
}

func TestLoadAwarePlugins(t *testing.T) {
	then := "--now=" + demo.Now.Format(time.RFC3339)
	for _, measurements := range []string{"busy-node-arbiter.yaml", "busy-node-usage.yaml"} {
		t.Run(measurements, func(t *testing.T) {
			restoreBusyNode(t, measurements)
			apply(t, ourScheduler.manifest())
			in, origin := snapshot(t, newUser(t, "vcdebug-reader").Kubeconfig, "--rerun", then)
			if wantWarnings(t, origin); nodesChosen(t, in) != "quiet" {
				t.Errorf("pods go to %s", nodesChosen(t, in))
			}
		})
	}

	t.Run("stock Volcano does not ask metrics-server", func(t *testing.T) {
		restoreBusyNode(t, "busy-node-usage.yaml")
		apply(t, stockScheduler.manifest())
		in, origin := snapshot(t, cp.Admin.Kubeconfig, then)
		if wantWarnings(t, origin, "The usage plugin has no effect"); nodesChosen(t, in) != "busy quiet" {
			t.Errorf("pods go to %s", nodesChosen(t, in))
		}
	})

	t.Run("stock Volcano has no arbiter", func(t *testing.T) {
		restoreBusyNode(t, "busy-node-arbiter.yaml")
		apply(t, stockScheduler.manifest())
		_, origin := snapshot(t, cp.Admin.Kubeconfig)
		wantWarnings(t, origin, "Stock Volcano has no plugin arbiter")
	})

	t.Run("Prometheus", func(t *testing.T) {
		config := restoreBusyNode(t, "busy-node-usage.yaml") + "metrics: {type: prometheus, address: 'http://prometheus.monitoring:9090'}"
		apply(t, stockScheduler.manifest(), stockScheduler.configuration(config))
		in, origin := snapshot(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if !strings.HasPrefix(r.URL.Path, "/api/v1/namespaces/monitoring/services/http:prometheus:9090/proxy/") {
				apiServer.ServeHTTP(w, r)
				return
			}
			fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": [
				{"metric": {"instance": "busy"}, "value": [0, "0.05"]}, {"metric": {"instance": "quiet"}, "value": [0, "0.95"]}]}}`)
		}))
		// Prometheus contradicts metrics-server here, to show which was asked.
		if wantWarnings(t, origin); nodesChosen(t, in) != "busy" {
			t.Errorf("pods go to %s", nodesChosen(t, in))
		}

		_, origin = snapshot(t, newUser(t, "vcdebug-reader").Kubeconfig)
		if wantWarnings(t, origin, "The nodes' load could not be read"); !slices.Contains(origin.Unread, cluster.KindNodeMetrics) {
			t.Errorf("unread = %v", origin.Unread)
		}
		wantWarnings(t, origin, `get services/proxy named "http:prometheus:9090" in namespace monitoring`)
	})
}
