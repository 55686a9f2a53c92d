package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/plugins/nodes"
	"github.com/vcdebug/vcdebug/scheduler/plugins/shares"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// JobPods returns, by name, the scheduler's pods of a job,
// which is a PodGroup's "namespace/name". The PodGroup need not exist.
func (s *Scheduler) JobPods(job string) []*cluster.Pod {
	group := s.index.Group(cluster.SplitName(job))
	if group == nil {
		return nil
	}
	pods := append(objectsOf(group.Pods), objectsOf(group.Unseen)...)
	if len(group.Unseen) > 0 {
		slices.SortFunc(pods, func(a, b *cluster.Pod) int { return strings.Compare(a.Name, b.Name) })
	}
	return pods
}

// UnseenPods returns those of [Scheduler.JobPods] that the release leaves out of its sessions.
func (s *Scheduler) UnseenPods(job string) []*cluster.Pod {
	if group := s.index.Group(cluster.SplitName(job)); group != nil {
		return objectsOf(group.Unseen)
	}
	return nil
}

// NodePods returns, by name, the pods that occupy a node before the session.
func (s *Scheduler) NodePods(node string) []*cluster.Pod { return objectsOf(s.index.LoadOn(node).Pods) }

func objectsOf(indexed []*index.Pod) []*cluster.Pod {
	pods := make([]*cluster.Pod, len(indexed))
	for i, pod := range indexed {
		pods[i] = pod.Pod
	}
	return pods
}

// Room is what a node has to give. Each list leaves out its zeros.
type Room struct {
	Allocatable cluster.Resources
	// Idle is negative on an overfull node.
	Idle cluster.Resources
	// Releasing is what terminating pods hold.
	Releasing cluster.Resources
}

// NodeRoom returns a node's room before the session, if the scheduler sees the node.
func (s *Scheduler) NodeRoom(node string) (Room, bool) {
	at, ok := s.index.FindNode(node)
	if !ok {
		return Room{}, false
	}
	space, load, allocatable := s.index.Space, s.index.LoadOn(node), s.index.Nodes[at].Allocatable
	idle := allocatable.Clone()
	idle.Sub(load.Used)
	return Room{space.Resources(allocatable), space.Resources(idle), space.Resources(load.Releasing)}, true
}

// LeavesOutUnready reports whether the release does not see a node because that is not Ready.
func (s *Scheduler) LeavesOutUnready(node string) bool {
	return slices.Contains(s.index.NotReady, node)
}

// Request returns what a pod takes of a node and of its queue, its one of
// "pods" and its attached volumes included. It must not be changed.
func (s *Scheduler) Request(pod *cluster.Pod) cluster.Resources { return s.index.DemandOf(pod).Amounts }

// Backfills reports whether it is for backfill, not allocate, to place a pod.
func (s *Scheduler) Backfills(pod *cluster.Pod) bool { return s.index.Backfills(s.index.DemandOf(pod)) }

// Unoffered stands in verdicts and surveys for all the resources that no node
// offers, when pods name too many to keep apart.
const Unoffered = vector.Unoffered

// Pooled returns the part of a request that [Unoffered] stands for.
func (s *Scheduler) Pooled(requests corev1.ResourceList) cluster.Resources {
	return slices.DeleteFunc(cluster.ResourcesOf(requests), func(a cluster.Amount) bool {
		_, own := s.index.Space.Dim(a.Name)
		return own || !vector.Counted(a.Name) || a.Value <= 0
	})
}

// JobPriority returns the priority of a job, or 0 if it has no PodGroup.
func (s *Scheduler) JobPriority(job string) int32 { return JobPriority(s.index.Input, job) }

// JobPriority is [Scheduler.JobPriority] for an input that is not prepared.
func JobPriority(in cluster.Input, job string) int32 {
	group := in.Cluster.PodGroups().Named(job)
	if group == nil {
		return 0
	}
	return session.NewPriorities(in).Of(group.Spec.PriorityClassName)
}

// Capability returns the limit that a queue states for a resource, if it
// states one that the scheduler heeds. The queue may be nil.
func Capability(queue *vcscheduling.Queue, resource corev1.ResourceName) (limit float64, limited bool) {
	if queue == nil {
		return 0, false
	}
	stated, limited := shares.Capability(queue)[resource]
	return max(stated.AsFloat64Slow(), 0), limited
}

// NodeGroups returns the groups of nodes that a queue may use, if a plugin ties it to some.
func (s *Scheduler) NodeGroups(queue string) []string {
	entry := s.config.Plugin("nodegroup")
	if entry == nil {
		return nil
	}
	return nodes.AllowedGroups(s.index.Input.Cluster, entry, queue)
}

// LeavesNoNode reports whether a queue may use no node at all, for want of an affinity to a group of them.
func (s *Scheduler) LeavesNoNode(queue string) bool {
	entry := s.config.Plugin("nodegroup")
	return entry != nil && nodes.LeavesNoNode(s.index.Input.Cluster, s.Profile(), entry, queue)
}

// Unpacked returns the devices of a pod that are left out when nodes are scored
// by how full they are, if that is one of the scorers.
func Unpacked(setup cluster.Setup, scorers []string, pod *cluster.Pod) (devices []string) {
	const binpack = "binpack"
	config, err := ParseConfig(setup)
	if err != nil || config.Plugin(binpack) == nil || !slices.Contains(scorers, binpack) {
		return nil
	}
	weighed := config.Plugin(binpack).List("binpack.resources")
	for _, amount := range cluster.ResourcesOf(pod.Requests()) {
		if name := string(amount.Name); strings.Contains(name, "/") && amount.Value > 0 && !slices.Contains(weighed, name) {
			devices = append(devices, name)
		}
	}
	return devices
}
