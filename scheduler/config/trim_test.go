package config_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

// An argument that trimming dropped would make a replay decide otherwise.
func TestTrimmingKeepsEveryArgument(t *testing.T) {
	samples := map[config.Type]string{
		config.Int: "17", config.Number: "1.5", config.Bool: "true", config.String: "1h30m", config.Mapping: "{cpu: 17}",
	}
	for _, feature := range scheduler.Features() {
		for key, wanted := range feature.Arguments {
			entry := fmt.Sprintf("[{name: %s, arguments: {%s: %s}}]", feature.Name, key, samples[wanted])
			text := "configurations: " + entry
			if feature.Kind == config.PluginKind {
				text = "tiers: [{plugins: " + entry + "}]"
			}
			if trimmed := cluster.TrimConfig(text); trimmed != text {
				t.Errorf("%s\nis trimmed to\n%s", text, trimmed)
			}
		}
	}
}

func FuzzTrimmingKeepsWhatDecides(f *testing.F) {
	f.Add("actions: allocate # a\nx: &x {name: binpack, arguments: {binpack.cpu: 0x10}}\ntiers: [{plugins: [*x, {<<: *x}]}]")
	f.Add("actions: allocate\ntiers:\n- plugins:\n  - {name: gang, enableJobOrder: no, key: a}\n  - name: sla\n" +
		"    arguments: {sla-waiting-time: 1h2m}")
	f.Fuzz(func(t *testing.T, text string) {
		whole, err := parse(text)
		if err != nil {
			return
		}
		trimmed, err := parse(cluster.TrimConfig(text))
		if err != nil {
			t.Fatalf("%q is refused once trimmed: %v", text, err)
		}
		if want, got := deciding(whole), deciding(trimmed); !slices.Equal(want, got) {
			t.Errorf("%q gives %v, and once trimmed %v", text, want, got)
		}
	})
}

// deciding lists the actions, and each modelled plugin with its switches and numbers.
func deciding(c *config.Config) []string {
	parts := slices.Clone(c.Actions)
	for tier, plugins := range c.Tiers {
		for _, p := range plugins {
			feature := scheduler.Features().Lookup(config.PluginKind, p.Name)
			if feature == nil {
				continue
			}
			parts = append(parts, fmt.Sprintf("%d %s %t", tier, p.Name, p.Hierarchy))
			for point := range trace.Point(math.MaxUint8) {
				if !p.Enabled(point) {
					parts = append(parts, fmt.Sprint("without ", point))
				}
			}
			for _, key := range slices.Sorted(maps.Keys(feature.Arguments)) {
				if wanted := feature.Arguments[key]; wanted == config.Bool {
					parts = append(parts, fmt.Sprint(p.Bool(key, true), p.Bool(key, false)))
				} else if wanted != config.String {
					parts = append(parts, fmt.Sprint(p.Float(key, -1), p.Int(key, -1)))
				}
			}
		}
	}
	return parts
}
