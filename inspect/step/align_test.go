package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/trace"
)

// allocating returns a session in which each "job=node" gets a turn. A job without a node is refused by its queue.
func allocating(jobs ...string) *trace.Session {
	s := &trace.Session{Events: []trace.Event{{Kind: trace.KindAction, Detail: &trace.Action{Name: "allocate"}}}}
	for _, placed := range jobs {
		job, node, _ := strings.Cut(placed, "=")
		add := func(depth uint8, e trace.Event) {
			e.Depth, e.Queue, e.Job = depth, "q", job
			if depth == 4 || e.Kind == trace.KindTask {
				e.Pod = job + "-0"
			}
			s.Events = append(s.Events, e)
		}
		s.Events = append(s.Events, trace.Event{Kind: trace.KindQueue, Depth: 1, Queue: "q"})
		add(2, trace.Event{Kind: trace.KindTurn})
		add(3, trace.Event{Kind: trace.KindTask})
		if node == "" {
			add(4, trace.Event{Kind: trace.KindAsk, Point: trace.PointAllocatable, Outcome: trace.Reject})
			add(3, trace.Event{Kind: trace.KindDiscard, Detail: &trace.Statement{}})
			continue
		}
		add(4, trace.Event{Kind: trace.KindAsk, Point: trace.PointAllocatable, Outcome: trace.Permit})
		add(4, trace.Event{Kind: trace.KindChoice, Node: node, Detail: &trace.Choice{Score: 10}})
		add(3, trace.Event{Kind: trace.KindCommit, Detail: &trace.Statement{Operations: []trace.Operation{{Kind: trace.KindAllocate, Pod: job + "-0", Node: node}}}})
	}
	return s
}

func align(tb testing.TB, before, after *trace.Session) *Alignment {
	a, err := Align(tb.Context(), NewTree(before), NewTree(after))
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

func parting(a *Alignment) string {
	if a.First() < 0 {
		return "none"
	}
	c := a.Contrast(a.First())
	return c.Before.Text + " │ " + c.After.Text
}

func TestWhereTwoSessionsPart(t *testing.T) {
	for _, c := range []struct {
		before, after, want string
		differences         int
	}{
		{"a=n1 b=n2", "a=n1 b=n2", "none", 0},
		{"a=n1 b=n2", "a=n1 b=n3", "choose n2: score 10 │ choose n3: score 10", 1},
		{"a=n1 b=n2", "a=n1 b", "queue allows it? yes │ queue allows it? no", 3},
		{"a=n1 c=n2", "a=n1 b=n3 c=n2", "no such step; next is queue q › job c │ queue q › job b", 1},
		{"a=n1 b=n2 c=n3", "b=n2 c=n3 a=n1", "queue q › job a │ comes later, at step 14", 2},
		{"a=n1", "b=n1", "job a │ no such step; next is job b", 2},
	} {
		a := align(t, allocating(strings.Fields(c.before)...), allocating(strings.Fields(c.after)...))
		if got := parting(a); got != c.want || a.Count(Course) != c.differences {
			t.Errorf("%s against %s: %q and %d differences, want %q and %d", c.before, c.after, got, a.Count(Course), c.want, c.differences)
		}
	}
}

func TestOtherFiguresCountOnlyWhereNoStepGoesAnotherWay(t *testing.T) {
	rescored := allocating("a=n1", "b=n2")
	rescored.Events[5].Detail = &trace.Choice{Score: 12}
	if got := parting(align(t, allocating("a=n1", "b=n2"), rescored)); got != "choose n1: score 10 │ choose n1: score 12" {
		t.Errorf("with only a score changed, they part at %s", got)
	}
	a := align(t, allocating("a=n1", "b=n3"), rescored)
	if got := parting(a); got != "choose n3: score 10 │ choose n2: score 10" {
		t.Errorf("with a node changed too, they part at %s", got)
	}
	if back := a.Next(a.First(), Backward, Figures); back != 5 || a.Next(back, Backward, Figures) != -1 || a.Next(a.First(), Forward, Figures) != -1 {
		t.Errorf("the difference before it is at %d", back)
	}
}

func TestTheNumbersOfTablesAndRefusalsAreNoDifference(t *testing.T) {
	taint, cordon := trace.Refusal{{Code: trace.CodeTaint}}, trace.Refusal{{Code: trace.CodeCordoned}}
	filtering := func(table uint32, refusal trace.Fit, refusals ...trace.Refusal) *trace.Session {
		f := &trace.Filter{Table: table, Idle: 1, Refused: []trace.Tally{{Refusal: refusal, Nodes: 2}}}
		return &trace.Session{Refusals: refusals, Events: []trace.Event{{Kind: trace.KindFilter, Detail: f}}}
	}
	if got := parting(align(t, filtering(1, 0, taint), filtering(7, 1, cordon, taint))); got != "none" {
		t.Errorf("one refusal under two numbers: %s", got)
	}
	if align(t, filtering(1, 0, taint), filtering(1, 0, cordon)).Count(Figures) != 1 {
		t.Error("two refusals under one number are the same")
	}
}

func TestWhatACaptureCannotSeeIsNoDifference(t *testing.T) {
	captured := func(unseen string, jobs ...string) *trace.Session {
		s := allocating(jobs...)
		s.Events = slices.DeleteFunc(s.Events, func(e trace.Event) bool { return e.Kind == trace.KindAsk })
		s.Events = append(s.Events, trace.Event{Kind: trace.KindWarning, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: unseen}})
		return s
	}
	rerun := allocating("a=n1", "b=n2")
	for _, c := range []struct {
		capture *trace.Session
		want    string
	}{
		{captured("scores", "a=n1", "b=n2"), "none"},
		{captured(trace.UnseenOtherJobs, "b=n2"), "none"},
		{captured("scores", "b=n2"), "no such step; next is queue q › job b │ queue q › job a"},
		{captured(trace.UnseenOtherJobs, "b=n1"), "choose n1: score 10 │ choose n2: score 10"},
	} {
		if got := parting(align(t, c.capture, rerun)); got != c.want {
			t.Errorf("they part at %q, want %q", got, c.want)
		}
	}
}

