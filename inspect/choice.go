package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// maxRanked bounds the nodes whose scores a NodeChoice keeps.
const maxRanked = 5

// NodeChoice says why a pod got its node.
type NodeChoice struct {
	// Node is the chosen one. For Shadowed and Reconstructed evidence the pod
	// may be on another.
	Node     string   `json:"node"`
	Evidence Evidence `json:"evidence"`
	// Volcano is set if a shadow went back to before Volcano's bind.
	Volcano *VolcanoChoice `json:"volcano,omitempty"`
	Moment
	// Reason completes "the node was chosen because ...".
	Reason string `json:"reason"`
	// Tested counts the nodes, Scored those that were compared, and Ties those
	// with the best score.
	Tested int `json:"tested"`
	Scored int `json:"scored"`
	Ties   int `json:"ties"`
	// Scorers names each node's Scores, as "plugin" or "plugin/part".
	Scorers []string `json:"scorers,omitempty"`
	// Derived is set if only the totals were captured, and Scores are those of a re-run that gives them too.
	Derived bool `json:"derived,omitempty"`
	// Ranking holds the winner, the runners-up, and the node that the pod is on.
	Ranking []ScoredNode   `json:"ranking,omitempty"`
	Refused []RefusedNodes `json:"refused,omitempty"`
	Notes   []string       `json:"notes,omitempty"`
	// Formula writes out the winner's score, under [Inspector.WithFormulas].
	Formula *Formula `json:"formula,omitempty"`
}

// ScoredNode is one node's weighted scores.
type ScoredNode struct {
	Node   string    `json:"node"`
	Total  float64   `json:"total"`
	Scores []float64 `json:"scores"`
	// A script that fails scores 0.
	Scripts []trace.ScriptRun `json:"scripts,omitempty"`
}

// RefusedNodes counts the nodes that were ruled out for one reason.
type RefusedNodes struct {
	Reason   string   `json:"reason"`
	Nodes    int      `json:"nodes"`
	Examples []string `json:"examples,omitempty"`
}

// addChoice says why the pod has its node, or gets it in this session.
func (in *Inspector) addChoice(a *PodAnswer, pod *cluster.Pod) {
	isPod := func(name string) bool { return name == a.Pod }
	if pod.Node == "" {
		if i := outline.Step(in.session, trace.KindAllocate, isPod); i != NoEvent {
			a.Choice = in.choiceAt(pastStep{in.session, i}, "")
		}
		return
	}
	if !in.Schedules(pod) {
		a.Notes = append(a.Notes, fmt.Sprintf("It belongs to %s, so why it got this node is not known here.",
			cmp.Or(pod.Spec.SchedulerName, "another scheduler")))
		return
	}
	var when time.Time
	if scheduled := podCondition(pod, corev1.PodScheduled, corev1.ConditionTrue); scheduled != nil {
		when = scheduled.LastTransitionTime.Time
	}
	if evidence := in.findEvidence(pod, when); evidence != nil {
		in.addEvidence(a, evidence, pod)
		return
	}
	step, _ := in.findStep(trace.KindAllocate, pod.CreationTimestamp.Time, when, isPod)
	switch {
	case step != nil && samePod(pod, step.session.Input.Cluster.Pods().Named(a.Pod)) &&
		(step.event().Node == pod.Node || evidenceOf(step.session.Origin) == Shadowed):
		a.Choice = in.choiceAt(*step, pod.Node)
	case a.Eviction != nil && !a.Eviction.Earlier: // Its node is no longer the question.
		return
	case pod.Active() && !in.isCapture():
		a.Choice = in.placeAgain(pod)
	}
	if a.Choice == nil {
		a.Notes = append(a.Notes, "No record of its placement was found, so why it got this node is not known.")
	}
}

