package cluster

// Safeguards are the ways in which a session departs from Volcano so as to do
// no harm. A session that predicts Volcano has none. Each is a field of its
// own, so that a trace replays with just those that its scheduler had.
type Safeguards struct {
	// HoldUnmodelled leaves jobs pending that use a field not implemented,
	// rather than scheduling them as if they did not.
	HoldUnmodelled bool `json:"holdUnmodelled,omitempty"`
	// AllAntiAffinity heeds the required anti-affinity of the pods that Volcano
	// overlooks: those placed in the same session, and those on nodes that
	// NodeSelector leaves out.
	AllAntiAffinity bool `json:"allAntiAffinity,omitempty"`
	// FirmBinds binds a pod only where it fits with evicted pods still there,
	// and without pods that were merely promised a place. Otherwise it is pipelined.
	FirmBinds bool `json:"firmBinds,omitempty"`
	// MigratedVolumes counts in-tree EBS, GCE and Azure disks against the attach
	// limit of the CSI driver that serves them, as Kubernetes does.
	MigratedVolumes bool `json:"migratedVolumes,omitempty"`
	// UsefulEvictions evicts only if the node's rules and the queue's limits
	// then take the pod that the room is for.
	UsefulEvictions bool `json:"usefulEvictions,omitempty"`
	// ProtectedPods lets conformance, pdb and cdp spare a pod whichever tier
	// offers it, and counts a session's evictions against their budgets.
	ProtectedPods bool `json:"protectedPods,omitempty"`
}

// AllSafeguards returns those of a scheduler that acts on a cluster.
func AllSafeguards() Safeguards {
	return Safeguards{
		HoldUnmodelled: true, AllAntiAffinity: true, FirmBinds: true, MigratedVolumes: true,
		UsefulEvictions: true, ProtectedPods: true,
	}
}
