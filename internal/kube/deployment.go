package kube

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	semver "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/schedulerpod"
	"github.com/vcdebug/vcdebug/internal/version"
)

// ourLabel marks the pods of vcdebug-scheduler whatever their image is called.
const (
	ourLabel = "app.kubernetes.io/name"
	ourName  = "vcdebug-scheduler"
)

// Deployment is a Deployment or StatefulSet that runs Volcano's scheduler or
// vcdebug's.
type Deployment struct {
	cluster.Key
	// Version is the image's tag, if that tells one.
	Version string
	// Ours is set for vcdebug-scheduler, and Shadow if that only watches.
	Ours, Shadow bool

	wanted, ready int32
	selector      *metav1.LabelSelector
	container     *corev1.Container
	volumes       []corev1.Volume
	args          []string
}

// deploymentOf returns the scheduler that an untrimmed workload runs, or nil.
func deploymentOf(o cluster.Object) *Deployment {
	d := &Deployment{Key: cluster.KeyOf(o)}
	template := d.count(o)
	labelled := template.Labels[ourLabel] == ourName
	d.container = schedulerpod.Container(&template.Spec)
	if d.container == nil && (labelled || template.Labels["app"] == "volcano-scheduler") && len(template.Spec.Containers) > 0 {
		d.container = &template.Spec.Containers[0]
	}
	if d.container == nil {
		return nil
	}
	d.args = slices.Concat(d.container.Command, d.container.Args)
	d.volumes = template.Spec.Volumes
	d.Version = schedulerpod.Version(d.container.Image)
	d.Ours = labelled || strings.HasPrefix(path.Base(d.container.Image), "vcdebug") || strings.Contains(strings.Join(d.container.Command, " "), "vcdebug")
	d.Shadow = d.Ours && d.enabled("shadow")
	return d
}

// count takes the replicas of a Deployment or StatefulSet, and returns their template.
func (d *Deployment) count(o cluster.Object) *corev1.PodTemplateSpec {
	if set, ok := o.(*appsv1.StatefulSet); ok {
		d.wanted, d.ready, d.selector = ptr.Deref(set.Spec.Replicas, 1), set.Status.ReadyReplicas, set.Spec.Selector
		return &set.Spec.Template
	}
	deployment := o.(*appsv1.Deployment)
	d.wanted, d.ready, d.selector = ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status.ReadyReplicas, deployment.Spec.Selector
	return &deployment.Spec.Template
}

// flag returns the last value given to a flag that takes one.
func (d *Deployment) flag(name string) string {
	value := ""
	// A shell's script arrives as one argument.
	words := strings.Fields(strings.Join(d.args, " "))
	for i, word := range words {
		if given, found := strings.CutPrefix(word, "--"+name+"="); found {
			value = given
		} else if word == "--"+name && i+1 < len(words) {
			value = words[i+1]
		}
	}
	return strings.Trim(value, `"'`)
}

// enabled reports whether a boolean flag is on.
func (d *Deployment) enabled(name string) bool {
	on := false
	for word := range strings.FieldsSeq(strings.Join(d.args, " ")) {
		if word == "--"+name {
			on = true
		} else if given, found := strings.CutPrefix(word, "--"+name+"="); found {
			on, _ = strconv.ParseBool(given)
		}
	}
	return on
}

// mounted returns the ConfigMap and key that appear at a path in the container.
func (d *Deployment) mounted(file string) (configMap, key string, found bool) {
	file = path.Join("/", file)
	var mount *corev1.VolumeMount
	for i, m := range d.container.VolumeMounts {
		point := path.Clean(m.MountPath)
		if (file == point || strings.HasPrefix(file, point+"/")) && (mount == nil || len(point) > len(path.Clean(mount.MountPath))) {
			mount = &d.container.VolumeMounts[i]
		}
	}
	if mount == nil {
		return "", "", false
	}
	inside := strings.TrimPrefix(path.Join(mount.SubPath, strings.TrimPrefix(file, path.Clean(mount.MountPath))), "/")
	for _, source := range d.configMapsIn(mount.Name) {
		if len(source.Items) == 0 {
			configMap, key, found = source.Name, inside, true
		}
		for _, item := range source.Items {
			if path.Clean(item.Path) == inside {
				return source.Name, item.Key, true
			}
		}
	}
	return configMap, key, found
}

func (d *Deployment) configMapsIn(volume string) []corev1.ConfigMapProjection {
	var sources []corev1.ConfigMapProjection
	for _, v := range d.volumes {
		switch {
		case v.Name != volume:
		case v.ConfigMap != nil:
			sources = append(sources, corev1.ConfigMapProjection{LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items})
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

// down says how the scheduler is seen not to run, or "" if it runs.
func (d *Deployment) down(objects *cluster.Cluster) string {
	switch {
	case d.wanted == 0:
		return fmt.Sprintf("%s is scaled to 0", d.Key)
	case d.ready > 0:
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(d.selector)
	for pod := range objects.Pods().In(d.Namespace).All() {
		if err != nil || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "" {
				return fmt.Sprintf("%s has no ready pod (%s is in %s)", d.Key, pod.Name, waiting.Reason)
			}
		}
	}
	return fmt.Sprintf("%s has no ready pod", d.Key)
}

// caveats lists what about this scheduler could make it decide otherwise than
// a re-run.
func (d *Deployment) caveats() []string {
	var caveats []string
	modelled := semver.MustParseMajorMinor(version.Volcano)
	release, err := semver.ParseMajorMinor(d.Version)
	switch {
	case d.Ours:
	case err != nil:
		caveats = append(caveats, fmt.Sprintf("The scheduler's image does not tell its version; the re-run follows the rules of Volcano %s.", modelled))
	case !release.EqualTo(modelled):
		caveats = append(caveats, fmt.Sprintf("The cluster runs Volcano %s, which may decide otherwise: the re-run follows the rules of %s.", d.Version, modelled))
	}
	for _, name := range []string{"plugins-dir", "feature-gates", "scheduler-sharding-mode"} {
		if value := d.flag(name); value != "" && value != "none" {
			caveats = append(caveats, fmt.Sprintf("The scheduler runs with --%s=%s, which the re-run does not model.", name, value))
		}
	}
	if slices.ContainsFunc(d.container.Env, func(v corev1.EnvVar) bool { return v.Name == "MULTI_SCHEDULER_ENABLE" && v.Value == "true" }) {
		caveats = append(caveats, "The scheduler's replicas split the jobs and nodes between them, which the re-run does not model.")
	}
	return caveats
}
