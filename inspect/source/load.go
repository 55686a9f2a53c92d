package source

import (
	"context"
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/load"
)

// loadTimeout keeps a monitoring system that hangs from holding up an answer.
const loadTimeout = 20 * time.Second

// A measurement is what the usage plugin is given of the nodes' load.
type measurement struct {
	nodes []cluster.Object
	// unread is set if the scheduler may have measurements that the re-run lacks.
	unread bool
	// caveat says why there are no nodes although the plugin is configured.
	caveat string
}

// measure reads the nodes' load as the scheduler would, if its configuration uses it.
func (s *snapshotter) measure(ctx context.Context, objects *cluster.Cluster) (m measurement) {
	parsed := s.config.parsed()
	if !parsed.Reads(cluster.KindNodeMetrics) {
		return m
	}
	if system := parsed.Metrics.Type; (system == "" || system == load.MetricsServer) && s.config.runsOnVolcano(s.scheduler) {
		m.caveat = "The usage plugin has no effect: the configuration sets no metrics type that Volcano has, so it measures nothing."
		return m
	}
	namespace := usualNamespaces[0]
	if s.scheduler != nil {
		namespace = s.scheduler.Namespace
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	source, err := load.NewOutside(load.Config(parsed.Metrics), s.client.Config(), namespace)
	if err == nil {
		m.nodes, err = source.Measure(ctx, objects.Nodes())
	}
	if err != nil {
		m.unread, m.caveat = true, fmt.Sprintf("The nodes' load could not be read, so the usage plugin passes every node in the re-run: %v.", err)
	}
	return m
}
