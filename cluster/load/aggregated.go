package load

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

// listItems reads an API that an add-on serves through the API server.
func listItems[T any](ctx context.Context, api *rest.RESTClient, path string) ([]T, error) {
	result := api.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	var list struct {
		Items []T `json:"items"`
	}
	err := intake.JSON(body, &list)
	return list.Items, err
}

// inOrder returns the measurements of the given nodes.
func inOrder(nodes cluster.Set[*corev1.Node], byNode map[string]*cluster.NodeMetrics) (measured []cluster.Object) {
	for node := range nodes.All() {
		if metrics := byNode[node.Name]; metrics != nil {
			measured = append(measured, metrics)
		}
	}
	return measured
}

type metricsServer struct{ api *rest.RESTClient }

func (s metricsServer) Measure(ctx context.Context, nodes cluster.Set[*corev1.Node]) ([]cluster.Object, error) {
	info, _ := cluster.KindNodeMetrics.Info()
	items, err := listItems[cluster.NodeMetrics](ctx, s.api, "/apis/"+info.APIVersion+"/"+info.Resource)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("metrics-server is not installed: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("metrics-server: %w", err)
	}
	byNode := make(map[string]*cluster.NodeMetrics, len(items))
	for i := range items {
		byNode[items[i].Name] = cluster.Trim(&items[i]).(*cluster.NodeMetrics)
	}
	return inOrder(nodes, byNode), nil
}

// adapter reads the two fractions that Volcano's users have the Prometheus
// adapter serve as custom metrics.
type adapter struct{ api *rest.RESTClient }

var adapterMetrics = map[corev1.ResourceName]string{
	corev1.ResourceCPU:    "node_cpu_usage_avg",
	corev1.ResourceMemory: "node_memory_usage_avg",
}

// customMetric holds what both versions of the custom metrics API agree on.
type customMetric struct {
	DescribedObject corev1.ObjectReference `json:"describedObject"`
	Timestamp       metav1.Time            `json:"timestamp"`
	Value           resource.Quantity      `json:"value"`
}

func (a adapter) Measure(ctx context.Context, nodes cluster.Set[*corev1.Node]) ([]cluster.Object, error) {
	byNode := map[string]*cluster.NodeMetrics{}
	for _, name := range measuredResources {
		values, err := a.list(ctx, adapterMetrics[name])
		if err != nil {
			return nil, fmt.Errorf("the custom metric %s: %w", adapterMetrics[name], err)
		}
		for _, value := range values {
			node := nodes.Get("", value.DescribedObject.Name)
			if node == nil {
				continue
			}
			if byNode[node.Name] == nil {
				byNode[node.Name] = unmeasured(node, value.Timestamp.Time)
			}
			setFraction(byNode[node.Name], node, name, value.Value.AsFloat64Slow())
		}
	}
	return inOrder(nodes, byNode), nil
}

func (a adapter) list(ctx context.Context, metric string) (values []customMetric, err error) {
	for _, version := range [...]string{"v1beta2", "v1beta1"} {
		values, err = listItems[customMetric](ctx, a.api, "/apis/custom.metrics.k8s.io/"+version+"/nodes/*/"+metric)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return values, err
}
