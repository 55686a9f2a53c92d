package config_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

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
		if _, err := config.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.60q) = %v, want an error with %q", text, err, want)
		}
	}
}

var warned = map[string]string{
	"actions: allocate\ntier: []":                                 `the file has the unknown key "tier", which Volcano ignores; did you mean "tiers"?`,
	plugin("{name: proportion, enableOverused: false}"):           `did you mean "enabledOverused"?`,
	plugin("{name: binpack, arguments: {binpack.wieght: 3}}"):     `did you mean "binpack.weight"?`,
	plugin(`{name: binpack, arguments: {binpack.weight: "3"}}`):   "must be a whole number without quotes",
	plugin("{name: proportoin}"):                                  `did you mean "proportion"?`,
	plugin("{name: numa-aware}"):                                  "is not modelled",
	plugin("{name: kube-policy, arguments: {predicates: Other}}"): `has no rule "Other"`,
	"actions: allocate\nconfigurations: [{name: alocate}]":        "it names no action",
	"actions: allocate\nmetrics: {addres5: here}":                 `did you mean "address"?`,
}

func TestParseWarnsOfWhatVolcanoIgnores(t *testing.T) {
	for text, want := range warned {
		c, err := config.Parse(text)
		if err != nil {
			t.Fatalf("Parse(%q): %v", text, err)
		}
		if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, want) {
			t.Errorf("Parse(%q) warns %v, want once with %q", text, c.Warnings, want)
		}
	}
}

func TestFlagsAndArguments(t *testing.T) {
	c, err := config.Parse(plugin(`{name: predicates, enablePredicate: false, arguments: {a: 5.0, b: "5", c: 5, d: "false"}}`))
	if err != nil {
		t.Fatal(err)
	}
	p := c.Plugin("predicates")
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

func FuzzParse(f *testing.F) {
	for text := range warned {
		f.Add(text)
	}
	f.Add(plugin("{name: usage, arguments: {thresholds: {cpu: 70, 1: [2]}}}, {name: kube-policy, arguments: {priorities: {EqualPriority: x}}}"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse(text)
		if err != nil {
			return
		}
		for _, action := range c.Actions {
			if config.Lookup(config.ActionKind, action) == nil {
				t.Errorf("accepted the action %q", action)
			}
		}
	})
}
