package inspect

import (
	"fmt"
	"strings"
	"time"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// ReactionWords says, in a clause, what a Job's policy does about an eviction.
func ReactionWords(r simulation.Reaction) string {
	if r.After > 0 {
		return policyWords(r) + ", unless the pod runs again within " + text.Age(r.After)
	}
	return policyWords(r)
}

func policyWords(r simulation.Reaction) string {
	var effects []string
	if running := len(lists.Filter(r.Stopped, (*cluster.Pod).Placed)); running > 0 {
		effects = append(effects, "stops "+text.Count(running, "more pod"))
	}
	switch {
	case r.Phase == vcbatch.Failed:
		effects = append(effects, "fails the job, which has reached its maxRetry")
	case r.Ends():
		effects = append(effects, "leaves the job "+string(r.Phase))
	case len(effects) == 0:
		effects = append(effects, "counts towards its maxRetry")
	}
	return fmt.Sprintf("its policy %s %s", r.Action, strings.Join(effects, " and "))
}

// notePendingPolicy warns of the first deadline that a Job's policies set for its waiting pods.
func (d *diagnosis) notePendingPolicy() {
	job := d.in.VolcanoJobOf(d.w)
	if job == nil || d.answer.State != Pending {
		return
	}
	var first simulation.Reaction
	var left time.Duration
	for _, pod := range d.waiting {
		r, found := simulation.OnPending(job, pod.Role())
		remains := r.After
		if !simulation.Simulated(pod) && !pod.CreationTimestamp.IsZero() {
			remains -= d.in.now().Sub(pod.CreationTimestamp.Time)
		}
		if found && (first.Action == "" || remains < left) {
			first, left = r, remains
		}
	}
	if first.Action == "" {
		return
	}
	clock := ""
	if left > 0 && left < first.After {
		clock = "; about " + text.Age(left) + " of that is left"
	}
	d.note("Once a pod has been pending for %s, %s%s.", text.Age(first.After), policyWords(first), clock)
}

// noteEndByPolicy tells of a policy by which waiting would have left a Job as it is.
func (d *diagnosis) noteEndByPolicy(job *vcbatch.Job) {
	for i := range job.Spec.Tasks {
		if r, found := simulation.OnPending(job, cluster.TaskName(job, i)); found && r.Ends() && r.Phase == job.Status.State.Phase {
			d.note("It may have waited too long: once a pod has been pending for %s, %s.", text.Age(r.After), policyWords(r))
			return
		}
	}
}
