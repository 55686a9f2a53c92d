package simulation

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// A Baseline is the controllers' first pass over an input, kept so that many edits
// of that input can be tried. It is safe for concurrent use.
type Baseline struct {
	controllers *Controllers
	input       *cluster.Cluster
	// start is the simulation of the input, and written what its first pass wrote.
	start   *Simulation
	written []cluster.Key
}

// Baseline is [Try] for an input that is yet to be edited. s is a scheduler of their own input.
func (c *Controllers) Baseline(s *scheduler.Scheduler, in cluster.Input) (*Baseline, error) {
	start, err := c.try(s, in)
	if err != nil {
		return nil, err
	}
	return &Baseline{controllers: c, input: in.Cluster, start: start, written: changedKeys(in.Cluster, start.Cluster())}, nil
}

// Try is [Try] for what [Apply] has made of the baseline's input, under any seed.
// Its work counts on meter, which may be nil.
// The controllers look again only at the namespaces that the edits bear on.
func (b *Baseline) Try(in cluster.Input, meter *scheduler.Meter) (*Simulation, error) {
	c, before, like := b.controllers.firstPass(in), b.start.memory, b.start.scheduler.WithMeter(meter)
	c.unedited = before.unedited
	c.startDaemons()
	touched := map[string]bool{}
	for _, key := range slices.AppendSeq(changedKeys(b.input, in.Cluster), c.Written()) {
		switch {
		case key.Namespace != "":
			touched[key.Namespace] = true
		case !b.unseen(key, in.Cluster):
			return newSimulation(like, c.reconcileAll(), c.memory)
		}
	}
	untouched := func(key cluster.Key) bool { return !touched[key.Namespace] }
	for _, key := range lists.Filter(b.written, untouched) {
		c.Set(key, b.start.Cluster().Get(key))
	}
	c.dirtyNamespaces, c.transitions = touched, lists.Filter(before.transitions, untouched)
	c.stalled, c.synced, c.denials = maps.Clone(before.stalled), maps.Clone(before.synced), maps.Clone(before.denials)
	maps.DeleteFunc(c.stalled, func(key cluster.Key, _ bool) bool { return touched[key.Namespace] })
	maps.DeleteFunc(c.synced, func(key cluster.Key, _ *custom.Object) bool { return touched[key.Namespace] })
	return newSimulation(like, c.reconcile(), c.memory)
}

// unseen reports whether no controller reads what has changed of an object outside
// the namespaces. Of a node they read the labels, to put pods in the domain of another.
func (b *Baseline) unseen(key cluster.Key, edited *cluster.Cluster) bool {
	if key.Kind != cluster.KindNode {
		return key.Kind == cluster.KindCSINode
	}
	before, after := b.input.Nodes().Get("", key.Name), edited.Nodes().Get("", key.Name)
	return before == nil || after != nil && maps.Equal(before.Labels, after.Labels)
}

func changedKeys(before, after *cluster.Cluster) []cluster.Key {
	delta := before.Diff(after)
	return append(delta.Remove, lists.Map(delta.Put, cluster.KeyOf)...)
}
