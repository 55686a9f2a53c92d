package rerun_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// settle answers for a snapshot of a GPU cluster that ran Volcano v1.15.1.
func settle(t *testing.T, snapshot string, seed uint64, scenario rerun.Scenario) *rerun.WhatIf {
	t.Helper()
	in, origin, err := cluster.Read("testdata/" + snapshot)
	if err != nil {
		t.Fatal(err)
	}
	in.Seed = seed
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := scenario.Settle(t.Context(), base, origin)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func jobIn(answer *rerun.WhatIf, name string) rerun.JobDiff {
	job, _ := lists.Find(answer.Jobs, func(job rerun.JobDiff) bool { return job.Job == name })
	return job
}

// Under this configuration Volcano started retrain, and then took one of its pods for pt-cap.
func TestAVictimByChanceIsNamed(t *testing.T) {
	config, err := os.ReadFile("testdata/evict.conf")
	if err != nil {
		t.Fatal(err)
	}
	scenario := rerun.Scenario{Config: string(config)}
	answer := settle(t, "gpu-lab.json.gz", 0, scenario)
	for victim, want := range map[string]rerun.Eviction{
		"nlp/sft":          {Action: "preempt", For: "nlp/pt-frag"},
		"vision/detector":  {Action: "reclaim", For: "recsys/retrain"},
		"recsys/qwen-lora": {Action: "reclaim", For: "vision/pt-cap"},
	} {
		job := jobIn(answer, victim)
		if !slices.Equal(job.Evictions, []rerun.Eviction{want}) || !strings.HasPrefix(job.Why, want.Action+" evicts it for "+want.For) {
			t.Errorf("%s: %+v, %q; want %+v", victim, job.Evictions, job.Why, want)
		}
	}
	chance, found := lists.Find(answer.Chances, func(c rerun.Chance) bool { return c.Job == "recsys/retrain" && c.Effect == rerun.LosesPods })
	if !found || answer.Healthy {
		t.Fatalf("healthy %t, chances %+v", answer.Healthy, answer.Chances)
	}
	got := jobIn(settle(t, "gpu-lab.json.gz", chance.Seed, scenario), "recsys/retrain").Evictions
	if len(got) != 1 || got[0].Action != "reclaim" {
		t.Errorf("with seed %d: %+v", chance.Seed, got)
	}
}

func TestWhatWasNotReadLeavesTheOutcomeUnknown(t *testing.T) {
	manifests, _, err := cluster.Read("testdata/l4-full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	scenario := rerun.Scenario{Apply: slices.DeleteFunc(slices.Collect(manifests.Cluster.All()), cluster.Implied)}
	for snapshot, doubt := range map[string]string{
		"one-namespace.json.gz":           "nodes were not read",
		"one-namespace-and-nodes.json.gz": "only in the namespace nlp",
	} {
		a := settle(t, snapshot, 0, scenario)
		if a.Healthy || len(a.Refused) > 0 || !strings.Contains(a.Doubt, doubt) || len(a.Applied) != 1 || a.Applied[0].State != inspect.Unknown {
			t.Errorf("%s: healthy %t, doubt %q, refused %+v, applied %+v", snapshot, a.Healthy, a.Doubt, a.Refused, a.Applied)
		}
		for _, job := range a.Jobs {
			if job.Effect != rerun.Unknown || job.Doubt == "" {
				t.Errorf("%s: %+v", snapshot, job)
			}
		}
	}
}

func TestWhatWasNotReadIsNotCalledMissing(t *testing.T) {
	in, origin, err := cluster.Read("testdata/one-namespace.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	for want, scenario := range map[string]rerun.Scenario{
		`node "a100-7" not found, but nodes were not read`:             {Uncordon: []string{"a100-7"}},
		`queue "nlp" not found, but queues were not read`:              {Patch: []string{"queue/nlp={spec: {weight: 2}}"}},
		`vcjob "sweep" not found, but only the namespace nlp was read`: {Delete: []string{"vision/vcjob/sweep"}},
		`vcjob "sweep" not found`:                                      {Delete: []string{"nlp/vcjob/sweep"}},
	} {
		if _, err := scenario.Settle(t.Context(), base, origin); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
