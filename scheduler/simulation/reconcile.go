package simulation

import "github.com/vcdebug/vcdebug/cluster"

// Reconcile returns in after the controllers' first pass, which gives
// hand-written workloads their PodGroups and pods.
func Reconcile(in cluster.Input) cluster.Input {
	c := newControllers(in, newMemory(), true)
	c.reconcile(namespacesOf(in.Cluster))
	in.Cluster = c.result()
	return in
}

// Refusals returns why the owners in a namespace lack pods that they want,
// judging by the objects alone.
func Refusals(in cluster.Input, namespace string) []Refusal {
	m := newMemory()
	newControllers(in, m, true).reconcile([]string{namespace})
	return m.refusals[namespace]
}
