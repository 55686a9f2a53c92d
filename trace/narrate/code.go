// Package narrate puts a trace's events and verdicts into words and numbers.
// All that it returns is plain text, with control characters escaped.
package narrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// A wording is a rule's clause: plain, and as a format for its subject if it has one.
type wording struct{ plain, withSubject string }

var wordings = map[trace.Code]wording{
	trace.CodeQueueMissing:      {"its queue does not exist", "queue %s does not exist"},
	trace.CodeQueueNotOpen:      {"its queue is not Open", "queue %s is not Open"},
	trace.CodeQueueLimit:        {"its queue would pass its limit", "queue %s would pass its limit"},
	trace.CodeQueueShare:        {"its queue would pass its share", "queue %s would pass its share"},
	trace.CodeQueueOverused:     {"its queue holds all of its share", "queue %s holds all of its share"},
	trace.CodeTreeNoRoot:        {plain: "the queue tree has no root"},
	trace.CodeTreeCycle:         {"the queue tree has a cycle", "the queue tree has a cycle through %s"},
	trace.CodeTreeParentMissing: {"the parent of a queue does not exist", "the parent of queue %s does not exist"},
	trace.CodeTreeJobInParent:   {"a job is in a queue that has children", "job %s is in a queue that has children"},
	trace.CodeTreeCapability:    {"a queue's capability is above its parent's", "the capability of queue %s is above its parent's"},
	trace.CodeTreeDeserved:      {"a queue deserves less than its children together", "queue %s deserves less than its children together"},
	trace.CodeTreeGuarantee:     {"a queue is guaranteed less than its children together", "queue %s is guaranteed less than its children together"},
	trace.CodeOvercommitted:     {plain: "the cluster's admission budget is spent"},
	trace.CodeNamespaceQuota:    {"a quota would be passed", "quota %s would be passed"},
	trace.CodeNoMinResources:    {plain: "it states no minResources, so nobody votes"},
	trace.CodeNoEnqueueAction:   {plain: "enqueue is not among the actions, so nobody votes"},
	trace.CodeWaitedTooLong:     {"it has waited longer than its SLA", "it has waited longer than its SLA of %s"},
	trace.CodeTooFewPods:        {plain: "too few pods"},
	trace.CodeTooFewOfRole:      {"too few pods of one role", "too few pods of role %s"},
	trace.CodeNotStarving:       {plain: "it has the pods it needs"},
	trace.CodeNotAdmitted:       {plain: "it has not been admitted"},
	trace.CodeNotModelled:       {"something it uses is not modelled", "%s is not modelled"},
	trace.CodeConfiguration:     {"the configuration has no effect", "the configuration key %s has no effect"},
	trace.CodeMetricsMissing:    {"a plugin has no metrics", "%s has no metrics"},
	trace.CodeMetricsStale:      {"a plugin has only stale metrics", "%s has only stale metrics"},
	trace.CodeScriptFailed:      {"a script failed", "script %s failed"},
	trace.CodeCrash:             {"the scheduler has crashed", "the scheduler has crashed in %s"},
	trace.CodeByChance:          {"Volcano decides this by chance", "Volcano leaves %s to chance"},
	trace.CodeNodesNotReady:     {plain: "nodes that are not Ready are left out"},
	trace.CodeBackfillStopped:   {"backfill stopped at a pod that fits nowhere", "backfill stopped at %s, which fits nowhere"},
	trace.CodeQueueDropped:      {"reclaim gave up on its queue", "reclaim gave up on its queue at job %s"},
	trace.CodeVictimsUnseen:     {plain: "node rules no longer see the pods whose eviction was undone"},
	trace.CodeRuleBroken:        {"a pod is bound against a node rule", "%s is bound against a node rule"},
	trace.CodeUnreadable:        {"not captured", "not captured: %s"},

	trace.CodeAlone:        {plain: "no other is in line"},
	trace.CodeOlder:        {plain: "no plugin tells it from the next in line, and it is older"},
	trace.CodeLowerIndex:   {plain: "no plugin tells it from the next in line, and its name ends in a lower index"},
	trace.CodeLowerUID:     {plain: "no plugin tells it from the next in line, and its UID sorts first"},
	trace.CodeEarlierName:  {plain: "no plugin tells it from the next in line, which is as old, and its name sorts first"},
	trace.CodeLinedUpFirst: {plain: "the next in line would come first by now, but they were lined up before the figures moved"},

	trace.CodeGated:           {"it has a scheduling gate", "it has the scheduling gate %s"},
	trace.CodeRoleFailed:      {"a pod of the same role fitted nowhere", "%s, of the same role, fitted nowhere"},
	trace.CodeNeverPreempts:   {plain: "its preemptionPolicy is Never"},
	trace.CodeNominated:       {"it already waits for room", "it already waits for room on %s"},
	trace.CodeSameAsBefore:    {"a like pod just found no victims", "%s, which is alike, just found no victims"},
	trace.CodeClaimMissing:    {"its claim does not exist", "claim %s does not exist"},
	trace.CodeClaimUnbound:    {"its claim is not bound", "claim %s is not bound"},
	trace.CodeClaimUnusable:   {"its claim is lost, being deleted or another pod's", "claim %s is lost, being deleted or another pod's"},
	trace.CodeVolumeMissing:   {"its volume does not exist", "volume %s does not exist"},
	trace.CodeVolumeElsewhere: {"its volumes cannot be used on the chosen node", "its volumes cannot be used on %s, and no other node is tried"},
	trace.CodeScoresTooLow:    {"every node scores -1 or less", "every node scores -1 or less, so not even %s is taken"},
	trace.CodeInvalidSelector: {"a selector is invalid", "a selector is invalid: %s"},

	trace.CodeInsufficient:         {"too little room", "too little %s"},
	trace.CodeTooManyPods:          {plain: "too many pods"},
	trace.CodeCordoned:             {plain: "cordoned"},
	trace.CodeNodeSelector:         {plain: "not chosen by the pod's selector or node affinity"},
	trace.CodeTaint:                {"untolerated taint", "untolerated taint %s"},
	trace.CodeHostPort:             {"host port is taken", "host port %s is taken"},
	trace.CodePodAffinity:          {"no pod it must be near", "no pod it must be near in this %s"},
	trace.CodePodAntiAffinity:      {"a pod it must avoid", "a pod it must avoid in this %s"},
	trace.CodeOthersAntiAffinity:   {"a pod that must avoid it", "a pod that must avoid it in this %s"},
	trace.CodeTopologySpread:       {"would skew the spread", "would skew the spread over %s"},
	trace.CodeTopologyLabelMissing: {"no label to spread over", "no label %s to spread over"},
	trace.CodeVolumeCount:          {"too many volumes", "too many %s volumes"},
	trace.CodeVolumeZone:           {"outside the zone of its volume", "outside the zone of volume %s"},
	trace.CodeVolumeAffinity:       {"cannot reach its volume", "cannot reach volume %s"},
	trace.CodeNoVolumeToBind:       {"no volume for its claim", "no volume for claim %s"},
	trace.CodeDiskConflict:         {"its disk is in use", "disk %s is in use"},
	trace.CodeNodeGroup:            {"in no node group", "node group %s is not open to the queue"},
	trace.CodeNodeGroupLimit:       {"the queue's limits for node groups cannot be read", "the queue's limit of %s in this node group is reached"},
	trace.CodeKeptForDevices:       {"its room is kept for idle devices", "its room is kept for its idle %s"},
	trace.CodeNodeLoad:             {"load is above the threshold", "%s load is above the threshold"},
	trace.CodeNodePressure:         {"reports pressure", "reports %s"},
	trace.CodeRemembered:           {plain: "failed for an earlier pod of the role, not tested again"},

	trace.CodeNotRunning:       {plain: "it is not running"},
	trace.CodeNotPreemptable:   {plain: "it is marked as not preemptable"},
	trace.CodeNotBestEffort:    {plain: "it has requests, and the waiting pod has none"},
	trace.CodeNoJob:            {plain: "it belongs to no PodGroup"},
	trace.CodeOtherQueue:       {plain: "it is in another queue"},
	trace.CodeSameQueue:        {plain: "it is in the same queue"},
	trace.CodeSameJob:          {plain: "it is in the same job"},
	trace.CodeOtherJob:         {plain: "it is in another job"},
	trace.CodeNotReclaimable:   {plain: "its queue is not reclaimable"},
	trace.CodePriority:         {plain: "its priority is not lower"},
	trace.CodeGangMinimum:      {plain: "its gang would fall below its minimum"},
	trace.CodeCritical:         {plain: "it is a critical pod"},
	trace.CodeDominantShare:    {plain: "its dominant share would end up the smaller"},
	trace.CodeWithinShare:      {plain: "its queue is within its share"},
	trace.CodeGuarantee:        {plain: "its queue would fall below its guarantee"},
	trace.CodeOtherResources:   {plain: "it holds nothing that the waiting pod needs"},
	trace.CodeDisruptionBudget: {plain: "its disruption budget is spent"},
	trace.CodeNoLabels:         {plain: "it has no labels, and such a pod is never offered"},
	trace.CodeQueueHoldsLess:   {plain: "its queue holds less of some resource than the waiting pod requests"},
	trace.CodeCoolingDown:      {plain: "it is within its cooldown time"},

	trace.CodeNoCandidates:   {plain: "no pod there is a candidate"},
	trace.CodeNoVictims:      {plain: "the plugins offer no victim"},
	trace.CodeVictimsTooFew:  {plain: "evicting all on offer would not make room"},
	trace.CodeStillOverLimit: {plain: "there would be room, but the queue would refuse"},
	trace.CodeStillRefused:   {plain: "there would be room, but a rule of the node would refuse"},
	trace.CodeEvictedInVain:  {plain: "its victims are evicted, and the pod is still not given the node"},
	trace.CodeOutranked:      {plain: "another node needs less harm"},
}

