package source

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/trace"
)

// explanatoryKinds make an answer better, and no session reads them, so adding
// them to a recorded input cannot change a re-run.
var explanatoryKinds = []cluster.Kind{cluster.KindVolcanoJob, cluster.KindDeployment, cluster.KindBatchJob, cluster.KindEvent}

// additions are the owners and events that the user can read in the cluster
// and a scheduler, with its own rights, may not have recorded.
type additions struct {
	client  *live.Client
	reach   map[cluster.Kind]live.Reach
	objects atomic.Pointer[cluster.Cluster]
	// owners are those of other kinds, found for the first session that is read.
	owners atomic.Pointer[cluster.Cluster]
	find   func(*cluster.Cluster) []cluster.Object
}

func readAdditions(ctx context.Context, client *live.Client) (*additions, error) {
	reading, err := client.Read(ctx, explanatoryKinds...)
	if err != nil {
		return nil, err
	}
	a := &additions{client: client, reach: reading.Reach}
	a.objects.Store(cluster.New(reading.Objects...))
	a.find = func(c *cluster.Cluster) []cluster.Object { return client.Owners(ctx, c) }
	return a, nil
}

// keepFresh watches the added kinds, if a is not nil, until ctx ends.
func (a *additions) keepFresh(ctx context.Context) {
	if a == nil {
		return
	}
	go func() {
		objects, err := watch(ctx, a.client, a.reach)
		for err == nil && pause(ctx) {
			a.objects.Store(objects.Snapshot().Observed)
		}
	}()
}

func (a *additions) to(session *trace.Session) {
	session.Origin.Context = a.client.Context()
	session.Input.Cluster = withOlder(session.Input, a.objects.Load())
	if a.owners.Load() == nil {
		a.owners.Store(cluster.New(a.find(session.Input.Cluster)...))
	}
	session.Input.Cluster = withOlder(session.Input, a.owners.Load())
	session.Origin.Unread = slices.DeleteFunc(slices.Clone(session.Origin.Unread), func(kind cluster.Kind) bool {
		reach, asked := a.reach[kind]
		return asked && (reach == live.Everywhere || reach == live.NotServed)
	})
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
