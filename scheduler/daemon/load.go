package daemon

import (
	"cmp"
	"context"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/cluster/load"
	"github.com/vcdebug/vcdebug/scheduler/config"
)

const (
	defaultLoadInterval = 30 * time.Second
	// firstLoadTimeout is how long sessions wait for the first measurement.
	firstLoadTimeout = 5 * time.Second
)

// A loadPoller keeps node load in the cache while the usage plugin is configured.
type loadPoller struct {
	config config.Metrics
	// stop is nil while nothing is polled.
	stop context.CancelFunc
}

func (p *loadPoller) follow(ctx context.Context, config *config.Config, shadow bool, api *rest.Config, m *live.Cache) {
	// Without a type Volcano measures nothing, so neither may its shadow.
	wanted := config.Plugin("usage") != nil && (config.Metrics.Type != "" || !shadow)
	if p.stop != nil {
		if wanted && p.config == config.Metrics {
			return
		}
		p.stop()
		p.stop = nil
	}
	if !wanted {
		m.Replace(cluster.KindNodeMetrics, nil)
		return
	}
	source, err := load.New(load.Config(config.Metrics), api)
	if err != nil {
		klog.ErrorS(err, "The usage plugin has no measurements")
		return
	}
	p.config = config.Metrics
	ctx, p.stop = context.WithCancel(ctx)
	first := make(chan struct{}, 1)
	go pollLoad(ctx, source, cmp.Or(config.Metrics.Interval, defaultLoadInterval), m, first)
	select {
	case <-first:
	case <-time.After(firstLoadTimeout):
	}
}

// pollLoad leaves the last measurements in place after a failure: the plugin
// judges their age, and says so in the trace.
func pollLoad(ctx context.Context, source load.Source, interval time.Duration, m *live.Cache, tried chan<- struct{}) {
	for {
		request, cancel := context.WithTimeout(ctx, max(interval, defaultLoadInterval))
		measured, err := source.Measure(request, m.Snapshot().Observed.Nodes())
		cancel()
		if err == nil {
			m.Replace(cluster.KindNodeMetrics, measured)
		} else if ctx.Err() == nil {
			klog.ErrorS(err, "Cannot read the nodes' load")
		}
		select {
		case tried <- struct{}{}:
		default:
		}
		if !pause(ctx, interval) {
			return
		}
	}
}
