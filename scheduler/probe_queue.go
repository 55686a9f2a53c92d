package scheduler

import (
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// Opening is a session before its first action, whose plugins answer questions
// about queues and evictions. It is safe for concurrent use.
type Opening struct {
	// Plugin limits the queues. It is empty if none does.
	Plugin string
	// Lends is set if a queue states what it deserves, and may borrow more.
	// Otherwise its share goes by weight.
	Lends bool
	// Skips is set if a queue that holds its whole share is passed over.
	Skips bool
	// Overcommits is set if jobs are admitted up to a multiple of the cluster.
	Overcommits bool

	ssn     *session.Session
	limiter session.Limiter
	// mu guards the maps, and the questions that fill ssn's own caches.
	mu       sync.Mutex
	itemiser *prober
	holders  map[string]actions.Holders
	claims   map[claimant][]Claim
}

// Open opens a session, to ask it questions.
func (s *Scheduler) Open() *Opening {
	o := &Opening{ssn: s.open(session.Options{}), holders: map[string]actions.Holders{}, claims: map[claimant][]Claim{}}
	o.itemiser = &prober{ssn: o.ssn, holders: map[holdersKey][]Holder{}}
	o.limiter, o.Plugin = o.ssn.Limiter()
	o.Lends, o.Skips = o.limiter != nil && o.limiter.Lends(), o.ssn.SkipsQueues()
	o.Overcommits = s.config.Plugin("overcommit") != nil
	return o
}

// Rank is a job's place in line.
type Rank struct {
	Job string
	// By is the plugin that puts it ahead of the next job, or empty if age or
	// name does.
	By string
}

// JobOrder lines up the jobs of a queue that want says yes to. The order can
// change as a session places pods.
func (o *Opening) JobOrder(queue string, want func(job string) bool) []Rank {
	o.mu.Lock()
	defer o.mu.Unlock()
	q := o.ssn.QueueNamed(queue)
	if q == nil {
		return nil
	}
	jobs := slices.DeleteFunc(slices.Clone(q.Jobs), func(job *session.Job) bool { return !want(job.Name) })
	slices.SortStableFunc(jobs, o.ssn.CompareJobs)
	ranks := make([]Rank, len(jobs))
	for i, job := range jobs {
		ranks[i].Job = job.Name
		if i+1 < len(jobs) {
			ranks[i].By = o.ssn.RankedBy(job, jobs[i+1])
		}
	}
	return ranks
}

// Reservations returns, by job, what a queue has promised and not yet given.
func (o *Opening) Reservations(queue string) map[string]cluster.Resources {
	o.mu.Lock()
	defer o.mu.Unlock()
	q := o.ssn.QueueNamed(queue)
	if q == nil || o.limiter == nil {
		return nil
	}
	reserved := map[string]cluster.Resources{}
	for _, amount := range o.ssn.QueueState(q).Reserved {
		for holding := range o.limiter.Itemise(trace.Verdict{Subject: queue}, trace.Limit{Resource: amount.Name, Reserved: amount.Value}) {
			if job := holding.Job.Name; holding.Reserved > 0 {
				reserved[job] = append(reserved[job], cluster.Amount{Name: amount.Name, Value: holding.Reserved})
			}
		}
	}
	return reserved
}

// Limit returns a queue's limit, or the zero one if nothing limits it.
func (o *Opening) Limit(queue string, resource corev1.ResourceName) trace.QueueLimit {
	q := o.ssn.QueueNamed(queue)
	dim, counted := o.ssn.Space.Dim(resource)
	if q == nil || o.limiter == nil || !counted {
		return trace.QueueLimit{}
	}
	return o.limiter.LimitOf(q, dim)
}

// WithinCapability says whether a queue could take on so much more, however
// large the cluster. No session asks that of pods which find no node.
func (o *Opening) WithinCapability(queue string, wanted cluster.Resources) Check {
	q, space := o.ssn.QueueNamed(queue), o.ssn.Space
	if q == nil || o.limiter == nil {
		return Check{Verdict: session.Permit}
	}
	amounts := space.Zero()
	for _, amount := range wanted {
		if dim, counted := space.Dim(amount.Name); counted {
			amounts[dim] = math.Round(amount.Value / space.Public(dim, 1))
		}
	}
	verdict := o.limiter.WithinCapability(q, amounts)
	verdict.Plugin = o.Plugin
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.itemiser.checks([]session.Vote{{Verdict: verdict, Itemiser: o.limiter}})[0]
}
