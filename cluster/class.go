package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"
)

// ClassesOf returns the PriorityClass and the RuntimeClass that a pod names,
// less those that every API server has.
func ClassesOf(spec *corev1.PodSpec) (keys []Key) {
	if key := (Key{Kind: KindPriorityClass, Name: spec.PriorityClassName}); key.Name != "" && !isBuiltIn(key) {
		keys = append(keys, key)
	}
	if name := ptr.Deref(spec.RuntimeClassName, ""); name != "" {
		keys = append(keys, Key{Kind: KindRuntimeClass, Name: name})
	}
	return keys
}

// PriorityClassOf returns the class that a pod names or else the lowest of the default classes, or nil.
func (c *Cluster) PriorityClassOf(spec *corev1.PodSpec) (class *schedulingv1.PriorityClass) {
	if spec.PriorityClassName != "" {
		return c.PriorityClasses().Get("", spec.PriorityClassName)
	}
	for other := range c.PriorityClasses().All() {
		if other.GlobalDefault && (class == nil || other.Value < class.Value) {
			class = other
		}
	}
	return class
}

// Classes returns the names of the classes of a kind, less those that every API server has.
func (c *Cluster) Classes(kind Kind) (names []string) {
	for class := range c.Of(kind).All() {
		if !isBuiltIn(KeyOf(class)) {
			names = append(names, class.GetName())
		}
	}
	return names
}

// Lacks reports whether a class is known not to exist, rather than not to have been read.
func (c *Cluster) Lacks(class Key) bool {
	if c == nil || c.Get(class) != nil || isBuiltIn(class) {
		return false
	}
	listed, known := c.listed[class.Kind]
	return listed || !known && c.Of(class.Kind).Len() > 0
}

func isBuiltIn(class Key) bool {
	_, system := systemPriorities[class.Name]
	return system && class.Kind == KindPriorityClass
}

// ReadFrom returns c with what its origin adds to [Cluster.Lacks]: a kind that was read
// and has no objects has none, and one that was not may have more. Versions of the result know that too.
func (c *Cluster) ReadFrom(origin Origin) *Cluster {
	if c == nil || origin.Kind == "" {
		return c
	}
	listed := map[Kind]bool{}
	for _, kind := range [...]Kind{KindPriorityClass, KindRuntimeClass} {
		if unread := origin.IsUnread(kind); unread || !origin.HandWritten || !c.showsClassInUse(kind) {
			listed[kind] = !unread
		}
	}
	if maps.Equal(listed, c.listed) {
		return c
	}
	return &Cluster{objects: c.objects, listed: listed}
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
