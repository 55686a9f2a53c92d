package source

import (
	"context"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/cluster/live/mirror"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// keptReruns bounds the memory of a long watch.
	keptReruns = 200
	// checkEvery is how often a watch re-reads the configuration and sees
	// whether the cluster still answers.
	checkEvery = 5 * time.Second
	// rerunAtLeast re-runs a cluster that has not changed, since waiting times
	// run out all the same.
	rerunAtLeast = time.Minute
	measureEvery = 30 * time.Second
)

// A watcher follows a cluster whose scheduler records nothing.
type watcher struct {
	source   *Source
	client   *live.Client
	snapshot *live.Snapshot
	config   live.Configuration
	changes  Overrides
	reruns   *trace.Memory

	// load is polled, since it cannot be watched.
	load       live.Load
	measuredAt time.Time
}

func (w *watcher) follow(ctx context.Context, yield func(trace.Update) bool) error {
	log := w.reruns
	_, err := w.source.History()
	if err != nil {
		return err
	}
	last, _ := w.source.Scheduler() // The session could not have run without it.
	if !yield(trace.Update{History: log, Notice: "Watching the cluster. Each change is re-run here, so these are not the scheduler's own sessions."}) {
		return nil
	}
	objects, err := watch(ctx, w.client, w.snapshot.Reach)
	if err != nil {
		return err
	}
	// The owners were read once, and are not watched.
	owners := slices.DeleteFunc(slices.Collect(w.snapshot.Input.Cluster.All()), func(o cluster.Object) bool {
		_, isOwner := o.(*cluster.Owner)
		return !isOwner
	})
	var (
		seen            mirror.Snapshot
		checked, ranAt  = time.Now(), time.Now()
		lost, unsettled bool
	)
	for pause(ctx) {
		if time.Since(checked) > checkEvery {
			update, changed := w.check(ctx, lost)
			checked, lost, unsettled = time.Now(), update.Lost, unsettled || changed
			if update.Notice != "" && !yield(update) {
				return nil
			}
		}
		mirrored := objects.Snapshot()
		current := mirrored.Observed
		same := current == seen.Observed && slices.Equal(mirrored.Unread, seen.Unread) && slices.Equal(mirrored.Malformed, seen.Malformed)
		if lost || same && !unsettled && time.Since(ranAt) < rerunAtLeast {
			continue
		}
		seen, ranAt, unsettled = mirrored, time.Now(), false
		if last, err = last.Fork(w.input(current.Apply(cluster.Delta{Put: slices.Concat(owners, w.measure(ctx, current))}))); err != nil {
			return err
		}
		session := last.Run(scheduler.Options{}).Session
		session.Origin = w.origin(session.Input, mirrored)
		log.Add(session)
		log.Keep(keptReruns)
		if !yield(trace.Update{History: log}) {
			return nil
		}
	}
	return nil
}

// check reports a cluster that is lost or back, and a changed configuration.
func (w *watcher) check(ctx context.Context, wasLost bool) (update trace.Update, changed bool) {
	err := w.client.Ping(ctx)
	config := w.config
	if err == nil {
		config, err = w.client.Reload(ctx, w.config)
	}
	switch {
	case err != nil:
		return trace.Update{Notice: sentence(err), Lost: true}, false
	case config.Text == "" && config.Caveat != w.config.Caveat && w.config.Text != "":
		// Volcano keeps its configuration too.
		w.config.Caveat = config.Caveat
		return trace.Update{Notice: "The scheduler's ConfigMap is no longer usable; going on with the configuration it had."}, false
	case config.Text != "" && config.Text != w.config.Text:
		w.config, w.measuredAt = config, time.Time{}
		return trace.Update{Notice: "The scheduler's configuration has changed."}, true
	case wasLost:
		return trace.Update{Notice: "The cluster answers again."}, true
	}
	return trace.Update{}, false
}

func (w *watcher) measure(ctx context.Context, objects *cluster.Cluster) []cluster.Object {
	if time.Since(w.measuredAt) > measureEvery {
		w.load, w.measuredAt = w.client.Load(ctx, w.snapshot.Scheduler, w.config, objects), time.Now()
	}
	return w.load.Nodes
}

func (w *watcher) input(objects *cluster.Cluster) cluster.Input {
	in := w.snapshot.Input
	in.Cluster, in.Now = objects, w.client.Now()
	return w.changes.apply(w.config.Apply(in))
}

// origin takes in what has become unreadable since the snapshot.
func (w *watcher) origin(in cluster.Input, mirrored mirror.Snapshot) cluster.Origin {
	origin := w.snapshot.OriginOf(in, w.config, w.load)
	origin.Unread = slices.Concat(origin.Unread, mirrored.Unread)
	for _, kind := range mirrored.Unread {
		origin.Warn(cluster.WarnUnread, kind.Name()+" objects can no longer be read.")
	}
	origin.Doubts = slices.DeleteFunc(origin.Doubts, func(d cluster.Doubt) bool { return d.Code == cluster.DoubtMalformed })
	for _, kind := range mirrored.Malformed {
		origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtMalformed, Kind: kind})
	}
	return origin
}

// watch mirrors the kinds that could be read, as far as they could.
func watch(ctx context.Context, client *live.Client, reaches map[cluster.Kind]live.Reach) (*mirror.Mirror, error) {
	var subjects []mirror.Subject
	for kind, reach := range reaches {
		subject := mirror.Subject{Kind: kind, Need: mirror.Wanted}
		if kind == cluster.KindEvent {
			subject.Fields, subject.Keep = live.TellingEvents, live.IsTelling
		}
		if reach == live.OneNamespace {
			subject.Namespace = client.Namespace()
		}
		if reach == live.OneNamespace || reach == live.Everywhere {
			subjects = append(subjects, subject)
		}
	}
	config := rest.CopyConfig(client.Config())
	config.Timeout = 0 // It would cut every watch short.
	objects := &mirror.Mirror{}
	return objects, objects.Watch(ctx, config, subjects...)
}

// sentence words an error as a notice.
func sentence(err error) string {
	message := err.Error()
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:] + "."
}
