// Package simulation runs one session after another, playing the part of the
// API server, the controllers and the kubelets in between.
//
// A simulation depends only on its input. Objects that a real controller has
// already dealt with are taken as they are: pods that it failed to create are
// made only if the objects show that the reason is gone.
package simulation

import "github.com/vcdebug/vcdebug/cluster"

// Reconcile returns in after the controllers' first pass, which gives
// hand-written workloads their PodGroups and pods.
func Reconcile(in cluster.Input) cluster.Input { return firstPass(in, newMemory()) }

func firstPass(in cluster.Input, m *memory) cluster.Input {
	c := newControllers(in, m, true)
	if c.reconcile(namespacesOf(in.Cluster)); !c.untouched() {
		in.Cluster = c.result()
	}
	return in
}

// Refusals returns why the owners in a namespace lack pods that they want,
// judging by the objects alone.
func Refusals(in cluster.Input, namespace string) []Refusal {
	m := newMemory()
	newControllers(in, m, true).reconcile([]string{namespace})
	return m.refusals[namespace]
}
