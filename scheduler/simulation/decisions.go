package simulation

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

// finishTransitions ends the binds and deletions that the input caught under way.
func (c *pass) finishTransitions() {
	for _, key := range c.transitions {
		if pod, ok := c.Get(key).(*cluster.Pod); ok && pod.DeletionTimestamp != nil {
			c.remove(key)
		} else if ok {
			c.run(pod, pod.Node)
		}
	}
	c.transitions = nil
}

func (c *pass) carryOut(result *scheduler.Result) {
	for _, bind := range result.Binds {
		if len(bind.Pod.Spec.SchedulingGates) > 0 {
			continue // The API server refuses it to a release that knows no gates.
		}
		for _, volume := range bind.Volumes {
			c.settleClaim(bind, volume)
		}
		c.run(bind.Pod, bind.Node)
	}
	occupied := map[string]bool{}
	for i := range result.Jobs {
		c.writeStatus(&result.Jobs[i])
		occupied[result.Jobs[i].Queue] = true
	}
	var victims []*cluster.Pod
	for _, eviction := range result.Evictions {
		c.evict(eviction.Pod)
		victims = append(victims, eviction.Pod)
	}
	c.applyPolicies(victims)
	for queue := range c.Base.Queues().All() {
		if queue.Status.State == vcscheduling.QueueStateClosing && !occupied[queue.Name] {
			closed := *queue
			closed.Status.State = vcscheduling.QueueStateClosed
			c.put(&closed)
		}
	}
}

func (c *pass) run(pod *cluster.Pod, node string) {
	running := *pod
	running.Node, running.Binding, running.Status = node, false, corev1.PodStatus{Phase: corev1.PodRunning}
	now := metav1.NewTime(c.input.Now)
	running.Status.StartTime = &now
	running.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	c.put(&running)
}

func (c *pass) writeStatus(job *scheduler.JobOutcome) {
	if job.Phase != job.PodGroup.Status.Phase {
		c.put(cluster.InPhase(job.PodGroup, job.Phase))
	}
	for _, waiting := range job.Waiting {
		if waiting.Nominate && waiting.Pod.Status.NominatedNodeName != waiting.Node {
			nominated := *waiting.Pod
			nominated.Status.NominatedNodeName = waiting.Node
			c.put(&nominated)
		}
	}
}

// evict removes pod. The next pass lets a modelled owner replace it; any
// other owner is taken to make the same pod again.
func (c *pass) evict(pod *cluster.Pod) {
	if !c.hasPod(pod.Namespace, pod.Name) {
		return
	}
	c.remove(cluster.KeyOf(pod))
	c.spendBudgets(pod)
	c.markPlaced(pod)
	key, owned := cluster.NamedOwner(pod)
	if owned && (c.Get(key) == nil || !Modelled(c.Base, key)) {
		again := &cluster.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
		again.ResourceVersion, again.CreationTimestamp = simulatedVersion, metav1.NewTime(c.input.Now)
		c.create(again)
	}
}

// markPlaced leaves on a victim's PodGroup the condition that Volcano last wrote while it ran. Its next wait counts from then.
func (c *pass) markPlaced(pod *cluster.Pod) {
	group, ok := c.Get(cluster.KindPodGroup.Named(pod.Job())).(*vcscheduling.PodGroup)
	if !ok {
		return
	}
	marked := *group
	marked.Status.Conditions = []vcscheduling.PodGroupCondition{
		{Type: vcscheduling.PodGroupScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(c.input.Now)},
	}
	c.put(&marked)
}

func (c *pass) spendBudgets(pod *cluster.Pod) {
	for budget := range c.Base.DisruptionBudgets().In(pod.Namespace).All() {
		budget = lookup[*policyv1.PodDisruptionBudget](c, cluster.KindDisruptionBudget, budget.Namespace, budget.Name)
		if budget.Status.DisruptionsAllowed > 0 && selectorOf(budget.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			spent := *budget
			spent.Status.DisruptionsAllowed--
			c.put(&spent)
		}
	}
}
