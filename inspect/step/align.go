package step

import (
	"context"
	"slices"
	"sort"
)

// Side is one of two sessions that are compared.
type Side int

// The sides.
const (
	Before Side = iota
	After
)

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

// Match says how alike the two steps of a [Pair] are. A higher one is less alike.
type Match uint8

// The matches.
const (
	// Same steps say the same.
	Same Match = iota
	// Unseen marks a step that the other session's recorder would have left out.
	Unseen
	// Figures marks steps that go the same way with other figures, such as a score or a share.
	Figures
	// Course marks steps that go different ways, or one that only one session takes.
	Course
)

// Pair is a step of each session. A side that lacks it holds -1.
type Pair struct {
	Steps [2]int32
	Match Match
}

// Step returns the step of one side, or -1.
func (p Pair) Step(s Side) int { return int(p.Steps[s]) }

// Alignment sets the steps of two sessions against each other by what they are
// about. It is immutable.
type Alignment struct {
	Trees [2]*Tree
	// Pairs holds every step of both sessions once, each session's in their order.
	Pairs []Pair
	// twins is set if a side is a capture.
	twins [2][]int32
	// stops lists by match the pairs that are at least so unlike. The parts of
	// a step that one side lacks are no further differences.
	stops [Course + 1][]int32
}

