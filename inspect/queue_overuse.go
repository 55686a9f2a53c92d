package inspect

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Overuse says whether a queue is "overused" in one of Volcano's senses.
type Overuse struct {
	Sense Sense `json:"sense"`
	// Message is how Volcano puts it, and Where the place it appears.
	Message string `json:"message"`
	Where   string `json:"where"`
	Holds   bool   `json:"holds"`
	// Why gives the figures.
	Why string `json:"why"`
}

// Sense is one of the four things that Volcano calls overused.
type Sense string

// The senses.
const (
	// SenseQueue skips a queue that holds its whole share of every resource.
	SenseQueue Sense = "queue"
	// SensePod refuses one pod, for any reason of its queue's.
	SensePod Sense = "pod"
	// SenseCluster keeps a job out once the cluster's admission budget is spent.
	SenseCluster Sense = "cluster"
	// SenseMetric is SenseQueue under proportion, and borrowing under capacity.
	SenseMetric Sense = "metric"
)

// queueRefusals is what a session refused the jobs of one queue.
type queueRefusals struct {
	// skipped is set if the whole queue was passed over.
	skipped bool
	// pods were refused by the queue; its jobs were kept out by overcommit or
	// by the queue.
	pods, overcommitted, unadmitted refusedJobs
	// unadmittedBy holds a wanted amount of each resource that kept a job out.
	unadmittedBy cluster.Resources
}

// refusedJobs keeps the jobs with one kind of refusal, and the first example.
type refusedJobs struct {
	jobs    map[string]bool
	event   *trace.Event
	verdict trace.Verdict
}

func (r *refusedJobs) add(e *trace.Event, v trace.Verdict) {
	if r.jobs == nil {
		r.jobs, r.event, r.verdict = map[string]bool{}, e, v
	}
	r.jobs[e.Job] = true
}

func (in *Inspector) refusalsByQueue() map[string]queueRefusals {
	byQueue := map[string]queueRefusals{}
	for i := range in.session.Events {
		e := &in.session.Events[i]
		if e.Kind != trace.KindAsk || e.Outcome != trace.Reject {
			continue
		}
		v := refusalIn(e)
		v.Outcome = trace.Reject // A capture may not know whose it was.
		byQueue[e.Queue] = byQueue[e.Queue].with(e, v)
		if v.Code == trace.CodeQueueLimit && v.Subject != "" && v.Subject != e.Queue { // An ancestor's limit.
			byQueue[v.Subject] = byQueue[v.Subject].with(e, v)
		}
	}
	return byQueue
}

func (r queueRefusals) with(e *trace.Event, v trace.Verdict) queueRefusals {
	switch {
	case e.Point == trace.PointOverused:
		r.skipped = true
	case e.Point == trace.PointAllocatable && e.Node == "": // With a node, it is preempt that asks.
		r.pods.add(e, v)
	case e.Point == trace.PointEnqueueable && v.Code == trace.CodeOvercommitted:
		r.overcommitted.add(e, v)
	case e.Point == trace.PointEnqueueable && v.Code == trace.CodeQueueLimit:
		r.unadmitted.add(e, v)
		for _, l := range v.Limits {
			if r.unadmittedBy.Of(l.Resource) == 0 {
				r.unadmittedBy = append(r.unadmittedBy, cluster.Amount{Name: l.Resource, Value: l.Wanted})
			}
		}
	}
	return r
}

func (in *Inspector) judgeOveruse(a *QueueAnswer, refused queueRefusals) {
	closed := cmp.Or(in.outline().Closed[a.Queue], new(trace.QueueState))
	whole := in.wholeQueueOveruse(a, closed)
	metric := Overuse{Sense: SenseMetric, Message: "volcano_queue_overused", Where: "metric"}
	switch {
	case a.Plugin == "":
		metric.Why = "no plugin sets it"
	case a.Weighted:
		metric.Holds, metric.Why = whole.Holds, a.Plugin+" sets it by the first test"
	case closed.Share > 1:
		metric.Holds = true
		metric.Why = fmt.Sprintf("it is at %.0f%% of its share, which under %s is ordinary borrowing", 100*closed.Share, a.Plugin)
	default:
		metric.Why = "it does not hold more than it deserves"
	}
	a.Overuse = []Overuse{whole, podOveruse(refused.pods), in.clusterOveruse(refused.overcommitted), metric}
	a.Verdict = a.verdict(refused, metric, in.scheduler.Profile().QueueStateIgnored)
	if refused.unadmitted.jobs != nil {
		a.Unadmitted = in.keptOut(refused.unadmitted)
	}
	if fault := in.treeFault(); fault != "" {
		a.Verdict = "is frozen by a broken tree of queues: " + fault
	}
}

