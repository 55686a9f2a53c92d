package cluster

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mount is a key of a ConfigMap that appears as a file in the container.
type Mount struct {
	ConfigMap, Key string
	// Frozen is set for a subPath, which keeps the content that it had when
	// the container started.
	Frozen bool
}

// ConfigMount returns where the configuration comes from, if that is a ConfigMap.
func (p *Program) ConfigMount() (Mount, bool) {
	file := path.Join("/", p.ConfigFile)
	var mount *corev1.VolumeMount
	for i, m := range p.container.VolumeMounts {
		point := path.Clean(m.MountPath)
		holds := file == point || strings.HasPrefix(file, point+"/")
		if holds && (mount == nil || len(point) > len(path.Clean(mount.MountPath))) {
			mount = &p.container.VolumeMounts[i]
		}
	}
	if mount == nil {
		return Mount{}, false
	}
	inside := strings.TrimPrefix(path.Join(mount.SubPath, strings.TrimPrefix(file, path.Clean(mount.MountPath))), "/")
	var found Mount
	for _, source := range p.configMapsIn(mount.Name) {
		if len(source.Items) == 0 {
			found = Mount{source.Name, inside, mount.SubPath != ""}
		}
		for _, item := range source.Items {
			if path.Clean(item.Path) == inside {
				return Mount{source.Name, item.Key, mount.SubPath != ""}, true
			}
		}
	}
	return found, found != Mount{}
}

// hasVolumeOf reports whether a volume of the pod holds the named ConfigMap.
func (p *Program) hasVolumeOf(configMap string) bool {
	for _, volume := range p.volumes {
		for _, source := range p.configMapsIn(volume.Name) {
			if source.Name == configMap {
				return true
			}
		}
	}
	return false
}

func (p *Program) configMapsIn(volume string) []corev1.ConfigMapProjection {
	var sources []corev1.ConfigMapProjection
	for _, v := range p.volumes {
		switch {
		case v.Name != volume:
		case v.ConfigMap != nil:
			sources = append(sources, corev1.ConfigMapProjection{
				LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items,
			})
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if source.ConfigMap != nil {
					sources = append(sources, *source.ConfigMap)
				}
			}
		}
	}
	return sources
}

// UsualConfigMap is the name that Volcano's installers give the configuration.
const UsualConfigMap = "volcano-scheduler-configmap"

// ConfigKeyIn returns the key of a ConfigMap that holds the configuration when
// no scheduler says which: the usual one, or else the only *.conf.
func ConfigKeyIn(data map[string]string) string {
	if _, found := data[ConfigKey]; found {
		return ConfigKey
	}
	var keys []string
	for key := range data {
		if strings.HasSuffix(key, ".conf") {
			keys = append(keys, key)
		}
	}
	if len(keys) == 1 {
		return keys[0]
	}
	return ConfigKey
}
