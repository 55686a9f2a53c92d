package admission

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
)

// Submission is a pod on its way to the API server.
type Submission struct {
	// Owner is its top owner, in whose namespace it is made.
	Owner    cluster.Key
	Template *corev1.PodTemplateSpec
}

// Source is what adds something to a pod.
type Source struct {
	Kind SourceKind
	// Key is the object that adds it or, for what was learned, a pod that shows it.
	Key cluster.Key
}

// SourceKind says how an addition is known.
type SourceKind uint8

// The kinds of source.
const (
	FromTemplate SourceKind = iota
	// FromObject is a LimitRange or a RuntimeClass.
	FromObject
	// FromTolerationPlugin is the API server's ExtendedResourceToleration.
	FromTolerationPlugin
	// FromOwnPods and FromNamespace stand for a webhook, or an object that was not read.
	FromOwnPods
	FromNamespace
)

// A Step is a pod's spec once a source has added to it.
type Step struct {
	Source
	Spec *cluster.PodSpec
}

// Completion is what becomes of a submission.
type Completion struct {
	// Pod has no name, and may yet be refused: see [PodRefusals].
	Pod *cluster.Pod
	// Steps begins with the template, and holds each source that changed something.
	Steps []Step
}

// Complete returns the pod that the API server makes of s in c, which may be a
// later version of the evidence's cluster.
func (e *Evidence) Complete(c *cluster.Cluster, s Submission) Completion {
	done := e.builtIn(c, s)
	if lesson := e.lessonFor(s); len(lesson.additions) > 0 && done.step(lesson.Source, lesson.applyTo) {
		// The API server's own plugins get another turn after webhooks.
		e.runPlugins(c, &done)
	}
	return done
}

// Admitted returns the spec that [Evidence.Complete] gives a pod which is submitted as it
// is. Every pass of every trial asks that of the same pods, and most gain nothing.
func (e *Evidence) Admitted(c *cluster.Cluster, pod *cluster.Pod) *cluster.PodSpec {
	// No object of c has a say in such a pod, so what was found of it holds for any c.
	plain := pod.Spec.Priority != nil && pod.Spec.RuntimeClassName == nil && c.LimitRanges().In(pod.Namespace).Len() == 0
	if _, known := e.untouchedPods.Load(pod); known && plain {
		return pod.Spec
	}
	s := Submission{c.TopOwner(pod), &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec.PodSpec}}
	if !plain || len(e.lessonFor(s).additions) > 0 || e.givesTolerations(pod.Namespace, &s.Template.Spec) {
		return e.Complete(c, s).Pod.Spec
	}
	if _, known := e.untouchedSpecs.Load(pod.Spec); !known {
		if spec := e.builtIn(c, s).Pod.Spec; spec != pod.Spec {
			return spec
		}
		e.untouchedSpecs.Store(pod.Spec, nil)
	}
	e.untouchedPods.Store(pod, nil)
	return pod.Spec
}

// Teach writes into spec, which is that of s as its owner holds it, what only the evidence shows to be added.
func (e *Evidence) Teach(s Submission, spec *corev1.PodSpec) {
	if e.givesTolerations(s.Owner.Namespace, spec) {
		TolerateResources(spec)
	}
	e.lessonFor(s).applyTo(spec)
}

// Foreshown reports whether some pod shows what admission does to one like s.
func (e *Evidence) Foreshown(s Submission) bool {
	shown := e.lessonFor(s).Source
	pod, found := e.cluster.Get(shown.Key).(*cluster.Pod)
	return found && (shown.Kind == FromOwnPods || ptr.Equal(pod.Spec.RuntimeClassName, s.Template.Spec.RuntimeClassName))
}

// MayTolerate reports whether it is not known if a pod that is yet to be made gets a toleration of the taint.
func (e *Evidence) MayTolerate(pod *cluster.Pod, taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule && slices.Contains(untolerated(&pod.Spec.PodSpec), corev1.ResourceName(taint.Key)) &&
		slices.Contains([]sighting{notShown, lately}, e.tolerating(pod.Namespace))
}

func (e *Evidence) givesTolerations(namespace string, spec *corev1.PodSpec) bool {
	return len(untolerated(spec)) > 0 && e.tolerating(namespace) == given
}

// Unwritten returns the spec of a pod without what its RuntimeClass gave it.
func Unwritten(c *cluster.Cluster, pod *cluster.Pod) corev1.PodSpec {
	spec := *pod.Spec.DeepCopy()
	given := runtimeOf(c, &spec)
	if len(given.Overhead) > 0 {
		spec.Overhead = nil
	}
	maps.DeleteFunc(spec.NodeSelector, func(label, value string) bool { return given.NodeSelector[label] == value && value != "" })
	return spec
}

