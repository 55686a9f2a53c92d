package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Evidence is what a cluster's pods show of the admission that cannot be read: the
// API server's optional plugins, and webhooks. It looks at pods only once asked,
// and is safe for concurrent use.
type Evidence struct {
	cluster    *cluster.Cluster
	witnesses  func(*cluster.Pod) bool
	templateOf func(*cluster.Pod) *corev1.PodTemplateSpec

	// sightings holds that of each namespace and, under NamespaceAll, of the cluster.
	sightings func() map[string]sighting

	// These hold, as keys, the pods to which nothing is added, and the specs that lack no default.
	untouchedPods, untouchedSpecs sync.Map

	mu         sync.Mutex
	namespaces map[string]*namespace
	followed   map[string]bool
}

// A sighting says whether pods got the tolerations of ExtendedResourceToleration.
type sighting uint8

const (
	notShown sighting = iota
	given
	withheld
	// lately is for pods that got them where older ones did not: the plugin is new, or it was not the plugin.
	lately
)

// NewEvidence returns that of the pods of c which witnesses accepts. templateOf
// returns what a pod was made from, or nil.
func NewEvidence(c *cluster.Cluster, witnesses func(*cluster.Pod) bool, templateOf func(*cluster.Pod) *corev1.PodTemplateSpec) *Evidence {
	e := &Evidence{cluster: c, witnesses: witnesses, templateOf: templateOf, namespaces: map[string]*namespace{}, followed: map[string]bool{}}
	e.sightings = sync.OnceValue(e.findSightings)
	return e
}

// tolerating goes by a namespace's own pods first, since a webhook may do for some namespaces what the plugin does for all.
func (e *Evidence) tolerating(namespace string) sighting {
	return cmp.Or(e.sightings()[namespace], e.sightings()[metav1.NamespaceAll])
}

func (e *Evidence) findSightings() map[string]sighting {
	type sighted struct {
		*cluster.Pod
		sighting
	}
	var pods []sighted
	for _, pod := range e.distinct(e.cluster.Pods(), func(spec *cluster.PodSpec) bool { return len(extendedOf(&spec.PodSpec)) > 0 }) {
		if shown := e.sightingIn(pod); shown != notShown {
			pods = append(pods, sighted{pod, shown})
		}
	}
	// Among pods of one age, one without the toleration settles it.
	slices.SortFunc(pods, func(a, b sighted) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.sighting, b.sighting))
	})
	found := map[string]sighting{}
	for _, pod := range pods {
		for _, namespace := range [...]string{pod.Namespace, metav1.NamespaceAll} {
			if pod.sighting == given && found[namespace] > given {
				found[namespace] = lately
			} else {
				found[namespace] = pod.sighting
			}
		}
	}
	return found
}

// asMade reports whether a pod's spec is still the one that it was admitted with. Its
// amounts, tolerations and, while it has a gate, its selectors can be changed.
func asMade(pod *cluster.Pod) bool { return pod.Generation <= 1 }

func (e *Evidence) sightingIn(pod *cluster.Pod) sighting {
	spec := &pod.Spec.PodSpec
	names := extendedOf(spec)
	if len(names) == 0 {
		return notShown
	}
	ofClass, template := runtimeOf(e.cluster, spec).Tolerations, e.templateOf(pod)
	// The plugin has its turn after the one that adds the default tolerations, and so appends to those.
	defaults := slices.IndexFunc(spec.Tolerations, isDefaultToleration)
	state := notShown
	for _, name := range names {
		toleration := TolerationFor(name)
		switch at := slices.Index(spec.Tolerations, toleration); {
		case spec.RuntimeClassName != nil && (at < 0 || slices.Contains(ofClass, toleration)):
			// A RuntimeClass merges tolerations, dropping those that others cover.
			if at < 0 && !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "" || t.Key == toleration.Key }) {
				return withheld
			}
		case at < 0:
			return withheld
		case !asMade(pod):
		case template != nil && !slices.Contains(template.Spec.Tolerations, toleration), template == nil && 0 <= defaults && defaults < at:
			state = given
		}
	}
	return state
}

// isDefaultToleration matches those that every pod gets for a node that is lost.
func isDefaultToleration(t corev1.Toleration) bool {
	return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && t.TolerationSeconds != nil
}

// distinct returns the newest witness of each owner, role and spec, of the specs that matter.
func (e *Evidence) distinct(pods cluster.Set[*cluster.Pod], matters func(*cluster.PodSpec) bool) (found []*cluster.Pod) {
	type shape struct {
		spec                   *cluster.PodSpec
		namespace, owner, role string
	}
	at := map[shape]int{}
	var last *cluster.PodSpec // Replicas come in a row.
	var wanted bool
	for pod := range pods.All() {
		if pod.Spec != last {
			last, wanted = pod.Spec, matters(pod.Spec)
		}
		if !wanted || !e.witnesses(pod) {
			continue
		}
		key := shape{spec: pod.Spec, namespace: pod.Namespace, role: pod.Role()}
		if owner := cluster.OwnerReference(pod); owner != nil {
			key.owner = owner.Name
		}
		if i, seen := at[key]; !seen {
			at[key], found = len(found), append(found, pod)
		} else if found[i].CreationTimestamp.Before(&pod.CreationTimestamp) {
			found[i] = pod
		}
	}
	return found
}

// A namespace holds the witnesses in one, newest first, and what they have taught.
type namespace struct {
	all     []*cluster.Pod
	byTask  map[task][]*cluster.Pod
	byTrait map[traits][]*cluster.Pod

	// leftOut holds the amounts of cpu and memory that some container lacks, so that nothing fills them in.
	leftOut map[amount]bool

	own    map[task]lesson
	shared map[traits]lesson
}

