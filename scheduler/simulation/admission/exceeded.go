package admission

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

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
