// Package rerun answers questions by running sessions again: what a cluster
// comes to, what a change would alter, how two sessions differ, and whether a
// recorded one repeats. It returns data, which tui/report writes as text.
package rerun

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// SourceOf describes sessions that are run here, whatever their input was read from.
func SourceOf(in cluster.Input, origin cluster.Origin) inspect.Source {
	source := inspect.SourceOf(in, origin)
	source.Rerun = true
	return source
}

func warningsOf(s *trace.Session) (warnings []*trace.Warning) {
	for i := range s.Events {
		if w, ok := s.Events[i].Detail.(*trace.Warning); ok {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

// differingKeys returns, sorted, the keys under which a and b differ. A missing value counts as "".
func differingKeys(a, b map[string]string) []string {
	return lists.Filter(sets.List(sets.KeySet(a).Union(sets.KeySet(b))), func(key string) bool { return a[key] != b[key] })
}
