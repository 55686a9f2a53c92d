package live

import (
	"context"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/load"
	"github.com/vcdebug/vcdebug/scheduler"
)

// loadTimeout keeps a monitoring system that hangs from holding up an answer.
const loadTimeout = 20 * time.Second

// Load is what the usage plugin is given of the nodes' load.
type Load struct {
	Nodes []cluster.Object
	// Unread is set if the scheduler may have measurements that the re-run lacks.
	Unread bool
	// Caveat says why Nodes is empty although the plugin is configured.
	Caveat string
}

// Load measures the nodes as the scheduler would, if its configuration uses
// their load. The scheduler may be nil.
func (c *Client) Load(ctx context.Context, d *Deployment, config Configuration, objects *cluster.Cluster) Load {
	parsed, err := scheduler.ParseConfig(cluster.Setup{Config: config.Text})
	if err != nil || parsed.Plugin("usage") == nil {
		return Load{}
	}
	system := parsed.Metrics.Type
	if (system == "" || system == load.MetricsServer) && config.runsOnVolcano(d) {
		return Load{Caveat: "The usage plugin has no effect: the configuration sets no metrics type that Volcano has, so it measures nothing."}
	}
	namespace := usualNamespaces[0]
	if d != nil {
		namespace = d.Namespace
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	var measured []*cluster.NodeMetrics
	source, err := load.NewOutside(load.Config(parsed.Metrics), c.config, namespace)
	if err == nil {
		measured, err = source.Measure(ctx, objects.Nodes())
	}
	if err != nil {
		return Load{Unread: true, Caveat: fmt.Sprintf("The nodes' load could not be read, so the usage plugin passes every node in the re-run: %v.", err)}
	}
	var load Load
	for _, node := range measured {
		load.Nodes = append(load.Nodes, node)
	}
	return load
}
