package tenant

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/trace"
)

func TestWordsTakeNothingThatCouldNameAnotherTenant(t *testing.T) {
	const name = "secret"
	object := inspect.Object{Kind: "PodGroup", Namespace: name, Name: name}
	for _, code := range inspect.Codes() {
		for _, rule := range []trace.Code{"", trace.CodeTreeJobInParent, trace.CodeTreeCycle, trace.CodeOthersAntiAffinity, "Newer"} {
			got := words(&inspect.Cause{
				Code: code, Rule: rule, Subject: name, Summary: name, Headline: name, Facts: []string{name}, Blocker: name,
				Objects: []inspect.Object{object}, Spared: []inspect.Spared{{Examples: []inspect.Object{object}}},
				Limits: []inspect.Limit{{
					Limit: trace.Limit{Resource: "cpu", Bound: 7}, Holders: []inspect.Holder{{Job: object, Queue: name}}, Queues: []trace.QueueAmount{{Queue: name}},
				}},
				Nodes: &survey.Tally{
					Total:   2,
					Rules:   []survey.RuleCount{{Rule: rule, Subject: name, Text: name}},
					Nearest: []survey.NearMiss{{Reasons: []string{name}}},
				},
			})
			if strings.Contains(got, name) || !strings.HasPrefix(got, string(code)+": ") || !strings.Contains(got, "7") {
				t.Errorf("got %q; want the code and the figures, and no name", got)
			}
		}
	}
}
