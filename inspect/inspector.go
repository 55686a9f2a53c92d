// Package inspect answers questions about a scheduling session: above all,
// why a job is not running.
//
// It knows no scheduling rule. What was decided it reads from the session's
// events, and what the session never asked it has the scheduler probe.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Inspector answers questions about one session. It is safe for concurrent use.
type Inspector struct {
	// Index finds the workloads of the session's cluster.
	*workload.Index

	// ctx is what [Inspector.WithContext] gave.
	ctx       context.Context
	session   *trace.Session
	scheduler *scheduler.Scheduler
	log       trace.History
	cluster   *cluster.Cluster
	// listDepth is that of [Inspector.Diagnose].
	listDepth depth
	// formulas is set by [Inspector.WithFormulas].
	formulas bool

	source       func() Source
	ranksByClass func() bool
	outline      func() *outline.Outline
	opening      func() *scheduler.Opening
	nodeFaults   func() *nodeFaults
	overstated   *memo[string, cluster.Resources]
	quotaUsers   *memo[cluster.Key, map[corev1.ResourceName][]Holder]
	bindFailures func() map[string]bindFailure
	repeat       func() *outline.Outline
	daemons      func() map[string]cluster.Resources
	drivers      func() map[cluster.Key]bool
	halfStarted  func() bool
	replay       *atomic.Pointer[scheduler.Replay]
	controllers  *simulation.Controllers
	denials      *memo[string, map[cluster.Key][]simulation.Denial]
}

// Options holds what an Inspector can use besides the session.
type Options struct {
	// Scheduler, if it was prepared from the session's input, saves doing so again.
	Scheduler *scheduler.Scheduler
	// Log holds the sessions around this one, for history and bind results.
	Log trace.History
	// NoDeadlocks spares [Inspector.Diagnose] the trials that look for one.
	NoDeadlocks bool
}

// New returns the Inspector of a session, recorded or just run.
func New(session *trace.Session, o Options) (*Inspector, error) {
	if o.Scheduler == nil {
		var err error
		if o.Scheduler, err = scheduler.Prepare(session.Input); err != nil {
			return nil, fmt.Errorf("prepare the session's input: %w", err)
		}
	}
	return newInspector(session, o), nil
}

// Run runs a session on input and returns its Inspector.
func Run(input cluster.Input, origin cluster.Origin) (*Inspector, error) {
	s, err := scheduler.Prepare(input)
	if err != nil {
		return nil, err
	}
	return rerun(s, origin), nil
}

// fork returns the scheduler of an input like the session's, with some objects changed.
func (in *Inspector) fork(input cluster.Input, delta cluster.Delta) *scheduler.Scheduler {
	input.Cluster = input.Cluster.Apply(delta)
	s, err := in.scheduler.Fork(input)
	if err != nil {
		panic(err) // A scheduler refuses only a setup, and that is the same.
	}
	return s
}

func rerun(s *scheduler.Scheduler, origin cluster.Origin) *Inspector {
	session := s.Run(scheduler.Options{}).Session
	session.Origin = origin
	return newInspector(session, Options{Scheduler: s})
}

func newInspector(session *trace.Session, o Options) *Inspector {
	in := &Inspector{
		Index: workload.NewIndex(session), ctx: context.Background(),
		session: session, scheduler: o.Scheduler, log: o.Log, cluster: session.Input.Cluster,
		denials: new(memo[string, map[cluster.Key][]simulation.Denial]), replay: new(atomic.Pointer[scheduler.Replay]),
	}
	if in.listDepth = depthDeadlocks; o.NoDeadlocks {
		in.listDepth = depthLater
	}
	in.controllers = in.Controllers()
	in.source = sync.OnceValue(func() Source { return SourceOf(session.Input, session.Origin) })
	in.ranksByClass = sync.OnceValue(in.findsClassesInUse)
	in.outline = in.Outline
	in.opening = sync.OnceValue(func() *scheduler.Opening { return in.scheduler.Open() })
	in.nodeFaults, in.overstated = sync.OnceValue(in.findNodeFaults), new(memo[string, cluster.Resources])
	in.quotaUsers = new(memo[cluster.Key, map[corev1.ResourceName][]Holder])
	in.bindFailures = sync.OnceValue(in.recentBindFailures)
	in.daemons = sync.OnceValue(in.sumDaemons)
	in.drivers = sync.OnceValue(func() map[cluster.Key]bool { return idleDrivers(in.cluster) })
	in.halfStarted = sync.OnceValue(in.findsHalfStarted)
	in.repeat = sync.OnceValue(func() *outline.Outline { return rerun(in.scheduler, session.Origin).outline() })
	return in
}

// Session returns the session, which must not be changed.
func (in *Inspector) Session() *trace.Session { return in.session }

