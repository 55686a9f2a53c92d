package daemon

import (
	"context"
	"time"

	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
	"github.com/vcdebug/vcdebug/scheduler/daemon/status"
)

// Together with closeTimeout, these fit a pod's default 30 seconds of grace.
const (
	bindTimeout   = 20 * time.Second
	statusTimeout = 3 * time.Second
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
	l.meter.Gauge("vcdebug_dispatching", "Binds and evictions in flight.", func() float64 { return float64(a.dispatcher.Unfinished()) })
	l.meter.Gauge("vcdebug_unwritten_statuses", "Statuses and events that wait to be written.", func() float64 { return float64(a.publisher.Unwritten()) })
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
	for wait := time.Second; ; wait = min(2*wait, time.Minute) {
		err := status.CreateQueues(ctx, a.custom, existing, a.setup.DefaultQueue)
		if err == nil || !pause(ctx, wait) {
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

func (a *activeRole) after(s *scheduler.Scheduler, result *scheduler.Result) {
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

func drain(ctx context.Context, timeout time.Duration, left func() int) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for left() > 0 {
		if !pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}