// placeAgain takes the pod off its node, and lets it be the only one that waits.
func (in *Inspector) placeAgain(pod *cluster.Pod) *NodeChoice {
	unbound := *pod
	unbound.Node, unbound.Binding, unbound.Status = "", false, corev1.PodStatus{Phase: corev1.PodPending}
	delta := cluster.Delta{Put: []cluster.Object{&unbound}}
	for other := range in.cluster.Pods().All() {
		if other.Waiting() {
			delta.Remove = append(delta.Remove, cluster.KeyOf(other))
		}
	}
	input := in.session.Input
	input.CutOffs, input.Follow = nil, nil
	fork := rerun(in.fork(input, delta), cluster.Origin{Kind: cluster.FromSnapshot}) // Whatever was recorded, this is a re-run.
	// Its gang may be short of pods by now, so a step that was undone will do.
	name := cluster.NameOf(pod)
	i := slices.IndexFunc(fork.session.Events, func(e trace.Event) bool { return e.Kind == trace.KindAllocate && e.Pod == name })
	if i < 0 {
		return nil
	}
	fork.ctx, fork.formulas = in.ctx, in.formulas
	c := fork.choiceAt(pastStep{fork.session, i}, pod.Node)
	if c == nil {
		return nil
	}
	c.Evidence, c.Event = Reconstructed, NoEvent
	// A tie that went another way explains its node just as well.
	at := slices.IndexFunc(c.Ranking, func(n ScoredNode) bool { return n.Node == pod.Node })
	if at > 0 && c.Ties > 1 && c.Ranking[at].Total == c.Ranking[0].Total {
		c.Node, c.Ranking[0], c.Ranking[at] = pod.Node, c.Ranking[at], c.Ranking[0]
	}
	return c
}

// choiceAt reads the choice at or before a step. actual is the node
// that the pod is on, if any.
func (in *Inspector) choiceAt(step pastStep, actual string) *NodeChoice {
	s, at := step.session, step.index
	for at >= 0 && s.Events[at].Kind != trace.KindChoice && s.Events[at].Kind != trace.KindTask {
		at--
	}
	if at < 0 || s.Events[at].Pod != step.event().Pod {
		return nil
	}
	chosen, isChoice := s.Events[at].Detail.(*trace.Choice)
	filterAt := narrate.FilterOf(s, at)
	if !isChoice || filterAt < 0 {
		return nil
	}
	c := &NodeChoice{Node: s.Events[at].Node, Evidence: evidenceOf(s.Origin), Moment: momentOf(s, at), Ties: int(chosen.Ties)}
	tested, table := s.Events[filterAt].Detail.(*trace.Filter), in.wholeTable(s, filterAt)
	if c.compare(s, step.event().Pod, chosen, table); c.Volcano != nil {
		actual = c.Volcano.Node
	}
	c.count(s, tested, table)
	if !chosen.Unscored {
		c.rank(table, actual)
	}
	in.addFormula(c, s, filterAt)
	c.Reason = c.reason(tested, s.Input.Seed)
	if row, _ := lists.Find(table.Rows, func(r trace.Row) bool { return r.Node == actual }); c.Evidence == Shadowed || row.Refusal != nil {
		c.Notes = append(standing(table, actual, c.Node), c.Notes...)
	}
	c.noteVerdict(s, step.event().Job, actual)
	c.noteUnscored(tested, table)
	if pod := s.Input.Cluster.Pods().Named(step.event().Pod); pod != nil {
		if devices := scheduler.Unpacked(s.Input.Setup, c.Scorers, pod); len(devices) > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("binpack ignores %s, which the pod requests. "+
				"To pack by it, list it in the argument binpack.resources.", text.List(devices, 0)))
		}
	}
	if failure := in.failureOf(&step); failure != "" {
		c.Notes = append(c.Notes, "The bind then failed: "+failure)
	}
	return c
}

// wholeTable returns a Filter's table, computing it again if it was abridged.
func (in *Inspector) wholeTable(s *trace.Session, filter int) *trace.Table {
	if s.Events[filter].Detail.(*trace.Filter).Scope == trace.ScopeBest {
		if whole, err := in.scheduler.Unabridge(s, s.Events[filter].Pod); err == nil {
			s = whole
		}
	}
	return s.Table(filter)
}

func (c *NodeChoice) count(s *trace.Session, f *trace.Filter, table *trace.Table) {
	c.Tested, c.Scored = int(f.Idle+f.Later), int(cmp.Or(f.Idle, f.Later))
	for _, tally := range f.Refused {
		refused := RefusedNodes{Reason: narrate.Refusal(s.Refusals[tally.Refusal]), Nodes: int(tally.Nodes)}
		for _, row := range table.Rows {
			if len(refused.Examples) < maxNames && row.Fit == tally.Refusal {
				refused.Examples = append(refused.Examples, row.Node)
			}
		}
		c.Tested, c.Refused = c.Tested+refused.Nodes, append(c.Refused, refused)
	}
	slices.SortStableFunc(c.Refused, func(a, b RefusedNodes) int { return b.Nodes - a.Nodes })
}

