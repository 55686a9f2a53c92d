package trace

import (
	"math"

	corev1 "k8s.io/api/core/v1"
)

// Outcome is an answer. Whatever the question, Permit lets the subject go
// on and Reject stops it: an overused queue is a Reject, a starving job a Permit.
type Outcome uint8

// The outcomes.
const (
	Permit Outcome = iota + 1
	Reject
	Abstain
	// NotAsked marks a plugin that came after the question was settled.
	NotAsked
	// Unknown marks what a capture of another process could not read.
	Unknown
)

var outcomeNames = [...]string{"", "permit", "reject", "abstain", "not asked", "unknown"}

func (o Outcome) String() string { return nameIn(outcomeNames[:], o) }

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// Verdict is one plugin's answer, with the figures it rests on.
type Verdict struct {
	Plugin string `json:"plugin,omitempty"`
	// Tier counts from 1.
	Tier    uint8   `json:"tier"`
	Outcome Outcome `json:"outcome"`
	// Code names the rule behind a Reject, and sometimes behind a Permit.
	Code Code `json:"code,omitempty"`
	// Subject is the other party that Code documents.
	Subject string `json:"subject,omitempty"`
	// Limits holds the sums that failed. A rejection lists all of them.
	Limits []Limit `json:"limits,omitempty"`
}

// Limit is the test Wanted + Held + Reserved - Elastic <= Bound for one
// resource, in cores, bytes, devices or pods.
type Limit struct {
	Resource corev1.ResourceName `json:"resource"`
	Wanted   float64             `json:"wanted"`
	// Held is what placed pods take.
	Held float64 `json:"held"`
	// Reserved is promised to admitted jobs and not yet taken.
	Reserved float64 `json:"reserved"`
	// Elastic is the part of Held beyond its jobs' minimums.
	Elastic float64 `json:"elastic"`
	Bound   float64 `json:"bound"`
	Basis   Basis   `json:"basis,omitempty"`
}

// Excess returns by how much the sum passes the bound.
func (l Limit) Excess() float64 { return l.Wanted + l.Held + l.Reserved - l.Elastic - l.Bound }

// Basis says what set a limit's bound.
type Basis string

// The bases.
const (
	BasisCapability Basis = "capability" // The queue's spec.capability.
	BasisAncestor   Basis = "ancestor"   // The limit of a queue above it.
	BasisCluster    Basis = "cluster"    // All that the nodes offer.
	BasisGuarantees Basis = "guarantees" // What other queues' guarantees leave.
	BasisShare      Basis = "share"      // The queue's deserved share.
	BasisOvercommit Basis = "overcommit" // The cluster's total times the factor.
	BasisQuota      Basis = "quota"      // A ResourceQuota's hard limit.
)

// BasisOf names what sets a queue's limit, which is the lesser of its capability
// and of what other queues' guarantees leave of the whole. A capability that is
// not stated is +Inf. wholeIs is the basis of the whole.
func BasisOf(capability, left, whole float64, wholeIs Basis) Basis {
	switch {
	case capability <= left && !math.IsInf(capability, 1):
		return BasisCapability
	case left < whole:
		return BasisGuarantees
	}
	return wholeIs
}

// QueueLimit is the most that a queue may hold of one resource, and why.
type QueueLimit struct {
	Bound float64
	Basis Basis
	// Ancestor is the nearest queue above it that is held to a capability of its own, if any.
	Ancestor string
	// Guarantees holds those of other queues that it may not use, the largest first.
	Guarantees []QueueAmount
}

// QueueAmount is a queue's guarantee or share of one resource.
type QueueAmount struct {
	Queue string  `json:"queue"`
	Value float64 `json:"value"`
}

// Code names a rule of a plugin or an action.
type Code string

