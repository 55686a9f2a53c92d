package source

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// explanatoryKinds make an answer better, and no session reads them, so adding
// them to a recorded input cannot change a re-run.
var explanatoryKinds = []cluster.Kind{cluster.KindVolcanoJob, cluster.KindDeployment, cluster.KindBatchJob, cluster.KindEvent}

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
	reading, err := client.Read(ctx, live.Reading{}, lists.Map(explanatoryKinds, live.QueryFor)...)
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
	origin.Unread = lists.Filter(origin.Unread, func(kind cluster.Kind) bool { return !slices.Contains(complete, kind) })
}

// withOlder adds the objects that existed at the session's time, of the kinds
// that it did not record, and the events, of which it records only some.
func withOlder(in cluster.Input, more *cluster.Cluster) *cluster.Cluster {
	var delta cluster.Delta
	for _, kind := range more.Kinds() {
		if in.Cluster.Of(kind).Len() > 0 && kind != cluster.KindEvent {
			continue
		}
		for o := range more.Of(kind).All() {
			if !o.GetCreationTimestamp().After(in.Now) && in.Cluster.Get(cluster.KeyOf(o)) == nil {
				delta.Put = append(delta.Put, o)
			}
		}
	}
	return in.Cluster.Apply(delta)
}
