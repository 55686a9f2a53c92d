package asof

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Job explains a PodGroup, given as "namespace/name". The answer is nil if the session lacks it.
func (s Step) Job(name string) (*Answer, error) {
	row := s.State.Jobs.Row(name)
	if row < 0 {
		return nil, nil
	}
	job, a := s.State.Jobs.At(row, s.At).Now, s.answer("job", s.Owner(name))
	a.Verdict = fmt.Sprintf("is %s, with %s", cmp.Or(string(job.Phase), "Pending"), podCounts(job))
	a.doubt(s.State.Shows(name, s.At))
	a.moved(s.pods(func(pod state.Pod) bool { return pod.Job == name }), func(pod state.Value[state.Pod]) string {
		return bare(pod.Name) + " on " + pod.Now.Node
	})
	vote := s.last(func(e *trace.Event) bool {
		return e.Job == name && e.Kind == trace.KindAsk && e.Point == trace.PointEnqueueable
	})
	if setback := s.last(func(e *trace.Event) bool { return e.Job == name && isSetback(e) }); setback >= 0 {
		a.fact("Its last setback was at %s", s.words(setback))
	}
	a.Next = s.next(func(e *trace.Event) bool {
		return e.Job == name && (e.Kind == trace.KindAdmit || e.Kind == trace.KindCommit || isSetback(e))
	}, "No later step admits, binds or refuses it.")
	return s.probe(a, func(p *scheduler.Probe) {
		if f := p.Job(name, vote < 0); f != nil {
			a.finding(f, workload.IsAdmitted(job.Phase))
		}
	})
}

func isSetback(e *trace.Event) bool {
	return narrate.Tone(e) == narrate.Bad && e.Kind != trace.KindAttempt && e.Node == ""
}

func podCounts(job state.Job) string {
	if !job.Known {
		return "pods that were not captured"
	}
	var counts []string
	for status, n := range job.Pods {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", taskstatus.Status(status)))
		}
	}
	return fmt.Sprintf("%s, and a minimum of %d", cmp.Or(strings.Join(counts, ", "), "no pods"), job.Minimum)
}

func (a *Answer) finding(f *scheduler.Finding, admitted bool) {
	a.refusals("Admission is refused by", trace.PointEnqueueable, f.Gates)
	if admitted {
		a.refusals("It is found invalid by", trace.PointJobValid, f.Valid)
	}
	if f.Gang.Pending > 0 {
		a.refusals("Its queue is passed over by", trace.PointOverused, f.Overused)
		a.asked("Tried in order, the nodes have room for %d of its %s", len(f.Placed), text.Count(f.Gang.Pending, "waiting pod"))
	}
	for _, blocked := range lists.First(f.Blocked, mostNamed) {
		who := blocked.Pods[0].Name
		if alike := len(blocked.Pods) - 1; alike > 0 {
			who += fmt.Sprintf(" (and %d like it)", alike)
		}
		if blocked.After > 0 {
			who += ", after " + text.Count(blocked.After, "more pod") + ","
		}
		a.blocked(who, blocked)
	}
}

func (a *Answer) blocked(who string, b scheduler.BlockedPod) {
	a.refusals(who+" is refused by", trace.PointAllocatable, b.Queue)
	for _, v := range b.Unfit {
		a.asked("%s is refused by %s", who, narrate.Verdict(trace.PointPrePredicate, v))
	}
	if b.Survey != nil {
		a.asked("%s", text.Colon(who+" fits no node", narrate.Refused(b.Survey.Tallies())))
	}
}

// Pod explains a pod, given as "namespace/name". The answer is nil if it is in no job of the session.
func (s Step) Pod(name string) (*Answer, error) {
	row := s.State.Pods.Row(name)
	if row < 0 {
		return nil, nil
	}
	pod, a := s.State.Pods.At(row, s.At).Now, s.answer("pod", name)
	if a.Verdict = "is " + pod.Status.String(); pod.Node != "" {
		a.Verdict += " on " + pod.Node
	}
	if pod.Status == taskstatus.Allocated {
		a.Verdict += ", and not committed"
	}
	a.doubt(s.State.Shows(pod.Job, s.At))
	about := func(e *trace.Event) bool { return e.Pod == name && (moves(e) || isSetback(e)) }
	if last := s.last(about); last >= 0 {
		a.fact("Last, at %s", s.words(last))
		if moves(&s.events()[last]) && pod == s.State.Pods.At(row, -1).Now {
			a.fact("That was undone")
		}
	}
	if job := s.State.Jobs.Row(pod.Job); job >= 0 {
		a.fact("Its job %s has %s", s.Owner(pod.Job), podCounts(s.State.Jobs.At(job, s.At).Now))
	}
	a.Next = s.next(about, "No later step places, evicts or refuses it.")
	object := s.Inspector.Session().Input.Cluster.Pods().Named(name)
	if pod.Status != taskstatus.Pending || object == nil {
		return a, nil
	}
	return s.probe(a, func(p *scheduler.Probe) { a.waiting(object, p.Pod(object)) })
}

func (a *Answer) waiting(pod *cluster.Pod, b scheduler.BlockedPod) {
	if len(pod.Spec.SchedulingGates) > 0 {
		a.fact("It has a scheduling gate, so no action tries it")
	}
	if a.blocked("It", b); b.Fitting > 0 {
		a.asked("It fits %s", text.Count(b.Fitting, "node"))
	}
}
