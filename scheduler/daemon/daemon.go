// Package daemon runs sessions against an API server, as the cluster's
// scheduler or as its shadow, and records them.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/scheduler/daemon/metrics"
	"github.com/vcdebug/vcdebug/scheduler/daemon/status"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// A daemon is what lasts for the whole process, leading or not.
type daemon struct {
	*Options
	explain status.Explainer
	api     *rest.Config
	host    string
	config  *configuration
	feed    remote.Feed
	meter   *metrics.Metrics
	// starting is set from taking the lead, or losing sight of the cluster, until a session has run.
	starting atomic.Bool
}

// Run schedules until ctx ends, then finishes the binds in flight. It fails
// if the lease is lost.
func Run(ctx context.Context, o *Options, explain status.Explainer) error {
	d := &daemon{Options: o, explain: explain, meter: metrics.New(o.shadow)}
	if err := d.setUp(ctx); err != nil {
		return err
	}
	klog.InfoS("Starting", "version", version.String(), "decidesAs", "Volcano "+version.Volcano, "shadow", o.shadow, "trace", o.traceDir)
	// The endpoints outlast ctx, for as long as binds are in flight.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	if err := d.listen(serving); err != nil {
		return err
	}
	if o.elects() {
		return d.campaign(ctx)
	}
	return d.lead(ctx, context.WithoutCancel(ctx), d.api)
}

func (d *daemon) setUp(ctx context.Context) (err error) {
	if err := d.validate(); err != nil {
		return err
	}
	var dropped []string
	if d.setup.NodeSelector, dropped = cluster.SplitNodeSelector(d.setup.NodeSelector); len(dropped) > 0 {
		klog.Warningf("--node-selector takes KEY:VALUE; as in Volcano, these are ignored: %q", dropped)
	}
	if d.config, err = loadConfiguration(ctx, d.Options); err != nil {
		return err
	}
	if d.api, err = d.connect(); err != nil {
		return fmt.Errorf("finding the API server: %w", err)
	}
	if d.host, err = os.Hostname(); err != nil {
		return err
	}
	d.starting.Store(!d.elects())
	d.feed.Update(func(s *remote.Status) {
		// The plugin reads the leading pod's name from the lease, as with Volcano.
		run := string(uuid.NewUUID())
		*s = remote.Status{Identity: d.host + "_" + run, Version: version.String(), Shadow: d.shadow, Log: run}
	})
	d.meter.Gauge("vcdebug_active", "1 while this replica runs sessions.", func() int {
		return lists.OneIf(d.feed.Status().Active && !d.starting.Load())
	})
	return nil
}

// connect never falls back on $KUBECONFIG or the home folder: a scheduler
// must not start on whichever cluster a shell happens to point at.
func (o *Options) connect() (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	if o.kubeconfig != "" || o.master != "" {
		config, err = clientcmd.BuildConfigFromFlags(o.master, o.kubeconfig)
	}
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("not in a pod; pass --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = o.qps, o.burst
	config.UserAgent = "vcdebug-scheduler/" + version.String()
	config.ContentType = runtime.ContentTypeProtobuf
	// As in kube-scheduler: within a cluster, gzip costs the API server more time than it saves.
	config.DisableCompression = true
	return config, nil
}

// readOnly returns a copy of config that cannot send a write, whatever its
// rights.
func readOnly(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return getOnly{next} })
	return config
}

type getOnly struct{ next http.RoundTripper }

func (t getOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, errors.New("this client only reads")
	}
	return t.next.RoundTrip(request)
}

func (t getOnly) WrappedRoundTripper() http.RoundTripper { return t.next }
