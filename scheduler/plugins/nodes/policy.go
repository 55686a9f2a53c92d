package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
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

// A classicPredicate is a rule by kube-scheduler's name for it.
type classicPredicate struct {
	name string
	rule ruleMaker
}

// classicPredicates are in the order that they apply.
func (v *view) classicPredicates() []classicPredicate {
	return []classicPredicate{
		{"HostName", hostNameRule},
		{"PodFitsHostPorts", v.portRule},
		{"MatchNodeSelector", selectorRule},
		{"PodFitsResources", v.resourceRule},
		{"NoDiskConflict", v.diskConflictRule},
		{"PodToleratesNodeTaints", taintRule},
		{"MaxEBSVolumeCount", v.diskCountRule(ebsDisks)},
		{"MaxGCEPDVolumeCount", v.diskCountRule(gceDisks)},
		{"MaxAzureDiskVolumeCount", v.diskCountRule(azureDisks)},
		{"NoVolumeNodeConflict", v.volumeAffinityRule},
		{"NoVolumeZoneConflict", v.volumeZoneRule},
		{"CheckNodeMemoryPressure", pressureRule(corev1.NodeMemoryPressure, inBestEffortClass)},
		{"CheckNodeDiskPressure", pressureRule(corev1.NodeDiskPressure, func(*index.Pod) bool { return true })},
		{"MatchInterPodAffinity", v.podAffinityRule},
	}
}

// classicPriorities have kube-scheduler's default weights.
func (v *view) classicPriorities() columnMakers {
	priority := func(name string, weight float64, scorer func(*session.Task) session.Scorer) columnMaker {
		return columnMaker{session.Column{Part: name, Weight: weight}, scorer}
	}
	return columnMakers{
		priority("LeastRequestedPriority", 1, classicOccupancy(false)),
		priority("MostRequestedPriority", 0, classicOccupancy(true)),
		priority("BalancedResourceAllocation", 1, classicBalance),
		priority("SelectorSpreadPriority", 1, v.selectorSpreadScore),
		priority("NodeAffinityPriority", 1, func(t *session.Task) session.Scorer { return v.nodeAffinityScore(t, classicTop) }),
		priority("InterPodAffinityPriority", 1, func(t *session.Task) session.Scorer {
			return v.podAffinityScore(t, stretched(classicTop, true))
		}),
		priority("TaintTolerationPriority", 1, func(t *session.Task) session.Scorer { return v.taintScore(t, classicTop) }),
		priority("ImageLocalityPriority", 0, v.classicImageScore),
		priority("EqualPriority", 0, func(*session.Task) session.Scorer { return constant{1, "the same on every node"} }),
	}
}

// PolicyRules names the predicates and the priorities of kube-policy.
func PolicyRules() (predicates, priorities []string) {
	var v view
	return lists.Map(v.classicPredicates(), func(p classicPredicate) string { return p.name }),
		lists.Map(v.classicPriorities(), func(p columnMaker) string { return p.Part })
}

// CheckPolicy reports an unknown rule as not modelled rather than misspelt:
// kube-scheduler had more of them, and any one can decide a placement.
func CheckPolicy(arguments config.Arguments) (warnings []trace.Warning) {
	check := func(name string, known []string) {
		if !slices.Contains(known, name) {
			warnings = append(warnings, config.Warning(trace.CodeNotModelled, name,
				"the plugin kube-policy has no rule %q%s", name, config.Hint(name, known)))
		}
	}
	predicates, priorities := PolicyRules()
	for _, name := range arguments.List("predicates") {
		check(name, predicates)
	}
	weights := arguments.Section("priorities")
	for _, name := range weights.Keys() {
		check(name, priorities)
		if !weights.Is(name, config.Int) {
			warnings = append(warnings, config.Warning(trace.CodeConfiguration, name,
				"the plugin kube-policy ignores %s, whose weight must be %s", name, config.Int))
		}
	}
	return warnings
}

// OpenPolicy opens the plugin kube-policy.
func OpenPolicy(s *session.Session, entry *config.Plugin) session.Plugin {
	v := newView(s)
	v.classic = true
	p := &policy{view: v, columnMakers: v.classicPriorities(), roundRobin: entry.Bool("roundRobin", false)}
	p.filter = newFilter(v, func(v *view) ruleMakers {
		// The classic scheduler never considered a cordoned node, whatever its policy.
		makers := ruleMakers{cordonRule}
		for _, predicate := range v.classicPredicates() {
			if !entry.Has("predicates") || slices.Contains(entry.List("predicates"), predicate.name) {
				makers = append(makers, predicate.rule)
			}
		}
		return makers
	})
	if entry.Has("priorities") {
		for i, maker := range p.columnMakers {
			p.columnMakers[i].Weight = float64(entry.Section("priorities").Int(maker.Part, 0))
		}
	}
	return p
}

func (p *policy) AppendShape(shape []byte, t *session.Task) []byte {
	return append(p.view.appendSiblings(appendClaims(p.view.appendTerms(shape, t), t), t), t.Pod.Node...)
}

func (p *policy) Observe(change session.Change) {
	if change.Pod().Initial == taskstatus.Pending {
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
