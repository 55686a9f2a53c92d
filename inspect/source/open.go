package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/transport"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/inspect/derive"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Open reads a source. Its connections last until ctx ends.
func Open(ctx context.Context, spec Spec) (*Source, error) {
	open := openCluster
	switch {
	case len(spec.Files) > 0:
		open = openFiles
	case spec.Trace != "":
		open = openTrace
	case spec.SchedulerURL != "":
		open = openURL
	}
	asRecorded := spec.Overrides == Overrides{} && !spec.Rerun
	spec.AllowDamage = spec.AllowDamage && asRecorded
	s, err := open(ctx, spec)
	if err != nil || !s.Recorded || asRecorded {
		return s, err
	}
	origin := s.Origin().Rerun(s.Input().Setup)
	origin.Warnings = origin.WarningsExcept(cluster.WarnDiffers) // It is about steps that are not shown.
	origin.Name, origin.Version, origin.TakenAt = fmt.Sprint("session ", s.ID), "", s.Input().Now
	changed := rerun(spec.apply(s.Input()), origin, new(trace.Memory))
	changed.ID = s.ID
	return changed, nil
}

// FromInput returns the source that files with this content would be.
func FromInput(in cluster.Input, origin cluster.Origin) *Source {
	// A snapshot must give the answers that its cluster gave.
	if origin.Kind != cluster.FromSnapshot || hasHandWritten(in.Cluster) {
		in = simulation.Reconcile(in)
	}
	return rerun(in, origin, new(trace.Memory))
}

func hasHandWritten(c *cluster.Cluster) bool {
	for o := range c.All() {
		if cluster.HandWritten(o) && cluster.KindOf(o) != cluster.KindNodeMetrics {
			return true
		}
	}
	return false
}

func openTrace(ctx context.Context, spec Spec) (*Source, error) {
	store, err := trace.StoreAt(spec.Trace)
	if err != nil {
		return nil, err
	}
	log, err := trace.OpenTail(store)
	if err != nil {
		return nil, err
	}
	s, err := recorded(derive.History(ctx, amended(log)), spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Trace, err)
	}
	if !log.Closed() {
		s.Follow = followLog(log, s.history)
	}
	return s, nil
}

func openURL(ctx context.Context, spec Spec) (*Source, error) {
	if spec.Credentials.BearerToken != "" && !strings.HasPrefix(spec.SchedulerURL, "https://") {
		return nil, errors.New("--token is sent only to an https:// --scheduler-url")
	}
	roundTripper, err := transport.New(&spec.Credentials)
	if err != nil {
		return nil, err
	}
	l := &link{lifetime: ctx, find: func(ctx context.Context) (*recorder, error) {
		return greet(ctx, spec.SchedulerURL, roundTripper, spec.Options, time.Now)
	}}
	r, err := l.find(ctx)
	if err != nil {
		return nil, err
	}
	return l.open(r, spec)
}

// openCluster prefers what the cluster's scheduler recorded to a re-run.
func openCluster(ctx context.Context, spec Spec) (*Source, error) {
	client, err := live.Connect(ctx, spec.Cluster, spec.Options)
	if err != nil {
		return nil, err
	}
	installation, err := discover(ctx, client, spec.Scheduler)
	if err != nil {
		return nil, err
	}
	snapshots := &snapshotter{installation: installation, client: client, overrides: spec.Overrides}
	switch recorder := installation.recorder(); {
	case recorder == nil && spec.Session != 0:
		return nil, fmt.Errorf("--session picks a recorded session, but no vcdebug-scheduler was found in %s", client)
	case recorder != nil && !spec.Rerun:
		s, err := openRecorder(ctx, client, installation, spec)
		if err == nil || spec.Session != 0 || ctx.Err() != nil {
			return s, cmp.Or(ctx.Err(), err)
		}
		snapshots.noTrace = fmt.Sprintf("The trace of %s could not be used, so this is a re-run: %v.", recorder.Key, err)
	}
	return snapshots.open(ctx)
}

// openRecorder reads the trace of a scheduler in the cluster.
func openRecorder(lifetime context.Context, client *live.Client, installation *installation, spec Spec) (_ *Source, err error) {
	l := &link{lifetime: lifetime, find: func(ctx context.Context) (*recorder, error) {
		return activeReplica(ctx, lifetime, client, installation.recorder())
	}}
	r, err := l.find(lifetime)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if r.lag != nil && spec.Session == 0 {
		return nil, r.lag
	}
	if l.added, err = readAdditions(lifetime, client, installation); err != nil {
		return nil, err
	}
	return l.open(r, spec)
}
