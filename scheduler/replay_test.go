package scheduler_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

func stepsOf(s *trace.Session, kinds ...trace.Kind) (steps []int) {
	for i := range s.Events {
		if slices.Contains(kinds, s.Events[i].Kind) {
			steps = append(steps, i)
		}
	}
	return steps
}

func replayOf(t *testing.T, recorded *trace.Session) *scheduler.Replay {
	replay, err := prepare(t, recorded.Input).Replay(recorded)
	must(t, err)
	return replay
}

// visit pauses at every step of some kinds, and fails unless it reaches each once.
func visit(t *testing.T, recorded *trace.Session, ask func(*scheduler.Pause), kinds ...trace.Kind) {
	var visited []int
	must(t, replayOf(t, recorded).Visit(stepsOf(recorded, kinds...), func(p *scheduler.Pause) {
		visited = append(visited, p.Step)
		ask(p)
	}))
	expect(t, "the steps visited", visited, stepsOf(recorded, kinds...))
}

func underAnyRelease(in cluster.Input, chance *rand.Rand) cluster.Input {
	releases := profile.Releases()
	in.Setup.Behavior = releases[chance.IntN(len(releases))].Behavior()
	return in
}

const everyScorer = `{actions: "enqueue, allocate, backfill", tiers: [{plugins: [{name: gang}, {name: binpack},
  {name: nodeorder, arguments: {mostrequested.weight: 2}},
  {name: kube-policy, arguments: {priorities: {LeastRequestedPriority: 1, MostRequestedPriority: 2, BalancedResourceAllocation: 1,
    SelectorSpreadPriority: 1, NodeAffinityPriority: 3, InterPodAffinityPriority: 1, TaintTolerationPriority: 1,
    ImageLocalityPriority: 1, EqualPriority: 1}}}]}]}`

func TestAFormulaGivesTheRecordedScore(t *testing.T) {
	scored := map[string]int{}
	check := func(in cluster.Input) {
		recorded := run(t, in).Session
		visit(t, recorded, func(p *scheduler.Pause) {
			table := recorded.Table(p.Step)
			for _, row := range table.Rows {
				scores := p.Scores(row.Node)
				if len(scores) != len(row.Scores) {
					t.Fatalf("step %d: %s has %d formulas for %d scores", p.Step, row.Node, len(scores), len(row.Scores))
				}
				for i, score := range scores {
					if scored[score.Scorer] += lists.OneIf(score.Value != 0); score.Value != row.Scores[i] || score.Scorer != table.Scorers[i] {
						t.Errorf("step %d: %s scored %s %v, but %s = %v", p.Step, table.Scorers[i], row.Node, row.Scores[i], score.Text, score.Value)
					}
				}
			}
		}, trace.KindFilter)
	}
	for _, c := range lists.First(parityCases(t), int(*clusters/2)) {
		check(c.input(t))
	}
	for _, c := range casesIn(t, "../fixtures/parity/releases/*.jsonl.gz") {
		check(c.input(t))
	}
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		check(in)
		in.Setup.Config = everyScorer
		check(in)
		check(underAnyRelease(in, chance))
	})
	in, _, err := cluster.ReadFS(demo.FS, "busy-node.yaml", "busy-node-arbiter.yaml")
	must(t, err)
	in.Now = demo.Now
	check(in)
	check(input(t, configured("allocate", "{name: usage, arguments: {cpu.weight: 3}}"), group("a", 1), pod("a-0", "cpu: 1"),
		measured("n1", "11:59", "cpu: 8, memory: 4Gi"), measured("n2", "11:56", "cpu: 1234m, memory: 1Gi"), node("n3", "cpu: 10")))
	for scorer, times := range scored {
		if times == 0 {
			t.Errorf("%s never scored above 0", scorer)
		}
	}
}

