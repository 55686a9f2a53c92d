package cluster

import (
	"encoding/json"
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// NodeGroupLimitsAnnotation holds the most that a queue may use of each group of nodes, as JSON.
const NodeGroupLimitsAnnotation = "scheduling.volcano.sh/nodegroup-resource-limits"

// hugeExponent matches a quantity that would take very long to compute with.
var hugeExponent = regexp.MustCompile(`[\d.][eE][-+]?\d{3,}\s*("\s*)?[,}]`)

// NodeGroupLimits reads a value of [NodeGroupLimitsAnnotation].
func NodeGroupLimits(written string) (limits map[string]corev1.ResourceList, readable bool) {
	if written != "" && (hugeExponent.MatchString(written) || json.Unmarshal([]byte(written), &limits) != nil) {
		return nil, false
	}
	return limits, true
}
