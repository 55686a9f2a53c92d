package rerun

import (
	"cmp"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// decisions is what a run of sessions decided.
type decisions struct {
	// cluster is the input of the last session, and phases what that wrote.
	cluster *cluster.Cluster
	phases  map[string]vcscheduling.PodGroupPhase
	fates   map[string]Fate
	// jobs holds the job of each pod in fates, which may be gone by the end.
	jobs map[string]string
	// evictions holds why each pod was last evicted.
	evictions map[string]Eviction
	// reactions holds the last that each Volcano Job's policy made to an eviction.
	reactions map[string]simulation.Reaction
	// drawn is set if Volcano would have picked a node at random.
	drawn bool
}

// Eviction is who takes a job's room.
type Eviction struct {
	// Action is preempt or reclaim.
	Action string `json:"action"`
	// For is the "namespace/name" of the top owner that gets the room.
	For string `json:"for"`
}

func decisionsOf(sessions ...*trace.Session) *decisions {
	d := &decisions{
		fates: map[string]Fate{}, jobs: map[string]string{}, evictions: map[string]Eviction{}, reactions: map[string]simulation.Reaction{},
	}
	for _, s := range sessions {
		d.add(s)
	}
	return d
}

// add enters the next session.
func (d *decisions) add(s *trace.Session) {
	d.cluster, d.phases = s.Input.Cluster, map[string]vcscheduling.PodGroupPhase{}
	d.forgetPassing()
	action, tried := "", map[string]Eviction{}
	for i := range s.Events {
		switch e := &s.Events[i]; detail := e.Detail.(type) {
		case *trace.JobStatus:
			d.phases[e.Job] = detail.Phase
		case *trace.Action:
			action = detail.Name
		case *trace.Choice:
			d.drawn = d.drawn || detail.Ties > 1
		case *trace.Step:
			d.jobs[e.Pod] = e.Job
			if e.Kind == trace.KindEvict {
				tried[e.Pod] = Eviction{Action: action, For: d.ownerOf(detail.For)}
			}
		}
	}
	states := map[trace.Kind]State{trace.KindAllocate: Bound, trace.KindPipeline: Pipelined, trace.KindEvict: Evicted}
	var victims []*cluster.Pod
	for made := range s.Decisions() {
		d.fates[made.Pod] = Fate{State: states[made.Kind], Node: made.Node, EvictedBefore: d.fates[made.Pod].evicted()}
		// An evicted pod is no candidate again, so its last try is the one that stood.
		if eviction, known := tried[made.Pod]; known && made.Kind == trace.KindEvict {
			d.evictions[made.Pod], d.drawn = eviction, true
			if pod := d.cluster.Pods().Named(made.Pod); pod != nil {
				victims = append(victims, pod)
			}
		}
	}
	for _, r := range simulation.Reactions(d.cluster, victims) {
		d.reactions[ownerName(d.cluster, d.cluster.Get(r.Job))] = r
	}
}

func (d *decisions) ownerOf(pod string) string {
	if found := d.cluster.Pods().Named(pod); found != nil {
		return jobName(d.cluster, found)
	}
	return pod
}

// forgetPassing drops pipelining, which lasts one session, and the binds of pods
// that a controller has removed since.
func (d *decisions) forgetPassing() {
	for pod, fate := range d.fates {
		switch {
		case fate.State == Pipelined && fate.EvictedBefore:
			d.fates[pod] = Fate{State: Evicted}
		case fate.State == Pipelined, fate.State == Bound && d.cluster.Pods().Named(pod) == nil:
			delete(d.fates, pod)
		}
	}
}

// State is where a pod stands.
type State string

// The states. The first three are decisions; the rest are as the pod was found.
const (
	Bound     State = "bound"
	Pipelined State = "pipelined"
	Evicted   State = "evicted"
	Waiting   State = "waiting"
	Running   State = "running"
	Finished  State = "finished"
	Absent    State = "absent"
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

func (d *decisions) fate(name string) Fate {
	if fate, decided := d.fates[name]; decided {
		return fate
	}
	switch pod := d.cluster.Pods().Named(name); {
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
func (d *decisions) job(name string) string {
	if pod := d.cluster.Pods().Named(name); pod != nil && pod.Group() != "" {
		return pod.Job()
	}
	return d.jobs[name]
}

// phase is empty for a PodGroup that does not exist.
func (d *decisions) phase(job string) vcscheduling.PodGroupPhase {
	if phase, written := d.phases[job]; written {
		return phase
	}
	if group := d.cluster.PodGroups().Named(job); group != nil {
		return cmp.Or(group.Status.Phase, vcscheduling.PodGroupPending)
	}
	return ""
}

// title is empty for a PodGroup that does not exist.
func (d *decisions) title(job string) string {
	if group := d.cluster.PodGroups().Named(job); group != nil {
		return ownerName(d.cluster, group)
	}
	return ""
}

// ownerName names a job by its top owner, since PodGroups carry a UID in their name.
func ownerName(c *cluster.Cluster, o cluster.Object) string {
	return o.GetNamespace() + "/" + c.TopOwner(o).Name
}
