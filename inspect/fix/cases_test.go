package fix_test

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// A demand reports whether an answer meets the value of one key of a header.
type demand func(a *inspect.JobAnswer, value string) bool

// demands holds every key that a case's header may have.
var demands = map[string]demand{
	// The first two choose the job, and the third is for the reader.
	"job": always, "ask": always, "cause": always,

	"state":   func(a *inspect.JobAnswer, states string) bool { return among(a.State, states) },
	"root":    func(a *inspect.JobAnswer, codes string) bool { return a.Root() != nil && among(a.Root().Code, codes) },
	"waiting": func(a *inspect.JobAnswer, prospects string) bool { return among(a.Waiting, prospects) },
	"nodes":   func(a *inspect.JobAnswer, prospects string) bool { return among(a.MoreNodes, prospects) },
	"also": func(a *inspect.JobAnswer, code string) bool {
		return slices.ContainsFunc(a.Causes, func(c inspect.Cause) bool { return string(c.Code) == code })
	},
	"fix": func(a *inspect.JobAnswer, _ string) bool {
		return slices.ContainsFunc(a.Fixes, func(f inspect.Fix) bool { return f.Verified && f.Outcome != inspect.Partial })
	},
	"names": names,
	"says":  says, "never": not(says),
	"offers": offers, "refrains": not(offers), "first": offersFirst,
}

func always(*inspect.JobAnswer, string) bool { return true }

func not(d demand) demand {
	return func(a *inspect.JobAnswer, value string) bool { return !d(a, value) }
}

func among[Word ~string](word Word, words string) bool {
	return slices.Contains(strings.Fields(words), string(word))
}

// names looks where a script would: in the summaries and objects of the causes, if there are any.
func names(a *inspect.JobAnswer, words string) bool {
	said := string(must(json.Marshal(a)))
	if len(a.Causes) > 0 {
		said = fmt.Sprint(lists.Map(a.Causes, func(c inspect.Cause) string { return c.Summary + string(must(json.Marshal(c.Objects))) }))
	}
	return !slices.ContainsFunc(strings.Fields(words), func(word string) bool { return !strings.Contains(said, word) })
}

func says(a *inspect.JobAnswer, pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).Match(must(json.Marshal(a)))
}

func offers(a *inspect.JobAnswer, pattern string) bool {
	wanted := regexp.MustCompile("(?i)" + pattern)
	return slices.ContainsFunc(a.Fixes, func(f inspect.Fix) bool {
		return f.Verified && wanted.MatchString(f.Summary+" "+strings.Join(f.Commands, " "))
	})
}

// offersFirst is [offers] for the fix that is ranked first, which must be more than partial.
func offersFirst(a *inspect.JobAnswer, pattern string) bool {
	return len(a.Fixes) > 0 && a.Fixes[0].Outcome != inspect.Partial && offers(&inspect.JobAnswer{Fixes: a.Fixes[:1]}, pattern)
}

// holdTo checks an answer against a header, and proves its verified fixes afresh.
func holdTo(t *testing.T, header map[string]string, file []byte, answer *inspect.JobAnswer) {
	const longestSummary = 600
	proveAll(t, t.Name(), file, answer)
	for key, value := range header {
		if meets, known := demands[key]; !known {
			t.Errorf("the header has the unknown key %q", key)
		} else if !meets(answer, value) {
			t.Errorf("the answer fails %s: %s", key, value)
		}
	}
	for _, cause := range answer.Causes {
		if len(cause.Summary) > longestSummary {
			t.Errorf("the summary of %s has %d bytes", cause.Code, len(cause.Summary))
		}
	}
	if t.Failed() || testing.Verbose() {
		t.Log(answer.State, answer.Verdict, answer.Outlook, answer.Notes)
		for _, c := range answer.Causes {
			t.Log(c.Code, c.Headline, c.Facts)
		}
		describe(t.Output(), "fixes", answer)
	}
}

func TestCases(t *testing.T) {
	var described strings.Builder
	ran, cases := 0, fixtures.Cases()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			ran++
			file := must(fixtures.FS.ReadFile(c.Path))
			answer := search(t, file, c.Job, fix.Options{})
			holdTo(t, c.Expect, file, answer)
			// The headers of field/ say which fixes they want.
			if path.Dir(c.Path) == "cases" {
				describe(&described, c.Name, answer)
			}
		})
	}
	if ran == len(cases) {
		compare(t, "testdata/cases.txt", described.String())
	}
}
