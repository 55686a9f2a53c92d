package admission

import (
	"cmp"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// GroupQueue returns the queue of a new PodGroup that asks for one, or for none.
// The default is that of the PodGroup's definition: the scheduler's
// --default-queue never sees an empty one.
func GroupQueue(c *cluster.Cluster, namespace, asked string) string {
	asked = cmp.Or(asked, cluster.DefaultQueue)
	if asked == cluster.DefaultQueue {
		if queue, inForce := NamespaceQueue(c, namespace); inForce {
			return queue
		}
	}
	return asked
}

// QueueOfPod returns the queue of the PodGroup that Volcano makes for a pod that names none.
func QueueOfPod(c *cluster.Cluster, pod *cluster.Pod) string {
	return GroupQueue(c, pod.Namespace, pod.Annotations[vcscheduling.QueueNameAnnotationKey])
}

// NamespaceQueue returns the queue that a namespace's annotation gives in place of
// the default one. The webhook that reads it, /podgroups/mutate, is off in the Helm
// chart, so it is in force only if some PodGroup there shows it.
func NamespaceQueue(c *cluster.Cluster, namespace string) (queue string, inForce bool) {
	if o := c.Namespaces().Get("", namespace); o != nil {
		queue = o.Annotations[vcscheduling.QueueNameAnnotationKey]
	}
	if queue == "" {
		return "", false
	}
	for job := range c.VolcanoJobs().In(namespace).All() {
		group := c.PodGroups().Get(namespace, job.Name+"-"+string(job.UID))
		if job.Spec.Queue == cluster.DefaultQueue && group != nil && group.Spec.Queue == queue {
			return queue, true
		}
	}
	for pod := range c.Pods().In(namespace).All() {
		if pod.Annotations[vcscheduling.QueueNameAnnotationKey] != "" {
			continue
		}
		group := c.PodGroups().Get(namespace, pod.Group())
		if group != nil && group.Spec.Queue == queue && strings.HasPrefix(group.Name, vcbatch.PodgroupNamePrefix) {
			return queue, true
		}
	}
	return queue, false
}

// GroupRefusals returns why no PodGroup can be created in a queue, if none can.
func GroupRefusals(c *cluster.Cluster, queue string) []*Refusal {
	return reviewed(func(r review) { r.openQueue(c, queue) })
}

func (r review) openQueue(c *cluster.Cluster, name string) {
	r = r.in("spec.queue")
	switch queue := c.Queues().Get("", name); {
	case name == "":
	case queue == nil:
		r.refuse(QueueMissing, name, "queue %s does not exist", name)
	case queue.Status.State != vcscheduling.QueueStateOpen:
		r.refuse(QueueNotOpen, name, "queue %s is not Open", name)
	}
}

func (r review) jobQueue(c *cluster.Cluster, name string) {
	r.openQueue(c, name)
	if children := c.ChildQueues(name); name == cluster.RootQueue || name != "" && len(children) > 0 && c.Queues().Get("", name) != nil {
		r.in("spec.queue").refuse(QueueNotLeaf, name, "queue %s is a parent (of %s), and only a leaf takes jobs",
			name, cmp.Or(queueNames(children), "all others"))
	}
}

func queueNames(queues []*vcscheduling.Queue) string {
	const most = 3
	return text.List(lists.Map(queues, (*vcscheduling.Queue).GetName), most)
}

func (r review) groupTiers(spec *vcscheduling.PodGroupSpec) {
	check := func(r review, topology *vcscheduling.NetworkTopologySpec) {
		if topology != nil {
			r.tier(string(topology.Mode), topology.HighestTierAllowed, topology.HighestTierName)
		}
	}
	check(r.in("spec"), spec.NetworkTopology)
	for i, policy := range spec.SubGroupPolicy {
		check(r.at("spec.subGroupPolicy", i), policy.NetworkTopology)
	}
}
