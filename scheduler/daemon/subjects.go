package daemon

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live/mirror"
)

// subjects lists what is watched under any configuration. The Helm chart's
// role grants all of it but Deployments and batch Jobs.
func (o *Options) subjects() []mirror.Subject {
	needs := map[cluster.Need]mirror.Need{
		cluster.ForSessions: mirror.Required, cluster.ForAccuracy: mirror.Wanted, cluster.ForAnswers: mirror.Optional,
	}
	var subjects []mirror.Subject
	for _, info := range cluster.KnownKinds() {
		subject := mirror.Subject{Kind: info.Kind, Need: needs[info.Need]}
		switch info.Kind {
		case cluster.KindEvent:
			subject.Fields = "reason=FailedCreate" // These say why a gang lacks pods. Other events would change every input.
		case cluster.KindConfigMap:
			subject.Namespace, subject.Keep = o.namespace(), holdsConfiguration
		}
		if !info.Need.AddOn() {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func holdsConfiguration(o cluster.Object) bool {
	_, found := o.(*corev1.ConfigMap).Data[cluster.ConfigKey]
	return found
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
	l.load.follow(ctx, config, l.shadow, l.api, &l.mirror)
	if config.Plugin("arbiter") == nil || l.watchingArbiter {
		return nil
	}
	l.watchingArbiter = true
	return l.mirror.Watch(ctx, l.api,
		mirror.Subject{Kind: cluster.KindScore, Need: mirror.Wanted}, mirror.Subject{Kind: cluster.KindIndicant, Need: mirror.Wanted})
}
