package simulation

import (
	"github.com/vcdebug/vcdebug/cluster"
)

// A store collects edits to a cluster, as the API server would take them.
// Quotas follow the pods that it creates and removes.
type store struct {
	base *cluster.Cluster
	// changed holds nil for an object that was removed.
	changed map[cluster.Key]cluster.Object
}

func newStore(base *cluster.Cluster) *store {
	return &store{base: base, changed: map[cluster.Key]cluster.Object{}}
}

func (s *store) untouched() bool { return len(s.changed) == 0 }

func (s *store) get(key cluster.Key) cluster.Object {
	if o, changed := s.changed[key]; changed {
		return o
	}
	return s.base.Get(key)
}

// lookup returns an object as edited so far, or nil.
func lookup[T cluster.Object](s *store, kind cluster.Kind, namespace, name string) T {
	o, _ := s.get(cluster.Key{Kind: kind, Namespace: namespace, Name: name}).(T)
	return o
}

func (s *store) put(o cluster.Object) { s.changed[cluster.KeyOf(o)] = o }

// create is put for an object that replaces none, or one that quotas must see afresh.
func (s *store) create(o cluster.Object) {
	s.remove(cluster.KeyOf(o))
	if pod, ok := o.(*cluster.Pod); ok {
		s.charge(pod, 1)
	}
	s.put(o)
}

func (s *store) remove(key cluster.Key) {
	o := s.get(key)
	if o == nil {
		return
	}
	if pod, ok := o.(*cluster.Pod); ok {
		s.charge(pod, -1)
	}
	s.changed[key] = nil
}

func (s *store) result() *cluster.Cluster {
	if s.untouched() {
		return s.base
	}
	var delta cluster.Delta
	for key, o := range s.changed {
		if o == nil {
			delta.Remove = append(delta.Remove, key)
		} else {
			delta.Put = append(delta.Put, o)
		}
	}
	return s.base.Apply(delta)
}