// acting returns a session of one action. A step is "QUEUE" to pick it, "yes" or "no" for whether that
// is overused, "JOB" to give it a turn, "JOB=NODE" to place its pod, or "JOB<VICTIM" to evict for it.
func acting(action, steps string, unseen ...string) *trace.Session {
	s := &trace.Session{Events: []trace.Event{{Kind: trace.KindOpen}}}
	add := func(e trace.Event) { s.Events = append(s.Events, e) }
	for _, subject := range unseen {
		add(trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: subject}})
	}
	add(trace.Event{Kind: trace.KindAction, Detail: &trace.Action{Name: action}})
	for step := range strings.FieldsSeq(steps) {
		placed, node, places := strings.Cut(step, "=")
		job, victim, evicts := strings.Cut(placed, "<")
		if outcome, asks := map[string]trace.Outcome{"yes": trace.Reject, "no": trace.Permit}[step]; asks {
			add(trace.Event{Kind: trace.KindAsk, Depth: 2, Queue: "q", Point: trace.PointOverused, Outcome: outcome})
			continue
		} else if step == "q" {
			add(trace.Event{Kind: trace.KindQueue, Depth: 1, Queue: "q"})
			continue
		}
		add(trace.Event{Kind: trace.KindTurn, Depth: 2, Queue: "q", Job: job})
		add(trace.Event{Kind: trace.KindTask, Depth: 3, Queue: "q", Job: job, Pod: job + "-0"})
		if evicts {
			add(trace.Event{Kind: trace.KindEvict, Depth: 4, Queue: "q", Job: victim, Pod: victim + "-0", Node: node})
		}
		if places {
			add(trace.Event{Kind: trace.KindAllocate, Depth: 4, Queue: "q", Job: job, Pod: job + "-0", Node: node})
		}
	}
	return s
}

