// Package rerun answers questions by running sessions again: what a cluster
// comes to, what a change would alter, how two sessions differ, and whether a
// recorded one repeats. It returns data, which tui/report writes as text.
package rerun

import (
	"iter"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/trace"
)

// SourceOf describes sessions that are run here, whatever their input was read from.
func SourceOf(in cluster.Input, origin cluster.Origin) inspect.Source {
	source := inspect.SourceOf(in, origin)
	source.Rerun = true
	return source
}

func warningsOf(s *trace.Session) iter.Seq[*trace.Warning] {
	return func(yield func(*trace.Warning) bool) {
		for i := range s.Events {
			if w, ok := s.Events[i].Detail.(*trace.Warning); ok && !yield(w) {
				return
			}
		}
	}
}
