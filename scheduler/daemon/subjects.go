package daemon

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
)

// subjects lists what is watched under any configuration. The Helm chart's
// role grants all of it but Deployments and batch Jobs.
func (o *Options) subjects() []live.Query {
	var subjects []live.Query
	for _, info := range cluster.KnownKinds() {
		subject := live.Query{Kind: info.Kind}
		switch info.Kind {
		case cluster.KindEvent:
			subject.Fields = "reason=FailedCreate" // These say why a gang lacks pods. Other events would change every input.
		case cluster.KindConfigMap:
			subject.Namespace, subject.Keep = o.namespace(), keepConfiguration
		}
		if !info.Need.AddOn() {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func keepConfiguration(o cluster.Object) cluster.Object {
	if _, found := o.(*corev1.ConfigMap).Data[cluster.ConfigKey]; !found {
		return nil
	}
	return cluster.Trim(o)
}

// configMapOf returns the ConfigMap that holds text, for a fix to patch.
func configMapOf(c *cluster.Cluster, text string) cluster.Key {
	for configMap := range c.ConfigMaps().All() {
		if configMap.Data[cluster.ConfigKey] == text {
			return cluster.KeyOf(configMap)
		}
	}
	return cluster.Key{}
}

// watchForPlugins follows what only some configurations read.
func (l *loop) watchForPlugins(ctx context.Context) error {
	config := l.config.parsed
	l.load.follow(ctx, config, l.shadow, l.api, &l.cache)
	if config.Plugin("arbiter") == nil || l.watchingArbiter {
		return nil
	}
	l.watchingArbiter = true
	return l.cache.Watch(ctx, l.api, live.Query{Kind: cluster.KindScore}, live.Query{Kind: cluster.KindIndicant})
}
