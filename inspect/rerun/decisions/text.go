package decisions

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/internal/text"
)

// Layout says how to write a Diff.
type Layout struct {
	// Before and After name the sides, by default "before" and "after".
	Before, After string
	// Verbose lists every job, and each of its pods.
	Verbose bool
}

// The most jobs that are shown unless verbose, and the most nodes in a line.
const (
	maxJobs  = 12
	maxNodes = 3
)

var effectWords = map[Effect]string{
	LosesPods: "is evicted", Waits: "waits", Starts: "starts", Spared: "is spared",
	Admitted: "is admitted", Gone: "is gone", Moves: "moves", Restarts: "restarts", Differs: "differs",
}

// Summary counts the jobs by effect, in a sentence.
func (d *Diff) Summary() string {
	if d.Empty() {
		return "No decision differs."
	}
	var counts []string
	for _, effect := range gravity {
		n := 0
		for i := range d.Jobs {
			n += oneIf(d.Jobs[i].Effect == effect)
		}
		verb := effectWords[effect]
		if n > 1 {
			verb = strings.TrimSuffix(strings.Replace(verb, "is ", "are ", 1), "s")
		}
		switch {
		case n == 0:
		case len(counts) == 0:
			counts = append(counts, text.Count(n, "job")+" "+verb)
		default:
			counts = append(counts, fmt.Sprint(n, " ", verb))
		}
	}
	return text.List(counts, 0) + "."
}

// Write prints the summary, then each job's two fates.
func (d *Diff) Write(w io.Writer, term text.Terminal, layout Layout) {
	layout.Before, layout.After = cmp.Or(layout.Before, "before"), cmp.Or(layout.After, "after")
	fmt.Fprintln(w, text.Hang("", term.Bold(d.Summary()), term.Width))
	for i := range d.Jobs {
		if i == maxJobs && !layout.Verbose {
			fmt.Fprintf(w, "\n%s\n", term.Dim(fmt.Sprintf("and %s; -v lists them all", text.Count(len(d.Jobs)-i, "more job"))))
			return
		}
		d.Jobs[i].write(w, term, layout)
	}
}

func (j *Job) write(w io.Writer, term text.Terminal, layout Layout) {
	mark := term.Dim("~")
	switch j.Effect {
	case LosesPods, Waits:
		mark = term.Bad("-")
	case Starts, Spared, Admitted:
		mark = term.Good("+")
	}
	fmt.Fprintf(w, "\n%s %s %s\n", mark, text.Safe(j.Job), effectWords[j.Effect])
	sides := text.Table{Indent: "    "}
	sides.Add(term.Dim(layout.Before), text.Safe(j.side(j.PhaseBefore, func(p Pod) Fate { return p.Before })))
	sides.Add(term.Dim(layout.After), text.Safe(j.side(j.PhaseAfter, func(p Pod) Fate { return p.After })))
	if j.Why != "" {
		sides.Add(term.Dim("why"), text.Safe(j.Why))
	}
	fmt.Fprint(w, sides.Render(term))
	if layout.Verbose {
		pods := text.Table{Indent: "      "}
		for _, pod := range j.Pods {
			pods.Add(text.Safe(pod.Pod), text.Safe(pod.Before.describe(pod.Before.Node)+" → "+pod.After.describe(pod.After.Node)))
		}
		fmt.Fprint(w, pods.Render(term))
	}
}

// side words one side: the phase, then the pods that differ, alike ones together.
func (j *Job) side(phase vcscheduling.PodGroupPhase, fateOf func(Pod) Fate) string {
	var kinds []Fate
	nodes := map[Fate][]string{}
	for _, pod := range j.Pods {
		fate := fateOf(pod)
		kind := Fate{State: fate.State, EvictedBefore: fate.EvictedBefore}
		if nodes[kind] == nil && fate.State != Absent {
			kinds = append(kinds, kind)
		}
		nodes[kind] = append(nodes[kind], fate.Node)
	}
	var parts []string
	if phase == vcscheduling.PodGroupUnknown {
		// Volcano's name for this would read as if the outcome were in doubt.
		parts = append(parts, "Running below its minimum")
	} else if phase != "" {
		parts = append(parts, string(phase))
	}
	for _, kind := range kinds {
		names := slices.Compact(slices.Sorted(slices.Values(nodes[kind])))
		parts = append(parts, text.Count(len(nodes[kind]), "pod")+" "+kind.describe(text.List(names, maxNodes)))
	}
	return cmp.Or(strings.Join(parts, "; "), "does not exist")
}

func (f Fate) describe(nodes string) string {
	words := string(f.State)
	if nodes != "" {
		words += map[State]string{Bound: " to ", Promised: " to ", Evicted: " from ", Running: " on "}[f.State] + nodes
	}
	if f.EvictedBefore && f.State != Evicted {
		return "evicted, then " + words
	}
	return words
}