// Rules about queues and jobs, each with its Subject.
const (
	CodeQueueMissing      Code = "QueueMissing"      // the queue
	CodeQueueNotOpen      Code = "QueueNotOpen"      // the queue
	CodeQueueLimit        Code = "QueueLimit"        // the queue or ancestor whose limit is reached
	CodeQueueShare        Code = "QueueShare"        // the queue
	CodeQueueOverused     Code = "QueueOverused"     // the queue; Limits lists every resource
	CodeTreeNoRoot        Code = "TreeNoRoot"        // none
	CodeTreeCycle         Code = "TreeCycle"         // a queue on the cycle
	CodeTreeParentMissing Code = "TreeParentMissing" // the queue that names the parent
	CodeTreeJobInParent   Code = "TreeJobInParent"   // the job in a queue that has children
	CodeTreeCapability    Code = "TreeCapability"    // the queue; Limits has its capability as Wanted, and its parent's as Bound
	CodeTreeDeserved      Code = "TreeDeserved"      // the parent; Limits has its children's sum as Wanted, and its own as Bound
	CodeTreeGuarantee     Code = "TreeGuarantee"     // the parent; Limits as for TreeDeserved
	CodeOvercommitted     Code = "Overcommitted"     // none
	CodeNamespaceQuota    Code = "NamespaceQuota"    // the ResourceQuota, as "namespace/name"
	CodeNoMinResources    Code = "NoMinResources"    // none; admitted without a vote
	CodeNoEnqueueAction   Code = "NoEnqueueAction"   // none; admitted without a vote
	CodeWaitedTooLong     Code = "WaitedTooLong"     // the sla waiting time; a Permit
	CodeTooFewPods        Code = "TooFewPods"        // none; Limits has pods: Wanted the minimum, Bound the count
	CodeTooFewOfRole      Code = "TooFewOfRole"      // the role; Limits as for TooFewPods
	CodeNotStarving       Code = "NotStarving"       // none
	CodeNotAdmitted       Code = "NotAdmitted"       // none
	CodeNotModelled       Code = "NotModelled"       // the plugin, action or field
	CodeConfiguration     Code = "Configuration"     // the key that is misspelt or ignored
	CodeMetricsMissing    Code = "MetricsMissing"    // the plugin
	CodeMetricsStale      Code = "MetricsStale"      // the plugin
	CodeScriptFailed      Code = "ScriptFailed"      // the Score, as "namespace/name"
	CodeCrash             Code = "Crash"             // the plugin or action in which Volcano panics
	CodeByChance          Code = "ByChance"          // what Volcano decides by the order of a map
	CodeNodesNotReady     Code = "NodesNotReady"     // none; such nodes are left out of the session
	CodeBackfillStopped   Code = "BackfillStopped"   // the pod that fitted nowhere
	CodeQueueDropped      Code = "QueueDropped"      // the job at which reclaim gave up on the queue
	CodeVictimsUnseen     Code = "VictimsUnseen"     // none; node rules lost sight of pods whose eviction was undone
	CodeRuleBroken        Code = "RuleBroken"        // the pod that is bound against a node rule
	CodeUnreadable        Code = "Unreadable"        // what a capture could not read
)

// What puts a queue, job or pod first in line where no plugin does. Each is a Permit without a Subject.
const (
	CodeAlone        Code = "Alone"
	CodeOlder        Code = "Older"
	CodeLowerIndex   Code = "LowerIndex"
	CodeLowerUID     Code = "LowerUID"
	CodeEarlierName  Code = "EarlierName"
	CodeLinedUpFirst Code = "LinedUpFirst" // The next would come first by now, but a line is not sorted again.
)

// Rules that pass over a pod.
const (
	CodeGated           Code = "Gated"           // the first scheduling gate
	CodeRoleFailed      Code = "RoleFailed"      // the pod of the same role that fitted nowhere
	CodeNeverPreempts   Code = "NeverPreempts"   // none
	CodeNominated       Code = "Nominated"       // the node it already waits for
	CodeSameAsBefore    Code = "SameAsBefore"    // the like pod that just found no victims
	CodeClaimMissing    Code = "ClaimMissing"    // the claim
	CodeClaimUnbound    Code = "ClaimUnbound"    // the claim, which does not wait for a consumer
	CodeClaimUnusable   Code = "ClaimUnusable"   // the claim, which is lost, being deleted or another pod's
	CodeVolumeMissing   Code = "VolumeMissing"   // the volume
	CodeVolumeElsewhere Code = "VolumeElsewhere" // the chosen node, where its volumes cannot be used
	CodeScoresTooLow    Code = "ScoresTooLow"    // the best of nodes that all score -1 or less
	CodeInvalidSelector Code = "InvalidSelector" // the parser's complaint
)

