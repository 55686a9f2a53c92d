package inspect

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// maxExamples bounds the nodes that are kept by name for any one finding.
const maxExamples = 5

// A survey sums up a [scheduler.Survey]. Its sets of nodes narrow in turn.
type survey struct {
	*NodeTally
	all nodeSet
	// selected nodes match the pod's selector, and large ones would also hold
	// the pod if they were empty.
	selected, large nodeSet
	// reachable nodes are large ones that no lasting rule refuses, and open ones
	// those that no rule refuses, so that they only lack room.
	reachable, open nodeSet
	// rules is in the order first met.
	rules []*ruleTally
}

// A nodeSet sums the room of some nodes, for each resource of a survey.
type nodeSet struct {
	nodes int
	// slots counts the pods like this one that the nodes would hold if empty.
	slots                          int
	total, free, mostFree, largest []float64
	// short counts the nodes that lack the resource.
	short []int
	// roomiest holds the nodes that lack least.
	roomiest shortlist
}

// A ruleTally counts the nodes that one rule refuses.
type ruleTally struct {
	trace.Reason
	nodes int
	// alone nodes are refused by nothing else, roomy ones are selected and have
	// room, and large ones are selected and would have room if empty.
	alone, roomy, large int
	examples            shortlist
}

// A shortlist keeps the nodes that come nearest to taking the pod.
type shortlist []miss

type miss struct {
	*scheduler.SurveyedNode
	// distance grows with the rules that refuse the node and the room it lacks.
	distance float64
}

func (s *shortlist) offer(m miss) {
	if len(*s) == maxExamples && m.distance >= (*s)[maxExamples-1].distance {
		return
	}
	at := len(*s)
	for at > 0 && m.distance < (*s)[at-1].distance {
		at--
	}
	*s = lists.First(slices.Insert(*s, at, m), maxExamples)
}

func (s shortlist) names() []string { return lists.Map(s, func(m miss) string { return m.Node.Name }) }

func (b *sharedWork) survey(raw *scheduler.Survey) *survey {
	if b.surveys[raw] == nil {
		b.surveys[raw] = newSurvey(raw)
	}
	return b.surveys[raw]
}

func newSurvey(raw *scheduler.Survey) *survey {
	s := &survey{NodeTally: &NodeTally{Total: len(raw.Nodes), Survey: raw}}
	for _, set := range []*nodeSet{&s.all, &s.selected, &s.large, &s.reachable, &s.open} {
		n := len(raw.Resources)
		zeros := func() []float64 { return make([]float64, n) }
		*set = nodeSet{total: zeros(), free: zeros(), mostFree: zeros(), largest: zeros(), short: make([]int, n)}
	}
	for i := range raw.Nodes {
		s.addNode(&raw.Nodes[i])
	}
	s.Selected = s.selected.nodes
	s.Rules = s.ruleCounts()
	s.Room = s.roomOf(&s.selected)
	s.Nearest = lists.Map(lists.First(s.all.roomiest, maxNames), s.nearMiss)
	return s
}

// A standing is what a node's reasons come to.
type standing struct {
	unselected, short, lasting bool
	// rules counts the reasons that are neither the selector nor a shortage.
	rules, reasons int
}

func standingOf(node *scheduler.SurveyedNode) (st standing) {
	for _, reason := range node.Reasons {
		switch {
		case isEcho(node, reason):
			continue
		case reason.Code == trace.CodeNodeSelector:
			st.unselected = true
		case isShortage(reason):
			st.short = true
		default:
			st.rules++
			st.lasting = st.lasting || isLasting(reason)
		}
		st.reasons++
	}
	return st
}

// isLasting reports whether a refusal outlives the pods on the node.
func isLasting(r trace.Reason) bool {
	return !r.Resolvable && r.Code != trace.CodeNodeLoad && r.Code != trace.CodeRemembered
}

func isShortage(r trace.Reason) bool {
	return r.Code == trace.CodeInsufficient || r.Code == trace.CodeTooManyPods
}

// isEcho reports whether a reason only repeats another of the node's.
func isEcho(node *scheduler.SurveyedNode, r trace.Reason) bool {
	switch r.Code {
	case trace.CodeTaint:
		return node.Node.Spec.Unschedulable && strings.HasPrefix(r.Subject, corev1.TaintNodeUnschedulable)
	case trace.CodeInsufficient:
		return isVolumeSlot(r.Subject) &&
			slices.ContainsFunc(node.Reasons, func(other trace.Reason) bool { return other.Code == trace.CodeVolumeCount })
	case trace.CodeTooManyPods:
		return slices.ContainsFunc(node.Reasons, func(other trace.Reason) bool {
			return other.Code == trace.CodeInsufficient && other.Subject == string(corev1.ResourcePods)
		})
	default:
		return false
	}
}

