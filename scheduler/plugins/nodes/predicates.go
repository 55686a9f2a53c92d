package nodes

import (
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// predicates applies kube-scheduler's filters, all but the test of resources.
type predicates struct {
	filter
	*binder
	prepares bool
}

var _ interface {
	session.Predicate
	session.FirmPredicate
	session.Preparer
	session.Shaper
	session.Reserver
} = (*predicates)(nil)

// OpenPredicates opens the plugin predicates.
func OpenPredicates(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	enabled := func(name string) bool { return entry.Bool("predicate."+name+"Enable", true) }
	p := &predicates{binder: newBinder(v, enabled("VolumeBinding"))}
	p.prepares = slices.ContainsFunc([]string{"NodePorts", "PodAffinity", "PodTopologySpread", "VolumeBinding"}, enabled)
	// Putting a victim back first reserves its volumes, which fails for a pod that was never filtered.
	s.KeepView(p.enabled && !s.Profile.SeesSparedVictims)
	skipsCount := s.SkipsRules(s.Profile.IgnoresPodCount)
	p.filter = newFilter(v, func(v *view) ruleMakers {
		makers := ruleMakers{v.podCountRule, cordonRule}
		if skipsCount && v.outlook == session.Expected {
			makers = makers[1:]
		}
		add := func(name string, more ...ruleMaker) {
			if enabled(name) {
				makers = append(makers, more...)
			}
		}
		add("NodeAffinity", selectorRule)
		add("TaintToleration", taintRule)
		add("NodePorts", v.portRule)
		add("PodAffinity", v.podAffinityRule)
		add("NodeVolumeLimits", v.attachLimitRule)
		add("VolumeZone", v.volumeZoneRule)
		add("PodTopologySpread", v.spreadRule)
		if s.Profile.HasProportionalFilter && entry.Bool("predicate.ProportionalEnable", false) {
			makers = append(makers, v.proportionalRule(entry.Arguments))
		}
		add("VolumeBinding", v.afterChoice(v.volumeAffinityRule), v.afterChoice(p.rule))
		return makers
	})
	return p
}

// afterChoice puts a rule off until a node is chosen, where the release does that for its own pods.
func (v *view) afterChoice(maker ruleMaker) ruleMaker {
	if !v.s.Profile.VolumesAfterChoice {
		return maker
	}
	return func(t *session.Task) (session.Rule, *trace.Verdict) {
		rule, rejection := maker(t)
		if rule != nil && v.s.Index.Input.Setup.Schedules(t.Pod.Spec.SchedulerName) {
			rule = session.Late{Rule: rule}
		}
		return rule, rejection
	}
}

func (p *predicates) NeedsPrePredicate() bool { return p.prepares }

func (p *predicates) AppendShape(shape []byte, t *session.Task) []byte {
	return appendClaims(appendSpread(p.appendTerms(shape, t), t), t)
}
