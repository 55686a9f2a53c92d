package inspect

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// heldBack returns the cause for what makes vcdebug-scheduler leave a job waiting.
func heldBack(subject string, words func(*diagnosis, *Cause, *wording)) Cause {
	c := causeBy(trace.Verdict{Code: trace.CodeNotModelled, Subject: subject}, StageModel)
	c.def.rank, c.def.traits, c.def.words, c.Outlook = rankUnseen, untried, words, hopeless
	return c
}

// checkReadable finds a value that had to be left out of the job's own objects
// or its queue.
func (d *diagnosis) checkReadable() {
	for _, key := range []cluster.Key{d.w.Owner, cluster.KindPodGroup.Named(d.w.Group), queueRef(d.answer.Queue).Key()} {
		if o := d.in.cluster.Get(key); o != nil && intake.Fault(o) != "" {
			c := heldBack(intake.Subject(key.Kind.Name(), o), sayMalformed)
			c.Objects, c.malformed = []Object{ObjectFor(key)}, true
			d.add(c)
		}
	}
}

// refuseExcess ends the diagnosis of a job that has an object past a limit of size.
func (d *diagnosis) refuseExcess() {
	a := d.answer
	if a.State != "" {
		return
	}
	own := append(lists.Map(d.in.Owners(d.w), d.in.cluster.Get), d.in.cluster.Get(cluster.KindPodGroup.Named(d.w.Group)))
	for _, pod := range d.w.Waiting {
		own = append(own, pod)
	}
	if d.described != nil {
		// A TrainJob's size may be its runtime's, and then shows only in its JobSet.
		if plan := d.in.controllers.PlanFor(d.described); plan.TooLarge {
			for _, child := range plan.Children {
				own = append(own, d.in.cluster.Get(cluster.KeyOf(child.Object)))
			}
		}
	}
	for _, o := range own {
		if excess := cluster.Excess(o); excess != "" {
			key := cluster.KeyOf(o)
			c := heldBack("the size of "+kindAndName(key), sayExcess)
			c.Objects, c.Outlook, a.State, a.Actor = []Object{ObjectFor(key)}, Outlook{}, Unknown, Undecided
			d.add(c)
			d.orderCauses()
			return
		}
	}
}

func sayExcess(d *diagnosis, c *Cause, w *wording) {
	key := c.Objects[0].Key()
	w.sayNamed("%s %s", kindAndName(key), cluster.Excess(d.in.cluster.Get(key)))
	w.say("nothing of that size is judged or simulated; what it already has counts for other jobs as usual")
}

func sayMalformed(d *diagnosis, c *Cause, w *wording) {
	key := c.Objects[0].Key()
	w.sayNamed("%s has a value that is malformed or out of range (%s)", kindAndName(key), intake.Fault(d.in.cluster.Get(key)))
	w.sayNamed("correct it: vcdebug-scheduler leaves the job waiting, and Volcano's own programs can stall on it")
}

// checkModelled finds the plugins and fields that the session left out.
func (d *diagnosis) checkModelled() {
	if d.asksForeignPod() {
		return
	}
	if at := d.recorded.Skip(trace.CodeNotModelled); at != NoEvent {
		c := heldBack(d.in.session.Events[at].Detail.(*trace.Skip).Subject, sayHeldBack)
		c.Event, d.answer.State, d.answer.Verdict = at, Pending, ""
		d.add(c)
		return
	}
	seen := map[trace.Warning]bool{}
	for _, at := range slices.Concat(d.outcome.Events, d.probed.outline().Warnings) {
		if warning, ok := d.outcome.Session.Events[at].Detail.(*trace.Warning); ok && !seen[*warning] && !d.isMoot(warning) {
			seen[*warning] = true
			d.noteWarning(at, warning)
		}
	}
}

func sayHeldBack(_ *diagnosis, c *Cause, w *wording) {
	w.say("it uses %s, which vcdebug-scheduler does not implement", c.Subject)
	w.say("the job is left waiting rather than placed as if the field were absent")
}

func (d *diagnosis) noteWarning(at int, warning *trace.Warning) {
	origin := d.in.session.Origin
	if warning.Code == trace.CodeMetricsStale && origin.Kind == cluster.FromFiles && !origin.HandWritten {
		d.doubt("the nodes' metrics are older than the rest of the dump")
	}
	if warning.Code == trace.CodeByChance {
		d.doubt(warning.Message)
		return
	}
	if warning.Code != trace.CodeNotModelled || origin.Kind == cluster.FromScheduler {
		d.note("%s", clause{text: d.in.decider() + " warns: " + warning.Message}.sentence())
		return
	}
	d.doubt(warning.Subject + " is not modelled")
	c := causeBy(trace.Verdict{Code: warning.Code, Subject: warning.Subject}, StageModel)
	c.warning, c.def.words = warning, sayLeftOut
	if d.probed == d.in {
		c.Event = at
	}
	d.add(c)
}

func sayLeftOut(_ *diagnosis, c *Cause, w *wording) {
	w.say("%s", c.warning.Message)
	w.say("the re-run leaves it out, so Volcano may decide otherwise")
}

// sayUnknownRule words a refusal by a rule that has no words here.
func sayUnknownRule(_ *diagnosis, c *Cause, w *wording) {
	whom := "it"
	if c.Pod != nil {
		whom = "pod " + c.Pod.Name
	}
	if c.refused > 0 {
		whom += " on " + someOf(c.refusing.Examples, c.refusing.Nodes)
	}
	w.sayNamed("%s refuses %s: %s", cmp.Or(c.Plugin, "a plugin"), whom, narrate.Reason(trace.Reason{Code: c.Rule, Subject: c.Subject}))
}

// isMoot reports whether a warning adds nothing to the answer.
func (d *diagnosis) isMoot(warning *trace.Warning) bool {
	if warning.Code == trace.CodeVictimsUnseen {
		return true // A job that it harms gets a warning of its own.
	}
	if warning.Code == trace.CodeUnreadable {
		return !warning.LeavesOutPart() // Every capture lacks some detail.
	}
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool {
		return (c.Code == QueueTreeInvalid || c.Code == SchedulerNotRunning) && c.Rule == warning.Code
	})
}
