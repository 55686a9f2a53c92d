package source

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/cluster/live"
)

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
