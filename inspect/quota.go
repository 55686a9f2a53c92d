package inspect

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

func quotaKey(namespace, name string) cluster.Key {
	return cluster.Key{Kind: cluster.KindResourceQuota, Namespace: namespace, Name: name}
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
	c.Limits = limits
	d.addQuotaParties(&c, quota)
	if len(limits) > 0 && !slices.ContainsFunc(limits, c.fillsForGood) {
		c.Waiting = MayHelp
	}
	return c
}

// fillsForGood reports whether a quota would refuse the job's pods however many
// other jobs ended. Those that cannot start never do.
func (c *Cause) fillsForGood(l Limit) bool {
	stays := c.ownUsage.Of(l.Resource)
	for _, h := range l.Holders {
		if h.Stuck != "" {
			stays += h.Held
		}
	}
	return stays >= l.Held-tolerance || stays+l.Wanted > l.Bound+tolerance
}

// checkQuotas reports whether a quota has no room for the pods that are missing.
func (d *diagnosis) checkQuotas() bool {
	pods := d.waiting
	if !d.synthesized {
		if d.checkDeniedByQuota() {
			return true
		}
		// Missing pods are taken to be like the last of their siblings.
		pods = lists.Filter(d.w.Pods, (*cluster.Pod).Active)
		if len(pods) == 0 || d.described != nil || len(cluster.TemplatesOf(d.in.cluster.Get(d.w.Owner))) > 1 {
			return false
		}
		pods = pods[len(pods)-1:]
	}
	for quota := range d.in.cluster.ResourceQuotas().In(d.w.Owner.Namespace).All() {
		used, hard := quotaAmounts(quota)
		if limits := failedSums(cluster.ResourcesOf(admission.QuotaUsage(quota, pods...)), used, hard); len(limits) > 0 {
			c := d.quotaRefusal(cluster.KeyOf(quota), limits)
			c.Next = d.synthesized && !d.admitted()
			d.add(c)
			return true
		}
	}
	// Another owner's pods may be the first to take what is left.
	return d.synthesized && d.checkDeniedByQuota()
}

// checkDeniedByQuota reports whether a quota has no room for all that the job's controller has yet to create.
func (d *diagnosis) checkDeniedByQuota() bool {
	for _, denial := range d.denials() {
		quota, read := d.in.cluster.Get(denial.Quota).(*corev1.ResourceQuota)
		if !read || len(denial.Short) == 0 || len(denial.Unstated) > 0 {
			continue
		}
		used, hard := quotaAmounts(quota)
		wanted := lists.Map(cluster.ResourcesOf(denial.Short), func(short cluster.Amount) cluster.Amount {
			return cluster.Amount{Name: short.Name, Value: short.Value + hard.Of(short.Name) - used.Of(short.Name)}
		})
		c := d.quotaRefusal(denial.Quota, failedSums(wanted, used, hard))
		if d.w.PodGroup == nil {
			c.Stage = StagePodGroup
		}
		if len(c.Limits) > 0 {
			d.add(c)
			return true
		}
	}
	return false
}

func (d *diagnosis) weighQuotaGate(c *Cause) {
	quota := quotaKey(cluster.SplitName(c.Subject))
	d.addQuotaParties(c, quota)
	c.Waiting = waitingHelps(c)
	if slices.ContainsFunc(c.Limits, isReserved) {
		c.MoreNodes = MayHelp // The jobs ahead of it may then be admitted for good.
	}
	if c.countedTwice() && c.own(c.Limits[0])+c.Limits[0].Wanted > c.Limits[0].Bound+tolerance {
		c.Waiting = NoHelp
	}
}

// own returns the job's part of what is in use under a quota.
func (c *Cause) own(l Limit) float64 { return min(c.ownUsage.Of(l.Resource), l.Held) }

// countedTwice reports whether every sum would pass without the job's own pods,
// which are both in use and needed.
func (c *Cause) countedTwice() bool {
	return len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, func(l Limit) bool { return c.own(l) == 0 || l.Shortfall > c.own(l)+tolerance })
}

// quotaHolders returns, by resource, the jobs whose pods count under a quota, the largest
// first. A quota that was not read is taken to cover all pods.
func (in *Inspector) quotaHolders(key cluster.Key) map[corev1.ResourceName][]Holder {
	return in.quotaUsers.get(key, func(key cluster.Key) map[corev1.ResourceName][]Holder {
		var jobs []cluster.Key
		pods := map[cluster.Key][]*cluster.Pod{}
		for pod := range in.cluster.Pods().In(key.Namespace).All() {
			job := cluster.KindPodGroup.Named(pod.Job())
			if in.cluster.Get(job) == nil {
				job = in.Top(cluster.KeyOf(pod))
			}
			if pods[job] = append(pods[job], pod); len(pods[job]) == 1 {
				jobs = append(jobs, job)
			}
		}
		holders := map[corev1.ResourceName][]Holder{}
		for _, job := range jobs {
			h := Holder{Job: in.Ref(job)}
			if job.Kind != cluster.KindPodGroup {
				h.Job = in.Ref(cluster.KeyOf(pods[job][0]))
			}
			h.Idle = slices.ContainsFunc(pods[job], (*cluster.Pod).Waiting) && !slices.ContainsFunc(pods[job], (*cluster.Pod).Placed)
			for name, amount := range admission.QuotaUsage(in.quotaOrAll(key), pods[job]...) {
				if h.Held = amount.AsFloat64Slow(); h.Held > 0 {
					holders[name] = append(holders[name], h)
				}
			}
		}
		for name, all := range holders {
			holders[name] = largestHolders(all)
		}
		return holders
	})
}

