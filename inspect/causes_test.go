package inspect

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// ReverseChecks runs the checks in the opposite order until the test ends.
func ReverseChecks(t *testing.T) {
	slices.Reverse(checks)
	t.Cleanup(func() { slices.Reverse(checks) })
}

// captured returns what the pattern's group matches in a file, sorted.
func captured(t *testing.T, path, pattern string) []string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(content), -1)
	return slices.Sorted(slices.Values(lists.Map(found, func(match []string) string { return match[1] })))
}

func TestEveryCodeHasARowAndASectionInTheDocs(t *testing.T) {
	defined := slices.Sorted(slices.Values(lists.Map(Codes(), func(code Code) string { return string(code) })))
	if declared := captured(t, "code.go", `\bCode = "(\w+)"`); !slices.Equal(declared, defined) {
		t.Errorf("declared are\n%v, and defined\n%v", declared, defined)
	}
	sections := captured(t, "../docs/causes.md", `(?m)^### (\w+)$`)
	if lacking := lists.Filter(defined, func(code string) bool { return !slices.Contains(sections, code) }); len(lacking) > 0 {
		t.Errorf("docs/causes.md has no section on %v", lacking)
	}
	for _, def := range definitions {
		if def.stage == "" || def.rank == 0 || def.blocker == nil || def.words == nil {
			t.Errorf("%s lacks a stage, a rank, a blocker or words", def.code)
		}
	}
}

func TestEveryRuleOfTheSchedulerHasARow(t *testing.T) {
	for _, code := range narrate.Codes() {
		switch row, found := rules[code]; {
		case !found:
			t.Errorf("%s has no row", code)
		case row.cause != "" && !slices.Contains(Codes(), row.cause):
			t.Errorf("%s leads to %s, which has no definition", code, row.cause)
		case row.inherited && !row.lasting:
			t.Errorf("new nodes inherit %s, yet it does not last", code)
		}
	}
}

func TestARefusalThatLeadsToNoCauseIsNotDropped(t *testing.T) {
	for code, want := range map[trace.Code]string{
		"OfALaterRelease":    "sla refuses it: OfALaterRelease why",
		trace.CodeUnreadable: "sla refuses it: why",
		trace.CodeCordoned:   "sla refuses it: cordoned",
	} {
		c := causeBy(trace.Verdict{Plugin: "sla", Code: code, Subject: "why"}, StageEnqueue)
		new(diagnosis).word(&c)
		if c.Code != NotModelled || c.Stage != StageEnqueue || c.Headline != want {
			t.Errorf("%s gives %s at %s: %q", code, c.Code, c.Stage, c.Headline)
		}
	}
}

func TestASummaryKeepsTheCaseOfNames(t *testing.T) {
	c := newCause(NotModelled)
	c.def.words = func(_ *diagnosis, _ *Cause, w *wording) {
		w.sayNamed("%s is full", "free")
		w.say("lifting that is not enough")
	}
	new(diagnosis).word(&c)
	if want := "free is full. Lifting that is not enough."; c.Summary != want {
		t.Errorf("got %q, want %q", c.Summary, want)
	}
}

// ForbidSentences fails the test if any check, until it ends, writes a state or a sentence.
func ForbidSentences(t *testing.T) {
	all := checks
	t.Cleanup(func() { checks = all })
	checks = append(slices.Clip(all), func(d *diagnosis) {
		a := d.answer
		worded := slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Headline != "" })
		if worded || a.State != "" || a.Verdict != "" || a.Doubt != "" || len(a.Notes) > 0 {
			t.Errorf("the checks of %s wrote the state %q, verdict %q, doubt %q or notes %q", a.Job, a.State, a.Verdict, a.Doubt, a.Notes)
		}
	})
}
