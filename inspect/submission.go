package inspect

import (
	"cmp"
	"slices"
	"unicode"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// VolcanoJobOf returns the Volcano Job that makes a workload's PodGroup and pods, or nil.
func (in *Inspector) VolcanoJobOf(w *workload.Workload) *vcbatch.Job {
	job, _ := in.cluster.Get(w.Owner).(*vcbatch.Job)
	return cmp.Or(w.Job, job)
}

// checkSubmission reports whether Volcano's webhook would refuse a Job, or its
// controller cannot get as far as the PodGroup.
func (d *diagnosis) checkSubmission() bool {
	job := d.in.VolcanoJobOf(d.w)
	if job == nil {
		return d.checkPlan() || d.checkGroupRefused()
	}
	h := d.in.controllers.HoldupOf(job)
	if d.in.IsUnread(cluster.KindClaim) && !cluster.Unsubmitted(job) {
		h.Claims = nil // Its events tell.
	}
	d.addRefusals(job, h.Refusals)
	if h.Quota != nil {
		used, hard := quotaAmounts(h.Quota)
		c := newCauseAt(NamespaceQuota, StagePods)
		c.Stage, c.Subject, c.Objects = StagePodGroup, cluster.NameOf(h.Quota), []Object{ObjectFor(cluster.KeyOf(h.Quota))}
		c.Limits, c.def.words = failedSums(cluster.ResourcesOf(h.Wanted), used, hard), sayObjectsOverQuota
		if !slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Wanted > l.Bound }) {
			c.Waiting = MayHelp
		}
		d.add(c)
	}
	d.addMissingClaims(job, h.Claims)
	return !h.None()
}

// checkGroupRefused reports whether the webhook refuses the PodGroup that an operator, or
// Volcano, would make for the job's pods. Most only log that.
func (d *diagnosis) checkGroupRefused() bool {
	if d.queueUnread() {
		return false
	}
	refusals := admission.GroupRefusals(d.in.cluster, d.answer.Queue)
	for _, r := range refusals {
		d.addQueueRefusal(r)
	}
	return len(refusals) > 0
}

// checkJobPlugins finds a plugin of a Volcano Job that leaves it without pods.
func (d *diagnosis) checkJobPlugins() {
	job := d.in.VolcanoJobOf(d.w)
	if job == nil {
		return
	}
	if faults := admission.PluginFaults(job, d.w.Pods); len(faults) > 0 {
		c := newCause(AdmissionRefused)
		c.Subject, c.Next = "plugins", d.w.PodGroup != nil && !d.admitted()
		c.Objects, c.Refusals, c.def.words = []Object{d.in.Ref(cluster.KeyOf(job))}, faults, sayPluginFaults
		d.add(c)
	}
}

func (d *diagnosis) addRefusals(job cluster.Object, refusals []*admission.Refusal) {
	own := newCause(AdmissionRefused)
	own.Stage, own.Objects, own.def.words = StagePodGroup, []Object{d.in.Ref(cluster.KeyOf(job))}, sayJobRefused
	for _, r := range refusals {
		switch {
		case !isAboutQueue(r):
			own.Refusals = append(own.Refusals, r)
		case r.Rule == admission.QueueMissing && d.in.IsUnread(cluster.KindQueue):
			d.answer.State = Unknown
		default:
			d.addQueueRefusal(r)
		}
	}
	if len(own.Refusals) > 0 {
		d.answer.State = "" // It is refused whatever the queue.
		d.add(own)
	}
}

func (d *diagnosis) addQueueRefusal(r *admission.Refusal) {
	rule := trace.CodeQueueNotOpen
	if r.Rule == admission.QueueMissing {
		rule = trace.CodeQueueMissing
	}
	c := causeBy(trace.Verdict{Code: rule, Subject: r.Subject}, StageQueue)
	c.Objects, c.Refusals, c.def.words = []Object{queueRef(r.Subject)}, []*admission.Refusal{r}, sayQueueRefuses
	d.add(c)
}

func (d *diagnosis) addMissingClaims(job *vcbatch.Job, claims []string) {
	if len(claims) == 0 {
		return
	}
	if d.in.IsUnread(cluster.KindClaim) {
		d.gaps = append(d.gaps, claimsUnread)
		if len(d.answer.Causes) == 0 {
			d.answer.State, d.answer.Verdict = Unknown, "it gets a PodGroup only if the claims that it names exist"
		}
		return
	}
	c := newCauseAt(Volume, StagePods)
	c.Stage, c.Rule, c.def.words = StagePodGroup, trace.CodeClaimMissing, sayClaimsMissing
	for _, name := range claims {
		c.Objects = append(c.Objects, ObjectFor(cluster.Key{Kind: cluster.KindClaim, Namespace: job.Namespace, Name: name}))
	}
	c.Subject = c.Objects[0].String()
	d.add(c)
}

