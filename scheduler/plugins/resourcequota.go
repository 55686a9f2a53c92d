package plugins

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// resourceQuota admits a job only if its minimum fits every quota of its
// namespace. Quotas have keys of their own, so it compares raw quantities.
type resourceQuota struct {
	quotas cluster.Set[*corev1.ResourceQuota]
	// permitted and reserved hold, by namespace, this session's jobs and their sum.
	permitted map[string][]*session.Job
	reserved  map[string]corev1.ResourceList
}

var _ interface {
	session.EnqueueVoter
	session.PermitObserver
	session.Itemiser
} = (*resourceQuota)(nil)

func openResourceQuota(s *session.Session, _ *config.Plugin) session.Plugin {
	return &resourceQuota{s.Cluster.ResourceQuotas(), map[string][]*session.Job{}, map[string]corev1.ResourceList{}}
}

func (p *resourceQuota) Enqueueable(job *session.Job) trace.Verdict {
	group := job.Group.Object
	minimum := *group.Spec.MinResources
	for quota := range p.quotas.In(group.Namespace).All() {
		var limits []trace.Limit
		for _, key := range slices.Sorted(maps.Keys(minimum)) {
			hard, limited := quota.Status.Hard[key]
			wanted, used, reserved := minimum[key], quota.Status.Used[key], p.reserved[group.Namespace][key]
			total := wanted.DeepCopy()
			total.Add(used)
			total.Add(reserved)
			if limited && total.Cmp(hard) > 0 {
				limits = append(limits, trace.Limit{
					Resource: key, Wanted: wanted.AsFloat64Slow(), Held: used.AsFloat64Slow(),
					Reserved: reserved.AsFloat64Slow(), Bound: hard.AsFloat64Slow(), Basis: trace.BasisQuota,
				})
			}
		}
		if limits != nil {
			return session.Reject(trace.CodeNamespaceQuota, cluster.NameOf(quota), limits...)
		}
	}
	return session.Permit
}

func (p *resourceQuota) Permitted(job *session.Job) {
	namespace := job.Group.Object.Namespace
	if p.reserved[namespace] == nil {
		p.reserved[namespace] = corev1.ResourceList{}
	}
	cluster.AddTo(p.reserved[namespace], *job.Group.Object.Spec.MinResources, 1)
	p.permitted[namespace] = append(p.permitted[namespace], job)
}

// Itemise names only reservations: what is used is the quota controller's sum.
func (p *resourceQuota) Itemise(verdict trace.Verdict, limit trace.Limit) iter.Seq[session.Holding] {
	namespace, _ := cluster.SplitName(verdict.Subject)
	return func(yield func(session.Holding) bool) {
		for _, job := range p.permitted[namespace] {
			amount := (*job.Group.Object.Spec.MinResources)[limit.Resource]
			if !amount.IsZero() && !yield(session.Holding{Job: job, Reserved: amount.AsFloat64Slow()}) {
				return
			}
		}
	}
}
