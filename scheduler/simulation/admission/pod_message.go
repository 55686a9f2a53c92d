package admission

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// The API server's words for its refusals.
var (
	noPriorityClass = regexp.MustCompile(`no PriorityClass with name ([a-z0-9.-]+) was found`)
	noRuntimeClass  = regexp.MustCompile(`RuntimeClass \\?"([a-z0-9.-]+)\\?" not found`)
	byLimitRange    = regexp.MustCompile(`(?:imum \S+ usage|max limit to request ratio) per (?:Container|Pod) is`)
	byQuota         = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`)
	mustSpecify     = regexp.MustCompile(`((?:requests\.|limits\.)?(?:cpu|memory)) for: ([a-z0-9-]+)`)
)

// Reported returns what the message of a controller's event tells of the refusal of a pod
// in a namespace. The API server names no LimitRange, and By is zero if it blames nothing known.
func Reported(namespace, message string) (r PodRefusal) {
	if match := noPriorityClass.FindStringSubmatch(message); match != nil {
		return PodRefusal{Rule: ClassMissing, By: cluster.KindPriorityClass.Named(match[1])}
	}
	if match := noRuntimeClass.FindStringSubmatch(message); match != nil {
		return PodRefusal{Rule: ClassMissing, By: cluster.KindRuntimeClass.Named(match[1])}
	}
	if byLimitRange.MatchString(message) {
		return PodRefusal{By: cluster.Key{Kind: cluster.KindLimitRange, Namespace: namespace}}
	}
	if match := byQuota.FindStringSubmatch(message); match != nil {
		r.By = cluster.Key{Kind: cluster.KindResourceQuota, Namespace: namespace, Name: match[1]}
		for _, unstated := range mustSpecify.FindAllStringSubmatch(message, -1) {
			r.Rule, r.Container, r.Unstated = Unstated, unstated[2], append(r.Unstated, corev1.ResourceName(unstated[1]))
		}
	}
	return r
}

// AtHand reports whether c holds enough of what made a [Reported] refusal to judge a pod anew.
func AtHand(c *cluster.Cluster, by cluster.Key) bool {
	if by.Kind == cluster.KindLimitRange {
		return c.LimitRanges().In(by.Namespace).Len() > 0
	}
	return c.Get(by) != nil || c.Lacks(by) && by.Kind != cluster.KindResourceQuota
}
