package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// A rule is what an answer makes of one of the scheduler's reasons.
type rule struct {
	// cause is empty for a reason that keeps no job waiting.
	cause Code
	// remoteness, for a veto, grows with how far it leaves a pod from ever being evicted.
	remoteness int

	// The rest is for rules about nodes, and may be left out.

	// ofPod is set for a rule that refuses a pod before any node is tested.
	ofPod bool
	// A lasting rule outlives the pods on the node, and an inherited one would
	// also refuse a new node like it.
	lasting, inherited bool
	// outlook holds the least that waiting does, and what more nodes do if that is not help.
	outlook Outlook
	// parties fills in the cause's Objects, and what they mean for its outlook.
	parties func(nodeCase, *Cause)
	// words writes the headline and the rule's own facts.
	words func(refusal)
}

var rules = map[trace.Code]rule{
	trace.CodeQueueMissing:      {cause: QueueMissing},
	trace.CodeQueueNotOpen:      {cause: QueueNotOpen},
	trace.CodeQueueLimit:        {cause: QueueCapability},
	trace.CodeQueueShare:        {cause: QueueShare},
	trace.CodeQueueOverused:     {cause: QueueOverused},
	trace.CodeTreeNoRoot:        {cause: QueueTreeInvalid},
	trace.CodeTreeCycle:         {cause: QueueTreeInvalid},
	trace.CodeTreeParentMissing: {cause: QueueTreeInvalid},
	trace.CodeTreeJobInParent:   {cause: QueueTreeInvalid},
	trace.CodeTreeCapability:    {cause: QueueTreeInvalid},
	trace.CodeTreeDeserved:      {cause: QueueTreeInvalid},
	trace.CodeTreeGuarantee:     {cause: QueueTreeInvalid},
	trace.CodeCrash:             {cause: SchedulerNotRunning},
	trace.CodeBackfillStopped:   {cause: PlacementOrder},
	trace.CodeOvercommitted:     {cause: ClusterOvercommitted},
	trace.CodeNamespaceQuota:    {cause: NamespaceQuota},
	trace.CodeTooFewPods:        {cause: PodsMissing},
	trace.CodeTooFewOfRole:      {cause: PodsMissing},
	trace.CodeNotModelled:       {cause: NotModelled},
	trace.CodeUnreadable:        {cause: NotModelled},

	trace.CodeGated:           {cause: SchedulingGated},
	trace.CodeClaimMissing:    {cause: Volume, ofPod: true, outlook: hopeless, parties: theClaim, words: sayClaimMissing},
	trace.CodeClaimUnbound:    {cause: Volume, ofPod: true, outlook: mayPass, parties: claimAndClass, words: sayClaimUnbound},
	trace.CodeClaimUnusable:   {cause: Volume, ofPod: true, outlook: hopeless, parties: theClaim, words: sayClaimUnusable},
	trace.CodeVolumeMissing:   {cause: Volume, ofPod: true, outlook: hopeless, parties: theVolume, words: sayVolumeMissing},
	trace.CodeVolumeElsewhere: {cause: Volume, ofPod: true, outlook: uncertain, parties: theChosenNode, words: sayVolumeElsewhere},
	trace.CodeScoresTooLow:    {cause: NodeGroup, ofPod: true, outlook: hopeless, parties: itsQueue, words: sayScoresTooLow},
	trace.CodeInvalidSelector: {cause: PodAffinity, ofPod: true, outlook: hopeless, words: sayInvalidSelector},

	trace.CodeInsufficient:   {cause: InsufficientResources},
	trace.CodeTooManyPods:    {cause: InsufficientResources},
	trace.CodeRemembered:     {cause: PlacementOrder, outlook: passes, words: sayRemembered},
	trace.CodeNodeSelector:   {cause: NodeSelector, lasting: true, inherited: true, words: saySelector},
	trace.CodeCordoned:       {cause: NodeUnschedulable, lasting: true, words: sayCordoned},
	trace.CodeTaint:          {cause: NodeTaint, lasting: true, inherited: true, parties: taintParties, words: sayTaint},
	trace.CodeNodePressure:   {cause: NodePressure, lasting: true, outlook: Outlook{Waiting: MayHelp}, words: sayPressure},
	trace.CodeNodeLoad:       {cause: NodeLoad, outlook: Outlook{Waiting: MayHelp}, words: sayLoad},
	trace.CodeNodeGroup:      {cause: NodeGroup, lasting: true, inherited: true, parties: itsQueue, words: sayNodeGroup},
	trace.CodeNodeGroupLimit: {cause: NodeGroup, outlook: Outlook{MayHelp, NoHelp}, parties: itsQueue, words: sayGroupLimit},
	trace.CodeKeptForDevices: {cause: NodeLoad, outlook: Outlook{Waiting: MayHelp}, words: sayKeptForDevices},
	trace.CodeHostPort:       {cause: HostPort, parties: blockingPods, words: sayHostPort},

	trace.CodePodAffinity:          {cause: PodAffinity, lasting: true, inherited: true, outlook: uncertain, words: sayAffinity},
	trace.CodePodAntiAffinity:      {cause: PodAffinity, parties: blockingPods, words: sayAntiAffinity},
	trace.CodeOthersAntiAffinity:   {cause: PodAffinity, parties: blockingPods, words: sayOthersAntiAffinity},
	trace.CodeTopologySpread:       {cause: TopologySpread, outlook: needsRightNodes, parties: spreadParties, words: saySpread},
	trace.CodeTopologyLabelMissing: {cause: TopologySpread, lasting: true, inherited: true, words: sayLabelMissing},

	trace.CodeVolumeCount:  {cause: Volume, outlook: passes, words: butOfSubject("no more volumes of %s can be attached there")},
	trace.CodeDiskConflict: {cause: Volume, outlook: passes, words: butOfSubject("another pod there uses the disk %s")},
	trace.CodeVolumeZone: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: volumeAndClaims, words: tiedVolume("volume %s is in another zone")},
	trace.CodeVolumeAffinity: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: volumeAndClaims, words: tiedVolume("volume %s cannot be used there")},
	trace.CodeNoVolumeToBind: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: claimAndRivals, words: butOfSubject("no volume there can satisfy the claim %s")},

	trace.CodeNotRunning:       {cause: EvictionBlocked, remoteness: 3},
	trace.CodeNoJob:            {cause: EvictionBlocked, remoteness: 3},
	trace.CodeOtherQueue:       {cause: EvictionBlocked, remoteness: 2},
	trace.CodeSameQueue:        {cause: EvictionBlocked, remoteness: 2},
	trace.CodeOtherResources:   {cause: EvictionBlocked, remoteness: 2},
	trace.CodePriority:         {cause: EvictionBlocked, remoteness: 1},
	trace.CodeWithinShare:      {cause: EvictionBlocked, remoteness: 1},
	trace.CodeNotPreemptable:   {cause: EvictionBlocked},
	trace.CodeNotBestEffort:    {cause: EvictionBlocked},
	trace.CodeNotReclaimable:   {cause: EvictionBlocked},
	trace.CodeGangMinimum:      {cause: EvictionBlocked},
	trace.CodeCritical:         {cause: EvictionBlocked},
	trace.CodeDominantShare:    {cause: EvictionBlocked},
	trace.CodeGuarantee:        {cause: EvictionBlocked},
	trace.CodeDisruptionBudget: {cause: EvictionBlocked},
	trace.CodeNoLabels:         {cause: EvictionBlocked},
	trace.CodeCoolingDown:      {cause: EvictionBlocked},
	trace.CodeQueueHoldsLess:   {cause: EvictionBlocked},
	trace.CodeQueueDropped:     {cause: EvictionBlocked},
	trace.CodeNotAdmitted:      {cause: EvictionBlocked},
	trace.CodeNotStarving:      {cause: EvictionBlocked},
	trace.CodeNeverPreempts:    {cause: EvictionBlocked},
	trace.CodeNominated:        {cause: EvictionBlocked},
	trace.CodeVictimsTooFew:    {cause: EvictionBlocked},
	trace.CodeStillOverLimit:   {cause: EvictionBlocked},
	trace.CodeEvictedInVain:    {cause: EvictionBlocked},
	trace.CodeStillRefused:     {cause: EvictionBlocked},

	// These admit a job, warn, repeat another reason, or are only a step of a search for victims.
	trace.CodeAlone: {}, trace.CodeOlder: {}, trace.CodeLowerIndex: {},
	trace.CodeLowerUID: {}, trace.CodeEarlierName: {}, trace.CodeLinedUpFirst: {},
	trace.CodeNoMinResources: {}, trace.CodeNoEnqueueAction: {}, trace.CodeWaitedTooLong: {},
	trace.CodeConfiguration: {}, trace.CodeMetricsMissing: {}, trace.CodeMetricsStale: {}, trace.CodeScriptFailed: {},
	trace.CodeRoleFailed: {}, trace.CodeSameAsBefore: {}, trace.CodeByChance: {}, trace.CodeNodesNotReady: {},
	trace.CodeVictimsUnseen: {}, trace.CodeRuleBroken: {},
	trace.CodeSameJob: {}, trace.CodeOtherJob: {}, trace.CodeNoCandidates: {}, trace.CodeNoVictims: {}, trace.CodeOutranked: {},
}

