package step

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/trace"
)

func anyTree(t *rapid.T) *Tree {
	s, depth := &trace.Session{}, -1
	for range rapid.IntRange(1, 60).Draw(t, "steps") {
		depth = rapid.IntRange(0, min(depth+1, 5)).Draw(t, "depth")
		s.Events = append(s.Events, trace.Event{Depth: uint8(depth)})
	}
	return NewTree(s)
}

func TestTreeAgreesWithTheSession(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		for i := range tree.Len() {
			if tree.Parent(i) != tree.Session.Parent(i) || tree.Next(i) != tree.Session.End(i) {
				t.Fatalf("step %d: parent %d and next %d", i, tree.Parent(i), tree.Next(i))
			}
			if next := tree.Next(i); tree.Has(next) && tree.Parent(next) == tree.Parent(i) && tree.Previous(next) != i {
				t.Fatalf("next from %d is %d, but back from there is %d", i, next, tree.Previous(next))
			}
		}
		if tree.Previous(0) != -1 {
			t.Fatalf("back from the first step is %d", tree.Previous(0))
		}
	})
}

func TestWindowIsARunOfVisibleRowsAroundTheCursor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := NewOutline(anyTree(t))
		var visible []int
		for i := range o.Len() {
			o.Unfold(i, rapid.Bool().Draw(t, "unfolded"))
			if o.Row(i) == i {
				visible = append(visible, i)
			}
		}
		cursor, height := rapid.SampledFrom(visible).Draw(t, "cursor"), rapid.IntRange(1, 20).Draw(t, "height")
		rows := o.Window(rapid.IntRange(0, o.Len()-1).Draw(t, "top"), cursor, height)
		first := slices.Index(visible, rows[0])
		if len(rows) != min(height, len(visible)) || !slices.Contains(rows, cursor) || !slices.Equal(rows, visible[first:first+len(rows)]) {
			t.Fatalf("rows %v of %v", rows, visible)
		}
	})
}

func preemption() *Tree {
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
	return NewTree(&trace.Session{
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
	owner := func(job string) string { return strings.TrimSuffix(job, "-5f0c") }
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
		hits := NewHits(tree, []Breakpoint{b}, owner)
		for _, d := range []Direction{Forward, Backward} {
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

func TestSearchGoesRoundTheSession(t *testing.T) {
	tree := preemption()
	kind := func(i int) string { return tree.Event(i).Kind.String() }
	for _, c := range []struct {
		query      string
		from, want int
		d          Direction
	}{{"TASK", 0, 5, Forward}, {"task", 5, 5, Forward}, {"open", 7, 0, Forward}, {"close", 3, 12, Backward}, {"open close", 0, -1, Forward}} {
		if got := tree.Search(t.Context(), c.from, c.d, ParseQuery(c.query), kind); got != c.want {
			t.Errorf("%+v: found %d", c, got)
		}
	}
}
