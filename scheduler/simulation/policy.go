package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Reaction is what a Volcano Job's lifecycle policy does when pods of it are evicted, or stay pending.
type Reaction struct {
	Job    cluster.Key
	Action vcbus.Action
	// After, unless 0, is the time that the pods have to run before it acts.
	After time.Duration
	// Stopped holds the job's other pods that it deletes.
	Stopped []*cluster.Pod
	// Phase is where it leaves the job: Restarting, or ended. The restart that
	// reaches maxRetry ends it as Failed.
	Phase vcbatch.JobPhase
}

// Ends reports whether the job does not run again by itself.
func (r Reaction) Ends() bool { return r.Phase != vcbatch.Restarting }

var phaseAfter = map[vcbus.Action]vcbatch.JobPhase{
	vcbus.RestartJobAction: vcbatch.Restarting, vcbus.RestartTaskAction: vcbatch.Restarting,
	vcbus.RestartPartitionAction: vcbatch.Restarting, vcbus.RestartPodAction: vcbatch.Restarting,
	vcbus.AbortJobAction: vcbatch.Aborted, vcbus.TerminateJobAction: vcbatch.Terminated, vcbus.CompleteJobAction: vcbatch.Completed,
}

// Reactions returns one for each Job that has a policy for the eviction of its pods among victims.
func Reactions(c *cluster.Cluster, victims []*cluster.Pod) (all []Reaction) {
	var jobs []*vcbatch.Job
	victimsOf := map[*vcbatch.Job][]*cluster.Pod{}
	for _, pod := range victims {
		owner, _ := cluster.NamedOwner(pod)
		if job, ok := c.Get(owner).(*vcbatch.Job); ok && UnderWay(job) && evictionPolicy(job, pod) != nil {
			if victimsOf[job] == nil {
				jobs = append(jobs, job)
			}
			victimsOf[job] = append(victimsOf[job], pod)
		}
	}
	ownership, evicted := OwnershipIn(c), map[cluster.Key]bool{}
	for _, pod := range victims {
		evicted[cluster.KeyOf(pod)] = true
	}
	for _, job := range jobs {
		r, reaches := react(job, victimsOf[job])
		for _, o := range ownership.Owned(r.Job) {
			if pod, ok := o.(*cluster.Pod); ok && !evicted[cluster.KeyOf(pod)] && reaches(pod) {
				r.Stopped = append(r.Stopped, pod)
			}
		}
		all = append(all, r)
	}
	return all
}

// react follows Volcano's pkg/controllers/job/state. If the victims' tasks have different
// policies, one that acts at once goes before one that waits, and then the widest.
func react(job *vcbatch.Job, victims []*cluster.Pod) (r Reaction, reaches func(*cluster.Pod) bool) {
	narrowest := []vcbus.Action{vcbus.RestartPodAction, vcbus.RestartPartitionAction, vcbus.RestartTaskAction, vcbus.RestartJobAction}
	weight := func(victim *cluster.Pod) int {
		policy := evictionPolicy(job, victim)
		width := slices.Index(append(narrowest, policy.Action), policy.Action)
		return width + (len(narrowest)+1)*lists.OneIf(delayOf(policy) == 0)
	}
	r = reactionBy(job, evictionPolicy(job, slices.MaxFunc(victims, func(a, b *cluster.Pod) int { return weight(a) - weight(b) })))
	type part struct {
		task      string
		partition int
	}
	const wholeTask = -1
	parts := map[part]bool{}
	for _, victim := range victims {
		switch own := evictionPolicy(job, victim); {
		case delayOf(own) > 0 && r.After == 0:
		case own.Action == vcbus.RestartTaskAction:
			parts[part{victim.Role(), wholeTask}] = true
		case own.Action == vcbus.RestartPartitionAction:
			if partition, has := partitionOf(job, victim); has {
				parts[part{victim.Role(), partition}] = true
			}
		}
	}
	return r, func(pod *cluster.Pod) bool {
		if r.Ends() {
			return !pod.Finished()
		}
		partition, has := partitionOf(job, pod)
		return r.Action == vcbus.RestartJobAction || parts[part{pod.Role(), wholeTask}] || has && parts[part{pod.Role(), partition}]
	}
}

func evictionPolicy(job *vcbatch.Job, pod *cluster.Pod) *vcbatch.LifecyclePolicy {
	return policyFor(job, pod.Role(), vcbus.PodEvictedEvent)
}

// policyFor returns the first policy that matches, of the task and then of the job, if it acts.
func policyFor(job *vcbatch.Job, task string, event vcbus.Event) *vcbatch.LifecyclePolicy {
	policies := job.Spec.Policies
	if i := cluster.TaskIndex(job, task); i >= 0 {
		policies = slices.Concat(job.Spec.Tasks[i].Policies, policies)
	}
	at := slices.IndexFunc(policies, func(policy vcbatch.LifecyclePolicy) bool {
		events := admission.EventsOf(&policy)
		// Volcano's applyPolicies passes over a policy on PodPending that has no timeout.
		return (slices.Contains(events, event) || slices.Contains(events, vcbus.AnyEvent)) &&
			(event != vcbus.PodPendingEvent || policy.Timeout != nil)
	})
	if at < 0 || phaseAfter[policies[at].Action] == "" {
		return nil
	}
	return &policies[at]
}

// OnPending returns what a Job's policy does to it once a pod of a task has been pending for a while.
func OnPending(job *vcbatch.Job, task string) (r Reaction, found bool) {
	policy := policyFor(job, task, vcbus.PodPendingEvent)
	if policy == nil {
		return r, false
	}
	return reactionBy(job, policy), true
}

func reactionBy(job *vcbatch.Job, policy *vcbatch.LifecyclePolicy) Reaction {
	r := Reaction{Job: cluster.KeyOf(job), Action: policy.Action, After: delayOf(policy), Phase: phaseAfter[policy.Action]}
	if r.Phase == vcbatch.Restarting && job.Spec.MaxRetry > 0 && job.Status.RetryCount+1 >= job.Spec.MaxRetry {
		r.Phase = vcbatch.Failed
	}
	return r
}

func delayOf(policy *vcbatch.LifecyclePolicy) time.Duration {
	if policy.Timeout == nil {
		return 0
	}
	return policy.Timeout.Duration
}

func partitionOf(job *vcbatch.Job, pod *cluster.Pod) (partition int, has bool) {
	task := cluster.TaskIndex(job, pod.Role())
	index, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	if task < 0 || err != nil || job.Spec.Tasks[task].PartitionPolicy == nil {
		return 0, false
	}
	return index / int(max(job.Spec.Tasks[task].PartitionPolicy.PartitionSize, 1)), true
}

// applyPolicies carries out the reactions to a session's evictions. A simulation's
// time is too short for those that wait.
func (c *pass) applyPolicies(victims []*cluster.Pod) {
	ownership := OwnershipIn(c.Base)
	for _, r := range Reactions(c.Base, victims) {
		if r.After > 0 {
			continue
		}
		for _, pod := range r.Stopped {
			c.remove(cluster.KeyOf(pod))
		}
		// The PodGroup goes however few pods do, so the job must be admitted again.
		for _, o := range ownership.Owned(r.Job) {
			if key := cluster.KeyOf(o); key.Kind == cluster.KindPodGroup {
				c.remove(key)
			}
		}
		job := *c.Get(r.Job).(*vcbatch.Job)
		job.Status.State.Phase = r.Phase
		job.Status.RetryCount += int32(lists.OneIf(phaseAfter[r.Action] == vcbatch.Restarting))
		c.put(&job)
	}
}
