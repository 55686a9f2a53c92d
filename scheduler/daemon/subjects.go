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
	var subjects []mirror.Subject
	add := func(need mirror.Need, kinds ...cluster.Kind) {
		for _, kind := range kinds {
			subjects = append(subjects, mirror.Subject{Kind: kind, Need: need})
		}
	}
	add(mirror.Required,
		cluster.KindNode, cluster.KindPod, cluster.KindPodGroup, cluster.KindQueue, cluster.KindNamespace,
		cluster.KindPriorityClass, cluster.KindResourceQuota, cluster.KindDisruptionBudget,
		cluster.KindVolume, cluster.KindClaim, cluster.KindStorageClass, cluster.KindCSINode,
		// Default topology spreading selects pods as these do.
		cluster.KindService, cluster.KindReplicationController, cluster.KindReplicaSet, cluster.KindStatefulSet)
	add(mirror.Wanted, cluster.KindAttachment) // See reportedVolumes.
	add(mirror.Optional, cluster.KindVolcanoJob, cluster.KindDeployment, cluster.KindBatchJob)
	return append(subjects,
		// These say why a gang lacks pods. Other events would change every input.
		mirror.Subject{Kind: cluster.KindEvent, Need: mirror.Optional, Fields: "reason=FailedCreate"},
		mirror.Subject{Kind: cluster.KindConfigMap, Need: mirror.Optional, Namespace: o.namespace(), Keep: holdsConfiguration})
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
