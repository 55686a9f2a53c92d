package shadow

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// compareNodes judges the node of each pod that Volcano bound, by a session that
// followed it. Another node than the shadow's own differs if it breaks a lasting
// rule, or if both schedulers are known to have had the same nodes before them.
func (j *Judge) compareNodes(r *round, s *scheduler.Scheduler, result *scheduler.Result, pods []*cluster.Pod) ([]trace.Comparison, error) {
	session, rules := result.Session, ruleChecker{in: s.Input(), previous: r.previous, alone: s}
	choices, astray := choicesIn(session)
	var obstacle trace.Obstacle
	switch {
	case !j.ScoresAll(len(session.Nodes)):
		obstacle = trace.ObstacleSampled
	case !r.settled || !placesOnly(result, pods):
		obstacle = trace.ObstacleUnsettled
	}
	comparisons := make([]trace.Comparison, len(pods))
	for i, pod := range pods {
		c := &comparisons[i]
		*c = trace.Comparison{Topic: trace.TopicNode, Verdict: trace.Unjudged, Job: pod.Job(), Pod: cluster.NameOf(pod), Node: pod.Node}
		at, chosen := choices[c.Pod]
		switch {
		case !chosen:
			c.Obstacle = trace.ObstacleUnplaced
		case obstacle == "" && at > astray:
			compareChoice(c, session, at, trace.ObstacleUnsettled)
		default:
			compareChoice(c, session, at, obstacle)
		}
		if c.Verdict != trace.Unjudged || chosen && session.Events[at].Node == pod.Node {
			continue
		}
		if broken, err := rules.broken(pod); err != nil {
			return nil, err
		} else if len(broken) > 0 {
			c.Verdict, c.Obstacle, c.Text = trace.Differed, "", ruledOut(c, broken)
		}
	}
	return comparisons, nil
}

// choicesIn returns each pod's last choice of a node, and the first choice that
// could not follow Volcano, after which the two had other nodes before them.
func choicesIn(session *trace.Session) (choices map[string]int, astray int) {
	choices, astray = map[string]int{}, len(session.Events)
	for i := range session.Events {
		e := &session.Events[i]
		if choice, ok := e.Detail.(*trace.Choice); ok {
			choices[e.Pod] = i
			if choice.Volcano != nil && choice.Volcano.Node != e.Node {
				astray = min(astray, i)
			}
		}
	}
	return choices, astray
}

// placesOnly reports whether the session binds just these pods, all of one job, and gives
// no other job room, which would be a matter of chance and move the scores.
func placesOnly(result *scheduler.Result, pods []*cluster.Pod) bool {
	return len(result.Binds) == len(pods) && len(result.Pipelined)+len(result.Evictions) == 0 &&
		!slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Job() != pods[0].Job() }) &&
		!slices.ContainsFunc(result.Binds, func(bind scheduler.Bind) bool { return bind.Pod.Job() != pods[0].Job() }) &&
		!slices.ContainsFunc(result.Session.Events, func(e trace.Event) bool { return e.Kind == trace.KindHold })
}

// compareChoice gives c the verdict on the choice at an event.
func compareChoice(c *trace.Comparison, session *trace.Session, at int, obstacle trace.Obstacle) {
	choice, followed := session.Events[at].Detail.(*trace.Choice), session.Events[at].Node == c.Node
	switch v := choice.Volcano; {
	case followed && (v == nil || v.Own == c.Node): // A nominated node is taken without a choice.
		c.Verdict = trace.Agreed
	case followed && v.Lead == 0:
		c.Verdict = trace.Tied
	case obstacle != "":
		c.Obstacle = obstacle
	case followed:
		c.Verdict, c.Text = trace.Differed, fmt.Sprintf("Volcano bound %s to %s, which scores %s; the shadow would have taken %s, with %s",
			c.Pod, c.Node, text.Number(choice.Score), v.Own, text.Number(choice.Score+v.Lead))
	default:
		row, _ := lists.Find(session.Table(narrate.FilterOf(session, at)).Rows, func(r trace.Row) bool { return r.Node == c.Node })
		if len(row.Refusal) > 0 {
			c.Verdict, c.Text = trace.Differed, ruledOut(c, row.Refusal)
		} else {
			c.Obstacle = trace.ObstacleUnsettled
		}
	}
}

func ruledOut(c *trace.Comparison, refusal trace.Refusal) string {
	return fmt.Sprintf("Volcano bound %s to %s, which the shadow rules out: %s", c.Pod, c.Node, narrate.Refusal(refusal))
}

// A ruleChecker tests a pod against its node alone.
type ruleChecker struct {
	in       cluster.Input
	previous *cluster.Cluster
	// alone is the scheduler of the last test.
	alone *scheduler.Scheduler
}

// lasting holds the rules that depend on nothing but the pod's spec and the
// node, so that no order of binds could have lifted them.
var lasting = []trace.Code{trace.CodeCordoned, trace.CodeNodeSelector, trace.CodeTaint, trace.CodeTopologyLabelMissing}

// broken returns the lasting rules that forbid the pod its node, unless the
// node has just changed.
func (r *ruleChecker) broken(pod *cluster.Pod) (_ trace.Refusal, err error) {
	node := r.in.Cluster.Nodes().Get("", pod.Node)
	if node == nil || node != r.previous.Nodes().Get("", pod.Node) {
		return nil, nil
	}
	spec := pod.Spec.PodSpec
	spec.Volumes = nil
	bare := unbound(pod)
	bare.Spec = cluster.NewPodSpec(&spec)
	if r.alone, err = variant(r.alone, cluster.New(node, bare), 0); err != nil {
		return nil, err
	}
	survey := r.alone.ProbePod(bare).Survey
	if survey == nil || survey.Len() == 0 {
		return nil, nil
	}
	return lists.Filter(survey.At(0).Reasons, func(r trace.Reason) bool { return slices.Contains(lasting, r.Code) }), nil
}
