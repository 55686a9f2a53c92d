package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Amount is a quantity of one resource in cores, bytes or devices. It is
// fractional where shares are: a queue can deserve 2.67 GPUs.
type Amount struct {
	Name  corev1.ResourceName `json:"name"`
	Value float64             `json:"value"`
}

// Resources is a list of amounts sorted by name.
type Resources []Amount

// ResourcesOf converts a Kubernetes resource list.
func ResourcesOf(list corev1.ResourceList) Resources {
	resources := make(Resources, 0, len(list))
	for name, quantity := range list {
		resources = append(resources, Amount{name, quantity.AsFloat64Slow()})
	}
	slices.SortFunc(resources, func(a, b Amount) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return resources
}

// Lookup returns the amount of one resource and whether r lists it.
func (r Resources) Lookup(name corev1.ResourceName) (float64, bool) {
	for _, amount := range r {
		if amount.Name == name {
			return amount.Value, true
		}
	}
	return 0, false
}

// Of returns the amount of one resource, or 0.
func (r Resources) Of(name corev1.ResourceName) float64 {
	value, _ := r.Lookup(name)
	return value
}

// String returns the amount in Kubernetes units, as in "16Gi memory".
func (a Amount) String() string { return text.Amount(a.Name, a.Value) + " " + string(a.Name) }

// String lists the amounts, as in "500m cpu, 16Gi memory".
func (r Resources) String() string {
	if len(r) == 0 {
		return "nothing"
	}
	return strings.Join(lists.Map(r, Amount.String), ", ")
}

// AddTo adds n times list to sum. It changes no quantity in place, so sum may share them.
func AddTo(sum, list corev1.ResourceList, n int32) {
	if n == 0 {
		return
	}
	for name, amount := range list {
		total := amount.DeepCopy()
		total.Mul(int64(n))
		total.Add(sum[name])
		sum[name] = total
	}
}
