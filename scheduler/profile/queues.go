package profile

// Queues is how releases differ in admitting jobs, and in queues' shares and limits.
type Queues struct{}

func (q *Queues) rows() []row {
	return []row{}
}
