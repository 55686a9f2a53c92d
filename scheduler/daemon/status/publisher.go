// Package status writes what sessions leave on PodGroups, queues and pods, and
// the events that go with it.
//
// Every session says how each object should look, and only the objects that
// look otherwise are written. A write that is lost is thus made again.
package status

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
)

// maxBurstDelay is how long a burst of binds may put off the statuses that
// nothing waits for. Binding is limited by the API server, so they would slow it.
const maxBurstDelay = 15 * time.Second

// Options connect a Publisher.
type Options struct {
	Core   corev1client.CoreV1Interface
	Custom dynamic.Interface
	Cache  *live.Cache
	// Binds is the work that statuses give way to.
	Binds   *dispatch.Dispatcher
	Explain Explainer
	// Component and Instance are the source of events.
	Component, Instance string
	// Discreet leaves only the code of a cause, without its figures.
	Discreet bool
}

// Publisher is safe for concurrent use, and none of its methods waits for the
// API server.
type Publisher struct {
	Options
	groups, pods, events *writeQueue
	latest               chan session
	unreported           atomic.Int64
	lastStamp            atomic.Int64
	// The rest belongs to the goroutine that reports sessions.
	causes causes
	// lastLull is when binds were last seen not to be backlogged.
	lastLull time.Time
}

type session struct {
	*scheduler.Result
	scheduler *scheduler.Scheduler
}

// New starts a publisher that works until ctx ends.
func New(ctx context.Context, options Options) *Publisher {
	busy := options.Binds.Backlogged
	p := &Publisher{
		Options: options,
		// Controllers create no pods before they see a PodGroup admitted, so
		// that queue waits least.
		groups: newWriteQueue(ctx, 8, 500*time.Millisecond, busy),
		pods:   newWriteQueue(ctx, 4, 5*time.Second, busy),
		events: newWriteQueue(ctx, 4, 5*time.Second, busy),
		latest: make(chan session, 1),

		lastLull: time.Now(),
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case s := <-p.latest:
				p.report(s)
				p.unreported.Add(-1)
			}
		}
	}()
	return p
}

// Publish assumes the phases and nominations that the next session must see,
// and has the rest written in the background. Only the session's loop calls it.
func (p *Publisher) Publish(s *scheduler.Scheduler, result *scheduler.Result) {
	for i := range result.Jobs {
		job := &result.Jobs[i]
		if job.Phase != job.PodGroup.Status.Phase {
			AssumePhase(p.Cache, job.PodGroup, job.Phase)
		}
		for _, waiting := range job.Waiting {
			if waiting.Nominate {
				p.assumeNomination(waiting.Pod, waiting.Node)
			}
		}
	}
	select {
	case <-p.latest:
	default:
		p.unreported.Add(1)
	}
	p.latest <- session{result, s}
}

// AssumePhase shows sessions a PodGroup in the given phase until it is written.
func AssumePhase(cache *live.Cache, group *vcscheduling.PodGroup, phase vcscheduling.PodGroupPhase) {
	live.Assume(cache, group, func(group *vcscheduling.PodGroup) (*vcscheduling.PodGroup, bool) {
		return cluster.InPhase(group, phase), group.Status.Phase != phase
	})
}

func (p *Publisher) assumeNomination(pod *cluster.Pod, node string) {
	live.Assume(p.Cache, pod, func(pod *cluster.Pod) (*cluster.Pod, bool) {
		nominated := *pod
		nominated.Status.NominatedNodeName = node
		return &nominated, pod.Node == "" && pod.Status.NominatedNodeName != node
	})
}

// Unwritten counts the writes that wait, and the sessions not yet looked at.
func (p *Publisher) Unwritten() int {
	return int(p.unreported.Load()) + p.groups.len() + p.pods.len() + p.events.len()
}

// report first handles the jobs that need no new explanation, so that working
// one out delays no admission.
func (p *Publisher) report(s session) {
	if !p.Binds.Backlogged() {
		p.lastLull = time.Now()
	}
	inBurst := p.Binds.Backlogged() && time.Since(p.lastLull) < maxBurstDelay
	waiters := p.causes.begin(s)
	for i := range s.Jobs {
		job := &s.Jobs[i]
		switch w := waiters[job.Name]; {
		case w != nil && !w.outdated:
			p.reportJob(job, w.cause)
		case w == nil && (!inBurst || !started(job.Phase)):
			p.reportJob(job, "")
		}
	}
	for i := 0; i < len(s.Queues) && !inBurst; i++ {
		p.reportQueue(&s.Queues[i])
	}
	unexplained := lists.Filter(slices.Collect(maps.Values(waiters)), func(w *waiter) bool { return w.outdated })
	p.explain(s, unexplained)
	for _, w := range unexplained {
		if w.job != nil {
			p.reportJob(w.job, w.cause)
		}
	}
	for _, w := range waiters {
		p.announce(w, s.Session.Input.Now)
	}
}

func (p *Publisher) reportJob(job *scheduler.JobOutcome, cause string) {
	// One write when the job's binds are done does for two.
	queued := p.Binds.Backlogged() && p.Binds.Handling(job.Name)
	if !queued && p.reportGroup(job, cause) {
		// The pods follow in a later session: it is their change that makes the
		// job controller copy the PodGroup's condition to its Job.
		return
	}
	for _, waiting := range job.Waiting {
		p.reportPod(waiting, cause)
	}
}
