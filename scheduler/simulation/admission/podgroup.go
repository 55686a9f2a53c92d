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
func (e *Evidence) GroupQueue(c *cluster.Cluster, namespace, asked string) string {
	asked = cmp.Or(asked, cluster.DefaultQueue)
	if queue := NamespaceQueue(c, namespace); asked == cluster.DefaultQueue && queue != "" && e.followsNamespace(namespace) {
		return queue
	}
	return asked
}

// QueueOfPod returns the queue of the PodGroup that Volcano makes for a pod that names none.
func (e *Evidence) QueueOfPod(c *cluster.Cluster, pod *cluster.Pod) string {
	return e.GroupQueue(c, pod.Namespace, pod.Annotations[vcscheduling.QueueNameAnnotationKey])
}

// NamespaceQueue returns the queue that a namespace's annotation asks for in place of the default one.
func NamespaceQueue(c *cluster.Cluster, namespace string) string {
	if o := c.Namespaces().Get("", namespace); o != nil {
		return o.Annotations[vcscheduling.QueueNameAnnotationKey]
	}
	return ""
}

// followsNamespace reports whether some PodGroup shows that the annotation counts.
// The webhook that reads it, /podgroups/mutate, is off in the Helm chart.
func (e *Evidence) followsNamespace(namespace string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, known := e.followed[namespace]; !known {
		e.followed[namespace] = hasRedirectedGroup(e.cluster, namespace)
	}
	return e.followed[namespace]
}

func hasRedirectedGroup(c *cluster.Cluster, namespace string) bool {
	queue := NamespaceQueue(c, namespace)
	redirected := func(name string) bool {
		group := c.PodGroups().Get(namespace, name)
		return group != nil && queue != "" && group.Spec.Queue == queue
	}
	for job := range c.VolcanoJobs().In(namespace).All() {
		if job.Spec.Queue == cluster.DefaultQueue && redirected(job.Name+"-"+string(job.UID)) {
			return true
		}
	}
	for pod := range c.Pods().In(namespace).All() {
		automatic := strings.HasPrefix(pod.Group(), vcbatch.PodgroupNamePrefix)
		if automatic && pod.Annotations[vcscheduling.QueueNameAnnotationKey] == "" && redirected(pod.Group()) {
			return true
		}
	}
	return false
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
