package config

import "slices"

// FeatureKind says what sort of thing a Feature is.
type FeatureKind string

// The kinds of feature.
const (
	ActionKind FeatureKind = "action"
	PluginKind FeatureKind = "plugin"
	FieldKind  FeatureKind = "field"
)

// Feature is an action, a plugin or a scheduling field.
type Feature struct {
	Kind        FeatureKind
	Name        string
	Implemented bool
	Note        string

	arguments signature
}

// The fields whose use makes a job's outcome uncertain.
const (
	FieldNetworkTopology = "PodGroup spec.networkTopology"
	FieldSubGroups       = "PodGroup spec.subGroupPolicy"
	FieldResourceClaims  = "Pod spec.resourceClaims"
	FieldHugeTerms       = "Pod affinity or spreading of very many terms"
)

// Features returns everything that Volcano v1.15.1 schedules by, and the
// plugins that vcdebug adds.
func Features() []Feature { return slices.Clone(features) }

// Lookup returns the named feature, or nil.
func Lookup(kind FeatureKind, name string) *Feature {
	for i := range features {
		if features[i].Kind == kind && features[i].Name == name {
			return &features[i]
		}
	}
	return nil
}

func namesOf(kind FeatureKind) (names []string) {
	for _, feature := range features {
		if feature.Kind == kind {
			names = append(names, feature.Name)
		}
	}
	return names
}

func have(kind FeatureKind, name, note string, arguments signature) Feature {
	return Feature{Kind: kind, Name: name, Implemented: true, Note: note, arguments: arguments}
}

func lack(kind FeatureKind, name, note string) Feature {
	return Feature{Kind: kind, Name: name, Note: note}
}

var errorCache = signature{"predicateErrorCacheEnable": boolean}

