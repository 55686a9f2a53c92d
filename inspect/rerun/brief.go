package rerun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Brief is how a session differs from an earlier one, in a few words. They are not yet safe for a terminal.
type Brief struct {
	input, decided, causes []clause
}

// The most clauses that one line, and a pane, has for each part of a brief.
const (
	lineClauses = 3
	pageClauses = 30
)

// String says what changed in the input and what came of it, such as "job wide submitted; admitted".
func (b Brief) String() string {
	// What came of the changes goes right after them.
	named := map[string]bool{}
	for _, c := range b.input {
		named[c.name] = true
	}
	effects := together(slices.Concat(b.decided, b.causes))
	slices.SortStableFunc(effects, func(x, y clause) int { return lists.OneIf(named[y.name]) - lists.OneIf(named[x.name]) })
	return sentence(slices.Concat(shorten(together(b.input), lineClauses), shorten(effects, lineClauses)))
}

// Input says only what changed in the input, at more length.
func (b Brief) Input() string { return sentence(shorten(together(b.input), pageClauses)) }

// Causes says whose root cause changed.
func (b Brief) Causes() string { return sentence(shorten(together(b.causes), pageClauses)) }

// A Briefer words the differences between sessions. One that is given a history in
// its order indexes only what changes. It is not safe for concurrent use.
type Briefer struct {
	// Near, if set, is the scheduler of an input like theirs.
	Near *scheduler.Scheduler
	// causes are those of the last session that came after another, by job.
	last   sessionKey
	causes map[string]inspect.Code
}

type sessionKey struct {
	id      uint64
	cluster *cluster.Cluster
}

// Between compares a session with an earlier one, which may be nil. The only error is that of ctx.
func (b *Briefer) Between(ctx context.Context, before, after *trace.Session) (Brief, error) {
	brief := Brief{decided: decidedIn(before, after)}
	var was map[string]inspect.Code
	if before != nil {
		if brief.input, was = inputChanges(ctx, before.Input, after.Input), b.causes; b.last != (sessionKey{before.ID, before.Input.Cluster}) {
			was = b.causesIn(ctx, before)
		}
	}
	is := b.causesIn(ctx, after)
	if err := ctx.Err(); err != nil {
		return brief, err
	}
	b.last, b.causes = sessionKey{after.ID, after.Input.Cluster}, is
	for _, job := range slices.Sorted(maps.Keys(is)) {
		if was[job] == "" {
			brief.causes = append(brief.causes, effect(job, "waits on "+string(is[job]), 0))
		} else if was[job] != is[job] {
			brief.causes = append(brief.causes, effect(job, fmt.Sprintf("%s → %s", was[job], is[job]), 0))
		}
	}
	return brief, nil
}

// causesIn returns the root cause of each job that waits. It has none for a session whose setup this release refuses.
func (b *Briefer) causesIn(ctx context.Context, s *trace.Session) map[string]inspect.Code {
	prepared, err := cmp.Or(b.Near, new(scheduler.Scheduler)).Fork(s.Input)
	if err != nil || ctx.Err() != nil {
		return nil
	}
	in, _ := inspect.New(s, inspect.Options{Scheduler: prepared}) // Only preparing can fail.
	in = in.WithContext(ctx)
	causes := map[string]inspect.Code{}
	for _, a := range in.Causes(in.Waiting()...) {
		if root := a.Root(); root != nil && causes[a.Job] == "" {
			causes[a.Job] = root.Code
		}
	}
	b.Near = prepared
	return causes
}

// decidedIn words what a session did. Room is promised anew by each, so that counts only where it differs from before.
func decidedIn(before, after *trace.Session) []clause {
	c, promised := after.Input.Cluster, map[string]string{}
	for d := range cmp.Or(before, new(trace.Session)).Decisions() {
		if d.Kind == trace.KindPipeline {
			promised[d.Pod] = d.Node
		}
	}
	var t tally
	addPod := func(name, what string) {
		if pod := c.Pods().Named(name); pod != nil {
			name = jobName(c, pod)
		}
		t.add(effect(name, what, 1))
	}
	// A shadow decides nothing. Only its evidence knows what Volcano did.
	mood := ""
	if after.Origin.Kind == cluster.FromShadow {
		mood = "would be "
		for _, move := range after.Input.Follow {
			switch {
			case move.Tie:
			case move.Evicted:
				addPod(move.Pod, "evicted by Volcano")
			default:
				addPod(move.Pod, "bound by Volcano")
			}
		}
		if len(t.clauses) > 0 {
			return t.clauses
		}
	}
	for i := range after.Events {
		if e := &after.Events[i]; e.Kind == trace.KindAdmit {
			if group := c.PodGroups().Named(e.Job); group != nil {
				t.add(effect(ownerName(c, group), mood+"admitted", 0))
			}
		}
	}
	for d := range after.Decisions() {
		switch {
		case d.Kind == trace.KindAllocate:
			addPod(d.Pod, mood+"bound")
		case d.Kind == trace.KindEvict:
			addPod(d.Pod, mood+"evicted")
		case promised[d.Pod] == "":
			addPod(d.Pod, mood+"pipelined")
		case promised[d.Pod] != d.Node:
			addPod(d.Pod, mood+"pipelined elsewhere")
		}
	}
	return t.clauses
}
