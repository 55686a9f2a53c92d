package vector

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// AttachPrefix and a CSI driver's name make the resource that counts a node's
// attached volumes.
const AttachPrefix = corev1.ResourceAttachableVolumesPrefix + "csi-"

// Unoffered is the dimension, if a space has it, of every resource that has
// none of its own. It is no valid name, so no node offers any.
const Unoffered corev1.ResourceName = "unoffered resources"

// Space maps resource names to dimensions.
type Space struct {
	// Partial is set if it leaves out resources that are offered, and that nothing requests.
	Partial bool

	names  []corev1.ResourceName
	dims   map[corev1.ResourceName]int
	byName []int
	// scale is the number of vector units in a core, byte or device.
	scale     Vector
	tolerance Vector
}

// Counted reports whether Volcano tracks a resource of this name at all (api/resource_info.go, NewResource).
func Counted(name corev1.ResourceName) bool {
	switch name {
	case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage:
		return true
	}
	has := func(prefix string) bool { return strings.HasPrefix(string(name), prefix) }
	if has("count/") || has(corev1.DefaultResourceRequestsPrefix) {
		return false
	}
	return has(corev1.ResourceHugePagesPrefix) || has(corev1.ResourceAttachableVolumesPrefix) ||
		strings.Contains(string(name), "/")
}

// NewSpace returns the space of the given resources.
func NewSpace(named []corev1.ResourceName, tolerance Tolerance) *Space {
	s := &Space{names: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods}}
	for _, name := range lists.SortedSet(named) {
		if (Counted(name) || name == Unoffered) && !slices.Contains(s.names[:firstNamed], name) {
			s.names = append(s.names, name)
		}
	}
	s.dims = make(map[corev1.ResourceName]int, len(s.names))
	for d, name := range s.names {
		s.dims[name] = d
		s.byName = append(s.byName, d)
		s.scale = append(s.scale, scaleOf(name))
		s.tolerance = append(s.tolerance, tolerance.of(name))
	}
	slices.SortFunc(s.byName, func(a, b int) int { return strings.Compare(string(s.names[a]), string(s.names[b])) })
	return s
}

func scaleOf(name corev1.ResourceName) float64 {
	if name == corev1.ResourceMemory || name == corev1.ResourcePods || strings.HasPrefix(string(name), AttachPrefix) {
		return 1
	}
	return 1000
}

// Tolerance is the shortfall that still counts as enough: in bytes of memory,
// and in thousandths of a core or a device. It is never below [Negligible].
type Tolerance struct{ Bytes, Thousandths float64 }

func (t Tolerance) of(name corev1.ResourceName) float64 {
	switch {
	case name == corev1.ResourceMemory:
		return max(t.Bytes, Negligible)
	case scaleOf(name) == 1:
		return Negligible
	}
	return max(t.Thousandths, Negligible)
}

// Len returns the number of dimensions.
func (s *Space) Len() int { return len(s.names) }

// Name returns the resource of a dimension.
func (s *Space) Name(d int) corev1.ResourceName { return s.names[d] }

// Dim returns the dimension of a resource, if the space has it.
func (s *Space) Dim(name corev1.ResourceName) (int, bool) {
	d, ok := s.dims[name]
	return d, ok
}

// Equal reports whether two spaces have the same dimensions.
func (s *Space) Equal(other *Space) bool {
	return s.Partial == other.Partial && slices.Equal(s.names, other.names)
}

// Tolerance returns the shortfall that still counts as enough.
func (s *Space) Tolerance(d int) float64 { return s.tolerance[d] }

// Zero returns a new vector of nothing.
func (s *Space) Zero() Vector { return make(Vector, len(s.names)) }

// Unlimited returns a new vector that is infinite in every dimension.
func (s *Space) Unlimited() Vector { return slices.Repeat(Vector{math.Inf(1)}, len(s.names)) }

// Of converts a resource list.
func (s *Space) Of(list corev1.ResourceList) Vector {
	v := s.Zero()
	s.Overlay(v, list)
	return v
}

// Overlay sets the dimensions of v that list names.
func (s *Space) Overlay(v Vector, list corev1.ResourceList) {
	rest, pooled := s.dims[Unoffered]
	for name, quantity := range list {
		if d, ok := s.dims[name]; ok {
			v[d] = units(quantity, s.scale[d])
		} else if pooled && Counted(name) {
			v[rest] = max(v[rest], units(quantity, s.scale[rest]))
		}
	}
}

// units rounds up as Kubernetes does, yet never overflows or goes negative.
func units(quantity resource.Quantity, scale float64) float64 {
	const largestExact, largest = 1 << 62, 1e30
	switch roughly := quantity.AsApproximateFloat64() * scale; {
	case !(roughly > 0):
		return 0
	case roughly > largestExact:
		return min(roughly, largest)
	case scale == 1:
		return float64(quantity.Value())
	}
	return float64(quantity.MilliValue())
}

// Covers reports whether have is, within the tolerance, at least need.
func (s *Space) Covers(have, need Vector) bool {
	for d, amount := range need {
		if amount-have[d] >= s.tolerance[d] {
			return false
		}
	}
	return true
}

// Public converts an amount of dimension d to cores, bytes or devices.
func (s *Space) Public(d int, amount float64) float64 { return amount / s.scale[d] }

// Resources converts v, leaving out its zeros.
func (s *Space) Resources(v Vector) cluster.Resources {
	var resources cluster.Resources
	for _, d := range s.byName[:len(v)] {
		if v[d] != 0 {
			resources = append(resources, cluster.Amount{Name: s.names[d], Value: s.Public(d, v[d])})
		}
	}
	return resources
}

// Slab hands out vectors that share one allocation.
type Slab struct {
	width int
	free  Vector
}

// Slab returns a slab with room for the given number of vectors.
func (s *Space) Slab(vectors int) *Slab { return &Slab{s.Len(), make(Vector, vectors*s.Len())} }

// Copy returns a new vector equal to v, or to zero if v is nil.
func (s *Slab) Copy(v Vector) Vector {
	copied := s.free[:s.width:s.width]
	s.free = s.free[s.width:]
	copy(copied, v)
	return copied
}
