package inspect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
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
	wanted := 0
	for _, key := range lists.First(d.in.owners(d.w), 1) {
		switch owner := d.in.cluster.Get(key).(type) {
		case *vcbatch.Job:
			for _, task := range owner.Spec.Tasks {
				wanted += int(task.Replicas)
			}
			wanted -= d.answer.Pods.Failed
		case *appsv1.ReplicaSet:
			wanted = replicas(owner.Spec.Replicas)
		case *appsv1.Deployment:
			wanted = replicas(owner.Spec.Replicas)
		case *appsv1.StatefulSet:
			wanted = replicas(owner.Spec.Replicas)
		}
	}
	if len(d.w.Waiting) > 0 || d.lacksAllPods() {
		wanted = max(wanted, d.answer.Pods.Minimum, 1)
	}
	return wanted
}

func replicas(count *int32) int {
	if count == nil {
		return 1
	}
	return int(*count)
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
	if d.w.PodGroup != nil && !d.w.admitted() && d.w.Owner.Kind == cluster.KindVolcanoJob {
		return false
	}
	for _, event := range d.in.eventsAbout(d.in.owners(d.w)...) {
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

// refusalIn returns the cause that an owner's event shows, unless the objects
// show it to be past.
func (d *diagnosis) refusalIn(event *corev1.Event) (Cause, bool) {
	message, owner := messageOf(event), eventSubject(event)
	aboutGroup := strings.Contains(strings.ToLower(event.Reason+" "+message), "podgroup") && !strings.Contains(message, `pods "`)
	if !isCreationFailure(event) || strings.Contains(message, "already exists") || aboutGroup && d.w.PodGroup != nil {
		return Cause{}, false
	}
	c := Cause{Code: AdmissionRefused, Stage: StagePods, rank: rankRefused, Event: NoEvent, Outlook: hopeless}
	if d.w.PodGroup == nil {
		c.Stage = StagePodGroup
	}
	if found := exceededQuota.FindStringSubmatch(message); found != nil {
		return c, d.describeExceededQuota(&c, owner, found[1:])
	}
	c.Objects = []Object{d.in.Ref(owner)}
	c.Facts = []string{fmt.Sprintf("%s reports %s: %s", kindAndName(owner), event.Reason, d.in.quoteRefusal(message))}
	if strings.Contains(c.Facts[0], "***") {
		c.Facts = append(c.Facts, "*** may quote a secret; kubectl describe shows the event whole")
	}
	switch found := failedQuota.FindStringSubmatch(message); {
	case found != nil:
		quota := cluster.Key{Kind: cluster.KindResourceQuota, Namespace: owner.Namespace, Name: found[1]}
		c.Code, c.Subject, c.Objects = NamespaceQuota, ObjectFor(quota).String(), []Object{ObjectFor(quota)}
		c.Headline = fmt.Sprintf("ResourceQuota %s refuses its pods, which leave out a resource that it counts", quota.Name)
	case event.Reason == string(vcbatch.PVCError):
		c.Code, c.Headline = Volume, "a volume claim that the Job lists is missing or cannot be created"
	case aboutGroup:
		c.Headline = "the API server refuses to create its PodGroup"
	case event.Reason == string(vcbatch.PluginError):
		c.Headline = "one of the Job's plugins fails, so its controller goes no further"
	default:
		c.Headline = "the API server refuses to create its pods"
	}
	return c, true
}

// describeExceededQuota takes the quota's name and its three lists of amounts.
func (d *diagnosis) describeExceededQuota(c *Cause, owner cluster.Key, quoted []string) (current bool) {
	key := cluster.Key{Kind: cluster.KindResourceQuota, Namespace: owner.Namespace, Name: quoted[0]}
	wanted, used, hard := parseAmounts(quoted[1]), parseAmounts(quoted[2]), parseAmounts(quoted[3])
	if quota := d.in.cluster.ResourceQuotas().Get(key.Namespace, key.Name); quota != nil {
		used, hard = quotaAmounts(quota)
	} else if !slices.Contains(d.in.session.Origin.Unread, key.Kind) {
		return false
	}
	limits := exceeded(wanted, used, hard)
	d.describeQuotaRefusal(c, key, limits)
	if d.in.cluster.Get(key) == nil {
		c.Facts = append(c.Facts, "these figures are from an event of "+kindAndName(owner)+"; the quota itself was not read")
	}
	return len(limits) > 0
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

func exceeded(wanted, used, hard cluster.Resources) []Limit {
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

func (d *diagnosis) describeQuotaRefusal(c *Cause, quota cluster.Key, limits []Limit) {
	c.Code, c.Rule, c.Subject, c.Limits = NamespaceQuota, trace.CodeNamespaceQuota, ObjectFor(quota).String(), limits
	c.Objects = []Object{ObjectFor(quota)}
	c.Headline = fmt.Sprintf("ResourceQuota %s refuses its pods", quota.Name)
	if existing, wanted := d.podsExisting(), d.podsWanted(); existing > 0 {
		c.Headline = fmt.Sprintf("only %d of its %d pods exist, because ResourceQuota %s refuses the rest", existing, wanted, quota.Name)
	}
	c.Waiting = MayHelp
	for _, l := range limits {
		c.Facts = append(c.Facts, sum(l)+" (the quota)")
		if own := d.ownUsage(l.Resource); own >= l.Held-tolerance || own+l.Wanted > l.Bound+tolerance {
			c.Waiting = NoHelp
			if own > 0 {
				c.Facts = append(c.Facts, "its own pods count for "+quantity(l.Resource, own)+" of that, even while they wait")
			}
		}
	}
}

// checkQuotas reports whether a quota has no room for the pods that are missing.
func (d *diagnosis) checkQuotas() bool {
	pods := d.waiting
	if !d.synthesized {
		// Missing pods are taken to be like the last of their siblings.
		pods = lists.Filter(d.w.Pods, isActive)
		if len(pods) == 0 || len(templatesOf(d.in.cluster.Get(d.w.Owner))) > 1 {
			return false
		}
		pods = pods[len(pods)-1:]
	}
	for quota := range d.in.cluster.ResourceQuotas().In(d.w.Owner.Namespace).All() {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		used, hard := quotaAmounts(quota)
		wanted := lists.Map(hard, func(a cluster.Amount) cluster.Amount { return cluster.Amount{Name: a.Name, Value: usage(pods, a.Name)} })
		if limits := exceeded(wanted, used, hard); len(limits) > 0 {
			c := Cause{Stage: StagePods, rank: rankRefused, Event: NoEvent, Outlook: hopeless}
			if d.synthesized && !d.admitted() {
				c.rank, c.Next = rankPodsLater, true
			}
			d.describeQuotaRefusal(&c, cluster.KeyOf(quota), limits)
			d.add(c)
			return true
		}
	}
	return false
}

func (d *diagnosis) ownUsage(name corev1.ResourceName) float64 {
	return usage(lists.Filter(d.w.Pods, isActive), name)
}

// usage returns what the pods count for under one of a quota's names.
func usage(pods []*cluster.Pod, name corev1.ResourceName) float64 {
	if name == corev1.ResourcePods || name == "count/pods" {
		return float64(len(pods))
	}
	total := 0.0
	limited, isLimit := strings.CutPrefix(string(name), "limits.")
	for _, pod := range pods {
		if !isLimit {
			request := pod.Requests()[corev1.ResourceName(strings.TrimPrefix(string(name), corev1.DefaultResourceRequestsPrefix))]
			total += request.AsFloat64Slow()
			continue
		}
		for _, container := range pod.Spec.Containers {
			limit := container.Resources.Limits[corev1.ResourceName(limited)]
			total += limit.AsFloat64Slow()
		}
	}
	return total
}

// checkAdmission reports whether the objects show another reason for which the
// API server would refuse the missing pods.
func (d *diagnosis) checkAdmission() bool {
	for _, refusal := range d.in.refusals.get(d.w.Owner.Namespace, d.in.refusalsIn) {
		if refusal.Unexplained || d.in.top(refusal.Owner) != d.w.Owner {
			continue
		}
		c := Cause{
			Code: AdmissionRefused, Stage: StagePods, rank: rankRefused, Event: NoEvent, Outlook: hopeless,
			Headline: fmt.Sprintf("the API server refuses %s of %s", text.Count(refusal.Pods, "pod"), kindAndName(refusal.Owner)),
			Facts:    []string{refusal.Reason},
			Objects:  []Object{d.in.Ref(refusal.Owner)},
		}
		if quota := ObjectFor(refusal.Quota); quota.Name != "" {
			c.Code, c.Rule, c.Subject, c.Objects = NamespaceQuota, trace.CodeNamespaceQuota, quota.String(), []Object{quota}
			c.Headline = fmt.Sprintf("ResourceQuota %s refuses %d of its pods", quota.Name, refusal.Pods)
			if len(refusal.Unstated) == 0 {
				c.Waiting = MayHelp
			}
		} else if d.in.isUnread(cluster.KindPriorityClass) {
			continue
		}
		if d.w.PodGroup == nil {
			c.Stage = StagePodGroup
		}
		d.add(c)
		return true
	}
	return false
}

func (in *Inspector) refusalsIn(namespace string) []simulation.Denial {
	return simulation.DenialsIn(in.session.Input, namespace)
}
