package volcano

import (
	"regexp"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// nodeRules maps the words in which Volcano and the Kubernetes plugins within
// it refuse a node. They name no taint, port or topology key.
var nodeRules = map[string]trace.Reason{
	"node(s) pod number exceeded":                                                   {Code: trace.CodeTooManyPods},
	"node(s) were unschedulable":                                                    {Code: trace.CodeCordoned},
	"node(s) didn't match Pod's node affinity/selector":                             {Code: trace.CodeNodeSelector},
	"node(s) had untolerated taint(s)":                                              {Code: trace.CodeTaint},
	"node(s) didn't have free ports for the requested pod ports":                    {Code: trace.CodeHostPort},
	"node(s) didn't match pod affinity rules":                                       {Code: trace.CodePodAffinity},
	"node(s) didn't match pod anti-affinity rules":                                  {Code: trace.CodePodAntiAffinity},
	"node(s) didn't satisfy existing pods anti-affinity rules":                      {Code: trace.CodeOthersAntiAffinity},
	"node(s) didn't match pod topology spread constraints":                          {Code: trace.CodeTopologySpread},
	"node(s) didn't match pod topology spread constraints (missing required label)": {Code: trace.CodeTopologyLabelMissing},
	"node(s) exceed max volume count":                                               {Code: trace.CodeVolumeCount},
	"node(s) had no available volume zone":                                          {Code: trace.CodeVolumeZone},
	"node(s) didn't match PersistentVolume's node affinity":                         {Code: trace.CodeVolumeAffinity},
	"node(s) had volume node affinity conflict":                                     {Code: trace.CodeVolumeAffinity},
	"node(s) didn't find available persistent volumes to bind":                      {Code: trace.CodeNoVolumeToBind},
	"node(s) had no available disk":                                                 {Code: trace.CodeDiskConflict},

	"node group affinity not specified":                    {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"node group label not found":                           {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"node does not satisfy the node group affinity":        {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"the CPU load of the node exceeds the upper limit.":    {Code: trace.CodeNodeLoad, Plugin: "usage", Subject: "cpu"},
	"the memory load of the node exceeds the upper limit.": {Code: trace.CodeNodeLoad, Plugin: "usage", Subject: "memory"},
}

func nodeRefusal(statuses []fitStatus) trace.Refusal {
	var refusal trace.Refusal
	for _, status := range statuses {
		if status.Code == 0 {
			continue
		}
		reason, known := nodeRules[status.Reason]
		resource, insufficient := strings.CutPrefix(status.Reason, "Insufficient ")
		switch {
		case insufficient && status.Plugin == "":
			reason = trace.Reason{Code: trace.CodeInsufficient, Subject: resource}
		case !known:
			reason = trace.Reason{Code: trace.CodeUnreadable, Plugin: status.Plugin, Subject: status.Reason}
		case reason.Plugin == "":
			reason.Plugin = "predicates"
		}
		reason.Resolvable = status.Code != unresolvable
		refusal = append(refusal, reason)
	}
	return refusal
}

var claimMissing = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" not found`)

// podRefusal reads the words in which a pod is refused before any node is tested.
func podRefusal(message string) (code trace.Code, subject string) {
	if match := claimMissing.FindStringSubmatch(message); match != nil {
		return trace.CodeClaimMissing, match[1]
	}
	if strings.Contains(message, "pod has unbound immediate PersistentVolumeClaims") {
		return trace.CodeClaimUnbound, ""
	}
	return trace.CodeUnreadable, message
}