func (in *Inspector) wholeQueueOveruse(a *QueueAnswer, closed *trace.QueueState) Overuse {
	o := Overuse{Sense: SenseQueue, Message: "Queue <" + a.Queue + "> is overused, ignore it", Where: "log", Holds: a.Skipped || a.Overused}
	switch {
	case a.Skipped:
		o.Why = "it holds its whole share of every resource, so the whole queue is skipped"
	case o.Holds:
		o.Why = "it holds its whole share, which is never more than its pods request; no pod was passed over for that"
	case !in.opening().Skips:
		o.Why = "no configured plugin skips whole queues"
	case closed.Plugin == "" || a.Jobs == 0:
		o.Why = "it has no jobs to skip"
	default:
		var left cluster.Resources
		for _, deserved := range closed.Deserved {
			if rest := deserved.Value - closed.Allocated.Of(deserved.Name); rest > tolerance {
				left = append(left, cluster.Amount{Name: deserved.Name, Value: rest})
			}
		}
		if others := lists.Filter(left, func(a cluster.Amount) bool { return a.Name != corev1.ResourcePods }); len(others) > 0 {
			left = others
		}
		o.Why = "that is for a share used up in every resource; it has left " + quantities(left)
	}
	return o
}

func podOveruse(refused refusedJobs) Overuse {
	o := Overuse{Sense: SensePod, Message: "is overused when considering task", Where: "log", Why: "it refused no pod"}
	if refused.jobs != nil {
		o.Holds, o.Why = true, "it refuses pod "+refused.event.Pod+refused.others()+": "+groundsOf(refused.verdict)
	}
	return o
}

func (in *Inspector) clusterOveruse(refused refusedJobs) Overuse {
	o := Overuse{Sense: SenseCluster, Message: "resource in cluster is overused", Where: "event", Holds: refused.jobs != nil}
	switch {
	case o.Holds:
		o.Why = "not about queues: the cluster's admission budget keeps out " + in.keptOut(refused)
	case in.opening().Overcommits:
		o.Why = "the cluster's admission budget kept out none of its jobs"
	default:
		o.Why = "overcommit is not configured"
	}
	return o
}

func (in *Inspector) keptOut(r refusedJobs) string {
	return ownerName(in.jobRef(r.event.Job)) + r.others() + ": " + groundsOf(r.verdict)
}

func (r refusedJobs) others() string {
	if len(r.jobs) == 1 {
		return ""
	}
	return " (and " + text.Count(len(r.jobs)-1, "other job") + ")"
}

// groundsOf returns a refusal's first sum, or else its rule.
func groundsOf(v trace.Verdict) string {
	if len(v.Limits) > 0 {
		return narrate.Limit(v.Limits[0])
	}
	return narrate.Answer(v)
}

func (a *QueueAnswer) verdict(refused queueRefusals, metric Overuse, stateIgnored bool) string {
	not := "is not overused, but it"
	if a.Overused {
		not = "is overused in name only; what matters is that it"
	}
	switch {
	case a.State != vcscheduling.QueueStateOpen && a.Plugin != "" && !stateIgnored:
		return "is not Open, so it takes no new pods"
	case a.Skipped:
		return "is overused: it holds its whole share of every resource, so it is skipped with " +
			text.Count(a.WaitingJobs, "job") + " waiting"
	case refused.pods.jobs != nil:
		return "is not skipped as a whole, but it refuses pods of " + refused.pods.clause(a.Queue)
	case refused.unadmitted.jobs != nil:
		return not + " does not admit " + refused.unadmitted.clause(a.Queue)
	case refused.overcommitted.jobs != nil:
		return fmt.Sprintf("is not what holds its jobs back: the cluster's admission budget keeps out %d of them",
			len(refused.overcommitted.jobs))
	case a.Overused:
		return "holds its whole share; Volcano calls that overused, but no pod is passed over for it"
	case metric.Holds:
		return "borrows beyond its share, which " + a.Plugin + " allows; only the metric calls that overused"
	case len(a.Children) > 0:
		return "is not overused; its figures are the sums of its children's"
	case a.WaitingJobs > 0:
		return "is not overused; " + subject(a.WaitingJobs, "job", "waits", "wait") + " for other reasons"
	}
	return "is not overused, and no job is left waiting"
}

// clause counts the jobs, and says what the queue lacked for the first.
func (r refusedJobs) clause(queue string) string {
	v, jobs, bound := r.verdict, text.Count(len(r.jobs), "job"), "its limit"
	switch {
	case len(v.Limits) == 0:
		return jobs + ": " + narrate.Answer(v)
	case v.Code == trace.CodeQueueLimit && v.Subject != "" && v.Subject != queue:
		bound = "the limit of queue " + v.Subject
	case v.Limits[0].Basis == trace.BasisShare:
		bound = "its share"
	}
	return jobs + ": too little " + resourceNames(lists.Map(v.Limits, limitOf)) + " is left of " + bound
}