// idleQuotaHolders returns the PodGroups that use a namespace's quotas with pods that only wait.
func (in *Inspector) idleQuotaHolders(namespace string) (jobs []string) {
	for quota := range in.cluster.ResourceQuotas().In(namespace).All() {
		for _, holders := range in.quotaHolders(cluster.KeyOf(quota)) {
			for _, h := range holders {
				if h.Idle && h.Job.Kind == cluster.KindPodGroup.Name() {
					jobs = append(jobs, h.Job.String())
				}
			}
		}
	}
	return jobs
}

// largestHolders sorts holders, and sums those that a limit has no room to name.
func largestHolders(all []Holder) []Holder {
	slices.SortStableFunc(all, func(a, b Holder) int { return cmp.Compare(b.Held, a.Held) })
	if len(all) <= scheduler.MaxHolders {
		return all
	}
	var rest Holder
	for _, h := range all[scheduler.MaxHolders:] {
		rest.Others, rest.Held = rest.Others+1, rest.Held+h.Held
	}
	return append(all[:scheduler.MaxHolders:scheduler.MaxHolders], rest)
}

func (in *Inspector) quotaOrAll(key cluster.Key) *corev1.ResourceQuota {
	return cmp.Or(in.cluster.ResourceQuotas().Get(key.Namespace, key.Name), new(corev1.ResourceQuota))
}

// addQuotaParties names a quota in its cause, and the jobs that use it.
func (d *diagnosis) addQuotaParties(c *Cause, quota cluster.Key) {
	for i := range c.Limits {
		l := &c.Limits[i]
		users, sum := d.in.quotaHolders(quota)[l.Resource], 0.0
		for _, h := range users {
			sum += h.Held
		}
		// If they make up more than an unread quota counts, it has scopes.
		if d.in.cluster.Get(quota) != nil || sum < l.Held || near(sum, l.Held) {
			l.Holders = slices.Concat(l.Holders, users)
		}
		// A job that has pods gets a trial, which can tell more.
		for i, h := range l.Holders {
			if root := d.shared.stuck[h.Job.String()]; root != nil && h.Idle && d.lacksAllPods() {
				l.Holders[i].Stuck = root.Code
			}
		}
	}
	c.Objects = append([]Object{ObjectFor(quota)}, d.holderRefs(c.Limits)...)
	c.ownUsage = cluster.ResourcesOf(admission.QuotaUsage(d.in.quotaOrAll(quota), lists.Filter(d.w.Pods, (*cluster.Pod).Active)...))
}

func sayQuotaGate(d *diagnosis, c *Cause, w *wording) {
	_, name := cluster.SplitName(c.Subject)
	if c.countedTwice() {
		w.say("its pods are counted twice against ResourceQuota %s", name)
		saySum(d, c, w)
		w.say("its own pods make up %s of what is in use, and %s adds them again as needed; counted once, the job fits",
			text.Quantity(c.Limits[0].Resource, c.own(c.Limits[0])), c.Plugin)
	} else {
		w.say("ResourceQuota %s has too little %s left to admit it", name, resourceNames(c.Limits))
		saySum(d, c, w)
	}
	sayHolders(d, c, w)
	sayOtherLimits(d, c, w)
	sayOverstated(d, c, w)
}

func sayQuotaFull(d *diagnosis, c *Cause, w *wording) {
	namespace, quota := cluster.SplitName(c.Subject)
	if existing := d.podsExisting(); existing > 0 {
		w.say("only %d of its %d pods %s, because ResourceQuota %s refuses the rest",
			existing, max(d.podsWanted(), existing+1), text.Agree(existing, "exists", "exist"), quota)
	} else {
		w.say("ResourceQuota %s refuses its pods", quota)
	}
	w.say("%s", narrate.Limit(c.Limits[0].Limit))
	sayHolders(d, c, w)
	sayOtherLimits(d, c, w)
	if d.in.cluster.ResourceQuotas().Get(namespace, quota) == nil {
		w.say("these figures are from an event of %s; the quota itself was not read", kindAndName(workload.SubjectOf(c.report)))
	}
}
