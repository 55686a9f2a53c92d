package inspect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// RetryLimit is the end that a cause brings to a Volcano Job: its controller
// terminates a Job that it keeps failing to sync. The figures are Volcano's defaults.
type RetryLimit struct {
	Retries int `json:"retries"`
	// Seconds is how long the retries take.
	Seconds int `json:"seconds"`
	// At is when they end or ended, if that is known.
	At time.Time `json:"at,omitzero"`
	// Reached is set if they have ended the job.
	Reached bool `json:"reached,omitempty"`
}

// Ended reports whether the cause has ended the job.
func (c *Cause) Ended() bool { return c.RetryLimit != nil && c.RetryLimit.Reached }

// IsBeingRetried reports whether the job is on its way to the retry limit.
func (a *JobAnswer) IsBeingRetried() bool {
	return slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.RetryLimit != nil && !c.RetryLimit.Reached && !c.Next })
}

func retryLimitAt(at time.Time) *RetryLimit {
	return &RetryLimit{Retries: simulation.RetryLimit, Seconds: int(simulation.RetryTime.Seconds()), At: at}
}

// failsSync reports whether the controller of the job meets a cause as an error.
func (d *diagnosis) failsSync(c Cause) bool {
	switch c.Code {
	case NamespaceQuota, AdmissionRefused, Volume:
		// A Job that is not created is not retried.
		return (c.Stage == StagePods || c.Stage == StagePodGroup) &&
			!slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Resource == simulation.JobCount })
	case QueueMissing, QueueNotOpen:
		return d.w.PodGroup == nil
	default:
		return false
	}
}

// warnOfRetryLimit adds to the first cause for which Volcano's controller will give a Job up.
func (d *diagnosis) warnOfRetryLimit() {
	causes := d.answer.Causes
	at := slices.IndexFunc(causes, d.failsSync)
	if at < 0 {
		return
	}
	job := d.in.VolcanoJobOf(d.w)
	if job == nil || d.w.PodGroup == nil && cluster.Unsubmitted(job) && len(d.in.controllers.HoldupOf(job).Refusals) > 0 {
		return
	}
	var end time.Time
	if since := failingSince(d.syncFailures(job)); !since.IsZero() && !causes[at].Next {
		end = since.Add(simulation.RetryTime)
	}
	c := &causes[at]
	c.RetryLimit = retryLimitAt(end)
	warning := d.retryWarning(c)
	c.Facts, c.Summary = append(c.Facts, warning), text.Clip(c.Summary, maxSummary-len(warning)-len(" .…"))+" "+warning+"."
	d.answer.Waiting = worse(d.answer.Waiting, MayHelp)
}

// syncFailures returns the events of what the controller could not create for a Job, the latest first.
func (d *diagnosis) syncFailures(job *vcbatch.Job) []*corev1.Event {
	return lists.Filter(d.in.EventsAbout(cluster.KeyOf(job)), isCreationFailure)
}

// failingSince returns when the last run of failures began, if the events say.
func failingSince(failures []*corev1.Event) (since time.Time) {
	for _, e := range failures {
		first := e.FirstTimestamp.Time
		if !first.IsZero() && (since.IsZero() || first.Before(since) && since.Sub(workload.LastSeen(e)) < simulation.RetryTime) {
			since = first
		}
	}
	return since
}

// retryWarning words a limit that is yet to be reached.
func (d *diagnosis) retryWarning(c *Cause) string {
	warning := fmt.Sprintf("Volcano's controller terminates a Job, running pods and all, after %d failed retries, which take %s",
		c.RetryLimit.Retries, text.Age(simulation.RetryTime))
	switch left := c.RetryLimit.At.Sub(d.in.now()); {
	case c.Next:
		return warning + " from when it is admitted"
	case c.RetryLimit.At.IsZero():
		return warning
	case left > 0:
		return warning + "; about " + text.Age(left) + " of that is left"
	case left > -settleTime:
		return warning + "; that time is up"
	}
	return warning + " by default; this one has lasted longer, so --max-requeue-num may be higher"
}

