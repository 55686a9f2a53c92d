package inspect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// podsExisting counts the job's pods that a controller would not replace.
func (d *diagnosis) podsExisting() int {
	pods := d.answer.Pods
	return pods.Waiting + pods.Starting + pods.Running + pods.Succeeded
}

// podsWanted returns how many pods the job should have, as far as is known.
func (d *diagnosis) podsWanted() int {
	owner := d.in.cluster.Get(d.in.Owners(d.w)[0])
	wanted, _ := replicasOf(owner)
	if job, ok := owner.(*vcbatch.Job); ok {
		for _, task := range job.Spec.Tasks {
			wanted += int(task.Replicas)
		}
		wanted -= d.answer.Pods.Failed
	} else if d.described != nil && !d.w.HasOtherGroups() && !d.described.MakesVolcanoJobs() {
		wanted = d.in.controllers.PlanFor(d.described).PodCount() - d.answer.Pods.Failed
	}
	if d.waits() || len(d.in.owedTo(d.w.PodGroup)) > 0 {
		wanted = max(wanted, d.answer.Pods.Minimum, 1)
	}
	return wanted
}

// checkCreation reports whether the API server refuses the job's pods or its
// PodGroup.
func (d *diagnosis) checkCreation() bool {
	missing := d.podsWanted() - d.podsExisting()
	if missing <= 0 && (d.w.PodGroup != nil || len(d.w.Waiting) == 0) {
		return false
	}
	if missing > 0 {
		if refused, full := d.checkRefusedPods(), d.checkQuotas(); refused || full {
			return true
		}
	}
	if d.w.PodGroup != nil && !d.w.Admitted() && d.in.VolcanoJobOf(d.w) != nil {
		return false
	}
	for _, event := range d.in.EventsAbout(d.in.Owners(d.w)...) {
		if c, refused := d.refusalIn(event); refused {
			d.add(c)
			return true
		}
	}
	return false
}

func isCreationFailure(e *corev1.Event) bool {
	return strings.Contains(e.Reason, "FailedCreate") || strings.Contains(e.Reason, "FailedToCreate") ||
		slices.Contains([]vcbatch.JobEvent{vcbatch.PodGroupError, vcbatch.PluginError, vcbatch.PVCError}, vcbatch.JobEvent(e.Reason)) ||
		strings.Contains(e.Message, "admission webhook") || strings.Contains(e.Message, "is forbidden")
}

func isAboutGroup(e *corev1.Event) bool {
	return strings.Contains(strings.ToLower(e.Reason+" "+messageOf(e)), "podgroup") && !strings.Contains(messageOf(e), `pods "`)
}

// refusalIn returns the cause that an owner's event shows, unless the objects
// show it to be past.
func (d *diagnosis) refusalIn(event *corev1.Event) (c Cause, current bool) {
	message, owner := messageOf(event), workload.SubjectOf(event)
	if !isCreationFailure(event) || strings.Contains(message, "already exists") || isAboutGroup(event) && d.w.PodGroup != nil {
		return Cause{}, false
	}
	c = d.reportedIn(event)
	if exceeded, isExceeded := admission.ExceededIn(message); isExceeded {
		key, limits := quotaKey(owner.Namespace, exceeded.Quota), c.Limits
		if quota := d.in.cluster.ResourceQuotas().Get(key.Namespace, key.Name); quota != nil {
			used, hard := quotaAmounts(quota)
			limits = failedSums(cluster.ResourcesOf(exceeded.Requested), used, hard)
		} else if !slices.Contains(d.in.session.Origin.Unread, cluster.KindResourceQuota) {
			limits = nil
		}
		if len(limits) == 0 {
			return Cause{}, false
		}
		c = d.quotaRefusal(key, limits)
		c.report = event
	}
	if d.w.PodGroup == nil {
		c.Stage = StagePodGroup
	}
	return c, len(c.Refused) == 0 || !d.isPast(c.Refused[0].Refusals[0])
}

// reportedIn returns the cause that an event shows, with the figures of that time.
func (d *diagnosis) reportedIn(event *corev1.Event) Cause {
	c, message, owner := newCause(AdmissionRefused), messageOf(event), workload.SubjectOf(event)
	reported := admission.Reported(owner.Namespace, message)
	switch exceeded, isExceeded := admission.ExceededIn(message); {
	case isExceeded:
		c = d.quotaRefusal(quotaKey(owner.Namespace, exceeded.Quota), nil)
		c.Limits = failedSums(cluster.ResourcesOf(exceeded.Requested), cluster.ResourcesOf(exceeded.Used), cluster.ResourcesOf(exceeded.Limited))
	case reported.By.Name != "":
		c = d.refusedBy(reported.By)
	case event.Reason == string(vcbatch.PVCError):
		c = newCauseAt(Volume, StagePods)
	}
	if c.Code != NamespaceQuota {
		c.Objects = append(c.Objects, d.in.Ref(owner))
	}
	if reported.Rule != "" {
		c.Refused = []RefusedPod{{Refusals: []admission.PodRefusal{reported}}}
	}
	c.report = event
	return c
}

// sayRefused words the API server's refusal to create pods or a PodGroup.
func sayRefused(d *diagnosis, c *Cause, w *wording) {
	switch {
	case len(c.Limits) > 0:
		sayQuotaFull(d, c, w)
	case c.report != nil:
		sayReported(d, c, w)
	default:
		sayRefusedPods(d, c, w)
	}
}

func sayReported(d *diagnosis, c *Cause, w *wording) {
	switch _, quota := cluster.SplitName(c.Subject); {
	case len(c.Refused) > 0:
		w.say("the API server refuses its pods: %s", c.Refused[0].Refusals[0].String())
		d.sayOtherClasses(c, w)
	case c.Code == NamespaceQuota:
		w.say("ResourceQuota %s refuses its pods", quota)
	case c.Code == Volume:
		w.say("a volume claim that the Job lists is missing or cannot be created")
	case isAboutGroup(c.report):
		w.say("the API server refuses to create its PodGroup")
	case c.report.Reason == string(vcbatch.PluginError):
		w.say("one of the Job's plugins fails, so its controller goes no further")
	default:
		w.say("the API server refuses to create its pods")
	}
	message := w.quoting(d.in.quoteRefusal(messageOf(c.report)))
	w.sayNamed("%s reports %s: %s", kindAndName(workload.SubjectOf(c.report)), c.report.Reason, message)
	if strings.Contains(message, "***") {
		w.say("*** may quote a secret; kubectl describe shows the event whole")
	}
}
