package scheduler_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/compatibility.md and docs/releases.md")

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

func differenceTable() string {
	var b strings.Builder
	b.WriteString("\n| Releases | What they do | Bug |\n|---|---|---|\n")
	subject := ""
	for _, d := range profile.Differences() {
		if d.Subject != subject {
			subject = d.Subject
			fmt.Fprintf(&b, "| | **%s** | |\n", subject)
		}
		releases := strings.NewReplacer("-", " to ", "1.16", "1.16 (main)").Replace(string(d.In))
		fmt.Fprintf(&b, "| %s | %s | %s |\n", releases, d.Says, map[bool]string{true: "yes"}[d.Bug])
	}
	return b.String() + "\n"
}

func checkGenerated(t *testing.T, path, end, want string) {
	const begin = " -update -->\n"
	page, err := os.ReadFile(path)
	must(t, err)
	before, rest, _ := strings.Cut(string(page), begin)
	tables, after, _ := strings.Cut(rest, end)
	if *update {
		must(t, os.WriteFile(path, []byte(before+begin+want+end+after), 0o644))
		return
	}
	expect(t, "the tables; -update rewrites them", tables, want)
}

func TestTheCompatibilityPageListsTheFeatures(t *testing.T) {
	checkGenerated(t, "../docs/compatibility.md", "<!-- end of features -->", featureTables())
}

func TestTheReleasesPageListsTheDifferences(t *testing.T) {
	checkGenerated(t, "../docs/releases.md", "<!-- end of differences -->", differenceTable())
}
