package shadow

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// compareNodes judges the node of each pod that Volcano bound. Lasting rules are
// checked for every pod; the rest only while both schedulers are known to have
// had the same cluster before them.
func (j *Judge) compareNodes(before *scheduler.Scheduler, result *scheduler.Result, m moves, acts []act, settled bool) (_ []Comparison, evidence *trace.Session, err error) {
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
	if settled && jobs == 1 && j.ScoresAll(len(result.Session.Nodes)) {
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
	if survey == nil || len(survey.Nodes) == 0 {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(survey.Nodes[0].Reasons), func(r trace.Reason) bool { return !slices.Contains(lasting, r.Code) }), nil
}
