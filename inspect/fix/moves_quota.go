package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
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
			notes = []string{"The pods that its operator has yet to create are judged by its other pods, its events and its minResources."}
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

// stateResources gives containers the requests and limits that a quota insists on.
func stateResources(s *situation) {
	denial, found := lists.Find(s.goal.denials(s.sim), func(d simulation.Denial) bool { return len(d.Unstated) > 0 })
	if !found {
		return
	}
	defaults := map[corev1.ResourceName]float64{corev1.ResourceCPU: 1, corev1.ResourceMemory: gibibyte}
	names := lists.Map(denial.Unstated, func(name corev1.ResourceName) string { return string(name) })
	words := "state " + strings.Join(names, " and ") + " in every container"
	s.offer(s.everyTemplate().editing("resources", words, costRepair, func(t *corev1.PodTemplateSpec) {
		for _, container := range containersOf(&t.Spec) {
			for _, name := range names {
				bare, isLimit := strings.CutPrefix(strings.TrimPrefix(name, corev1.DefaultResourceRequestsPrefix), "limits.")
				resource, list := corev1.ResourceName(bare), &container.Resources.Requests
				if isLimit {
					list = &container.Resources.Limits
				}
				if _, stated := (*list)[resource]; !stated {
					set(list, resource, amountOr(container.Resources, resource, defaults[resource]))
				}
			}
		}
	}).noting("Where a container gave no amount, 1 cpu or 1Gi is a guess; use what it needs."))
}

func amountOr(r corev1.ResourceRequirements, name corev1.ResourceName, fallback float64) float64 {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		if amount, found := list[name]; found {
			return amount.AsFloat64Slow()
		}
	}
	return fallback
}

// dropMissingClass is for pods that the API server refuses for their PriorityClass.
func dropMissingClass(s *situation) {
	denial, found := lists.Find(s.goal.denials(s.sim), func(d simulation.Denial) bool { return d.MissingClass != "" })
	if !found {
		return
	}
	drop := func(class *string) {
		if *class == denial.MissingClass {
			*class = ""
		}
	}
	words := "drop the PriorityClass " + denial.MissingClass + ", which does not exist"
	m := s.everyTemplate().editing("class", words, costRepair, func(t *corev1.PodTemplateSpec) { drop(&t.Spec.PriorityClassName) })
	s.offer(m.and(patching(s.goal.workload.Owner, func(job *vcbatch.Job) { drop(&job.Spec.PriorityClassName) })))
}

// everyTemplate stands for the pods of a job that has none.
func (s *situation) everyTemplate() (pods podSet) {
	for _, owner := range sortedKeys(s.goal.owners) {
		roles := []string{""}
		if job, ok := s.input.Cluster.Get(owner).(*vcbatch.Job); ok {
			roles = nil
			for i := range job.Spec.Tasks {
				roles = append(roles, cluster.TaskName(job, i))
			}
		}
		for _, role := range roles {
			pod := &cluster.Pod{}
			pod.Namespace, pod.Annotations = owner.Namespace, map[string]string{cluster.RoleAnnotation: role}
			pods.members = append(pods.members, draft.Member{Pod: pod, Owner: owner})
		}
	}
	return pods
}
