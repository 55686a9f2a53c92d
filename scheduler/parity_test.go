package scheduler_test

import (
	"compress/gzip"
	"encoding/json"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// parityCase is a generated cluster with what a release of Volcano decided in one session.
type parityCase struct {
	Name     string
	Behavior cluster.Behavior
	Cluster  json.RawMessage
	Expect   struct {
		decided
		Scores   map[string]map[string]float64
		Deserved map[string]map[corev1.ResourceName]float64
	}
}

type decided struct {
	Binds, Pipelined, PodGroups map[string]string
	Evictions                   []string
}

func decisionsOf(r *scheduler.Result) decided {
	d := decided{Binds: map[string]string{}, Pipelined: map[string]string{}, PodGroups: map[string]string{}}
	for _, bind := range r.Binds {
		d.Binds[cluster.NameOf(bind.Pod)] = bind.Node
	}
	for _, promise := range r.Pipelined {
		d.Pipelined[cluster.NameOf(promise.Pod)] = promise.Node
	}
	for _, job := range r.Jobs {
		d.PodGroups[job.Name] = string(job.Phase)
	}
	for _, eviction := range r.Evictions {
		d.Evictions = append(d.Evictions, cluster.NameOf(eviction.Pod))
	}
	slices.Sort(d.Evictions)
	return d
}

// totalsOf returns each node's total in the last table that pod was scored in.
func totalsOf(s *trace.Session, pod string) map[string]float64 {
	totals := map[string]float64{}
	for i, e := range s.Events {
		if e.Kind == trace.KindFilter && e.Pod == pod {
			for _, row := range s.Table(i).Rows {
				totals[row.Node] = row.Total
			}
		}
	}
	return totals
}

func parityCases(t *testing.T) []parityCase { return casesIn(t, "../fixtures/parity/*.jsonl.gz") }

func casesIn(t *testing.T, pattern string) (cases []parityCase) {
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		file, err := os.Open(path)
		must(t, err)
		lines, err := gzip.NewReader(file)
		must(t, err)
		for decoder := json.NewDecoder(lines); decoder.More(); {
			cases = append(cases, parityCase{})
			must(t, decoder.Decode(&cases[len(cases)-1]))
		}
		must(t, file.Close())
	}
	return cases
}

func TestDecidesAsVolcanoDid(t *testing.T) {
	cases := parityCases(t)
	if len(cases) != 600 {
		t.Fatalf("read %d clusters, want 600", len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name, c.check)
	}
}

func TestDecidesAsVolcanoDidWithFeaturesCombined(t *testing.T) {
	cases := casesIn(t, "../fixtures/parity/combined/*.jsonl.gz")
	expect(t, "the number of clusters", len(cases), 138)
	for _, c := range cases {
		t.Run(c.Name, c.check)
	}
}

func TestDecidesAsOtherReleasesDid(t *testing.T) {
	cases := casesIn(t, "../fixtures/parity/releases/*.jsonl.gz")
	expect(t, "the number of clusters", len(cases), 1050)
	for _, c := range cases {
		t.Run(path.Join(string(c.Behavior), c.Name), c.check)
	}
}

// PARITY_FILES is a pattern of more recordings than the repository holds.
func TestDecidesAsRecordedElsewhere(t *testing.T) {
	cases := casesIn(t, os.Getenv("PARITY_FILES"))
	if len(cases) == 0 {
		t.Skip("PARITY_FILES matches no recording")
	}
	for _, c := range cases {
		t.Run(path.Join(string(c.Behavior), c.Name), c.check)
	}
}

func (c parityCase) input(t *testing.T) cluster.Input {
	in := parse(t, string(c.Cluster))
	in.Setup.Behavior = c.Behavior
	return in
}

func (c parityCase) check(t *testing.T) {
	result := run(t, c.input(t))
	if diff := cmp.Diff(c.Expect.decided, decisionsOf(result), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("decisions (-Volcano +ours):\n%s", diff)
	}
	c.checkFigures(t, result)
	if err := scheduler.Verify(result.Session); err != nil {
		t.Error(err)
	}
}

func (c parityCase) checkFigures(t *testing.T, result *scheduler.Result) {
	for pod, want := range c.Expect.Scores {
		got := totalsOf(result.Session, pod)
		for node, total := range want {
			if math.Abs(got[node]-total) > 0.01 {
				t.Errorf("%s scores %v on %s; Volcano has %v", pod, got[node], node, total)
			}
		}
	}
	for _, q := range result.Queues {
		for name, want := range c.Expect.Deserved[q.Name] {
			if got := q.Deserved.Of(name); math.Abs(got-want) > max(0.01, want/1000) {
				t.Errorf("%s deserves %v %s; Volcano has %v", q.Name, got, name, want)
			}
		}
	}
}
