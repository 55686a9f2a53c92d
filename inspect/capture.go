package inspect

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// rerunAgrees reports whether our scheduler takes the job as far as the
// captured one did, so that our probes can stand for its reasons.
func (d *diagnosis) rerunAgrees() bool {
	again := d.in.repeat().Job(d.w.Group)
	return len(again.Bound) == len(d.recorded.Bound) && (d.w.Admitted() || again.Admitted == d.recorded.Admitted)
}

// capturedFinding stands in for a probe with what the session's events show.
func (d *diagnosis) capturedFinding() *scheduler.Finding {
	f := &scheduler.Finding{Job: d.w.Group, Queue: d.answer.Queue}
	f.Gang.Minimum = d.w.PodGroup.Spec.MinMember
	f.Gang.Ready = int32(d.answer.Pods.Running + d.answer.Pods.Starting + d.answer.Pods.Succeeded)
	events := d.in.session.Events
	if at, overused := d.in.outline().Overused[d.answer.Queue]; overused {
		f.Overused = rejections(&events[at])
	}
	for _, i := range d.recorded.Events {
		switch e := &events[i]; {
		case e.Outcome == trace.Reject && e.Point == trace.PointEnqueueable:
			f.Gates = rejections(e)
		case e.Outcome == trace.Reject && e.Point == trace.PointJobValid:
			f.Valid = rejections(e)
		case len(f.Blocked) == 0:
			d.addCapturedStep(f, i)
		}
	}
	return f
}

// addCapturedStep adds what an event says of one pod, up to the first refusal.
func (d *diagnosis) addCapturedStep(f *scheduler.Finding, i int) {
	e := &d.in.session.Events[i]
	pod := d.in.cluster.Pods().Named(e.Pod)
	if pod == nil {
		return
	}
	blocked := scheduler.BlockedPod{Pods: []*cluster.Pod{pod}, Request: d.in.scheduler.Request(pod), After: len(f.Placed)}
	switch {
	case e.Kind == trace.KindAllocate:
		f.Placed = append(f.Placed, scheduler.Placement{Pod: pod, Node: e.Node})
		return
	case e.Outcome == trace.Reject && e.Point == trace.PointAllocatable:
		blocked.Queue = rejections(e)
	case e.Outcome == trace.Reject && e.Point == trace.PointPrePredicate:
		blocked.Unfit = []trace.Verdict{refusalIn(e)}
	case i == d.recorded.FailedFilter():
		d.addCapturedNodes(&blocked, d.in.session.Table(i))
	default:
		return
	}
	f.Blocked = append(f.Blocked, blocked)
}

func rejections(e *trace.Event) []scheduler.Check {
	rejecting := lists.Filter(e.Verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject })
	return lists.Map(rejecting, func(v trace.Verdict) scheduler.Check { return scheduler.Check{Verdict: v} })
}

// addCapturedNodes turns the refusals that a capture read into causes. Volcano
// stops at a node's first failure, so nothing is said of room or of other rules.
func (d *diagnosis) addCapturedNodes(blocked *scheduler.BlockedPod, table *trace.Table) {
	tally := survey.OfCapture(table)
	for _, rule := range lists.First(tally.Rules, maxRules) {
		c := causeBy(trace.Verdict{Plugin: rule.Plugin, Code: rule.Rule, Subject: rule.Subject}, StageNodes)
		c.def.rank, c.def.words, c.Outlook = rankRule, sayCaptured, Outlook{}
		c.Event, c.Pod, c.Nodes, c.refusing = d.recorded.FailedFilter(), d.podOf(blocked), tally, rule
		c.Objects = lists.Map(rule.Examples, nodeRef)
		d.add(c)
	}
}

func sayCaptured(_ *diagnosis, c *Cause, w *wording) {
	rule := c.refusing
	w.say("%d of the %s tested %s pod %s: %s",
		rule.Nodes, text.Count(c.Nodes.Total, "node"), text.Agree(rule.Nodes, "refuses", "refuse"), c.Pod.Name, rule.Text)
	w.say("%s %s", text.Agree(rule.Nodes, "that is", "those are"), someOf(rule.Examples, rule.Nodes))
}
