package admission

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

// PageSize returns the bytes in a page of a resource such as hugepages-1Gi, or
// 0 if it is no kind of huge page.
func PageSize(name corev1.ResourceName) int64 {
	_, size, _ := strings.Cut(string(name), corev1.ResourceHugePagesPrefix)
	page, _ := intake.ParseQuantity(size) // Any other name gives 0.
	return max(page.Value(), 0)
}
