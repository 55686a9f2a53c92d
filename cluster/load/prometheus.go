package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Each query gives every node's ten-minute mean as a fraction, from
// node-exporter's series. They are the figures that Volcano asks for node by
// node, and likewise need the label instance to be the node's name.
var queries = map[corev1.ResourceName]string{
	corev1.ResourceCPU:    `avg_over_time(clamp_min(1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[5m])), 0)[10m:30s])`,
	corev1.ResourceMemory: `max by (instance) (avg_over_time((1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)[10m:30s]))`,
}

type prometheus struct {
	api  promv1.API
	name string
}

func parseAddress(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The address may hold a password, so it is not repeated.
		return nil, errors.New("metrics: address must be Prometheus's URL, such as http://prometheus.monitoring:9090")
	}
	return parsed, nil
}

func newPrometheus(configured, dialled *url.URL, transport http.RoundTripper) (Source, error) {
	client, err := promapi.NewClient(promapi.Config{Address: dialled.String(), Client: &http.Client{
		Transport: transport,
		// A redirect would carry the transport's credentials to another host.
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.URL.Host != dialled.Host || next.URL.Scheme != dialled.Scheme || len(earlier) > 3 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}})
	if err != nil {
		return nil, err
	}
	return prometheus{promv1.NewAPI(getOnly{client}), text.Server(configured.String())}, nil
}

// getOnly turns the client's POST into a GET, which is all that a read-only
// role may send through the API server's proxy.
type getOnly struct{ promapi.Client }

func (c getOnly) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	if err := request.ParseForm(); err != nil {
		return nil, nil, err
	}
	target := *request.URL
	target.RawQuery = request.Form.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	return c.Client.Do(ctx, get)
}

func dialPrometheus(config Config) (Source, error) {
	address, err := parseAddress(config.Address)
	if err != nil {
		return nil, err
	}
	// Polls are far apart, and a source has no Close.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: config.InsecureSkipVerify}}
	return newPrometheus(address, address, transport)
}

func proxyPrometheus(config Config, api *rest.Config, namespace string) (Source, error) {
	address, err := parseAddress(config.Address)
	if err != nil {
		return nil, err
	}
	service, namespace, found := serviceNamed(address.Hostname(), namespace)
	if !found {
		return nil, fmt.Errorf("metrics: %s is not a Service, so only the scheduler can reach it", text.Server(config.Address))
	}
	server, _, err := rest.DefaultServerUrlFor(api)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(api)
	if err != nil {
		return nil, err
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	// Cleaning the path first keeps any ".." in it below the proxy.
	prefix := (&url.URL{Path: "/"}).JoinPath(address.Path).Path
	name := address.Scheme + ":" + service + ":" + port
	proxy := server.JoinPath("api/v1/namespaces", namespace, "services", name, "proxy", prefix)
	return newPrometheus(address, proxy, namingRight{transport, namespace, name})
}

// namingRight says what a role must grant, since the name is more than the Service's.
type namingRight struct {
	http.RoundTripper
	namespace, name string
}

func (t namingRight) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	defer response.Body.Close()
	return nil, fmt.Errorf("forbidden; it takes the right to get services/proxy named %q in namespace %s", t.name, t.namespace)
}

// serviceNamed reads a host as a pod in the given namespace would resolve it.
func serviceNamed(host, own string) (service, namespace string, found bool) {
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	switch {
	case net.ParseIP(host) != nil, host == "localhost":
		return "", "", false
	case len(labels) == 1:
		return labels[0], own, own != ""
	}
	return labels[0], labels[1], len(labels) == 2 || labels[2] == "svc"
}

func (p prometheus) Measure(ctx context.Context, nodes cluster.Set[*corev1.Node]) ([]cluster.Object, error) {
	now := time.Now()
	byNode := make(map[string]*cluster.NodeMetrics, nodes.Len())
	for node := range nodes.All() {
		byNode[node.Name] = unmeasured(node, now)
	}
	var stranger model.LabelValue
	matched := nodes.Len() == 0
	for _, name := range measuredResources {
		samples, err := p.query(ctx, queries[name])
		if err != nil {
			return nil, fmt.Errorf("querying Prometheus at %s: %w", p.name, err)
		}
		for _, sample := range samples {
			instance := sample.Metric[model.InstanceLabel]
			if node := nodes.Get("", string(instance)); node != nil {
				setFraction(byNode[node.Name], node, name, float64(sample.Value))
				matched = true
			} else {
				stranger = instance
			}
		}
	}
	switch {
	case matched:
		return inOrder(nodes, byNode), nil
	case stranger != "":
		return nil, fmt.Errorf("no series at %s has a node's name as its instance label (one has %q); relabel node-exporter's", p.name, stranger)
	}
	return nil, fmt.Errorf("there are no series of node-exporter at %s", p.name)
}

func (p prometheus) query(ctx context.Context, query string) (model.Vector, error) {
	// Without a time the server's clock applies, whatever ours says.
	value, _, err := p.api.Query(ctx, query, time.Time{})
	if request, ok := errors.AsType[*url.Error](err); ok {
		return nil, request.Err // The rest is the whole address.
	} else if err != nil {
		return nil, err
	}
	samples, isVector := value.(model.Vector)
	if !isVector {
		return nil, errors.New("the answer is not a list of samples")
	}
	return samples, nil
}
