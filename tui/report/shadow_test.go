package report_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func TestAListCountsAShadowsVerdictsAsFarAsTheyAreKnown(t *testing.T) {
	origin, differed := cluster.Origin{Kind: cluster.FromShadow}, trace.Comparison{Verdict: trace.Differed}
	for want, s := range map[string]*trace.Session{
		"Compared with Volcano: 0 agreed, 0 differed.":         {},
		"Compared with Volcano: 1 agreed, 1 differed, 1 tied.": {Comparisons: []trace.Comparison{{Verdict: trace.Agreed}, {Verdict: trace.Tied}, differed}},
		"1 differed; how many agreed is not known":             {Origin: origin, Recorder: "format 1", Comparisons: []trace.Comparison{differed}},
	} {
		var out strings.Builder
		report.Sessions(&out, report.Terminal{}, trace.NewList(trace.NewMemory(s), origin, trace.Range{}), true)
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
}
