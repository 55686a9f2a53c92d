package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// policy is the classic kube-scheduler: named predicates, and weighted
// priorities from 0 to 10.
type policy struct {
	filter
	columnMakers
	view       *view
	roundRobin bool
	// placed counts the placements that stand. It, not the number of ties so
	// far, turns the round robin, so that a discarded gang leaves no mark.
	placed int
}

var _ interface {
	session.Predicate
	session.FirmPredicate
	session.NodeOrderer
	session.Shaper
	session.TieBreaker
	session.StepObserver
	session.Timer
} = (*policy)(nil)

// optInPriorities were not among kube-scheduler's defaults.
var optInPriorities = []string{"MostRequestedPriority", "ImageLocalityPriority", "EqualPriority"}

// OpenPolicy opens the plugin kube-policy.
func OpenPolicy(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	v.classic = true
	p := &policy{view: v, roundRobin: entry.Bool("roundRobin", false)}
	p.filter = newFilter(v, func(v *view) ruleMakers {
		// The classic scheduler never considered a cordoned node, whatever its policy.
		makers, rules := ruleMakers{cordonRule}, v.classicRules()
		for _, name := range config.PolicyPredicates {
			if !entry.Has("predicates") || slices.Contains(entry.List("predicates"), name) {
				makers = append(makers, rules[name])
			}
		}
		return makers
	})
	scorers := v.classicScorers()
	for _, name := range config.PolicyPriorities {
		byDefault := oneIf(!entry.Has("priorities") && !slices.Contains(optInPriorities, name))
		weight := entry.Section("priorities").Int(name, int(byDefault))
		p.columnMakers = append(p.columnMakers, columnMaker{session.Column{Part: name, Weight: float64(weight)}, scorers[name]})
	}
	return p
}

func (v *view) classicRules() map[string]ruleMaker {
	return map[string]ruleMaker{
		"HostName":                hostNameRule,
		"PodFitsHostPorts":        v.portRule,
		"MatchNodeSelector":       selectorRule,
		"PodFitsResources":        v.resourceRule,
		"NoDiskConflict":          v.diskConflictRule,
		"PodToleratesNodeTaints":  taintRule,
		"MaxEBSVolumeCount":       v.diskCountRule(ebsDisks),
		"MaxGCEPDVolumeCount":     v.diskCountRule(gceDisks),
		"MaxAzureDiskVolumeCount": v.diskCountRule(azureDisks),
		"NoVolumeNodeConflict":    v.volumeAffinityRule,
		"NoVolumeZoneConflict":    v.volumeZoneRule,
		"CheckNodeMemoryPressure": pressureRule(corev1.NodeMemoryPressure, inBestEffortClass),
		"CheckNodeDiskPressure":   pressureRule(corev1.NodeDiskPressure, func(*index.Pod) bool { return true }),
		"MatchInterPodAffinity":   v.podAffinityRule,
	}
}

func (v *view) classicScorers() map[string]func(*session.Task) session.Scorer {
	return map[string]func(*session.Task) session.Scorer{
		"LeastRequestedPriority":     classicOccupancy(func(used, size float64) float64 { return size - used }),
		"MostRequestedPriority":      classicOccupancy(func(used, _ float64) float64 { return used }),
		"BalancedResourceAllocation": classicBalance,
		"SelectorSpreadPriority":     v.selectorSpreadScore,
		"NodeAffinityPriority":       func(t *session.Task) session.Scorer { return v.nodeAffinityScore(t, classicTop) },
		"InterPodAffinityPriority": func(t *session.Task) session.Scorer {
			return v.podAffinityScore(t, func(raw, low, high int64) int64 { return stretched(classicTop, raw, min(low, 0), max(high, 0)) })
		},
		"TaintTolerationPriority": func(t *session.Task) session.Scorer { return v.taintScore(t, classicTop) },
		"ImageLocalityPriority":   v.classicImageScore,
		"EqualPriority":           func(*session.Task) session.Scorer { return constant(1) },
	}
}

func (p *policy) AppendShape(shape []byte, t *session.Task) []byte {
	return append(p.view.appendSiblings(appendClaims(p.view.appendTerms(shape, t), t), t), t.Pod.Node...)
}

func (p *policy) Observe(change session.Change) {
	if change.Pod().Initial == index.Pending {
		p.placed += change.Sign
	}
}

func (p *policy) BreakTie(ties int) int {
	if !p.roundRobin {
		return -1
	}
	return p.placed % ties
}

func (*policy) TimeNodeWork() {}
