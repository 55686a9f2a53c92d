package profile

// Turns is how releases differ in allocate, backfill and the phases of PodGroups.
type Turns struct{}

func (t *Turns) rows() []row {
	return []row{}
}
