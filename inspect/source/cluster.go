package source

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/trace"
)

// openCluster prefers what the cluster's scheduler recorded to a re-run.
func openCluster(ctx context.Context, spec Spec) (*Source, error) {
	client, err := live.Connect(ctx, spec.Cluster, spec.Options)
	if err != nil {
		return nil, err
	}
	installation, err := client.Discover(ctx, spec.Scheduler)
	if err != nil {
		return nil, err
	}
	var warnings []string
	switch recorder := installation.Recorder(); {
	case recorder == nil && spec.Session != 0:
		return nil, fmt.Errorf("--session picks a recorded session, but no vcdebug-scheduler was found in %s", client)
	case recorder != nil && !spec.Rerun:
		s, err := openRecorder(ctx, client, installation, spec)
		if err == nil || spec.Session != 0 || ctx.Err() != nil {
			return s, cmp.Or(ctx.Err(), err)
		}
		warnings = []string{fmt.Sprintf("The trace of %s could not be used, so this is a re-run: %v.", recorder.Key, err)}
	}
	config := live.Configuration{Text: spec.Config, Given: true}
	if config.Text == "" {
		if config, err = client.Configuration(ctx, installation.Scheduler); err != nil {
			return nil, err
		}
	}
	snapshot, err := client.Snapshot(ctx, installation, config)
	if err != nil {
		return nil, err
	}
	snapshot.Warn(warnings...)
	w := &watcher{client: client, snapshot: snapshot, config: config, changes: spec.Overrides, reruns: new(trace.Memory)}
	w.source = rerun(spec.apply(snapshot.Input), snapshot.Origin, w.reruns)
	w.source.Follow = following(w.follow)
	return w.source, nil
}
