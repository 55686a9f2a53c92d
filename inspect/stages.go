package inspect

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// listStages says how the job fares at each stage that has something to say.
func (d *diagnosis) listStages() {
	a := d.answer
	if len(a.Causes) == 0 && a.State != Schedulable && a.State != Unknown {
		return
	}
	stages := []struct {
		Stage
		describe func() (Status, string)
	}{
		{StagePodGroup, nil}, {StageQueue, d.queueStage}, {StageEnqueue, d.enqueueStage}, {StagePods, nil}, {StageShare, nil},
		{StageNodes, d.nodesStage}, {StageEviction, nil}, {StageBind, nil}, {StageStart, nil}, {StageModel, nil},
	}
	for _, s := range stages {
		result := StageResult{Stage: s.Stage}
		switch blocked := slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Stage == s.Stage }); {
		case blocked && s.Stage == StageModel:
			result.Status = Uncertain
		case blocked:
			result.Status = Blocked
		case s.describe != nil && (len(d.waiting) > 0 || d.finding != nil):
			result.Status, result.Text = s.describe()
		}
		if result.Status != "" {
			a.Stages = append(a.Stages, result)
		}
	}
}

func (d *diagnosis) queueStage() (Status, string) {
	queue := d.queue()
	switch {
	case queue == nil || d.w.PodGroup == nil:
		return "", ""
	case queue.Status.State == "":
		return Passed, queue.Name + " exists"
	}
	return Passed, fmt.Sprintf("%s is %s", queue.Name, queue.Status.State)
}

func (d *diagnosis) enqueueStage() (Status, string) {
	switch {
	case d.finding == nil || !d.in.scheduler.Config().HasAction(enqueue):
		return "", ""
	case d.w.Admitted():
		return Passed, "admitted"
	case d.answer.State == Unknown && d.in.predicts():
		return Uncertain, "its PodGroup is not admitted yet"
	case d.recorded.Admitted:
		return Passed, "admitted in this session"
	}
	return NotReached, "not admitted"
}

func (d *diagnosis) nodesStage() (Status, string) {
	switch {
	case d.in.IsUnread(cluster.KindNode):
		return Uncertain, "not read"
	case d.allBound() && d.answer.State == Unknown && d.in.isShadow():
		return Uncertain, "the shadow finds a node for " + d.waitingPods()
	case d.allBound() && d.answer.State == Unknown:
		return Uncertain, "in " + d.in.decider() + ", " + d.waitingPods() + text.Agree(len(d.waiting), " finds", " find") + " a node"
	case d.allBound():
		return Passed, d.waitingPods() + text.Agree(len(d.waiting), " finds", " find") + " a node" + d.choiceHint()
	case d.has(WaitingForRelease):
		return Passed, "there is room once other pods have left"
	case d.asCaptured || d.in.cluster.Nodes().Len() == 0:
		return "", ""
	case len(d.waiting) == 0:
		return NotReached, "not reached; " + d.podlessClause()
	}
	switch fits := d.fitClause(); {
	case fits == "":
		return "", ""
	case len(d.answer.Causes) == 0:
		return Passed, fits
	default:
		return NotReached, "not reached; " + fits
	}
}

// podlessClause judges the nodes for a PodGroup with neither pods nor a
// template. If it is a gang of one, its minResources are that pod's request.
func (d *diagnosis) podlessClause() string {
	if d.shared.depth < depthFull || d.answer.Pods.Minimum != 1 || len(d.minResources()) == 0 {
		return "it has neither pods nor a template to judge them by"
	}
	fitting := d.in.scheduler.ProbePod(d.plainPods()[0]).Fitting
	if fitting == 0 {
		return "it has no pods yet, and a plain pod of its minResources would fit on no node now"
	}
	return "it has no pods yet, but a plain pod of its minResources would fit on " + d.nodeCount(fitting)
}

// fitClause says that the nodes would take pods that something else stops.
func (d *diagnosis) fitClause() string {
	switch tried := d.finding != nil && !d.belongsToOthers(); {
	case tried && len(d.finding.Placed) < len(d.waiting):
		return ""
	case tried && len(d.waiting) > 1, d.finding != nil && d.shared.depth < depthFull:
		return d.waitingPods() + " would find a node"
	}
	blocked := d.probeAlone(d.waiting[0])
	if blocked.Fitting == 0 || len(blocked.Unfit) > 0 {
		return ""
	}
	return text.Agree(len(d.waiting), "its pod", "a pod of it") + " would fit on " + d.nodeCount(blocked.Fitting)
}

func (d *diagnosis) waitingPods() string {
	pod := "pod"
	if d.podsExisting() > len(d.w.Waiting) || d.has(PodsMissing) && !d.synthesized {
		pod = "waiting pod"
	}
	switch len(d.waiting) {
	case 1:
		return "its " + pod
	case 2:
		return "both its " + text.Plural(pod)
	}
	return "all its " + text.Count(len(d.waiting), pod)
}

func (d *diagnosis) choiceHint() string {
	if d.probed != d.in || d.only != nil || d.in.outline().Nodes < 2 || d.answer.State != Schedulable {
		return ""
	}
	return fmt.Sprintf(`; "explain pod %s" says why %s`, d.outcome.Bound[0].Pod, d.outcome.Bound[0].Node)
}

func (d *diagnosis) nodeCount(fitting int) string {
	switch total := d.in.outline().Nodes; {
	case total == 1:
		return "the only node"
	case fitting == 2 && total == 2:
		return "either node"
	case fitting == total:
		return fmt.Sprintf("any of the %d nodes", total)
	default:
		return fmt.Sprintf("%d of the %d nodes", fitting, total)
	}
}
