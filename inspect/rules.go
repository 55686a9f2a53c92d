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
	// The rest is for rules that refuse a node. A lasting one outlives the pods
	// on the node, and an inherited one would also refuse a new node like it.
	lasting, inherited bool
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
	trace.CodeClaimMissing:    {cause: Volume},
	trace.CodeClaimUnbound:    {cause: Volume},
	trace.CodeClaimUnusable:   {cause: Volume},
	trace.CodeVolumeMissing:   {cause: Volume},
	trace.CodeInvalidSelector: {cause: PodAffinity},

	trace.CodeInsufficient:         {cause: InsufficientResources},
	trace.CodeTooManyPods:          {cause: InsufficientResources},
	trace.CodeRemembered:           {cause: PlacementOrder},
	trace.CodeNodeSelector:         {cause: NodeSelector, lasting: true, inherited: true},
	trace.CodeCordoned:             {cause: NodeUnschedulable, lasting: true},
	trace.CodeTaint:                {cause: NodeTaint, lasting: true, inherited: true},
	trace.CodeNodePressure:         {cause: NodePressure, lasting: true},
	trace.CodeNodeLoad:             {cause: NodeLoad},
	trace.CodeNodeGroup:            {cause: NodeGroup, lasting: true, inherited: true},
	trace.CodeHostPort:             {cause: HostPort},
	trace.CodePodAffinity:          {cause: PodAffinity, lasting: true, inherited: true},
	trace.CodePodAntiAffinity:      {cause: PodAffinity},
	trace.CodeOthersAntiAffinity:   {cause: PodAffinity},
	trace.CodeTopologySpread:       {cause: TopologySpread},
	trace.CodeTopologyLabelMissing: {cause: TopologySpread, lasting: true, inherited: true},
	trace.CodeVolumeCount:          {cause: Volume},
	trace.CodeVolumeZone:           {cause: Volume, lasting: true, inherited: true},
	trace.CodeVolumeAffinity:       {cause: Volume, lasting: true, inherited: true},
	trace.CodeNoVolumeToBind:       {cause: Volume, lasting: true, inherited: true},
	trace.CodeDiskConflict:         {cause: Volume},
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
