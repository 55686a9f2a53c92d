package seek

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

func preemption() *step.Tree {
	const job, pod = "lab/train-5f0c", "lab/train-0"
	in := func(depth uint8, kind trace.Kind, pod, node string, detail trace.Detail) trace.Event {
		return trace.Event{Kind: kind, Depth: depth, Queue: "research", Job: job, Pod: pod, Node: node, Detail: detail}
	}
	allowed := in(4, trace.KindAsk, pod, "", nil)
	allowed.Point, allowed.Outcome = trace.PointAllocatable, trace.Reject
	allowed.Verdicts = []trace.Verdict{
		{Plugin: "gang", Outcome: trace.Permit},
		{Plugin: "proportion", Outcome: trace.Reject, Code: trace.CodeQueueShare},
		{Plugin: "capacity", Outcome: trace.NotAsked},
	}
	vetoed := &trace.Attempt{Candidates: []trace.Candidate{{Vetoes: []trace.Veto{{Plugin: "conformance", Code: trace.CodeCritical}}}}}
	return step.NewTree(&trace.Session{
		Refusals: []trace.Refusal{{{Plugin: "predicates", Code: trace.CodeTaint}}},
		Events: []trace.Event{
			0:  {Kind: trace.KindOpen},
			1:  {Kind: trace.KindPlugin, Depth: 1, Detail: &trace.Registration{Plugin: "proportion"}},
			2:  {Kind: trace.KindAction, Detail: &trace.Action{Name: "preempt"}},
			3:  {Kind: trace.KindQueue, Depth: 1, Queue: "research"},
			4:  in(2, trace.KindTurn, "", "", nil),
			5:  in(3, trace.KindTask, pod, "", nil),
			6:  allowed,
			7:  in(4, trace.KindFilter, pod, "", &trace.Filter{Scorers: []string{"nodeorder/least"}, Refused: []trace.Tally{{Nodes: 1}}}),
			8:  in(4, trace.KindScore, pod, "", &trace.Score{}),
			9:  in(4, trace.KindAttempt, pod, "gpu-1", vetoed),
			10: {Kind: trace.KindEvict, Depth: 5, Queue: "research", Job: "ops/old", Pod: "ops/old-0", Node: "gpu-1", Detail: &trace.Step{For: pod}},
			11: in(3, trace.KindDiscard, "", "", &trace.Statement{Operations: []trace.Operation{{Kind: trace.KindEvict, Pod: "ops/old-0", Node: "gpu-1"}}}),
			12: {Kind: trace.KindClose},
		},
	})
}

func TestBreakpointsStop(t *testing.T) {
	tree := preemption()
	scene := NewScene(nil, tree)
	scene.Owner = func(job string) string { return strings.TrimSuffix(job, "-5f0c") }
	for terms, want := range map[string][]int{
		"job=lab/train":            {4},
		"job=train-5f0c":           {4},
		"job=other/train":          nil,
		"job=tr*n discard":         {11},
		"job=old":                  {10},
		"pod=old-0":                {10, 11},
		"pod=train-0 evict":        {10},
		"node=gpu-*":               {9, 11},
		"queue=research":           {3},
		"action=preempt":           {2},
		"action=allocate task":     nil,
		"open kind=close":          {0, 12},
		"allocatable":              {6},
		"reject":                   {6},
		"plugin=proportion":        {1, 6},
		"plugin=proportion reject": {6},
		"plugin=gang reject":       nil,
		"plugin=capacity":          nil,
		"plugin=nodeorder":         {8},
		"plugin=conformance":       {9},
		"code=Taint":               {7},
		"code=QueueShare":          {6},
	} {
		b, err := ParseBreakpoint(terms)
		if err != nil {
			t.Fatal(err)
		}
		hits, _ := scene.Stops(t.Context(), []Breakpoint{b})
		for _, d := range []step.Direction{step.Forward, step.Backward} {
			var got []int
			for at := hits.Between(tree.Edge(d), tree.Edge(-d)); at >= 0; at = hits.Between(at, tree.Edge(-d)) {
				got = append(got, at)
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%q in direction %d stops at %v, want %v", terms, d, got, want)
			}
		}
	}
}

func TestBadBreakpointsSayWhatIsWrong(t *testing.T) {
	for terms, want := range map[string]string{
		" ":             "needs a term",
		"train":         "write job=train",
		"dicsard":       `did you mean "discard"`,
		"jbo=train":     `unknown key "jbo"`,
		"job=":          "needs a name",
		"job=a job=b":   "given twice",
		"permit reject": "contradicts",
	} {
		if _, err := ParseBreakpoint(terms); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", terms, err, want)
		}
	}
}
