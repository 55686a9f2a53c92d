package scheduler

import (
	"cmp"

	"github.com/vcdebug/vcdebug/scheduler/config"
)

type (
	// Config is a parsed configuration file: its Actions, its Tiers of
	// plugins, its Metrics source, and Warnings about what it says in vain.
	Config = config.Config
	// PluginConfig is one entry of a tier, with its flags and arguments.
	PluginConfig = config.Plugin
	// MetricsConfig says where node load comes from.
	MetricsConfig = config.Metrics
	// Feature is an action, a plugin or a scheduling field, implemented or not.
	Feature = config.Feature
)

// HelmConfig has the effect of the configuration that Volcano's Helm chart installs.
const HelmConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: proportion
  - name: nodeorder
  - name: binpack
`

// BuiltinConfig has the effect of giving vc-scheduler no file that it accepts.
const BuiltinConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
  - name: predicates
  - name: proportion
  - name: nodeorder
`

// ParseConfig reads a configuration file, or [HelmConfig] if text is empty.
// It fails only where Volcano refuses the file.
func ParseConfig(text string) (*Config, error) { return config.Parse(cmp.Or(text, HelmConfig)) }

// Features lists everything that Volcano v1.15.1 schedules by, and the
// plugins that vcdebug adds.
func Features() []Feature { return config.Features() }
