package volcano

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

const (
	proportion = "proportion"
	capacity   = "capacity"
	overcommit = "overcommit"
)

// ledger leads to the figures that the plugins which limit queues keep.
type ledger struct {
	// plugin is the one whose accounts are shown as the queues' states.
	plugin     string
	accounts   map[string]queueAccounts
	overcommit peek.Value
}

func openLedger(plugins map[string]peek.Value) (ledger, error) {
	l := ledger{accounts: map[string]queueAccounts{}, overcommit: plugins[overcommit]}
	for _, name := range []string{capacity, proportion} {
		if held, configured := plugins[name]; configured {
			accounts, err := peek.As[queueAccounts](held)
			if err != nil {
				return l, err
			}
			l.plugin, l.accounts[name] = name, accounts
		}
	}
	return l, nil
}

// account is zero for a queue of which the plugin keeps none.
func (l *ledger) account(plugin, queue string) (queueAccount, error) {
	return peek.As[queueAccount](l.accounts[plugin].QueueOpts[queue])
}

// lineage returns a queue, then the queues above it that limit it too.
func (l *ledger) lineage(plugin, queue string) ([]string, error) {
	var above queueAncestry
	if plugin == capacity {
		if err := l.accounts[plugin].QueueOpts[queue].Into(&above); err != nil {
			return nil, err
		}
	}
	lineage := slices.Concat(above.Ancestors, []string{queue})
	slices.Reverse(lineage)
	return lineage, nil
}

func (r *recorder) queueStates() (map[string]*trace.QueueState, error) {
	states := map[string]*trace.QueueState{}
	plugin := r.ledger.plugin
	judgesUse := slices.ContainsFunc(r.voters[trace.PointOverused], func(v voter) bool { return v.plugin == proportion })
	for name := range r.ledger.accounts[plugin].QueueOpts {
		a, err := r.ledger.account(plugin, name)
		if err != nil {
			return nil, err
		}
		lineage, err := r.ledger.lineage(plugin, name)
		if err != nil {
			return nil, err
		}
		states[name] = &trace.QueueState{
			Plugin: plugin, Share: a.Share, Allocated: a.Allocated, Request: a.Request,
			Reserved: a.Inqueue, Elastic: a.Elastic, Guarantee: a.Guarantee, Deserved: a.Deserved, Limit: a.RealCapability,
			Overused: judgesUse && covers(a.Allocated, a.Deserved),
		}
		if len(lineage) > 1 {
			states[name].Parent = lineage[1]
		}
	}
	for _, j := range r.jobs {
		if state := states[j.queue]; state != nil {
			state.Jobs++
		}
	}
	return states, nil
}

// explainRejection adds the figures that the plugin held when it refused. If
// they do not account for the refusal, its reason is marked as not read.
func (r *recorder) explainRejection(a *ask, v *trace.Verdict) (err error) {
	queue := r.queues[a.queue]
	switch {
	case v.Plugin == "gang":
		v.Code, v.Limits = trace.CodeTooFewPods, gangShortfall(a)
	case v.Plugin == overcommit:
		v.Code = trace.CodeOvercommitted
		v.Limits, err = r.ledger.overcommitted(r.wanted(a))
	case v.Plugin != proportion && v.Plugin != capacity:
	case a.point == trace.PointOverused:
		v.Code, v.Subject = trace.CodeQueueOverused, a.queue
		v.Limits, err = r.ledger.use(v.Plugin, a.queue)
	case queue != nil && queue.Status.State != vcscheduling.QueueStateOpen:
		v.Code, v.Subject = trace.CodeQueueNotOpen, a.queue
		return nil
	case v.Plugin == proportion && a.point != trace.PointEnqueueable:
		v.Code, v.Subject = trace.CodeQueueShare, a.queue
		v.Limits, err = r.ledger.overShare(a.queue, r.wanted(a))
	case a.point != trace.PointPreemptive:
		v.Code = trace.CodeQueueLimit
		v.Subject, v.Limits, err = r.ledger.overLimit(v.Plugin, a, r.wanted(a))
	}
	if len(v.Limits) == 0 && v.Code != trace.CodeQueueOverused {
		v.Code, v.Subject = trace.CodeUnreadable, "the plugin's reason"
	}
	return err
}

