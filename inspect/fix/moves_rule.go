package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// relaxRule returns the ways to stop one rule from refusing nodes.
func (s *situation) relaxRule(c *inspect.Cause) []move {
	if c.Pod == nil {
		return nil
	}
	pods := s.alike(c.Pod.Pods[0])
	switch c.Rule {
	case trace.CodeTaint:
		if strings.HasPrefix(c.Subject, conditionTaint) {
			return s.repairNodes(c)
		}
		return s.tolerate(pods, c.Subject)
	case trace.CodeCordoned:
		return s.uncordon(c)
	case trace.CodeNodeSelector:
		return s.widenSelector(pods, c)
	case trace.CodePodAffinity, trace.CodePodAntiAffinity, trace.CodeOthersAntiAffinity:
		return preferAffinity(pods, c.Rule)
	case trace.CodeTopologySpread, trace.CodeTopologyLabelMissing:
		return preferSpreading(pods, c.Subject)
	case trace.CodeNodeGroup:
		return s.allowNodeGroup(c.Subject)
	case trace.CodeNodeLoad:
		return s.raiseThreshold(c)
	case trace.CodeClaimMissing:
		return append(s.renameClaim(pods, c.Subject), s.provideVolumes()...)
	case trace.CodeClaimUnbound, trace.CodeNoVolumeToBind:
		return s.provideVolumes()
	case trace.CodeNodePressure:
		return s.repairNodes(c)
	default:
		return nil
	}
}

// conditionTaint starts the taints that report a node's state, which are no
// fence to climb.
const conditionTaint = "node.kubernetes.io/"

func (s *situation) tolerate(pods crew, taint string) []move {
	pair, effect, _ := strings.Cut(taint, ":")
	toleration := corev1.Toleration{Effect: corev1.TaintEffect(effect)}
	if toleration.Key, toleration.Value, _ = strings.Cut(pair, "="); toleration.Value == "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	if toleration.Key == "" {
		return nil
	}
	add := func(t *corev1.PodTemplateSpec) {
		if !slices.Contains(t.Spec.Tolerations, toleration) {
			t.Spec.Tolerations = append(t.Spec.Tolerations, toleration)
		}
	}
	m := pods.editing("tolerate "+taint, fmt.Sprintf("let %s tolerate the taint %s", pods.name, taint), costConstraint, add)
	if owner := pods.members[0].Owner; owner.Kind != cluster.KindPod && s.areAllThereIs(pods) {
		m.notes = []string{fmt.Sprintf("A pod that is made again lacks it, so add it to the template when you next submit the %s.", owner.Kind.Name())}
		m.apply = func(d *draft.Draft) { d.EditInPlace(pods.members, add) }
	}
	if strings.HasPrefix(toleration.Key, "node-role.kubernetes.io/") || toleration.Key == "CriticalAddonsOnly" {
		m.cost, m.harm = costFence, []string{"puts the job on nodes that are kept for the cluster's own use"}
	}
	return []move{m}
}

// areAllThereIs reports whether a crew's pods exist and no more are to come, and
// their template cannot be edited without submitting the job again.
func (s *situation) areAllThereIs(pods crew) bool {
	return len(s.goal.refusals(s.sim)) == 0 && !slices.ContainsFunc(pods.members, func(m draft.Member) bool {
		job, _ := s.input.Cluster.Get(m.Owner).(*batchv1.Job)
		moreToCome := job != nil && ptr.Deref(job.Spec.Completions, 0) > ptr.Deref(job.Spec.Parallelism, 1)+job.Status.Succeeded
		return moreToCome || draft.Scalable(m.Owner.Kind) || s.input.Cluster.Get(cluster.KeyOf(m.Pod)) == nil
	})
}

