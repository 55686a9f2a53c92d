package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// The API server's words for a ResourceQuota's refusals.
var (
	exceededQuota = regexp.MustCompile(`exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)`)
	failedQuota   = regexp.MustCompile(`failed quota: ([^:]+): (.*)`)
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
	}
	if d.waits() {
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
	if missing > 0 && (d.checkQuotas() || d.checkAdmission()) {
		return true
	}
	if d.w.PodGroup != nil && !d.w.Admitted() && d.w.Owner.Kind == cluster.KindVolcanoJob {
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
	switch exceeded, failed := exceededQuota.FindStringSubmatch(message), failedQuota.FindStringSubmatch(message); {
	case exceeded != nil:
		name, wanted, used, hard := exceeded[1], parseAmounts(exceeded[2]), parseAmounts(exceeded[3]), parseAmounts(exceeded[4])
		quota := d.in.cluster.ResourceQuotas().Get(owner.Namespace, name)
		if quota != nil {
			used, hard = quotaAmounts(quota)
		}
		c = d.quotaRefusal(quotaKey(owner.Namespace, name), failedSums(wanted, used, hard))
		if len(c.Limits) == 0 || quota == nil && !slices.Contains(d.in.session.Origin.Unread, cluster.KindResourceQuota) {
			return Cause{}, false
		}
	case failed != nil:
		c = d.quotaRefusal(quotaKey(owner.Namespace, failed[1]), nil)
	case event.Reason == string(vcbatch.PVCError):
		c = newCauseAt(Volume, StagePods)
	default:
		c = newCause(AdmissionRefused)
	}
	if c.Objects == nil {
		c.Objects = []Object{d.in.Ref(owner)}
	}
	if d.w.PodGroup == nil {
		c.Stage = StagePodGroup
	}
	c.report = event
	return c, true
}

func quotaKey(namespace, name string) cluster.Key {
	return cluster.Key{Kind: cluster.KindResourceQuota, Namespace: namespace, Name: name}
}

func parseAmounts(list string) cluster.Resources {
	amounts := corev1.ResourceList{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if quantity, err := intake.ParseQuantity(strings.TrimRight(value, "]")); err == nil {
			amounts[corev1.ResourceName(name)] = quantity
		}
	}
	return cluster.ResourcesOf(amounts)
}

func quotaAmounts(quota *corev1.ResourceQuota) (used, hard cluster.Resources) {
	if len(quota.Spec.Hard) == 0 {
		return cluster.ResourcesOf(quota.Status.Used), cluster.ResourcesOf(quota.Status.Hard)
	}
	return cluster.ResourcesOf(quota.Status.Used), cluster.ResourcesOf(quota.Spec.Hard)
}

// failedSums returns the sums of used and wanted that pass a hard limit.
func failedSums(wanted, used, hard cluster.Resources) []Limit {
	var limits []Limit
	for _, want := range wanted {
		bound, bounded := hard.Lookup(want.Name)
		l := trace.Limit{Resource: want.Name, Wanted: want.Value, Held: used.Of(want.Name), Bound: bound, Basis: trace.BasisQuota}
		if bounded && want.Value > 0 && l.Excess() > tolerance {
			limits = append(limits, limitOf(l))
		}
	}
	return limits
}

// quotaRefusal returns the cause for a quota that refuses pods.
func (d *diagnosis) quotaRefusal(quota cluster.Key, limits []Limit) Cause {
	c := causeBy(trace.Verdict{Code: trace.CodeNamespaceQuota, Subject: ObjectFor(quota).String()}, StagePods)
	c.Objects, c.Limits, c.ownUsage = []Object{ObjectFor(quota)}, limits, d.usageUnder(quota)
	if len(limits) > 0 && !slices.ContainsFunc(limits, c.ownPodsFill) {
		c.Waiting = MayHelp
	}
	return c
}

// ownPodsFill reports whether a quota would refuse the job's pods however many
// other jobs ended.
func (c *Cause) ownPodsFill(l Limit) bool {
	own := c.ownUsage.Of(l.Resource)
	return own >= l.Held-tolerance || own+l.Wanted > l.Bound+tolerance
}

// usageUnder returns what the job's pods count for under a quota. One that was
// not read is taken to cover them all.
func (d *diagnosis) usageUnder(key cluster.Key) cluster.Resources {
	quota := cmp.Or(d.in.cluster.ResourceQuotas().Get(key.Namespace, key.Name), new(corev1.ResourceQuota))
	return cluster.ResourcesOf(simulation.QuotaUsage(quota, lists.Filter(d.w.Pods, (*cluster.Pod).Active)...))
}

// checkQuotas reports whether a quota has no room for the pods that are missing.
func (d *diagnosis) checkQuotas() bool {
	pods := d.waiting
	if !d.synthesized {
		// Missing pods are taken to be like the last of their siblings.
		pods = lists.Filter(d.w.Pods, (*cluster.Pod).Active)
		if len(pods) == 0 || len(workload.TemplatesOf(d.in.cluster.Get(d.w.Owner))) > 1 {
			return false
		}
		pods = pods[len(pods)-1:]
	}
	for quota := range d.in.cluster.ResourceQuotas().In(d.w.Owner.Namespace).All() {
		used, hard := quotaAmounts(quota)
		if limits := failedSums(cluster.ResourcesOf(simulation.QuotaUsage(quota, pods...)), used, hard); len(limits) > 0 {
			c := d.quotaRefusal(cluster.KeyOf(quota), limits)
			c.Next = d.synthesized && !d.admitted()
			d.add(c)
			return true
		}
	}
	return false
}

// checkAdmission reports whether the objects show another reason for which the
// API server would refuse the missing pods.
func (d *diagnosis) checkAdmission() bool {
	denialsIn := func(namespace string) []simulation.Denial { return simulation.DenialsIn(d.in.session.Input, namespace) }
	for _, refusal := range d.in.refusals.get(d.w.Owner.Namespace, denialsIn) {
		byQuota := refusal.Quota.Name != ""
		if refusal.Unexplained || d.in.Top(refusal.Owner) != d.w.Owner || !byQuota && d.in.IsUnread(cluster.KindPriorityClass) {
			continue
		}
		c := newCause(AdmissionRefused)
		c.Objects = []Object{d.in.Ref(refusal.Owner)}
		if byQuota {
			c = d.quotaRefusal(refusal.Quota, nil)
		}
		if byQuota && len(refusal.Unstated) == 0 {
			c.Waiting = MayHelp
		}
		if d.w.PodGroup == nil {
			c.Stage = StagePodGroup
		}
		c.refusal = &refusal
		d.add(c)
		return true
	}
	return false
}

// sayRefused words the API server's refusal to create pods or a PodGroup.
func sayRefused(d *diagnosis, c *Cause, w *wording) {
	_, quota := cluster.SplitName(c.Subject)
	switch {
	case len(c.Limits) > 0:
		sayQuotaFull(d, c, w)
	case c.report != nil:
		sayReported(d, c, w)
	case c.Code == NamespaceQuota:
		w.say("ResourceQuota %s refuses %d of its pods", quota, c.refusal.Pods)
		w.say("%s", c.refusal.Reason)
	default:
		w.say("the API server refuses %s of %s", text.Count(c.refusal.Pods, "pod"), kindAndName(c.refusal.Owner))
		w.say("%s", c.refusal.Reason)
	}
}

func sayQuotaFull(d *diagnosis, c *Cause, w *wording) {
	namespace, quota := cluster.SplitName(c.Subject)
	if existing := d.podsExisting(); existing > 0 {
		w.say("only %d of its %d pods exist, because ResourceQuota %s refuses the rest", existing, d.podsWanted(), quota)
	} else {
		w.say("ResourceQuota %s refuses its pods", quota)
	}
	for _, l := range c.Limits {
		w.say("%s", narrate.Limit(l.Limit))
		if own := c.ownUsage.Of(l.Resource); own > 0 && c.ownPodsFill(l) {
			w.say("its own pods count for %s of that, even while they wait", text.Quantity(l.Resource, own))
		}
	}
	if d.in.cluster.ResourceQuotas().Get(namespace, quota) == nil {
		w.say("these figures are from an event of %s; the quota itself was not read", kindAndName(workload.SubjectOf(c.report)))
	}
}

func sayReported(d *diagnosis, c *Cause, w *wording) {
	switch _, quota := cluster.SplitName(c.Subject); {
	case c.Code == NamespaceQuota:
		w.say("ResourceQuota %s refuses its pods, which leave out a resource that it counts", quota)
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
