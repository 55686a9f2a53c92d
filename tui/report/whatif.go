package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// WhatIf writes the changes, then the decisions that differ.
func WhatIf(w io.Writer, term Terminal, a *rerun.WhatIf, o Options) {
	const maxChanges = 5
	p := newPage(w, term, o)
	p.hang("", "If you "+text.List(a.Changes, maxChanges)+":")
	if a.Diff != nil {
		p.block()
		p.diff("", a.Diff, "as it is", "changed")
	}
	for _, span := range a.Sessions {
		title := fmt.Sprintf("Session %d:", span.First)
		if span.Last > span.First {
			title = fmt.Sprintf("Sessions %d to %d:", span.First, span.Last)
		}
		p.block()
		if span.Diff == nil {
			p.hang(p.Bold(title)+" ", "skipped; "+span.Skipped)
		} else {
			p.diff(p.Bold(title)+" ", span.Diff, "as it was", "changed")
		}
	}
	for _, note := range a.Notes {
		p.block()
		p.hang("", note)
	}
}

var effectWords = map[rerun.Effect]struct{ one, many string }{
	rerun.LosesPods: {"is evicted", "are evicted"}, rerun.Waits: {"waits", "wait"}, rerun.Starts: {"starts", "start"},
	rerun.Spared: {"is spared", "are spared"}, rerun.Admitted: {"is admitted", "are admitted"}, rerun.Gone: {"is gone", "are gone"},
	rerun.Moves: {"moves", "move"}, rerun.Restarts: {"restarts", "restart"}, rerun.Differs: {"differs", "differ"},
}

// diffSummary counts the jobs by effect, in a sentence.
func diffSummary(d *rerun.Diff) string {
	var counts []string
	for i, jobs := range stretches(d.Jobs, func(a, b rerun.JobDiff) bool { return a.Effect == b.Effect }) {
		count, verb := strconv.Itoa(len(jobs)), effectWords[jobs[0].Effect]
		if i == 0 {
			count = text.Count(len(jobs), "job")
		}
		counts = append(counts, count+" "+text.Agree(len(jobs), verb.one, verb.many))
	}
	return cmp.Or(text.List(counts, 0), "No decision differs") + "."
}

// diff writes the summary after prefix, then each job's two fates under the names of the sides.
func (p *page) diff(prefix string, d *rerun.Diff, before, after string) {
	const maxJobs = 12
	p.hangSafe(prefix, p.Bold(diffSummary(d)))
	listed := shown(p, d.Jobs, maxJobs)
	for _, job := range listed {
		p.block()
		p.jobDiff(job, before, after)
	}
	if more := len(d.Jobs) - len(listed); more > 0 {
		p.block()
		p.line(p.Dim(fmt.Sprintf("and %s; -v lists them all", text.Count(more, "more job"))))
	}
}

func (p *page) jobDiff(job rerun.JobDiff, before, after string) {
	mark := p.Dim("~")
	switch job.Effect {
	case rerun.LosesPods, rerun.Waits:
		mark = p.Bad("-")
	case rerun.Starts, rerun.Spared, rerun.Admitted:
		mark = p.Good("+")
	}
	p.line(mark + " " + text.Safe(job.Job) + " " + effectWords[job.Effect].one)
	sides := Table{Indent: "    "}
	sides.Add(p.Dim(before), sideWords(job.PhaseBefore, lists.Map(job.Pods, func(pod rerun.PodDiff) rerun.Fate { return pod.Before })))
	sides.Add(p.Dim(after), sideWords(job.PhaseAfter, lists.Map(job.Pods, func(pod rerun.PodDiff) rerun.Fate { return pod.After })))
	if job.Why != "" {
		sides.Add(p.Dim("why"), text.Safe(job.Why))
	}
	p.table(&sides)
	pods := Table{Indent: "      "}
	for _, pod := range shown(p, job.Pods, 0) {
		addRow(&pods, pod.Pod, fateWords(pod.Before)+" → "+fateWords(pod.After))
	}
	p.table(&pods)
}

// sideWords gives the phase, then the pods that differ, alike ones together.
func sideWords(phase vcscheduling.PodGroupPhase, fates []rerun.Fate) string {
	const maxNodes = 3
	var kinds []rerun.Fate
	nodes := map[rerun.Fate][]string{}
	for _, fate := range fates {
		kind := rerun.Fate{State: fate.State, EvictedBefore: fate.EvictedBefore}
		if nodes[kind] == nil && fate.State != rerun.Absent {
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
		parts = append(parts, podsWords(kind, nodes[kind], maxNodes))
	}
	return text.Safe(cmp.Or(strings.Join(parts, "; "), "does not exist"))
}

// podsWords words one fate of several pods, given the node of each.
func podsWords(fate rerun.Fate, nodes []string, maxNodes int) string {
	fate.Node = text.List(slices.Compact(slices.Sorted(slices.Values(nodes))), maxNodes)
	return text.Count(len(nodes), "pod") + " " + fateWords(fate)
}

var prepositions = map[rerun.State]string{rerun.Bound: " to ", rerun.Pipelined: " to ", rerun.Evicted: " from ", rerun.Running: " on "}

func fateWords(f rerun.Fate) string {
	words := string(f.State)
	if f.Node != "" {
		words += prepositions[f.State] + f.Node
	}
	if f.EvictedBefore && f.State != rerun.Evicted {
		return "evicted, then " + words
	}
	return words
}
