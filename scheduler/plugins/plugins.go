// Package plugins holds the policies that a configuration can name. Each is a
// type that implements some of the extension points in package session.
package plugins

import (
	"math"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/plugins/arbiter"
	"github.com/vcdebug/vcdebug/scheduler/plugins/nodes"
	"github.com/vcdebug/vcdebug/scheduler/plugins/shares"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// An opener makes a plugin's state for one session.
type opener func(s *session.Session, entry *config.Plugin) session.Plugin

// openers has an entry for each plugin that config.Features calls implemented.
var openers = map[string]opener{
	"priority":      openPriority,
	"gang":          openGang,
	"conformance":   openConformance,
	"overcommit":    shares.OpenOvercommit,
	"drf":           shares.OpenDRF,
	"proportion":    shares.OpenProportion,
	"capacity":      shares.OpenCapacity,
	"sla":           openSLA,
	"resourcequota": openResourceQuota,
	"pdb":           openPDB,
	"cdp":           openCDP,
	"predicates":    nodes.OpenPredicates,
	"nodeorder":     nodes.OpenNodeOrder,
	"binpack":       nodes.OpenBinpack,
	"nodegroup":     nodes.OpenNodeGroup,
	"usage":         nodes.OpenUsage,
	"kube-policy":   nodes.OpenPolicy,
	"arbiter":       arbiter.Open,
}

// Register opens the configured plugins, in order. The configuration has
// already warned of those that are not implemented.
func Register(s *session.Session) {
	for tier, entries := range s.Config.Tiers {
		for i := range entries {
			if open := openers[entries[i].Name]; open != nil {
				s.Register(&entries[i], uint8(min(tier+1, math.MaxUint8)), func() session.Plugin { return open(s, &entries[i]) })
			}
		}
	}
}
