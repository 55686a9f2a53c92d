package report_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

// TestScenariosWithAPartMissing takes each kind of object out of each scenario,
// as absent and as unread, and then single objects. Every waiting job must
// still get an answer that can be read.
func TestScenariosWithAPartMissing(t *testing.T) {
	const mostSingles = 16
	for _, s := range scenarios(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			session := s.inspector(t).Session()
			without := func(origin cluster.Origin, keys ...cluster.Key) {
				input := session.Input
				input.Cluster = input.Cluster.Apply(cluster.Delta{Remove: keys})
				checkEveryAnswer(t, fmt.Sprint("without ", keys), input, origin)
			}
			singles := 0
			for _, kind := range session.Input.Cluster.Kinds() {
				var keys []cluster.Key
				for o := range session.Input.Cluster.Of(kind).All() {
					if keys = append(keys, cluster.KeyOf(o)); singles < mostSingles {
						without(session.Origin, cluster.KeyOf(o))
						singles++
					}
				}
				without(session.Origin, keys...)
				without(cluster.Origin{Kind: cluster.FromCluster, Unread: []cluster.Kind{kind}}, keys...)
			}
		})
	}
}

func checkEveryAnswer(t *testing.T, change string, input cluster.Input, origin cluster.Origin) {
	in, err := inspect.Run(input, origin)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range in.Waiting() {
		answer, err := in.Explain(w)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		report.Job(&out, report.Terminal{}, answer, report.Options{Verbose: true})
		checkLayout(t, out.String())
		unexplained := answer.State == inspect.Unknown && answer.Doubt == "" && len(origin.Unread) == 0
		if answer.Verdict == "" || answer.State == inspect.Pending && answer.Root() == nil || unexplained || strings.Contains(out.String(), "%!") {
			t.Errorf("%s:\n%s", change, out.String())
		}
		if answer.State == inspect.Schedulable && origin.Kind == cluster.FromCluster {
			t.Errorf("%s, unread, a job that has waited for hours is called Schedulable:\n%s", change, out.String())
		}
	}
}
