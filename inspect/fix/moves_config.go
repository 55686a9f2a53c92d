package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// configuring returns the move that edits the scheduler's configuration.
func configuring(sets setting, words string, price cost, change func(draft.Config)) move {
	return move{
		sets: sets, words: words, cost: price, notes: []string{"This changes the scheduler for every job."},
		apply: func(d *draft.Draft) { d.EditConfig(words, change) },
	}
}

func raiseOvercommit(s *situation) {
	const argument, step, most = "overcommit-factor", 0.05, 10
	factor := 0.0
	for _, l := range s.cause.Limits {
		factor = max(factor, (l.Bound+l.Shortfall)/s.total(l.Resource))
	}
	if factor > 0 && factor <= most {
		value := strconv.FormatFloat(float64(steps(factor, step))*step, 'f', 2, 64)
		s.offer(configuring(setting{field: argument}, "raise "+argument+" to "+value, costSmallerJob, func(config draft.Config) {
			config.Set(s.cause.Plugin, value, "arguments", argument)
		}))
	}
}

// total returns what the nodes offer of a resource.
func (s *situation) total(resource corev1.ResourceName) float64 {
	if opening, found := lists.Find(s.in.Session().Events, func(e trace.Event) bool { return e.Kind == trace.KindOpen }); found {
		return opening.Detail.(*trace.Open).Total.Of(resource)
	}
	return 0
}

func dropQuotaPlugin(s *situation) {
	if plugin := s.cause.Plugin; s.cause.Stage == inspect.StageEnqueue {
		words := fmt.Sprintf("remove the plugin %s, and leave quotas to the API server", plugin)
		s.offer(configuring(setting{"plugin", plugin}, words, costConfig, func(config draft.Config) { config.Remove(plugin) }))
	}
}

func addAction(s *situation) {
	action := s.cause.Subject
	m := configuring(setting{"action", action}, "add the action "+action, costConfig, func(config draft.Config) { config.AddAction(action) })
	m.evicting = s.cause.Code == inspect.EvictionDisabled
	s.offer(m)
}

// disableErrorCache has allocate test a node again for each pod of a role.
func disableErrorCache(s *situation) {
	const cache = "predicateErrorCacheEnable"
	if s.cause.Rule == trace.CodeRemembered {
		s.offer(configuring(setting{field: cache}, "set "+cache+" to false on allocate", costSmallerJob, func(config draft.Config) {
			config.SetActionArgument("allocate", cache, "false")
		}))
	}
}

// thresholdKeys are the usage plugin's names for the resources.
var thresholdKeys = map[corev1.ResourceName]string{corev1.ResourceCPU: "cpu", corev1.ResourceMemory: "mem"}

func raiseThreshold(s *situation) {
	c, key := s.cause, thresholdKeys[corev1.ResourceName(s.cause.Subject)]
	s.offer(upTo(100, func(percent int) move {
		words := fmt.Sprintf("raise the %s threshold of the plugin %s to %d", c.Subject, c.Plugin, percent)
		m := configuring(setting{"threshold", key}, words, costConfig, func(config draft.Config) {
			config.Set(c.Plugin, strconv.Itoa(percent), "arguments", "thresholds", key)
		})
		m.harm = []string{"puts more on nodes that are already busy"}
		return m
	}))
}

// skipGates admits a job that could evict its way in, were it admitted.
func skipGates(s *situation) {
	if s.cause.Rule != trace.CodeNotAdmitted {
		return
	}
	var plugins []string
	for _, plugin := range slices.Concat(s.in.Scheduler().Config().Tiers...) {
		isItsGate := func(c inspect.Cause) bool { return c.Stage == inspect.StageEnqueue && c.Plugin == plugin.Name }
		if slices.ContainsFunc(s.answer.Causes, isItsGate) {
			plugins = append(plugins, plugin.Name)
		}
	}
	words := "set enableJobEnqueued to false on " + text.List(plugins, 0) + ", so that the job is admitted and may " + s.cause.Subject
	s.offer(configuring(setting{"enableJobEnqueued", strings.Join(plugins, " ")}, words, costConfig, func(config draft.Config) {
		for _, plugin := range plugins {
			config.Set(plugin, "false", "enableJobEnqueued")
		}
	}))
}

// liftVetoes seeks moves against each rule that spares pods, as if it were a cause
// of its own whose one party is such a pod.
func liftVetoes(s *situation) {
	for _, spared := range lists.First(s.cause.Spared, maxNames) {
		veto := *s
		veto.cause = &inspect.Cause{Plugin: spared.Plugin, Subject: s.cause.Subject, Objects: lists.First(spared.Examples, 1)}
		if len(veto.namedPods()) > 0 {
			veto.find(movesByRule[spared.Rule]...)
		}
		s.offered = veto.offered
	}
}

// vetoSwitches turn off a plugin's say in each action that evicts.
var vetoSwitches = map[string]string{"preempt": "enablePreemptable", "reclaim": "enableReclaimable"}

func disableVeto(s *situation) {
	flag, plugin := vetoSwitches[s.cause.Subject], s.cause.Plugin
	words := fmt.Sprintf("set %s to false on %s, which lifts its veto", flag, plugin)
	s.offer(configuring(setting{flag, plugin}, words, costConfig, func(config draft.Config) { config.Set(plugin, "false", flag) }))
}

func makeReclaimable(s *situation) {
	if group := s.in.WorkloadOf(s.namedPods()[0]).PodGroup; group != nil {
		queue := s.input.Setup.QueueOr(group.Spec.Queue)
		s.offer(editingQueue(setting{"reclaimable", queue}, "make queue "+queue+" reclaimable", costOthersDue,
			func(spec *vcscheduling.QueueSpec) { spec.Reclaimable = new(true) }))
	}
}

// outrank gives the job the lowest PriorityClass that is above another job's.
func outrank(s *situation) {
	w, priority := s.answer.Workload, s.in.Scheduler().JobPriority(s.in.WorkloadOf(s.namedPods()[0]).Group)
	higher := lists.Filter(slices.Collect(s.cluster().PriorityClasses().All()), func(class *schedulingv1.PriorityClass) bool {
		return class.Value > priority && !strings.HasPrefix(class.Name, "system-")
	})
	if len(higher) == 0 || w.PodGroup == nil {
		return
	}
	class := slices.MinFunc(higher, func(a, b *schedulingv1.PriorityClass) int { return cmp.Compare(a.Value, b.Value) }).Name
	words := "give the job the PriorityClass " + class
	s.offer(move{sets: setting{field: "priority"}, words: words, cost: costLimit, apply: s.editingGroup(w, groupEdit{
		words:    words,
		group:    func(group *vcscheduling.PodGroup) { group.Spec.PriorityClassName = class },
		job:      patching(w.Owner, func(job *vcbatch.Job) { job.Spec.PriorityClassName = class }),
		template: func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName, t.Spec.Priority = class, nil },
	})})
}
