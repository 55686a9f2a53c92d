package config

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// An argument that trimming dropped would make a replay decide otherwise.
func TestTrimmingKeepsEveryArgument(t *testing.T) {
	samples := map[valueType]string{integer: "17", number: "1.5", boolean: "true", words: "1h30m", mapping: "{cpu: 17}"}
	for _, feature := range features {
		for key, wanted := range feature.arguments {
			entry := fmt.Sprintf("[{name: %s, arguments: {%s: %s}}]", feature.Name, key, samples[wanted])
			text := "configurations: " + entry
			if feature.Kind == PluginKind {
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
func deciding(c *Config) []string {
	parts := slices.Clone(c.Actions)
	for tier, plugins := range c.Tiers {
		for _, p := range plugins {
			feature := Lookup(PluginKind, p.Name)
			if feature == nil {
				continue
			}
			parts = append(parts, fmt.Sprintf("%d %s %t %d", tier, p.Name, p.Hierarchy, p.disabled))
			for _, key := range slices.Sorted(maps.Keys(feature.arguments)) {
				if wanted := feature.arguments[key]; wanted == boolean {
					parts = append(parts, fmt.Sprint(p.Bool(key, true), p.Bool(key, false)))
				} else if wanted != words {
					parts = append(parts, fmt.Sprint(p.Float(key, -1), p.Int(key, -1)))
				}
			}
		}
	}
	return parts
}
