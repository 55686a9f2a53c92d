package simulation

import (
	"maps"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// memory is what the controllers know beyond the objects.
type memory struct {
	// dirtyNamespaces holds those in which something changed since they last looked.
	dirtyNamespaces map[string]bool
	// stalled holds the owners whose real controller left something unmade,
	// for a reason that the objects do not show.
	stalled map[cluster.Key]bool
	// transitions holds the pods that were being bound or deleted at the start.
	transitions []cluster.Key
	denials     map[string][]Denial
	// synced holds the workloads of described kinds as their operators last saw them.
	synced map[cluster.Key]*custom.Object
	// evidence is that of the cluster before any edit, which may remove the pods that give it.
	evidence *admission.Evidence
	gangs    func() gangEvidence
	// unedited is that cluster, if edits are being tried.
	unedited *cluster.Cluster
}

func newMemory() *memory {
	return &memory{
		dirtyNamespaces: map[string]bool{}, stalled: map[cluster.Key]bool{}, denials: map[string][]Denial{}, synced: map[cluster.Key]*custom.Object{},
	}
}

func (m *memory) clone() *memory {
	clone := *m
	clone.dirtyNamespaces, clone.stalled, clone.denials = maps.Clone(m.dirtyNamespaces), maps.Clone(m.stalled), maps.Clone(m.denials)
	clone.synced = maps.Clone(m.synced)
	return &clone
}

// A pass is one batch of writes to a cluster: an edit, a session's decisions,
// or a turn of the controllers.
type pass struct {
	cluster.Draft
	*memory
	input cluster.Input
	// first is set for the pass before any session, which has to judge what
	// the real controllers have been doing.
	first bool
}

func (m *memory) pass(in cluster.Input) *pass {
	return &pass{Draft: cluster.Draft{Base: in.Cluster}, memory: m, input: in}
}

// end returns the input that the pass leaves. Its cluster is the same one if nothing was written.
func (c *pass) end() cluster.Input {
	everywhere := false
	for key := range c.Written() {
		c.dirtyNamespaces[key.Namespace] = true
		// Workloads of any namespace can wait for these.
		everywhere = everywhere || key.Kind == cluster.KindQueue || isClass(key.Kind)
	}
	delete(c.dirtyNamespaces, "")
	c.input.Cluster = c.Fold()
	if everywhere {
		maps.Copy(c.dirtyNamespaces, namespacesOf(c.Base))
	}
	return c.input
}

// lookup returns an object as written so far, or nil.
func lookup[T cluster.Object](c *pass, kind cluster.Kind, namespace, name string) T {
	o, _ := c.Get(cluster.Key{Kind: kind, Namespace: namespace, Name: name}).(T)
	return o
}

// put replaces an object with one that quotas count the same.
func (c *pass) put(o cluster.Object) { c.Set(cluster.KeyOf(o), o) }

// create and remove keep quotas in step, as the API server does.
func (c *pass) create(o cluster.Object) {
	c.remove(cluster.KeyOf(o))
	if pod, ok := o.(*cluster.Pod); ok {
		c.charge(pod, 1)
	}
	c.put(o)
}

func (c *pass) remove(key cluster.Key) {
	o := c.Get(key)
	if pod, ok := o.(*cluster.Pod); ok {
		c.charge(pod, -1)
	}
	if o != nil {
		c.Set(key, nil)
	}
}
