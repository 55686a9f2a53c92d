package config

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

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
	Arguments   Signature
	// Added is set if Volcano lacks it.
	Added bool
	// Reads is the kind of object that decides nothing without this plugin.
	Reads cluster.Kind
	// Check, if set, warns of arguments that have the right type and still go wrong.
	Check func(Arguments) []trace.Warning
}

// Features is what any release knows.
type Features []Feature

// Lookup returns the named feature, or nil.
func (all Features) Lookup(kind FeatureKind, name string) *Feature {
	for i := range all {
		if all[i].Kind == kind && all[i].Name == name {
			return &all[i]
		}
	}
	return nil
}

func (all Features) names(kind FeatureKind) (names []string) {
	for _, feature := range all {
		if feature.Kind == kind {
			names = append(names, feature.Name)
		}
	}
	return names
}

// The fields whose use makes a job's outcome uncertain.
const (
	FieldNetworkTopology = "PodGroup spec.networkTopology"
	FieldSubGroups       = "PodGroup spec.subGroupPolicy"
	FieldResourceClaims  = "Pod spec.resourceClaims"
	FieldHugeTerms       = "Pod affinity or spreading of very many terms"
)

// Fields lists the fields of objects that Volcano schedules by.
func Fields() Features {
	field := func(implemented bool, name, note string) Feature {
		return Feature{Kind: FieldKind, Name: name, Implemented: implemented, Note: note}
	}
	return Features{
		field(true, "PodGroup spec.minMember, minTaskMember, minResources, queue, priorityClassName", ""),
		field(true, "Queue spec.weight, capability, guarantee, deserved, priority, parent, reclaimable, affinity", ""),
		field(true, "Queue annotations volcano.sh/hierarchy, hierarchy-weights", "Read by hierarchical `drf`."),
		field(true, "Pod requests", "Init containers, sidecars, overhead, pod-level requests and in-place resize."),
		field(true, "Pod spec.nodeSelector, affinity, tolerations, topologySpreadConstraints, host ports", ""),
		field(true, "Pod spec.priority, preemptionPolicy, schedulingGates; status.nominatedNodeName", ""),
		field(true, "Pod spec.volumes",
			"Bound, static and provisioned claims, generic ephemeral volumes, and attach limits with VolumeAttachments."),
		field(true, "Pod annotations volcano.sh/task-spec, task-priority, preemptable, cooldown-time", ""),
		field(true, "Node annotations volcano.sh/oversubscription-cpu, oversubscription-memory", ""),
		field(false, FieldNetworkTopology, "Placement within a HyperNode."),
		field(false, FieldSubGroups, "Sub-groups of a gang."),
		field(false, FieldResourceClaims, "Dynamic resource allocation, and queues' quotas of device classes."),
		field(false, FieldHugeTerms, "A waiting pod with over 100 terms or 16 KiB about other pods, "+
			"or over 1,000 expressions about nodes."),
	}
}
