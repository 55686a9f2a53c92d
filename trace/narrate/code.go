// Package narrate puts a trace's events and verdicts into words and numbers.
// All that it returns is plain text, with control characters escaped.
package narrate

import (
	"strings"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// wordings holds a clause for each code. "%" stands for the subject; without
// one, what is in brackets is left out, or the part after "|" is used.
var wordings = map[trace.Code]string{
	trace.CodeQueueMissing:      "[queue %|its queue] does not exist",
	trace.CodeQueueNotOpen:      "[queue %|its queue] is not Open",
	trace.CodeQueueLimit:        "[queue %|its queue] would pass its limit",
	trace.CodeQueueShare:        "[queue %|its queue] would pass its share",
	trace.CodeQueueOverused:     "[queue %|its queue] holds all of its share",
	trace.CodeTreeNoRoot:        "the queue tree has no root",
	trace.CodeTreeCycle:         "the queue tree has a cycle[ through %]",
	trace.CodeTreeParentMissing: "the parent of [queue %|a queue] does not exist",
	trace.CodeTreeJobInParent:   "[job %|a job] is in a queue that has children",
	trace.CodeOvercommitted:     "the cluster's admission budget is spent",
	trace.CodeNamespaceQuota:    "[quota %|a quota] would be passed",
	trace.CodeNoMinResources:    "it states no minResources, so nobody votes",
	trace.CodeNoEnqueueAction:   "enqueue is not among the actions, so nobody votes",
	trace.CodeWaitedTooLong:     "it has waited longer than its SLA[ of %]",
	trace.CodeTooFewPods:        "too few pods",
	trace.CodeTooFewOfRole:      "too few pods of [role %|one role]",
	trace.CodeNotStarving:       "it has the pods it needs",
	trace.CodeNotAdmitted:       "it has not been admitted",
	trace.CodeNotModelled:       "[%|something it uses] is not modelled",
	trace.CodeConfiguration:     "the configuration[ key %] has no effect",
	trace.CodeMetricsMissing:    "[%|a plugin] has no metrics",
	trace.CodeMetricsStale:      "[%|a plugin] has only stale metrics",
	trace.CodeScriptFailed:      "[script %|a script] failed",
	trace.CodeUnreadable:        "not captured[: %]",

	trace.CodeGated:           "it has [the scheduling gate %|a scheduling gate]",
	trace.CodeRoleFailed:      "[%, of the same role,|a pod of the same role] fitted nowhere",
	trace.CodeNeverPreempts:   "its preemptionPolicy is Never",
	trace.CodeNominated:       "it already waits for room[ on %]",
	trace.CodeSameAsBefore:    "[%, which is alike,|a like pod] just found no victims",
	trace.CodeClaimMissing:    "[claim %|its claim] does not exist",
	trace.CodeClaimUnbound:    "[claim %|its claim] is not bound",
	trace.CodeClaimUnusable:   "[claim %|its claim] is lost, being deleted or another pod's",
	trace.CodeVolumeMissing:   "[volume %|its volume] does not exist",
	trace.CodeInvalidSelector: "a selector is invalid[: %]",

	trace.CodeInsufficient:         "too little [%|room]",
	trace.CodeTooManyPods:          "too many pods",
	trace.CodeCordoned:             "cordoned",
	trace.CodeNodeSelector:         "not chosen by the pod's selector or node affinity",
	trace.CodeTaint:                "untolerated taint[ %]",
	trace.CodeHostPort:             "host port[ %] is taken",
	trace.CodePodAffinity:          "no pod it must be near[ in this %]",
	trace.CodePodAntiAffinity:      "a pod it must avoid[ in this %]",
	trace.CodeOthersAntiAffinity:   "a pod that must avoid it[ in this %]",
	trace.CodeTopologySpread:       "would skew the spread[ over %]",
	trace.CodeTopologyLabelMissing: "no label[ %] to spread over",
	trace.CodeVolumeCount:          "too many[ %] volumes",
	trace.CodeVolumeZone:           "outside the zone of [volume %|its volume]",
	trace.CodeVolumeAffinity:       "cannot reach [volume %|its volume]",
	trace.CodeNoVolumeToBind:       "no volume for [claim %|its claim]",
	trace.CodeDiskConflict:         "[disk %|its disk] is in use",
	trace.CodeNodeGroup:            "[node group % is not open to the queue|in no node group]",
	trace.CodeNodeLoad:             "[% ]load is above the threshold",
	trace.CodeNodePressure:         "reports [%|pressure]",
	trace.CodeRemembered:           "failed for an earlier pod of the role, not tested again",

	trace.CodeNotRunning:       "it is not running",
	trace.CodeNotPreemptable:   "it is marked as not preemptable",
	trace.CodeNotBestEffort:    "it has requests, and the waiting pod has none",
	trace.CodeNoJob:            "it belongs to no PodGroup",
	trace.CodeOtherQueue:       "it is in another queue",
	trace.CodeSameQueue:        "it is in the same queue",
	trace.CodeSameJob:          "it is in the same job",
	trace.CodeOtherJob:         "it is in another job",
	trace.CodeNotReclaimable:   "its queue is not reclaimable",
	trace.CodePriority:         "its priority is not lower",
	trace.CodeGangMinimum:      "its gang would fall below its minimum",
	trace.CodeCritical:         "it is a critical pod",
	trace.CodeDominantShare:    "its dominant share would end up the smaller",
	trace.CodeWithinShare:      "its queue is within its share",
	trace.CodeGuarantee:        "its queue would fall below its guarantee",
	trace.CodeOtherResources:   "it holds nothing that the waiting pod needs",
	trace.CodeDisruptionBudget: "its disruption budget is spent",
	trace.CodeNoLabels:         "it has no labels, and such a pod is never offered",
	trace.CodeCoolingDown:      "it is within its cooldown time",

	trace.CodeNoCandidates:   "no pod there is a candidate",
	trace.CodeNoVictims:      "the plugins offer no victim",
	trace.CodeVictimsTooFew:  "evicting all on offer would not make room",
	trace.CodeStillOverLimit: "there would be room, but the queue would refuse",
	trace.CodeStillRefused:   "there would be room, but a rule of the node would refuse",
	trace.CodeOutranked:      "another node needs less harm",
}

// Code returns the rule as a clause, such as "queue lab is not Open".
func Code(code trace.Code, subject string) string {
	wording, known := wordings[code]
	if !known { // A later release's.
		return text.Safe(strings.TrimSpace(string(code) + " " + subject))
	}
	before, rest, _ := strings.Cut(wording, "[")
	choice, after, _ := strings.Cut(rest, "]")
	with, without, _ := strings.Cut(choice, "|")
	if subject == "" {
		return before + without + after
	}
	return before + strings.Replace(with, "%", text.Safe(subject), 1) + after
}

// Reason says why one rule refuses a node, such as "too little cpu".
func Reason(r trace.Reason) string {
	if r.Code == trace.CodeUnreadable && r.Subject != "" { // The captured scheduler's own words.
		return text.Safe(r.Subject)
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
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return strings.Join(words, separator)
}