// refusedBy returns as many nodes that a cause's rule refuses as the job could
// use, those with the fewest other faults first.
func refusedBy(c *inspect.Cause) []string {
	if c.Nodes == nil {
		return nil
	}
	nodes := filter(c.Nodes.Survey.Nodes, func(n scheduler.SurveyedNode) bool {
		return slices.ContainsFunc(n.Reasons, func(r trace.Reason) bool { return r.Code == c.Rule && r.Subject == c.Subject })
	})
	slices.SortStableFunc(nodes, func(a, b scheduler.SurveyedNode) int { return len(a.Reasons) - len(b.Reasons) })
	return mapped(first(nodes, c.Pod.Count), func(n scheduler.SurveyedNode) string { return n.Node.Name })
}

func (s *situation) uncordon(c *inspect.Cause) []move {
	names := refusedBy(c)
	if len(names) == 0 {
		return nil
	}
	return []move{dialled(len(names), 1, func(n int) move {
		return move{
			id: "uncordon " + names[0], words: "uncordon " + text.List(names[:n], maxNames), cost: costLimit,
			notes: []string{"Ask first why it was cordoned."}, apply: func(d *draft.Draft) { d.Uncordon(names[:n]...) },
		}
	})}
}

// repairNodes is for nodes that are not ready, or are under pressure.
func (s *situation) repairNodes(c *inspect.Cause) []move {
	names := refusedBy(c)
	if len(names) == 0 {
		return nil
	}
	return []move{dialled(len(names), 1, func(n int) move {
		words := fmt.Sprintf("repair %s (%s)", the("node", names[:n]), c.Subject)
		return move{id: "repair " + names[0], words: words, cost: costOthersDue, apply: func(d *draft.Draft) {
			d.ByHand(sentence(words))
			for _, name := range names[:n] {
				d.Heal(name)
			}
		}}
	})}
}

func (s *situation) widenSelector(pods crew, c *inspect.Cause) []move {
	// A selector that some nodes match was probably meant.
	price, notes := costFence, []string{"The job must be able to work on the other nodes."}
	if c.Nodes != nil && c.Nodes.Selected == 0 {
		price = costConstraint
	}
	var moves []move
	selector := pods.pod.Spec.NodeSelector
	for _, key := range first(slices.Sorted(maps.Keys(selector)), maxNames) {
		if values := s.labelValues(key); !slices.Contains(values, selector[key]) {
			for _, value := range first(text.Near(selector[key], values), 1) {
				moves = append(moves, pods.editing("select "+key, fmt.Sprintf("select %s=%s instead of %s", key, value, selector[key]), costLimit,
					func(t *corev1.PodTemplateSpec) {
						if t.Spec.NodeSelector != nil {
							t.Spec.NodeSelector[key] = value
						}
					}))
			}
		}
		m := pods.editing("unselect "+key, fmt.Sprintf("drop %s=%s from the node selector of %s", key, selector[key], pods.name), price,
			func(t *corev1.PodTemplateSpec) { delete(t.Spec.NodeSelector, key) })
		m.notes = notes
		moves = append(moves, m)
	}
	if a := pods.pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		m := pods.editing("node affinity", "make the node affinity of "+pods.name+" a preference", price, preferNodeAffinity)
		m.notes = notes
		moves = append(moves, m)
	}
	return moves
}

func (s *situation) labelValues(key string) []string {
	values := map[string]bool{}
	for node := range s.cluster().Nodes().All() {
		if value, labelled := node.Labels[key]; labelled {
			values[value] = true
		}
	}
	return slices.Sorted(maps.Keys(values))
}

// fullWeight is the most that a preferred term can weigh.
const fullWeight = 100

