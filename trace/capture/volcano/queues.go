package volcano

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

const (
	proportion = "proportion"
	capacity   = "capacity"
	overcommit = "overcommit"
)

// limiters holds the plugins that limit queues, whose figures are read when needed.
type limiters struct {
	// shown is the one whose figures are shown as the queues' states.
	shown      string
	plugins    map[string]sharePlugin
	overcommit peek.Value
}

func readLimiters(plugins map[string]peek.Value) limiters {
	l := limiters{plugins: map[string]sharePlugin{}, overcommit: plugins[overcommit]}
	for _, name := range []string{capacity, proportion} {
		if held, configured := plugins[name]; configured {
			l.shown, l.plugins[name] = name, peek.As[sharePlugin](held)
		}
	}
	return l
}

// attr is zero for a queue of which the plugin keeps none.
func (l *limiters) attr(plugin, queue string) queueAttr {
	return peek.As[queueAttr](l.plugins[plugin].QueueOpts[queue])
}

// ancestors returns the queues that limit a queue too, the nearest first.
func (l *limiters) ancestors(plugin, queue string) (above []string) {
	if plugin == capacity {
		above = peek.As[queueAncestry](l.plugins[plugin].QueueOpts[queue]).Ancestors
		slices.Reverse(above)
	}
	return above
}

func (r *recorder) queueStates() map[string]*trace.QueueState {
	states := map[string]*trace.QueueState{}
	plugin := r.limiters.shown
	testsOveruse := slices.ContainsFunc(r.voters[trace.PointOverused], func(v voter) bool { return v.plugin == proportion })
	for name := range r.limiters.plugins[plugin].QueueOpts {
		a := r.limiters.attr(plugin, name)
		states[name] = &trace.QueueState{
			Plugin: plugin, Share: a.Share, Allocated: a.Allocated, Request: a.Request,
			Reserved: a.Inqueue, Elastic: a.Elastic, Guarantee: a.Guarantee, Deserved: a.Deserved, Limit: a.RealCapability,
			Overused: testsOveruse && covers(a.Allocated, a.Deserved),
		}
		if above := r.limiters.ancestors(plugin, name); len(above) > 0 {
			states[name].Parent = above[0]
		}
	}
	for _, j := range r.jobs {
		if state := states[j.queue]; state != nil {
			state.Jobs++
		}
	}
	return states
}

// explained returns a rejection with the figures that the plugin held when it refused. If
// they do not account for the refusal, its reason is marked as not read.
func (r *recorder) explained(a *question, v trace.Verdict) trace.Verdict {
	queue := r.queues[a.queue]
	switch {
	case v.Plugin == "gang":
		v.Code, v.Limits = trace.CodeTooFewPods, gangShortfall(a)
	case v.Plugin == overcommit:
		v.Code, v.Limits = trace.CodeOvercommitted, r.limiters.overcommitted(r.wanted(a))
	case v.Plugin != proportion && v.Plugin != capacity:
	case a.point == trace.PointOverused:
		v.Code, v.Subject = trace.CodeQueueOverused, a.queue
		v.Limits = r.limiters.use(v.Plugin, a.queue)
	case queue != nil && queue.Status.State != vcscheduling.QueueStateOpen:
		v.Code, v.Subject = trace.CodeQueueNotOpen, a.queue
		return v
	case v.Plugin == proportion && a.point != trace.PointEnqueueable:
		v.Code, v.Subject = trace.CodeQueueShare, a.queue
		v.Limits = r.limiters.overShare(a.queue, r.wanted(a))
	case a.point != trace.PointPreemptive:
		v.Code = trace.CodeQueueLimit
		v.Subject, v.Limits = r.limiters.overLimit(v.Plugin, a, r.wanted(a))
	}
	if len(v.Limits) == 0 && v.Code != trace.CodeQueueOverused {
		return unexplained(v)
	}
	return v
}

func unexplained(v trace.Verdict) trace.Verdict {
	v.Code, v.Subject = trace.CodeUnreadable, "the plugin's reason"
	return v
}

// wanted returns what the question asks room for.
func (r *recorder) wanted(a *question) cluster.Resources {
	if r.task != nil {
		return r.task.InitResreq
	}
	if j := r.jobs[a.job]; j != nil && j.group.Spec.MinResources != nil {
		return cluster.ResourcesOf(*j.group.Spec.MinResources)
	}
	return nil
}

