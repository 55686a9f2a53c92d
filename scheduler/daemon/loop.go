package daemon

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/record"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// closeTimeout bounds the wait for a hung disk at shutdown.
const closeTimeout = 5 * time.Second

// A loop runs the sessions of one term as leader, on one goroutine.
type loop struct {
	*daemon
	// api hides the daemon's, and only reads.
	api      *rest.Config
	cache    live.Cache
	recorder *record.Recorder
	role     role

	// prepared is the last session's, from which the next is forked.
	prepared        *scheduler.Scheduler
	snapshot        live.Snapshot
	scripts         scriptBackoffs
	seeds           seedRetrier
	load            loadPoller
	reported        reportedVolumes
	watchingArbiter bool
	stale           bool
}

// lead runs sessions until ctx ends. When held ends, so does every request.
// Whatever changes the cluster goes through writing.
func (d *daemon) lead(ctx, held context.Context, writing *rest.Config) error {
	held, cancelHeld := context.WithCancel(held)
	defer cancelHeld()
	l, err := d.newLoop(held, writing)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(held)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	if err = l.run(running, held); running.Err() != nil {
		err = nil
	}
	l.role.end(held)
	ending := "stopped"
	switch {
	case err != nil:
		ending = "stopped: " + err.Error()
	case held.Err() != nil:
		ending = "stopped: " + errLeaseLost.Error()
	}
	cancelHeld()
	l.note(trace.NoteScheduler, d.host, ending)
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	l.recorder.Close(closing)
	d.feed.Update(func(status *remote.Status) { status.Active = false })
	return err
}

func (d *daemon) newLoop(held context.Context, writing *rest.Config) (*loop, error) {
	l := &loop{daemon: d, api: readOnly(d.api), scripts: scriptBackoffs{}}
	var err error
	if d.shadow {
		l.role = newShadowRole(l)
	} else if l.role, err = newActiveRole(held, l, writing); err != nil {
		return nil, err
	}
	l.recorder = record.New(func() (record.Log, error) {
		return trace.NewWriter(d.traceDir, trace.WriterOptions{Retention: d.retention.Value()})
	}, &d.feed)
	l.meter.Trace(l.recorder.Stats)
	return l, nil
}

// run watches for as long as held lasts, because the binds that follow the
// last session still consult the cache.
func (l *loop) run(ctx, held context.Context) error {
	l.note(trace.NoteScheduler, l.host, fmt.Sprintf("vcdebug-scheduler %s started as %s", version.String(), l.originKind()))
	watching, stopWatching := context.WithCancel(held)
	keepWatching := context.AfterFunc(ctx, stopWatching)
	if err := l.watch(watching); err != nil {
		return err
	}
	keepWatching()
	if err := l.watchReportedVolumes(ctx); err != nil {
		return err
	}
	if err := l.role.begin(ctx); err != nil {
		return err
	}
	l.config.reload()
	for changed := true; ; changed = l.config.reload() {
		if changed {
			if err := l.reconfigure(ctx); err != nil {
				return err
			}
		}
		if err := l.watchReportedVolumes(ctx); err != nil {
			return err
		}
		if l.synced() {
			if err := l.session(); err != nil {
				return err
			}
		}
		if !pause(ctx, l.period) {
			return nil
		}
	}
}

// synced is false while the scheduler cannot follow the cluster. Its binds might
// still get through, to a node that has since been filled or cordoned.
func (l *loop) synced() bool {
	stale := !l.shadow && l.cache.Snapshot().Stale
	switch {
	case stale == l.stale:
	case stale:
		l.note(trace.NoteScheduler, l.host, "cannot read from the API server, so nothing is scheduled until it can")
		l.starting.Store(true)
	default:
		l.note(trace.NoteScheduler, l.host, "reads from the API server again")
	}
	l.stale = stale
	return !stale
}

func pause(ctx context.Context, d time.Duration) (goOn bool) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func (l *loop) reconfigure(ctx context.Context) error {
	l.note(trace.NoteConfiguration, l.config.path, l.config.String())
	for _, warning := range l.config.parsed.Warnings {
		klog.InfoS("The configuration has a part that is ignored", "warning", warning.Message)
	}
	return l.watchForPlugins(ctx)
}

func (l *loop) note(kind trace.NoteKind, subject, text string) {
	klog.InfoS(text, "note", kind, "subject", subject)
	l.recorder.Note(kind, subject, text)
}
