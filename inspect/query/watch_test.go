package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func changesOf(tb testing.TB, sessions []*trace.Session, typed string) (all []string) {
	e, err := query.Compile(typed)
	if err != nil {
		tb.Fatal(err)
	}
	var earlier []*query.Scope
	for i, s := range sessions {
		changes, err := e.Changes(tb.Context(), scopeOf(s), slices.Values(earlier))
		if err != nil {
			tb.Fatal(err)
		}
		for _, c := range changes {
			all = append(all, fmt.Sprintf("%d %s%s: %s", i+1, s.Events[c.Step].Kind, map[bool]string{true: " (input)"}[c.Inherited], c))
		}
		earlier = slices.Insert(earlier, 0, scopeOf(s))
	}
	return all
}

func TestChanges(t *testing.T) {
	sessions := gangOfSix(t, "")
	for typed, want := range map[string][]string{
		"queue/test.deserved.cpu": {"2 queue-state (input): 0 → 6"},
		"queue/test.spec.weight":  nil,
		"job/gang.phase":          {`1 admit: "Pending" → "Inqueue"`, `3 job-status: "Inqueue" → "Running"`},
		"node/node-3.figures":     {"2 allocate: idle.cpu 4 → 3, idle.pods 110 → 109", "2 allocate: idle.cpu 3 → 2, idle.pods 109 → 108"},
		"task/gang-worker-0.status": {
			`2 open (input): absent → "pending"`, `2 allocate: "pending" → "allocated"`, `2 commit: "allocated" → "binding"`,
			`3 open (input): "binding" → "running"`,
		},
		// Each part is set against when it was last known, whatever the others were meanwhile.
		"{'d': queues['test'].deserved.cpu, 'n': size(pods)}": {"2 queue-state (input): d 0 → 6, n 0 → 6"},
		"job/gang.pods.binding >= 5":                          {"2 commit: false → true", "3 open (input): true → false"},
	} {
		if diff := cmp.Diff(want, changesOf(t, sessions, typed)); diff != "" {
			t.Errorf("%s: %s", typed, diff)
		}
	}
}

// Skipping the steps that changed nothing that was read must find what trying every step does.
func TestChangesAreThoseOfEveryStep(t *testing.T) {
	found := 0
	for _, workload := range scale.Workloads() {
		s := simulate(t, scale.Build(workload, 10), scheduler.Options{}, 1)[0]
		scope := scopeOf(s)
		for _, typed := range []string{
			"nodes.transformList(k, n, n.idle.cpu + n.releasing.cpu - n.pipelined.cpu).sum()",
			"jobs.filter(j, jobs[j].pods.pending > 0 && queues[jobs[j].queue].share < 0.5).size()",
		} {
			e, _ := query.Compile(typed)
			changes, err := e.Changes(t.Context(), scope, nil)
			if err != nil {
				t.Fatal(err)
			}
			var got, want []int
			for _, c := range changes {
				got = append(got, c.Step)
			}
			for i, last := -1, ""; i < min(scope.End(), 400); i++ {
				if value, err := e.Eval(t.Context(), scope, i); err == nil {
					if last != "" && last != value.Text() {
						want = append(want, i)
					}
					last = value.Text()
				}
			}
			if got = slices.DeleteFunc(got, func(step int) bool { return step >= 400 }); !slices.Equal(got, want) {
				t.Errorf("%s, %s: changes at %v, want %v", workload, typed, got, want)
			}
			found += len(want)
		}
	}
	if found == 0 {
		t.Error("nothing changed")
	}
}

func BenchmarkBurst(b *testing.B) {
	s := simulate(b, scale.Build(scale.Burst, 5000), scheduler.Options{}, 1)[0]
	scope, placed := scopeOf(s), s.Events[first(s, trace.KindAllocate)]
	for name, typed := range map[string]string{"step": "step.score < 10", "node": "node.idle.cpu < 1"} {
		b.Run("a condition on the "+name+" at every step", func(b *testing.B) {
			e, _ := query.Compile(typed)
			for b.Loop() {
				for i := range s.Events {
					if _, err := e.Holds(b.Context(), scope, i); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
	for name, typed := range map[string]string{"node": "node/" + placed.Node + ".idle.cpu", "queue": "queue/" + placed.Queue + ".figures"} {
		b.Run("the changes of a "+name, func(b *testing.B) {
			e, _ := query.Compile(typed)
			for b.Loop() {
				if changes, err := e.Changes(b.Context(), scope, nil); err != nil || len(changes) == 0 {
					b.Fatal(changes, err)
				}
			}
		})
	}
	b.Run("completing a pod", func(b *testing.B) {
		for b.Loop() {
			query.Complete(scope, 0, "pod/"+placed.Pod[:1])
		}
	})
}

func TestFollowingAWholeCollectionIsBounded(t *testing.T) {
	query.FollowAtMost(t, 10_000)
	s := simulate(t, scale.Build(scale.Burst, 20), scheduler.Options{}, 1)[0]
	e, _ := query.Compile("nodes")
	if _, err := e.Changes(t.Context(), scopeOf(s), nil); err == nil || !strings.Contains(err.Error(), "more than 10 million values") {
		t.Errorf("got %v", err)
	}
}
