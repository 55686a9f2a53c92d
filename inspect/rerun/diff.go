package rerun

import (
	"cmp"
	"maps"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Diff holds the jobs that fare differently, the gravest effect first.
type Diff struct {
	Jobs []JobDiff `json:"jobs"`
}

// JobDiff is a gang, or a pod outside any, that fares differently.
type JobDiff struct {
	// Job is the "namespace/name" of the top owner, and PodGroup that of the gang.
	Job      string `json:"job"`
	PodGroup string `json:"podGroup,omitempty"`
	Effect   Effect `json:"effect"`
	// Partly is set if it starts, and pods that its operator makes later are left waiting.
	Partly bool `json:"partly,omitempty"`
	// A phase is empty where the PodGroup does not exist.
	PhaseBefore vcscheduling.PodGroupPhase `json:"phaseBefore,omitempty"`
	PhaseAfter  vcscheduling.PodGroupPhase `json:"phaseAfter,omitempty"`
	// Pods holds those whose fates differ.
	Pods []PodDiff `json:"pods,omitempty"`
	// Alike holds the fates of its other pods, which are the same on both sides.
	Alike []Fate `json:"-"`
	// Evictions says who takes the room of a job that is evicted.
	Evictions []Eviction `json:"evictions,omitempty"`
	// Why words those. A caller may add what the job waits for afterwards.
	Why string `json:"why,omitempty"`
	// Doubt says why the effect is [Unknown]. The phases and the pods are then
	// only those of the simulation, whose own effect is Simulated.
	Doubt     string `json:"doubt,omitempty"`
	Simulated Effect `json:"simulated,omitempty"`
	// DoubtIsCommon is set if Doubt holds for every job.
	DoubtIsCommon bool `json:"-"`
}

// name tells the gangs of one owner apart.
func (j *JobDiff) name() string { return cmp.Or(j.PodGroup, j.Job) }

// PodDiff is a pod's two fates.
type PodDiff struct {
	Pod    string `json:"pod"`
	Before Fate   `json:"before"`
	After  Fate   `json:"after"`
}

// Effect sums up how a job's fate differs.
type Effect string

// The effects.
const (
	LosesPods Effect = "evicted"
	Waits     Effect = "waits"
	Starts    Effect = "starts"
	Spared    Effect = "spared"
	Admitted  Effect = "admitted"
	Gone      Effect = "gone"
	Moves     Effect = "moves"
	Restarts  Effect = "restarts"
	Differs   Effect = "differs"
	// Unknown stands for one that rests on what was not read, or is not modelled.
	Unknown Effect = "unknown"
	// Unchanged is that of a job that a diff does not hold.
	Unchanged Effect = "unchanged"
)

var gravity = []Effect{LosesPods, Waits, Starts, Spared, Admitted, Gone, Moves, Restarts, Differs, Unchanged}

// Compare returns how two runs of traced sessions differ in what they decided.
func Compare(before, after []*trace.Session) *Diff {
	return compare(decisionsOf(before...), decisionsOf(after...))
}

func compare(before, after *decisions) *Diff {
	pods, groups := subjects(before, after)
	jobs := map[string]*JobDiff{}
	gang := func(group string) *JobDiff {
		if jobs[group] == nil {
			jobs[group] = &JobDiff{
				Job: cmp.Or(after.title(group), before.title(group), group), PodGroup: group,
				PhaseBefore: before.phase(group), PhaseAfter: after.phase(group),
			}
		}
		return jobs[group]
	}
	for _, group := range groups {
		if before.phase(group) != after.phase(group) {
			gang(group)
		}
	}
	var loose []*JobDiff
	for _, name := range pods {
		pod := PodDiff{name, before.fate(name), after.fate(name)}
		switch group := cmp.Or(after.job(name), before.job(name)); {
		case pod.Before == pod.After:
		case group == "":
			loose = append(loose, &JobDiff{Job: name, Pods: []PodDiff{pod}})
		default:
			job := gang(group)
			job.Pods = append(job.Pods, pod)
		}
	}
	for pod := range after.cluster.Pods().All() {
		if job := jobs[pod.Job()]; job != nil && len(job.Pods) > 0 {
			if name := cluster.NameOf(pod); before.fate(name) == after.fate(name) {
				job.Alike = append(job.Alike, after.fate(name))
			}
		}
	}
	d := &Diff{Jobs: []JobDiff{}}
	for _, job := range slices.AppendSeq(loose, maps.Values(jobs)) {
		if job.Effect = job.effect(); job.Effect == LosesPods {
			job.blame(after)
		}
		d.Jobs = append(d.Jobs, *job)
	}
	d.sort()
	return d
}

func (d *Diff) sort() {
	slices.SortFunc(d.Jobs, func(a, b JobDiff) int {
		return cmp.Or(slices.Index(gravity, a.Effect)-slices.Index(gravity, b.Effect),
			cmp.Compare(a.Job, b.Job), cmp.Compare(a.PodGroup, b.PodGroup))
	})
}

// subjects returns the pods and PodGroups that can differ: those that either
// side decided on, and those that the inputs do not share.
func subjects(before, after *decisions) (pods, groups []string) {
	for _, l := range []*decisions{before, after} {
		pods, groups = slices.AppendSeq(pods, maps.Keys(l.fates)), slices.AppendSeq(groups, maps.Keys(l.phases))
	}
	delta := before.cluster.Diff(after.cluster)
	keys := delta.Remove
	for _, o := range delta.Put {
		// What comes with an added node is no decision.
		if pod, ok := o.(*cluster.Pod); !ok || !simulation.Simulated(pod) || !simulation.OnEveryNode(pod) || pod.Node == "" {
			keys = append(keys, cluster.KeyOf(o))
		}
	}
	for _, key := range keys {
		switch key.Kind {
		case cluster.KindPod:
			pods = append(pods, key.Namespace+"/"+key.Name)
		case cluster.KindPodGroup:
			groups = append(groups, key.Namespace+"/"+key.Name)
		}
	}
	slices.Sort(pods)
	return slices.Compact(pods), groups
}

func (j *JobDiff) blame(after *decisions) {
	const most = 3
	for _, pod := range j.Pods {
		if eviction, evicted := after.evictions[pod.Pod]; evicted && !slices.Contains(j.Evictions, eviction) {
			j.Evictions = append(j.Evictions, eviction)
		}
	}
	takers := map[string][]string{}
	for _, eviction := range j.Evictions {
		takers[eviction.Action] = append(takers[eviction.Action], eviction.For)
	}
	j.Why = text.List(lists.Map(slices.Sorted(maps.Keys(takers)), func(action string) string {
		return action + " evicts it for " + text.List(takers[action], most)
	}), 0)
	if r, reacts := after.reactions[j.Job]; reacts && j.Why != "" {
		j.Why += ", and " + inspect.ReactionWords(r)
	}
}

// gained is how many more of its pods have a node.
func (j *JobDiff) gained() (pods int) {
	for _, pod := range j.Pods {
		pods += lists.OneIf(pod.After.placed()) - lists.OneIf(pod.Before.placed())
	}
	return pods
}

func (j *JobDiff) effect() Effect {
	var arrived, renewed, evicted, waiting, left int
	for _, pod := range j.Pods {
		evicted += lists.OneIf(pod.After.evicted()) - lists.OneIf(pod.Before.evicted())
		waiting += lists.OneIf(pod.After.State == Waiting && pod.Before.State != Waiting)
		renewed += lists.OneIf(pod.Before.State == Running && pod.After.State == Bound)
		left += lists.OneIf(pod.After.State != Absent)
		arrived += lists.OneIf(pod.After.placed() && pod.Before.Node != pod.After.Node)
	}
	pending := vcscheduling.PodGroupPending
	switch {
	case evicted > 0:
		return LosesPods
	case evicted < 0:
		return Spared
	case j.gained() > 0:
		return Starts
	case j.PhaseAfter == "" && left == 0:
		return Gone
	case j.PhaseBefore == pending && j.PhaseAfter == vcscheduling.PodGroupInqueue:
		return Admitted
	case waiting > 0, j.PhaseAfter == pending && j.PhaseBefore != pending:
		return Waits
	case arrived > 0:
		return Moves
	case renewed > 0:
		return Restarts
	}
	return Differs
}
