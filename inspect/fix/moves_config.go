package fix

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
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
		s.offer(configuring(setting{field: argument}, "raise "+argument+" to "+value, costSmallerJob, func(file draft.Config) {
			file.Set(s.cause.Plugin, value, "arguments", argument)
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
		s.offer(configuring(setting{"plugin", plugin}, words, costConfig, func(file draft.Config) { file.Remove(plugin) }))
	}
}

func addAction(s *situation) {
	action := s.cause.Subject
	s.offer(configuring(setting{"action", action}, "add the action "+action, costConfig, func(file draft.Config) { file.PlaceAction(action) }))
}

// spelling is what [correctActions] sets.
var spelling = setting{field: "spelling"}

// correctActions mends a configuration that Volcano refuses for a misspelt action.
func correctActions(s *situation) {
	_, refusal := scheduler.RefusedConfig(s.in.Session().Input)
	unknown, found := errors.AsType[config.UnknownActionsError](refusal)
	if !found || slices.ContainsFunc(unknown, func(a config.UnknownAction) bool { return a.Meant == nil }) {
		return
	}
	corrections := lists.Map(unknown, func(a config.UnknownAction) string { return a.Name + " to " + a.Meant.Name })
	m := configuring(spelling, "correct the action "+text.List(corrections, 0)+", so that Volcano accepts its configuration", costRepair, func(file draft.Config) {
		for _, a := range unknown {
			file.RenameAction(a.Name, a.Meant.Name)
		}
	})
	if a, found := lists.Find(unknown, func(a config.UnknownAction) bool { return !a.Meant.Implemented }); found {
		m.apply, m.caveat = nil, "the action "+a.Meant.Name+" is not modelled"
	}
	s.offer(m)
}

// settlesDoubt reports whether all that is in doubt is which configuration is in force, and a plan puts one in force.
func (s *search) settlesDoubt(p plan) bool {
	doubts := s.answer.Doubts
	return p.index(spelling) >= 0 && s.answer.DoubtIsCommon && len(doubts) == 1 && doubts[0].Code == cluster.DoubtConfiguration
}

// allocateFirst lets allocate bind a pod before an action that evicts can pipeline it.
func allocateFirst(s *situation) {
	early := lists.Filter(s.in.Scheduler().Config().Before("allocate"), func(action string) bool { return vetoSwitches[action] != "" })
	if len(early) > 0 {
		s.offer(configuring(setting{field: "actions"}, "put the action allocate before "+text.List(early, 0), costRepair, func(file draft.Config) {
			for _, action := range slices.Backward(early) {
				file.PlaceAction(action)
			}
		}))
	}
}

// allowUngroupedNodes gives the nodes that are in no group to the queues that name none.
func allowUngroupedNodes(s *situation) {
	if s.in.Scheduler().LeavesNoNode(s.answer.Queue) {
		words := "set strict to false on " + s.cause.Plugin + ", so that a queue without affinity may use the nodes that are in no group"
		s.offer(configuring(setting{field: "strict"}, words, costRepair, func(file draft.Config) {
			file.Set(s.cause.Plugin, "false", "arguments", "strict")
		}))
	}
}

// disableErrorCache has allocate test a node again for each pod of a role.
func disableErrorCache(s *situation) {
	const cache = "predicateErrorCacheEnable"
	if s.cause.Rule == trace.CodeRemembered {
		s.offer(configuring(setting{field: cache}, "set "+cache+" to false on allocate", costSmallerJob, func(file draft.Config) {
			file.SetActionArgument("allocate", cache, "false")
		}))
	}
}

// thresholdKeys are the usage plugin's names for the resources.
var thresholdKeys = map[corev1.ResourceName]string{corev1.ResourceCPU: "cpu", corev1.ResourceMemory: "mem"}

func raiseThreshold(s *situation) {
	c, key := s.cause, thresholdKeys[corev1.ResourceName(s.cause.Subject)]
	s.offer(upTo(100, func(percent int) move {
		words := fmt.Sprintf("raise the %s threshold of the plugin %s to %d", c.Subject, c.Plugin, percent)
		m := configuring(setting{"threshold", key}, words, costConfig, func(file draft.Config) {
			file.Set(c.Plugin, strconv.Itoa(percent), "arguments", "thresholds", key)
		})
		m.harm = []string{"puts more on nodes that are already busy"}
		return m
	}))
}

// skipGates admits a job that could evict its way in, were it admitted.
func skipGates(s *situation) {
	if s.cause.Rule != trace.CodeNotAdmitted || s.goal.podless {
		return
	}
	var plugins []string
	for _, plugin := range slices.Concat(s.in.Scheduler().Config().Tiers...) {
		isItsGate := func(c inspect.Cause) bool { return c.Stage == inspect.StageEnqueue && c.Plugin == plugin.Name }
		if slices.ContainsFunc(s.answer.Causes, isItsGate) {
			plugins = append(plugins, plugin.Name)
		}
	}
	words := "set enableJobEnqueued to false on " + text.List(plugins, 0) + ", so that the job is admitted"
	m := configuring(setting{"enableJobEnqueued", strings.Join(plugins, " ")}, words, costConfig, func(file draft.Config) {
		for _, plugin := range plugins {
			file.Set(plugin, "false", "enableJobEnqueued")
		}
	})
	m.harm = []string{"other jobs that do not fit are admitted too, and get pods that only wait"}
	s.offer(m)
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
	words := fmt.Sprintf("set %s to false on %s, so that it shields no pod from %s", flag, plugin, s.cause.Subject)
	s.offer(configuring(setting{flag, plugin}, words, costConfig, func(file draft.Config) { file.Set(plugin, "false", flag) }))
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
	w, rival := s.answer.Workload, s.in.WorkloadOf(s.namedPods()[0])
	priority := s.in.Scheduler().JobPriority(rival.Group)
	class := s.classAbove(priority)
	if class == nil || w.PodGroup == nil || s.plan.index(frontOfLine) >= 0 {
		return
	}
	m := s.givingClass(class.Name, "give the job the PriorityClass "+class.Name)
	if own := s.in.Scheduler().JobPriority(w.Group); priority > own {
		m.harm = []string{fmt.Sprintf("puts it before %s, which was given a higher priority (%d against %d)", nameOf(rival.Owner), priority, own)}
		m.lastResort = !s.isLowestClass(priority)
	}
	s.offer(m)
}

// classAbove returns the lowest PriorityClass that is above a priority and not the system's, or nil.
func (s *situation) classAbove(priority int32) (lowest *schedulingv1.PriorityClass) {
	for class := range s.cluster().PriorityClasses().All() {
		if class.Value > priority && !strings.HasPrefix(class.Name, "system-") && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	return lowest
}

// jobPriority is what [situation.givingClass] sets.
var jobPriority = setting{field: "priority"}

func (s *situation) givingClass(class, words string) move {
	w := s.answer.Workload
	return move{sets: jobPriority, words: words, cost: costLimit, apply: s.editingGroup(w, groupEdit{
		words: "give the job the PriorityClass " + class,
		group: func(group *vcscheduling.PodGroup) { group.Spec.PriorityClassName = class },
		job:   func(job *vcbatch.Job) { job.Spec.PriorityClassName = class },
		field: custom.FieldPriorityClass, described: func(e operators.Editor) error { return e.SetPriorityClass(class) },
		template: func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName, t.Spec.Priority = class, nil },
	})}
}
