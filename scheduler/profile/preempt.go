package profile

// Preempt is how releases differ in preempt.
type Preempt struct{}

func (p *Preempt) rows() []row {
	return []row{}
}
