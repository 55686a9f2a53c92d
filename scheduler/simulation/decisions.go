package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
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
	for _, eviction := range result.Evictions {
		c.evict(eviction.Pod)
	}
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
	if c.paused {
		return
	}
	key, owned := cluster.NamedOwner(pod)
	owner := c.Get(key)
	if job, ok := owner.(*vcbatch.Job); ok {
		c.applyPolicy(job, pod)
	}
	if owned && (owner == nil || !Modelled(key.Kind)) {
		again := &cluster.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
		again.ResourceVersion, again.CreationTimestamp = simulatedVersion, metav1.NewTime(c.input.Now)
		c.create(again)
	}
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

// applyPolicy restarts or ends a whole job whose policy says to when a pod is evicted.
func (c *pass) applyPolicy(job *vcbatch.Job, pod *cluster.Pod) {
	phases := map[vcbus.Action]vcbatch.JobPhase{
		vcbus.RestartJobAction: vcbatch.Restarting, vcbus.AbortJobAction: vcbatch.Aborted,
		vcbus.TerminateJobAction: vcbatch.Terminated, vcbus.CompleteJobAction: vcbatch.Completed,
	}
	phase, ends := phases[actionOnEviction(job, pod.Role())]
	if !ends {
		return
	}
	for _, o := range OwnershipIn(c.Base).Dependents(cluster.KeyOf(job)) {
		if key := cluster.KeyOf(o); key.Kind != cluster.KindClaim {
			c.remove(key)
		}
	}
	ended := *job
	ended.Status.State.Phase = phase
	c.put(&ended)
}

// actionOnEviction asks the task's policies, then the job's. A policy with a
// timeout gives the pod time to come back, which a simulation grants.
func actionOnEviction(job *vcbatch.Job, role string) vcbus.Action {
	var policies []vcbatch.LifecyclePolicy
	for i := range job.Spec.Tasks {
		if cluster.TaskName(job, i) == role {
			policies = job.Spec.Tasks[i].Policies
		}
	}
	for _, policy := range slices.Concat(policies, job.Spec.Policies) {
		events := append([]vcbus.Event{policy.Event}, policy.Events...)
		if policy.Timeout == nil && (slices.Contains(events, vcbus.PodEvictedEvent) || slices.Contains(events, vcbus.AnyEvent)) {
			return policy.Action
		}
	}
	return ""
}
