package cluster

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	words := strings.Fields(strings.Join(slices.Concat(c.Command, c.Args), " "))
	for i := range words {
		words[i] = strings.Trim(words[i], `"'`)
	}
	p := &Program{CommandLine: ParseCommandLine(words), words: words, container: c, volumes: spec.Volumes}
	repository, _ := splitImage(c.Image)
	p.Ours = labelled || strings.Contains(path.Base(repository)+" "+strings.Join(c.Command, " "), "vcdebug")
	p.Shadow = p.Ours && p.shadow
	return p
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