func TestALineIsInTheOrderServed(t *testing.T) {
	overtaken, drawn := 0, 0
	check := func(in cluster.Input) {
		recorded := run(t, in).Session
		visit(t, recorded, func(p *scheduler.Pause) {
			e, line := &recorded.Events[p.Step], p.Line(0)
			first, lead := line.Places[0], e.Verdicts[0]
			if first.Served != p.Step || (lead.Code == trace.CodeAlone) != (line.Len == 1) || narrate.Rank(e) == "" {
				t.Fatalf("step %d, %s, has the line %+v", p.Step, narrate.Event(recorded, p.Step), line)
			}
			if head := p.Line(1); len(head.Places) != 1 || head.Places[0].By != first.By || head.Len != line.Len {
				t.Errorf("step %d: %+v is not the head of %+v", p.Step, head, line)
			}
			if lead.Code == trace.CodeByChance {
				drawn++
				if !line.ByChance || first.By != "" {
					t.Errorf("step %d was first by chance, but has the line %+v", p.Step, line)
				}
				return
			}
			if lead.Plugin != "" && line.Places[1].Name == lead.Subject && (first.By != lead.Plugin || first.Overtakes) {
				t.Errorf("step %d: %s ranked it first, but its place is %+v", p.Step, lead.Plugin, first)
			}
			overtaken += checkPlaces(t, recorded, p.Step, line)
		}, trace.KindQueue, trace.KindTurn, trace.KindTask)
	}
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		check(in)
		check(underAnyRelease(in, chance))
	})
	if overtaken == 0 || drawn == 0 {
		t.Errorf("%d lines were stale and %d drawn; want some of each", overtaken, drawn)
	}
}

// checkPlaces holds each place of a line against the next, and counts those that overtake it.
func checkPlaces(t *testing.T, recorded *trace.Session, step int, line *scheduler.Line) (overtaken int) {
	// Shares can differ by less than the digits shown.
	nearShares := func(a, b scheduler.Place) bool {
		queues := &state.New(recorded, nil).Queues
		share := func(of scheduler.Place) float64 { return queues.At(queues.Row(of.Name), step).Now.Share }
		return recorded.Events[step].Kind == trace.KindQueue && share(a) != share(b) && math.Abs(share(a)-share(b)) < 1e-4
	}
	for i, place := range line.Places[:line.Len-1] {
		next, by := line.Places[i+1], slices.Index(line.Columns, place.By)
		if overtaken += lists.OneIf(place.Overtakes); next.Served >= 0 && (place.Served < 0 || place.Served >= next.Served) {
			t.Errorf("step %d: %+v is listed before %+v", step, place, next)
		}
		if by < 0 && place.By != scheduler.ByName || by >= 0 && place.Figures[by] == next.Figures[by] && !nearShares(place, next) {
			t.Errorf("step %d: %s does not tell %+v from %+v", step, place.By, place, next)
		}
	}
	return overtaken
}

func TestEveryDiscardAndHoldSaysWhy(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		for _, in := range []cluster.Input{in, underAnyRelease(in, chance)} {
			recorded := run(t, in).Session
			for _, i := range stepsOf(recorded, trace.KindDiscard, trace.KindHold) {
				if line := narrate.Event(recorded, i); strings.Contains(line, "not recorded") || strings.Contains(line, "got no node") {
					t.Errorf("%s, step %d: %s", in.Setup.Behavior, i, line)
				}
			}
		}
	})
}

func TestADiscardClaimsNoMoreThanItsStepsShow(t *testing.T) {
	preempting := configured("preempt", "{name: gang}")
	inRole := func(name, role string) string {
		return pod(name, "cpu: 1", "metadata.labels: {volcano.sh/task-spec: "+role+"}")
	}
	crashing := input(t, configured("allocate", "{name: gang}, {name: nodegroup}"),
		queue("default"), queue("shy", "spec.affinity.nodeGroupAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution: [g]"),
		node("n1", "cpu: 1", "metadata.labels: {volcano.sh/nodegroup-name: g}"), node("n2", "cpu: 1", "metadata.labels: {volcano.sh/nodegroup-name: g}"),
		group("a", 1), pod("a-0", "cpu: 1", "metadata.labels: {volcano.sh/queue-name: shy}"), pod("a-1", "cpu: 1"))
	crashing.Setup.Behavior = "volcano-1.11"
	for want, in := range map[string]cluster.Input{
		"0 of 1 placed of role x; it counts as not starving, so no other pod of it is tried": input(t, preempting,
			node("n1", "cpu: 4"), group("a", 2, "spec.minTaskMember: {w: 1, x: 1}"), inRole("a-0", "w"), inRole("a-1", "w"), inRole("a-2", "x")),
		"1 of 2 placed; a-1 can evict on no node: on 2, no pod there is a candidate; on n1, for each, it is in another queue": input(t, preempting,
			node("n1", "cpu: 1"), node("n2", "cpu: 1"), queue("default"), queue("other"), group("b", 1, "spec.queue: other"), running("b-0", "cpu: 1", "n1"),
			group("a", 2), running("a-0", "cpu: 1", "n2"), pod("a-1", "cpu: 1")),
		"the scheduler has crashed in allocate": crashing,
	} {
		recorded := run(t, in).Session
		discards := lists.Map(stepsOf(recorded, trace.KindDiscard), func(i int) string { return narrate.Unbound(recorded, i) })
		expect(t, "the first discard", lists.First(discards, 1), []string{want})
	}
}

