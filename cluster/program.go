package cluster

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// ourName is the name of vcdebug's scheduler. As the value of ourLabel it marks
// its pods whatever their image is called.
const (
	ourName  = "vcdebug-scheduler"
	ourLabel = "app.kubernetes.io/name"
)

// Program is Volcano's scheduler or vcdebug's, as a pod runs it.
type Program struct {
	CommandLine
	// Ours is set for vcdebug-scheduler, and Shadow if that only watches.
	Ours, Shadow bool

	words     []string
	container *corev1.Container
	volumes   []corev1.Volume
}

// ProgramIn returns the scheduler of a pod with these labels and this untrimmed spec, or nil.
func ProgramIn(labels map[string]string, spec *corev1.PodSpec) *Program {
	labelled := labels[ourLabel] == ourName
	at := slices.IndexFunc(spec.Containers, runsScheduler)
	if at < 0 && (len(spec.Containers) == 0 || !labelled && labels["app"] != "volcano-scheduler") {
		return nil
	}
	c := &spec.Containers[max(at, 0)]
	// The arguments are split again, since a shell's script arrives as one.
	words := strings.Fields(literalsOf(c).Replace(strings.Join(slices.Concat(c.Command, c.Args), " ")))
	words = lists.Map(words, func(word string) string { return strings.Trim(word, `"'`) })
	p := &Program{CommandLine: ParseCommandLine(words), words: words, container: c, volumes: spec.Volumes}
	repository, _ := splitImage(c.Image)
	if isScheduler(repository) { // Then the path is only that of a mirror.
		repository = path.Base(repository)
	}
	p.Ours = labelled || strings.Contains(repository+" "+strings.Join(c.Command, " "), "vcdebug")
	p.Shadow = p.Ours && p.shadow
	return p
}

// literalsOf expands $(NAME) as a kubelet does, where the pod states the value.
func literalsOf(c *corev1.Container) *strings.Replacer {
	pairs := []string{"$$", "$$"} // It escapes a reference.
	for _, v := range slices.Backward(c.Env) {
		value := v.Value
		if v.ValueFrom != nil {
			value = "$(" + v.Name + ")"
		}
		pairs = append(pairs, "$("+v.Name+")", value)
	}
	return strings.NewReplacer(pairs...)
}

// HidesFlags reports whether the scheduler may get flags that the pod does not
// show: from a script that starts it, or from a variable.
func (p *Program) HidesFlags() bool {
	wrapped := len(p.container.Command) > 0 && !slices.ContainsFunc(p.words, isScheduler)
	return wrapped || slices.ContainsFunc(p.words, func(word string) bool { return strings.HasPrefix(word, "$") })
}

func runsScheduler(c corev1.Container) bool {
	repository, _ := splitImage(c.Image)
	return isScheduler(repository) || len(c.Command) > 0 && isScheduler(c.Command[0])
}

func isScheduler(program string) bool {
	name := path.Base(program)
	return name == "vc-scheduler" || name == "volcano-scheduler" || name == ourName
}

// Version returns the image's tag, or "" if that tells no version. Ours has
// its name before it, so that it never passes for a release of Volcano.
func (p *Program) Version() string {
	_, tag := splitImage(p.container.Image)
	if tag == "latest" {
		tag = ""
	}
	if p.Ours {
		return strings.TrimSpace(ourName + " " + tag)
	}
	return tag
}

func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

// Unmodelled names the program's settings that a re-run cannot follow.
func (p *Program) Unmodelled() []string {
	var names []string
	// vcdebug-scheduler ignores these as a re-run does, if it starts at all.
	if !p.Ours {
		names = p.flags.Unmodelled(slices.ContainsFunc(p.container.Env, func(v corev1.EnvVar) bool {
			return v.Name == MultiSchedulerVariable && (v.Value == "true" || v.ValueFrom != nil)
		}))
	}
	for _, flag := range p.variables {
		names = append(names, "a variable in --"+flag)
	}
	return names
}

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
	volume, _ := lists.Find(p.volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
	var found Mount
	for _, source := range configMapsIn(volume) {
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
	return slices.ContainsFunc(p.volumes, func(v corev1.Volume) bool {
		return slices.ContainsFunc(configMapsIn(v), func(source corev1.ConfigMapProjection) bool { return source.Name == configMap })
	})
}

func configMapsIn(v corev1.Volume) (sources []corev1.ConfigMapProjection) {
	if v.ConfigMap != nil {
		return []corev1.ConfigMapProjection{{LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items}}
	}
	for _, source := range ptr.Deref(v.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if source.ConfigMap != nil {
			sources = append(sources, *source.ConfigMap)
		}
	}
	return sources
}

// UsualConfigMap is the name that Volcano's installers give the configuration.
const UsualConfigMap = "volcano-scheduler-configmap"

// ConfigKeyIn returns the key of a ConfigMap that holds the configuration when
// no scheduler says which: the usual one, or else the only *.conf.
func ConfigKeyIn(data map[string]string) string {
	keys := lists.Filter(slices.Collect(maps.Keys(data)), func(key string) bool { return strings.HasSuffix(key, ".conf") })
	if len(keys) == 1 {
		return keys[0]
	}
	return ConfigKey
}
