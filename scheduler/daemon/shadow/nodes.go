package shadow

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// compareNodes judges the node of each pod that Volcano bound, which come job by
// job. Lasting rules are checked for every pod; the rest only while both
// schedulers are known to have had the same cluster before them.
func (j *Judge) compareNodes(before *scheduler.Scheduler, result *scheduler.Result, pods []*cluster.Pod, settled bool,
) (_ []Comparison, evidence *trace.Session, err error) {
	var scored map[string]Comparison
	oneJob := len(pods) > 0 && pods[0].Job() == pods[len(pods)-1].Job()
	if settled && oneJob && j.ScoresAll(len(result.Session.Nodes)) {
		if scored, evidence, err = j.compareScores(before, result, pods); err != nil {
			return nil, nil, err
		}
	}
	rules := ruleChecker{in: before.Input(), previous: j.previous, alone: before}
	comparisons := make([]Comparison, len(pods))
	for i, pod := range pods {
		name := cluster.NameOf(pod)
		comparisons[i] = cmp.Or(scored[name], Comparison{Decision: Node, Verdict: Unjudged, Subject: name})
		if comparisons[i].Verdict != Unjudged {
			continue
		}
		if broken, err := rules.broken(pod); err != nil {
			return nil, nil, err
		} else if len(broken) > 0 {
			comparisons[i].Verdict, comparisons[i].Text = Differed, ruledOut(name, pod.Node, broken)
		}
	}
	return comparisons, evidence, nil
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

const (
	// scoreTolerance covers the order in which floats were added.
	scoreTolerance = 1e-6
	// maxTies bounds the sessions spent on following one job.
	maxTies = 16
)

// compareScores follows one job's binds in order. Where Volcano broke a tie
// otherwise, it leaves the pods so far on Volcano's nodes and goes on from
// there. It ends at the first difference, whose session is the evidence.
func (j *Judge) compareScores(s *scheduler.Scheduler, result *scheduler.Result, pods []*cluster.Pod,
) (map[string]Comparison, *trace.Session, error) {
	theirs := make(map[string]*cluster.Pod, len(pods))
	for _, pod := range pods {
		theirs[cluster.NameOf(pod)] = pod
	}
	judged := map[string]Comparison{}
	for ties := 0; placesOnly(result, theirs); ties++ {
		var settled cluster.Delta
		var last Comparison
		for _, bind := range result.Binds {
			name := cluster.NameOf(bind.Pod)
			last, settled.Put = compareChoice(result.Session, bind.Placement, theirs[name].Node), append(settled.Put, theirs[name])
			judged[name] = last
			delete(theirs, name)
			if last.Verdict != Agreed {
				break
			}
		}
		if last.Verdict == Differed {
			return judged, result.Session, nil
		}
		if last.Verdict != Chance || len(theirs) == 0 || ties == maxTies || slices.ContainsFunc(pods, canRegainNodes) {
			break
		}
		var err error
		if s, err = variant(s, s.Input().Cluster.Apply(settled), 0); err != nil {
			return nil, nil, err
		}
		result = s.Run(j.Run)
	}
	return judged, nil, nil
}

// placesOnly reports whether the session binds just these pods, and gives no
// other job room, which would be a matter of chance and move the scores.
func placesOnly(result *scheduler.Result, pods map[string]*cluster.Pod) bool {
	return len(result.Binds) == len(pods) && len(result.Pipelined)+len(result.Evictions) == 0 &&
		!slices.ContainsFunc(result.Binds, func(bind scheduler.Bind) bool { return pods[cluster.NameOf(bind.Pod)] == nil }) &&
		!slices.ContainsFunc(result.Session.Events, func(e trace.Event) bool { return e.Kind == trace.KindHold })
}

// canRegainNodes reports whether a sibling's placement may open a node to the
// pod. Within a turn Volcano remembers the refusal, which a new session cannot.
func canRegainNodes(pod *cluster.Pod) bool {
	affinity := pod.Spec.Affinity
	return len(pod.Spec.TopologySpreadConstraints) > 0 || affinity != nil && affinity.PodAffinity != nil
}

func compareChoice(session *trace.Session, our scheduler.Placement, theirNode string) Comparison {
	pod := cluster.NameOf(our.Pod)
	c := Comparison{Decision: Node, Verdict: Agreed, Subject: pod}
	if our.Node == theirNode {
		return c
	}
	rows := lastRows(session, pod)
	ours, theirs := rows[our.Node], rows[theirNode]
	switch {
	case len(theirs.Refusal) > 0:
		c.Verdict, c.Text = Differed, ruledOut(pod, theirNode, theirs.Refusal)
	case len(ours.Scores) == 0 || len(theirs.Scores) == 0:
		c.Verdict = Unjudged
	case math.Abs(ours.Total-theirs.Total) < scoreTolerance:
		c.Verdict = Chance
	default:
		c.Verdict, c.Text = Differed, fmt.Sprintf("Volcano bound %s to %s, which scores %s; the shadow would have taken %s, with %s",
			pod, theirNode, text.Number(theirs.Total), our.Node, text.Number(ours.Total))
	}
	return c
}

func ruledOut(pod, node string, refusal trace.Refusal) string {
	return fmt.Sprintf("Volcano bound %s to %s, which the shadow rules out: %s", pod, node, narrate.Refusal(refusal))
}

// lastRows returns, by node, the table of the last time that pod was tried.
func lastRows(session *trace.Session, pod string) map[string]trace.Row {
	rows := map[string]trace.Row{}
	for i, event := range slices.Backward(session.Events) {
		if event.Kind == trace.KindFilter && event.Pod == pod {
			for _, row := range session.Table(i).Rows {
				rows[row.Node] = row
			}
			break
		}
	}
	return rows
}
