package profile

// Snapshot is how releases differ in what they make of pods and nodes.
type Snapshot struct{}

func (s *Snapshot) rows() []row {
	return []row{}
}
