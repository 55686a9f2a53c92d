package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/text"
)

func (v *validator) checkResources(list corev1.ResourceList, field string) {
	// Quotas, and the minimums that are checked against them, have names of their own.
	quota := field == "hard" || field == "used" || field == "minResources"
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount, step := list[name], manifest.Step{Key: string(name)}
		switch message := resourceFault(string(name), amount); {
		case message != "":
			v.refuse(message, step)
		case name == corev1.ResourceMemory && amount.Format == resource.DecimalSI && amount.Sign() > 0 && amount.Value() < 1e6:
			v.doubt("bytes", fmt.Sprintf("taken as %d bytes; is a unit such as Mi or Gi missing?", amount.Value()), step)
		case !quota && !qualifiedResource(string(name)):
			v.doubt("resource "+string(name), "Volcano ignores a resource of this name; a device has a domain, as in nvidia.com/gpu", step)
		}
	}
}

func qualifiedResource(name string) bool {
	return strings.Contains(name, "/") || slices.Contains([]string{"cpu", "memory", "pods", "storage", "ephemeral-storage"}, name) ||
		strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) || strings.HasPrefix(name, corev1.ResourceAttachableVolumesPrefix)
}

func (v *validator) checkLimits(resources corev1.ResourceRequirements) {
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		if request, limit := resources.Requests[name], resources.Limits[name]; request.Cmp(limit) > 0 {
			v.doubt("limit", fmt.Sprintf("%s is above the limit of %s, so an API server would refuse the pod", &request, &limit),
				manifest.Step{Key: "requests"}, manifest.Step{Key: string(name)})
		}
	}
}

func resourceFault(name string, amount resource.Quantity) string {
	const mebibyte = 1 << 20
	switch lower := strings.ToLower(name); {
	case amount.Sign() < 0:
		return amount.String() + " is negative"
	case name == "memory" && amount.Value() < mebibyte && amount.MilliValue()%1000 != 0:
		return amount.String() + ` is a fraction of a byte: "m" means thousandths, and "Mi" mebibytes`
	case name != "cpu" && (lower == "cpu" || lower == "cpus"):
		return `no such resource; did you mean "cpu"?`
	case name != "memory" && (lower == "mem" || text.Distance(lower, "memory", 1) <= 1):
		return `no such resource; did you mean "memory"?`
	case strings.ContainsFunc(name, strayInName):
		return "no resource can have this name"
	}
	return ""
}
