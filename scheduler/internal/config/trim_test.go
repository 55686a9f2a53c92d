package config

import (
	"fmt"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// An argument that trimming dropped would make a replay decide otherwise.
func TestTrimmingKeepsEveryArgument(t *testing.T) {
	samples := map[valueType]string{integer: "17", number: "1.5", boolean: "true", words: `"a, b/c"`, mapping: "{cpu: 17}"}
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