// Rules that refuse a node.
const (
	CodeInsufficient         Code = "Insufficient"         // the resource
	CodeTooManyPods          Code = "TooManyPods"          // none
	CodeCordoned             Code = "Cordoned"             // none
	CodeNodeSelector         Code = "NodeSelector"         // none; required node affinity too
	CodeTaint                Code = "Taint"                // the taint, as "key=value:Effect"
	CodeHostPort             Code = "HostPort"             // the port, as "8080/TCP"
	CodePodAffinity          Code = "PodAffinity"          // the topology key
	CodePodAntiAffinity      Code = "PodAntiAffinity"      // the topology key
	CodeOthersAntiAffinity   Code = "OthersAntiAffinity"   // the topology key
	CodeTopologySpread       Code = "TopologySpread"       // the topology key
	CodeTopologyLabelMissing Code = "TopologyLabelMissing" // the topology key
	CodeVolumeCount          Code = "VolumeCount"          // the driver
	CodeVolumeZone           Code = "VolumeZone"           // the volume
	CodeVolumeAffinity       Code = "VolumeAffinity"       // the volume
	CodeNoVolumeToBind       Code = "NoVolumeToBind"       // the claim
	CodeDiskConflict         Code = "DiskConflict"         // the disk
	CodeNodeGroup            Code = "NodeGroup"            // the node's group, if it has one
	CodeNodeGroupLimit       Code = "NodeGroupLimit"       // the resource, or none if the queue's limits cannot be read
	CodeKeptForDevices       Code = "KeptForDevices"       // the device whose share of cpu or memory the pod would take
	CodeNodeLoad             Code = "NodeLoad"             // cpu or memory
	CodeNodePressure         Code = "NodePressure"         // the node condition
	CodeRemembered           Code = "Remembered"           // none; it failed for an earlier pod of the role
)

// Rules that spare a pod from eviction, or end an attempt.
const (
	CodeNotRunning       Code = "NotRunning"
	CodeNotPreemptable   Code = "NotPreemptable"
	CodeNotBestEffort    Code = "NotBestEffort"
	CodeNoJob            Code = "NoJob"
	CodeOtherQueue       Code = "OtherQueue"
	CodeSameQueue        Code = "SameQueue"
	CodeSameJob          Code = "SameJob"
	CodeOtherJob         Code = "OtherJob"
	CodeNotReclaimable   Code = "NotReclaimable"
	CodePriority         Code = "Priority"
	CodeGangMinimum      Code = "GangMinimum"
	CodeCritical         Code = "Critical"
	CodeDominantShare    Code = "DominantShare"
	CodeWithinShare      Code = "WithinShare"
	CodeGuarantee        Code = "Guarantee"
	CodeOtherResources   Code = "OtherResources"
	CodeDisruptionBudget Code = "DisruptionBudget"
	CodeNoLabels         Code = "NoLabels"
	CodeQueueHoldsLess   Code = "QueueHoldsLess"
	CodeCoolingDown      Code = "CoolingDown"

	CodeNoCandidates   Code = "NoCandidates"   // The action's own rules left no pod to ask about.
	CodeNoVictims      Code = "NoVictims"      // The plugins offered none.
	CodeVictimsTooFew  Code = "VictimsTooFew"  // Evicting all on offer would not make room.
	CodeStillOverLimit Code = "StillOverLimit" // There would be room, but the queue would refuse.
	CodeStillRefused   Code = "StillRefused"   // There would be room, but a node rule would refuse.
	CodeEvictedInVain  Code = "EvictedInVain"  // The pod is not given the node, yet the evictions stand.
	CodeOutranked      Code = "Outranked"      // Another node needed less harm.
)

// The subjects of those warnings of [CodeUnreadable] for which a capture lacks a
// whole part of its session, and not only some detail. Traces store the values.
const (
	UnseenRest      = "the rest of the session"
	UnseenOtherJobs = "other jobs"
	UnseenCache     = "the cache"
)

// UnseenParts is the subject of the warning that every capture of stock Volcano has.
const UnseenParts = "each plugin's score"

// LeavesOutPart reports whether the warning is for a whole part that a capture lacks.
func (w *Warning) LeavesOutPart() bool {
	return w.Code == CodeUnreadable && (w.Subject == UnseenRest || w.Subject == UnseenOtherJobs || w.Subject == UnseenCache)
}
