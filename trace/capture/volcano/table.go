// Package volcano turns what a debugger sees of a stock vc-scheduler into
// sessions of a trace.
//
// Every probe is on a function that runs at most a few times for a pod. What
// concerns single nodes is read from the results of those functions.
package volcano

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

const (
	schedulerPackage = "volcano.sh/volcano/pkg/scheduler"
	framework        = schedulerPackage + "/framework."
	onSession        = framework + "(*Session)."
	onStatement      = framework + "(*Statement)."
	apiPackage       = schedulerPackage + "/api."
	utilPackage      = schedulerPackage + "/util."
	actionsPackage   = schedulerPackage + "/actions/"
	pluginsPackage   = schedulerPackage + "/plugins/"
	clientCache      = "k8s.io/client-go/tools/cache."

	runOnce     = schedulerPackage + ".(*Scheduler).runOnce"
	openSession = framework + "OpenSession"
	// statusesWritten is called when the jobs' statuses have been, and the session still has its objects.
	statusesWritten = framework + "updateQueueStatus"
)

// The actions that are followed step by step.
const (
	enqueue  = "enqueue"
	allocate = "allocate"
	backfill = "backfill"
	preempt  = "preempt"
	reclaim  = "reclaim"
)

var actions = []string{enqueue, allocate, backfill, preempt, reclaim, "gangpreempt", "gangreclaim", "shuffle"}

// Table returns the probes for Volcano 1.15.
func Table() *probe.Table {
	return &probe.Table{
		Program:       "vc-scheduler",
		Main:          "volcano.sh/volcano/cmd/scheduler",
		Series:        "v1.15.",
		VersionSymbol: "volcano.sh/volcano/pkg/version.Version",
		Rules:         peek.Rules{Conversions: []peek.Conversion{peek.Via(resource.amounts), peek.Via(plainArguments)}},
		Shapes: []probe.Shape{
			probe.ShapeOf[schedulerCache](schedulerPackage + "/cache.SchedulerCache"),
			probe.ShapeOf[schedulerState](schedulerPackage + ".Scheduler"),
			probe.ShapeOf[jobGroup](apiPackage + "JobInfo"),
			probe.ShapeOf[jobTasks](apiPackage + "JobInfo"),
			probe.ShapeOf[jobHead](apiPackage + "JobInfo"),
			probe.ShapeOf[jobOpening](apiPackage + "JobInfo"),
			probe.ShapeOf[jobName](apiPackage + "JobInfo"),
			probe.ShapeOf[jobProgress](apiPackage + "JobInfo"),
			probe.ShapeOf[jobPending](apiPackage + "JobInfo"),
			probe.ShapeOf[jobPlace](apiPackage + "JobInfo"),
			probe.ShapeOf[nodeInfo](apiPackage + "NodeInfo"),
			probe.ShapeOf[nodeRoom](apiPackage + "NodeInfo"),
			probe.ShapeOf[corev1.Pod]("k8s.io/api/core/v1.Pod"),
			probe.ShapeOf[sharePlugin](pluginsPackage + "proportion.proportionPlugin"),
			probe.ShapeOf[sharePlugin](pluginsPackage + "capacity.capacityPlugin"),
			probe.ShapeOf[queueAttr](pluginsPackage + "proportion.queueAttr"),
			probe.ShapeOf[queueAttr](pluginsPackage + "capacity.queueAttr"),
			probe.ShapeOf[queueAncestry](pluginsPackage + "capacity.queueAttr"),
			probe.ShapeOf[overcommitPlugin](pluginsPackage + "overcommit.overcommitPlugin"),
			probe.ShapeOf[informerFactory]("k8s.io/client-go/informers.sharedInformerFactory"),
			probe.ShapeOf[informer](clientCache + "sharedIndexInformer"),
			probe.ShapeOf[informerIndex](clientCache + "cache"),
			probe.ShapeOf[informerStore](clientCache + "threadSafeMap"),
		},
		NewRecorder: func(focus probe.Focus) probe.Recorder { return &recorder{focus: focus} },
		NewWatcher: func(wanted probe.Wanted) probe.Watcher {
			return &watcher{recorder: recorder{focus: wanted.Job}, wanted: wanted}
		},
	}
}

