package admission

import (
	"fmt"
	"maps"
	"slices"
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

func checkPod(spec *corev1.PodSpec) error {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		if err := checkResources(container.Resources); err != nil {
			return fmt.Errorf("in container %s, %w", container.Name, err)
		}
	}
	for i, c := range spec.TopologySpreadConstraints {
		if slices.ContainsFunc(spec.TopologySpreadConstraints[:i], func(earlier corev1.TopologySpreadConstraint) bool {
			return earlier.TopologyKey == c.TopologyKey && earlier.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			return fmt.Errorf("two topology spread constraints on %s are both %s", c.TopologyKey, c.WhenUnsatisfiable)
		}
	}
	return nil
}

func checkResources(r corev1.ResourceRequirements) error {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			amount := list[name]
			if limit, limited := r.Limits[name]; limited && amount.Cmp(limit) > 0 {
				return fmt.Errorf("the request for %s is above its limit", name)
			}
			if page := PageSize(name); page > 0 && amount.Value()%page != 0 {
				return fmt.Errorf("%s of %s is not a whole number of pages", &amount, name)
			}
		}
	}
	return nil
}

func hasWholeCores(spec *corev1.PodSpec) bool {
	return !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		stated := c.Resources.Requests
		if len(stated) == 0 {
			stated = c.Resources.Limits
		}
		return stated.Cpu().IsZero() || stated.Cpu().MilliValue()%1000 != 0
	})
}
