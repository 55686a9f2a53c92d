package step

import (
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Scorers returns the plugins that are known to score the nodes at the Score step i.
func (t *Tree) Scorers(i int) (plugins []string) {
	if i == 0 {
		return nil
	}
	if f, ok := t.Event(t.Previous(i)).Detail.(*trace.Filter); ok {
		for _, scorer := range f.Scorers {
			// A capture has only the sum.
			if plugin, _, _ := strings.Cut(scorer, "/"); plugin != trace.TotalScorer {
				plugins = lists.AppendNew(plugins, plugin)
			}
		}
	}
	return plugins
}
