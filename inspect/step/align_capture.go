package step

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// A capture groups steps as its probes saw them, and leaves out questions that
// were only repeated. So its steps are paired by what they are about and by how
// far their job has come, and not by their place in the tree.

// A moment is a topic at some point of an action. The zero one pairs with nothing.
type moment struct {
	topic
	action topic
	// moves counts those of the job, or else of the queue, so far in the action.
	moves int
}

// moves reports whether a step admits or places its job, which every recorder sees.
func moves(kind trace.Kind) bool {
	return kind == trace.KindAdmit || alternative(kind) == trace.KindAllocate
}

func operations(e *trace.Event) int {
	if statement, ok := e.Detail.(*trace.Statement); ok {
		return len(statement.Operations)
	}
	return 0
}

// moments gives none to a step that only one side could have recorded.
func (j *judge) moments(t *Tree) []moment {
	all := make([]moment, t.Len())
	var action topic
	var jobs, queues map[string]int
	for i := 0; i < t.Len(); i++ {
		e, about := t.Event(i), t.topic(i)
		if t.Parent(i) < 0 {
			action, jobs, queues = about, map[string]int{}, map[string]int{}
		}
		unseen := false
		switch about.kind {
		case trace.KindAttempt:
			if about.name = ""; j.mixed && e.Outcome == trace.Reject {
				i = t.Next(i) - 1
				continue
			}
		case trace.KindCommit:
			about.pod, unseen = "", j.mixed && operations(e) == 0
		case trace.KindAsk:
			// Without the other jobs' turns, only the job that follows tells a queue's questions apart.
			if parent := t.Parent(i); e.Job == "" && parent >= 0 && j.narrowed() {
				about.job = t.topic(parent).job
			}
		}
		if unseen || !j.follows(about.job) {
			continue
		}
		if all[i] = (moment{about, action, jobs[about.job]}); about.job == "" {
			all[i].moves = queues[e.Queue]
		}
		if moves(e.Kind) || e.Kind == trace.KindDiscard {
			jobs[e.Job]++
			queues[e.Queue]++
		}
	}
	return all
}

// unordered reports whether preempt places a pod at no other job's cost. Volcano ends by
// taking the jobs for that in the order of a map (actions/preempt/preempt.go, Execute).
func (t *Tree) unordered(i int) bool {
	return moves(t.kinds[i]) && t.Action(i) == "preempt" && !slices.ContainsFunc(t.Session.Events[t.Parent(i):i], func(e trace.Event) bool {
		return e.Kind == trace.KindEvict && e.Job != t.Event(i).Job
	})
}

// fixed reports whether a step's place in the order counts.
func (t *Tree) fixed(i int) bool { return t.Parent(i) < 0 || moves(t.kinds[i]) && !t.unordered(i) }

// ByChance reports whether, up to a step of the side Before, Volcano has served jobs in another order where that is left to chance.
func (a *Alignment) ByChance(step int) bool {
	before, earliest := a.Trees[Before], a.Trees[After].Len()
	for i := before.Len() - 1; i >= 0; i-- {
		if twin := a.Twin(Before, i); twin >= 0 && moves(before.kinds[i]) {
			if earliest < twin && before.unordered(i) && before.Enclosing(i, trace.KindTurn) <= step {
				return true
			}
			earliest = min(earliest, twin)
		}
	}
	return false
}

type captureAligner struct {
	*aligner
	moments [2][]moment
	// last is the last pair of fixed steps. What follows it, a side that was cut short may have taken unseen.
	last [2]int
}

// captures aligns two sessions of which one at least is a capture.
func (w *aligner) captures() {
	c := captureAligner{aligner: w}
	var steps [2][]int
	for s, t := range w.Trees {
		c.moments[s], w.twins[s] = w.moments(t), slices.Repeat([]int32{-1}, t.Len())
		for i, m := range c.moments[s] {
			if m != (moment{}) {
				steps[s] = append(steps[s], i)
			}
		}
	}
	twins := candidates(steps, func(s Side, i int) moment { return c.moments[s][i] })
	for n, at := range twins {
		before, after := steps[Before][at[Before]], steps[After][at[After]]
		twins[n], w.twins[Before][before], w.twins[After][after] = [2]int{before, after}, int32(after), int32(before)
	}
	var done [2]int
	for _, at := range c.inOrder(twins) {
		c.between(done, at)
		w.add(Pair{[2]int32{int32(at[Before]), int32(at[After])}, w.compare(at[Before], at[After])})
		done = [2]int{at[Before] + 1, at[After] + 1}
	}
	c.between(done, [2]int{w.Trees[Before].Len(), w.Trees[After].Len()})
}

// inOrder returns the most twins that keep their order, the fixed ones before all others.
func (c *captureAligner) inOrder(twins [][2]int) [][2]int {
	fixed := longestInOrder(slices.DeleteFunc(slices.Clone(twins), func(at [2]int) bool {
		return !c.Trees[Before].fixed(at[Before]) || !c.Trees[After].fixed(at[After])
	}))
	c.last = [2]int{-1, -1}
	var between [][2]int
	for _, at := range twins {
		if len(fixed) > 0 && at == fixed[0] {
			between, c.last, fixed = append(between, at), at, fixed[1:]
		} else if at[After] > c.last[After] && (len(fixed) == 0 || at[After] < fixed[0][After]) {
			between = append(between, at)
		}
	}
	return longestInOrder(between)
}

// between adds the steps that lie between two pairs. One whose parts all do counts as one difference.
func (c *captureAligner) between(from, end [2]int) {
	for s, t := range c.Trees {
		for i := from[s]; i < end[s]; {
			next, match := t.Next(i), Unseen
			if next > end[s] {
				next = i + 1
			}
			for part := i; part < next; part++ {
				match = max(match, c.unpaired(Side(s), part))
			}
			c.addAlone(Side(s), i, next, match)
			i = next
		}
	}
}

// unpaired judges a step, without its parts, that the other side takes elsewhere or not at all.
func (c *captureAligner) unpaired(s Side, i int) Match {
	own, other := c.Trees[s], &c.sides[s.Other()]
	e, twin := own.Event(i), c.Twin(s, i)
	switch {
	case twin >= 0 && own.fixed(i) && other.fixed(twin):
		return Course
	case twin >= 0:
		if s == After {
			return Unseen // It is judged on the other side.
		}
		return c.compare(i, twin)
	case c.moments[s][i] == moment{}, other.cutShort && i > c.last[s], unrecorded(e):
		return Unseen
	case e.Kind == trace.KindEvict: // A narrowed capture has only those that were committed.
		return unless(other.followed != nil, Course)
	case moves(e.Kind), e.Kind == trace.KindCommit && operations(e) > 0:
		return Course
	case c.mixed && e.Depth > 0, e.Derived, e.Kind == trace.KindQueue, e.Kind == trace.KindTurn, e.Kind == trace.KindTask:
		return Unseen
	}
	return own.differsAlone(i)
}
