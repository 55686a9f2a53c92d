// Package decisions compares what two sessions, or two runs of sessions, decided.
package decisions

import (
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// Ledger is what a run of sessions decided. Its zero value is empty.
type Ledger struct {
	// cluster is the input of the last session, and phases what that wrote.
	cluster *cluster.Cluster
	phases  map[string]vcscheduling.PodGroupPhase
	fates   map[string]Fate
	// jobs holds the job of each pod in fates, which may be gone by the end.
	jobs map[string]string
}

// Of returns the ledger of traced sessions that followed one another.
func Of(sessions ...*trace.Session) *Ledger {
	l := &Ledger{}
	for _, s := range sessions {
		l.Add(s)
	}
	return l
}

// Add enters the next session.
func (l *Ledger) Add(s *trace.Session) {
	if l.fates == nil {
		l.fates, l.jobs = map[string]Fate{}, map[string]string{}
	}
	l.cluster, l.phases = s.Input.Cluster, map[string]vcscheduling.PodGroupPhase{}
	l.forgetPassing()
	for i := range s.Events {
		switch e := &s.Events[i]; detail := e.Detail.(type) {
		case *trace.JobStatus:
			l.phases[e.Job] = detail.Phase
		case *trace.Step:
			l.jobs[e.Pod] = e.Job
		}
	}
	states := map[trace.Kind]State{trace.KindAllocate: Bound, trace.KindPipeline: Promised, trace.KindEvict: Evicted}
	for d := range s.Decisions() {
		l.fates[d.Pod] = Fate{State: states[d.Kind], Node: d.Node, EvictedBefore: l.fates[d.Pod].evicted()}
	}
}

// forgetPassing drops promises, which last one session, and the binds of pods
// that a controller has removed since.
func (l *Ledger) forgetPassing() {
	for pod, fate := range l.fates {
		switch {
		case fate.State == Promised && fate.EvictedBefore:
			l.fates[pod] = Fate{State: Evicted}
		case fate.State == Promised, fate.State == Bound && l.cluster.Pods().Named(pod) == nil:
			delete(l.fates, pod)
		}
	}
}

// State is where a pod stands.
type State string

// The states. The first three are decisions; the rest are as the pod was found.
const (
	Bound    State = "bound"
	Promised State = "pipelined"
	Evicted  State = "evicted"
	Waiting  State = "waiting"
	Running  State = "running"
	Finished State = "finished"
	Absent   State = "absent"
)

// Fate is what became of a pod.
type Fate struct {
	State State  `json:"state"`
	Node  string `json:"node,omitempty"`
	// EvictedBefore is set if an earlier session evicted the pod.
	EvictedBefore bool `json:"evictedBefore,omitempty"`
}

func (f Fate) evicted() bool { return f.State == Evicted || f.EvictedBefore }

func (f Fate) placed() bool { return f.State == Bound || f.State == Running }

func (l *Ledger) fate(name string) Fate {
	if fate, decided := l.fates[name]; decided {
		return fate
	}
	switch pod := l.cluster.Pods().Named(name); {
	case pod == nil:
		return Fate{State: Absent}
	case pod.Finished():
		return Fate{State: Finished}
	case pod.Node == "":
		return Fate{State: Waiting}
	default:
		return Fate{State: Running, Node: pod.Node}
	}
}

// job returns the pod's PodGroup, or "".
func (l *Ledger) job(name string) string {
	if pod := l.cluster.Pods().Named(name); pod != nil && pod.Group() != "" {
		return pod.Job()
	}
	return l.jobs[name]
}

// phase is empty for a PodGroup that does not exist.
func (l *Ledger) phase(job string) vcscheduling.PodGroupPhase {
	if phase, written := l.phases[job]; written {
		return phase
	}
	group := l.cluster.PodGroups().Named(job)
	switch {
	case group == nil:
		return ""
	case group.Status.Phase == "":
		return vcscheduling.PodGroupPending
	}
	return group.Status.Phase
}

// title names a job by its top owner, since PodGroups carry a UID in their name.
func (l *Ledger) title(job string) string {
	group := l.cluster.PodGroups().Named(job)
	if group == nil {
		return ""
	}
	return group.Namespace + "/" + l.cluster.TopOwner(group).Name
}
