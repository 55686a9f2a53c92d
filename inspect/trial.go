package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A trial changes most of the cluster, so it costs as much as loading it.
// Past these sizes the outlook is left at what the causes say.
const (
	maxTrialPods   = 30_000
	maxTrialNodes  = 2_000
	maxTrialRounds = 16
)

// suitsTrials reports whether sessions alone decide when the job runs. They do
// not follow what a quota counts, nor what happens before or after them.
func (d *diagnosis) suitsTrials() bool {
	c := d.in.cluster
	return d.answer.State == Pending && d.answer.Doubt == "" && d.finding != nil && !d.asCaptured &&
		c.Pods().Len() <= maxTrialPods && c.Nodes().Len() <= maxTrialNodes &&
		!slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.is(external) && !c.aside })
}

// advancesOn runs a session on c, and reports whether the job gets further
// than it did: another pod is bound or, if it has none, it is admitted.
func (d *diagnosis) advancesOn(c *cluster.Cluster) (*scheduler.Result, bool) {
	input := d.probed.session.Input
	input.Cluster = c
	result := d.probed.forkScheduler(input).Run(scheduler.Options{Untraced: true})
	if len(d.waiting) == 0 {
		return result, slices.ContainsFunc(result.Jobs, func(job scheduler.JobOutcome) bool {
			return job.Name == d.w.Group && isAdmitted(job.Phase)
		})
	}
	return result, len(lists.Filter(result.Binds, func(b scheduler.Bind) bool { return d.isOwn(b.Pod) })) > len(d.outcome.bound)
}

// tryWaiting lets the other jobs end, and then the services too.
func (d *diagnosis) tryWaiting() {
	a := d.answer
	keptBy := func(kinds ...cluster.Kind) func(*cluster.Pod) bool {
		return func(pod *cluster.Pod) bool {
			owner, _ := cluster.NamedOwner(pod)
			return simulation.Overdue(pod, d.in.now()) || slices.Contains(kinds, owner.Kind) && pod.DeletionTimestamp == nil
		}
	}
	const daemonSet = "DaemonSet.apps"
	a.Waiting = d.outlasts(keptBy(daemonSet, cluster.KindNode, cluster.KindReplicaSet, cluster.KindStatefulSet))
	switch {
	case a.Waiting != NoHelp:
	case d.outlasts(keptBy(daemonSet, cluster.KindNode)) != NoHelp:
		a.Waiting = MayHelp
		d.note("It would not run even once all other jobs have ended; a Deployment or StatefulSet would have to shrink too.")
	case d.hasMinimum() || slices.ContainsFunc(a.Causes, mayPassUnaided):
		a.Waiting = MayHelp
	}
}

// mayPassUnaided reports whether a cause can end by what no trial plays: a node
// recovers, a pod that is wanted nearby arrives, or an sla falls due.
func mayPassUnaided(c Cause) bool {
	return c.Waiting == MayHelp && (c.Stage == StageEnqueue || c.Stage == StageNodes && c.Code != PlacementOrder)
}

// outlasts ends the jobs that run, then those that take their place, and so
// on, until the job in question gets its turn or nobody does.
func (d *diagnosis) outlasts(stays func(*cluster.Pod) bool) Prospect {
	c := d.probed.cluster
	ran := slices.Collect(c.Pods().All())
	ran = slices.DeleteFunc(ran, func(pod *cluster.Pod) bool { return pod.Node == "" })
	var admitted []string
	for round := range maxTrialRounds {
		ended := d.ending(c, slices.DeleteFunc(ran, stays), admitted)
		if len(ended) == 0 && round > 0 {
			return NoHelp
		}
		c = c.Apply(cluster.Delta{Remove: ended})
		result, advanced := d.advancesOn(c)
		if advanced {
			return Helps
		}
		ran = lists.Map(result.Binds, func(b scheduler.Bind) *cluster.Pod { return b.Pod })
		admitted = admitted[:0]
		for _, job := range result.Jobs {
			// Such a job gets its pods next, and is taken to run.
			if job.Gang.Total == 0 && isAdmitted(job.Phase) && !isAdmitted(job.PodGroup.Status.Phase) {
				admitted = append(admitted, job.Name)
			}
		}
	}
	return MayHelp
}

