// Package schedulerpod recognises the scheduler in a pod's spec.
package schedulerpod

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Container returns the container that runs Volcano's scheduler or
// vcdebug's, or nil. It needs an untrimmed spec.
func Container(spec *corev1.PodSpec) *corev1.Container {
	for i := range spec.Containers {
		c := &spec.Containers[i]
		repository, _ := splitImage(c.Image)
		if isScheduler(repository) || len(c.Command) > 0 && isScheduler(c.Command[0]) {
			return c
		}
	}
	return nil
}

func isScheduler(program string) bool {
	name := path.Base(program)
	return name == "vc-scheduler" || name == "volcano-scheduler" || name == "vcdebug-scheduler"
}

// Version returns the tag of a scheduler's image, or "" if it has
// none that tells a version.
func Version(image string) string {
	if _, tag := splitImage(image); tag != "latest" {
		return tag
	}
	return ""
}

func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}
