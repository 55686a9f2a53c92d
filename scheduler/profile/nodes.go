package profile

// Nodes is how releases differ in filtering and scoring nodes.
type Nodes struct{}

func (n *Nodes) rows() []row {
	return []row{}
}
