package fix

import (
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/trace"
)

// A finder offers the moves of one kind that suit a situation's cause, if any do.
type finder func(*situation)

// A remedy is what is tried against a cause.
type remedy struct {
	// byRule is set if the finders of the cause's rule, in [movesByRule], come first.
	byRule  bool
	finders []finder
	// none says why no simulation could show a fix to work.
	none string
}

func trying(finders ...finder) remedy { return remedy{finders: finders} }

var (
	againstQueueLimit = trying(correctMinResources, removeStuck, goFirst, joinTeam, requestSomething, raiseCapability, lowerGuarantee, raiseWeight,
		shrinkForLimit, lowerMinimumForLimit, stopHolders, jumpLine)
	againstLackOfRoom = trying(goFirst, shrinkForRoom, lowerMinimumForRoom, stopNeighbours, stopOccupants, jumpLine)
	againstNodeRule   = remedy{byRule: true, finders: append([]finder{adviseLargerNode}, againstLackOfRoom.finders...)}
	outsideScheduler  = remedy{none: "The cause lies outside the scheduler's decisions, so no fix can be checked."}
)

// remedies has a row for every cause. [addNodes] is tried besides, wherever the
// cause's own outlook says that nodes may help, and [stopParties] in a deadlock.
var remedies = map[inspect.Code]remedy{
	inspect.PodGroupMissing:  trying(createGroup),
	inspect.OtherScheduler:   trying(switchScheduler),
	inspect.QueueMissing:     trying(createMissingQueue, changeQueue),
	inspect.QueueNotOpen:     trying(openQueue, changeQueue),
	inspect.QueueTreeInvalid: {byRule: true},
	inspect.AdmissionRefused: trying(correctJob, leaveParent, admitPods),
	inspect.PodsMissing:      trying(gatherStrays, dropEmptyRole, matchMinimum, raiseSurge, createWholeGang),
	inspect.SchedulingGated:  trying(removeGates),
	inspect.ActionDisabled:   trying(addAction),
	inspect.ActionOrder:      trying(allocateFirst),

	inspect.ClusterOvercommitted: trying(correctMinResources, removeStuck, raiseOvercommit, shrinkForLimit, lowerMinimumForLimit, stopHolders, jumpLine),
	inspect.NamespaceQuota:       trying(correctMinResources, raiseQuota, dropRefusedReplicas, admitPods, dropWaitForMaster, dropQuotaPlugin, shrinkForLimit, stopHolders),
	inspect.QueueCapability:      againstQueueLimit,
	inspect.QueueShare:           againstQueueLimit,
	inspect.QueueOverused:        againstQueueLimit,

	inspect.ResourceNotOffered:    trying(replaceResource),
	inspect.PodTooLarge:           againstLackOfRoom,
	inspect.Fragmentation:         againstLackOfRoom,
	inspect.InsufficientResources: againstLackOfRoom,
	inspect.PlacementOrder:        trying(placeFirst, disableErrorCache, requestSomething),

	inspect.NodeSelector:      againstNodeRule,
	inspect.NodeTaint:         againstNodeRule,
	inspect.NodeUnschedulable: againstNodeRule,
	inspect.NodePressure:      againstNodeRule,
	inspect.NodeLoad:          againstNodeRule,
	inspect.NodeGroup:         againstNodeRule,
	inspect.HostPort:          againstNodeRule,
	inspect.PodAffinity:       againstNodeRule,
	inspect.TopologySpread:    againstNodeRule,
	inspect.Volume:            {byRule: true, finders: append([]finder{supplyJobClaims}, againstNodeRule.finders...)},

	inspect.EvictionDisabled:  trying(addAction),
	inspect.EvictionBlocked:   trying(skipGates, raiseDeserved, liftVetoes),
	inspect.WaitingForRelease: trying(clearTerminating, allocateFirst),

	inspect.BindFailed:          trying(cordonRejecting),
	inspect.PodsNotStarting:     outsideScheduler,
	inspect.SchedulerNotRunning: outsideScheduler,
	inspect.NotModelled:         {none: "The cause is not modelled, so no fix can be checked."},
}