// Align compares two sessions in time nearly linear in their steps. Either may
// be a capture, or of another release: what one recorder leaves out is [Unseen].
// The only error is that of ctx.
func Align(ctx context.Context, before, after *Tree) (*Alignment, error) {
	a := &Alignment{Trees: [2]*Tree{before, after}, Pairs: make([]Pair, 0, max(before.Len(), after.Len()))}
	w := aligner{Alignment: a, ctx: ctx, judge: newJudge(before, after)}
	if w.captured {
		w.captures()
	} else {
		w.siblings([2]int{}, [2]int{before.Len(), after.Len()})
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return a, nil
}

// Count returns the number of differences that are [Figures] or worse, or [Course].
func (a *Alignment) Count(least Match) int { return len(a.stops[least]) }

// Rank returns how many of those differences there are up to and with a pair.
func (a *Alignment) Rank(pair int, least Match) int {
	rank, _ := slices.BinarySearch(a.stops[least], int32(pair+1))
	return rank
}

// Next returns the nearest of those differences after or before a pair, or -1.
// From -1 forward, it finds the first.
func (a *Alignment) Next(pair int, d Direction, least Match) int {
	at := a.Rank(pair, least)
	if d == Backward {
		at = a.Rank(pair-1, least) - 1
	}
	if at < 0 || at >= a.Count(least) {
		return -1
	}
	return int(a.stops[least][at])
}

// First returns the pair at which the sessions part: the first that goes
// another way or, if none does, the first with other figures. It is -1 if they agree.
func (a *Alignment) First() int {
	if a.Count(Course) > 0 {
		return a.Next(-1, Forward, Course)
	}
	return a.Next(-1, Forward, Figures)
}

// Twin returns, if a side is a capture, the other side's counterpart of a step, in a pair or out of order. Else it is -1.
func (a *Alignment) Twin(s Side, step int) int {
	if a.twins[s] == nil {
		return -1
	}
	return int(a.twins[s][step])
}

// Near returns a side's step of a pair or else the next that it takes, which is its length if it has ended.
func (a *Alignment) Near(s Side, pair int) int {
	for _, p := range a.Pairs[pair:] {
		if p.Step(s) >= 0 {
			return p.Step(s)
		}
	}
	return a.Trees[s].Len()
}

// Nesting returns a tree with a step for each pair, to move and fold by. It has no events.
func (a *Alignment) Nesting() *Tree {
	return nest(len(a.Pairs), func(pair int) uint8 {
		if i := a.Pairs[pair].Step(After); i >= 0 {
			return a.Trees[After].Event(i).Depth
		}
		return a.Trees[Before].Event(a.Pairs[pair].Step(Before)).Depth
	})
}

type aligner struct {
	*Alignment
	*judge
	ctx context.Context
}

// siblings aligns the steps from from up to end, which have one parent on each side.
func (w *aligner) siblings(from, end [2]int) {
	before, after := w.Trees[Before], w.Trees[After]
	// Most lists agree, and then nothing is allocated.
	for from[Before] < end[Before] && from[After] < end[After] && before.topic(from[Before]) == after.topic(from[After]) {
		w.pair(from[Before], from[After])
		from = [2]int{before.Next(from[Before]), after.Next(from[After])}
	}
	if from == end {
		return
	}
	var rest [2][]int
	for s, t := range w.Trees {
		for i := from[s]; i < end[s]; i = t.Next(i) {
			rest[s] = append(rest[s], i)
		}
	}
	w.merge(rest, (*Tree).topic, func(gap [2][]int) { w.merge(gap, (*Tree).looseTopic, w.alone) })
}

// merge pairs the most steps of one topic that keep their order, and hands what lies between them to gap.
func (w *aligner) merge(steps [2][]int, topicOf func(*Tree, int) topic, gap func([2][]int)) {
	var done [2]int
	if len(steps[Before]) > 0 && len(steps[After]) > 0 && w.ctx.Err() == nil {
		for _, at := range longestInOrder(candidates(steps, func(s Side, i int) topic { return topicOf(w.Trees[s], i) })) {
			gap([2][]int{steps[Before][done[Before]:at[Before]], steps[After][done[After]:at[After]]})
			w.pair(steps[Before][at[Before]], steps[After][at[After]])
			done = [2]int{at[Before] + 1, at[After] + 1}
		}
	}
	gap([2][]int{steps[Before][done[Before]:], steps[After][done[After]:]})
}

// candidates sets the nth step of each topic against the nth of the other side, by their positions in steps.
func candidates[T comparable](steps [2][]int, topicOf func(Side, int) T) (found [][2]int) {
	waiting := map[T][]int{}
	for at, i := range steps[After] {
		t := topicOf(After, i)
		waiting[t] = append(waiting[t], at)
	}
	for at, i := range steps[Before] {
		if t := topicOf(Before, i); len(waiting[t]) > 0 {
			found, waiting[t] = append(found, [2]int{at, waiting[t][0]}), waiting[t][1:]
		}
	}
	return found
}

// longestInOrder returns the longest run of candidates that ascends on the later side too.
func longestInOrder(candidates [][2]int) [][2]int {
	// ends[n] is the candidate that ends the lowest run of n+1.
	var ends []int
	previous := make([]int, len(candidates))
	for i, c := range candidates {
		n := sort.Search(len(ends), func(n int) bool { return candidates[ends[n]][After] > c[After] })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([][2]int, len(ends))
	for n, end := range slices.Backward(ends) {
		if run[n] = candidates[end]; n > 0 {
			ends[n-1] = previous[end]
		}
	}
	return run
}

func (w *aligner) pair(before, after int) {
	w.add(Pair{[2]int32{int32(before), int32(after)}, w.compare(before, after)})
	from, end := [2]int{before + 1, after + 1}, [2]int{w.Trees[Before].Next(before), w.Trees[After].Next(after)}
	if from != end && w.ctx.Err() == nil {
		w.siblings(from, end)
	}
}

// alone adds steps that the other side lacks, with their parts.
func (w *aligner) alone(steps [2][]int) {
	for s, t := range w.Trees {
		for _, i := range steps[s] {
			w.addAlone(Side(s), i, t.Next(i), w.lone(Side(s), i))
		}
	}
}

// addAlone adds a side's steps from i up to end as one difference.
func (w *aligner) addAlone(s Side, i, end int, match Match) {
	p := Pair{[2]int32{-1, -1}, match}
	p.Steps[s] = int32(i)
	w.add(p)
	for p.Steps[s]++; int(p.Steps[s]) < end; p.Steps[s]++ {
		w.Pairs = append(w.Pairs, p)
	}
}

func (w *aligner) add(p Pair) {
	for least := Figures; least <= p.Match; least++ {
		w.stops[least] = append(w.stops[least], int32(len(w.Pairs)))
	}
	w.Pairs = append(w.Pairs, p)
}
