package workload

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Index finds the workloads of one session's cluster, reading each namespace when
// it is first asked about. It is safe for concurrent use.
type Index struct {
	session *trace.Session
	cluster *cluster.Cluster
	// controllers know what was read of the cluster.
	controllers *simulation.Controllers
	outline     func() *outline.Outline

	mu         sync.Mutex
	namespaces map[string]*namespace
}

// NewIndex returns the index of a session's input.
func NewIndex(s *trace.Session) *Index {
	known := s.Input
	known.Cluster = known.Cluster.ReadFrom(s.Origin)
	return &Index{
		session: s, cluster: s.Input.Cluster, controllers: simulation.NewControllers(known), namespaces: map[string]*namespace{},
		outline: sync.OnceValue(func() *outline.Outline { return outline.Of(s) }),
	}
}

// Outline returns the index of the session's events.
func (x *Index) Outline() *outline.Outline { return x.outline() }

// Controllers says what those of the session's cluster would do next.
func (x *Index) Controllers() *simulation.Controllers { return x.controllers }

// IsUnread is [cluster.Origin.IsUnread] for the session's input.
func (x *Index) IsUnread(kind cluster.Kind) bool { return x.session.Origin.IsUnread(kind) }

// A namespace indexes the objects of one namespace.
type namespace struct {
	// grouped holds the pods by the name of their PodGroup, and loose the rest.
	grouped map[string][]*cluster.Pod
	loose   []*cluster.Pod
	// warnings holds the warning events by the object they are about.
	warnings map[cluster.Key][]*corev1.Event
	// refusals holds the latest event of a failed admission by the PodGroup's name.
	refusals map[string]*corev1.Event
	// evictions holds the events that tell of evictions, by the pod or PodGroup.
	evictions map[cluster.Key][]*corev1.Event
	// members holds every PodGroup and owner.
	members func() map[cluster.Key]*members
}

// members is what a name stands for: gangs, by bare name, and pods without one.
type members struct {
	groups []string
	loose  []*cluster.Pod
	// below holds the workloads that it owns, at any depth, and that have made nothing.
	below []cluster.Key
}

func (m *members) bare() bool { return len(m.groups) == 0 && len(m.loose) == 0 }

func (x *Index) namespace(name string) *namespace {
	x.mu.Lock()
	defer x.mu.Unlock()
	if ns := x.namespaces[name]; ns != nil {
		return ns
	}
	ns := &namespace{
		grouped: map[string][]*cluster.Pod{}, refusals: map[string]*corev1.Event{},
		warnings: map[cluster.Key][]*corev1.Event{}, evictions: map[cluster.Key][]*corev1.Event{},
	}
	for pod := range x.cluster.Pods().In(name).All() {
		if group := pod.Group(); group != "" {
			ns.grouped[group] = append(ns.grouped[group], pod)
		} else {
			ns.loose = append(ns.loose, pod)
		}
	}
	for event := range x.cluster.Events().In(name).All() {
		switch key := SubjectOf(event); {
		case event.Reason == "Evict":
			ns.evictions[key] = append(ns.evictions[key], event)
		case event.Type == corev1.EventTypeWarning:
			ns.warnings[key] = append(ns.warnings[key], event)
		case key.Kind == cluster.KindPodGroup && event.Reason == "Unschedulable":
			if last := ns.refusals[key.Name]; last == nil || LastSeen(event).After(LastSeen(last)) {
				ns.refusals[key.Name] = event
			}
		}
	}
	ns.members = sync.OnceValue(func() map[cluster.Key]*members { return x.indexMembers(name, ns) })
	x.namespaces[name] = ns
	return ns
}

func (x *Index) indexMembers(name string, ns *namespace) map[cluster.Key]*members {
	index := membersIndex{}
	for group := range x.cluster.PodGroups().In(name).All() {
		index.addGroup(append(x.cluster.OwnerChain(cluster.KeyOf(group)), x.jointOwners(group)...), group.Name)
	}
	for group, pods := range ns.grouped {
		index.addGroup([]cluster.Key{{Kind: cluster.KindPodGroup, Namespace: name, Name: group}}, group)
		var last cluster.Key
		for _, pod := range pods {
			if owner, owned := x.cluster.OwnerOf(pod); owned && owner != last {
				index.addGroup(x.cluster.OwnerChain(owner), group)
				last = owner
			}
			index.addGroup(x.jointOwners(pod), group)
		}
	}
	for _, pod := range ns.loose {
		owners := x.jointOwners(pod)
		if owner, owned := x.cluster.OwnerOf(pod); owned {
			owners = x.cluster.OwnerChain(owner)
		}
		for _, key := range owners {
			index.at(key).loose = append(index.at(key).loose, pod)
		}
	}
	x.indexWorkloads(name, index)
	for _, m := range index {
		slices.Sort(m.groups)
		m.groups = slices.Compact(m.groups)
	}
	return index
}