func (s *survey) addNode(node *scheduler.SurveyedNode) {
	st, slots := standingOf(node), s.slots(node)
	m := miss{node, s.lack(node) + 2*float64(st.rules)}
	if st.unselected {
		m.distance += 3
	}
	if slots == 0 {
		m.distance += 8
	}
	large := !st.unselected && slots > 0
	s.count(&s.all, true, m, slots)
	s.count(&s.selected, !st.unselected, m, slots)
	s.count(&s.large, large, m, slots)
	s.count(&s.reachable, large && !st.lasting, m, slots)
	s.count(&s.open, large && st.rules == 0, m, slots)
	for _, reason := range node.Reasons {
		if isEcho(node, reason) {
			continue
		}
		rule := s.rule(reason)
		rule.nodes++
		rule.alone += lists.OneIf(st.reasons == 1)
		rule.roomy += lists.OneIf(large && !st.short)
		rule.large += lists.OneIf(large)
		rule.examples.offer(m)
	}
}

func (s *survey) count(set *nodeSet, member bool, m miss, slots int) {
	if !member {
		return
	}
	set.nodes++
	set.slots += slots
	set.roomiest.offer(m)
	for i, request := range s.Survey.Request {
		free := max(m.Free[i], 0)
		set.total[i] += m.Allocatable[i]
		set.free[i] += free
		set.mostFree[i] = max(set.mostFree[i], free)
		set.largest[i] = max(set.largest[i], m.Allocatable[i])
		set.short[i] += lists.OneIf(free+tolerance < request)
	}
}

// slots returns how many pods like this one the node would hold if empty.
func (s *survey) slots(node *scheduler.SurveyedNode) int {
	slots := float64(math.MaxInt16)
	for i, request := range s.Survey.Request {
		if request > 0 {
			slots = min(slots, (node.Allocatable[i]+tolerance)/request)
		}
	}
	return int(slots)
}

// lack returns the mean part of the pod's requests that the node lacks.
func (s *survey) lack(node *scheduler.SurveyedNode) float64 {
	total := 0.0
	for i, request := range s.Survey.Request {
		if request > node.Free[i] && request > 0 {
			total += min(1-node.Free[i]/request, 1) / float64(len(s.Survey.Request))
		}
	}
	return total
}

// maxSubjects bounds the rules that are counted by their subject, which can be
// different on every node.
const maxSubjects = 32

func (s *survey) rule(reason trace.Reason) *ruleTally {
	for _, rule := range s.rules {
		if rule.Code == reason.Code && rule.Subject == reason.Subject {
			return rule
		}
	}
	if len(s.rules) >= maxSubjects && reason.Subject != "" {
		reason.Subject = ""
		return s.rule(reason)
	}
	s.rules = append(s.rules, &ruleTally{Reason: reason})
	return s.rules[len(s.rules)-1]
}

func (s *survey) ruleCounts() []RuleCount {
	counts := lists.Map(s.rules, func(r *ruleTally) RuleCount {
		return RuleCount{
			Rule: r.Code, Subject: r.Subject, Plugin: r.Plugin, Text: ruleLabel(r.Reason),
			Nodes: r.nodes, Alone: r.alone, Examples: r.examples.names(),
		}
	})
	slices.SortStableFunc(counts, func(a, b RuleCount) int { return cmp.Or(b.Nodes-a.Nodes, b.Alone-a.Alone) })
	return counts
}

// roomOf returns the room of a set, for the resources that some of it lacks,
// the most widely lacking first.
func (s *survey) roomOf(set *nodeSet) []Room {
	var lacking []int
	for i, short := range set.short {
		if short > 0 {
			lacking = append(lacking, i)
		}
	}
	slices.SortStableFunc(lacking, func(a, b int) int {
		return cmp.Or(set.short[b]-set.short[a], cmp.Compare(set.free[a]/s.Survey.Request[a], set.free[b]/s.Survey.Request[b]))
	})
	return lists.Map(lacking, func(i int) Room {
		return Room{
			Resource: s.Survey.Resources[i], Wanted: s.Survey.Request[i],
			Free: set.free[i], MostFree: set.mostFree[i], Largest: set.largest[i],
		}
	})
}

func (s *survey) nearMiss(m miss) NearMiss {
	nearest := NearMiss{Node: m.Node.Name, Reasons: []string{}}
	for _, reason := range m.Reasons {
		i := slices.Index(s.Survey.Resources, corev1.ResourceName(reason.Subject))
		switch {
		case isEcho(m.SurveyedNode, reason):
		case reason.Code == trace.CodeInsufficient && i >= 0:
			lack := cluster.Amount{Name: s.Survey.Resources[i], Value: s.Survey.Request[i] - m.Free[i]}
			nearest.Lacks = append(nearest.Lacks, lack)
			nearest.Reasons = append(nearest.Reasons, quantity(lack.Name, lack.Value)+" short")
		default:
			nearest.Reasons = append(nearest.Reasons, ruleLabel(reason))
		}
	}
	slices.SortFunc(nearest.Lacks, func(a, b cluster.Amount) int { return cmp.Compare(a.Name, b.Name) })
	return nearest
}
