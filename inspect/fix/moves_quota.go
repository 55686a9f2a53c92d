package fix

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func raiseQuota(s *situation) {
	key := cluster.KindResourceQuota.Named(s.cause.Subject)
	m := move{sets: setting{"quota", s.cause.Subject}, cost: costLimit}
	var hard corev1.ResourceList
	if quota := s.cluster().ResourceQuotas().Named(s.cause.Subject); quota != nil {
		hard, m.notes = s.neededOf(quota)
		m.apply = patching(key, func(quota *corev1.ResourceQuota) {
			if len(quota.Spec.Hard) == 0 {
				quota.Spec.Hard = quota.Status.Hard.DeepCopy()
			}
			for name, amount := range hard {
				set(&quota.Spec.Hard, name, amount.AsFloat64Slow())
			}
		})
	} else {
		// No command overwrites what was not read, so this is only advice.
		hard, m.caveat = s.neededOfUnreadQuota(), "the quota was not read, and these figures are from an event"
	}
	if hard != nil {
		m.words = fmt.Sprintf("raise ResourceQuota %s to %s", key.Name, listOf(cluster.ResourcesOf(hard)))
		s.offer(m)
	}
}

// neededOf returns the limits of a quota that must be raised, the plan's earlier raises included.
// They make room for every pod that it refuses, since whichever controller tries first gets it.
func (s *situation) neededOf(quota *corev1.ResourceQuota) (hard corev1.ResourceList, notes []string) {
	hard = differing(quota.Spec.Hard, cmp.Or(s.input.Cluster.ResourceQuotas().Get(quota.Namespace, quota.Name), quota).Spec.Hard)
	limits, used := cluster.ResourcesOf(quota.Status.Hard), cluster.ResourcesOf(quota.Status.Used)
	own, others := map[corev1.ResourceName]float64{}, map[corev1.ResourceName]float64{}
	var rivals []string
	ownDenials := s.goal.denials(s.sim)
	for _, denial := range lists.Filter(s.sim.Denials(), func(d simulation.Denial) bool { return d.Quota == cluster.KeyOf(quota) && len(d.Short) > 0 }) {
		sum := own
		if !slices.ContainsFunc(ownDenials, func(d simulation.Denial) bool { return d.Owner == denial.Owner }) {
			sum, rivals = others, append(rivals, nameOf(s.in.Top(denial.Owner)))
		} else if denial.Owner.Kind == cluster.KindPodGroup {
			notes = []string{"The amount is an estimate, since some of its pods do not exist yet."}
		}
		for _, short := range cluster.ResourcesOf(denial.Short) {
			sum[short.Name] += (short.Value + limits.Of(short.Name) - used.Of(short.Name)) * s.turnsOf(denial)
		}
	}
	for _, l := range s.cause.Limits {
		own[l.Resource] = max(own[l.Resource], l.Bound+l.Shortfall-used.Of(l.Resource))
	}
	for name, wanted := range own {
		set(&hard, name, max(valueIn(hard, name), roundUp(name, used.Of(name)+wanted+others[name])))
		if others[name] > 0 && rivals != nil {
			notes, rivals = append(notes, "It also refuses pods of "+text.List(rivals, maxNames)+", which may come first, so the amount includes them."), nil
		}
	}
	return hard, notes
}

// turnsOf returns how many times over an owner will want the pods that it is denied now:
// a StatefulSet may ask for one at a time.
func (s *situation) turnsOf(denial simulation.Denial) float64 {
	set, ok := s.cluster().Get(denial.Owner).(*appsv1.StatefulSet)
	if !ok {
		return 1
	}
	missing := int(ptr.Deref(set.Spec.Replicas, 1))
	for pod := range s.cluster().Pods().In(set.Namespace).All() {
		owner, _ := cluster.NamedOwner(pod)
		missing -= lists.OneIf(owner == denial.Owner)
	}
	return max(float64(missing)/float64(denial.Pods), 1)
}

// neededOfUnreadQuota is for a quota that is known only from an event, whose figures are for one pod.
func (s *situation) neededOfUnreadQuota() (hard corev1.ResourceList) {
	missing := 1
	for _, denial := range s.goal.denials(s.sim) {
		missing = max(missing, denial.Pods)
	}
	for _, l := range s.cause.Limits {
		set(&hard, l.Resource, roundUp(l.Resource, l.Held+l.Wanted*float64(missing)))
	}
	return hard
}
