package status

import (
	"fmt"
	"hash/maphash"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// While the cluster changes around a job whose own situation does not, its
// cause is checked after causeLifetime. New figures alone wait for
// wordsLifetime, as new words cost two writes for each of its pods.
const (
	causeLifetime = 30 * time.Second
	wordsLifetime = 5 * time.Minute
)

// An Explainer returns the root cause of each PodGroup, as a code and in words
// that its namespace may read. Both are empty for one that has none.
type Explainer func(s *scheduler.Scheduler, session *trace.Session, groups []string) (codes, messages []string, err error)

// causes remembers why jobs wait, to spare explaining them in every session.
type causes struct {
	waiters map[string]*waiter
	// version counts the changes of the cluster and the configuration.
	version uint64
	cluster *cluster.Cluster
}

// A waiter is a job that waits, with its last explanation.
type waiter struct {
	group *vcscheduling.PodGroup
	// job is nil if the session dropped the job, for want of its queue.
	job       *scheduler.JobOutcome
	situation situation
	outdated  bool

	explainedAt time.Time
	version     uint64
	code        string
	cause       string
	// wordedAt is zero if cause is about another situation.
	wordedAt time.Time
	// behind is set while newer words are being held back.
	behind bool

	announced   string
	announcedAt time.Time
}

// situation is what, if it changes, calls for a new explanation at once.
type situation struct {
	uid        types.UID
	phase      vcscheduling.PodGroupPhase
	gang       trace.Gang
	queue      string
	queueState vcscheduling.QueueState
	config     string
	// refusals digests the rules that refused nodes, but not how many.
	refusals uint64
}

var refusalSeed = maphash.MakeSeed()

// observe works out whether the job must be explained again.
func (w *waiter) observe(s situation, version uint64, now time.Time) {
	changed := w.situation != s
	if changed {
		w.situation, w.wordedAt = s, time.Time{}
	}
	w.outdated = changed || (w.behind || w.version != version) && now.Sub(w.explainedAt) >= causeLifetime
	if w.outdated {
		w.explainedAt, w.version = now, version
	}
}

func (w *waiter) learn(code, cause string) {
	if code != w.code || w.explainedAt.Sub(w.wordedAt) >= wordsLifetime {
		w.code, w.cause, w.wordedAt = code, cause, w.explainedAt
	}
	w.behind = cause != w.cause
}

// begin returns the session's waiting jobs by name.
func (c *causes) begin(s session) map[string]*waiter {
	in := s.Session.Input
	if in.Cluster != c.cluster {
		c.cluster, c.version = in.Cluster, c.version+1
	}
	waiters := make(map[string]*waiter, len(c.waiters))
	add := func(name string, group *vcscheduling.PodGroup, job *scheduler.JobOutcome) {
		w, now := c.waiters[name], situationOf(s, group, job)
		if w == nil || w.situation.uid != now.uid {
			w = &waiter{}
		}
		w.group, w.job = group, job
		w.observe(now, c.version, in.Now)
		waiters[name] = w
	}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; waits(job) {
			add(job.Name, job.PodGroup, job)
		}
	}
	for group := range in.Cluster.PodGroups().All() {
		if in.Cluster.Queues().Get("", in.Setup.QueueOr(group.Spec.Queue)) == nil && !started(group.Status.Phase) {
			add(cluster.NameOf(group), group, nil)
		}
	}
	c.waiters = waiters
	return waiters
}

func started(phase vcscheduling.PodGroupPhase) bool {
	return phase == vcscheduling.PodGroupRunning || phase == vcscheduling.PodGroupCompleted
}

// waits is false for a job without pods that has just been admitted: its
// controller has had no chance to create them.
func waits(job *scheduler.JobOutcome) bool {
	if job.Gang.Total > 0 {
		return len(job.Waiting) > 0 || job.Condition == vcscheduling.PodGroupUnschedulableType
	}
	justAdmitted := job.Phase == vcscheduling.PodGroupInqueue && job.PodGroup.Status.Phase != job.Phase
	return !started(job.Phase) && !justAdmitted
}

func situationOf(s session, group *vcscheduling.PodGroup, job *scheduler.JobOutcome) situation {
	in := s.Session.Input
	now := situation{uid: group.UID, queue: in.Setup.QueueOr(group.Spec.Queue), config: in.Setup.Config}
	if queue := in.Cluster.Queues().Get("", now.queue); queue != nil {
		now.queueState = queue.Status.State
	}
	if job == nil {
		return now
	}
	now.phase, now.gang = job.Phase, job.Gang
	for _, waiting := range job.Waiting {
		for _, tally := range waiting.Refused {
			for _, reason := range s.Session.Refusals[tally.Refusal] {
				now.refusals += maphash.Comparable(refusalSeed, reason)
			}
		}
	}
	return now
}

// explain sets the cause of each waiter, with one probe for all.
func (p *Publisher) explain(s session, waiters []*waiter) {
	if len(waiters) == 0 {
		return
	}
	defer func() {
		if fault := recover(); fault != nil {
			klog.ErrorS(fmt.Errorf("%v", fault), "Explaining failed; scheduling goes on", "session", s.Session.ID, "stack", string(debug.Stack()))
		}
	}()
	codes, messages, err := p.Explain(s.scheduler, s.Session, lists.Map(waiters, func(w *waiter) string { return cluster.NameOf(w.group) }))
	if err != nil {
		klog.ErrorS(err, "Cannot explain a session", "session", s.Session.ID)
		return
	}
	if p.Discreet {
		messages = codes
	}
	for i, w := range waiters {
		w.learn(codes[i], messages[i])
	}
}
