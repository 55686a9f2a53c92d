package daemon

import (
	"fmt"
	"time"

	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/hook"
	"github.com/vcdebug/vcdebug/trace/remote"
)

func (l *loop) session() error {
	began := time.Now()
	s, err := l.prepare()
	if err == nil {
		s, err = l.role.before(s)
	}
	if err != nil {
		return fmt.Errorf("preparing a session: %w", err)
	}
	opening := time.Since(began)
	s, result, err := l.decide(s)
	if err != nil {
		return fmt.Errorf("running a session: %w", err)
	}
	total := time.Since(began)
	l.role.conclude(s, result)
	hook.SessionEnded(result.Session)

	l.meter.Session(result, opening, total)
	l.starting.Store(false)
	l.feed.Update(func(status *remote.Status) { status.Active, status.LastSessionAt = true, began })
	if len(result.Binds)+len(result.Evictions) > 0 && !l.shadow {
		klog.V(2).InfoS("Decided", "session", result.Session.ID, "binds", len(result.Binds), "evictions", len(result.Evictions), "took", total)
	}
	return nil
}

// decide runs a session, under another seed if that places more gangs. The
// scheduler that it returns has the result's input.
func (l *loop) decide(s *scheduler.Scheduler) (*scheduler.Scheduler, *scheduler.Result, error) {
	s, result, err := l.runOnce(s)
	if err != nil {
		return nil, nil, err
	}
	better, err := l.seeds.improve(s, result, l.runOptions())
	if better == nil {
		return s, result, err
	}
	l.meter.Reseeded.Inc()
	return l.runOnce(better)
}

// runOnce returns s with the cut-offs that the run added, so that no trial or
// explanation waits for the same script again.
func (l *loop) runOnce(s *scheduler.Scheduler) (_ *scheduler.Scheduler, result *scheduler.Result, err error) {
	result = s.Run(l.runOptions())
	if recorded := result.Session.Input; len(recorded.CutOffs) > len(s.Input().CutOffs) {
		l.scripts.observe(recorded)
		s, err = s.Fork(recorded)
	}
	return s, result, err
}

func (l *loop) runOptions() scheduler.Options {
	return scheduler.Options{RowLimit: l.rowLimit}
}

// keep numbers a session and hands it to the recorder.
func (l *loop) keep(session *trace.Session, warnings ...string) {
	session.Origin = cluster.Origin{
		Kind: l.originKind(), Name: l.host, Version: version.String(),
		Unread: l.snapshot.Unread, Doubts: l.doubts(), Warnings: l.warnings(),
	}
	session.Origin.Warn(cluster.WarnScheduler, warnings...)
	l.recorder.Session(session)
}

func (l *loop) prepare() (s *scheduler.Scheduler, err error) {
	l.snapshot = l.cache.Snapshot()
	in := cluster.Input{Setup: l.setup, Now: time.Now().UTC().Truncate(time.Millisecond)}
	in.Cluster = l.reported.complete(l.snapshot)
	in.Setup.Safeguards = l.safeguards()
	in.CutOffs = l.scripts.cutOffs(in.Cluster, in.Now)
	in.Setup.Config = l.config.text
	if l.config.path != "" {
		in.Setup.ConfigMap = configMapOf(in.Cluster, l.config.text)
	}
	// A mounted file is changed through its ConfigMap.
	if in.Setup.ConfigMap.Name != "" || l.config.text == profile.Default().BuiltinConfig {
		in.Setup.ConfigFile = ""
	}
	if l.prepared == nil {
		l.prepared, err = scheduler.Prepare(in)
	} else {
		l.prepared, err = l.prepared.Fork(in)
	}
	return l.prepared, err
}

// safeguards leaves a shadow Volcano's harmful bugs, since it is to predict them.
func (l *loop) safeguards() cluster.Safeguards {
	if l.shadow {
		return cluster.Safeguards{HoldUnmodelled: true}
	}
	return cluster.AllSafeguards()
}

func (l *loop) originKind() cluster.OriginKind {
	if l.shadow {
		return cluster.FromShadow
	}
	return cluster.FromScheduler
}

// warnings are repeated in every session, as a note may have been rotated out.
func (l *loop) warnings() cluster.Warnings {
	var warnings cluster.Warnings
	if l.snapshot.Stale {
		warnings.Warn(cluster.WarnOutOfDate, "the scheduler could not read from the API server, so its view of the cluster may be out of date")
	}
	if l.config.refusal != nil {
		warnings.Warn(cluster.WarnConfiguration, l.config.String())
	}
	for _, setting := range l.unmodelled() {
		warnings.Warn(cluster.WarnScheduler, "the scheduler was started with "+setting+", which it ignores")
	}
	return warnings
}

// doubts says how the last snapshot, or a shadow's setup, may differ from the cluster's.
func (l *loop) doubts() (doubts []cluster.Doubt) {
	if l.snapshot.Stale {
		doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtOutOfDate})
	}
	for _, kind := range l.snapshot.Malformed {
		doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtMalformed, Kind: kind})
	}
	if !l.shadow {
		return doubts
	}
	// Volcano takes some of the files that are refused here.
	if l.config.refusal != nil {
		doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtShadow})
	}
	return append(doubts, cluster.SchedulerDoubts("vcdebug", l.unmodelled())...)
}
