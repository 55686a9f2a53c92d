package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func (s *situation) raiseQuota(c *inspect.Cause) []move {
	key := cluster.Key{Kind: cluster.KindResourceQuota}
	key.Namespace, key.Name = cluster.SplitName(c.Subject)
	quota, _ := s.cluster().Get(key).(*corev1.ResourceQuota)
	if quota == nil {
		return s.raiseUnreadQuota(c, key)
	}
	var raised corev1.ResourceList
	if read := s.input.Cluster.ResourceQuotas().Get(key.Namespace, key.Name); read != nil {
		raised = differing(quota.Spec.Hard, read.Spec.Hard)
	}
	for _, l := range c.Limits {
		set(&raised, l.Resource, roundUp(l.Resource, l.Bound+l.Shortfall))
	}
	// The controllers know how many pods are still to come, and the cause may not.
	for _, refusal := range filter(s.goal.refusals(s.sim), func(r simulation.Denial) bool { return r.Quota == key }) {
		for _, short := range cluster.ResourcesOf(refusal.Short) {
			hard, _ := valueIn(quota.Status.Hard, short.Name)
			known, _ := valueIn(raised, short.Name)
			set(&raised, short.Name, max(known, roundUp(short.Name, hard+short.Value)))
		}
	}
	if raised == nil {
		return nil
	}
	return []move{{id: "quota " + c.Subject, words: quotaWords(key, raised), cost: costLimit, apply: func(d *draft.Draft) {
		draft.Edit(d, key, func(quota *corev1.ResourceQuota) {
			if len(quota.Spec.Hard) == 0 {
				quota.Spec.Hard = quota.Status.Hard.DeepCopy()
			}
			for name, amount := range raised {
				set(&quota.Spec.Hard, name, amount.AsFloat64Slow())
			}
		})
	}}}
}

func quotaWords(key cluster.Key, hard corev1.ResourceList) string {
	return fmt.Sprintf("raise ResourceQuota %s to %s", key.Name, amounts(cluster.ResourcesOf(hard)))
}

// raiseUnreadQuota advises on a quota that is known only from an event, whose
// figures are for one pod. No command overwrites what was not read.
func (s *situation) raiseUnreadQuota(c *inspect.Cause, key cluster.Key) []move {
	missing := 1
	for _, refusal := range s.goal.refusals(s.sim) {
		missing = max(missing, refusal.Pods)
	}
	var hard corev1.ResourceList
	for _, l := range c.Limits {
		set(&hard, l.Resource, roundUp(l.Resource, l.Held+l.Wanted*float64(missing)))
	}
	if hard == nil {
		return nil
	}
	return []move{{id: "quota " + c.Subject, words: quotaWords(key, hard), caveat: "the quota was not read, and these figures are from an event"}}
}

// stateResources gives containers the requests and limits that a quota insists on.
func (s *situation) stateResources() []move {
	defaults := map[corev1.ResourceName]float64{corev1.ResourceCPU: 1, corev1.ResourceMemory: gibibyte}
	var moves []move
	for _, refusal := range first(filter(s.goal.refusals(s.sim), func(r simulation.Denial) bool { return len(r.Unstated) > 0 }), 1) {
		state := func(t *corev1.PodTemplateSpec) {
			for _, container := range containersOf(&t.Spec) {
				for _, name := range refusal.Unstated {
					bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), corev1.DefaultResourceRequestsPrefix), "limits.")
					resource, list := corev1.ResourceName(bare), &container.Resources.Requests
					if isLimit {
						list = &container.Resources.Limits
					}
					if _, stated := (*list)[resource]; !stated {
						set(list, resource, amountOr(container.Resources, resource, defaults[resource]))
					}
				}
			}
		}
		names := mapped(refusal.Unstated, func(name corev1.ResourceName) string { return string(name) })
		m := s.editingTemplates("state", "state "+strings.Join(names, " and ")+" in every container", costRepair, state)
		m.notes = []string{"Where a container gave no amount, 1 cpu or 1Gi is a guess; use what it needs."}
		moves = append(moves, m)
	}
	return moves
}

func amountOr(r corev1.ResourceRequirements, name corev1.ResourceName, fallback float64) float64 {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		if value, found := valueIn(list, name); found {
			return value
		}
	}
	return fallback
}

// dropMissingClass is for pods that the API server refuses for their PriorityClass.
func (s *situation) dropMissingClass() []move {
	var moves []move
	for _, refusal := range first(filter(s.goal.refusals(s.sim), func(r simulation.Denial) bool { return r.MissingClass != "" }), 1) {
		class := refusal.MissingClass
		words := "drop the PriorityClass " + class + ", which does not exist"
		m := s.editingTemplates("class", words, costRepair, func(t *corev1.PodTemplateSpec) {
			if t.Spec.PriorityClassName == class {
				t.Spec.PriorityClassName = ""
			}
		})
		inTemplates := m.apply
		m.apply = func(d *draft.Draft) {
			inTemplates(d)
			draft.Edit(d, s.goal.workload.Owner, func(job *vcbatch.Job) {
				if job.Spec.PriorityClassName == class {
					job.Spec.PriorityClassName = ""
				}
			})
		}
		moves = append(moves, m)
	}
	return moves
}

// editingTemplates returns the move that changes every template of a job whose
// pods do not exist.
func (s *situation) editingTemplates(id, words string, price cost, change draft.TemplateEdit) move {
	var members []draft.Member
	for _, owner := range sortedKeys(slices.Collect(maps.Keys(s.goal.owners))) {
		roles := []string{""}
		if job, ok := s.input.Cluster.Get(owner).(*vcbatch.Job); ok {
			roles = nil
			for i := range job.Spec.Tasks {
				roles = append(roles, simulation.TaskName(job, i))
			}
		}
		for _, role := range roles {
			pod := &cluster.Pod{}
			pod.Namespace, pod.Annotations = owner.Namespace, map[string]string{cluster.RoleAnnotation: role}
			members = append(members, draft.Member{Pod: pod, Owner: owner})
		}
	}
	return crew{members: members}.editing(id, words, price, change)
}
