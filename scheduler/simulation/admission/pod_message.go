package admission

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

// The API server's words for its refusals.
var (
	noPriorityClass = regexp.MustCompile(`no PriorityClass with name ([a-z0-9.-]+) was found`)
	noRuntimeClass  = regexp.MustCompile(`RuntimeClass \\?"([a-z0-9.-]+)\\?" not found`)
	byRatio         = regexp.MustCompile(`max limit to request ratio per (?:Container|Pod) is`)
	byBound         = regexp.MustCompile(`(min|max)imum (\S+) usage per (Container|Pod) is (\w+(?:\.\w+)?)(?:, but |\. +No )(request|limit) is (\w+(?:\.\w+)?)`)
	byQuota         = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`)
	mustSpecify     = regexp.MustCompile(`(?:must specify |; |,)((?:requests\.|limits\.)?(?:cpu|memory))\b(?: for: ([a-z0-9-]+))?`)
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
	if match := byBound.FindStringSubmatch(message); match != nil || byRatio.MatchString(message) {
		r = reportedBound(match)
		r.By = cluster.Key{Kind: cluster.KindLimitRange, Namespace: namespace}
		return r
	}
	if match := byQuota.FindStringSubmatch(message); match != nil {
		r.By = cluster.Key{Kind: cluster.KindResourceQuota, Namespace: namespace, Name: match[1]}
		for _, unstated := range mustSpecify.FindAllStringSubmatch(message, -1) {
			r.Rule, r.Container, r.Unstated = Unstated, cmp.Or(unstated[2], someContainer), append(r.Unstated, corev1.ResourceName(unstated[1]))
		}
	}
	return r
}

// someContainer is the Container of a refusal whose message names none.
const someContainer = "*"

// reportedBound reads a match of byBound. Without one, the refusal has no rule.
func reportedBound(match []string) PodRefusal {
	if match == nil {
		return PodRefusal{}
	}
	bound, err := intake.ParseQuantity(match[4])
	if err != nil {
		return PodRefusal{}
	}
	r := PodRefusal{Rule: AboveMaximum, Resource: corev1.ResourceName(match[2]), Bound: bound, Side: Side(match[5])}
	if match[1] == "min" {
		r.Rule = BelowMinimum
	}
	if match[3] == string(corev1.LimitTypeContainer) {
		r.Container = someContainer
	}
	if has, err := intake.ParseQuantity(match[6]); err == nil {
		r.Has = &has
	}
	return r
}

// AtHand reports whether c holds enough of what made a [Reported] refusal to judge a pod anew.
func AtHand(c *cluster.Cluster, by cluster.Key) bool {
	switch by.Kind {
	case cluster.KindLimitRange:
		return c.LimitRanges().In(by.Namespace).Len() > 0
	case cluster.KindPriorityClass, cluster.KindRuntimeClass:
		return c.Get(by) != nil || c.Lacks(by)
	}
	return c.Get(by) != nil
}

// Exceeded is the API server's refusal of an object for which a ResourceQuota has no room.
type Exceeded struct {
	// Pod is empty if the object is no pod.
	Pod, Quota string
	// These hold only the resources that are exceeded.
	Requested, Used, Limited corev1.ResourceList
}

var exceededQuota = regexp.MustCompile(`(?:pods "([^"]+)" is forbidden: )?exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)`)

// ExceededIn finds such a refusal in a message that quotes it, such as a controller's event.
func ExceededIn(message string) (refusal Exceeded, found bool) {
	match := exceededQuota.FindStringSubmatch(message)
	if match == nil {
		return Exceeded{}, false
	}
	return Exceeded{match[1], match[2], parseAmounts(match[3]), parseAmounts(match[4]), parseAmounts(match[5])}, true
}

func parseAmounts(list string) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if quantity, err := intake.ParseQuantity(strings.TrimRight(value, "]")); err == nil {
			amounts[corev1.ResourceName(name)] = quantity
		}
	}
	return amounts
}