func sayJobRefused(d *diagnosis, c *Cause, w *wording) {
	w.say("%s: %s", d.refuser(), c.Refusals[0].Reason)
	sayFields(c, w)
}

func sayPluginFaults(_ *diagnosis, c *Cause, w *wording) {
	w.say("Volcano's controller cannot create its pods: %s", c.Refusals[0].Reason)
	sayFields(c, w)
}

// sayFields says where the first refusal is, and gives the others.
func sayFields(c *Cause, w *wording) {
	w.say("the field is %s", c.Refusals[0].Field)
	for _, r := range lists.First(c.Refusals[1:], maxObjects) {
		w.say("also, %s (%s)", r.Reason, r.Field)
	}
}

func sayQueueRefuses(d *diagnosis, c *Cause, w *wording) {
	fault := "does not exist"
	if queue := d.in.cluster.Queues().Get("", c.Subject); queue != nil {
		fault = "is " + cmp.Or(string(queue.Status.State), "not Open")
	}
	switch job := d.in.VolcanoJobOf(d.w); {
	case job != nil && cluster.Unsubmitted(job), job == nil && d.described != nil && d.described.MakesVolcanoJobs():
		w.say("%s: queue %q %s", d.refuser(), c.Subject, fault)
	case job == nil && d.describedQueue() == c.Subject:
		w.say("queue %q %s, so Volcano's webhook refuses the PodGroup that its operator makes", c.Subject, fault)
	default:
		w.say("queue %q %s, so Volcano's controller can make no PodGroup for it", c.Subject, fault)
	}
	if c.Code == QueueMissing {
		var missing wording
		sayQueueMissing(d, c, &missing)
		w.clauses = append(w.clauses, missing.clauses[1:]...)
	}
}

func sayClaimsMissing(d *diagnosis, c *Cause, w *wording) {
	names := lists.Map(c.Objects, func(o Object) string { return o.Name })
	w.say("its spec.volumes names the %s %s, which %s not exist", text.Agree(len(names), "claim", "claims"), text.List(names, maxNames),
		text.Agree(len(names), "does", "do"))
	w.say("Volcano's controller makes neither PodGroup nor pods without %s%s", text.Agree(len(names), "it", "them"),
		text.DidYouMean(names[0], namesIn(d.in.cluster.Claims().In(d.w.Owner.Namespace).All())))
}

func sayObjectsOverQuota(_ *diagnosis, c *Cause, w *wording) {
	_, quota := cluster.SplitName(c.Subject)
	w.say("ResourceQuota %s has no room for the Job and the objects that come before its pods", quota)
	for _, l := range c.Limits {
		w.say("%s", narrate.Limit(l.Limit))
	}
}

// noteNamespaceQueue tells of a namespace's annotation that may put a PodGroup yet to be made in another queue.
func (d *diagnosis) noteNamespaceQueue() {
	if d.w.PodGroup == nil || !simulation.Simulated(d.w.PodGroup) || d.answer.Queue != cluster.DefaultQueue {
		return
	}
	if queue := admission.NamespaceQueue(d.in.cluster, d.w.Owner.Namespace); queue != "" && queue != cluster.DefaultQueue {
		d.note("Its namespace asks for queue %q. That counts only if Volcano's webhook /podgroups/mutate is on: the Helm chart "+
			"leaves it off, and no PodGroup there shows otherwise.", queue)
	}
}

// doubtServiceName is for a Job whose Service only some API servers take. A real PodGroup shows that this one did.
func (d *diagnosis) doubtServiceName() {
	job := d.in.VolcanoJobOf(d.w)
	if job == nil || len(job.Name) == 0 || !unicode.IsDigit(rune(job.Name[0])) || d.w.PodGroup != nil && !simulation.Simulated(d.w.PodGroup) {
		return
	}
	if _, found := job.Spec.Plugins["svc"]; found {
		d.doubt("the svc plugin names a Service after the Job, and that may begin with a digit only if the API server has RelaxedServiceNameValidation")
		d.note("Give the Job a name that begins with a letter.")
	}
}