// wanted returns what the question asks room for.
func (r *recorder) wanted(a *ask) cluster.Resources {
	if r.task != nil {
		return r.task.InitResreq
	}
	if j := r.jobs[a.job]; j != nil && j.group.Spec.MinResources != nil {
		return cluster.ResourcesOf(*j.group.Spec.MinResources)
	}
	return nil
}

func gangShortfall(a *ask) []trace.Limit {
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
func exceeded(wanted cluster.Resources, sum func(corev1.ResourceName) trace.Limit) []trace.Limit {
	var failed []trace.Limit
	for _, amount := range wanted {
		limit := sum(amount.Name)
		limit.Resource, limit.Wanted = amount.Name, amount.Value
		if amount.Value > 0 && counted(amount.Name) && matters(amount.Name, limit.Excess()) {
			failed = append(failed, limit)
		}
	}
	return failed
}

func (l *ledger) overcommitted(wanted cluster.Resources) ([]trace.Limit, error) {
	a, err := peek.As[overcommitAccount](l.overcommit)
	return exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
		bound := a.TotalResource.Of(name) * a.OverCommitFactor
		// The plugin keeps only the difference, which carries rounding errors.
		held := math.Round((bound-a.IdleResource.Of(name))*unitsIn(name)) / unitsIn(name)
		return trace.Limit{Held: held, Reserved: a.InqueueResource.Of(name), Bound: bound, Basis: trace.BasisOvercommit}
	}), err
}

func (l *ledger) use(plugin, queue string) ([]trace.Limit, error) {
	a, err := l.account(plugin, queue)
	var limits []trace.Limit
	for _, deserved := range a.Deserved {
		limits = append(limits, trace.Limit{Resource: deserved.Name, Held: a.Allocated.Of(deserved.Name), Bound: deserved.Value, Basis: trace.BasisShare})
	}
	return limits, err
}

func (l *ledger) overShare(queue string, wanted cluster.Resources) ([]trace.Limit, error) {
	a, err := l.account(proportion, queue)
	return exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
		limit := trace.Limit{Held: a.Allocated.Of(name), Bound: a.Deserved.Of(name), Basis: trace.BasisShare}
		if limit.Bound == a.RealCapability.Of(name) {
			limit.Basis = l.basis(proportion, &a, name)
		}
		return limit
	}), err
}

// overLimit finds the nearest queue, going up, whose limit is passed.
func (l *ledger) overLimit(plugin string, question *ask, wanted cluster.Resources) (string, []trace.Limit, error) {
	lineage, err := l.lineage(plugin, question.queue)
	for _, queue := range lineage {
		a, err := l.account(plugin, queue)
		failed := exceeded(wanted, func(name corev1.ResourceName) trace.Limit {
			limit := trace.Limit{Held: a.Allocated.Of(name), Bound: a.RealCapability.Of(name), Basis: l.basis(plugin, &a, name)}
			if question.point == trace.PointEnqueueable {
				limit.Reserved, limit.Elastic = a.Inqueue.Of(name), a.Elastic.Of(name)
			}
			return limit
		})
		if err != nil || len(failed) > 0 {
			return queue, failed, err
		}
	}
	return "", nil, err
}

// basis names the figure that a queue's limit equals, or is empty.
func (l *ledger) basis(plugin string, a *queueAccount, name corev1.ResourceName) trace.Basis {
	total, promised := l.accounts[plugin].TotalResource.Of(name), l.accounts[plugin].TotalGuarantee.Of(name)
	limit := a.RealCapability.Of(name)
	capability, capped := a.Capability.Lookup(name)
	switch {
	case limit == total:
		return trace.BasisCluster
	case capped && limit == capability:
		return trace.BasisCapability
	case !matters(name, math.Abs(max(total-promised, 0)+a.Guarantee.Of(name)-limit)):
		return trace.BasisGuarantees
	}
	return ""
}

// shareWith returns the share that a queue would have if it held more.
func (a *queueAccount) shareWith(more []cluster.Resources) float64 {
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