// Codes returns every rule that this release knows, sorted.
func Codes() []trace.Code { return slices.Sorted(maps.Keys(wordings)) }

// Code returns the rule as a clause, such as "queue lab is not Open".
func Code(code trace.Code, subject string) string {
	switch words, known := wordings[code]; {
	case !known: // A later release's.
		return text.Safe(strings.TrimSpace(string(code) + " " + subject))
	case subject == "" || words.withSubject == "":
		return words.plain
	default:
		return fmt.Sprintf(words.withSubject, text.Safe(subject))
	}
}

// Reason says why one rule refuses a node, such as "too little cpu".
func Reason(r trace.Reason) string {
	if r.Code == trace.CodeUnreadable && r.Subject != "" { // The captured scheduler's own words.
		return text.Safe(r.Subject)
	}
	if r.Code == trace.CodeInsufficient && r.Subject == string(corev1.ResourcePods) {
		return Code(trace.CodeTooManyPods, "")
	}
	return Code(r.Code, r.Subject)
}

// Refusal joins all the reasons that rule out a node.
func Refusal(r trace.Refusal) string { return join(r, Reason, "; ") }

// Fit says whether the node of a row passes, or why not.
func Fit(row trace.Row) string {
	switch row.Fit {
	case trace.FitsIdle:
		return "passes"
	case trace.FitsLater:
		return "passes once room is freed"
	default:
		return Refusal(row.Refusal)
	}
}

// Veto says who spared a pod and why, such as "conformance: it is a critical pod".
func Veto(v trace.Veto) string {
	if v.Plugin == "" {
		return Code(v.Code, "")
	}
	return text.Safe(v.Plugin) + ": " + Code(v.Code, "")
}

func join[T any](items []T, word func(T) string, separator string) string {
	return strings.Join(lists.Map(items, word), separator)
}
