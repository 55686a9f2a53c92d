package profile

// Victims is how releases differ in the choice of victims, and in reclaim.
type Victims struct{}

func (v *Victims) rows() []row {
	return []row{}
}
