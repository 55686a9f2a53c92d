package daemon

import (
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

// A script is left out briefly at first, as one cut-off may be the machine's fault.
const (
	minBackoff = 5 * time.Second
	maxBackoff = 5 * time.Minute
)

// scriptBackoffs keeps a scoring script that was cut off from running in the
// next sessions, each of which it would slow as much. It is keyed by Score.
type scriptBackoffs map[string]scriptBackoff

type scriptBackoff struct {
	logic, reason string
	length        time.Duration
	until         time.Time
}

// cutOffs returns a cut-off of the first run of each script in back-off.
// An edited script gets a new chance at once.
func (r scriptBackoffs) cutOffs(c *cluster.Cluster, now time.Time) []cluster.CutOff {
	var cutOffs []cluster.CutOff
	for _, name := range slices.Sorted(maps.Keys(r)) {
		switch score, backoff := c.Scores().Named(name), r[name]; {
		case score == nil || score.Spec.Logic != backoff.logic || now.Sub(backoff.until) > maxBackoff:
			delete(r, name)
		case now.Before(backoff.until):
			cutOffs = append(cutOffs, cluster.CutOff{Script: name, Reason: backoff.reason + " in an earlier session"})
		}
	}
	return cutOffs
}

// observe backs off the scripts that a session cut off, twice as long as last time.
func (r scriptBackoffs) observe(recorded cluster.Input) {
	for _, cutOff := range recorded.CutOffs {
		score, last := recorded.Cluster.Scores().Named(cutOff.Script), r[cutOff.Script]
		if score == nil || recorded.Now.Before(last.until) {
			continue
		}
		length := min(max(2*last.length, minBackoff), maxBackoff)
		r[cutOff.Script] = scriptBackoff{score.Spec.Logic, cutOff.Reason, length, recorded.Now.Add(length)}
	}
}
