package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// ClassesOf returns the PriorityClass and the RuntimeClass that a pod names,
// less those that every API server has.
func ClassesOf(spec *corev1.PodSpec) (keys []Key) {
	if _, builtIn := systemPriorities[spec.PriorityClassName]; spec.PriorityClassName != "" && !builtIn {
		keys = append(keys, Key{Kind: KindPriorityClass, Name: spec.PriorityClassName})
	}
	if name := ptr.Deref(spec.RuntimeClassName, ""); name != "" {
		keys = append(keys, Key{Kind: KindRuntimeClass, Name: name})
	}
	return keys
}

// Lacks reports whether a class is known not to exist, rather than not to have been read.
func (c *Cluster) Lacks(class Key) bool {
	return c != nil && c.Get(class) == nil && (c.Of(class.Kind).Len() > 0 || slices.Contains(c.listed, class.Kind))
}

// ReadFrom returns c with what its origin adds to [Cluster.Lacks]: a kind that was
// read and has no objects has none. Versions of the result know that too.
func (c *Cluster) ReadFrom(origin Origin) *Cluster {
	read := c.Apply(Delta{})
	read.listed = slices.DeleteFunc([]Kind{KindPriorityClass, KindRuntimeClass}, func(kind Kind) bool {
		if origin.HandWritten && !origin.Manifests {
			return c.showsClassInUse(kind)
		}
		return origin.Kind == "" || slices.Contains(origin.Unread, kind)
	})
	return read
}

// showsClassInUse reports whether a pod names a class of the kind. Files without
// any have then left them out, since the pod could not have been created otherwise.
func (c *Cluster) showsClassInUse(kind Kind) bool {
	for pod := range c.Pods().All() {
		if HandWritten(pod) && slices.ContainsFunc(ClassesOf(&pod.Spec.PodSpec), func(key Key) bool { return key.Kind == kind }) {
			return true
		}
	}
	return false
}