func gangShortfall(a *question) []trace.Limit {
	count := a.gang.Ready + a.gang.BestEffort
	if a.point == trace.PointJobPipelined {
		count += a.gang.Pipelined
	}
	return tooFewPods(a.gang, count)
}

func tooFewPods(gang trace.Gang, count int32) []trace.Limit {
	if count >= gang.Minimum {
		return nil
	}
	return []trace.Limit{{Resource: corev1.ResourcePods, Wanted: float64(gang.Minimum), Bound: float64(count)}}
}

// exceeded returns those of the sums for the wanted resources that fail.
func exceeded(wanted cluster.Resources, sum func(corev1.ResourceName) trace.Limit) (failed []trace.Limit) {
	for _, amount := range wanted {
		limit := sum(amount.Name)
		limit.Resource, limit.Wanted = amount.Name, amount.Value
		if amount.Value > 0 && counted(amount.Name) && matters(amount.Name, limit.Excess()) {
			failed = append(failed, limit)
		}
	}
	return failed
}

func (l *limiters) overcommitted(wanted cluster.Resources) []trace.Limit {
	a := peek.As[overcommitPlugin](l.overcommit)
	return exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
		bound := a.TotalResource.Of(name) * a.OverCommitFactor
		// The plugin keeps only the difference, which carries rounding errors.
		held := math.Round((bound-a.IdleResource.Of(name))*unitsIn(name)) / unitsIn(name)
		return trace.Limit{Held: held, Reserved: a.InqueueResource.Of(name), Bound: bound, Basis: trace.BasisOvercommit}
	})
}

func (l *limiters) use(plugin, queue string) []trace.Limit {
	a := l.attr(plugin, queue)
	return lists.Map(a.Deserved, func(deserved cluster.Amount) trace.Limit {
		return trace.Limit{Resource: deserved.Name, Held: a.Allocated.Of(deserved.Name), Bound: deserved.Value, Basis: trace.BasisShare}
	})
}

func (l *limiters) overShare(queue string, wanted cluster.Resources) []trace.Limit {
	a := l.attr(proportion, queue)
	return exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
		limit := trace.Limit{Held: a.Allocated.Of(name), Bound: a.Deserved.Of(name), Basis: trace.BasisShare}
		if limit.Bound == a.RealCapability.Of(name) {
			limit.Basis = l.basis(proportion, &a, name)
		}
		return limit
	})
}

// overLimit finds the nearest queue, going up, whose limit is passed.
func (l *limiters) overLimit(plugin string, asked *question, wanted cluster.Resources) (string, []trace.Limit) {
	for _, queue := range append([]string{asked.queue}, l.ancestors(plugin, asked.queue)...) {
		a := l.attr(plugin, queue)
		failed := exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
			limit := trace.Limit{Held: a.Allocated.Of(name), Bound: a.RealCapability.Of(name), Basis: l.basis(plugin, &a, name)}
			if asked.point == trace.PointEnqueueable {
				limit.Reserved, limit.Elastic = a.Inqueue.Of(name), a.Elastic.Of(name)
			}
			return limit
		})
		if len(failed) > 0 {
			return queue, failed
		}
	}
	return "", nil
}

// basis names what sets a queue's limit. It is empty if the figures that were
// read do not come to that limit.
func (l *limiters) basis(plugin string, a *queueAttr, name corev1.ResourceName) trace.Basis {
	total, promised := l.plugins[plugin].TotalResource.Of(name), l.plugins[plugin].TotalGuarantee.Of(name)
	left := max(total-promised, 0) + a.Guarantee.Of(name)
	capability, capped := a.Capability.Lookup(name)
	if !capped {
		capability = math.Inf(1)
	}
	if matters(name, math.Abs(min(left, capability)-a.RealCapability.Of(name))) {
		return ""
	}
	return trace.BasisOf(capability, left, total, trace.BasisCluster)
}

// share returns the share that a queue has, or would have if it held more.
func (l *limiters) share(queue string, more ...cluster.Resources) float64 {
	a := l.attr(l.shown, queue)
	if len(more) == 0 {
		return a.Share
	}
	share := 0.0
	for _, deserved := range a.Deserved {
		held := a.Allocated.Of(deserved.Name)
		for _, request := range more {
			held += request.Of(deserved.Name)
		}
		share = max(share, held/deserved.Value)
	}
	return share
}
