package nodes

import (
	"github.com/vcdebug/vcdebug/scheduler/internal/config"
	"github.com/vcdebug/vcdebug/scheduler/internal/session"
)

// predicates applies kube-scheduler's filters, all but the test of resources.
type predicates struct {
	ruleMakers
	binder *binder
	// binding is set if claims are settled as pods are placed.
	binding bool
}

var _ interface {
	session.Predicate
	session.Shaper
	session.StepObserver
} = (*predicates)(nil)

// OpenPredicates opens the plugin predicates.
func OpenPredicates(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	p := &predicates{ruleMakers: ruleMakers{podCountRule, cordonRule}, binder: newBinder(v)}
	add := func(filter string, makers ...ruleMaker) (enabled bool) {
		if enabled = entry.Bool("predicate."+filter+"Enable", true); enabled {
			p.ruleMakers = append(p.ruleMakers, makers...)
		}
		return enabled
	}
	add("NodeAffinity", selectorRule)
	add("TaintToleration", taintRule)
	add("NodePorts", portRule)
	add("PodAffinity", v.podAffinityRule)
	add("NodeVolumeLimits", attachLimitRule)
	add("VolumeZone", v.volumeZoneRule)
	add("PodTopologySpread", v.spreadRule)
	p.binding = add("VolumeBinding", v.volumeAffinityRule, p.binder.rule)
	return p
}

func (p *predicates) AppendShape(shape []byte, t *session.Task) []byte {
	return appendClaims(appendSpread(p.binder.appendTerms(shape, t), t), t)
}

func (p *predicates) Observe(change session.Change) {
	if p.binding {
		p.binder.observe(change)
	}
}
