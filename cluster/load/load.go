// Package load fetches the nodes' measured load for the usage plugin, from
// the system that the scheduler configuration's metrics section names.
package load

import (
	"context"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
)

// The values of Config.Type. Volcano has all but the first.
const (
	MetricsServer = "metrics-server"
	Prometheus    = "prometheus"
	Adapter       = "prometheus_adaptor"
)

// Config is the metrics section. A config.Metrics converts to it.
type Config struct {
	// An empty Type means MetricsServer.
	Type, Address      string
	Interval           time.Duration
	InsecureSkipVerify bool
}

// Source measures nodes.
type Source interface {
	// Measure returns the load of the given nodes, in their order and ready
	// for a cluster to hold. Nodes that were not measured are left out, except
	// that Prometheus gives them an empty Usage: Volcano takes them for idle.
	Measure(ctx context.Context, nodes cluster.Set[*corev1.Node]) ([]cluster.Object, error)
}

// New returns the source for a scheduler, which dials the configured address.
func New(config Config, api *rest.Config) (Source, error) {
	if config.Type == Prometheus {
		return dialPrometheus(config)
	}
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(api))
	switch config.Type {
	case "", MetricsServer:
		return metricsServer{client}, err
	case Adapter:
		return adapter{client}, err
	}
	return nil, fmt.Errorf("metrics: load cannot be read from %q; type may be %s, %s or %s", config.Type, MetricsServer, Prometheus, Adapter)
}

// NewOutside returns the source for a program outside the cluster, where the
// configured address means something else or nothing. It talks to the API
// server alone, whose proxy reaches a Prometheus that is named as a Service.
// A bare Service name is looked up in the scheduler's namespace.
func NewOutside(config Config, api *rest.Config, schedulerNamespace string) (Source, error) {
	if config.Type == Prometheus {
		return proxyPrometheus(config, api, schedulerNamespace)
	}
	return New(config, api)
}

// averagingWindow is what Volcano's usage plugin averages over.
const averagingWindow = 10 * time.Minute

var measuredResources = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

func unmeasured(node *corev1.Node, at time.Time) *cluster.NodeMetrics {
	return &cluster.NodeMetrics{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name},
		// A trace keeps whole seconds, and a replay must see the same age.
		Timestamp: metav1.NewTime(at.Truncate(time.Second)),
		Window:    metav1.Duration{Duration: averagingWindow},
	}
}

// setFraction records that a fraction of the node's capacity is in use, unless
// it is no plausible number.
func setFraction(metrics *cluster.NodeMetrics, node *corev1.Node, name corev1.ResourceName, fraction float64) {
	capacity, listed := node.Status.Capacity[name]
	if !listed {
		capacity = node.Status.Allocatable[name]
	}
	scale, perUnit := resource.Scale(0), 1.0
	if name == corev1.ResourceCPU {
		scale, perUnit = resource.Nano, 1e9
	}
	amount := math.Round(max(fraction, 0) * capacity.AsFloat64Slow() * perUnit)
	if math.IsNaN(amount) || amount >= math.MaxInt64 {
		return
	}
	if metrics.Usage == nil {
		metrics.Usage = corev1.ResourceList{}
	}
	metrics.Usage[name] = *resource.NewScaledQuantity(int64(amount), scale)
}
