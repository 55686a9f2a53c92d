package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// campaign leads once the lease is won. On shutdown the lease is renewed until
// the last bind has ended, and only then handed on.
func (d *daemon) campaign(ctx context.Context) error {
	lock, err := d.leaseLock()
	if err != nil {
		return err
	}
	electing, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	timed := &lease{Interface: lock, term: d.election.renewDeadline, lose: resign}
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: timed, LeaseDuration: d.election.lease, RenewDeadline: d.election.renewDeadline, RetryPeriod: d.election.retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { won <- held },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("leader election: %w", err)
	}
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(electing)
	}()
	if held := d.standBy(ctx, won); held != nil {
		d.starting.Store(true)
		if err = d.lead(ctx, held, timed.fence(d.api)); held.Err() != nil {
			err = errLeaseLost
		}
	}
	resign()
	<-resigned
	if !errors.Is(err, errLeaseLost) {
		release(context.WithoutCancel(ctx), lock)
	}
	return err
}

// standBy returns the term's context, or nil if ctx ends first. It follows the
// configuration meanwhile, so as to take over under the leader's last good one.
func (d *daemon) standBy(ctx context.Context, won <-chan context.Context) context.Context {
	for {
		select {
		case held := <-won:
			return held
		case <-ctx.Done():
			return nil
		case <-time.After(d.period):
			if d.config.reload() {
				klog.InfoS(d.config.String())
			}
		}
	}
}

func (d *daemon) leaseLock() (*resourcelock.LeaseLock, error) {
	// One hung request must not use up the whole deadline.
	config := rest.CopyConfig(d.api)
	config.Timeout = max(d.election.renewDeadline/2, time.Second)
	// The retry period paces renewals; a rate limit could only make them late.
	config.QPS = -1
	client, err := coordinationv1client.NewForConfig(config)
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: cmp.Or(d.election.oldNamespace, d.election.namespace), Name: d.election.name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: d.feed.Status().Identity},
	}, err
}

// release lets a standby take over at once. The elector's ReleaseOnCancel
// would also try after a failed renewal, while binds were still being sent.
func release(ctx context.Context, lock *resourcelock.LeaseLock) {
	record, _, err := lock.Get(ctx)
	if err == nil && record.HolderIdentity == lock.Identity() {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		_ = lock.Update(ctx, *record) // If this fails, the lease runs out by itself.
	}
}
