package fix

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// tolerance absorbs the error of summing cores and devices as floats.
const tolerance = 1e-6

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

func isBytes(name corev1.ResourceName) bool {
	return strings.HasSuffix(string(name), "memory") && !strings.Contains(string(name), "/") ||
		strings.HasSuffix(string(name), "storage") || strings.Contains(string(name), corev1.ResourceHugePagesPrefix)
}

func isCores(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceRequestsCPU || name == corev1.ResourceLimitsCPU
}

// stepOf returns the unit in which a person would change an amount of this size.
func stepOf(name corev1.ResourceName, size float64) float64 {
	switch page := admission.PageSize(name); {
	case page > 0:
		return float64(page) * math.Ceil(stepOf(corev1.ResourceMemory, size)/float64(page))
	case isCores(name) && size < 4:
		return 0.1
	case isBytes(name) && size < 4*gibibyte:
		return 64 * mebibyte
	case isBytes(name):
		return gibibyte
	}
	return 1
}

// steps returns how many steps it takes to cover an amount.
func steps(amount, step float64) int {
	return int(min(math.Ceil(amount/step-tolerance), math.MaxInt32))
}

func roundUp(name corev1.ResourceName, value float64) float64 {
	step := stepOf(name, value)
	return math.Ceil(value/step-tolerance) * step
}

func quantityOf(name corev1.ResourceName, value float64) resource.Quantity {
	if isBytes(name) {
		return *resource.NewQuantity(int64(value), resource.BinarySI)
	}
	return *resource.NewMilliQuantity(int64(math.Round(value*1000)), resource.DecimalSI)
}

func valueIn(list corev1.ResourceList, name corev1.ResourceName) float64 {
	quantity := list[name]
	if whole, ok := quantity.AsInt64(); ok {
		return float64(whole)
	}
	return quantity.AsFloat64Slow()
}

// set gives a resource list an entry.
func set(list *corev1.ResourceList, name corev1.ResourceName, value float64) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = quantityOf(name, value)
}

// differing returns the entries of now that were otherwise before, or nil.
func differing(now, before corev1.ResourceList) (changed corev1.ResourceList) {
	for name, amount := range now {
		if !amount.Equal(before[name]) {
			set(&changed, name, amount.AsFloat64Slow())
		}
	}
	return changed
}