func preferNodeAffinity(t *corev1.PodTemplateSpec) {
	if t.Spec.Affinity == nil || t.Spec.Affinity.NodeAffinity == nil {
		return
	}
	a := t.Spec.Affinity.NodeAffinity
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution,
				corev1.PreferredSchedulingTerm{Weight: fullWeight, Preference: term})
		}
	}
	a.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func preferAffinity(pods crew, rule trace.Code) []move {
	kind, terms := "anti-affinity", func(spec *corev1.PodSpec) *corev1.PodAffinity {
		return (*corev1.PodAffinity)(ptr.Deref(spec.Affinity, corev1.Affinity{}).PodAntiAffinity)
	}
	if rule == trace.CodePodAffinity {
		kind, terms = "affinity", func(spec *corev1.PodSpec) *corev1.PodAffinity {
			return ptr.Deref(spec.Affinity, corev1.Affinity{}).PodAffinity
		}
	}
	if a := terms(&pods.pod.Spec.PodSpec); a == nil || len(a.RequiredDuringSchedulingIgnoredDuringExecution) == 0 {
		return nil
	}
	return []move{pods.editing(kind, fmt.Sprintf("make the pod %s of %s a preference", kind, pods.name), costConstraint, func(t *corev1.PodTemplateSpec) {
		a := terms(&t.Spec)
		if a == nil {
			return
		}
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution,
				corev1.WeightedPodAffinityTerm{Weight: fullWeight, PodAffinityTerm: term})
		}
		a.RequiredDuringSchedulingIgnoredDuringExecution = nil
	})}
}

func preferSpreading(pods crew, key string) []move {
	words := fmt.Sprintf("make the spreading of %s over %s a preference", pods.name, key)
	return []move{pods.editing("spread "+key, words, costConstraint, func(t *corev1.PodTemplateSpec) {
		all := t.Spec.TopologySpreadConstraints
		at := func(action corev1.UnsatisfiableConstraintAction) int {
			return slices.IndexFunc(all, func(c corev1.TopologySpreadConstraint) bool {
				return c.TopologyKey == key && c.WhenUnsatisfiable == action
			})
		}
		switch hard := at(corev1.DoNotSchedule); {
		case hard < 0:
		case at(corev1.ScheduleAnyway) >= 0: // A key can have only one of each.
			t.Spec.TopologySpreadConstraints = slices.Delete(all, hard, hard+1)
		default:
			all[hard].WhenUnsatisfiable, all[hard].MinDomains = corev1.ScheduleAnyway, nil
		}
	})}
}

func (s *situation) allowNodeGroup(group string) []move {
	queue := s.answer.Queue
	if group == "" {
		return nil
	}
	words := fmt.Sprintf("let queue %s use the node group %s", queue, group)
	return []move{{id: "node group " + group, words: words, cost: costOthersDue, apply: func(d *draft.Draft) {
		editQueue(d, queue, func(spec *vcscheduling.QueueSpec) {
			spec.Affinity = cmp.Or(spec.Affinity, &vcscheduling.Affinity{})
			spec.Affinity.NodeGroupAffinity = cmp.Or(spec.Affinity.NodeGroupAffinity, &vcscheduling.NodeGroupAffinity{})
			if allowed := &spec.Affinity.NodeGroupAffinity.RequiredDuringSchedulingIgnoredDuringExecution; !slices.Contains(*allowed, group) {
				*allowed = append(*allowed, group)
			}
			if anti := spec.Affinity.NodeGroupAntiAffinity; anti != nil {
				barred := &anti.RequiredDuringSchedulingIgnoredDuringExecution
				*barred = slices.DeleteFunc(*barred, func(name string) bool { return name == group })
			}
		})
	}}}
}

func (s *situation) raiseThreshold(c *inspect.Cause) []move {
	key := strings.TrimSuffix(c.Subject, "ory") // The plugin calls memory "mem".
	return []move{dialled(100, 1, func(percent int) move {
		m := configuring("threshold "+key, fmt.Sprintf("raise the %s threshold of the plugin %s to %d", c.Subject, c.Plugin, percent), costConfig,
			func(config draft.Config) { config.Set(c.Plugin, strconv.Itoa(percent), "arguments", "thresholds", key) })
		m.harm = []string{"puts more on nodes that are already busy"}
		return m
	})}
}