func (c *NodeChoice) rank(table *trace.Table, actual string) {
	rows := lists.Filter(table.Rows, func(r trace.Row) bool { return len(r.Scores) > 0 })
	slices.SortStableFunc(rows, func(a, b trace.Row) int {
		return cmp.Or(lists.OneIf(b.Node == c.Node)-lists.OneIf(a.Node == c.Node), cmp.Compare(b.Total, a.Total))
	})
	if len(rows) == 0 || rows[0].Node != c.Node {
		return
	}
	if !table.TotalOnly() {
		c.Scorers, c.Derived = table.Scorers, table.Derived
	}
	for place, row := range rows {
		row.Scores = row.Scores[:len(c.Scorers)]
		if place < maxRanked || row.Node == actual {
			c.Ranking = append(c.Ranking, ScoredNode{row.Node, row.Total, row.Scores, row.Scripts})
		}
	}
}

func (c *NodeChoice) reason(f *trace.Filter, seed uint64) string {
	switch {
	case f.Scope == trace.ScopeNominated:
		return "room had been made for it there, so no other node was tested"
	case c.Scored == 1 && f.Later > 0:
		return "it is the only node with room now; on " + text.Count(f.Later, "other") + ", room is still being freed"
	case c.Tested == 1:
		return "it is the only node"
	case c.Scored == 1:
		return fmt.Sprintf("it is the only one of %d nodes that takes the pod", c.Tested)
	case c.Ties > 1:
		return fmt.Sprintf("it shares the best score with %s, and %s", text.Count(c.Ties-1, "other node"), c.tieBreak(seed))
	case len(c.Ranking) < 2:
		return fmt.Sprintf("it has the best score of %d nodes", c.Scored)
	}
	winner, next := c.Ranking[0], c.Ranking[1]
	return fmt.Sprintf("it scores %s, against %s for %s%s",
		text.Number(winner.Total), text.Number(next.Total), next.Node, c.margin(winner, next))
}

func (c *NodeChoice) tieBreak(seed uint64) string {
	switch {
	case c.Evidence == Rerun || c.Volcano != nil && c.Volcano.Node == c.Node || c.Derived:
		return "Volcano picks among those at random"
	case seed == 0:
		return "won the tie"
	}
	return "won the tie by chance"
}

// margin names the scorer that did most for the winner.
func (c *NodeChoice) margin(winner, next ScoredNode) string {
	best, lead := 0, math.Inf(-1)
	for i := range c.Scorers {
		if gain := winner.Scores[i] - next.Scores[i]; gain > lead {
			best, lead = i, gain
		}
	}
	switch {
	case len(c.Scorers) == 0:
		return ""
	case lead < 0.005:
		return ", a lead of less than 0.01"
	case c.Derived:
		return fmt.Sprintf("; %s does most for it (+%s, derived)", c.Scorers[best], text.Number(lead))
	}
	return fmt.Sprintf("; %s does most for it (+%s)", c.Scorers[best], text.Number(lead))
}

// sampledAbove is the number of feasible nodes at which stock Volcano, by
// default, may stop looking.
const sampledAbove = 100

// noteUnscored says which nodes were not scored.
func (c *NodeChoice) noteUnscored(f *trace.Filter, table *trace.Table) {
	if f.Idle > 1 && f.Later > 0 {
		c.Notes = append(c.Notes, subject(int(f.Later), "node", "was", "were")+" not scored, as room is still being freed there.")
	}
	switch {
	case table.Scope == trace.ScopeBest:
		c.Notes = append(c.Notes, "The session was abridged, and running it again gave other events: only its best rows are known.")
	case table.Derived:
		c.Notes = append(c.Notes, "Of the nodes that the process tested, "+narrate.DerivedParts+".")
	case table.Scope == trace.ScopeSeen:
		c.Notes = append(c.Notes, "Only the nodes and scores that the capture could read are known.")
	case c.Evidence != Recorded && c.Volcano == nil && c.Scored > sampledAbove:
		c.Notes = append(c.Notes, "Stock Volcano scores only a sample of this many nodes, so it may not see the best one.")
	}
}
