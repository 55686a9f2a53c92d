package cluster

// Active reports whether the pod waits, starts or runs.
func (p *Pod) Active() bool { return !p.Finished() && p.DeletionTimestamp == nil }

// Placed reports whether the pod is active, and has a node.
func (p *Pod) Placed() bool { return p.Active() && p.Node != "" }
