package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// VolcanoChoice sets the node that Volcano gave a pod beside its shadow's choice,
// on the cluster as it was just before.
type VolcanoChoice struct {
	Node     string          `json:"node"`
	Shadow   string          `json:"shadowNode"`
	Verdict  trace.Agreement `json:"verdict"`
	Obstacle trace.Obstacle  `json:"obstacle,omitempty"`
}

func nodeComparison(s *trace.Session, pod string) (trace.Comparison, bool) {
	return lists.Find(s.Comparisons, func(c trace.Comparison) bool { return c.Topic == trace.TopicNode && c.Pod == pod })
}

// findEvidence returns the session in which a shadow went back to before Volcano
// bound a pod, or nil. It is among the first after the bind, if that has a time.
func (in *Inspector) findEvidence(pod *cluster.Pod, bound time.Time) *trace.Session {
	if !in.isShadow() {
		return nil
	}
	past, _ := in.pastSince(cmp.Or(bound, pod.CreationTimestamp.Time).Add(-skew))        // Without it, the answer rests on less and says so.
	if len(past) == 0 || !bound.IsZero() && past[0].Time.After(bound.Add(reportDelay)) { // It was bound before the trace begins.
		return nil
	}
	past = lists.Filter(past, func(s trace.Summary) bool { return s.Synthetic == trace.SyntheticEvidence })
	name := cluster.NameOf(pod)
	for _, summary := range lists.First(past, maxScannedSessions) {
		s, err := in.log.Events(summary.ID)
		if err != nil {
			continue
		}
		if c, found := nodeComparison(s, name); !found || c.Node != pod.Node {
			continue
		}
		if s, err = in.log.Session(summary.ID); err == nil && samePod(pod, s.Input.Cluster.Pods().Named(name)) {
			return s
		}
	}
	return nil
}

// addEvidence says what a shadow's evidence shows of the pod's bind.
func (in *Inspector) addEvidence(a *PodAnswer, s *trace.Session, pod *cluster.Pod) {
	job, last := pod.Job(), NoEvent
	for i := range s.Events {
		switch e := &s.Events[i]; {
		case e.Pod == a.Pod && e.Kind == trace.KindChoice:
			last = i
		case last == NoEvent && e.Job == job && (e.Pod == "" || e.Pod == a.Pod) && refuses(e):
			last = i
		}
	}
	if last != NoEvent && s.Events[last].Kind == trace.KindChoice {
		a.Choice = in.choiceAt(pastStep{s, last}, pod.Node)
	}
	if a.Choice != nil {
		return
	}
	words := fmt.Sprintf("Why Volcano gave it %s is not known. On the cluster as it was just before, in session %d, the shadow finds it no node",
		pod.Node, s.ID)
	if last != NoEvent {
		words += ": " + narrate.Event(s, last)
	}
	a.Notes = append(a.Notes, words+".")
	if last != NoEvent && s.Events[last].Kind == trace.KindFilter {
		a.Notes = append(a.Notes, standing(in.wholeTable(s, last), pod.Node, "")...)
	}
}

func refuses(e *trace.Event) bool {
	filter, isFilter := e.Detail.(*trace.Filter)
	return e.Kind == trace.KindSkip || e.Kind == trace.KindAsk && e.Outcome == trace.Reject && e.Point != trace.PointJobReady ||
		isFilter && filter.Idle+filter.Later == 0
}

// compare sets Volcano's side of a choice. Unless the two are as good, the chosen
// node is the shadow's own, since only that one's reasons are known.
func (c *NodeChoice) compare(s *trace.Session, pod string, chosen *trace.Choice, table *trace.Table) {
	compared, found := nodeComparison(s, pod)
	if !found {
		return
	}
	c.Volcano = &VolcanoChoice{compared.Node, c.Node, compared.Verdict, compared.Obstacle}
	if v := chosen.Volcano; v != nil {
		if c.Volcano.Shadow = v.Own; v.Lead > 0 {
			own, _ := lists.Find(table.Rows, func(r trace.Row) bool { return r.Node == v.Own })
			c.Node, c.Ties = v.Own, len(lists.Filter(table.Rows, func(r trace.Row) bool { return len(r.Scores) > 0 && r.Total == own.Total }))
		}
	}
}

// standing says how a pod's actual node fares in a table that chose another.
func standing(table *trace.Table, actual, chosen string) []string {
	row, found := lists.Find(table.Rows, func(r trace.Row) bool { return r.Node == actual })
	best, _ := lists.Find(table.Rows, func(r trace.Row) bool { return r.Node == chosen })
	better := lists.Filter(table.Rows, func(r trace.Row) bool { return len(r.Scores) > 0 && r.Total > row.Total })
	var words string
	switch {
	case actual == "" || actual == chosen || !found && table.Scope == trace.ScopeBest:
		return nil
	case !found:
		words = "is not among the nodes that were tested"
	case row.Fit.Refused():
		words = "is ruled out: " + narrate.Refusal(row.Refusal)
	case len(row.Scores) == 0 && row.Fit == trace.FitsLater:
		words = "has room only once terminating pods are gone"
	case len(row.Scores) == 0 || len(best.Scores) == 0:
		return nil
	case len(better) == 0:
		words = "scores as much as " + chosen
	default:
		words = fmt.Sprintf("scores %s, against %s for %s; %s higher", text.Number(row.Total), text.Number(best.Total), chosen,
			subject(len(better), "node", "scores", "score"))
	}
	return []string{fmt.Sprintf("The pod's own node, %s, %s.", actual, words)}
}

var obstacleWords = map[trace.Obstacle]string{
	trace.ObstacleSampled:   "Volcano scores only a sample of this many nodes, so it may not have seen the best one.",
	trace.ObstacleUnsettled: "Nodes had just changed or other pods were being placed, so Volcano may have seen them otherwise.",
}

// noteVerdict says what a shadow made of Volcano's choice, where the two part.
func (c *NodeChoice) noteVerdict(s *trace.Session, job, actual string) {
	switch v := c.Volcano; {
	case c.Evidence != Shadowed:
		return
	case v == nil && actual != "" && actual != c.Node:
		c.Notes = append(c.Notes, "That session did not follow Volcano, so it may have had other pods on other nodes too.")
	case v == nil:
	case v.Verdict == trace.Differed:
		c.Notes = append(c.Notes, "No tie, sampling or timing explains this: the two differed. Check that they have the same configuration.")
	case obstacleWords[v.Obstacle] != "":
		c.Notes = append(c.Notes, obstacleWords[v.Obstacle])
	}
	overruled := func(c trace.Comparison) bool {
		return c.Job == job && c.Topic == trace.TopicBind && c.Verdict == trace.Differed
	}
	if at := slices.IndexFunc(s.Comparisons, overruled); at >= 0 {
		c.Notes = append(c.Notes, clause{text: s.Comparisons[at].Text, named: true}.sentence())
	}
}
