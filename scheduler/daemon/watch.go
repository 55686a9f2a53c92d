package daemon

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/cluster/load"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/config"
)

// firstOperatorsTimeout is how long sessions wait for operators' workloads, which only answers need.
const firstOperatorsTimeout = 2 * time.Second

// watch follows the cluster until ctx ends, and returns once sessions can begin.
func (l *loop) watch(ctx context.Context) error {
	tried, err := l.cache.WatchOperators(ctx, l.api)
	if err != nil {
		return err
	}
	late := time.After(firstOperatorsTimeout)
	if err := l.cache.Watch(ctx, l.api, l.queries()...); err != nil {
		return err
	}
	select {
	case <-tried:
	case <-late:
	}
	return nil
}

// queries lists what is watched under any configuration. The Helm chart's
// role grants all of it but Deployments, batch Jobs, LimitRanges and RuntimeClasses.
func (o *Options) queries() []live.Query {
	var queries []live.Query
	for _, info := range cluster.KnownKinds() {
		query := live.Query{Kind: info.Kind}
		switch info.Kind {
		case cluster.KindEvent:
			query = eventsForAnswers()
		case cluster.KindConfigMap:
			query.Namespace, query.Keep = o.namespace(), keepConfiguration
		}
		if !info.Need.AddOn() {
			queries = append(queries, query)
		}
	}
	return queries
}

// eventsForAnswers asks for the events that a re-run reads, less those that come for as
// long as a pod waits or runs. They would change every input, and a condition says the same.
func eventsForAnswers() live.Query {
	query := live.QueryFor(cluster.KindEvent)
	keep := query.Keep
	query.Fields += ",reason!=FailedScheduling,reason!=PodGroupPending,reason!=Unhealthy"
	query.Keep = func(o cluster.Object) cluster.Object {
		// The Normal one gives Volcano's vote at enqueue, which no condition has.
		if event := o.(*corev1.Event); event.Reason == "Unschedulable" && event.Type == corev1.EventTypeWarning {
			return nil
		}
		return keep(o)
	}
	return query
}

func keepConfiguration(o cluster.Object) cluster.Object {
	if _, found := o.(*corev1.ConfigMap).Data[cluster.ConfigKey]; !found {
		return nil
	}
	return cluster.Trim(o)
}

// configMapOf returns the ConfigMap that holds text, for a fix to patch. Of several
// copies, only the one of the usual name is taken to be mounted.
func configMapOf(c *cluster.Cluster, text string) cluster.Key {
	copies := lists.Filter(slices.Collect(c.ConfigMaps().All()), func(o *corev1.ConfigMap) bool { return o.Data[cluster.ConfigKey] == text })
	if len(copies) > 1 {
		copies = lists.Filter(copies, func(o *corev1.ConfigMap) bool { return o.Name == cluster.UsualConfigMap })
	}
	if len(copies) == 0 {
		return cluster.Key{}
	}
	return cluster.KeyOf(copies[0])
}

// watchForPlugins follows what only some configurations read.
func (l *loop) watchForPlugins(ctx context.Context) error {
	config := l.config.parsed
	l.load.follow(ctx, config, l.shadow, l.api, &l.cache)
	if !config.Reads(cluster.KindScore) || l.watchingArbiter {
		return nil
	}
	l.watchingArbiter = true
	return l.cache.Watch(ctx, l.api, live.Query{Kind: cluster.KindScore}, live.Query{Kind: cluster.KindIndicant})
}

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

func (p *loadPoller) follow(ctx context.Context, config *config.Config, shadow bool, api *rest.Config, cache *live.Cache) {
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
		cache.Replace(cluster.KindNodeMetrics, nil)
		return
	}
	source, err := load.New(load.Config(config.Metrics), api)
	if err != nil {
		klog.ErrorS(err, "The usage plugin has no measurements")
		return
	}
	p.config = config.Metrics
	ctx, p.stop = context.WithCancel(ctx)
	interval := cmp.Or(config.Metrics.Interval, defaultLoadInterval)
	first, tried := context.WithTimeout(ctx, firstLoadTimeout)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		measureLoad(ctx, source, max(interval, defaultLoadInterval), cache)
		tried()
	}, interval)
	<-first.Done()
}

// measureLoad leaves the last measurements in place after a failure: the plugin
// judges their age, and says so in the trace.
func measureLoad(ctx context.Context, source load.Source, timeout time.Duration, cache *live.Cache) {
	request, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	measured, err := source.Measure(request, cache.Snapshot().Observed.Nodes())
	if err == nil {
		cache.Replace(cluster.KindNodeMetrics, measured)
	} else if ctx.Err() == nil {
		klog.ErrorS(err, "Cannot read the nodes' load")
	}
}

// reportedVolumes stands in for VolumeAttachments under a role that may not
// list them, as in Volcano's older charts. A node's status names the same volumes.
type reportedVolumes struct {
	// nodes is nil until it is needed.
	nodes *live.Cache
	// completed is base with the attachments that reports show.
	base, reports, completed *cluster.Cluster
}

func lacksAttachments(s live.Snapshot) bool {
	return slices.Contains(s.Unread, cluster.KindAttachment)
}

func (l *loop) watchReportedVolumes(ctx context.Context) error {
	if l.reported.nodes != nil || !lacksAttachments(l.cache.Snapshot()) {
		return nil
	}
	l.reported.nodes = new(live.Cache)
	return l.reported.nodes.Watch(ctx, l.api, live.Query{Kind: cluster.KindNode, Keep: func(o cluster.Object) cluster.Object {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: o.GetName()},
			Status:     corev1.NodeStatus{VolumesAttached: o.(*corev1.Node).Status.VolumesAttached},
		}
	}})
}

// complete returns the cluster that a session must see.
func (r *reportedVolumes) complete(s live.Snapshot) *cluster.Cluster {
	if r.nodes == nil || !lacksAttachments(s) {
		return s.Assumed
	}
	if reports := r.nodes.Snapshot().Observed; s.Assumed != r.base || reports != r.reports {
		r.base, r.reports = s.Assumed, reports
		r.completed = s.Assumed.Apply(cluster.Delta{Put: r.attachments()})
	}
	return r.completed
}

func (r *reportedVolumes) attachments() (all []cluster.Object) {
	volumes := map[corev1.UniqueVolumeName]*corev1.PersistentVolume{}
	for volume := range r.base.Volumes().All() {
		if csi := volume.Spec.CSI; csi != nil {
			volumes[corev1.UniqueVolumeName("kubernetes.io/csi/"+csi.Driver+"^"+csi.VolumeHandle)] = volume
		}
	}
	for node := range r.reports.Nodes().All() {
		for _, attached := range node.Status.VolumesAttached {
			volume := volumes[attached.Name]
			if volume == nil {
				continue
			}
			all = append(all, &storagev1.VolumeAttachment{
				ObjectMeta: metav1.ObjectMeta{Name: volume.Name + ".reported-by." + node.Name},
				Spec: storagev1.VolumeAttachmentSpec{
					Attacher: volume.Spec.CSI.Driver, NodeName: node.Name,
					Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume.Name},
				},
			})
		}
	}
	return all
}
