package config

import (
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// A Dialect is how one release reads the file.
type Dialect struct {
	// Program names the release in warnings.
	Program  string
	Features Features
	// Lacks names the features and arguments that it does not know. An argument or a
	// flag that only one plugin or action lacks is written "capacity/enableHierarchy".
	// A plugin that lacks a flag does not answer at the points which that gates.
	Lacks               []string
	SkipsUnknownActions bool
}

func (d Dialect) lacksKey(owner, key string) bool {
	return len(d.Lacks) > 0 && (slices.Contains(d.Lacks, key) || slices.Contains(d.Lacks, owner+"/"+key))
}

// known returns the features less those, and the arguments, that the release lacks.
func (d Dialect) known() (kept Features) {
	for _, feature := range d.Features {
		feature.Arguments = maps.Clone(feature.Arguments)
		maps.DeleteFunc(feature.Arguments, func(key string, _ Type) bool { return d.lacksKey(feature.Name, key) })
		if !slices.Contains(d.Lacks, feature.Name) {
			kept = append(kept, feature)
		}
	}
	return kept
}

// warnOfLack warns of something that only other releases have.
func (c *Config) warnOfLack(name, what string) {
	c.warn(trace.CodeConfiguration, name, "%s does not have %s, and ignores it", c.dialect.Program, what)
}

// skipAction warns of an action that the release passes over.
func (c *Config) skipAction(name, meant string) {
	switch {
	case name == "":
	case slices.Contains(c.dialect.Lacks, name):
		c.warnOfLack(name, "the action "+name)
	case meant != "":
		c.warn(trace.CodeConfiguration, name, "%s skips the unknown action %q; did you mean %q?", c.dialect.Program, name, meant)
	default:
		c.warn(trace.CodeNotModelled, name, "the action %q is unknown: stock %s skips it, but a custom build may have it", name, c.dialect.Program)
	}
}
