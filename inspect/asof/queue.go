package asof

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// Queue explains a queue. The answer is nil if the session lacks it.
func (s Step) Queue(name string) (*Answer, error) {
	row := s.State.Queues.Row(name)
	if row < 0 {
		return nil, nil
	}
	queue, a := s.State.Queues.At(row, s.At).Now, s.answer("queue", name)
	a.Next = s.next(func(e *trace.Event) bool { return e.Queue == name && e.Kind == trace.KindQueue }, "No later step serves it.")
	switch {
	case queue.Account == nil:
		a.Verdict = "has no account yet"
		return a, nil
	case queue.Account.Plugin == "":
		a.Verdict = "has no share, as no plugin limits queues"
	case math.IsNaN(queue.Share):
		a.Verdict = "has a share that was not recorded"
	default:
		a.Verdict = "is at " + text.Number(100*queue.Share) + "% of its share"
	}
	a.doubt(s.State.ShowsQueues(s.At))
	for _, resource := range s.State.Resources {
		a.fact("%s: %s held%s%s", resource, text.Amount(resource, queue.Allocated.Of(resource)),
			some(", %s deserved", resource, queue.Account.Deserved), some(", limit %s", resource, queue.Account.Limit))
	}
	inQueue, waits, pending := map[string]bool{}, map[string]bool{}, false
	for row := range s.State.Jobs.Len() {
		if job := s.State.Jobs.At(row, s.At); job.Now.Queue == name {
			inQueue[job.Name], waits[job.Name] = true, job.Now.Pods[taskstatus.Pending] > 0 || job.Now.Pods == [taskstatus.Count]int32{}
			pending = pending || job.Now.Pods[taskstatus.Pending] > 0
		}
	}
	a.moved(s.pods(func(pod state.Pod) bool { return inQueue[pod.Job] }), func(pod state.Value[state.Pod]) string { return pod.Name })
	return s.probe(a, func(p *scheduler.Probe) {
		if pending { // A queue that has all it asks for counts as overused too.
			a.refusals("It is passed over by", trace.PointOverused, p.Overused(name))
		}
		if ranks := p.JobOrder(name, func(job string) bool { return waits[job] }); len(ranks) > 0 {
			a.asked("Its waiting jobs rank as %s", text.List(lists.Map(ranks, func(r scheduler.Rank) string { return s.Owner(r.Job) }), mostNamed))
		}
	})
}

// some formats an amount, unless it is 0.
func some(format string, resource corev1.ResourceName, amounts cluster.Resources) string {
	if amounts.Of(resource) == 0 {
		return ""
	}
	return fmt.Sprintf(format, text.Amount(resource, amounts.Of(resource)))
}
