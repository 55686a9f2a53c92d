package inspect

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A lifetime says what it takes for pods to give back what they hold.
type lifetime uint8

const (
	timeless lifetime = iota // No pod has this one: a trial that goes so far ends nothing.
	finite                   // They run to completion.
	doubtful                 // They must first start, which is not up to this scheduler.
	serving                  // Somebody must scale them down.
	endless
)

func lifetimeOf(c *cluster.Cluster, pod *cluster.Pod, now time.Time) lifetime {
	owner, _ := cluster.NamedOwner(pod)
	_, fault := workload.ContainerFault(pod)
	top := c.TopOwner(pod)
	operated, _ := c.Get(top).(*custom.Object)
	switch {
	case simulation.Overdue(pod, now):
		return endless
	case pod.DeletionTimestamp != nil:
		return finite
	case simulation.OnEveryNode(pod):
		return endless
	case owner.Kind == cluster.KindReplicaSet || owner.Kind == cluster.KindStatefulSet, operated != nil && outlives(pod, operated):
		return serving
	case operated == nil && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && !strings.HasSuffix(top.Kind.Name(), "Job"):
		return serving // A job stops such pods once its others are done.
	case fault != nil || pod.Node == "":
		return doubtful
	}
	return finite
}

// outlives reports whether a pod of an operator's workload runs on until somebody stops it.
func outlives(pod *cluster.Pod, o *custom.Object) bool {
	d := o.Description()
	stopped, _ := custom.Get[bool](o, d.StopsPods)
	restarts := pod.Spec.RestartPolicy != corev1.RestartPolicyNever && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
	return d.Serves || restarts && !o.MakesVolcanoJobs() && !stopped && (o.Ended() || d.StopsPods != "")
}

// A Stall says why a job will never give back what it holds.
type Stall string

// The stalls.
const (
	// BelowMinimum is a gang with pods on nodes, but fewer than it needs to do its work.
	BelowMinimum Stall = "BelowMinimum"
	// DriverAlone is a job whose driver runs, and whose executors all wait.
	DriverAlone Stall = "DriverAlone"
	// NeverStarts is a job with no pod on a node. It holds a reservation, a quota or a share.
	NeverStarts Stall = "NeverStarts"
	// LeftOver is a job that has ended, and whose PodGroup still reserves.
	LeftOver Stall = "LeftOver"
)

// stallOf returns what keeps a gang from ending until more of its pods are placed, if anything.
// The pods include those that it is owed.
func stallOf(group *vcscheduling.PodGroup, pods []*cluster.Pod, drivers map[cluster.Key]bool) Stall {
	counted, byRole, placed, leaders, waiting := int32(0), map[string]int32{}, 0, 0, false
	for _, pod := range pods {
		if pod.Placed() && drivers[cluster.KeyOf(pod)] {
			return DriverAlone
		}
		if pod.Placed() || pod.Status.Phase == corev1.PodSucceeded {
			counted++
			byRole[pod.Role()]++
			leaders += lists.OneIf(isLeader(pod))
		}
		placed, waiting = placed+lists.OneIf(pod.Placed()), waiting || pod.Waiting() && !isLeader(pod)
	}
	short := counted < group.Spec.MinMember
	for role, minimum := range group.Spec.MinTaskMember {
		short = short || byRole[role] < minimum && slices.ContainsFunc(pods, func(p *cluster.Pod) bool { return p.Waiting() && p.Role() == role })
	}
	switch {
	case placed == 0 && len(pods) > 0 && !slices.ContainsFunc(pods, (*cluster.Pod).Active):
		return LeftOver
	case placed == 0:
		return NeverStarts
	case short && slices.ContainsFunc(pods, (*cluster.Pod).Waiting):
		return BelowMinimum
	case waiting && leaders == int(counted):
		return DriverAlone
	}
	return ""
}

// The labels in which Spark, Ray, Kubeflow and Flink give a pod's role, and the roles that only hand out work.
var (
	roleLabels  = []string{"spark-role", "ray.io/node-type", "training.kubeflow.org/replica-type", "training.kubeflow.org/job-role", "component"}
	leaderRoles = []string{"driver", "head", "headgroup", "launcher", "jobmanager"}
)

func isLeader(pod *cluster.Pod) bool {
	leads := func(role string) bool {
		return slices.Contains(leaderRoles, strings.ToLower(role[strings.LastIndex(role, "-")+1:]))
	}
	return leads(pod.Role()) || slices.ContainsFunc(roleLabels, func(key string) bool { return leads(pod.Labels[key]) })
}

// idleDrivers returns the pods that have made others, of which none has got a node.
func idleDrivers(c *cluster.Cluster) map[cluster.Key]bool {
	idle := map[cluster.Key]bool{}
	for pod := range c.Pods().All() {
		if owner, _ := cluster.NamedOwner(pod); owner.Kind == cluster.KindPod && pod.Active() {
			others, seen := idle[owner]
			idle[owner] = pod.Waiting() && (others || !seen)
		}
	}
	return idle
}

// findsHalfStarted reports whether some job has pods on nodes, and cannot end without more.
func (in *Inspector) findsHalfStarted() bool {
	drivers := in.drivers()
	for group := range in.cluster.PodGroups().All() {
		pods := append(in.owedTo(group), in.scheduler.JobPods(cluster.NameOf(group))...)
		if len(drivers) == 0 && !slices.ContainsFunc(pods, (*cluster.Pod).Waiting) {
			continue // Most jobs just run.
		}
		if stall := stallOf(group, pods, drivers); stall == BelowMinimum || stall == DriverAlone {
			return true
		}
	}
	return false
}