// ending returns what goes when the given pods' jobs, and the given jobs, end.
func (d *diagnosis) ending(c *cluster.Cluster, pods []*cluster.Pod, jobs []string) []cluster.Key {
	var keys []cluster.Key
	for _, pod := range pods {
		if !d.isOwn(pod) || pod.DeletionTimestamp != nil {
			keys = append(keys, cluster.KeyOf(pod))
		}
		if !d.isOwn(pod) && pod.Group() != "" {
			jobs = append(jobs, pod.Job())
		}
	}
	for _, job := range slices.Compact(slices.Sorted(slices.Values(jobs))) {
		keys = append(keys, groupKey(job))
		keys = append(keys, podKeys(lists.Filter(d.probed.scheduler.JobPods(job), (*cluster.Pod).Waiting))...)
	}
	return lists.Filter(keys, func(key cluster.Key) bool { return c.Get(key) != nil })
}

// tryMoreNodes adds enough of each kind of node to give every waiting pod its own.
// A failure proves nothing, as another kind of node might do.
func (d *diagnosis) tryMoreNodes() {
	a, c := d.answer, d.probed.cluster
	wanting := 0
	for group := range c.PodGroups().All() {
		pods := d.probed.scheduler.JobPods(cluster.NameOf(group))
		wanting += max(len(lists.Filter(pods, (*cluster.Pod).Waiting)), int(group.Spec.MinMember)-len(lists.Filter(pods, isPlaced)))
	}
	kinds := kindsOfNode(c)
	copies := min(max(wanting, c.Nodes().Len()), maxTrialNodes/max(len(kinds), 1))
	var more cluster.Delta
	for _, node := range kinds {
		for i := range copies {
			more.Put = append(more.Put, freshCopy(c, node, fmt.Sprintf("%s-copy-%d", node.Name, i))...)
		}
	}
	if _, advanced := d.advancesOn(c.Apply(more)); advanced {
		a.MoreNodes = Helps
	}
}

// kindsOfNode returns one of each set of nodes that differ only in their names.
func kindsOfNode(c *cluster.Cluster) []*corev1.Node {
	var kinds []*corev1.Node
	seen := map[string]bool{}
	for node := range c.Nodes().All() {
		labels := maps.Clone(node.Labels)
		delete(labels, corev1.LabelHostname)
		taints := lists.Map(lastingTaints(node), func(t corev1.Taint) string { return t.ToString() })
		if kind := fmt.Sprint(labels, taints, cluster.ResourcesOf(node.Status.Allocatable)); !seen[kind] {
			seen[kind], kinds = true, append(kinds, node)
		}
	}
	return kinds
}

// lastingTaints leaves out those that Kubernetes sets from a node's condition.
func lastingTaints(node *corev1.Node) []corev1.Taint {
	return lists.Filter(node.Spec.Taints, func(t corev1.Taint) bool { return !strings.HasPrefix(t.Key, conditionTaintPrefix) })
}

// freshCopy returns a healthy node like the given one, with its CSINode.
func freshCopy(c *cluster.Cluster, node *corev1.Node, name string) []cluster.Object {
	fresh := &corev1.Node{Spec: corev1.NodeSpec{Taints: lastingTaints(node)}}
	fresh.Name, fresh.Labels = name, map[string]string{}
	fresh.Status.Capacity, fresh.Status.Allocatable = node.Status.Capacity, node.Status.Allocatable
	maps.Copy(fresh.Labels, node.Labels)
	fresh.Labels[corev1.LabelHostname] = name
	objects := []cluster.Object{fresh}
	if drivers := c.CSINodes().Get("", node.Name); drivers != nil {
		drivers = drivers.DeepCopy()
		drivers.Name = name
		objects = append(objects, drivers)
	}
	return objects
}
