package source

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// keptReruns and [trace.WatchBytes] bound the memory of a long watch.
	keptReruns = 200
	// checkEvery is how often a watch re-reads the configuration and sees
	// whether the cluster still answers.
	checkEvery = 5 * time.Second
	// rerunAtLeast re-runs a cluster that has not changed, since waiting times
	// run out all the same.
	rerunAtLeast = time.Minute
)

// A watcher follows a cluster whose scheduler records nothing.
type watcher struct {
	*snapshotter
	first  *Source
	reruns *trace.Memory
	// seen is what the last re-run was made from.
	seen live.Reading
}

func (w *watcher) follow(ctx context.Context, yield func(trace.Update) bool) error {
	const notice = "Watching the cluster. Each change is re-run here, so these are not the scheduler's own sessions."
	if _, err := w.first.History(); err != nil || !yield(trace.Update{History: w.reruns, Notice: notice}) {
		return err
	}
	last, _ := w.first.Scheduler() // The session could not have run without it.
	current, err := w.client.Watch(ctx, w.seen)
	if err != nil {
		return err
	}
	checked, due, lost := time.Now(), time.Now(), false
	for pause(ctx) {
		if time.Since(checked) > checkEvery {
			update, changed := w.check(ctx, lost)
			checked, lost = time.Now(), update.Lost
			if changed {
				due = time.Time{}
			}
			if update.Notice != "" && !yield(update) {
				return nil
			}
		}
		reading := current()
		if lost || sameReading(reading, w.seen) && time.Now().Before(due) {
			continue
		}
		w.seen, due = reading, time.Now().Add(rerunAtLeast)
		in, origin := w.take(ctx, reading)
		if last, err = last.Fork(in); err != nil {
			return err
		}
		session := last.Run(scheduler.Options{}).Session
		session.Origin = origin
		w.reruns.Add(session)
		w.reruns.Keep(keptReruns)
		w.reruns.KeepBytes(trace.WatchBytes)
		if !yield(trace.Update{History: w.reruns}) {
			return nil
		}
	}
	return nil
}

func sameReading(a, b live.Reading) bool {
	return a.Objects == b.Objects && maps.Equal(a.Reach, b.Reach) && slices.Equal(live.KindsOf(a.Malformed), live.KindsOf(b.Malformed))
}

// check reports a cluster that is lost or back, and a changed configuration.
func (w *watcher) check(ctx context.Context, wasLost bool) (update trace.Update, changed bool) {
	err := w.client.Ping(ctx)
	config := w.config
	if err == nil {
		config, err = w.config.reload(ctx, w.client)
	}
	switch {
	case err != nil:
		return trace.Update{Notice: sentence(err), Lost: true}, false
	case config.text == "" && config.caveat != w.config.caveat && w.config.text != "":
		// Volcano keeps its configuration too.
		w.config.caveat = config.caveat
		return trace.Update{Notice: "The scheduler's ConfigMap is no longer usable; going on with the configuration it had."}, true
	case config.text != "" && (config.text != w.config.text || config.caveat != w.config.caveat):
		w.config, w.measuredAt = config, time.Time{}
		return trace.Update{Notice: "The scheduler's configuration has changed."}, true
	case wasLost:
		return trace.Update{Notice: "The cluster answers again."}, true
	}
	return trace.Update{}, false
}
