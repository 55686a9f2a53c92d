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

// Together with closePatience, these fit a pod's default 30 seconds of grace.
const (
	bindPatience   = 20 * time.Second
	statusPatience = 3 * time.Second
)

// An actor is the role of the cluster's scheduler: it carries out decisions.
type actor struct {
	*loop
	custom     dynamic.Interface
	dispatcher *dispatch.Dispatcher
	publisher  *status.Publisher
}

func newActor(held context.Context, l *loop, writing *rest.Config) (*actor, error) {
	// Each client has a rate limit of its own, so statuses use up none of the binds'.
	forBinds, err := corev1client.NewForConfig(writing)
	if err != nil {
		return nil, err
	}
	forStatuses, err := corev1client.NewForConfig(writing)
	if err != nil {
		return nil, err
	}
	a := &actor{loop: l}
	if a.custom, err = dynamic.NewForConfig(writing); err != nil {
		return nil, err
	}
	a.dispatcher = dispatch.New(held, dispatch.Options{Client: forBinds, Mirror: &l.mirror, Report: a.dispatched, Stalled: a.stalled})
	a.publisher = status.New(held, status.Options{
		Core: forStatuses, Custom: a.custom, Mirror: &l.mirror, Binds: a.dispatcher,
		Component: l.component(), Instance: l.host, Discreet: l.discreet,
	})
	l.meter.Gauge("vcdebug_dispatching", "Binds and evictions in flight.", func() float64 { return float64(a.dispatcher.Unfinished()) })
	l.meter.Gauge("vcdebug_unwritten_statuses", "Statuses and events that wait to be written.", func() float64 { return float64(a.publisher.Unwritten()) })
	return a, nil
}

func (a *actor) begin(ctx context.Context) error {
	go a.createQueues(ctx)
	s, err := a.prepare()
	if err != nil {
		return err
	}
	return a.rescue(s)
}

// createQueues keeps trying, as Volcano's webhook may come up later.
func (a *actor) createQueues(ctx context.Context) {
	existing := a.mirror.Snapshot().Observed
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
func (a *actor) before(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	if !a.mirror.RollBack() {
		return s, nil
	}
	prepare := func() (*scheduler.Scheduler, error) {
		s, err := a.prepare()
		if err != nil {
			return nil, err
		}
		return a.luck.reseed(s)
	}
	s, err := prepare()
	if err == nil {
		err = a.rescue(s)
	}
	if err != nil {
		return nil, err
	}
	return prepare()
}

func (a *actor) after(s *scheduler.Scheduler, result *scheduler.Result) {
	a.dispatcher.Submit(result)
	a.publisher.Publish(s, result)
}

func (a *actor) dispatched(outcome dispatch.Outcome) {
	if outcome.Error != "" {
		klog.InfoS("Rolled back", "decision", outcome.Kind, "pod", outcome.Pod, "node", outcome.Node, "reason", outcome.Error)
	}
	a.recorder.Result(outcome.Result)
	a.meter.Dispatched(outcome)
	a.publisher.Dispatched(outcome)
}

func (a *actor) stalled(outcome dispatch.Outcome) {
	klog.InfoS("No certain answer yet; trying on",
		"decision", outcome.Kind, "pod", outcome.Pod, "node", outcome.Node, "reason", outcome.Error)
	a.publisher.Stalled(outcome)
}

func (a *actor) end(ctx context.Context) {
	klog.InfoS("Stopping", "inFlight", a.dispatcher.Unfinished())
	drain(ctx, bindPatience, a.dispatcher.Unfinished)
	drain(ctx, statusPatience, a.publisher.Unwritten)
	if left := a.dispatcher.Unfinished(); left > 0 {
		klog.InfoS("Leaving binds or evictions to the next scheduler", "count", left)
	}
}

func drain(ctx context.Context, patience time.Duration, left func() int) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for left() > 0 {
		if !pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}
