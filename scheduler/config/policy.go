package config

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// PolicyPredicates lists the predicates of the plugin kube-policy, in the
// order it applies them.
var PolicyPredicates = []string{
	"HostName", "PodFitsHostPorts", "MatchNodeSelector", "PodFitsResources", "NoDiskConflict",
	"PodToleratesNodeTaints", "MaxEBSVolumeCount", "MaxGCEPDVolumeCount", "MaxAzureDiskVolumeCount",
	"NoVolumeNodeConflict", "NoVolumeZoneConflict", "CheckNodeMemoryPressure", "CheckNodeDiskPressure",
	"MatchInterPodAffinity",
}

// PolicyPriorities lists the priorities of the plugin kube-policy.
var PolicyPriorities = []string{
	"LeastRequestedPriority", "MostRequestedPriority", "BalancedResourceAllocation", "SelectorSpreadPriority",
	"NodeAffinityPriority", "InterPodAffinityPriority", "TaintTolerationPriority", "ImageLocalityPriority",
	"EqualPriority",
}

// checkPolicy reports an unknown rule as not modelled rather than misspelt:
// kube-scheduler had more of them, and any one can decide a placement.
func (c *Config) checkPolicy(arguments Arguments) {
	check := func(name string, known []string) {
		if !slices.Contains(known, name) {
			c.warn(trace.CodeNotModelled, name, "the plugin kube-policy has no rule %q%s", name, hint(name, known))
		}
	}
	for _, name := range arguments.List("predicates") {
		check(name, PolicyPredicates)
	}
	weights := arguments.Section("priorities").values
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		check(name, PolicyPriorities)
		if !integer.accepts(weights[name]) {
			c.warn(trace.CodeConfiguration, name, "the plugin kube-policy ignores %s, whose weight must be %s", name, integer)
		}
	}
}
