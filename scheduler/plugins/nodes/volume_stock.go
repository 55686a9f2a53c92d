package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelper "k8s.io/component-helpers/storage/volume"

	"github.com/vcdebug/vcdebug/scheduler/session"
)

// stock holds the volumes that waiting claims may take, by where they can be used.
type stock struct {
	// reserved holds the volumes that name a claim.
	reserved map[types.NamespacedName][]*corev1.PersistentVolume
	// unclaimed holds the others by name, and byClass for each node the shelves that it reaches.
	unclaimed map[string]*stocked
	byClass   map[string][][]*shelf
	// suits is shared by the claims that ask for the same.
	suits map[string]suitability
}

// A shelf is the volumes of one class and reach, smallest first.
type shelf struct {
	volumes []*stocked
	// gone counts the leading ones that are taken.
	gone int
}

type stocked struct {
	*corev1.PersistentVolume
	shelf *shelf
	// rank is its place among all, by size and then name.
	rank  int
	taken bool
}

// suitability says, by rank, whether a volume suits a claim.
type suitability []uint8

const (
	unasked uint8 = iota
	suitable
	unsuitable
)

func (v *view) takeStock() *stock {
	s := &stock{
		reserved: map[types.NamespacedName][]*corev1.PersistentVolume{}, unclaimed: map[string]*stocked{},
		byClass: map[string][][]*shelf{}, suits: map[string]suitability{},
	}
	var volumes []*corev1.PersistentVolume
	for volume := range v.s.Cluster.Volumes().All() {
		if ref := volume.Spec.ClaimRef; ref != nil {
			name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
			s.reserved[name] = append(s.reserved[name], volume)
		} else {
			volumes = append(volumes, volume)
		}
	}
	slices.SortStableFunc(volumes, func(a, b *corev1.PersistentVolume) int {
		return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
	})
	type place struct {
		class string
		reach *reach
	}
	shelves := map[place]*shelf{}
	for rank, volume := range volumes {
		at := place{storagehelper.GetPersistentVolumeClass(volume), v.reachOf(volume)}
		if s.byClass[at.class] == nil {
			s.byClass[at.class] = make([][]*shelf, len(v.s.Nodes))
		}
		if shelves[at] == nil {
			shelves[at] = &shelf{}
			byNode := s.byClass[at.class]
			for _, id := range at.reach.nodes {
				byNode[id] = append(byNode[id], shelves[at])
			}
		}
		item := &stocked{PersistentVolume: volume, shelf: shelves[at], rank: rank}
		s.unclaimed[volume.Name], item.shelf.volumes = item, append(item.shelf.volumes, item)
	}
	return s
}

// suits asks without a node, which leaves out the node affinity and the access modes.
func suits(c claim, volume *corev1.PersistentVolume) bool {
	match, _ := storagehelper.FindMatchingVolume(c, []*corev1.PersistentVolume{volume}, nil, nil, false, true)
	return match != nil
}

// setTaken marks a volume, unless it is reserved and so no other claim's to take.
func (s *stock) setTaken(name string, taken bool) {
	volume := s.unclaimed[name]
	if volume == nil {
		return
	}
	volume.taken = taken
	from := volume.shelf
	if !taken {
		from.gone = 0
	}
	for from.gone < len(from.volumes) && from.volumes[from.gone].taken {
		from.gone++
	}
}

// An offer is the unclaimed volumes as one claim sees them.
type offer struct {
	claim  claim
	byNode [][]*shelf
	suits  suitability
}

func (s *stock) offerTo(c claim) offer {
	class := storagehelper.GetPersistentVolumeClaimClass(c)
	if s.byClass[class] == nil {
		return offer{}
	}
	spec, _ := c.Spec.Marshal() // Generated code, which cannot fail on what was decoded.
	key := class + "\x00" + string(spec)
	if s.suits[key] == nil {
		s.suits[key] = make(suitability, len(s.unclaimed))
	}
	return offer{c, s.byClass[class], s.suits[key]}
}

// smallestOn returns the name of the smallest free volume that suits the claim
// on n, and is in none of the bindings.
func (o *offer) smallestOn(n *session.Node, bindings []session.VolumeBinding) string {
	if o.byNode == nil {
		return ""
	}
	var best *stocked
	for _, from := range o.byNode[n.ID] {
		for _, volume := range from.volumes[from.gone:] {
			if best != nil && best.rank < volume.rank {
				break
			}
			if !volume.taken && o.takes(volume) && !binds(bindings, volume.Name) {
				best = volume
				break
			}
		}
	}
	if best == nil {
		return ""
	}
	return best.Name
}

func (o *offer) takes(volume *stocked) bool {
	known := &o.suits[volume.rank]
	if *known == unasked {
		*known = unsuitable
		// Only a hand-written volume can have no access mode.
		accessible := len(volume.Spec.AccessModes) == 0 || storagehelper.CheckAccessModes(o.claim, volume.PersistentVolume)
		if accessible && suits(o.claim, volume.PersistentVolume) {
			*known = suitable
		}
	}
	return *known == suitable
}

func binds(bindings []session.VolumeBinding, volume string) bool {
	return slices.ContainsFunc(bindings, func(b session.VolumeBinding) bool { return b.Volume == volume })
}
