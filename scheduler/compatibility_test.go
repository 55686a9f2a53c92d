package scheduler_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/compatibility.md")

func featureTables() string {
	var b strings.Builder
	var previous config.Feature
	for _, feature := range scheduler.Features() {
		if kind := string(feature.Kind); feature.Kind != previous.Kind {
			fmt.Fprintf(&b, "\n| %s | Implemented | Notes |\n|---|---|---|\n", strings.ToUpper(kind[:1])+kind[1:])
		}
		name, implemented := "`"+feature.Name+"`", "**no**"
		if feature.Kind == "field" {
			name = feature.Name
		}
		if feature.Implemented {
			implemented = "yes"
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", name, implemented, feature.Note)
		previous = feature
	}
	return b.String() + "\n"
}

func TestTheCompatibilityPageListsTheFeatures(t *testing.T) {
	const path, begin, end = "../docs/compatibility.md", " -update -->\n", "<!-- end of features -->"
	page, err := os.ReadFile(path)
	must(t, err)
	before, rest, _ := strings.Cut(string(page), begin)
	tables, after, _ := strings.Cut(rest, end)
	if *update {
		must(t, os.WriteFile(path, []byte(before+begin+featureTables()+end+after), 0o644))
		return
	}
	expect(t, "the tables; -update rewrites them", tables, featureTables())
}
