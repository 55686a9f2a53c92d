package fix_test

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

var every = flag.Int("every", 20, "of the generated clusters, search each one with this interval")

// TestVerifiedFixesHoldOnGeneratedClusters searches for every waiting job of
// clusters that nobody wrote with a fix in mind.
func TestVerifiedFixesHoldOnGeneratedClusters(t *testing.T) {
	var waiting, fixed, fixes int
	for _, path := range must(filepath.Glob("../../fixtures/parity/*.jsonl.gz")) {
		file := must(os.Open(path))
		defer file.Close()
		for i, decoder := 0, json.NewDecoder(must(gzip.NewReader(file))); decoder.More(); i++ {
			var c struct {
				Name    string
				Cluster json.RawMessage
			}
			if err := decoder.Decode(&c); err != nil {
				t.Fatal(err)
			}
			if i%*every != 0 {
				continue
			}
			in := inspectorOf(t, c.Cluster)
			for _, answer := range in.Diagnose(in.Waiting()...) {
				if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
					t.Fatalf("%s, %s: %v", c.Name, answer.Job, err)
				}
				verified := proveAll(t, c.Name, c.Cluster, answer)
				checkSense(t, c.Name, answer)
				if answer.State != inspect.Pending || strings.HasPrefix(answer.FixNote, "No change is needed") {
					continue
				}
				waiting, fixed, fixes = waiting+1, fixed+min(verified, 1), fixes+verified
				if verified == 0 {
					t.Logf("%s, %s: %s: %s", c.Name, answer.Job, answer.Root().Code, answer.FixNote)
				}
			}
		}
	}
	t.Logf("%d of %d stuck jobs have a verified fix; %d fixes in all", fixed, waiting, fixes)
	if fixed*10 < waiting*9 || waiting == 0 {
		t.Errorf("only %d of %d stuck jobs have a verified fix", fixed, waiting)
	}
}

// checkSense wants no fix to do all that a harmless one does and more, and each that deletes to state harm.
func checkSense(t *testing.T, title string, answer *inspect.JobAnswer) {
	changesOf := func(f inspect.Fix) sets.Set[string] {
		return sets.New(lists.Map(f.Changes, func(c inspect.Change) string { return string(must(json.Marshal(c))) })...)
	}
	for i, f := range answer.Fixes {
		if slices.ContainsFunc(f.Changes, func(c inspect.Change) bool { return c.Op == simulation.OpDelete && c.Key().Kind == cluster.KindPod }) && len(f.Harm) == 0 {
			t.Errorf("%s, %s: %q deletes pods, and states no harm", title, answer.Job, f.Summary)
		}
		for j, other := range answer.Fixes {
			if i != j && other.Outcome == inspect.Runs && len(other.Harm) == 0 && changesOf(f).IsSuperset(changesOf(other)) {
				t.Errorf("%s, %s: %q contains %q", title, answer.Job, f.Summary, other.Summary)
			}
		}
	}
}
