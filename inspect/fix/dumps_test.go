package fix_test

import (
	"compress/gzip"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// A choice holds patterns for a job's fixes: the first, one that must follow, and what none
// may match. Each fix is matched as its outcome, summary and harm. The choices are model-labelled.
type choice struct{ first, then, never string }

func checkChoices(t *testing.T, file []byte, choices map[string]choice) {
	in := inspectorOf(t, file)
	for _, job := range slices.Sorted(maps.Keys(choices)) {
		t.Run(job, func(t *testing.T) {
			answer := must(in.ExplainJob("", job))
			if err := fix.Search(t.Context(), in, answer, fix.Options{}); err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for _, f := range answer.Fixes {
				got.WriteString(string(f.Outcome) + ": " + strings.Join(append([]string{f.Summary}, f.Harm...), " | ") + "\n")
			}
			want := choices[job]
			matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(got.String()) }
			if !matches(`\A`+want.first) || !matches(`\n`+want.then) || want.never != "" && matches(want.never) {
				t.Errorf("want %+v, got:\n%s%s", want, got.String(), answer.FixNote)
			}
		})
	}
}

func TestFirstFixesOnAGPUCluster(t *testing.T) {
	file := must(fixtures.FS.Open(fixtures.GPUDump))
	defer file.Close()
	const inference = `runs: Let its .*dedicated=inference.* \| runs on l4-6, which the taint .* keeps for recsys/ranker`
	checkChoices(t, must(io.ReadAll(must(gzip.NewReader(file)))), map[string]choice{
		"nlp/pt-frag":     {first: `runs: Add 4 nodes like a100-1`, then: `runs: .*from 4 to 2 \| shrinks the job`, never: `not settled|qwen`},
		"nlp/pt-h100":     {first: `runs: Select nvidia.com/gpu.product=A100 instead of H100 \| runs on other hardware`, never: `Drop`},
		"nlp/pt-notol":    {first: `runs: Let its pod tolerate the taint nvidia.com/gpu=present:NoSchedule\n`},
		"nlp/pt-toolarge": {first: `runs: Lower the cpu request of its pod from 128 to 47 \| shrinks`},
		"nlp/pt-urgent":   {first: `runs: Raise the capability of queue nlp to 53.*; and add 7 nodes`, never: `preempt|minimum|loses its`},
		"nlp/vllm":        {first: `runs: Drop nvidia.com/gpu.product=L40S .* \| runs on other hardware`},

		"vision/pt-cap":       {first: `runs: Raise the capability of queue vision to 32`, then: `runs: Delete Job vision/sweep \|`, never: `detector|nodes`},
		"vision/pt-limits16":  {first: `runs: Lower the nvidia.com/gpu request of its pod from 16 .* shrinks the job`, never: `admitted|Delete`},
		"vision/pt-notol-cap": {first: `runs: Select .*=A100 instead of a100; let its pods tolerate .* capability of queue vision to 40.* add 5 nodes`},
		"vision/jax":          {first: `runs: Create the PodGroup jax, for a gang of 2 in queue vision\n`},
		"vision/featurize":    {first: `: Add a node without GPUs that has room for 2 cpu and 200Gi memory`, then: `runs: Let its pod tolerate .* \| it asks for no GPU`},

		"nlp/pt-typoqueue":   {first: `runs: Move it to the queue nlp`},
		"speech/tf-badpc":    {first: `runs: .* the PriorityClass urgent`},
		"data/tf-norequests": {first: `runs: State requests.cpu and requests.memory in every container`},

		"speech/pt-quota": {first: `runs: Raise ResourceQuota gpu-quota to 10 `, never: `minimum`},

		"recsys/mpi-l4":        {first: `runs: Add 1 node like l4-1`, then: inference},
		"recsys/wants-l4x2":    {first: `runs: Add 2 nodes like l4-1`, then: inference},
		"recsys/pt-minavail":   {first: `runs: Lower the gang's minimum to 2\n`},
		"recsys/pt-othersched": {first: `runs: Set schedulerName to volcano`},
		"recsys/pt-mig":        {first: `: Have the device plugin advertise nvidia.com/mig-1g.10gb`},
		"recsys/qwen-lora":     {first: `runs: Uncordon a100-7\n`, never: `tolerate`},
		"recsys/combo":         {first: `runs: Select .*=A100 instead of a100; lower the memory request .*; and let its pod tolerate`},
		"recsys/retrain":       {first: `runs: Uncordon a100-7; and repair the node a100-8 `, then: `runs: Delete Job nlp/sft \|`, never: `from 8 to`},

		"data/pt-closed":    {first: `runs: Move it to the queue data \|`, then: `runs: Open the queue legacy`},
		"data/clicks":       {first: `runs: Add 3 nodes like cpu-1`, never: `tolerate|data/etl`},
		"data/bigcpu":       {first: `runs: Lower the cpu request of its pod from 16 to 11`, then: `runs: Raise ResourceQuota`, never: `tolerate|elete (Job|Deployment)`},
		"data/gated":        {first: `runs: Remove the scheduling gate .* \| skips the approval`},
		"data/hostport":     {first: `runs: Add 1 node like cpu-1`, never: `tolerate|minAvailable`},
		"data/one-per-node": {first: `runs: Add 1 node like cpu-1`, never: `tolerate|minAvailable`},
		"data/api":          {first: `runs: Lower the cpu request of its pods from 14 to 11`, never: `tolerate|data/etl`},
	})
}

func TestFirstFixesOnARealControlPlane(t *testing.T) {
	checkChoices(t, must(fixtures.FS.ReadFile(fixtures.Dump)), map[string]choice{
		"research/llm-tune":   {first: `runs: Raise the capability of queue research to 10`, never: `minAvailable`},
		"vision/segmenter":    {first: `runs: Add 1 node like a100-1`, then: `runs: .*from 4 to 2 \| shrinks the job`},
		"speech/asr-limits":   {first: `runs: Raise the capability of queue speech to 4`, never: `minAvailable`},
		"speech/asr-requests": {first: `runs: Raise the capability of queue speech to 8`, never: `minAvailable`},
		"legacy/nightly":      {first: `runs: Open the queue legacy\n`},
		"nlp/pretrain":        {first: `runs: Let its pod tolerate the taint reserved=frontier:NoSchedule\n`},
		"nlp/mpi-ring":        {first: `runs: Lower the Job's minAvailable to 2\n`},
		"etl/shuffle":         {first: `: Raise ResourceQuota compute to 16`, never: `minAvailable`},
		"serving/embedder":    {first: `runs: Lower the cpu request of its pod from 128 to 92`},
	})
}

func TestTheObviousCureComesFirst(t *testing.T) {
	for name, want := range map[string]choice{
		"finished-holder":         {first: `runs: Delete RayJob lab/yesterday, whose pods have all ended`, never: `submitted again|minAvailable`},
		"old-replicasets-reserve": {first: `runs: Delete PodGroup web/\S+, for which there are no pods\n`},
		"two-gangs-half-placed":   {first: `runs: Delete Job train/south, to end the deadlock`},
		"spark-drivers-deadlock":  {first: `runs: Raise the capability`, then: `runs: Delete SparkApplication etl/clicks, to end the deadlock`},
	} {
		t.Run(name, func(t *testing.T) {
			cases := fixtures.Cases()
			c := cases[slices.IndexFunc(cases, func(c fixtures.Case) bool { return c.Name == name })]
			checkChoices(t, must(fixtures.FS.ReadFile(c.Path)), map[string]choice{c.Job: want})
		})
	}
}
