// Package tenant words a job's root cause for its own namespace to read, in
// conditions and events. Nothing in it names another tenant.
package tenant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// maxFigures bounds the resources and the rules that a message goes through.
const maxFigures = 3

// Explain diagnoses PodGroups, named "namespace/name", in a session that s ran,
// with one probe for all. One that has no cause gets an empty code and message.
func Explain(s *scheduler.Scheduler, session *trace.Session, groups []string) (codes, messages []string, err error) {
	inspector, err := inspect.New(session, inspect.Options{Scheduler: s})
	if err != nil {
		return nil, nil, err
	}
	codes, messages = make([]string, len(groups)), make([]string, len(groups))
	for i, answer := range inspector.Causes(lists.Map(groups, inspector.Group)...) {
		if root := answer.Root(); root != nil {
			codes[i], messages[i] = string(root.Code), words(root)
		}
	}
	return codes, messages, nil
}

// words writes a cause for the job's own namespace to read. A cause's sentences
// and objects name whoever is in the way, so none is used: the message is made
// of fixed clauses, numbers, and names from the job itself, its queue and nodes.
func words(c *inspect.Cause) string {
	clause, found := clauses[c.Code]
	switch {
	case c.Rule == trace.CodeNotModelled:
		clause = "it uses what vcdebug-scheduler cannot honour: " + c.Subject
	case len(c.Refused) > 0:
		clause = "the API server refuses its pods: " + c.Refused[0].Refusals[0].String()
	case len(c.Refusals) > 0 && c.Stage == inspect.StagePods:
		clause = "Volcano's controller cannot create its pods: " + c.Refusals[0].Reason
	case !found && c.Rule != "":
		clause = rule(c.Rule, c.Subject)
	}
	parts := []string{clause}
	for _, l := range lists.First(c.Limits, maxFigures) {
		switch c.Code {
		case inspect.PodsMissing:
			parts = append(parts, fmt.Sprintf("it has %.0f of %.0f", l.Bound, l.Wanted))
		case inspect.QueueOverused:
			parts = append(parts, fmt.Sprintf("%s of %s %s", text.Amount(l.Resource, l.Held), text.Amount(l.Resource, l.Bound), l.Resource))
		default:
			parts = append(parts, narrate.Sum(l.Limit))
		}
	}
	if c.Nodes != nil {
		parts = append(parts, nodeFigures(c.Nodes)...)
	}
	return text.Colon(string(c.Code), strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; "))
}

func nodeFigures(nodes *survey.Tally) (figures []string) {
	for _, r := range lists.First(nodes.Room, maxFigures) {
		amount := func(value float64) string { return text.Amount(r.Resource, value) }
		figures = append(figures, fmt.Sprintf("a pod needs %s %s, with %s free on %s, at most %s on one, and %s on the largest if empty",
			amount(r.Wanted), r.Resource, amount(r.Free), text.Count(nodes.Selected, "node"), amount(r.MostFree), amount(r.Largest)))
	}
	if len(nodes.Rules) == 1 && nodes.Rules[0].Nodes == nodes.Total {
		return figures // The cause has said it.
	}
	for _, r := range lists.First(nodes.Rules, maxFigures) {
		figures = append(figures, fmt.Sprintf("%d of %s: %s", r.Nodes, text.Count(nodes.Total, "node"), rule(r.Rule, r.Subject)))
	}
	return figures
}

// clauses words the causes that their rule does not sum up.
var clauses = map[inspect.Code]string{
	inspect.OtherScheduler:        "its pods name another scheduler",
	inspect.AdmissionRefused:      "the API server refuses its pods; its owner's events say why",
	inspect.PodsMissing:           "it has too few pods for its gang, or for one of its roles",
	inspect.ActionDisabled:        "the action that would place its pods is not configured",
	inspect.ActionOrder:           "an action that evicts is configured before allocate, which then never binds its pods",
	inspect.ResourceNotOffered:    "no node that it selects offers a resource that it needs",
	inspect.PodTooLarge:           "a pod would not fit even on an empty node",
	inspect.Fragmentation:         "there is room enough in total, but not on one node",
	inspect.InsufficientResources: "the nodes have too little room",
	inspect.PlacementOrder:        "its pods fit the nodes, but not in the order that they are tried",
	inspect.NodeSelector:          "its selector or node affinity rules out the nodes that could take it",
	inspect.EvictionDisabled:      "it outranks running pods, but the action that would evict them is not configured",
	inspect.EvictionBlocked:       "no pods can be evicted to make room for it",
	inspect.WaitingForRelease:     "it is promised room once other pods have terminated",
	inspect.BindFailed:            "a pod is given a node, but fails to bind; its events say why",
	inspect.PodsNotStarting:       "a pod has a node, but does not start",
}

// ownSubjects holds the rules whose subject is never another tenant's. Any
// other rule is worded without its subject.
var ownSubjects = []trace.Code{
	// The job's queue, or one above it.
	trace.CodeQueueMissing, trace.CodeQueueNotOpen, trace.CodeQueueLimit, trace.CodeQueueShare, trace.CodeQueueOverused,
	// Its namespace's objects, and what its own pods ask for.
	trace.CodeNamespaceQuota, trace.CodeGated, trace.CodeInsufficient, trace.CodeHostPort, trace.CodeInvalidSelector,
	trace.CodeClaimMissing, trace.CodeClaimUnbound, trace.CodeClaimUnusable, trace.CodeNoVolumeToBind, trace.CodeVolumeCount,
	trace.CodePodAffinity, trace.CodePodAntiAffinity, trace.CodeTopologySpread, trace.CodeTopologyLabelMissing,
	// The state of a node.
	trace.CodeTaint, trace.CodeNodeGroup, trace.CodeNodeLoad, trace.CodeNodePressure,
}

func rule(code trace.Code, subject string) string {
	if !slices.Contains(ownSubjects, code) {
		subject = ""
	}
	return narrate.Code(code, subject)
}
