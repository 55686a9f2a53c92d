package daemon

import (
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

// A script rests briefly at first, as one cut-off may be the machine's fault.
const (
	shortestRest = 5 * time.Second
	longestRest  = 5 * time.Minute
)

// restingScripts keeps a scoring script that was cut off from running in the
// next sessions, each of which it would slow as much. It is keyed by Score.
type restingScripts map[string]scriptRest

type scriptRest struct {
	logic, reason string
	length        time.Duration
	until         time.Time
}

// cutOffs returns a cut-off of the first run of each script that still rests.
// An edited script gets a new chance at once.
func (r restingScripts) cutOffs(c *cluster.Cluster, now time.Time) []cluster.CutOff {
	var cutOffs []cluster.CutOff
	for _, name := range slices.Sorted(maps.Keys(r)) {
		switch score, rest := c.Scores().Named(name), r[name]; {
		case score == nil || score.Spec.Logic != rest.logic || now.Sub(rest.until) > longestRest:
			delete(r, name)
		case now.Before(rest.until):
			cutOffs = append(cutOffs, cluster.CutOff{Script: name, Reason: rest.reason + " in an earlier session"})
		}
	}
	return cutOffs
}

// observe rests the scripts that a session cut off, twice as long as last time.
func (r restingScripts) observe(recorded cluster.Input) {
	for _, cutOff := range recorded.CutOffs {
		score, last := recorded.Cluster.Scores().Named(cutOff.Script), r[cutOff.Script]
		if score == nil || recorded.Now.Before(last.until) {
			continue
		}
		length := min(max(2*last.length, shortestRest), longestRest)
		r[cutOff.Script] = scriptRest{score.Spec.Logic, cutOff.Reason, length, recorded.Now.Add(length)}
	}
}
