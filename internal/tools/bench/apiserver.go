package main

import (
	"context"
	"runtime/debug"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

// serve starts an API server that holds c and has taken it all in. Each
// scheduler gets a new one, so that none inherits another's writes.
func serve(ctx context.Context, c *cluster.Cluster) (*controlplane.ControlPlane, error) {
	cp, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return nil, err
	}
	if err = cp.Load(ctx, c); err == nil {
		err = awaitCaches(ctx, cp, c)
	}
	if err != nil {
		cp.Stop()
		return nil, err
	}
	// Collect now, and not beside what is measured.
	debug.FreeOSMemory()
	return cp, nil
}

// awaitCaches waits until the last object of each kind is served from the API
// server's cache, as the resource version "0" asks.
func awaitCaches(ctx context.Context, cp *controlplane.ControlPlane, c *cluster.Cluster) error {
	for _, kind := range c.Kinds() {
		info, _ := kind.Info()
		last := c.Of(kind).At(c.Of(kind).Len() - 1)
		err := controlplane.Wait(ctx, func() error {
			resource := cp.Dynamic.Resource(info.GroupVersionResource()).Namespace(last.GetNamespace())
			_, err := resource.Get(ctx, last.GetName(), metav1.GetOptions{ResourceVersion: "0"})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
