// Package config reads Volcano's scheduler configuration file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// MaxSize is the largest file that Parse reads: the most a ConfigMap holds.
const MaxSize = 1 << 20

// Config is a parsed configuration file.
type Config struct {
	Actions []string
	Tiers   [][]Plugin
	Metrics Metrics
	// Warnings lists what Volcano would ignore, and what vcdebug does not model.
	Warnings []trace.Warning

	dialect         Dialect
	features        Features
	actionArguments map[string]Arguments
}

// Metrics says where node load comes from.
type Metrics struct {
	Type, Address      string
	Interval           time.Duration
	InsecureSkipVerify bool
}

// file mirrors the YAML. It is read with the parser that Volcano uses, so
// that the same files are accepted.
type file struct {
	Actions        string            `yaml:"actions"`
	Tiers          []fileTier        `yaml:"tiers"`
	Configurations []fileEntry       `yaml:"configurations"`
	Metrics        map[string]string `yaml:"metrics"`
	Other          map[string]any    `yaml:",inline"`
}

type fileTier struct {
	Plugins []fileEntry    `yaml:"plugins"`
	Other   map[string]any `yaml:",inline"`
}

type fileEntry struct {
	Name      string         `yaml:"name"`
	Arguments map[string]any `yaml:"arguments"`
	Other     map[string]any `yaml:",inline"`
}

// Parse reads a configuration. It fails only where a Volcano of this dialect refuses the file.
func Parse(content string, dialect Dialect) (*Config, error) {
	if len(content) > MaxSize {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d", len(content), MaxSize)
	}
	c, err := parse(content, dialect)
	// Warnings quote keys and are recorded, so they are those of the text that a trace holds.
	if trimmed := cluster.TrimConfig(content); err == nil && trimmed != content {
		if stored, err := parse(trimmed, dialect); err == nil {
			c.Warnings = stored.Warnings
		}
	}
	return c, err
}

// quotedValue matches what the parser's errors repeat of the file.
var quotedValue = regexp.MustCompile("(?s)(anchor )'.*'|(map key: ).*|`.*?`( into| as a)")

func parse(content string, dialect Dialect) (*Config, error) {
	var f file
	if err := yaml.Unmarshal([]byte(content), &f); err != nil {
		return nil, errors.New(quotedValue.ReplaceAllString(err.Error(), "${1}${2}***${3}"))
	}
	c := &Config{dialect: dialect, features: dialect.known(), actionArguments: map[string]Arguments{}}
	c.warnOfKeys("the file", f.Other, "actions", "tiers", "configurations", "metrics")
	if err := errors.Join(c.readActions(f), c.readTiers(f.Tiers)); err != nil {
		return nil, err
	}
	c.readMetrics(f.Metrics)
	return c, nil
}

// UnknownActionsError holds the names that are no action's. One is enough for Volcano to refuse the file.
type UnknownActionsError []UnknownAction

// UnknownAction is a name as written, and the action that it is near to, if any is.
type UnknownAction struct {
	Name  string
	Meant *Feature
}

func (e UnknownActionsError) Error() string {
	message := fmt.Sprintf("actions: there is no action %q", e[0].Name)
	if e[0].Meant != nil {
		message += fmt.Sprintf("; did you mean %q?", e[0].Meant.Name)
	}
	return message
}

func (c *Config) readActions(f file) error {
	var unknown UnknownActionsError
	for name := range strings.SplitSeq(f.Actions, ",") {
		name = strings.TrimSpace(name)
		feature := c.features.Lookup(ActionKind, name)
		switch {
		case name == "" && !c.dialect.SkipsUnknownActions:
			return errors.New(`actions: a name is empty; write them as "enqueue, allocate, backfill"`)
		case feature == nil:
			meant := cmp.Or(text.Near(name, c.features.names(ActionKind))...)
			if c.dialect.SkipsUnknownActions {
				c.skipAction(name, meant)
				continue
			}
			unknown = append(unknown, UnknownAction{name, c.features.Lookup(ActionKind, meant)})
		case !feature.Implemented:
			c.warn(trace.CodeNotModelled, name, "the action %s is not modelled", name)
		}
		c.Actions = append(c.Actions, name)
	}
	if unknown != nil {
		return unknown
	}
	for _, entry := range f.Configurations {
		feature := c.features.Lookup(ActionKind, entry.Name)
		if _, repeated := c.actionArguments[entry.Name]; feature == nil || repeated {
			c.warn(trace.CodeConfiguration, entry.Name,
				"configurations: the entry %q is ignored; it names no action, or repeats one", entry.Name)
			continue
		}
		c.warnOfKeys("the action "+entry.Name, entry.Other, "name", "arguments")
		c.actionArguments[entry.Name] = c.readArguments(feature, entry.Arguments)
	}
	return nil
}

func (c *Config) readTiers(tiers []fileTier) error {
	for i, tier := range tiers {
		c.warnOfKeys(fmt.Sprintf("tier %d", i+1), tier.Other, "plugins")
		var plugins []Plugin
		var drfTree, proportion bool
		for _, entry := range tier.Plugins {
			plugin, err := c.readPlugin(entry)
			if err != nil {
				return fmt.Errorf("tier %d: %w", i+1, err)
			}
			drfTree = drfTree || plugin.Name == "drf" && plugin.Hierarchy
			proportion = proportion || plugin.Name == "proportion"
			plugins = append(plugins, plugin)
		}
		if drfTree && proportion {
			return fmt.Errorf("tier %d: drf with enableHierarchy cannot share a tier with proportion", i+1)
		}
		c.Tiers = append(c.Tiers, plugins)
	}
	return nil
}

func (c *Config) readMetrics(section map[string]string) {
	c.Metrics = Metrics{
		Type:               section["type"],
		Address:            section["address"],
		Interval:           30 * time.Second,
		InsecureSkipVerify: section["tls.insecureSkipVerify"] == "true",
	}
	if interval, err := time.ParseDuration(section["interval"]); err == nil && interval > 0 {
		c.Metrics.Interval = interval
	}
	known := []string{"type", "address", "interval", "tls.insecureSkipVerify"}
	for _, key := range slices.Sorted(maps.Keys(section)) {
		if !slices.Contains(known, key) && !strings.HasPrefix(key, "elasticsearch.") {
			c.warnOfKey("metrics", key, known)
		}
	}
}

// HasAction reports whether the named action runs.
func (c *Config) HasAction(name string) bool { return slices.Contains(c.Actions, name) }

// Before returns the actions that run before the named one, if that runs at all.
func (c *Config) Before(name string) []string {
	return slices.Clip(c.Actions[:max(slices.Index(c.Actions, name), 0)])
}

// ActionArguments returns the arguments of the named action.
func (c *Config) ActionArguments(name string) Arguments { return c.actionArguments[name] }

// Plugin returns the first entry for the named plugin, or nil.
func (c *Config) Plugin(name string) *Plugin {
	for _, tier := range c.Tiers {
		for i := range tier {
			if tier[i].Name == name {
				return &tier[i]
			}
		}
	}
	return nil
}

// Reads reports whether a configured plugin decides by objects of this kind.
func (c *Config) Reads(kind cluster.Kind) bool {
	return slices.ContainsFunc(c.features, func(f Feature) bool { return f.Reads == kind && c.Plugin(f.Name) != nil })
}

// AddedPlugins returns the configured plugins that Volcano lacks.
func (c *Config) AddedPlugins() (names []string) {
	for _, f := range c.features {
		if f.Added && c.Plugin(f.Name) != nil {
			names = append(names, f.Name)
		}
	}
	return names
}
