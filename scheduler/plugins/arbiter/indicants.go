package arbiter

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// staleAfter is when old samples earn a warning. Scripts still get them, as in Arbiter.
const staleAfter = 5 * time.Minute

// nodeIndicants is node.obi, keyed by "namespace-name".
type nodeIndicants map[string]indicant

type indicant struct {
	Metric map[string]metric `json:"metric"`
}

type metric struct {
	cluster.Series
	Avg float64 `json:"avg"`
	Max float64 `json:"max"`
	Min float64 `json:"min"`
}

// readIndicants returns node.obi by node, and warns of what is old or absent.
func readIndicants(s *session.Session) map[string]nodeIndicants {
	byNode := map[string]nodeIndicants{}
	var stale, empty, unmeasured []string
	for object := range s.Cluster.Indicants().All() {
		node := targetOf(object)
		if s.NodeNamed(node) == nil {
			continue
		}
		seen, newest, complete := summarise(object)
		if byNode[node] == nil {
			byNode[node] = nodeIndicants{}
		}
		byNode[node][object.Namespace+"-"+object.Name] = seen
		if !complete {
			empty = append(empty, cluster.NameOf(object))
		} else if s.Now().Sub(newest) > staleAfter {
			stale = append(stale, cluster.NameOf(object))
		}
	}
	// Where there is no indicant at all, the scripts presumably need none.
	for _, n := range s.Nodes {
		if byNode[n.Name()] == nil && s.Cluster.Indicants().Len() > 0 {
			unmeasured = append(unmeasured, n.Name())
		}
	}
	s.WarnOfAny(trace.CodeMetricsMissing, name, "no ObservabilityIndicant has samples for %s, so node.obi is null there", unmeasured)
	s.WarnOfAny(trace.CodeMetricsMissing, name, "a metric has no usable sample in %s", empty)
	s.WarnOfAny(trace.CodeMetricsStale, name, "scripts are given samples more than 5m old from %s", stale)
	return byNode
}

// targetOf returns the node that an indicant has samples of, or "".
func targetOf(object *cluster.Indicant) string {
	target, metrics := object.Spec.TargetRef, object.Status.Metrics
	if len(metrics) == 0 || target.Group != "" || target.Version != "v1" || target.Kind != "Node" {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(metrics)) {
		if target.Name == "" && len(metrics[key]) > 0 {
			target.Name = metrics[key][0].TargetItem
		}
	}
	return target.Name
}

// summarise also returns the time up to which every metric was sampled, and
// whether every metric has a usable sample.
func summarise(object *cluster.Indicant) (seen indicant, newest time.Time, complete bool) {
	seen, complete = indicant{map[string]metric{}}, true
	upTo := int64(math.MaxInt64)
	for key, list := range object.Status.Metrics {
		if len(list) == 0 {
			complete = false
			continue
		}
		m, last, usable := aggregate(list[0])
		// Zeros for samples that cannot be read would pass for an idle node.
		if usable || len(m.Records) == 0 {
			seen.Metric[key] = m
		}
		upTo, complete = min(upTo, last), complete && usable
	}
	return seen, time.UnixMilli(upTo), complete
}

func aggregate(series cluster.Series) (m metric, last int64, usable bool) {
	m.Series = series
	// A trace does not tell an empty list from none, so neither may a script.
	m.Records = append([]cluster.Sample{}, series.Records...)
	var values []float64
	var sum float64
	for _, sample := range series.Records {
		if value, err := strconv.ParseFloat(sample.Value, 64); err == nil && finite(value) {
			values, sum, last = append(values, value), sum+value, max(last, sample.Timestamp)
		}
	}
	if len(values) == 0 || !finite(sum) {
		return m, 0, false
	}
	m.Avg, m.Min, m.Max = sum/float64(len(values)), slices.Min(values), slices.Max(values)
	return m, last, true
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