// builtIn is Complete without webhooks.
func (e *Evidence) builtIn(c *cluster.Cluster, s Submission) Completion {
	written := &corev1.Pod{Spec: s.Template.Spec}
	written.Namespace, written.Labels, written.Annotations = s.Owner.Namespace, s.Template.Labels, s.Template.Annotations
	pod := c.WithDefaults(written).(*cluster.Pod)
	done := Completion{Pod: pod, Steps: []Step{{Spec: pod.Spec}}}
	e.runPlugins(c, &done)
	return done
}

func (e *Evidence) runPlugins(c *cluster.Cluster, done *Completion) {
	for limits := range c.LimitRanges().In(done.Pod.Namespace).All() {
		done.step(Source{FromObject, cluster.KeyOf(limits)}, func(spec *corev1.PodSpec) { addDefaults(spec, limits) })
	}
	if e.givesTolerations(done.Pod.Namespace, &done.Pod.Spec.PodSpec) {
		done.step(Source{Kind: FromTolerationPlugin}, TolerateResources)
	}
	if name := done.Pod.Spec.RuntimeClassName; name != nil {
		done.step(Source{FromObject, cluster.Key{Kind: cluster.KindRuntimeClass, Name: *name}}, func(spec *corev1.PodSpec) {
			addRuntime(spec, runtimeOf(c, spec))
		})
	}
}

// step lets a source add to the pod, and reports whether it did.
func (c *Completion) step(source Source, add func(*corev1.PodSpec)) bool {
	spec := c.Pod.Spec.DeepCopy()
	add(spec)
	shared := cluster.NewPodSpec(spec)
	if shared == c.Pod.Spec {
		return false
	}
	c.Pod.Spec, c.Steps = shared, append(c.Steps, Step{source, shared})
	return true
}

// Containers yields a pod's containers, and then its init containers.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [...][]corev1.Container{spec.Containers, spec.InitContainers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

func addDefaults(spec *corev1.PodSpec, limits *corev1.LimitRange) {
	for _, item := range slices.Backward(limits.Spec.Limits) {
		for container := range Containers(spec) {
			if item.Type == corev1.LimitTypeContainer {
				fillIn(&container.Resources.Limits, item.Default)
				fillIn(&container.Resources.Requests, item.DefaultRequest)
			}
		}
	}
}

// fillIn gives m those of the entries whose keys it lacks.
func fillIn[M ~map[K]V, K comparable, V any](m *M, entries M) {
	if len(entries) > 0 {
		filled := maps.Clone(entries)
		maps.Copy(filled, *m)
		*m = filled
	}
}

// runtimeOf returns what a pod's RuntimeClass gives it.
func runtimeOf(c *cluster.Cluster, spec *corev1.PodSpec) (given corev1.PodSpec) {
	class := c.RuntimeClasses().Get("", ptr.Deref(spec.RuntimeClassName, ""))
	if class != nil && class.Overhead != nil {
		given.Overhead = class.Overhead.PodFixed
	}
	if class != nil && class.Scheduling != nil {
		given.NodeSelector, given.Tolerations = class.Scheduling.NodeSelector, class.Scheduling.Tolerations
	}
	return given
}

// addRuntime leaves what conflicts with the class, for [PodRefusals] to find.
func addRuntime(spec *corev1.PodSpec, given corev1.PodSpec) {
	if len(spec.Overhead) == 0 {
		spec.Overhead = given.Overhead
	}
	fillIn(&spec.NodeSelector, given.NodeSelector)
	for _, toleration := range given.Tolerations {
		include(&spec.Tolerations, toleration)
	}
}

// extendedOf returns the extended resources that a pod's containers ask for, sorted.
func extendedOf(spec *corev1.PodSpec) (names []corev1.ResourceName) {
	for container := range Containers(spec) {
		for _, list := range [...]corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
			for name := range list {
				if IsExtended(name) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TolerationFor returns the one that ExtendedResourceToleration gives a pod which requests a resource.
func TolerationFor(name corev1.ResourceName) corev1.Toleration {
	return corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
}

// untolerated returns the extended resources whose tolerations the plugin would add.
func untolerated(spec *corev1.PodSpec) []corev1.ResourceName {
	return slices.DeleteFunc(extendedOf(spec), func(name corev1.ResourceName) bool {
		return slices.Contains(spec.Tolerations, TolerationFor(name))
	})
}

// TolerateResources does what ExtendedResourceToleration does.
func TolerateResources(spec *corev1.PodSpec) {
	for _, name := range untolerated(spec) {
		spec.Tolerations = append(spec.Tolerations, TolerationFor(name))
	}
}
