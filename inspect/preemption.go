package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// The scheduler's actions.
const (
	enqueue  = "enqueue"
	allocate = "allocate"
	backfill = "backfill"
	preempt  = "preempt"
	reclaim  = "reclaim"
)

// checkEviction finds why no room is made for a job that others keep out.
func (d *diagnosis) checkEviction() {
	lacking, contended := d.contended()
	if !contended || d.finding == nil {
		return
	}
	for _, action := range []string{preempt, reclaim} {
		if !d.in.scheduler.Profile().CanRun(action) {
			continue
		}
		c := Cause{Stage: StageEviction, rank: rankEviction, Event: NoEvent, Subject: action}
		enabled := d.in.scheduler.Config().HasAction(action)
		if enabled && d.admitted() {
			d.checkAttempts(c)
			continue
		}
		claim, objects := d.claimBy(action, lacking)
		if claim == "" {
			continue
		}
		c.Objects = objects
		if enabled {
			c.Code, c.Rule, c.Event = EvictionBlocked, trace.CodeNotAdmitted, d.recorded.skip(trace.CodeNotAdmitted)
			c.Headline = fmt.Sprintf("%s, but only admitted jobs may %s", claim, action)
			c.Facts = []string{"enqueue does not count on evictions, so the job stays out whatever its priority"}
		} else {
			c.Code = EvictionDisabled
			c.Headline = fmt.Sprintf("%s, but %s is not among the scheduler's actions", claim, action)
			c.Facts = []string{d.actionsFact()}
		}
		d.add(c)
	}
}

// contended returns the resources that the job lacks, and whether other jobs'
// pods are what keeps it out.
func (d *diagnosis) contended() (lacking []corev1.ResourceName, contended bool) {
	for _, c := range d.answer.Causes {
		switch {
		case c.permanent || c.is(unevictable) && !c.aside && !c.Next || c.Code == ActionDisabled:
			return nil, false
		case c.is(shortage):
			lacking, contended = append(lacking, corev1.ResourceName(c.Subject)), contended || c.Waiting != NoHelp
		case c.is(neighbour):
			contended = contended || c.Waiting == Helps
		case c.is(sharedLimit):
			for _, l := range c.Limits {
				if slices.ContainsFunc(l.Holders, func(h Holder) bool { return h.Held > 0 && !d.isSelf(h) }) {
					lacking, contended = append(lacking, l.Resource), true
				}
			}
		}
	}
	return lacking, contended
}

// claimBy says what entitles the job to evict by an action, and from whom.
func (d *diagnosis) claimBy(action string, lacking []corev1.ResourceName) (string, []Object) {
	if action == reclaim {
		return d.claimOnBorrowers(lacking)
	}
	priority := d.in.scheduler.JobPriority(d.w.Group)
	lower := d.outranked(priority, lacking)
	if len(lower) == 0 {
		return "", nil
	}
	objects := lists.Map(lower, func(job runningJob) Object { return d.in.Ref(groupKey(job.name)) })
	return fmt.Sprintf("it outranks %s (priority %d against %d)", text.List(lists.Map(objects, ownerName), maxNames), priority, lower[0].priority), objects
}

// A runningJob is a job with pods on nodes.
type runningJob struct {
	name     string
	priority int32
}

// runningJobs returns each queue's running jobs, the lowest priority first.
func (in *Inspector) runningJobs() map[string][]runningJob {
	byQueue := map[string][]runningJob{}
	for group := range in.cluster.PodGroups().All() {
		name := cluster.NameOf(group)
		if slices.ContainsFunc(in.scheduler.JobPods(name), isPlaced) {
			queue := in.session.Input.Setup.QueueOr(group.Spec.Queue)
			byQueue[queue] = append(byQueue[queue], runningJob{name, in.scheduler.JobPriority(name)})
		}
	}
	for _, jobs := range byQueue {
		slices.SortStableFunc(jobs, func(a, b runningJob) int { return cmp.Compare(a.priority, b.priority) })
	}
	return byQueue
}

// outranked returns a few running jobs of the queue that have a lower priority
// and hold something that is lacking.
func (d *diagnosis) outranked(priority int32, lacking []corev1.ResourceName) []runningJob {
	var lower []runningJob
	for _, job := range d.in.running()[d.answer.Queue] {
		if job.priority >= priority || len(lower) == maxNames {
			break
		}
		holds := func(pod *cluster.Pod) bool {
			return isPlaced(pod) && slices.ContainsFunc(lacking, func(r corev1.ResourceName) bool {
				_, requested := pod.Requests()[r]
				return requested || r == corev1.ResourcePods
			})
		}
		if len(lacking) == 0 || slices.ContainsFunc(d.in.scheduler.JobPods(job.name), holds) {
			lower = append(lower, job)
		}
	}
	return lower
}

func (d *diagnosis) claimOnBorrowers(lacking []corev1.ResourceName) (string, []Object) {
	outline := d.probed.outline()
	own := outline.opened[d.answer.Queue]
	for _, resource := range lacking {
		if own == nil || own.Allocated.Of(resource)+d.smallestRequest(resource) > own.Deserved.Of(resource)+tolerance {
			continue
		}
		for _, queue := range outline.queues {
			state := outline.opened[queue]
			held, deserved := state.Allocated.Of(resource), state.Deserved.Of(resource)
			if queue != d.answer.Queue && held > deserved+tolerance && len(d.in.running()[queue]) > 0 {
				return fmt.Sprintf("its queue is below its share, while queue %s holds %s and deserves %s", queue,
					quantity(resource, held), text.Amount(resource, deserved)), []Object{queueRef(queue)}
			}
		}
	}
	return "", nil
}

// smallestRequest returns the least of a resource that would let a pod of the job start.
func (d *diagnosis) smallestRequest(resource corev1.ResourceName) float64 {
	for _, blocked := range lists.First(d.finding.Blocked, 1) {
		return blocked.Request.Of(resource)
	}
	return d.minResources().Of(resource)
}
