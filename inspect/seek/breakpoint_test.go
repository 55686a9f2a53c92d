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
		"job=lab/train":                          {4},
		"job=train-5f0c":                         {4},
		"job=other/train":                        nil,
		"job=tr*n discard":                       {11},
		"job=old":                                {10},
		"pod=old-0":                              {10, 11},
		"pod=train-0 evict":                      {10},
		"node=gpu-*":                             {9, 11},
		"queue=research":                         {3},
		"action=preempt":                         {2},
		"action=allocate task":                   nil,
		"open kind=close":                        {0, 12},
		"allocatable":                            {6},
		"reject":                                 {6},
		"plugin=proportion":                      {1, 6},
		"plugin=proportion reject":               {6},
		"plugin=gang reject":                     nil,
		"plugin=capacity":                        nil,
		"plugin=nodeorder":                       {8},
		"plugin=conformance":                     {9},
		"code=Taint":                             {7},
		"code=QueueShare":                        {6},
		"job!=train":                             {10},
		"job!=train-5f0c job!=old":               nil,
		"pod!=train-0":                           {10, 11},
		"plugin!=gang plugin!=proportion reject": {7, 9},
		"job=train kind!=ask kind!=task node!=gpu-2": {9, 11},
		"Predicate Allocatable":                      {6, 7},
		"Predicate":                                  {7},
		"OnSessionOpen":                              {1},
		"Execute":                                    {2},
		"preempt.(*Action).Execute":                  {2},
		"allocate.(*Action).Execute":                 nil,
		"PredicateNodes util.PrioritizeNodes":        {7, 8},
		"stmt.Discard job=train":                     {11},
		"ssn.Allocatable":                            {6},
		"proportion.OnSessionOpen.func5":             {6},
		"volcano.sh/volcano/pkg/scheduler/framework.(*Statement).Evict": {10},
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
		" ":                         "needs a term",
		"train":                     "write job=train",
		"dicsard":                   `did you mean "discard"`,
		"jbo=train":                 `unknown key "jbo"`,
		"job=":                      "needs a name",
		"job=a job=b":               "given twice",
		"permit reject":             "contradicts",
		"backfill":                  "write action=backfill",
		"gang":                      "write plugin=gang",
		"util.PredicateNode":        `did you mean "PredicateNodes"`,
		"admit node=gpu-1":          "no admit step is about one node",
		"commit JobReady":           "no commit step asks JobReady",
		"Overused job=a":            "no Overused step is about a job",
		"commit reject":             "no commit step ends in reject",
		"action=allocate updateJob": "no job-status step is part of an action",
		"job=lab/a job!=a":          "rules out every job",
		"node!=*":                   "rules out every node",
		"commit kind!=commit":       "no kind of step meets them all",
		"commit score<10":           "no commit step has the figure score",
		"score<ten":                 "needs a number",
		"score < 10":                "without spaces",
		"score<1e999999999":         "needs a number",
		"job<3":                     "is no number",
		"scroe<10":                  `"score"`,
		"commit if":                 "needs a condition",
		"commit if step.knid == 1":  `"kind"`,
	} {
		if _, err := ParseBreakpoint(terms); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", terms, err, want)
		}
	}
}