// An amount is a container's request or limit of one resource.
type amount struct {
	side Side
	name corev1.ResourceName
}

// leftOutOf returns the amounts of cpu and memory that some container of a pod lacks.
func leftOutOf(spec *corev1.PodSpec) (lacking []amount) {
	for container := range Containers(spec) {
		for _, side := range [...]Side{Request, Limit} {
			for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
				if amountOf(*side.Of(&container.Resources), name) == nil {
					lacking = append(lacking, amount{side, name})
				}
			}
		}
	}
	return lacking
}

// MayFillIn reports whether a LimitRange that was not read could give a pod an
// amount: it lacks that, and no witness in its namespace does.
func (e *Evidence) MayFillIn(pod *cluster.Pod, side Side, name corev1.ResourceName) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(leftOutOf(&pod.Spec.PodSpec), amount{side, name}) && !e.namespace(pod.Namespace).leftOut[amount{side, name}]
}

// A task is the pods that a top owner makes from one template.
type task struct {
	owner cluster.Key
	role  string
}

// traits are what webhooks commonly choose pods by. Pods that differ in them say
// little of each other.
type traits struct{ extended, runtime, optIn string }

func traitsOf(labels map[string]string, spec *corev1.PodSpec) traits {
	optIn := maps.Clone(labels)
	maps.DeleteFunc(optIn, func(key, _ string) bool { return !strings.Contains(key, "inject") })
	return traits{fmt.Sprint(extendedOf(spec)), ptr.Deref(spec.RuntimeClassName, ""), fmt.Sprint(optIn)}
}

func (e *Evidence) namespace(name string) *namespace {
	if known := e.namespaces[name]; known != nil {
		return known
	}
	n := &namespace{
		all: e.distinct(e.cluster.Pods().In(name), func(*cluster.PodSpec) bool { return true }), byTask: map[task][]*cluster.Pod{}, byTrait: map[traits][]*cluster.Pod{},
		leftOut: map[amount]bool{}, own: map[task]lesson{}, shared: map[traits]lesson{},
	}
	slices.SortStableFunc(n.all, func(a, b *cluster.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range n.all {
		of, like := task{e.cluster.TopOwner(pod), pod.Role()}, traitsOf(pod.Labels, &pod.Spec.PodSpec)
		n.byTask[of], n.byTrait[like] = append(n.byTask[of], pod), append(n.byTrait[like], pod)
		for _, lacking := range leftOutOf(&pod.Spec.PodSpec) {
			n.leftOut[lacking] = true
		}
	}
	e.namespaces[name] = n
	return n
}

// lessonFor returns what webhooks will add to s: what they added to its owner's
// pods or else what every pod like it in the namespace has.
func (e *Evidence) lessonFor(s Submission) lesson {
	e.mu.Lock()
	defer e.mu.Unlock()
	n := e.namespace(s.Owner.Namespace)
	of := task{s.Owner, (&cluster.Pod{ObjectMeta: s.Template.ObjectMeta}).Role()}
	if _, taught := n.own[of]; !taught {
		n.own[of] = e.learn(n.byTask[of], FromOwnPods, reachOwner)
	}
	if own := n.own[of]; own.Kind == FromOwnPods {
		return own
	}
	like := traitsOf(s.Template.Labels, &s.Template.Spec)
	if _, taught := n.shared[like]; !taught {
		if n.shared[like] = e.learn(n.byTrait[like], FromNamespace, reachAlike); len(n.byTrait[like]) == 0 {
			n.shared[like] = e.learn(lists.Filter(n.all, func(pod *cluster.Pod) bool {
				return traitsOf(pod.Labels, &pod.Spec.PodSpec).optIn == like.optIn
			}), FromNamespace, reachAll)
		}
	}
	return n.shared[like]
}

// learn returns what the first of pods with a known template has beyond it, and
// the others have too. Without such a pod, the lesson has no source.
func (e *Evidence) learn(pods []*cluster.Pod, kind SourceKind, least reach) lesson {
	for _, pod := range pods {
		template := e.templateOf(pod)
		if template == nil || !asMade(pod) || !madeFrom(&pod.Spec.PodSpec, &template.Spec) {
			continue
		}
		expected := e.builtIn(e.cluster, Submission{cluster.KeyOf(pod), template})
		additions := slices.DeleteFunc(additionsTo(e.cluster, expected, pod), func(a addition) bool {
			return a.reach < least || slices.ContainsFunc(pods, func(other *cluster.Pod) bool {
				// The owner's older ReplicaSets were made from other templates.
				sameMaker := kind != FromOwnPods || cluster.OwnerReference(other) == nil ||
					cluster.OwnerReference(other).Name == cluster.OwnerReference(pod).Name
				return other.Spec != pod.Spec && sameMaker && !a.heldBy(other.Spec)
			})
		})
		return lesson{Source{kind, cluster.KeyOf(pod)}, additions}
	}
	return lesson{}
}

// madeFrom reports whether a pod has every container of the template.
func madeFrom(pod, template *corev1.PodSpec) bool {
	for container := range Containers(template) {
		if ContainerNamed(pod, container.Name) == nil {
			return false
		}
	}
	return true
}

// ContainerNamed returns a pod's container or init container, or nil.
func ContainerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	for container := range Containers(spec) {
		if container.Name == name {
			return container
		}
	}
	return nil
}
