// Package survey sums up what the node rules make of each node, for one pod.
package survey

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Tally is what every rule, counted on its own, makes of the nodes.
// Causes share it, so it must not be changed.
type Tally struct {
	Total int `json:"total"`
	// Selected nodes match the pod's selector and required node affinity.
	Selected int `json:"selected"`
	// Rules is ordered by the number of nodes refused.
	Rules []RuleCount `json:"rules"`
	// Room covers the selected nodes, for each resource that some of them lack.
	Room []Room `json:"room,omitempty"`
	// Nearest holds the few nodes that come closest to taking the pod.
	Nearest []NearMiss `json:"nearest,omitempty"`

	// Survey is nil, and the sets are empty, in the tally of a capture.
	Survey *scheduler.Survey `json:"-"`
	// The sets narrow in turn. Matching nodes are the selected ones, and Large ones
	// would also hold the pod if they were empty. No lasting rule refuses the
	// Reachable ones, and no rule at all the Open ones, which only lack room.
	All, Matching, Large, Reachable, Open Set `json:"-"`
}

// RuleCount counts the nodes that one rule refuses.
type RuleCount struct {
	Rule    trace.Code `json:"rule"`
	Subject string     `json:"subject,omitempty"`
	Plugin  string     `json:"plugin,omitempty"`
	// Text is the rule in words.
	Text  string `json:"text"`
	Nodes int    `json:"nodes"`
	// Alone counts the nodes that nothing else refuses.
	Alone int `json:"alone"`
	// Examples names a few of the nodes, those counted in Alone first.
	Examples []string `json:"examples"`

	// Large counts the nodes that are selected and would have room if empty, and
	// Roomy those of them that have room now.
	Large, Roomy int `json:"-"`
	// Gain counts the pods like this one that would find room if the rule were lifted.
	// All that marks a node as out for repair is lifted together.
	Gain int `json:"-"`
	// Nearest holds the nodes of Examples.
	Nearest Shortlist `json:"-"`
	// Met is the rule's place in the order of the nodes, and of the tests on each.
	Met int `json:"-"`
}

// Reason returns the rule as a node's reason, less its plugin.
func (r RuleCount) Reason() trace.Reason { return trace.Reason{Code: r.Rule, Subject: r.Subject} }

// Set sums the room of some nodes.
type Set struct {
	Nodes int
	// Slots counts the pods like this one that the nodes would hold if empty.
	Slots int
	// Rooms has each resource that the pod requests.
	Rooms []Room
	// Roomiest holds the nodes that lack least.
	Roomiest Shortlist
}

// Room is how much of one resource a set of nodes has.
type Room struct {
	Resource corev1.ResourceName `json:"resource"`
	Wanted   float64             `json:"wanted"`
	// Free is the sum over the nodes, MostFree the most on one, and Largest
	// the most that one would have with only its DaemonSets' pods on it.
	Free     float64 `json:"free"`
	MostFree float64 `json:"mostFree"`
	Largest  float64 `json:"largest"`

	// Allocatable is the sum over the nodes, and Short counts those that lack it.
	Allocatable float64 `json:"-"`
	Short       int     `json:"-"`
	// Daemons is what those pods take of the largest node.
	Daemons float64 `json:"-"`
}

// NearMiss is a node and all that keeps a pod from it.
type NearMiss struct {
	Node string `json:"node"`
	// Lacks is what would have to be freed there.
	Lacks   cluster.Resources `json:"lacks,omitempty"`
	Reasons []string          `json:"reasons"`
}

// Shortlist keeps the nodes that come nearest to taking the pod, in order.
type Shortlist []Candidate

// Candidate is a node of a Shortlist.
type Candidate struct {
	scheduler.SurveyedNode
	// reasons are those that bear on the pod.
	reasons trace.Refusal
	// distance grows with the rules that refuse the node and the room it lacks.
	distance float64
}

const (
	// The most nodes that are kept by name: for a rule or a set, and in Nearest.
	maxExamples = 5
	maxNearest  = 3
	// maxSubjects bounds the rules that are counted by their subject, which can be
	// different on every node.
	maxSubjects = 32
	// tolerance absorbs the error of summing cores and devices as floats.
	tolerance = 1e-6
)

// OfCapture tallies what another process made of the nodes. Volcano stops at a
// node's first failure, and tests room first, so a node that a rule refuses has
// room: those rules come first.
func OfCapture(table *trace.Table) *Tally {
	t := &Tally{Total: len(table.Rows)}
	for _, row := range table.Rows {
		for _, reason := range row.Refusal {
			rule := t.rule(reason)
			rule.Nodes, rule.Examples = rule.Nodes+1, lists.First(append(rule.Examples, row.Node), maxExamples)
		}
	}
	remoteness := func(r RuleCount) int {
		return 2*lists.OneIf(r.Rule == trace.CodeNodeSelector) + lists.OneIf(IsShortage(r.Rule))
	}
	slices.SortStableFunc(t.Rules, func(a, b RuleCount) int { return cmp.Or(remoteness(a)-remoteness(b), b.Nodes-a.Nodes) })
	return t
}

