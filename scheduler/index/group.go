package index

import (
	"maps"
	"slices"
	"strings"
	"unique"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Group is a PodGroup and the pods that name it, with their sums.
type Group struct {
	// Name is "namespace/name".
	Name string
	// Object is nil if only pods name the group.
	Object *vcscheduling.PodGroup
	// These are the PodGroup's. Every session reads them of every job, and finds them sooner here.
	Queue, PriorityClass string
	Minimum              int32
	Phase                vcscheduling.PodGroupPhase
	Pods                 []*Pod
	// Unseen holds the pods that name it and that no session sees.
	Unseen []*Pod
	Counts StatusCounts
	// Roles holds the roles that have a minimum, and RoleMinimum their sum.
	Roles       []Role
	RoleMinimum int32
	// MinResources is nil if the PodGroup states none.
	MinResources vector.Vector
	// Held sums the holding pods, Wanted the Pending ones, and Gated those of
	// them whose gates excuse them from admission.
	Held, Wanted, Gated vector.Vector
	// HoldsMinResources is set if Held covers MinResources. Every session asks that of every job.
	HoldsMinResources bool
	// affine is set if any of the pods is.
	affine bool
	// Unmodelled lists the fields in use that no session reads.
	Unmodelled []string
}

// Role is one role of a job, with its minimum.
type Role struct {
	Name    string
	Minimum int32
	Counts  StatusCounts
}

// StatusCounts counts pods by status.
type StatusCounts struct {
	By [taskstatus.Count]int32
	// BestEffort counts the Pending pods that request nothing.
	BestEffort int32
}

// Count adds n pods of one status.
func (c *StatusCounts) Count(status taskstatus.Status, bestEffort bool, n int32) {
	c.By[status] += n
	if status == taskstatus.Pending && bestEffort {
		c.BestEffort += n
	}
}

// Holding returns the number of pods that hold room.
func (c *StatusCounts) Holding() int32 {
	return c.By[taskstatus.Allocated] + c.By[taskstatus.Binding] + c.By[taskstatus.Bound] + c.By[taskstatus.Running]
}

// Ready returns the number of pods that hold room or have succeeded.
func (c *StatusCounts) Ready() int32 { return c.Holding() + c.By[taskstatus.Succeeded] }

// RoleNamed returns the entry of roles with this name, or nil.
func RoleNamed(roles []Role, name string) *Role {
	for i := range roles {
		if roles[i].Name == name {
			return &roles[i]
		}
	}
	return nil
}

type groupKey struct{ namespace, name string }

func (k groupKey) compare(other groupKey) int {
	if k.namespace != other.namespace {
		return strings.Compare(k.namespace, other.namespace)
	}
	return strings.Compare(k.name, other.name)
}

const queueAllocationGate = "scheduling.volcano.sh/queue-allocation-gate"

func (ix *Index) newGroup(key groupKey, object *vcscheduling.PodGroup, pods []*Pod) *Group {
	sums := ix.Space.Slab(3)
	g := &Group{
		Name: key.namespace + "/" + key.name, Object: object, Pods: pods,
		Held: sums.Copy(nil), Wanted: sums.Copy(nil), Gated: sums.Copy(nil),
	}
	if object != nil {
		g.Queue, g.PriorityClass = unique.Make(object.Spec.Queue).Value(), unique.Make(object.Spec.PriorityClassName).Value()
		g.Minimum, g.Phase = object.Spec.MinMember, unique.Make(object.Status.Phase).Value()
		ix.readSpec(g, &object.Spec)
	}
	if unseen := func(pod *Pod) bool { return pod.Unseen }; ix.Profile.ClaimlessPodsLeftOut {
		g.Unseen = lists.Filter(pods, unseen)
		g.Pods = slices.DeleteFunc(pods, unseen)
	}
	for _, pod := range g.Pods {
		ix.count(g, pod)
	}
	g.HoldsMinResources = ix.Space.Covers(g.Held, g.MinResources)
	return g
}

func (ix *Index) readSpec(g *Group, spec *vcscheduling.PodGroupSpec) {
	if spec.MinResources != nil {
		g.MinResources = ix.Space.Of(*spec.MinResources)
	}
	if len(spec.MinTaskMember) > 0 {
		for _, name := range slices.Sorted(maps.Keys(spec.MinTaskMember)) {
			g.Roles = append(g.Roles, Role{Name: name, Minimum: spec.MinTaskMember[name]})
			g.RoleMinimum += spec.MinTaskMember[name]
		}
	}
	g.noteUnmodelled(config.FieldNetworkTopology, spec.NetworkTopology != nil && !slices.Contains(ix.Profile.Lacks, config.FieldNetworkTopology))
	g.noteUnmodelled(config.FieldSubGroups, len(spec.SubGroupPolicy) > 0 && !slices.Contains(ix.Profile.Lacks, config.FieldSubGroups))
}

func (ix *Index) count(g *Group, pod *Pod) {
	g.Counts.Count(pod.Initial, pod.BestEffort, 1)
	if len(g.Roles) > 0 {
		if role := RoleNamed(g.Roles, pod.Role()); role != nil {
			role.Counts.Count(pod.Initial, pod.BestEffort, 1)
		}
	}
	g.affine = g.affine || pod.Affine
	if pod.Initial.Holding() {
		g.Held.Add(pod.Request)
	}
	if pod.Initial != taskstatus.Pending {
		return
	}
	g.Wanted.Add(pod.Request)
	if gates := pod.Spec.SchedulingGates; pod.gated && (len(gates) > 1 || gates[0].Name != queueAllocationGate || ix.Profile.AllocationGateUnknown) {
		g.Gated.Add(pod.Request)
	}
	g.noteUnmodelled(config.FieldResourceClaims, len(pod.Spec.ResourceClaims) > 0)
	g.noteUnmodelled(config.FieldHugeTerms, pod.Spec != pod.Pod.Spec)
}

func (g *Group) noteUnmodelled(field string, used bool) {
	if used && !slices.Contains(g.Unmodelled, field) {
		g.Unmodelled = append(g.Unmodelled, field)
	}
}

// Group returns the named group, or nil if neither a pod nor a PodGroup has it.
func (ix *Index) Group(namespace, name string) *Group { return ix.groups[groupKey{namespace, name}] }

// FindJob returns the position in Jobs of the group that pod names.
func (ix *Index) FindJob(pod *Pod) (int, bool) {
	return findJob(ix.Jobs, groupKey{pod.Namespace, pod.Job})
}

func findJob(jobs []*Group, key groupKey) (int, bool) {
	return slices.BinarySearchFunc(jobs, key, func(g *Group, key groupKey) int { return groupKey{g.Object.Namespace, g.Object.Name}.compare(key) })
}

// FindPod returns the position of one of g's pods in Pods.
func (g *Group) FindPod(pod *Pod) (int, bool) {
	return slices.BinarySearchFunc(g.Pods, pod, comparePods)
}
