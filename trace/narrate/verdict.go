package narrate

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Verdict returns one plugin's answer with its figures, such as
// "proportion: queue lab would pass its limit: 8 in use + 4 needed > limit 8 cpu (its capability)".
func Verdict(point trace.Point, v trace.Verdict) string {
	return text.Safe(v.Plugin) + ": " + Answer(v) + colon(strings.Join(figures(point, v), "; "))
}

// Answer is [Verdict] without the plugin's name and the figures.
func Answer(v trace.Verdict) string {
	if v.Code != "" {
		return Code(v.Code, v.Subject)
	}
	return cmp.Or(answers[v.Outcome], "answer unknown")
}

var answers = map[trace.Outcome]string{
	trace.Permit: "permits", trace.Reject: "rejects", trace.Abstain: "abstains", trace.NotAsked: "never asked",
}

// figures returns a line for each of the verdict's limits.
func figures(point trace.Point, v trace.Verdict) []string {
	var lines []string
	for _, l := range v.Limits {
		switch v.Code {
		case trace.CodeTooFewPods, trace.CodeTooFewOfRole:
			lines = append(lines, fmt.Sprintf("%s %s of the %s needed", text.Number(l.Bound), counted(point), text.Number(l.Wanted)))
		case trace.CodeQueueOverused:
			held, deserved := text.Amount(l.Resource, l.Held), text.Amount(l.Resource, l.Bound)
			lines = append(lines, fmt.Sprintf("%s %s held of %s deserved", text.Safe(string(l.Resource)), held, deserved))
		default:
			lines = append(lines, Limit(l))
		}
	}
	return lines
}

// counted says which of a gang's pods a question counts.
func counted(point trace.Point) string {
	if point == trace.PointJobValid {
		return "present"
	}
	return "placed"
}

// Limit returns the [Sum] and what set its bound.
func Limit(l trace.Limit) string {
	if l.Basis == "" {
		return Sum(l)
	}
	return Sum(l) + " (" + Basis(l.Basis) + ")"
}

// Sum writes a limit out, such as "0 in use + 8 reserved + 1 needed > limit 8 cpu".
func Sum(l trace.Limit) string {
	amount := func(value float64) string { return text.Amount(l.Resource, value) }
	sum := amount(l.Held) + " in use"
	if l.Reserved != 0 {
		sum += " + " + amount(l.Reserved) + " reserved"
	}
	if l.Elastic != 0 {
		sum += " - " + amount(l.Elastic) + " beyond jobs' minimums"
	}
	relation := "<="
	if l.Excess() > 0 {
		relation = ">"
	}
	return fmt.Sprintf("%s + %s needed %s limit %s", sum, amount(l.Wanted), relation, text.Safe(text.Quantity(l.Resource, l.Bound)))
}

// Basis says what set a bound, such as "the whole cluster".
func Basis(b trace.Basis) string { return cmp.Or(bases[b], text.Safe(string(b))) }

var bases = map[trace.Basis]string{
	trace.BasisCapability: "its capability",
	trace.BasisAncestor:   "a parent queue's limit",
	trace.BasisCluster:    "the whole cluster",
	trace.BasisGuarantees: "what others' guarantees leave",
	trace.BasisShare:      "its share by weight",
	trace.BasisOvercommit: "the cluster times the overcommit factor",
	trace.BasisQuota:      "the quota",
}

// gangCounts counts a job's pods, such as "2 of 3 ready, 4 pending".
func gangCounts(g trace.Gang) string {
	words := fmt.Sprintf("%d of %d ready", g.Ready, g.Minimum)
	if g.Ready > g.Minimum {
		words = fmt.Sprintf("%d ready (minimum %d)", g.Ready, g.Minimum)
	}
	if g.Pipelined > 0 {
		words += fmt.Sprintf(", %d pipelined", g.Pipelined)
	}
	if g.Pending > 0 {
		words += fmt.Sprintf(", %d pending", g.Pending)
	}
	if g.BestEffort > 0 {
		words += fmt.Sprintf(" (%d without requests)", g.BestEffort)
	}
	if g.Total == 0 {
		words += ", no pods"
	}
	return words
}

// resources lists amounts, such as "500m cpu, 16Gi memory". It leaves out
// those that are zero.
func resources(r cluster.Resources) string {
	var amounts []string
	for _, amount := range r {
		if amount.Name == corev1.ResourcePods && amount.Value == 1 {
			amounts = append(amounts, "1 pod")
		} else if amount.Value != 0 {
			amounts = append(amounts, amount.String())
		}
	}
	return text.Safe(cmp.Or(strings.Join(amounts, ", "), "nothing"))
}

// Request is resources without the one pod that every pod requests.
func Request(r cluster.Resources) string {
	return resources(lists.Filter(r, func(a cluster.Amount) bool { return a.Name != corev1.ResourcePods }))
}

// Note returns a note on one line.
func Note(n trace.Note) string {
	words := n.Text
	switch {
	case n.Missing == 1:
		words = fmt.Sprintf("session %d was not recorded: %s", n.After+1, words)
	case n.Missing > 1:
		words = fmt.Sprintf("sessions %d to %d were not recorded: %s", n.After+1, n.After+n.Missing, words)
	}
	return text.Safe(strings.TrimSpace(string(n.Kind)+" "+n.Subject) + ": " + words)
}

// Result says what became of a bind or an eviction.
func Result(r trace.Result) string {
	words := "request for " + r.Pod
	switch r.Kind {
	case trace.KindAllocate:
		words = "bind of " + r.Pod + " to " + r.Node
	case trace.KindEvict:
		words = "eviction of " + r.Pod + " from " + r.Node
	}
	if r.Skipped {
		words += " (of which a later release recorded more)"
	}
	if r.Error != "" {
		return text.Safe(words + " failed: " + r.Error)
	}
	return text.Safe(words + " succeeded")
}
