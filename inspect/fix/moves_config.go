package fix

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// configuring returns the move that edits the scheduler's configuration.
func configuring(id, words string, price cost, change func(draft.Config)) move {
	return move{
		id: id, words: words, cost: price, notes: []string{"This changes the scheduler for every job."},
		apply: func(d *draft.Draft) { d.EditConfig(words, change) },
	}
}

func (s *situation) raiseOvercommit(c *inspect.Cause) []move {
	const step, most = 0.05, 10
	factor := 0.0
	for _, l := range c.Limits {
		factor = max(factor, (l.Bound+l.Shortfall)/s.total(l.Resource))
	}
	if factor == 0 || factor > most || math.IsNaN(factor) {
		return nil
	}
	value := strconv.FormatFloat(float64(steps(factor, step))*step, 'f', 2, 64)
	return []move{configuring("overcommit", "raise overcommit-factor to "+value, costSmallerJob, func(config draft.Config) {
		config.Set(c.Plugin, value, "arguments", "overcommit-factor")
	})}
}

// total returns what the nodes offer of a resource.
func (s *situation) total(resource corev1.ResourceName) float64 {
	for _, event := range first(s.in.Session().Events, 1) {
		if open, ok := event.Detail.(*trace.Open); ok {
			return open.Total.Of(resource)
		}
	}
	return 0
}

func (s *situation) dropQuotaPlugin(c *inspect.Cause) []move {
	if c.Stage != inspect.StageEnqueue {
		return nil
	}
	words := fmt.Sprintf("remove the plugin %s, and leave quotas to the API server", c.Plugin)
	return []move{configuring("plugin "+c.Plugin, words, costConfig, func(config draft.Config) { config.Remove(c.Plugin) })}
}

// addAction puts an action where Volcano's own examples have it: after allocate.
func (s *situation) addAction(action string) []move {
	m := configuring("action "+action, "add the action "+action, costConfig, func(config draft.Config) {
		actions := config.Actions()
		config.SetActions(slices.Insert(actions, slices.Index(actions, "allocate")+1, action))
	})
	m.evicting = true
	return []move{m}
}

// forgetRefusals has allocate test a node again for each pod of a role.
func forgetRefusals(c *inspect.Cause) []move {
	const cache = "predicateErrorCacheEnable"
	if c.Rule != trace.CodeRemembered {
		return nil
	}
	return []move{configuring(cache, "set "+cache+" to false on allocate", costSmallerJob, func(config draft.Config) {
		config.SetActionArgument("allocate", cache, "false")
	})}
}

// skipGates admits a job that could evict its way in, were it admitted.
func (s *situation) skipGates(c *inspect.Cause) []move {
	if c.Rule != trace.CodeNotAdmitted {
		return nil
	}
	var plugins []string
	for _, tier := range s.in.Scheduler().Config().Tiers {
		for _, plugin := range tier {
			if slices.ContainsFunc(s.answer.Causes, func(gate inspect.Cause) bool { return gate.Stage == inspect.StageEnqueue && gate.Plugin == plugin.Name }) {
				plugins = append(plugins, plugin.Name)
			}
		}
	}
	words := "set enableJobEnqueued to false on " + text.List(plugins, 0) + ", so that the job is admitted and may " + c.Subject
	return []move{configuring("gates "+strings.Join(plugins, " "), words, costConfig, func(config draft.Config) {
		for _, plugin := range plugins {
			config.Set(plugin, "false", "enableJobEnqueued")
		}
	})}
}

// liftVetoes returns, for each rule that spares pods, the change that stops it.
func (s *situation) liftVetoes(c *inspect.Cause) []move {
	var moves []move
	for _, spared := range first(c.Spared, maxNames) {
		victim, _ := s.cluster().Get(spared.Examples[0].Key()).(*cluster.Pod)
		if victim == nil {
			continue
		}
		switch job := s.in.WorkloadOf(victim); spared.Rule {
		case trace.CodeGangMinimum, trace.CodeDominantShare:
			flag := map[string]string{"preempt": "enablePreemptable", "reclaim": "enableReclaimable"}[c.Subject]
			moves = append(moves, configuring(flag+" "+spared.Plugin, fmt.Sprintf("set %s to false on %s, which lifts its veto", flag, spared.Plugin),
				costConfig, func(config draft.Config) { config.Set(spared.Plugin, "false", flag) }))
		case trace.CodePriority:
			moves = append(moves, s.outrank(job)...)
		case trace.CodeNotReclaimable:
			moves = append(moves, s.makeReclaimable(job)...)
		default:
		}
	}
	return moves
}

func (s *situation) makeReclaimable(victim *inspect.Workload) []move {
	if victim.PodGroup == nil {
		return nil
	}
	queue := s.input.Setup.QueueOr(victim.PodGroup.Spec.Queue)
	return []move{{id: "reclaimable " + queue, words: "make queue " + queue + " reclaimable", cost: costOthersDue, apply: func(d *draft.Draft) {
		editQueue(d, queue, func(spec *vcscheduling.QueueSpec) { spec.Reclaimable = new(true) })
	}}}
}

// outrank gives the job the lowest PriorityClass that is above another job's.
func (s *situation) outrank(victim *inspect.Workload) []move {
	w, priority := s.answer.Workload, s.in.Scheduler().JobPriority(victim.Group)
	higher := filter(slices.Collect(s.cluster().PriorityClasses().All()), func(class *schedulingv1.PriorityClass) bool {
		return class.Value > priority && !strings.HasPrefix(class.Name, "system-")
	})
	if len(higher) == 0 || w.PodGroup == nil {
		return nil
	}
	class := slices.MinFunc(higher, func(a, b *schedulingv1.PriorityClass) int { return cmp.Compare(a.Value, b.Value) }).Name
	m := move{id: "priority", words: "give the job the PriorityClass " + class, cost: costLimit}
	patch := func(d *draft.Draft) {
		draft.Edit(d, groupKey(w.Group), func(group *vcscheduling.PodGroup) { group.Spec.PriorityClassName = class })
	}
	m.apply = func(d *draft.Draft) {
		switch draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner) {
		case draft.VolcanoJob:
			draft.Edit(d, w.Owner, func(job *vcbatch.Job) { job.Spec.PriorityClassName = class })
			return
		case draft.Operator:
			d.ResubmitByHand(w.Owner, w.PodGroup.Name, m.words)
		default:
		}
		patch(d)
	}
	if s.isRebuilt(w) {
		m.apply = s.throughTemplate(w, m.words, func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName, t.Spec.Priority = class, nil }, patch)
	}
	return []move{m}
}
