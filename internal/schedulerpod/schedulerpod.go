// Package schedulerpod recognises the scheduler in a pod's spec, and reads how
// it was started.
package schedulerpod

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// OurName is the name of vcdebug's scheduler. As the value of ourLabel it marks
// its pods whatever their image is called.
const (
	OurName  = "vcdebug-scheduler"
	ourLabel = "app.kubernetes.io/name"
)

// Program is Volcano's scheduler or vcdebug's, as a pod runs it.
type Program struct {
	// Args is the whole command line, word by word.
	Args []string
	// Ours is set for vcdebug-scheduler, and Shadow if that only watches.
	Ours, Shadow bool

	container *corev1.Container
	volumes   []corev1.Volume
}

// In returns the scheduler of a pod with these labels and this untrimmed spec, or nil.
func In(labels map[string]string, spec *corev1.PodSpec) *Program {
	labelled := labels[ourLabel] == OurName
	at := slices.IndexFunc(spec.Containers, runsScheduler)
	if at < 0 && (len(spec.Containers) == 0 || !labelled && labels["app"] != "volcano-scheduler") {
		return nil
	}
	c := &spec.Containers[max(at, 0)]
	p := &Program{Args: commandLine(c), container: c, volumes: spec.Volumes}
	repository, _ := splitImage(c.Image)
	p.Ours = labelled || strings.Contains(path.Base(repository)+" "+strings.Join(c.Command, " "), "vcdebug")
	p.Shadow = p.Ours && p.enabled("shadow")
	return p
}

// commandLine splits the arguments again, since a shell's script arrives as
// one, and spells each flag with hyphens, for which Volcano also takes underscores.
func commandLine(c *corev1.Container) []string {
	words := strings.Fields(strings.Join(slices.Concat(c.Command, c.Args), " "))
	for i, word := range words {
		if word = strings.Trim(word, `"'`); strings.HasPrefix(word, "--") {
			name, _, _ := strings.Cut(word, "=")
			word = strings.ReplaceAll(name, "_", "-") + word[len(name):]
		}
		words[i] = word
	}
	return words
}

// HidesFlags reports whether the scheduler may get flags that the pod does not
// show: from a script that starts it, or from a variable.
func (p *Program) HidesFlags() bool {
	wrapped := len(p.container.Command) > 0 && !slices.ContainsFunc(p.Args, isScheduler)
	return wrapped || slices.ContainsFunc(p.Args, func(word string) bool { return strings.HasPrefix(word, "$") })
}

func runsScheduler(c corev1.Container) bool {
	repository, _ := splitImage(c.Image)
	return isScheduler(repository) || len(c.Command) > 0 && isScheduler(c.Command[0])
}

func isScheduler(program string) bool {
	name := path.Base(program)
	return name == "vc-scheduler" || name == "volcano-scheduler" || name == OurName
}

// Version returns the image's tag, or "" if that tells no version. Ours has
// [OurName] before it, so that it never passes for a release of Volcano.
func (p *Program) Version() string {
	_, tag := splitImage(p.container.Image)
	if tag == "latest" {
		tag = ""
	}
	if p.Ours {
		return strings.TrimSpace(OurName + " " + tag)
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

// values returns all that is given to a flag that takes a value.
func (p *Program) values(name string) []string {
	var values []string
	for i, word := range p.Args {
		if given, found := strings.CutPrefix(word, "--"+name+"="); found {
			values = append(values, strings.Trim(given, `"'`))
		} else if word == "--"+name && i+1 < len(p.Args) {
			values = append(values, p.Args[i+1])
		}
	}
	return values
}

// Flag returns the last value given to a flag that takes one.
func (p *Program) Flag(name string) string {
	if values := p.values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// enabled reports whether a boolean flag is on.
func (p *Program) enabled(name string) bool {
	on := false
	for _, word := range p.Args {
		if word == "--"+name {
			on = true
		} else if given, found := strings.CutPrefix(word, "--"+name+"="); found {
			on, _ = strconv.ParseBool(given)
		}
	}
	return on
}