func TestACaptureDiffersOnlyInWhatVolcanoDid(t *testing.T) {
	for _, c := range []struct {
		name, action, captured, rerun, unseen string
		differs                               bool
	}{
		{"turns under one queue", "allocate", "q a=n1 b=n2", "q a=n1 q b=n2", "", false},
		{"another order", "allocate", "q b=n2 a=n1", "q a=n1 q b=n2", "", true},
		{"another answer", "allocate", "q yes", "q no", "", true},
		{"the order of a map", "preempt", "q b=n2 c a=n1", "q a=n1 b=n2 c", "", false},
		{"another node in that order", "preempt", "q b=n2 a=n3", "q a=n1 b=n2", "", true},
		{"another order of evictions", "preempt", "q b<y=n2 a<x=n1", "q a<x=n1 b<y=n2", "", true},
		{"a victim more", "preempt", "q a=n1", "q a<x=n1", "", true},
		{"cut short", "allocate", "q a=n1 b", "q a=n1 q b=n2", trace.UnseenRest, false},
		{"cut short after a gap", "allocate", "q b=n2", "q a=n1 q b=n2", trace.UnseenRest, true},
		{"a queue that other jobs filled", "allocate", "q yes", "q no a=n1 q yes", trace.UnseenOtherJobs, false},
	} {
		capture, rerun := acting(c.action, c.captured, trace.UnseenParts, c.unseen), acting(c.action, c.rerun)
		for _, a := range []*Alignment{align(t, capture, rerun), align(t, rerun, capture)} {
			if (a.Count(Course) > 0) != c.differs {
				t.Errorf("%s: they part at %s", c.name, parting(a))
			}
		}
	}
	if a := align(t, acting("preempt", "q b c a", trace.UnseenParts), acting("preempt", "q a b c", trace.UnseenParts)); a.First() >= 0 {
		t.Errorf("two captures of jobs that stay stuck part at %s", parting(a))
	}
}

func TestAnAlignmentHoldsEveryStepOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trees := [2]*Tree{anyTree(t), anyTree(t)}
		for s, tree := range trees {
			for i := range tree.Session.Events {
				tree.Event(i).Kind, tree.Event(i).Job = trace.KindTurn, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "job")
			}
			if tree.Len() > 0 && rapid.Bool().Draw(t, "captured") {
				tree.Event(0).Kind, tree.Event(0).Detail = trace.KindWarning, &trace.Warning{Code: trace.CodeUnreadable}
			}
			trees[s] = NewTree(tree.Session)
		}
		a, _ := Align(context.Background(), trees[Before], trees[After])
		var next [2]int
		for _, p := range a.Pairs {
			for s := range next {
				if i := p.Step(Side(s)); i == next[s] {
					next[s]++
				} else if i >= 0 || p.Match == Same {
					t.Fatalf("%+v follows step %d", p, next[s]-1)
				}
			}
		}
		if next != [2]int{trees[Before].Len(), trees[After].Len()} {
			t.Fatalf("it ends at %v", next)
		}
		if self, _ := Align(context.Background(), trees[Before], trees[Before]); self.First() >= 0 {
			t.Fatalf("a session differs from itself at %d", self.First())
		}
	})
}

func TestAligningCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if a, err := Align(ctx, NewTree(allocating("a")), NewTree(allocating("b"))); a != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", a, err)
	}
}

func TestAPlaceIsFoundInAnotherSession(t *testing.T) {
	from := NewTree(allocating("a=n1", "b=n2"))
	const queue, ask, choice, commit = 7, 10, 11, 12
	for _, c := range []struct {
		step       int
		jobs, want string
		exact      bool
	}{
		{choice, "c=n1 d=n1 b=n3", "17 choose n3", true},
		{ask, "b", "4 queue allows it? no", true},
		{commit, "b", "5 discard", true},
		{choice, "a=n1 b", "9 task b-0", false},
		{choice, "a=n1", "1 queue q", false},
		{queue, "a=n1", "1 queue q", true},
		{choice, "", "0 action allocate", false},
	} {
		to := NewTree(allocating(strings.Fields(c.jobs)...))
		i, exact := to.Find(from.PlaceOf(c.step))
		if got := fmt.Sprint(i, " ", to.lead(i)); got != c.want || exact != c.exact {
			t.Errorf("%s among %q is %s, exact %t; want %s, %t", from.PlaceOf(c.step).Name, c.jobs, got, exact, c.want, c.exact)
		}
	}
}

// BenchmarkAlign takes the worst order: 450,000 steps, with every job on the other side in reverse.
func BenchmarkAlign(b *testing.B) {
	jobs := make([]string, 75_000)
	for i := range jobs {
		jobs[i] = fmt.Sprint("job-", i, "=n")
	}
	before := NewTree(allocating(jobs...))
	slices.Reverse(jobs)
	after := NewTree(allocating(jobs...))
	for b.Loop() {
		if _, err := Align(b.Context(), before, after); err != nil {
			b.Fatal(err)
		}
	}
}
