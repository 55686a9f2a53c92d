// Package plugins holds the policies that a configuration can name. Each is a
// type that implements some of the extension points in package session.
package plugins

import (
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/plugins/arbiter"
	"github.com/vcdebug/vcdebug/scheduler/plugins/nodes"
	"github.com/vcdebug/vcdebug/scheduler/plugins/shares"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// An entry is all that the scheduler knows of a plugin.
type entry struct {
	name, note string
	// open makes its state for one session. It is nil if the plugin is not implemented.
	open      func(*session.Session, *config.Plugin) session.Plugin
	arguments config.Signature
	reads     cluster.Kind
	added     bool
	check     func(config.Arguments) []trace.Warning
}

var registry = []entry{
	{name: "priority", open: openPriority, reads: cluster.KindPriorityClass, note: "Orders jobs and pods; offers those of lower priority."},
	{name: "gang", open: openGang, note: "Minimums of jobs and roles."},
	{name: "conformance", open: openConformance, note: "Spares critical pods."},
	{name: "overcommit", open: shares.OpenOvercommit, note: "The cluster-wide admission budget.", arguments: config.Signature{
		"overcommit-factor": config.Number,
	}},
	{name: "drf", open: shares.OpenDRF, note: "Flat and hierarchical."},
	{name: "proportion", open: shares.OpenProportion, note: "Shares by weight."},
	{name: "capacity", open: shares.OpenCapacity, note: "Flat and hierarchical.", arguments: config.Signature{
		"ancestorReclaimLevel": config.Int, "capacity.DynamicResourceAllocationEnable": config.Bool,
		"capacity.DRAConsumableCapacityEnable": config.Bool,
	}},
	{name: "predicates", open: nodes.OpenPredicates, note: "Every filter but DynamicResources.", arguments: config.Signature{
		"predicate.NodeAffinityEnable": config.Bool, "predicate.TaintTolerationEnable": config.Bool,
		"predicate.NodePortsEnable": config.Bool, "predicate.PodAffinityEnable": config.Bool,
		"predicate.NodeVolumeLimitsEnable": config.Bool, "predicate.VolumeZoneEnable": config.Bool,
		"predicate.PodTopologySpreadEnable": config.Bool, "predicate.VolumeBindingEnable": config.Bool,
		"predicate.DynamicResourceAllocationEnable": config.Bool, "predicate.CacheEnable": config.Bool,
		"predicate.ProportionalEnable": config.Bool, "predicate.resources": config.String, "predicate.resources.": config.Number,
		"volumebinding.weight": config.Int, "volumebinding.bindTimeoutSeconds": config.Int,
	}},
	{name: "nodeorder", open: nodes.OpenNodeOrder, note: "All eight scorers.", arguments: config.Signature{
		"leastrequested.weight": config.Int, "mostrequested.weight": config.Int, "balancedresource.weight": config.Int,
		"nodeaffinity.weight": config.Int, "tainttoleration.weight": config.Int, "podaffinity.weight": config.Int,
		"podtopologyspread.weight": config.Int, "imagelocality.weight": config.Int,
	}},
	{name: "binpack", open: nodes.OpenBinpack, note: "Scores full nodes higher.", arguments: config.Signature{
		"binpack.weight": config.Int, "binpack.cpu": config.Int, "binpack.memory": config.Int,
		"binpack.resources": config.String, "binpack.resources.": config.Int,
	}},
	{name: "sla", open: openSLA, note: "Admits and holds room for jobs that waited too long.", arguments: config.Signature{
		"sla-waiting-time": config.String,
	}},
	{name: "resourcequota", open: openResourceQuota, reads: cluster.KindResourceQuota, note: "Admits by the namespace's quotas."},
	{name: "pdb", open: openPDB, reads: cluster.KindDisruptionBudget, note: "Spares pods under a disruption budget."},
	{name: "cdp", open: openCDP, note: "Spares pods that were just scheduled."},
	{name: "nodegroup", open: nodes.OpenNodeGroup, note: "Ties queues to groups of nodes.", arguments: config.Signature{
		"strict": config.Bool, "enablePreferredOrder": config.Bool,
	}},
	{name: "usage", open: nodes.OpenUsage, reads: cluster.KindNodeMetrics, check: nodes.CheckUsage,
		note: "Load from metrics-server or Prometheus; not from Elasticsearch.", arguments: config.Signature{
			"usage.weight": config.Int, "cpu.weight": config.Int, "memory.weight": config.Int, "thresholds": config.Mapping,
		}},
	{name: "arbiter", open: arbiter.Open, reads: cluster.KindScore, added: true,
		note: "Added by vcdebug: Arbiter's scoring scripts.", arguments: config.Signature{
			"arbiter.weight": config.Int, "arbiter.namespace": config.String,
			"arbiter.runMilliseconds": config.Int, "arbiter.sessionMilliseconds": config.Int,
		}},
	{name: "kube-policy", open: nodes.OpenPolicy, check: nodes.CheckPolicy, added: true,
		note: "Added by vcdebug: kube-scheduler's classic predicates and priorities.", arguments: config.Signature{
			"predicates": config.String, "priorities": config.Mapping, "roundRobin": config.Bool,
		}},
	{name: "deviceshare", note: "Shared GPUs and NPUs."},
	{name: "numa-aware", note: "NUMA topology."},
	{name: "task-topology", note: "Affinity between a job's roles."},
	{name: "network-topology-aware", note: "HyperNodes."},
	{name: "resource-strategy-fit", note: "Per-resource scoring strategies."},
	{name: "tdm", note: "Nodes lent out by time of day."},
	{name: "rescheduling", note: "Names victims for `shuffle`."},
	{name: "extender", note: "Calls out over HTTP, which no re-run can repeat."},
}

// Features lists the plugins.
func Features() (features config.Features) {
	for _, e := range registry {
		features = append(features, config.Feature{
			Kind: config.PluginKind, Name: e.name, Implemented: e.open != nil, Added: e.added, Note: e.note,
			Arguments: e.arguments, Check: e.check, Reads: e.reads,
		})
	}
	return features
}

// Register opens the configured plugins, in order. The configuration has
// already warned of those that are not implemented.
func Register(s *session.Session) {
	for tier, configured := range s.Config.Tiers {
		for i := range configured {
			if plugin := &configured[i]; plugin.Implemented {
				at := slices.IndexFunc(registry, func(e entry) bool { return e.name == plugin.Name })
				s.Register(plugin, uint8(min(tier+1, math.MaxUint8)), registry[at].open)
			}
		}
	}
}
