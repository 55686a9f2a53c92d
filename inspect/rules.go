package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// A rule is what an answer makes of one of the scheduler's reasons.
type rule struct {
	// cause is empty for a reason that keeps no job waiting.
	cause Code

	// The rest is for rules about nodes, and may be left out.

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
	trace.CodeOvercommitted:     {cause: ClusterOvercommitted},
	trace.CodeNamespaceQuota:    {cause: NamespaceQuota},
	trace.CodeTooFewPods:        {cause: PodsMissing},
	trace.CodeTooFewOfRole:      {cause: PodsMissing},
	trace.CodeNotModelled:       {cause: NotModelled},

	trace.CodeGated:           {cause: SchedulingGated},
	trace.CodeClaimMissing:    {cause: Volume, outlook: hopeless, parties: theClaim, words: sayClaimMissing},
	trace.CodeClaimUnbound:    {cause: Volume, outlook: mayPass, parties: claimAndClass, words: sayClaimUnbound},
	trace.CodeClaimUnusable:   {cause: Volume, outlook: hopeless, parties: theClaim, words: sayClaimUnusable},
	trace.CodeVolumeMissing:   {cause: Volume, outlook: hopeless, parties: theVolume, words: sayVolumeMissing},
	trace.CodeInvalidSelector: {cause: PodAffinity, outlook: hopeless, words: sayInvalidSelector},

	trace.CodeInsufficient: {cause: InsufficientResources},
	trace.CodeTooManyPods:  {cause: InsufficientResources},
	trace.CodeRemembered:   {cause: PlacementOrder, outlook: passes, words: sayRemembered},
	trace.CodeNodeSelector: {cause: NodeSelector, lasting: true, inherited: true, words: saySelector},
	trace.CodeCordoned:     {cause: NodeUnschedulable, lasting: true, words: sayCordoned},
	trace.CodeTaint:        {cause: NodeTaint, lasting: true, inherited: true, parties: taintParties, words: sayTaint},
	trace.CodeNodePressure: {cause: NodePressure, lasting: true, outlook: Outlook{Waiting: MayHelp}, words: sayPressure},
	trace.CodeNodeLoad:     {cause: NodeLoad, outlook: Outlook{Waiting: MayHelp}, words: sayLoad},
	trace.CodeNodeGroup:    {cause: NodeGroup, lasting: true, inherited: true, parties: itsQueue, words: sayNodeGroup},
	trace.CodeHostPort:     {cause: HostPort, parties: blockingPods, words: sayHostPort},

	trace.CodePodAffinity:          {cause: PodAffinity, lasting: true, inherited: true, outlook: Outlook{MayHelp, MayHelp}, words: sayAffinity},
	trace.CodePodAntiAffinity:      {cause: PodAffinity, parties: blockingPods, words: sayAntiAffinity},
	trace.CodeOthersAntiAffinity:   {cause: PodAffinity, parties: blockingPods, words: sayOthersAntiAffinity},
	trace.CodeTopologySpread:       {cause: TopologySpread, outlook: needsRightNodes, words: saySpread},
	trace.CodeTopologyLabelMissing: {cause: TopologySpread, lasting: true, inherited: true, words: sayLabelMissing},

	trace.CodeVolumeCount:  {cause: Volume, outlook: passes, words: butOfSubject("no more volumes of %s can be attached there")},
	trace.CodeDiskConflict: {cause: Volume, outlook: passes, words: butOfSubject("another pod there uses the disk %s")},
	trace.CodeVolumeZone: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: volumeAndClaims, words: tiedVolume("volume %s is in another zone")},
	trace.CodeVolumeAffinity: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: volumeAndClaims, words: tiedVolume("volume %s cannot be used there")},
	trace.CodeNoVolumeToBind: {cause: Volume, lasting: true, inherited: true, outlook: needsRightNodes,
		parties: theClaim, words: butOfSubject("no volume there can satisfy the claim %s")},
}

// Rules returns the scheduler's reasons that lead to the cause, sorted.
func (c Code) Rules() []trace.Code {
	return lists.Filter(slices.Sorted(maps.Keys(rules)), func(code trace.Code) bool { return rules[code].cause == c })
}

// Inherited reports whether a new, healthy node like the refused one would be refused too.
func Inherited(r trace.Reason) bool {
	return rules[r.Code].inherited && (r.Code != trace.CodeTaint || !strings.HasPrefix(r.Subject, conditionTaintPrefix))
}

// causeBy returns the cause that a verdict at a stage leads to. A reason that
// leads to none, such as one that a capture could not read, is not dropped: it
// is NotModelled, in the scheduler's own words.
func causeBy(v trace.Verdict, stage Stage) Cause {
	c := newCauseAt(cmp.Or(rules[v.Code].cause, NotModelled), stage)
	c.Stage, c.Plugin, c.Rule, c.Subject = stage, v.Plugin, v.Code, v.Subject
	return c
}
