package nodes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// staleAfter is the age at which a node's measured load no longer counts.
const staleAfter = 5 * time.Minute

var loadResources = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// load holds a figure for each of loadResources.
type load [len(loadResources)]float64

// usage refuses nodes whose measured load is too high, and scores quiet ones higher.
type usage struct {
	// percent is nil for a node without fresh metrics, which passes and scores 0.
	percent             []*load
	thresholds, weights load
	weight              float64
}

var _ interface {
	session.Predicate
	session.NodeOrderer
} = (*usage)(nil)

// OpenUsage opens the plugin usage.
func OpenUsage(s *session.Session, entry *config.Plugin) session.Plugin {
	u := &usage{
		weight:  float64(entry.Int("usage.weight", 5)),
		weights: load{float64(entry.Int("cpu.weight", 1)), float64(entry.Int("memory.weight", 1))},
	}
	for i, name := range loadResources {
		u.thresholds[i] = Threshold(entry.Arguments, name)
	}
	u.measure(s)
	return u
}

const defaultThreshold = 80

// thresholdKeys is parallel to loadResources.
var thresholdKeys = []string{"cpu", "mem"}

// Threshold returns the percentage of cpu or memory above which usage refuses a
// node. One that is no whole number is 0 (plugins/usage/usage.go, New).
func Threshold(arguments config.Arguments, resource corev1.ResourceName) float64 {
	thresholds, at := arguments.Section("thresholds"), slices.Index(loadResources[:], resource)
	if at < 0 || !thresholds.Has(thresholdKeys[at]) {
		return defaultThreshold
	}
	return float64(thresholds.Int(thresholdKeys[at], 0))
}

// CheckUsage warns of thresholds that do not mean what they say.
func CheckUsage(arguments config.Arguments) (warnings []trace.Warning) {
	thresholds := arguments.Section("thresholds")
	for _, key := range thresholds.Keys() {
		switch {
		case !slices.Contains(thresholdKeys, key):
			warnings = append(warnings, config.Warning(trace.CodeConfiguration, key,
				"the plugin usage ignores the threshold %q: it knows only cpu and mem", key))
		case thresholds.Has(key) && !thresholds.Is(key, config.Int):
			warnings = append(warnings, config.Warning(trace.CodeConfiguration, "thresholds."+key,
				"the plugin usage reads its %s threshold as 0, which refuses every node with any load: it must be %s", key, config.Int))
		}
	}
	return warnings
}

func (u *usage) measure(s *session.Session) {
	var missing, empty, stale []string
	u.percent = make([]*load, len(s.Nodes))
	for _, n := range s.Nodes {
		metrics := s.Cluster.NodeMetrics().Get("", n.Name())
		switch {
		case metrics == nil:
			missing = append(missing, n.Name())
		case !metrics.Timestamp.IsZero() && s.Now().Sub(metrics.Timestamp.Time) > staleAfter:
			stale = append(stale, n.Name())
		default:
			u.percent[n.ID] = percentOf(metrics.Usage, &n.Object.Status)
			if len(metrics.Usage) == 0 {
				empty = append(empty, n.Name())
			}
		}
	}
	s.WarnOfAny(trace.CodeMetricsMissing, "usage", "usage has no metrics for %s: such a node passes, and scores 0", missing)
	s.WarnOfAny(trace.CodeMetricsMissing, "usage", "usage found no series for %s: such a node counts as idle", empty)
	s.WarnOfAny(trace.CodeMetricsStale, "usage", "usage has only metrics older than 5m for %s: such a node passes, and scores 0", stale)
}

func percentOf(used corev1.ResourceList, node *corev1.NodeStatus) *load {
	var percent load
	for i, name := range loadResources {
		size, known := node.Capacity[name]
		if !known {
			size = node.Allocatable[name]
		}
		if amount := used[name]; size.Sign() > 0 {
			percent[i] = 100 * amount.AsFloat64Slow() / size.AsFloat64Slow()
		}
	}
	return &percent
}

func (u *usage) Rules(*session.Task) ([]session.Rule, trace.Verdict) {
	return []session.Rule{u}, session.Permit
}

func (u *usage) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	for i, name := range loadResources {
		if percent := u.percent[n.ID]; percent != nil && percent[i] > u.thresholds[i] {
			reasons = append(reasons, trace.Reason{Code: trace.CodeNodeLoad, Subject: string(name)})
		}
	}
	return reasons
}

func (u *usage) Columns(*session.Task) []session.Column {
	if u.weights[0]+u.weights[1] == 0 {
		return nil
	}
	return []session.Column{{Weight: u.weight, Scorer: u}}
}

func (u *usage) Equal(other session.Scorer) bool { return other == session.Scorer(u) }

func (u *usage) Score(n *session.Node) float64 {
	percent := u.percent[n.ID]
	if percent == nil {
		return 0
	}
	return (float64((100-percent[0])*u.weights[0]) + float64((100-percent[1])*u.weights[1])) / (u.weights[0] + u.weights[1])
}
