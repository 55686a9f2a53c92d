package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// Plugin is one entry of a tier.
type Plugin struct {
	Name string
	// Implemented is set if a session opens the plugin.
	Implemented bool
	Arguments
	// Hierarchy is the flag enableHierarchy.
	Hierarchy bool

	disabled []trace.Point
}

// Enabled reports whether the entry's flags let the plugin answer at point.
func (p *Plugin) Enabled(point trace.Point) bool { return !slices.Contains(p.disabled, point) }

const hierarchyFlag = "enableHierarchy"

// flagPoints lists Volcano's flags, in its uneven spelling, with the points
// they gate. Those without points gate only what is not modelled (conf/scheduler_conf.go, PluginOption).
var flagPoints = map[string][]trace.Point{
	"enableJobOrder":     {trace.PointJobOrder},
	"enableJobReady":     {trace.PointJobReady},
	"enableJobPipelined": {trace.PointJobPipelined},
	"enableJobEnqueued":  {trace.PointEnqueueable},
	"enableJobStarving":  {trace.PointJobStarving},
	"enableTaskOrder":    {trace.PointTaskOrder},
	"enableQueueOrder":   {trace.PointQueueOrder},
	"enablePreemptable":  {trace.PointPreemptable},
	"enableReclaimable":  {trace.PointReclaimable},
	"enablePreemptive":   {trace.PointPreemptive},
	"enablePredicate":    {trace.PointPrePredicate, trace.PointPredicate},
	"enableNodeOrder":    {trace.PointNodeOrder},
	"enableBestNode":     {trace.PointBestNode},
	"enabledOverused":    {trace.PointOverused},
	"enabledAllocatable": {trace.PointAllocatable},

	hierarchyFlag: nil, "enableTargetJob": nil, "enableReservedNodes": nil, "enabledVictim": nil,
	"enabledHyperNodeOrder": nil, "enabledHyperNodeGradient": nil, "enabledSubJobReady": nil,
	"enabledSubJobPipelined": nil, "enabledSubJobOrder": nil, "EnabledClusterOrder": nil, "enabledClusterOrder": nil,
}

func (c *Config) readPlugin(entry fileEntry) (Plugin, error) {
	plugin := Plugin{Name: entry.Name}
	for _, key := range slices.Sorted(maps.Keys(entry.Other)) {
		points, known := flagPoints[key]
		on, isBool := entry.Other[key].(bool)
		switch {
		case !known:
			c.warnOfKey("the plugin "+entry.Name, key, append(slices.Sorted(maps.Keys(flagPoints)), "name", "arguments"))
		case entry.Other[key] == nil:
		case !isBool:
			return plugin, fmt.Errorf("plugin %s: %s must be true or false, without quotes", entry.Name, key)
		case key == hierarchyFlag && on && c.dialect.lacksKey(entry.Name, key):
			c.warnOfLack(key, key+" for the plugin "+entry.Name)
		case key == hierarchyFlag:
			plugin.Hierarchy = on
		case !on:
			plugin.disabled = append(plugin.disabled, points...)
		}
	}
	for _, lacked := range c.dialect.Lacks {
		if flag, own := strings.CutPrefix(lacked, entry.Name+"/"); own {
			plugin.disabled = append(plugin.disabled, flagPoints[flag]...)
		}
	}
	switch feature := c.features.Lookup(PluginKind, entry.Name); {
	case feature == nil && c.dialect.Features.Lookup(PluginKind, entry.Name) != nil:
		c.warnOfLack(entry.Name, "the plugin "+entry.Name)
	case feature == nil:
		c.warn(trace.CodeNotModelled, entry.Name, "the plugin %q is unknown: stock Volcano skips it, but a custom build may have it%s",
			entry.Name, Hint(entry.Name, c.features.names(PluginKind)))
	case !feature.Implemented:
		c.warn(trace.CodeNotModelled, entry.Name, "the plugin %s is not modelled", entry.Name)
	default:
		plugin.Implemented, plugin.Arguments = true, c.readArguments(feature, entry.Arguments)
	}
	return plugin, nil
}