// jointOwners returns, for an object with several owners and no controller, all
// of them and theirs. None is its top owner, but the name of any finds it.
func (x *Index) jointOwners(o cluster.Object) (keys []cluster.Key) {
	if cluster.OwnerReference(o) != nil {
		return nil
	}
	for _, ref := range o.GetOwnerReferences() {
		keys = append(keys, x.cluster.OwnerChain(cluster.ReferencedKey(o, ref))...)
	}
	slices.SortFunc(keys, CompareKeys)
	return slices.Compact(keys)
}

// indexWorkloads adds the owners that no pod or PodGroup leads to.
func (x *Index) indexWorkloads(name string, index membersIndex) {
	for _, kind := range x.cluster.Kinds() {
		for o := range x.cluster.Of(kind).In(name).All() {
			templates := cluster.TemplatesOf(o)
			if _, known := kind.Info(); known && templates == nil {
				break
			} else if !cluster.IsWorkload(o) {
				continue
			}
			m := index.at(cluster.KeyOf(o))
			for _, template := range templates {
				if group := template.Annotations[cluster.GroupAnnotation]; group != "" && len(m.groups) == 0 {
					index.addGroup(x.cluster.OwnerChain(cluster.KeyOf(o)), group)
				}
			}
			if m.bare() {
				for _, owner := range x.cluster.OwnerChain(cluster.KeyOf(o))[1:] {
					index.at(owner).below = append(index.at(owner).below, cluster.KeyOf(o))
				}
			}
		}
	}
}

type membersIndex map[cluster.Key]*members

func (index membersIndex) at(key cluster.Key) *members {
	if index[key] == nil {
		index[key] = &members{}
	}
	return index[key]
}

func (index membersIndex) addGroup(owners []cluster.Key, group string) {
	for _, key := range owners {
		index.at(key).groups = append(index.at(key).groups, group)
	}
}

// Namespaces returns the given one or, if that is empty, all that hold an object, sorted.
func (x *Index) Namespaces(only string) []string {
	if only != "" {
		return []string{only}
	}
	var names []string
	for o := range x.cluster.All() {
		if name := o.GetNamespace(); name != "" && (len(names) == 0 || names[len(names)-1] != name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// EventsAbout returns the warning events of the objects, the latest first.
// Those of an earlier object of the same name are left out.
func (x *Index) EventsAbout(keys ...cluster.Key) []*corev1.Event {
	var events []*corev1.Event
	for _, key := range keys {
		for _, event := range x.AllWarnings(key) {
			o, uid := x.cluster.Get(key), event.InvolvedObject.UID
			if o == nil || cluster.HandWritten(o) || uid == "" || uid == o.GetUID() {
				events = append(events, event)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return LastSeen(b).Compare(LastSeen(a)) })
	return events
}

// AllWarnings returns the warning events about an object, or an earlier one of its name.
func (x *Index) AllWarnings(key cluster.Key) []*corev1.Event {
	return x.namespace(key.Namespace).warnings[key]
}

// Evictions returns the events in which Volcano tells of evicting a pod, or from a
// PodGroup. Some may be about an earlier object of that name.
func (x *Index) Evictions(key cluster.Key) []*corev1.Event {
	return x.namespace(key.Namespace).evictions[key]
}

// LastRefusal returns the latest event that says why a PodGroup is not admitted, or nil.
func (x *Index) LastRefusal(group cluster.Key) *corev1.Event {
	return x.namespace(group.Namespace).refusals[group.Name]
}

// LastSeen returns when an event last happened.
func LastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

// TimesSeen returns how often an event has happened.
func TimesSeen(e *corev1.Event) int {
	if e.Series != nil {
		return int(e.Series.Count)
	}
	return max(int(e.Count), 1)
}

// SubjectOf returns the object that an event is about.
func SubjectOf(e *corev1.Event) cluster.Key {
	about := e.InvolvedObject
	return cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: e.Namespace, Name: about.Name}
}
