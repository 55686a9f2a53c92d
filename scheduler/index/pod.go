package index

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Pod is a pod with what the index derives from it.
type Pod struct {
	*cluster.Pod
	*Demand
	// Spec is the pod's, less the terms that are too many to work out.
	Spec *cluster.PodSpec
	// Initial is its status before any session.
	Initial taskstatus.Status
	// Unseen is set if the release leaves the pod out of its sessions.
	Unseen bool
	// gated and roleLabelUnknown are as the release reads the pod.
	gated, roleLabelUnknown bool
	// Job is the name of its PodGroup, within its namespace.
	Job string
}

// OnNode reports whether p occupies a node before any session.
func (p *Pod) OnNode() bool {
	return p.Node != "" && !p.Unseen && p.Initial != taskstatus.Succeeded && p.Initial != taskstatus.Failed
}

// Gated reports whether scheduling gates hold p back.
func (p *Pod) Gated() bool { return p.gated }

// Role returns the role that the scheduler reads on p.
func (p *Pod) Role() string {
	if p.roleLabelUnknown {
		return p.Annotations[cluster.RoleAnnotation]
	}
	return p.Pod.Role()
}

// TaskPriority orders p among the pods of its job (api/job_info.go, NewTaskInfo).
func (p *Pod) TaskPriority() int32 {
	if written, ok := p.Annotations["volcano.sh/task-priority"]; ok {
		if priority, err := strconv.ParseInt(written, 10, 32); err == nil {
			return int32(priority)
		}
	}
	return ptr.Deref(p.Spec.Priority, 1)
}

// Preemptable reports whether p's owner allows evicting it (api/pod_info.go, GetPodPreemptable).
func (p *Pod) Preemptable() bool {
	written, ok := p.Annotations[vcscheduling.PodPreemptable]
	if !ok {
		written, ok = p.Labels[vcscheduling.PodPreemptable]
	}
	if !ok {
		return true
	}
	allowed, err := strconv.ParseBool(written)
	return err == nil && allowed
}

func comparePods(a, b *Pod) int {
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}

// Demand is what a pod takes of a node. Replicas share one.
type Demand struct {
	Request vector.Vector
	// Amounts is Request in the trace's form.
	Amounts cluster.Resources
	// Needs lists the dimensions that a node is tested in, in order.
	Needs []Need
	// Newcomer is what scores count for the pod while it is being placed, and Resident once it is on a node.
	Newcomer, Resident Scored
	BestEffort         bool
	Attachments        []Attachment
	// Affine is set if the pod has terms about other pods.
	Affine bool
}

// Need is met by a node with more than Above free in dimension Dim.
type Need struct {
	Dim   int
	Above float64
}

// NonZeroRequested is an amount of cpu in millicores and of memory in bytes.
type NonZeroRequested [2]float64

// Add adds sign times other to a.
func (a *NonZeroRequested) Add(other NonZeroRequested, sign float64) {
	a[vector.CPU] += sign * other[vector.CPU]
	a[vector.Memory] += sign * other[vector.Memory]
}

// Lacking returns the first dimension in which free does not meet d, or -1.
func (d *Demand) Lacking(free vector.Vector) int {
	for _, need := range d.Needs {
		if free[need.Dim] <= need.Above {
			return need.Dim
		}
	}
	return -1
}

// Fits reports whether free meets d.
func (d *Demand) Fits(free vector.Vector) bool { return d.Lacking(free) < 0 }

var nonZeroDefaults = corev1.ResourceList{
	corev1.ResourceCPU:    resource.MustParse("100m"),
	corev1.ResourceMemory: resource.MustParse("200Mi"),
}

// NewPod indexes a pod. Resources that the index has never seen are left out.
func (ix *Index) NewPod(pod *cluster.Pod) *Pod {
	return ix.newPod(pod, map[*cluster.PodSpec]*Demand{pod.Spec: ix.DemandOf(pod)})
}

// Backfills reports whether it is for backfill, not allocate, to place a pod of this demand.
func (ix *Index) Backfills(d *Demand) bool { return d.BestEffort && !ix.Profile.AllocatesBestEffort }

// DemandOf returns what pod takes of a node, quickly if the index holds it.
func (ix *Index) DemandOf(pod *cluster.Pod) *Demand {
	pods := ix.LoadOn(pod.Node).Pods
	if group := ix.Group(pod.Namespace, pod.Group()); group != nil {
		pods = group.Pods
	}
	if at, ok := slices.BinarySearchFunc(pods, &Pod{Pod: pod}, comparePods); ok && pods[at].Pod == pod {
		return pods[at].Demand
	}
	return ix.demandOf(pod)
}

func (ix *Index) newPod(pod *cluster.Pod, shared map[*cluster.PodSpec]*Demand) *Pod {
	indexed := &Pod{Pod: pod, Spec: ix.workable(pod), Initial: taskstatus.Of(pod), Job: pod.Group()}
	indexed.gated, indexed.roleLabelUnknown = len(pod.Spec.SchedulingGates) > 0 && !ix.Profile.GatesUnknown, ix.Profile.RoleLabelUnknown
	indexed.Unseen = ix.leavesOut(pod)
	if pod.Resized() || HasClaims(pod.Spec) {
		indexed.Demand = ix.demandOf(pod)
		return indexed
	}
	indexed.Demand = shared[pod.Spec]
	if indexed.Demand == nil {
		indexed.Demand = ix.demandOf(pod)
		shared[pod.Spec] = indexed.Demand
	}
	return indexed
}

func (ix *Index) demandOf(pod *cluster.Pod) *Demand {
	requests := ix.requestsOf(pod)
	d := &Demand{Request: ix.Space.Of(requests), Attachments: attachmentsOf(ix.Input.Cluster, pod)}
	d.Request[vector.Pods] = 1
	// Only Volcano takes volumes for a resource, so they never hold up another scheduler's pod.
	counted := pod.Node != "" || ix.Input.Setup.Schedules(pod.Spec.SchedulerName)
	for _, attachment := range d.Attachments {
		if dim, ok := ix.Space.Dim(attachResource(attachment.Driver)); ok && counted && ix.countsDriver(attachment.Driver) {
			d.Request[dim]++
		}
	}
	for dim, amount := range d.Request {
		if _, named := requests[ix.Space.Name(dim)]; named || amount > 0 || dim <= vector.Memory {
			d.Needs = append(d.Needs, Need{dim, amount - ix.Space.Tolerance(dim)})
		}
	}
	// Of two shortages, the pod count is the less telling one to report.
	slices.SortStableFunc(d.Needs, func(a, b Need) int { return lists.OneIf(a.Dim == vector.Pods) - lists.OneIf(b.Dim == vector.Pods) })
	ix.score(d, pod)
	d.Amounts, d.BestEffort = ix.Space.Resources(d.Request), d.Request.Empty()
	affinity := pod.Spec.Affinity
	d.Affine = affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil)
	return d
}