func TestAProbeSeesTheStateOfItsStep(t *testing.T) {
	forSoManyClusters(t, *clusters/8, func(in cluster.Input, _ *rand.Rand) {
		recorded := prepare(t, in).Run(scheduler.Options{RowLimit: 1}).Session
		replay := replayOf(t, recorded)
		for i, e := range recorded.Events {
			var found *scheduler.Finding
			must(t, replay.ProbeAt(i, func(p *scheduler.Probe) { found = p.Job(e.Job, false) }))
			if gang, counted := e.Detail.(*trace.Gang); counted {
				expect(t, narrate.Event(recorded, i), found.Gang, *gang)
			}
		}
	})
}

// asCaptured leaves out what a capture lacks, and marks the session as one.
func asCaptured(s *trace.Session) *trace.Session {
	captured := *s
	captured.Input.Seed = 0
	captured.Events = lists.Filter(s.Events, func(e trace.Event) bool { return e.Kind != trace.KindShareRound && e.Kind != trace.KindAsk })
	captured.Events = slices.Insert(captured.Events, 1, trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable}})
	return &captured
}

func TestAReplayFollowsACaptureAsFarAsItCan(t *testing.T) {
	in := scale.Build(scale.Burst, 10)
	in.Seed = 7
	captured := asCaptured(run(t, in).Session)
	visit(t, captured, func(*scheduler.Pause) {}, trace.KindTurn, trace.KindFilter, trace.KindAllocate)

	at := stepsOf(captured, trace.KindAllocate)[3]
	captured.Events[at].Node = "elsewhere"
	replay := replayOf(t, captured)
	must(t, replay.Reaches(narrate.FilterOf(captured, at)))
	var departed *scheduler.DepartedError
	if err := replay.At(at+5, func(*scheduler.Pause) { t.Error("it paused beyond the departure") }); !errors.As(err, &departed) || departed.Step != at || !replay.Derived {
		t.Errorf("got %v, and Derived is %t; want a departure at %d", err, replay.Derived, at)
	}
}

func TestALineDoesNotDenyTheTurnsAfterACaptureEnds(t *testing.T) {
	captured := asCaptured(run(t, scale.Build(scale.Burst, 10)).Session)
	turn := stepsOf(captured, trace.KindTurn)[0]
	captured.Events = captured.Events[:turn+1]
	captured.Events[1].Detail = &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenRest}
	visit(t, captured, func(p *scheduler.Pause) { expect(t, "whether turns are unseen", p.Line(0).Unseen, true) }, trace.KindTurn)
}

func TestACancelledReplayGivesNoAnswer(t *testing.T) {
	recorded := run(t, random.Cluster(1)).Session
	ctx, cancel := context.WithCancel(t.Context())
	replay, err := prepare(t, recorded.Input).WithContext(ctx).Replay(recorded)
	must(t, err)
	cancel()
	if err := replay.At(len(recorded.Events)-1, func(*scheduler.Pause) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAReplayTakesTheTurnsThatANarrowedCaptureLeavesOut(t *testing.T) {
	log, err := trace.OpenLog("../inspect/derive/testdata/stock")
	must(t, err)
	captured, err := log.Session(1)
	must(t, err)
	visit(t, captured, func(p *scheduler.Pause) {
		if table := captured.Table(p.Step); table == nil {
			expect(t, "whether turns are unseen", p.Line(0).Unseen, captured.Events[p.Step].Kind == trace.KindTurn)
		} else {
			for _, row := range table.Rows {
				total := 0.0
				for _, score := range p.Scores(row.Node) {
					total += score.Value
				}
				if math.Abs(total-row.Total) > 1e-6 {
					t.Errorf("step %d: Volcano scored %s %v, and its formulas give %v", p.Step, row.Node, row.Total, total)
				}
			}
		}
	}, trace.KindTurn, trace.KindTask, trace.KindFilter)
}
