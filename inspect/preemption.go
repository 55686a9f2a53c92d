package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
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
	if lacking, contended := d.contended(); contended && d.finding != nil {
		d.checkOvertaker()
		d.checkClaims(preempt, lacking)
		d.checkClaims(reclaim, lacking)
	}
}

// checkClaims finds the right to evict that a job has and cannot use.
func (d *diagnosis) checkClaims(action string, lacking []corev1.ResourceName) {
	c := newCause(EvictionDisabled)
	switch {
	case !d.in.scheduler.Profile().CanRun(action):
		return
	case !d.in.scheduler.Config().HasAction(action):
	case d.admitted():
		d.checkAttempts(action, lacking)
		return
	default:
		c = newCause(EvictionBlocked)
		c.Rule, c.Event, c.def.words = trace.CodeNotAdmitted, d.recorded.Skip(trace.CodeNotAdmitted), sayUnusedClaim
	}
	claims := d.probed.opening().Claims(votingPoints[action], d.claimant(), lacking)
	// A queue that is over its share only in something else is beside the point.
	at := slices.IndexFunc(claims, func(claim scheduler.Claim) bool { return action == preempt || d.borrowed(claim.Queue, lacking) != "" })
	if at < 0 {
		return
	}
	c.Subject, c.claims, c.lacking = action, lists.First(claims[at:], maxNames), lacking
	first := c.claims[0]
	if action == reclaim {
		c.Objects = []Object{queueRef(first.Queue)}
	} else {
		c.Objects = lists.Map(c.claims, func(claim scheduler.Claim) Object { return d.in.jobRef(claim.Job) })
	}
	if veto := first.Veto; veto.Code != "" {
		c.Spared = []Spared{{Plugin: veto.Plugin, Rule: veto.Code, Pods: 1, Examples: []Object{d.in.Ref(cluster.KeyOf(first.Pod))}}}
		c.Objects = append(c.Objects, d.sparedObjects(c.Spared)...)
	}
	d.add(c)
}

// borrowed returns the first of the resources of which a queue holds more than it deserves, if any.
func (d *diagnosis) borrowed(queue string, resources []corev1.ResourceName) corev1.ResourceName {
	state := cmp.Or(d.probed.outline().Opened[queue], new(trace.QueueState))
	over, _ := lists.Find(resources, func(r corev1.ResourceName) bool { return state.Allocated.Of(r) > state.Deserved.Of(r)+tolerance })
	return over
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

// claimant returns a pod that lacks room or, for a job that has none, one that
// requests its whole minimum.
func (d *diagnosis) claimant() *cluster.Pod {
	switch {
	case len(d.finding.Blocked) > 0:
		return d.finding.Blocked[0].Pods[0]
	case len(d.waiting) > 0:
		return d.waiting[0]
	}
	return d.plainPod(0, ptr.Deref(d.w.PodGroup.Spec.MinResources, nil))
}

func sayUnusedClaim(d *diagnosis, c *Cause, w *wording) {
	if c.Code == EvictionBlocked {
		w.say("%s, but only admitted jobs may %s", claimClause(d, c), c.Subject)
		w.sayNamed("enqueue does not count on evictions, so the job stays out whatever its priority")
	} else {
		w.say("%s, but %s is not among the scheduler's actions", claimClause(d, c), c.Subject)
	}
	for _, spared := range c.Spared {
		w.say("even then, %s would spare %s: %s", cmp.Or(spared.Plugin, c.Subject), spared.Examples[0], sparedBecause(d, spared))
	}
}

// claimClause gives the figures behind the job's right to evict.
func claimClause(d *diagnosis, c *Cause) string {
	if c.Subject == preempt {
		jobs := lists.Map(c.claims, func(claim scheduler.Claim) string { return ownerName(d.in.jobRef(claim.Job)) })
		theirs := slices.Compact(lists.Map(c.claims, func(claim scheduler.Claim) string { return fmt.Sprint(claim.Priority) }))
		return fmt.Sprintf("it outranks %s (priority %d against %s)",
			text.List(jobs, maxNames), d.in.scheduler.JobPriority(d.w.Group), text.List(theirs, 0))
	}
	queue := c.claims[0].Queue
	state, resource := d.probed.outline().Opened[queue], d.borrowed(queue, c.lacking)
	return fmt.Sprintf("its queue is below its share, while queue %s holds %s and deserves %s",
		queue, text.Quantity(resource, state.Allocated.Of(resource)), text.Amount(resource, state.Deserved.Of(resource)))
}
