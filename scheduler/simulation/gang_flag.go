package simulation

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// GangFlag says whether a workload's operator makes PodGroups. No manifest shows that.
type GangFlag struct {
	On bool
	// Witness is the workload whose PodGroup, or whose pods without one, show it. Without
	// a witness the operator is taken to do what the manifest asks for.
	Witness *custom.Object
}

// gangEvidence holds what the objects that were read show of their operators' flags.
type gangEvidence struct {
	own map[cluster.Key]GangFlag
	// newest holds, by [custom.Description.GangFlag], what the workload that was made last shows.
	newest map[string]GangFlag
}

func lazyGangEvidence(c *cluster.Cluster) func() gangEvidence {
	return sync.OnceValue(func() gangEvidence {
		e := gangEvidence{map[cluster.Key]GangFlag{}, map[string]GangFlag{}}
		for group := range c.PodGroups().All() {
			if !Simulated(group) && !isAutomatic(group.Name) {
				e.learn(c, group, true)
			}
		}
		for pod := range c.Pods().All() {
			if !Simulated(pod) && (pod.Group() == "" || isAutomatic(pod.Group())) {
				e.learn(c, pod, false)
			}
		}
		return e
	})
}

func isAutomatic(group string) bool { return strings.HasPrefix(group, vcbatch.PodgroupNamePrefix) }

// learn takes made, a PodGroup or a pod without one, as a sign of how its owners' operators run.
func (e gangEvidence) learn(c *cluster.Cluster, made cluster.Object, on bool) {
	// Older releases of KubeRay leave the submitter's Job out of the gang, and it outlasts the PodGroup.
	owner, owned := c.OwnerOf(made)
	if !owned || !on && owner.Kind == cluster.KindBatchJob {
		return
	}
	for _, key := range c.OwnerChain(owner) {
		o, described := c.Get(key).(*custom.Object)
		if _, known := e.own[key]; known || !described {
			continue
		}
		d, seen := o.Description(), GangFlag{on, o}
		e.own[key] = seen
		// One that could have asked for a PodGroup, and did not, says nothing of the others.
		if !on && d.AsksForVolcano.Field != "" && !o.Passes(d.AsksForVolcano) {
			continue
		}
		if last := e.newest[d.GangFlag].Witness; last == nil || o.CreationTimestamp.After(last.CreationTimestamp.Time) {
			e.newest[d.GangFlag] = seen
		}
	}
}

// GangFlagOf says how o's operator runs.
func (c *Controllers) GangFlagOf(o *custom.Object) GangFlag {
	return c.firstPass(c.input).gangFlagOf(o)
}

func (c *pass) gangFlagOf(o *custom.Object) GangFlag {
	d := o.Description()
	if d.GangFlag == "" {
		return GangFlag{On: true}
	}
	evidence := c.gangs()
	if own, seen := evidence.own[cluster.KeyOf(o)]; seen && !cluster.Edited(o) && own.Witness.UID == o.UID {
		return own
	}
	if newest, seen := evidence.newest[d.GangFlag]; seen {
		return newest
	}
	// An earlier pass may have had a witness that is now gone.
	group := c.podGroup(o.Namespace, strings.ReplaceAll(d.PodGroup, "{name}", o.Name))
	return GangFlag{On: group != nil || c.asksForVolcano(o)}
}

func (c *pass) asksForVolcano(o *custom.Object) bool {
	d := o.Description()
	_, hasMinimum := custom.Get[int32](o, d.MinMember)
	class, _ := custom.Get[string](o, d.PriorityClass)
	reserved, _ := custom.Get[corev1.ResourceList](o, d.MinResources)
	return o.Queue() != "" || hasMinimum || class != "" || len(reserved) > 0 || o.Passes(d.AsksForVolcano) ||
		slices.ContainsFunc(cluster.TemplatesOf(o), func(t *corev1.PodTemplateSpec) bool { return c.input.Setup.Schedules(t.Spec.SchedulerName) })
}

func (c *pass) planFor(o *custom.Object) operators.Plan {
	if c.gangFlagOf(o).On {
		return operators.PlanFor(c.Base, o)
	}
	return operators.PlainPlanFor(c.Base, o)
}