// Probes lists every place that the process may be stopped at, and when.
func (r *recorder) Probes() []probe.Probe {
	return append(r.stepProbes(),
		// These two read the configuration and the cache. The rest is the session's own.
		probe.Entry(runOnce, r.at(betweenSessions), r.beginSession).HoldingAll(),
		probe.Return(openSession, r.at(opening), r.opened).HoldingAll(),
		probe.Entry(statusesWritten, r.at(closing), r.closed),
	)
}

// stepProbes are those between a session's opening and its end.
func (r *recorder) stepProbes() []probe.Probe {
	probes := []probe.Probe{
		probe.Entry(framework+"CloseSession", r.at(acting), r.closing),

		probe.Entry(onSession+"JobValid", r.tracesValidity, r.askValid),
		probe.Return(onSession+"JobValid", r.asking(trace.PointJobValid), r.answerValid),
		probe.Entry(onSession+"JobEnqueueable", r.in(enqueue), r.askEnqueueable),
		probe.Entry(onSession+"JobEnqueued", r.in(enqueue), r.admit),
		probe.Entry(onSession+"Overused", r.in(allocate, reclaim), r.askOverused),
		probe.Entry(actionsPackage+"allocate.(*Action).allocateResourcesForTasks", r.in(allocate), r.allocateTurn),
		probe.Entry(onSession+"Allocatable", r.following(allocate), r.askAllocatable),
		probe.Entry(onSession+"Preemptive", r.in(reclaim), r.askPreemptive),
		probe.Entry(onSession+"JobReady", r.awaitsReadiness, r.askGang(trace.PointJobReady)),
		probe.Entry(onSession+"JobPipelined", r.following(allocate, preempt, reclaim), r.askGang(trace.PointJobPipelined)),
		probe.ReturnOf(r.awaitedVoter, r.vote),

		probe.Entry(onSession+"PrePredicateFn", r.awaitsTask, r.askPrePredicate),
		probe.Return(onSession+"PrePredicateFn", r.asking(trace.PointPrePredicate), r.answerPrePredicate),
		probe.Return(utilPackage+"(*predicateHelper).PredicateNodes", r.following(allocate, backfill, preempt, reclaim), r.filtered),
		probe.Return(utilPackage+"PrioritizeNodes", r.following(allocate, backfill, preempt), r.scored),

		probe.Entry(onStatement+"Allocate", r.following(allocate), r.allocate),
		probe.Entry(onSession+"Allocate", r.following(backfill), r.allocate),
		probe.Entry(onStatement+"Pipeline", r.following(allocate, preempt, reclaim), r.pipeline),
		probe.Return(onStatement+"Allocate", r.stepping, r.stepped),
		probe.Return(onSession+"Allocate", r.stepping, r.stepped),
		probe.Return(onStatement+"Pipeline", r.stepping, r.stepped),
		probe.Entry(onSession+"dispatch", r.following(backfill), r.dispatch),
		probe.Entry(onStatement+"Commit", r.awaitsCommit, r.conclude(trace.KindCommit)),
		probe.Entry(onStatement+"Discard", r.awaitsDiscard, r.conclude(trace.KindDiscard)),
	}
	for _, point := range []trace.Point{
		trace.PointEnqueueable, trace.PointOverused, trace.PointAllocatable,
		trace.PointPreemptive, trace.PointJobReady, trace.PointJobPipelined,
	} {
		probes = append(probes, probe.Return(onSession+point.String(), r.asking(point), r.answer))
	}
	for _, name := range actions {
		probes = append(probes, probe.Entry(actionsPackage+name+".(*Action).Execute", r.at(acting), r.beginAction(name)))
	}
	return probes
}