// checkTermination finds the cause for which a Job was terminated at the retry limit.
// The Job's status does not tell that from a command or a policy.
func (d *diagnosis) checkTermination() {
	job := d.in.VolcanoJobOf(d.w)
	if job == nil || d.shared.depth < depthFull {
		return
	}
	d.noteEndByPolicy(job)
	if job.Status.State.Phase != vcbatch.Terminated && job.Status.State.Phase != vcbatch.Terminating {
		return
	}
	ended := job.Status.State.LastTransitionTime.Time
	limitReached, ordered := d.terminationEvents(job)
	failures := d.syncFailures(job)
	// The recorder drops an object's events once they are many, so the last may be missing.
	recent := len(failures) > 0 && (ended.IsZero() || ended.Sub(workload.LastSeen(failures[0])) < simulation.RetryTime+settleTime)
	faults := admission.PluginFaults(job, d.w.Pods)
	if !limitReached && (ordered || !recent && len(faults) == 0) {
		if !ordered && !hasPolicy(job, vcbus.TerminateJobAction) {
			d.note("No event says why. With no policy to do so, it was either a command or Volcano's controller, which terminates a Job "+
				"whose pods are refused for %s, as by a ResourceQuota.", text.Age(simulation.RetryTime))
		}
		return
	}
	c := newCause(AdmissionRefused)
	c.Objects = []Object{d.in.Ref(cluster.KeyOf(job))}
	if recent {
		c = d.reportedIn(failures[0])
	}
	if c.Code == AdmissionRefused {
		c.Refusals = faults
	}
	c.Outlook, c.RetryLimit = hopeless, retryLimitAt(ended)
	c.RetryLimit.Reached = true
	c.def.words = func(d *diagnosis, c *Cause, w *wording) { sayTerminated(d, c, w, limitReached) }
	d.answer.Verdict = ""
	d.add(c)
	d.orderCauses()
	d.listStages()
	d.answer.Outlook = hopeless
}

// terminationEvents reads the controller's reports of what it did to a Job.
func (d *diagnosis) terminationEvents(job *vcbatch.Job) (limitReached, ordered bool) {
	for e := range d.in.cluster.Events().In(job.Namespace).All() {
		if uid := e.InvolvedObject.UID; workload.SubjectOf(e) == cluster.KeyOf(job) && (uid == "" || uid == job.UID) {
			limitReached = limitReached || strings.Contains(e.Message, "retry limit reached")
			ordered = ordered || strings.Contains(e.Message, string(vcbus.TerminateJobAction))
		}
	}
	return limitReached, ordered
}

func hasPolicy(job *vcbatch.Job, action vcbus.Action) bool {
	acts := func(policy vcbatch.LifecyclePolicy) bool { return policy.Action == action }
	return slices.ContainsFunc(job.Spec.Policies, acts) ||
		slices.ContainsFunc(job.Spec.Tasks, func(task vcbatch.TaskSpec) bool { return slices.ContainsFunc(task.Policies, acts) })
}

func sayTerminated(d *diagnosis, c *Cause, w *wording, reported bool) {
	how, why := "terminated it at its retry limit", ""
	if !reported {
		how = "terminated it, by all signs at its retry limit"
	}
	switch _, quota := cluster.SplitName(c.Subject); {
	case len(c.Refusals) > 0:
		why = ", because " + c.Refusals[0].Reason
	case c.report == nil:
	case c.Code == NamespaceQuota:
		why = fmt.Sprintf(", because ResourceQuota %s kept refusing its pods", quota)
	case c.Code == Volume:
		why = ", because a claim that it lists was missing or refused"
	default:
		why = ", because the API server kept refusing what it needs"
	}
	w.say("Volcano's controller %s%s", how, why)
	for _, l := range c.Limits {
		w.say("at the time, %s", narrate.Limit(l.Limit))
	}
	if c.report != nil && len(c.Limits)+len(c.Refusals) == 0 {
		w.say("it reported %s: %s", c.report.Reason, w.quoting(d.in.quoteRefusal(messageOf(c.report))))
	}
	w.say("the limit is %d retries, about %s, by default; a terminated Job runs only if it is submitted anew",
		c.RetryLimit.Retries, text.Age(simulation.RetryTime))
}
