// Package controllers plays the API server, the controllers and the kubelets
// between the sessions of a simulation, and knows who owns what.
package controllers

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

// Plane is a control plane at work on one cluster. Each method takes the input
// that the last one returned.
type Plane struct {
	*memory
	// stirred holds the namespaces in which the last pass changed something,
	// and so may have more to do.
	stirred []string
}

// Start makes the first pass, which gives hand-written workloads their
// PodGroups and pods.
func Start(in cluster.Input) (*Plane, cluster.Input) {
	p := &Plane{memory: newMemory()}
	return p, p.react(in, namespacesOf(in.Cluster), true)
}

func (p *Plane) react(in cluster.Input, namespaces []string, first bool) cluster.Input {
	c := newPass(in, p.memory, first)
	c.reconcile(slices.Compact(slices.Sorted(slices.Values(append(p.stirred, namespaces...)))))
	in.Cluster, p.stirred = c.result(), c.namespaces()
	return in
}

// CarryOut acts on a session's decisions. It returns the same cluster if
// neither they nor the controllers change anything.
func (p *Plane) CarryOut(in cluster.Input, result *scheduler.Result) cluster.Input {
	c := newPass(in, p.memory, false)
	c.finishTransitions()
	c.carryOut(result)
	in.Cluster = c.result()
	return p.react(in, c.namespaces(), false)
}

// Apply makes changes as a person would in a running cluster.
func (p *Plane) Apply(in cluster.Input, changes ...Change) (cluster.Input, error) {
	in, err := Apply(in, changes...)
	if err != nil {
		return in, err
	}
	for _, change := range changes {
		delete(p.stalled, change.Key())
	}
	return p.react(in, namespacesOf(in.Cluster), false), nil
}

// Refusals returns why owners now lack pods that they want, by namespace.
func (p *Plane) Refusals() []Refusal {
	var all []Refusal
	for _, namespace := range slices.Sorted(maps.Keys(p.refusals)) {
		all = append(all, p.refusals[namespace]...)
	}
	return all
}

// Refusals is [Plane.Refusals] for one namespace, judging by the objects alone.
func Refusals(in cluster.Input, namespace string) []Refusal {
	m := newMemory()
	newPass(in, m, true).reconcile([]string{namespace})
	return m.refusals[namespace]
}

// Admit returns why the API server would refuse to create pod in c, if it would.
func Admit(c *cluster.Cluster, pod *cluster.Pod) (why Refusal, admitted bool) {
	s := &scope{pass: newPass(cluster.Input{Cluster: c}, newMemory(), true), namespace: pod.Namespace}
	return s.admit(pod)
}
