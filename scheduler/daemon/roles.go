package daemon

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
	"github.com/vcdebug/vcdebug/scheduler/daemon/shadow"
	"github.com/vcdebug/vcdebug/scheduler/daemon/status"
	"github.com/vcdebug/vcdebug/trace"
)

// A role is what a loop does around its sessions: act, or only compare.
type role interface {
	// begin runs once, when the cluster has been read.
	begin(ctx context.Context) error
	// before may adjust a session's input.
	before(s *scheduler.Scheduler) (*scheduler.Scheduler, error)
	// conclude keeps a session, and does what follows from it.
	conclude(s *scheduler.Scheduler, result *scheduler.Result)
	// end finishes what is under way, unless ctx ends first.
	end(ctx context.Context)
}

// Together with closeTimeout, these fit a pod's default 30 seconds of grace.
const (
	bindTimeout   = 20 * time.Second
	statusTimeout = 3 * time.Second
	judgeTimeout  = 10 * time.Second
)

// activeRole is that of the cluster's scheduler: it carries out decisions.
type activeRole struct {
	*loop
	custom     dynamic.Interface
	dispatcher *dispatch.Dispatcher
	publisher  *status.Publisher
}

func newActiveRole(held context.Context, l *loop, writing *rest.Config) (*activeRole, error) {
	// Each client has a rate limit of its own, so statuses use up none of the binds'.
	forBinds, err := corev1client.NewForConfig(writing)
	if err != nil {
		return nil, err
	}
	forStatuses, err := corev1client.NewForConfig(writing)
	if err != nil {
		return nil, err
	}
	a := &activeRole{loop: l}
	if a.custom, err = dynamic.NewForConfig(writing); err != nil {
		return nil, err
	}
	a.dispatcher = dispatch.New(held, dispatch.Options{Client: forBinds, Cache: &l.cache, Report: a.dispatched, Stalled: a.stalled})
	a.publisher = status.New(held, status.Options{
		Core: forStatuses, Custom: a.custom, Cache: &l.cache, Binds: a.dispatcher, Explain: l.explain,
		Component: l.component(), Instance: l.host, Discreet: l.discreet,
	})
	l.meter.Gauge("vcdebug_dispatching", "Binds and evictions in flight.", a.dispatcher.Unfinished)
	l.meter.Gauge("vcdebug_unwritten_statuses", "Statuses and events that wait to be written.", a.publisher.Unwritten)
	return a, nil
}

func (a *activeRole) begin(ctx context.Context) error {
	go a.createQueues(ctx)
	s, err := a.prepare()
	if err != nil {
		return err
	}
	return a.finishPartialGangs(s)
}

// createQueues keeps trying, as Volcano's webhook may come up later.
func (a *activeRole) createQueues(ctx context.Context) {
	existing := a.cache.Snapshot().Observed
	for delay := time.Second; ; delay = min(2*delay, time.Minute) {
		err := status.CreateQueues(ctx, a.custom, existing, a.setup.DefaultQueue)
		if err == nil || !pause(ctx, delay) {
			return
		}
		klog.ErrorS(err, "Cannot create a built-in queue; trying again")
	}
}

// before answers rollbacks. It also varies the seed, so that a pod which one
// node cannot take is not sent to the same one of its equals for ever.
func (a *activeRole) before(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	if !a.cache.RollBack() {
		return s, nil
	}
	prepare := func() (*scheduler.Scheduler, error) {
		s, err := a.prepare()
		if err != nil {
			return nil, err
		}
		return a.seeds.reseed(s)
	}
	s, err := prepare()
	if err == nil {
		err = a.finishPartialGangs(s)
	}
	if err != nil {
		return nil, err
	}
	return prepare()
}

func (a *activeRole) conclude(s *scheduler.Scheduler, result *scheduler.Result) {
	a.keep(result.Session)
	a.dispatcher.Submit(result)
	a.publisher.Publish(s, result)
}

func (a *activeRole) dispatched(outcome dispatch.Outcome) {
	if outcome.Error != "" {
		klog.InfoS("Rolled back", "decision", outcome.Kind, "pod", outcome.Pod, "node", outcome.Node, "reason", outcome.Error)
	}
	a.recorder.Result(outcome.Result)
	a.meter.Dispatched(outcome)
	a.publisher.Dispatched(outcome)
}

func (a *activeRole) stalled(outcome dispatch.Outcome) {
	klog.InfoS("No certain answer yet; trying on",
		"decision", outcome.Kind, "pod", outcome.Pod, "node", outcome.Node, "reason", outcome.Error)
	a.publisher.Stalled(outcome)
}

func (a *activeRole) end(ctx context.Context) {
	klog.InfoS("Stopping", "inFlight", a.dispatcher.Unfinished())
	drain(ctx, bindTimeout, a.dispatcher.Unfinished)
	drain(ctx, statusTimeout, a.publisher.Unwritten)
	if left := a.dispatcher.Unfinished(); left > 0 {
		klog.InfoS("Leaving binds or evictions to the next scheduler", "count", left)
	}
}

// drain waits for nothing to be left, for a while.
func drain(ctx context.Context, timeout time.Duration, left func() int) {
	done := func(context.Context) (bool, error) { return left() == 0, nil }
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, timeout, true, done) // The caller looks at what is left.
}

// shadowRole compares, and acts on nothing.
type shadowRole struct {
	*loop
	judge *shadow.Judge
}

func newShadowRole(l *loop) *shadowRole {
	return &shadowRole{l, shadow.NewJudge(shadow.Options{Grace: l.shadowGrace, Run: l.runOptions(), ScoresAll: l.sampling.scoresAll})}
}

func (*shadowRole) begin(context.Context) error { return nil }

func (r *shadowRole) end(context.Context) {
	for began := time.Now(); r.judge.Unfinished() > 0 && time.Since(began) < judgeTimeout; {
		if err := r.keepEvidence(r.judge.Finish(r.prepared)); err != nil {
			klog.ErrorS(err, "Cannot record Volcano's last decisions")
			return
		}
	}
}

func (r *shadowRole) before(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	return s, r.keepEvidence(r.judge.Review(s))
}

func (r *shadowRole) keepEvidence(evidence []*trace.Session, err error) error {
	for _, session := range evidence {
		r.keep(session, "this session is a re-run on the cluster as it was before Volcano's latest decisions, which it follows where it can")
		r.report(session)
	}
	return err
}

func (r *shadowRole) conclude(s *scheduler.Scheduler, result *scheduler.Result) {
	r.judge.Expect(s, result)
	r.keep(result.Session)
	r.report(result.Session)
}

// report counts a session's comparisons, and leaves a note on each job's first difference of a kind.
func (r *shadowRole) report(session *trace.Session) {
	noted := map[trace.Comparison]bool{}
	for _, c := range session.Comparisons {
		verdict := c.Verdict
		if verdict == trace.Tied { // The metric's labels were released without it.
			verdict = trace.Chance
		}
		r.meter.Comparisons.WithLabelValues(string(c.Topic), string(verdict)).Inc()
		if kind := (trace.Comparison{Topic: c.Topic, Job: c.Job}); verdict == trace.Differed && !noted[kind] {
			noted[kind] = true
			r.note(trace.NoteShadow, c.Subject(), fmt.Sprintf("%s; see session %d", c.Text, session.ID))
		}
	}
}
