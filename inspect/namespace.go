package inspect

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// A namespace indexes the objects of one namespace.
type namespace struct {
	// grouped holds the pods by the name of their PodGroup, and loose the rest.
	grouped map[string][]*cluster.Pod
	loose   []*cluster.Pod
	// warnings holds the warning events by the object they are about.
	warnings map[cluster.Key][]*corev1.Event
	// refusals holds the events of failed admissions by the PodGroup's name.
	refusals map[string][]*corev1.Event
	// members holds every PodGroup and owner.
	members func() map[cluster.Key]*members
}

// members is what a name stands for: gangs, by bare name, and pods without one.
type members struct {
	groups []string
	loose  []*cluster.Pod
}

func (in *Inspector) namespace(name string) *namespace {
	return in.namespaces.get(name, in.indexNamespace)
}

func (in *Inspector) indexNamespace(name string) *namespace {
	ns := &namespace{
		grouped: map[string][]*cluster.Pod{}, warnings: map[cluster.Key][]*corev1.Event{}, refusals: map[string][]*corev1.Event{},
	}
	for pod := range in.cluster.Pods().In(name).All() {
		if group := pod.Group(); group != "" {
			ns.grouped[group] = append(ns.grouped[group], pod)
		} else {
			ns.loose = append(ns.loose, pod)
		}
	}
	for event := range in.cluster.Events().In(name).All() {
		switch key := eventSubject(event); {
		case event.Type == corev1.EventTypeWarning:
			ns.warnings[key] = append(ns.warnings[key], event)
		case key.Kind == cluster.KindPodGroup && event.Reason == "Unschedulable":
			ns.refusals[key.Name] = append(ns.refusals[key.Name], event)
		}
	}
	ns.members = sync.OnceValue(func() map[cluster.Key]*members { return in.indexMembers(name, ns) })
	return ns
}

func (in *Inspector) indexMembers(name string, ns *namespace) map[cluster.Key]*members {
	index := membersIndex{}
	for group := range in.cluster.PodGroups().In(name).All() {
		index.addGroup(in.cluster.OwnerChain(cluster.KeyOf(group)), group.Name)
	}
	for group, pods := range ns.grouped {
		index.addGroup([]cluster.Key{{Kind: cluster.KindPodGroup, Namespace: name, Name: group}}, group)
		var last cluster.Key
		for _, pod := range pods {
			if owner, owned := in.cluster.OwnerOf(pod); owned && owner != last {
				index.addGroup(in.cluster.OwnerChain(owner), group)
				last = owner
			}
		}
	}
	for _, pod := range ns.loose {
		if owner, owned := in.cluster.OwnerOf(pod); owned {
			for _, key := range in.cluster.OwnerChain(owner) {
				index.at(key).loose = append(index.at(key).loose, pod)
			}
		}
	}
	in.indexWorkloads(name, index)
	for _, m := range index {
		slices.Sort(m.groups)
		m.groups = slices.Compact(m.groups)
	}
	return index
}

// indexWorkloads adds the owners that no pod or PodGroup leads to.
func (in *Inspector) indexWorkloads(name string, index membersIndex) {
	for _, kind := range in.cluster.Kinds() {
		for o := range in.cluster.Of(kind).In(name).All() {
			templates := templatesOf(o)
			if _, custom := o.(*cluster.Owner); !custom && templates == nil {
				break
			}
			m := index.at(cluster.KeyOf(o))
			for _, template := range templates {
				if group := template.Annotations[cluster.GroupAnnotation]; group != "" && len(m.groups) == 0 {
					index.addGroup(in.cluster.OwnerChain(cluster.KeyOf(o)), group)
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

// namespaceNames returns the namespaces that hold an object, sorted.
func (in *Inspector) namespaceNames() []string {
	var names []string
	for o := range in.cluster.All() {
		if name := o.GetNamespace(); name != "" && (len(names) == 0 || names[len(names)-1] != name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