// Rules returns the scheduler's reasons that lead to the cause, sorted.
func (c Code) Rules() []trace.Code {
	return lists.Filter(slices.Sorted(maps.Keys(rules)), func(code trace.Code) bool { return rules[code].cause == c })
}

// Inherited reports whether a new, healthy node like the refused one would be refused too.
func Inherited(r trace.Reason) bool {
	return rules[r.Code].inherited && (r.Code != trace.CodeTaint || !strings.HasPrefix(r.Subject, cluster.ConditionTaintPrefix))
}

// causeBy returns the cause that a verdict at a stage leads to.
func causeBy(v trace.Verdict, stage Stage) Cause {
	c := newCauseAt(cmp.Or(rules[v.Code].cause, NotModelled), stage)
	if c.Stage != stage {
		return unexplained(v, stage)
	}
	c.Plugin, c.Rule, c.Subject = v.Plugin, v.Code, v.Subject
	return c
}

// unexplained returns the cause for a verdict that has none at its stage, such as
// one that a capture could not read. It is given in the scheduler's own words.
func unexplained(v trace.Verdict, stage Stage) Cause {
	c := newCause(NotModelled)
	c.Stage, c.Plugin, c.Rule, c.Subject = stage, v.Plugin, v.Code, v.Subject
	return c
}
