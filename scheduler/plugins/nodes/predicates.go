package nodes

import (
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// predicates applies kube-scheduler's filters, all but the test of resources.
type predicates struct {
	filter
	*binder
}

var _ interface {
	session.Predicate
	session.FirmPredicate
	session.Shaper
	session.Reserver
} = (*predicates)(nil)

// OpenPredicates opens the plugin predicates.
func OpenPredicates(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	enabled := func(name string) bool { return entry.Bool("predicate."+name+"Enable", true) }
	p := &predicates{binder: newBinder(v, enabled("VolumeBinding"))}
	p.filter = newFilter(v, func(v *view) ruleMakers {
		makers := ruleMakers{podCountRule, cordonRule}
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
		add("VolumeBinding", v.volumeAffinityRule, p.rule)
		return makers
	})
	return p
}

func (p *predicates) AppendShape(shape []byte, t *session.Task) []byte {
	return appendClaims(appendSpread(p.appendTerms(shape, t), t), t)
}