var features = []Feature{
	have(ActionKind, "enqueue", "Admits jobs by their `minResources`.", nil),
	have(ActionKind, "allocate", "Places gangs, with pipelining and nominated nodes.", errorCache),
	have(ActionKind, "backfill", "Places pods that request nothing.", errorCache),
	have(ActionKind, "preempt", "Between and within jobs; also the topology-aware mode.", signature{
		"predicateErrorCacheEnable": boolean, "enableTopologyAwarePreemption": boolean,
		"topologyAwarePreemptWorkerNum": integer, "minCandidateNodesPercentage": integer,
		"minCandidateNodesAbsolute": integer, "maxCandidateNodesAbsolute": integer,
	}),
	have(ActionKind, "reclaim", "Between queues.", errorCache),
	lack(ActionKind, "shuffle", "Evicts the pods that plugins name."),
	lack(ActionKind, "gangpreempt", "Evicts for a whole gang within a queue."),
	lack(ActionKind, "gangreclaim", "Evicts for a whole gang between queues."),

	have(PluginKind, "priority", "Orders jobs and pods; offers those of lower priority.", nil),
	have(PluginKind, "gang", "Minimums of jobs and roles.", nil),
	have(PluginKind, "conformance", "Spares critical pods.", nil),
	have(PluginKind, "overcommit", "The cluster-wide admission budget.", signature{"overcommit-factor": number}),
	have(PluginKind, "drf", "Flat and hierarchical.", nil),
	have(PluginKind, "proportion", "Shares by weight.", nil),
	have(PluginKind, "capacity", "Flat and hierarchical.", signature{
		"ancestorReclaimLevel": integer, "capacity.DynamicResourceAllocationEnable": boolean,
		"capacity.DRAConsumableCapacityEnable": boolean,
	}),
	have(PluginKind, "predicates", "Every filter but DynamicResources.", signature{
		"predicate.NodeAffinityEnable": boolean, "predicate.TaintTolerationEnable": boolean,
		"predicate.NodePortsEnable": boolean, "predicate.PodAffinityEnable": boolean,
		"predicate.NodeVolumeLimitsEnable": boolean, "predicate.VolumeZoneEnable": boolean,
		"predicate.PodTopologySpreadEnable": boolean, "predicate.VolumeBindingEnable": boolean,
		"predicate.DynamicResourceAllocationEnable": boolean, "predicate.CacheEnable": boolean,
		"volumebinding.weight": integer, "volumebinding.bindTimeoutSeconds": integer,
	}),
	have(PluginKind, "nodeorder", "All eight scorers.", signature{
		"leastrequested.weight": integer, "mostrequested.weight": integer, "balancedresource.weight": integer,
		"nodeaffinity.weight": integer, "tainttoleration.weight": integer, "podaffinity.weight": integer,
		"podtopologyspread.weight": integer, "imagelocality.weight": integer,
	}),
	have(PluginKind, "binpack", "Scores full nodes higher.", signature{
		"binpack.weight": integer, "binpack.cpu": integer, "binpack.memory": integer,
		"binpack.resources": words, "binpack.resources.": integer,
	}),
	have(PluginKind, "sla", "Admits and holds room for jobs that waited too long.", signature{"sla-waiting-time": words}),
	have(PluginKind, "resourcequota", "Admits by the namespace's quotas.", nil),
	have(PluginKind, "pdb", "Spares pods under a disruption budget.", nil),
	have(PluginKind, "cdp", "Spares pods that were just scheduled.", nil),
	have(PluginKind, "nodegroup", "Ties queues to groups of nodes.", signature{"strict": boolean, "enablePreferredOrder": boolean}),
	have(PluginKind, "usage", "Load from metrics-server or Prometheus; not from Elasticsearch.", signature{
		"usage.weight": integer, "cpu.weight": integer, "memory.weight": integer, "thresholds": mapping,
	}),
	have(PluginKind, "arbiter", "Added by vcdebug: Arbiter's scoring scripts.", signature{
		"arbiter.weight": integer, "arbiter.namespace": words,
		"arbiter.runMilliseconds": integer, "arbiter.sessionMilliseconds": integer,
	}),
	have(PluginKind, "kube-policy", "Added by vcdebug: kube-scheduler's classic predicates and priorities.", signature{
		"predicates": words, "priorities": mapping, "roundRobin": boolean,
	}),
	lack(PluginKind, "deviceshare", "Shared GPUs and NPUs."),
	lack(PluginKind, "numa-aware", "NUMA topology."),
	lack(PluginKind, "task-topology", "Affinity between a job's roles."),
	lack(PluginKind, "network-topology-aware", "HyperNodes."),
	lack(PluginKind, "resource-strategy-fit", "Per-resource scoring strategies."),
	lack(PluginKind, "tdm", "Nodes lent out by time of day."),
	lack(PluginKind, "rescheduling", "Names victims for `shuffle`."),
	lack(PluginKind, "extender", "Calls out over HTTP, which no re-run can repeat."),

	have(FieldKind, "PodGroup spec.minMember, minTaskMember, minResources, queue, priorityClassName", "", nil),
	have(FieldKind, "Queue spec.weight, capability, guarantee, deserved, priority, parent, reclaimable, affinity", "", nil),
	have(FieldKind, "Queue annotations volcano.sh/hierarchy, hierarchy-weights", "Read by hierarchical `drf`.", nil),
	have(FieldKind, "Pod requests", "Init containers, sidecars, overhead, pod-level requests and in-place resize.", nil),
	have(FieldKind, "Pod spec.nodeSelector, affinity, tolerations, topologySpreadConstraints, host ports", "", nil),
	have(FieldKind, "Pod spec.priority, preemptionPolicy, schedulingGates; status.nominatedNodeName", "", nil),
	have(FieldKind, "Pod spec.volumes", "Bound, static and provisioned claims, generic ephemeral volumes, and attach limits with VolumeAttachments.", nil),
	have(FieldKind, "Pod annotations volcano.sh/task-spec, task-priority, preemptable, cooldown-time", "", nil),
	have(FieldKind, "Node annotations volcano.sh/oversubscription-cpu, oversubscription-memory", "", nil),
	lack(FieldKind, FieldNetworkTopology, "Placement within a HyperNode."),
	lack(FieldKind, FieldSubGroups, "Sub-groups of a gang."),
	lack(FieldKind, FieldResourceClaims, "Dynamic resource allocation, and queues' quotas of device classes."),
	lack(FieldKind, FieldHugeTerms, "A waiting pod with over 100 terms or 16 KiB about other pods, "+
		"or over 1,000 expressions about nodes."),
}