// movesByRule has a row for every rule of the causes that go by rule, and for every
// rule that spares a pod from eviction. An empty row says that no move lifts the rule.
var movesByRule = map[trace.Code][]finder{
	trace.CodeTreeNoRoot:        {createRoot},
	trace.CodeTreeCycle:         {putUnderRoot},
	trace.CodeTreeParentMissing: {correctParent, createParent, putUnderRoot},
	trace.CodeTreeJobInParent:   {moveOutOfParent},
	trace.CodeTreeCapability:    {raiseParent, lowerChild},
	trace.CodeTreeDeserved:      {raiseParent, lowerChild},
	trace.CodeTreeGuarantee:     {raiseParent, lowerChild},

	trace.CodeNodeSelector:         {widenSelector, correctNodeAffinity, labelForRuntime},
	trace.CodeTaint:                {tolerate, countOnToleration},
	trace.CodeCordoned:             {uncordon},
	trace.CodeNodePressure:         {repairNodes},
	trace.CodeNodeLoad:             {raiseThreshold},
	trace.CodeNodeGroup:            {allowUngroupedNodes, allowNodeGroup},
	trace.CodePodAffinity:          {preferAffinity},
	trace.CodePodAntiAffinity:      {preferAffinity},
	trace.CodeOthersAntiAffinity:   {preferAffinity},
	trace.CodeTopologySpread:       {preferSpreading},
	trace.CodeTopologyLabelMissing: {correctSpreading, preferSpreading},
	trace.CodeHostPort:             {dropHostPort},
	trace.CodeClaimMissing:         {renameClaim, provideVolumes},
	trace.CodeClaimUnbound:         {provideVolumes},
	trace.CodeNoVolumeToBind:       {provideVolumes},
	trace.CodeVolumeAffinity:       {adviseOnLostVolume},
	trace.CodeVolumeElsewhere:      {selectVolumeNodes},
	// These are how the scheduler or the queue was set up on purpose.
	trace.CodeScoresTooLow: {}, trace.CodeNodeGroupLimit: {}, trace.CodeKeptForDevices: {},
	// Only other nodes, or stopping the pods in the way, can lift these.
	trace.CodeVolumeCount: {}, trace.CodeDiskConflict: {}, trace.CodeVolumeZone: {},
	// Only a person knows what was meant.
	trace.CodeInvalidSelector: {}, trace.CodeClaimUnusable: {}, trace.CodeVolumeMissing: {},

	trace.CodeGangMinimum:    {disableVeto},
	trace.CodeDominantShare:  {disableVeto},
	trace.CodePriority:       {outrank},
	trace.CodeNotReclaimable: {makeReclaimable},
	// These protect a pod on purpose.
	trace.CodeNotPreemptable: {}, trace.CodeCritical: {}, trace.CodeWithinShare: {}, trace.CodeGuarantee: {},
	trace.CodeDisruptionBudget: {}, trace.CodeNoLabels: {}, trace.CodeCoolingDown: {}, trace.CodeQueueHoldsLess: {},
	// These say that the pod is none of the action's business.
	trace.CodeNotRunning: {}, trace.CodeNotBestEffort: {}, trace.CodeNoJob: {}, trace.CodeOtherResources: {},
	trace.CodeOtherQueue: {}, trace.CodeSameQueue: {}, trace.CodeOtherJob: {}, trace.CodeSameJob: {},
}

// movesFor returns the ways to lift one cause.
func (s situation) movesFor(c *inspect.Cause) []move {
	s.cause = c
	if c.Ended() {
		s.find(submitAnew)
		return s.offered
	}
	// The moves against a rule about nodes are for the pod that it refused.
	if remedies[c.Code].byRule && (c.Pod != nil || c.Code == inspect.QueueTreeInvalid) {
		s.find(movesByRule[c.Rule]...)
	}
	s.find(remedies[c.Code].finders...)
	s.find(correctActions, useAskedQueue, restoreDevices, stopParties, addNodes)
	return s.offered
}

func (s *situation) find(finders ...finder) {
	for _, find := range finders {
		find(s)
	}
}
