// Package shares holds the plugins that divide the cluster among queues and
// jobs: proportion, capacity, overcommit and drf. Each follows its namesake in
// Volcano's pkg/scheduler/plugins, whose functions the comments cite.
package shares

import (
	"cmp"
	"iter"
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A queueAttr is one queue's sums and limits. In a tree, the sums include its descendants.
type queueAttr struct {
	queue    *session.Queue
	parent   *queueAttr
	children []*queueAttr

	allocated, request, reserved, elastic vector.Vector
	guarantee, deserved                   vector.Vector
	// opened is allocated as the session began. Only capacity sets it.
	opened vector.Vector
	// realCapability is the most the queue may hold, and basis says why.
	// deservedCap is the same, but infinite for a device that others'
	// guarantees use up: Volcano drops such a device from the resource list.
	realCapability, deservedCap vector.Vector
	basis                       []trace.Basis
	// share is the one that orders queues.
	share float64
}

// lineage yields a, then its ancestors.
func (a *queueAttr) lineage() iter.Seq[*queueAttr] {
	return func(yield func(*queueAttr) bool) {
		for at := a; at != nil && yield(at); {
			at = at.parent
		}
	}
}

// queueAttrs is what proportion and capacity have in common.
type queueAttrs struct {
	s      *session.Session
	plugin string
	// attrs is parallel to the session's queues.
	attrs    []*queueAttr
	reserves map[*session.Job]vector.Vector
	// unearned is the share of a queue that deserves nothing.
	unearned float64
	// total is set, as [listedTotal] gives it, if guarantees must fit in what they draw on.
	total vector.Vector
}

func newQueueAttrs(s *session.Session, entry *config.Plugin) *queueAttrs {
	l := &queueAttrs{s: s, plugin: entry.Name, reserves: map[*session.Job]vector.Vector{}}
	for _, q := range s.Queues {
		zero := s.Space.Zero
		l.attrs = append(l.attrs, &queueAttr{
			queue: q, allocated: zero(), request: zero(), reserved: zero(), elastic: zero(), deserved: zero(),
			guarantee: s.Space.Of(q.Object.Spec.Guarantee.Resource),
		})
	}
	return l
}

func (l *queueAttrs) of(q *session.Queue) *queueAttr { return l.attrs[q.ID] }

// tally sums the jobs into their queues, once parents are linked.
func (l *queueAttrs) tally() {
	for _, job := range l.s.Jobs {
		reserve, elastic := l.reserveOf(job), isElastic(l.s, job)
		if reserve != nil {
			l.reserves[job] = reserve
		}
		for a := l.of(job.Queue); a != nil; a = a.parent {
			a.allocated.Add(job.Group.Held)
			a.request.Add(job.Group.Held)
			a.request.Add(job.Group.Wanted)
			a.reserved.Add(reserve)
			for d := 0; elastic && d < len(a.elastic); d++ {
				a.elastic[d] += elasticPart(job, d)
			}
		}
	}
}

func (l *queueAttrs) reserveOf(job *session.Job) vector.Vector {
	if l.s.Profile.ReservesWhatIsHeld && job.Phase == vcscheduling.PodGroupInqueue && job.Group.MinResources != nil {
		return lessGated(job, job.Group.MinResources)
	}
	return unmetMinimum(l.s, job)
}

// bound sets a's limit: what the whole leaves after all the guarantees that
// are drawn on it, plus a's own, within its capability.
func (l *queueAttrs) bound(a *queueAttr, whole, guaranteed, capability vector.Vector, wholeIs trace.Basis) {
	a.realCapability, a.deservedCap, a.basis = l.s.Space.Zero(), l.s.Space.Zero(), make([]trace.Basis, len(whole))
	for d := range whole {
		left := max(whole[d]-guaranteed[d], 0) + a.guarantee[d]
		a.realCapability[d], a.basis[d] = min(left, capability[d]), trace.BasisOf(capability[d], left, whole[d], wholeIs)
		a.deservedCap[d] = a.realCapability[d]
		_, named := a.queue.Object.Spec.Guarantee.Resource[l.s.Space.Name(d)]
		if d > vector.Memory && left == 0 && !named && (l.total == nil || l.total[d] == unlisted) {
			a.deservedCap[d] = math.Inf(1)
		}
	}
}

// crashIfBeyond is for a release that panics when it takes more than there is from the whole.
func (l *queueAttrs) crashIfBeyond(whole, taken vector.Vector, takenIs, wholeIs string) bool {
	for d, amount := range taken {
		if amount-whole[d] >= l.s.Space.Tolerance(d) {
			name := l.s.Space.Name(d)
			l.s.Crash(l.plugin, "%s come to %s, and %s is %s", takenIs,
				text.Quantity(name, l.s.Space.Public(d, amount)), wholeIs, text.Amount(name, l.s.Space.Public(d, whole[d])))
			return true
		}
	}
	return false
}

// boundByCluster sets the limits of queues that form no tree.
func (l *queueAttrs) boundByCluster() {
	guaranteed := l.s.Space.Zero()
	for _, a := range l.attrs {
		guaranteed.Add(a.guarantee)
	}
	if l.s.Profile.GuaranteesMustFit && len(l.s.Jobs) > 0 {
		l.total = listedTotal(l.s)
		l.crashIfBeyond(l.s.Index.Total, guaranteed, "the queues' guarantees", "the cluster's total")
	}
	for _, a := range l.attrs {
		l.bound(a, l.s.Index.Total, guaranteed, l.capability(a, l.s.Space.Unlimited()), trace.BasisCluster)
	}
}

// Capability returns the resources of q's spec.capability that limit it. Zero
// cpu or memory states no limit; zero of anything else is one (capacity.go, buildQueueAttrs).
func Capability(q *vcscheduling.Queue) corev1.ResourceList {
	stated := maps.Clone(q.Spec.Capability)
	maps.DeleteFunc(stated, func(name corev1.ResourceName, amount resource.Quantity) bool {
		return amount.Sign() <= 0 && (name == corev1.ResourceCPU || name == corev1.ResourceMemory)
	})
	return stated
}

// capability returns a's own, and the given one where it states none.
func (l *queueAttrs) capability(a *queueAttr, otherwise vector.Vector) vector.Vector {
	capability := otherwise.Clone()
	l.s.Space.Overlay(capability, Capability(a.queue.Object))
	return capability
}

func (l *queueAttrs) shareOf(a *queueAttr) float64 {
	if l.unearned > 0 && a.deserved.Empty() {
		return l.unearned
	}
	return a.allocated.DominantShare(a.deserved)
}

func (l *queueAttrs) updateShare(a *queueAttr) { a.share = l.shareOf(a) }

// Observe leaves the shares of ancestors as they were at the opening (capacity.go, AllocateFunc).
func (l *queueAttrs) Observe(change session.Change) {
	leaf := l.of(change.Task.Job.Queue)
	for a := leaf; a != nil; a = a.parent {
		a.allocated.AddTimes(change.Pod().Request, float64(change.Sign))
	}
	l.updateShare(leaf)
}

func (l *queueAttrs) Enqueueable(job *session.Job) trace.Verdict {
	if !job.Queue.Open {
		return session.Reject(trace.CodeQueueNotOpen, job.Queue.Name)
	}
	for a := range l.of(job.Queue).lineage() {
		test := sum{wanted: job.Group.MinResources, held: a.allocated, reserved: a.reserved, elastic: a.elastic}
		limits := test.beyond(l.s.Space, a.realCapability, a.basis)
		if l.s.Profile.LimitsTestEverything {
			limits = test.beyondAny(l.s.Space, a.deservedCap, a.basis, true)
		}
		if limits != nil {
			return session.Reject(trace.CodeQueueLimit, a.queue.Name, limits...)
		}
		if l.s.Profile.AdmitsByLeafAlone {
			break
		}
	}
	return session.Permit
}

// Permitted reserves at once, even if a later plugin then refuses the job (proportion.go, AddJobEnqueueableFn).
func (l *queueAttrs) Permitted(job *session.Job) {
	l.reserves[job] = lessGated(job, job.Group.MinResources)
	for a := range l.of(job.Queue).lineage() {
		a.reserved.Add(l.reserves[job])
		if l.s.Profile.AdmitsByLeafAlone {
			break
		}
	}
}

func (l *queueAttrs) QueueShare(q *session.Queue) float64 { return l.of(q).share }

func (l *queueAttrs) QueueState(q *session.Queue) trace.QueueState {
	a, list := l.of(q), l.s.Space.Resources
	reserved, elastic := a.reserved.Clone(), a.elastic.Clone()
	if !l.s.Profile.LimitsTestEverything {
		reserved[vector.Pods], elastic[vector.Pods] = 0, 0 // No vote reads them.
	}
	state := trace.QueueState{
		Share: l.shareOf(a), Allocated: list(a.allocated), Request: list(a.request), Reserved: list(reserved),
		Elastic: list(elastic), Guarantee: list(a.guarantee), Deserved: list(a.deserved), Limit: list(a.realCapability),
	}
	if a.parent != nil {
		state.Parent = a.parent.queue.Name
	}
	return state
}

func higherPriority(a, b *session.Queue) int {
	return cmp.Compare(b.Priority, a.Priority)
}

// holdsLess reports whether a queue that holds so much is spared for having less than claimant requests.
func (l *queueAttrs) holdsLess(held vector.Vector, claimant *session.Task) bool {
	return l.s.Profile.SmallQueuesSpared && firstAbove(claimant.Pod.Request, held) >= 0
}

// remainder follows what queues would hold as candidates are taken from them.
type remainder map[*queueAttr]vector.Vector

func (r remainder) of(a *queueAttr) vector.Vector {
	if left, ok := r[a]; ok {
		return left
	}
	return a.allocated
}

func (r remainder) take(a *queueAttr, t *session.Task) {
	if r[a] == nil {
		r[a] = a.allocated.Clone()
	}
	r[a].Sub(t.Pod.Request)
}
