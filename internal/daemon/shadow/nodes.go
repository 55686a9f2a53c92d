package shadow

import (
	"fmt"
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/narrate"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// scoreTolerance covers the order in which floats were added.
const scoreTolerance = 1e-6

// compareNodes judges the node of each pod that Volcano bound. Rules are
// checked for every pod; scores only while both schedulers are known to have
// had the same cluster before them.
func (j *Judge) compareNodes(before *scheduler.Scheduler, result *scheduler.Result, m moves, acts []act, calm bool) ([]Comparison, error) {
	var pods []*cluster.Pod
	jobs := 0
	for _, a := range acts {
		if a.decision == Bind {
			jobs++
			for _, o := range m[a] {
				pods = append(pods, o.(*cluster.Pod))
			}
		}
	}
	var scored map[string]Comparison
	if calm && jobs == 1 && !contested(result) && j.ScoresAll(len(result.Session.Nodes)) {
		scored = compareScores(result, pods)
	}
	ours := make(map[string]string, len(result.Binds))
	for _, bind := range result.Binds {
		ours[cluster.NameOf(bind.Pod)] = bind.Node
	}
	rules := ruleChecker{in: before.Input(), previous: j.previous, alone: before}
	comparisons := make([]Comparison, len(pods))
	for i, pod := range pods {
		name := cluster.NameOf(pod)
		comparisons[i] = Comparison{Decision: Node, Verdict: Agreed, Subject: name}
		if ours[name] == pod.Node {
			continue
		}
		comparisons[i].Verdict = Chance
		if broken, err := rules.broken(pod); err != nil {
			return nil, err
		} else if len(broken) > 0 {
			comparisons[i].Verdict = Differed
			comparisons[i].Text = fmt.Sprintf("Volcano bound %s to %s, which the shadow rules out: %s", name, pod.Node, narrate.Refusal(broken))
		} else if c, found := scored[name]; found {
			comparisons[i] = c
		}
	}
	return comparisons, nil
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
	if survey == nil || len(survey.Nodes) == 0 {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(survey.Nodes[0].Reasons), func(r trace.Reason) bool { return !slices.Contains(lasting, r.Code) }), nil
}

// contested reports whether other jobs took or freed room in the session. Where
// they did is a matter of chance, and moves the scores.
func contested(result *scheduler.Result) bool {
	return len(result.Pipelined)+len(result.Evictions) > 0 ||
		slices.ContainsFunc(result.Session.Events, func(e trace.Event) bool { return e.Kind == trace.KindHold })
}

// compareScores follows the session's binds up to the first that Volcano made
// otherwise, and returns it if its node scored lower. From there on the two
// clusters differ.
func compareScores(result *scheduler.Result, pods []*cluster.Pod) map[string]Comparison {
	theirs := make(map[string]string, len(pods))
	for _, pod := range pods {
		theirs[cluster.NameOf(pod)] = pod.Node
	}
	at := slices.IndexFunc(result.Binds, func(bind scheduler.Bind) bool { return theirs[cluster.NameOf(bind.Pod)] != bind.Node })
	if at < 0 || len(result.Binds) != len(pods) {
		return nil
	}
	pod, ourNode := cluster.NameOf(result.Binds[at].Pod), result.Binds[at].Node
	scores := scoresOf(result.Session, pod)
	our, ourKnown := scores[ourNode]
	their, theirKnown := scores[theirs[pod]]
	if !ourKnown || !theirKnown || math.Abs(our-their) < scoreTolerance {
		return nil
	}
	words := fmt.Sprintf("Volcano bound %s to %s, which scores %s; the shadow would have taken %s, with %s",
		pod, theirs[pod], text.Number(their), ourNode, text.Number(our))
	return map[string]Comparison{pod: {Node, Differed, pod, words}}
}

// scoresOf returns the totals of the last time that nodes were scored for pod.
func scoresOf(session *trace.Session, pod string) map[string]float64 {
	scores := map[string]float64{}
	for i, event := range slices.Backward(session.Events) {
		if event.Kind == trace.KindFilter && event.Pod == pod {
			for _, row := range session.Table(i).Rows {
				if len(row.Scores) > 0 {
					scores[row.Node] = row.Total
				}
			}
			break
		}
	}
	return scores
}
