package inspect

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// checkActionOrder reports whether an action that evicts gets to the job's pods before allocate,
// and promises them room that is free already. Unless something else changes, every session does the same.
func (d *diagnosis) checkActionOrder() bool {
	if len(d.outcome.Promised) == 0 || len(d.leavingPods()) > 0 {
		return false
	}
	for _, action := range d.in.scheduler.Config().Before(allocate) {
		pipelines := func(i int) bool { return d.outcome.Session.Events[i].Kind == trace.KindPipeline }
		if slices.ContainsFunc(d.probed.outline().Within(action, d.outcome.Events), pipelines) {
			c := newCause(ActionOrder)
			c.Subject, c.Event = action, d.recorded.LastOf(trace.KindPipeline)
			// Reclaim passes over a node with no other queue's pod, and neither action tries a gang that has its minimum.
			if action == reclaim || len(d.outcome.Bound) > 0 {
				c.Waiting = MayHelp
			}
			if action == reclaim || slices.ContainsFunc(d.waiting, d.probed.scheduler.Backfills) {
				c.MoreNodes = MayHelp // The shares change with the cluster, and its queue may then reclaim no more.
			}
			d.add(c)
			return true
		}
	}
	return false
}

func sayActionOrder(d *diagnosis, c *Cause, w *wording) {
	promised := d.outcome.Promised
	pods := text.Agree(len(promised), "its pod", text.Count(len(promised), "pod")+" of it")
	w.sayNamed("%s comes before allocate, and pipelines %s anew in each session, so allocate never binds %s",
		c.Subject, pods, text.Agree(len(promised), "it", "them"))
	w.say("the room that it is promised on %s is free already, and nothing there is terminating", nameList(nodesOf(promised)))
	w.say("the order of the actions is %s", text.List(d.in.scheduler.Config().Actions, 0))
	if c.Subject == reclaim && len(d.outcome.Bound) == 0 {
		w.say("this lasts while other queues have pods there that it may reclaim")
	}
}

// admittedLate reports whether the session admits the job only after the actions that would place it.
func (d *diagnosis) admittedLate() bool {
	return d.recorded.Admitted && len(d.in.placersBeforeEnqueue()) > 0
}

func (in *Inspector) placersBeforeEnqueue() []string {
	return lists.Filter(in.scheduler.Config().Before(enqueue), func(action string) bool { return action == allocate || action == backfill })
}

// lateAdmissions returns the PodGroups that the session admits as the next one finds them.
func (in *Inspector) lateAdmissions() (groups []cluster.Object) {
	for i := range in.session.Events {
		e := &in.session.Events[i]
		if group := in.cluster.PodGroups().Named(e.Job); e.Kind == trace.KindAdmit && group != nil {
			admitted := *group
			admitted.Status.Phase = vcscheduling.PodGroupInqueue
			groups = append(groups, &admitted)
		}
	}
	return groups
}

func (d *diagnosis) noteLateAdmission() {
	if d.admittedLate() {
		d.note("The action enqueue comes after %s, which costs every job one session. This is about the session after the one that admits it.",
			text.List(d.in.placersBeforeEnqueue(), 0))
	}
}

// checkActions finds pods that no configured action places.
func (d *diagnosis) checkActions() {
	for _, action := range []string{allocate, backfill} {
		if d.in.scheduler.Config().HasAction(action) {
			continue
		}
		pods := lists.Filter(d.waiting, func(pod *cluster.Pod) bool { return d.probed.scheduler.Backfills(pod) == (action == backfill) })
		if len(pods) == 0 {
			continue
		}
		c := newCause(ActionDisabled)
		c.Subject, c.pods = action, pods
		// Such pods count towards the gang while they wait.
		c.aside = len(pods)+len(d.outcome.Bound) < len(d.waiting)
		if action == backfill {
			c.Objects = d.in.podRefs(pods)
		}
		d.add(c)
	}
}

func sayActionDisabled(d *diagnosis, c *Cause, w *wording) {
	if c.Subject == backfill {
		w.say("%s %s nothing, and backfill, which places such pods, is not among the scheduler's actions",
			podsPhrase(c.pods), text.Agree(len(c.pods), "requests", "request"))
	} else {
		w.sayNamed("allocate is not among the scheduler's actions, so no pod that requests anything is placed")
	}
	w.say("%s", d.actionsFact())
}

func (d *diagnosis) actionsFact() string {
	return "the configuration lists only " + text.List(d.in.scheduler.Config().Actions, 0)
}
