package vcdebug_test

import (
	"context"
	"io/fs"
	"iter"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui"
)

// is compiles only if its argument can be used as a T.
func is[T any](T) {}

// The names of docs/go.md, with the types that they were released with. This
// function never runs. If it stops compiling, so do users' programs: lines may
// be added, but not changed.
func _() {
	var (
		c   *cluster.Cluster
		pod *cluster.Pod
	)
	is[func(string, []byte) (cluster.Input, cluster.Origin, error)](cluster.Parse)
	is[func(...string) (cluster.Input, cluster.Origin, error)](cluster.Read)
	is[func(fs.FS, ...string) (cluster.Input, cluster.Origin, error)](cluster.ReadFS)
	is[func(cluster.Object) string](cluster.NameOf)
	is[func(cluster.Object) cluster.Key](cluster.KeyOf)
	is[func(corev1.ResourceList) cluster.Resources](cluster.ResourcesOf)
	is[[]cluster.Object](cluster.Delta{Put: []cluster.Object{pod, &corev1.Node{}}}.Put)
	is[*cluster.Cluster](cluster.Input{}.Cluster)
	is[func() iter.Seq[*cluster.Pod]](c.Pods().All)
	is[func(string, string) *corev1.Node](c.Nodes().Get)
	is[func(cluster.Delta) *cluster.Cluster](c.Apply)
	is[func(*cluster.Cluster) cluster.Delta](c.Diff)
	is[string](pod.Name)
	is[map[string]string](pod.Labels)
	is[corev1.PodStatus](pod.Status)
	is[func() corev1.ResourceList](pod.Requests)
	is[func(cluster.Key) string](cluster.Key.String)
	is[func(cluster.Resources) string](cluster.Resources.String)

	var (
		log     *trace.Log
		session *trace.Session
	)
	is[func(string) (*trace.Log, error)](trace.OpenLog)
	is[trace.Code](trace.CodeNotPreemptable)
	is[func() []trace.Summary](log.Summaries)
	is[func(uint64) (*trace.Session, error)](log.Events)
	is[uint64](trace.Summary{}.ID)
	is[int](trace.Summary{}.Evictions)
	is[uint64](session.ID)
	is[[]trace.Event](session.Events)
	is[func() iter.Seq[trace.Decision]](session.Decisions)
	is[func(int) *trace.Table](session.Table)
	is[bool](trace.Decision{}.Kind == trace.KindEvict)
	is[string](trace.Decision{}.Pod)
	is[int](trace.Decision{}.Commit)
	is[bool](trace.Event{}.Kind == trace.KindFilter)
	is[string](trace.Event{}.Job)
	is[int](len(trace.Table{}.Scorers))
	is[[]trace.Row](trace.Table{}.Rows)
	is[[]float64](trace.Row{}.Scores)

	var s *scheduler.Scheduler
	is[func(cluster.Input) (*scheduler.Scheduler, error)](scheduler.Prepare)
	is[func(*trace.Session) error](scheduler.Verify)
	is[bool](scheduler.Options{}.Untraced)
	is[func(scheduler.Options) *scheduler.Result](s.Run)
	is[func(func(string) bool) map[string]*scheduler.Finding](s.Probe)
	is[func(*trace.Session) error](s.Verify)
	is[[]scheduler.Bind](scheduler.Result{}.Binds)
	is[[]scheduler.JobOutcome](scheduler.Result{}.Jobs)
	is[*trace.Session](scheduler.Result{}.Session)
	is[*cluster.Pod](scheduler.Bind{}.Pod)
	is[string](scheduler.Bind{}.Node)
	is[vcscheduling.PodGroupPhase](scheduler.JobOutcome{}.Phase)

	var sim *simulation.Simulation
	is[func(cluster.Input) cluster.Input](simulation.Reconcile)
	is[func(*scheduler.Scheduler) *simulation.Simulation](simulation.Start)
	is[int](simulation.MaxSessions)
	is[func() bool](sim.Settled)
	is[func(scheduler.Options) *scheduler.Result](sim.Step)

	var (
		in     *inspect.Inspector
		answer *inspect.JobAnswer
	)
	is[func(cluster.Input, cluster.Origin) (*inspect.Inspector, error)](inspect.Run)
	is[func(string, string) (*inspect.JobAnswer, error)](in.ExplainJob)
	is[string](string(answer.State))
	is[string](answer.Verdict)
	is[func() *inspect.Cause](answer.Root)
	is[[]inspect.Fix](answer.Fixes)
	is[string](string(inspect.Cause{}.Code))
	is[string](inspect.Fix{}.Summary)
	is[bool](inspect.Fix{}.Verified)
	is[string](string(inspect.Fix{}.Outcome))
	is[[]string](inspect.Fix{}.Commands)
	is[func(context.Context, *inspect.Inspector, *inspect.JobAnswer, fix.Options) error](fix.Search)

	is[error](tui.Run(context.Background(), log, tui.Options{Breakpoints: []string{}}))
	is[fs.FS](fixtures.FS)
	is[string](fixtures.Dump)
}
