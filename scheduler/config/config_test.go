package config_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

func parse(text string) (*config.Config, error) {
	return config.Parse(text, config.Dialect{Features: scheduler.Features()})
}

func plugin(entry string) string { return "actions: allocate\ntiers: [{plugins: [" + entry + "]}]" }

func aliasBomb() string {
	lines := []string{"actions: allocate", "a: &a [x, x, x, x, x, x, x, x, x]"}
	for name := 'b'; name < 'n'; name++ {
		lines = append(lines, string(name)+": &"+string(name)+" ["+strings.Repeat("*"+string(name-1)+", ", 9)+"x]")
	}
	return strings.Join(lines, "\n")
}

var refused = map[string]string{
	"actions: alocate":                           `there is no action "alocate"; did you mean "allocate"?`,
	"actions: allocate,":                         "a name is empty",
	"tiers: []":                                  "a name is empty",
	"actions: [allocate]":                        "line 1",
	"actions: allocate\n\ttiers: []":             "line 2",
	plugin(`{name: gang, enableJobReady: "no"}`): "enableJobReady must be true or false",
	plugin("{name: drf, enableHierarchy: true}, {name: proportion}"): "cannot share a tier",
	aliasBomb():                           "excessive aliasing",
	"x: " + strings.Repeat("[", 20000):    "exceeded max depth",
	strings.Repeat("#", config.MaxSize+1): "the limit is",
}

func TestParseRefusesWhatVolcanoDoes(t *testing.T) {
	for text, want := range refused {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.60q) = %v, want an error with %q", text, err, want)
		}
	}
}

var warned = map[string]string{
	plugin("{name: usage, arguments: {thresholds: {cpu: 80.5}}}"):  "reads its cpu threshold as 0",
	plugin(`{name: usage, arguments: {thresholds: {mem: "80"}}}`):  "reads its mem threshold as 0",
	plugin("{name: usage, arguments: {thresholds: {memory: 70}}}"): `ignores the threshold "memory"`,
	"actions: allocate\ntier: []":                                  `the file has the unknown key "tier", which Volcano ignores; did you mean "tiers"?`,
	plugin("{name: proportion, enableOverused: false}"):            `did you mean "enabledOverused"?`,
	plugin("{name: binpack, arguments: {binpack.wieght: 3}}"):      `did you mean "binpack.weight"?`,
	plugin(`{name: binpack, arguments: {binpack.weight: "3"}}`):    "must be a whole number without quotes",
	plugin("{name: proportoin}"):                                   `did you mean "proportion"?`,
	plugin("{name: numa-aware}"):                                   "is not modelled",
	plugin("{name: kube-policy, arguments: {predicates: Other}}"):  `has no rule "Other"`,
	"actions: allocate\nconfigurations: [{name: alocate}]":         "it names no action",
	"actions: allocate\nmetrics: {addres5: here}":                  `did you mean "address"?`,
}

func TestParseWarnsOfWhatVolcanoIgnores(t *testing.T) {
	for text, want := range warned {
		c, err := parse(text)
		if err != nil {
			t.Fatalf("Parse(%q): %v", text, err)
		}
		if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, want) {
			t.Errorf("Parse(%q) warns %v, want once with %q", text, c.Warnings, want)
		}
	}
}

func TestFlagsAndArguments(t *testing.T) {
	signature := config.Signature{"a": config.Int, "b": config.Int, "c": config.Int, "d": config.Bool}
	features := append(scheduler.Features(), config.Feature{Kind: config.PluginKind, Name: "p", Implemented: true, Arguments: signature})
	c, err := config.Parse(plugin(`{name: p, enablePredicate: false, arguments: {a: 5.0, b: "5", c: 5, d: "false"}}`), config.Dialect{Features: features})
	if err != nil {
		t.Fatal(err)
	}
	p := c.Plugin("p")
	if p.Enabled(trace.PointPrePredicate) || p.Enabled(trace.PointPredicate) || !p.Enabled(trace.PointNodeOrder) {
		t.Error("enablePredicate must turn off both predicate points, and no other")
	}
	if got := [...]int{p.Int("a", 1), p.Int("b", 1), p.Int("c", 1)}; got != [...]int{1, 1, 5} {
		t.Errorf(`5.0, "5" and 5 read as the integers %v, want only the last taken`, got)
	}
	if p.Float("c", 0) != 5 || p.Bool("d", true) {
		t.Error("an integer must serve as a number, and a string as a boolean")
	}
}

func TestAReleaseDoesNotKnowWhatItLacks(t *testing.T) {
	older := config.Dialect{Features: scheduler.Features(), Lacks: []string{"reclaim", "capacity", "enablePreferredOrder"}}
	if _, err := config.Parse("actions: reclaim", older); err == nil {
		t.Error("an action that the release lacks must refuse the file")
	}
	text := plugin("{name: capacity}, {name: nodegroup, arguments: {enablePreferredOrder: true}}")
	c, err := config.Parse(text, older)
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Warnings) != 2 || c.Plugin("capacity").Implemented || c.Plugin("nodegroup").Bool("enablePreferredOrder", false) {
		t.Errorf("the plugin and the argument must be ignored with a warning each, got %v", c.Warnings)
	}
	if c, _ := parse(text); len(c.Warnings) > 0 || !c.Plugin("nodegroup").Bool("enablePreferredOrder", false) {
		t.Error("the release that has them lost them too")
	}
}

func FuzzParse(f *testing.F) {
	for text := range warned {
		f.Add(text)
	}
	f.Add(plugin("{name: usage, arguments: {thresholds: {cpu: 70, 1: [2]}}}, {name: kube-policy, arguments: {priorities: {EqualPriority: x}}}"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err != nil {
			return
		}
		for _, action := range c.Actions {
			if scheduler.Features().Lookup(config.ActionKind, action) == nil {
				t.Errorf("accepted the action %q", action)
			}
		}
	})
}