// Scheduler returns the scheduler prepared from the session's input.
func (in *Inspector) Scheduler() *scheduler.Scheduler { return in.scheduler }

// Source says where the session came from.
func (in *Inspector) Source() Source {
	source := in.source()
	source.Session = in.session.ID
	return source
}

// ExplainJob explains the workload that [Inspector.Find] finds.
func (in *Inspector) ExplainJob(namespace, name string) (*JobAnswer, error) {
	w, err := in.Find(namespace, name)
	if err != nil {
		return nil, err
	}
	return in.Explain(w)
}

// Explain gives the whole answer for one workload: that of
// [Inspector.Diagnose], its history, whether it depends on chance, and whether
// waiting or more nodes are shown to help.
func (in *Inspector) Explain(w *workload.Workload) (*JobAnswer, error) {
	d := in.diagnose(depthFull, w)[0]
	d.noteChance()
	d.addEvictions()
	d.addHistory()
	return unlessCancelled(in.ctx, d.answer)
}

// Diagnose answers for each workload, in order. Many cost little more than one.
func (in *Inspector) Diagnose(workloads ...*workload.Workload) []*JobAnswer {
	return lists.Map(in.diagnose(in.listDepth, workloads...), func(d *diagnosis) *JobAnswer {
		d.addEvictions()
		return d.answer
	})
}

// Causes is [Inspector.Diagnose] for a caller that needs only the root causes. It leaves out
// evictions and trials, so it finds no deadlock, nor what will hold pods that are made later.
func (in *Inspector) Causes(workloads ...*workload.Workload) []*JobAnswer {
	return lists.Map(in.diagnose(depthHolders, workloads...), func(d *diagnosis) *JobAnswer { return d.answer })
}

// Waiting returns the workloads that are this scheduler's to place and are not
// running in full, by namespace and name.
func (in *Inspector) Waiting() []*workload.Workload {
	hindered := func(w *workload.Workload) bool { return in.rootCause(w) != nil }
	return slices.DeleteFunc(in.Incomplete(hindered), func(w *workload.Workload) bool {
		state, _ := in.ownerState(w)
		return state != ""
	})
}

func (in *Inspector) rootCause(w *workload.Workload) *Cause {
	return in.diagnose(depthCauses, w)[0].answer.Root()
}

func (in *Inspector) now() time.Time { return in.session.Input.Now }

// isRerun reports whether the session was run here, to stand for another
// scheduler's.
func (in *Inspector) isRerun() bool { return !in.session.Origin.Kind.Recorded() }

func (in *Inspector) isShadow() bool { return in.session.Origin.Kind == cluster.FromShadow }

// predicts reports whether the session only stands for what the cluster's scheduler does.
func (in *Inspector) predicts() bool { return in.isRerun() || in.isShadow() }

// isLive reports whether the input is a real cluster as it was at the session's time.
func (in *Inspector) isLive() bool {
	origin := in.session.Origin
	return origin.Kind == cluster.FromCluster || in.isShadow() || origin.Kind == cluster.FromSnapshot && !origin.HandWritten
}

// isLarge reports whether sessions are too costly to run many of.
func (in *Inspector) isLarge() bool { return in.cluster.Nodes().Len() > 500 }

func (in *Inspector) isCapture() bool { return in.session.Origin.Kind == cluster.FromProcess }

// A memo remembers a value for each key. Its zero value is ready for
// concurrent use.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, compute func(K) V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	if !known {
		if m.values == nil {
			m.values = map[K]V{}
		}
		value = compute(key)
		m.values[key] = value
	}
	return value
}

// WithContext returns an Inspector that shares in's caches, and that neither
// goes on with a session nor reads a past one once ctx has ended. The answer for
// a job, pod, queue or node is then the error of ctx, and any other means nothing.
func (in *Inspector) WithContext(ctx context.Context) *Inspector {
	bound := *in
	bound.ctx, bound.scheduler = ctx, in.scheduler.WithContext(ctx)
	if in.log != nil {
		bound.log = cancellableHistory{in.log, ctx}
	}
	return &bound
}

// unlessCancelled withholds an answer that the end of ctx may have cut short.
func unlessCancelled[Answer any](ctx context.Context, answer *Answer) (*Answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return answer, nil
}

type cancellableHistory struct {
	trace.History
	ctx context.Context
}

func (h cancellableHistory) Session(id uint64) (*trace.Session, error) {
	if err := h.ctx.Err(); err != nil {
		return nil, err
	}
	return h.History.Session(id)
}

func (h cancellableHistory) Events(id uint64) (*trace.Session, error) {
	if err := h.ctx.Err(); err != nil {
		return nil, err
	}
	return h.History.Events(id)
}
