package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Object refers to an object of the cluster.
type Object struct {
	Kind      string `json:"kind"`
	APIGroup  string `json:"apiGroup,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Owner is the top owner, if that is another object.
	Owner *Object `json:"owner,omitempty"`
}

// ObjectFor returns the reference to key, without an owner.
func ObjectFor(key cluster.Key) Object {
	kind := key.Kind.GroupKind()
	return Object{Kind: kind.Kind, APIGroup: kind.Group, Namespace: key.Namespace, Name: key.Name}
}

// Key returns the object's key in a cluster.
func (o Object) Key() cluster.Key {
	kind := o.Kind
	if o.APIGroup != "" {
		kind += "." + o.APIGroup
	}
	return cluster.Key{Kind: cluster.Kind(kind), Namespace: o.Namespace, Name: o.Name}
}

// Top returns the top owner, or o if it has none.
func (o Object) Top() Object {
	if o.Owner != nil {
		return *o.Owner
	}
	return o
}

// String returns "namespace/name", or the name alone outside a namespace.
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Name
	}
	return o.Namespace + "/" + o.Name
}

// Ref returns the reference to key, with its top owner.
func (in *Inspector) Ref(key cluster.Key) Object {
	object := ObjectFor(key)
	if top := in.Top(key); top != key {
		object.Owner = new(ObjectFor(top))
	}
	return object
}

func (in *Inspector) jobRef(job string) Object { return in.Ref(cluster.KindPodGroup.Named(job)) }

func queueRef(name string) Object { return ObjectFor(cluster.Key{Kind: cluster.KindQueue, Name: name}) }

func nodeRef(name string) Object { return ObjectFor(cluster.Key{Kind: cluster.KindNode, Name: name}) }

func (in *Inspector) podRefs(pods []*cluster.Pod) []Object {
	return lists.Map(lists.First(pods, maxObjects), func(pod *cluster.Pod) Object { return in.Ref(cluster.KeyOf(pod)) })
}

// is reports whether two references are to one object.
func (o Object) is(other Object) bool {
	o.Owner, other.Owner = nil, nil
	return o == other
}

// distinct keeps, in place, the first reference to each object.
func distinct(objects []Object) []Object {
	kept := objects[:0]
	for _, o := range objects {
		if !slices.ContainsFunc(kept, o.is) {
			kept = append(kept, o)
		}
	}
	return kept
}