// IsShortage reports whether a reason is a lack of room, rather than a rule.
func IsShortage(code trace.Code) bool {
	return code == trace.CodeInsufficient || code == trace.CodeTooManyPods
}

// IsRepair reports whether a reason marks a node that is out for repair: cordoned,
// or tainted or refused for its condition.
func IsRepair(r trace.Reason) bool {
	return r.Code == trace.CodeCordoned || r.Code == trace.CodeNodePressure ||
		r.Code == trace.CodeTaint && strings.HasPrefix(r.Subject, cluster.ConditionTaintPrefix)
}

// IsVolumeSlot reports whether a resource is one that Volcano derives from a volume.
func IsVolumeSlot[Name ~string](resource Name) bool {
	return strings.HasPrefix(string(resource), corev1.ResourceAttachableVolumesPrefix)
}

// Reasons returns a node's reasons, less those that only repeat another.
func Reasons(node *scheduler.SurveyedNode) trace.Refusal {
	if len(node.Reasons) < 2 && !node.Node.Spec.Unschedulable {
		return node.Reasons
	}
	has := func(matches func(trace.Reason) bool) bool { return slices.ContainsFunc(node.Reasons, matches) }
	repeats := func(r trace.Reason) bool {
		switch {
		case r.Code == trace.CodeTaint:
			key, evicts := strings.CutSuffix(r.Subject, string(corev1.TaintEffectNoExecute))
			return node.Node.Spec.Unschedulable && strings.HasPrefix(r.Subject, corev1.TaintNodeUnschedulable) ||
				evicts && IsRepair(r) && has(func(other trace.Reason) bool { return other.Subject == key+string(corev1.TaintEffectNoSchedule) })
		case r.Code == trace.CodeInsufficient && IsVolumeSlot(r.Subject):
			return has(func(other trace.Reason) bool { return other.Code == trace.CodeVolumeCount })
		}
		return r.Code == trace.CodeTooManyPods && has(func(other trace.Reason) bool {
			return other.Code == trace.CodeInsufficient && other.Subject == string(corev1.ResourcePods)
		})
	}
	if !has(repeats) {
		return node.Reasons
	}
	return slices.DeleteFunc(slices.Clone(node.Reasons), repeats)
}

func (t *Tally) rule(reason trace.Reason) *RuleCount {
	for i := range t.Rules {
		if rule := &t.Rules[i]; rule.Rule == reason.Code && rule.Subject == reason.Subject {
			return rule
		}
	}
	if len(t.Rules) >= maxSubjects && reason.Subject != "" {
		reason.Subject = ""
		return t.rule(reason)
	}
	t.Rules = append(t.Rules, RuleCount{
		Rule: reason.Code, Subject: reason.Subject, Plugin: reason.Plugin, Text: narrate.Reason(reason), Met: len(t.Rules),
	})
	return &t.Rules[len(t.Rules)-1]
}

// NearMiss returns what keeps the pod from a node.
func (t *Tally) NearMiss(node Candidate) NearMiss {
	miss := NearMiss{Node: node.Node.Name, Reasons: []string{}}
	for _, reason := range node.reasons {
		words := narrate.Reason(reason)
		if i := slices.Index(t.Survey.Resources, corev1.ResourceName(reason.Subject)); reason.Code == trace.CodeInsufficient && i >= 0 {
			lack := cluster.Amount{Name: t.Survey.Resources[i], Value: t.Survey.Request[i] - node.Free[i]}
			miss.Lacks, words = append(miss.Lacks, lack), text.Quantity(lack.Name, lack.Value)+" short"
		}
		miss.Reasons = append(miss.Reasons, words)
	}
	slices.SortFunc(miss.Lacks, func(a, b cluster.Amount) int { return cmp.Compare(a.Name, b.Name) })
	return miss
}

// Lacking returns the room of the resources that some of the nodes lack, the
// most widely lacking first.
func (s *Set) Lacking() []Room {
	lacking := lists.Filter(s.Rooms, func(r Room) bool { return r.Short > 0 })
	slices.SortStableFunc(lacking, func(a, b Room) int { return cmp.Or(b.Short-a.Short, cmp.Compare(a.Free/a.Wanted, b.Free/b.Wanted)) })
	return lacking
}

// Names returns the nodes' names.
func (s Shortlist) Names() []string {
	return lists.Map(s, func(node Candidate) string { return node.Node.Name })
}
