package source

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// explanatoryQueries ask for what makes an answer better. No session reads those
// kinds, so adding them to a recorded input cannot change a re-run.
func explanatoryQueries() (queries []live.Query) {
	for _, info := range cluster.KnownKinds() {
		if info.Need == cluster.ForAnswers && info.Kind != cluster.KindConfigMap {
			queries = append(queries, live.QueryFor(info.Kind))
		}
	}
	return queries
}

// additions are the owners and events that the user can read in the cluster
// and a scheduler, with its own rights, may not have recorded.
type additions struct {
	client       *live.Client
	installation *installation
	reading      atomic.Pointer[live.Reading]
	// owners are those of other kinds, found for the first session that is read.
	owners atomic.Pointer[cluster.Cluster]
}

func readAdditions(ctx context.Context, client *live.Client, installation *installation) (*additions, error) {
	reading, err := client.ReadWithOperators(ctx, live.Reading{}, explanatoryQueries()...)
	a := &additions{client: client, installation: installation}
	a.reading.Store(&reading)
	return a, err
}

// keepFresh watches the added kinds until ctx ends.
func (a *additions) keepFresh(ctx context.Context) {
	current, err := a.client.Watch(ctx, *a.reading.Load())
	for err == nil && pause(ctx) {
		a.reading.Store(new(current()))
	}
}

// amendment does nothing if a is nil.
func (a *additions) amendment(ctx context.Context) amendment {
	return func(session *trace.Session, log trace.History) {
		if a == nil {
			return
		}
		a.addTo(ctx, session)
		if d := a.installation.scheduler; d != nil {
			if mount, _ := d.ConfigMount(); mount.Frozen {
				session.Origin.RestartToReload = d.Key
			}
		}
		if i := a.installation; i.recorder().Shadow {
			session.Origin.Doubts = slices.Concat(session.Origin.Doubts, i.shadowDoubts())
			// A shadow places what it can whether or not the real scheduler runs.
			if trace.IsLatest(log, session) {
				session.Origin.SchedulerDown = i.scheduler.down(a.reading.Load().Objects)
			}
		}
	}
}

func (a *additions) addTo(ctx context.Context, session *trace.Session) {
	reading, origin := *a.reading.Load(), &session.Origin
	origin.Context = a.client.Context()
	session.Input.Cluster = withOlder(session.Input, reading.Objects)
	if a.owners.Load() == nil {
		a.owners.Store(cluster.New(a.client.Owners(ctx, session.Input.Cluster)...))
	}
	session.Input.Cluster = withOlder(session.Input, a.owners.Load())
	// The scheduler's own doubts cover the kinds that it read.
	reading.Malformed = maps.Clone(reading.Malformed)
	maps.DeleteFunc(reading.Malformed, func(key cluster.Key, _ error) bool { return !slices.Contains(origin.Unread, key.Kind) })
	noteMalformed(origin, reading)
	complete := slices.Concat(reading.With(live.Everywhere), reading.With(live.NotServed))
	// What the reader found of the operators' kinds stands for all that the scheduler did not record.
	unrecorded := lists.Filter(reading.OperatorsWith(live.OneNamespace, live.Forbidden, live.Failing), func(kind cluster.Kind) bool {
		return origin.IsUnread(kind) || !kind.Described()
	})
	origin.Unsought = nil
	origin.Unread = lists.Filter(origin.Unread, func(kind cluster.Kind) bool { return !slices.Contains(complete, kind) && !kind.Described() })
	noteOperators(origin, reading, a.client.Namespace(), unrecorded)
}

// withOlder adds the objects that existed at the session's time, of the kinds that it
// did not record, and the events, of which it records only some, and those cut.
func withOlder(in cluster.Input, more *cluster.Cluster) *cluster.Cluster {
	var delta cluster.Delta
	for _, kind := range more.Kinds() {
		if in.Cluster.Of(kind).Len() > 0 && kind != cluster.KindEvent {
			continue
		}
		for o := range more.Of(kind).All() {
			recorded, _ := in.Cluster.Get(cluster.KeyOf(o)).(*corev1.Event)
			if recorded == nil && !o.GetCreationTimestamp().After(in.Now) || recorded != nil && saysTheSame(recorded, o.(*corev1.Event), in.Now) {
				delta.Put = append(delta.Put, o)
			}
		}
	}
	return in.Cluster.Apply(delta)
}

// saysTheSame reports whether an event is still as it was recorded, but whole.
func saysTheSame(recorded, event *corev1.Event, then time.Time) bool {
	return !workload.LastSeen(event).After(then) && recorded.Message == cluster.TrimMessage(event.Message)
}
