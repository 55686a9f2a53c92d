package inspect

import (
	"fmt"

	"github.com/vcdebug/vcdebug/internal/text"
)

// listStages says how the job fares at each stage that has something to say.
func (d *diagnosis) listStages() {
	a := d.answer
	if len(a.Causes) == 0 && a.State != Schedulable {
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
		switch causes := filter(a.Causes, func(c Cause) bool { return c.Stage == s.Stage }); {
		case len(causes) > 0 && s.Stage == StageModel:
			result.Status = Uncertain
		case len(causes) > 0:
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
	case d.finding == nil || !d.in.scheduler.Config().HasAction("enqueue"):
		return "", ""
	case d.w.admitted():
		return Passed, "admitted"
	case d.recorded.admitted:
		return Passed, "admitted in this session"
	}
	return NotReached, "not admitted"
}

func (d *diagnosis) nodesStage() (Status, string) {
	switch {
	case d.allBound():
		return Passed, agree(len(d.waiting), "its pod finds a node", fmt.Sprintf("all %d waiting pods find a node", len(d.waiting)))
	case d.has(WaitingForRelease):
		return Passed, "there is room once other pods have left"
	case d.in.isCapture() || d.in.cluster.Nodes().Len() == 0:
		return "", ""
	case len(d.waiting) == 0:
		return NotReached, "not judged: it has neither pods nor a template"
	}
	fits := d.fitClause()
	if fits == "" {
		return "", ""
	}
	if len(d.answer.Causes) == 0 {
		return Passed, fits
	}
	return NotReached, "not reached; " + fits
}

// fitClause says that the nodes would take pods that something else stops.
func (d *diagnosis) fitClause() string {
	if d.finding != nil && !d.has(OtherScheduler) && len(d.waiting) > 1 {
		if len(d.finding.Placed) < len(d.waiting) {
			return ""
		}
		return fmt.Sprintf("all %d pods would find a node", len(d.waiting))
	}
	if d.finding != nil && !d.has(OtherScheduler) && len(d.finding.Placed) == 0 {
		return ""
	}
	if d.batch.depth < depthFull {
		return "the nodes have room for it"
	}
	blocked := d.probeAlone(d.waiting[0])
	if blocked.Fitting == 0 || len(blocked.Unfit) > 0 {
		return ""
	}
	return fmt.Sprintf("pod %s would fit on %d of %s", d.waiting[0].Name, blocked.Fitting, text.Count(d.in.outline().nodes, "node"))
}
