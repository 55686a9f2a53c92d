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
	p.block()
	for _, refusal := range a.Refused {
		p.hang(p.Bad("✗")+" ", refusal.String()+".")
	}
	if a.Doubt != "" {
		p.hang(p.Warn("?")+" ", "The outcome is unknown: "+a.Doubt+".")
	}
	if a.Diff != nil {
		p.settled(a)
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
			p.hangSafe(p.Bold(title)+" ", p.Bold(cmp.Or(effectCounts(span.Diff, nil), noDifference(a))+"."))
			p.jobDiffs(span.Diff, nil, "as it was", "changed")
		}
	}
	if a.Doubt == "" {
		p.shares("Shares", a.Shares)
	} else if a.Asked {
		p.shares("Shares in the simulation", a.Shares)
	}
	for _, note := range a.Notes {
		p.block()
		p.hang("", note)
	}
}

// settled writes how the two clusters end up.
func (p *page) settled(a *rerun.WhatIf) {
	const most = 12
	listed := map[string]bool{}
	for _, job := range a.Jobs {
		listed[cmp.Or(job.PodGroup, job.Job)] = true
	}
	// These would leave no trace among the decisions.
	stuck := lists.Filter(a.Applied, func(w rerun.Applied) bool {
		return w.Why != "" && w.Why != a.Doubt && !listed[cmp.Or(w.PodGroup, w.Job)]
	})
	for _, w := range shown(p, stuck, most) {
		p.hang(p.Bad("✗")+" ", fmt.Sprintf("%s is %s: %s.", w.Job, w.State, w.Why))
	}
	p.more("", len(stuck), most)
	p.block()
	switch counts := effectCounts(a.Diff, a.Chances); {
	case counts != "":
		p.hangSafe("", p.Bold(counts+"."))
	case len(a.Refused) == len(a.Changes):
	case len(stuck)+len(a.Refused) > 0 && a.Doubt == "":
		p.line(p.Bold("No other job fares differently."))
	default:
		p.line(p.Bold(noDifference(a) + "."))
	}
	p.jobDiffs(a.Diff, a.Chances, "as it is", "changed")
	if len(a.Chances) > 0 {
		p.block()
		p.hang("", fmt.Sprintf("Volcano picks at random among equally good nodes. Of %s:", text.Count(a.Draws, "other draw")))
	}
	for _, c := range shown(p, a.Chances, most) {
		p.hang("  ", fmt.Sprintf("%s %s in %d, as with --seed %d", c.Job, effectWords[c.Effect].one, c.Draws, c.Seed))
	}
	p.more("  ", len(a.Chances), most)
}

const noDecisionDiffers = "No decision differs"

func noDifference(a *rerun.WhatIf) string {
	if a.Doubt != "" || len(a.Chances) > 0 {
		return "This simulation shows no difference"
	}
	return noDecisionDiffers
}

// A verb has a form for one job, for many, and for those of which it is not certain.
type verb struct{ one, many, may string }

var effectWords = map[rerun.Effect]verb{
	rerun.LosesPods: {"is evicted", "are evicted", "may be evicted"},
	rerun.Waits:     {"waits", "wait", "may wait"},
	rerun.Starts:    {"starts", "start", "may start"},
	rerun.Spared:    {"is spared", "are spared", "may be spared"},
	rerun.Admitted:  {"is admitted", "are admitted", "may be admitted"},
	rerun.Gone:      {"is gone", "are gone", "may be gone"},
	rerun.Moves:     {"moves", "move", "may move"},
	rerun.Restarts:  {"restarts", "restart", "may restart"},
	rerun.Differs:   {"differs", "differ", "may differ"},
	rerun.Unchanged: {one: "fares as before"},
}

// verbOf states as fact only what is neither in doubt nor up to chance.
func verbOf(job *rerun.JobDiff, chances []rerun.Chance) (v verb, certain bool) {
	v = effectWords[cmp.Or(job.Simulated, job.Effect)]
	if job.Partly {
		v = verb{"starts only in part", "start only in part", "may start in part"}
	}
	if job.Effect == rerun.Unknown || slices.ContainsFunc(chances, func(c rerun.Chance) bool { return c.Concerns(job) }) {
		return verb{one: v.may, many: v.may}, false
	}
	return v, true
}

// effectCounts counts the jobs by effect, in a clause that is empty without any.
func effectCounts(d *rerun.Diff, chances []rerun.Chance) string {
	var verbs []verb
	jobs := map[verb]int{}
	for i := range d.Jobs {
		v, _ := verbOf(&d.Jobs[i], chances)
		if jobs[v]++; jobs[v] == 1 {
			verbs = append(verbs, v)
		}
	}
	return text.List(lists.Map(verbs, func(v verb) string {
		count := strconv.Itoa(jobs[v])
		if v == verbs[0] {
			count = text.Count(jobs[v], "job")
		}
		return count + " " + text.Agree(jobs[v], v.one, v.many)
	}), 0)
}

// Outcome names the jobs that fare differently in a line, which is not yet safe for a terminal.
func Outcome(d *rerun.Diff) string { return cmp.Or(outcome(d, nil), "no decision differs") }

// Settled is [Outcome] for the two ends of a what-if, with what is in doubt or up to chance.
func Settled(a *rerun.WhatIf) string {
	const mostNamed = 3
	words := cmp.Or(outcome(a.Diff, a.Chances), strings.ToLower(noDifference(a)))
	if len(a.Chances) == 0 {
		return words
	}
	chances := lists.Map(a.Chances, func(c rerun.Chance) string {
		return fmt.Sprintf("%s %s in %d", c.Job, effectWords[c.Effect].one, c.Draws)
	})
	return fmt.Sprintf("%s; of %s among equal nodes, %s", words, text.Count(a.Draws, "other draw"), text.List(chances, mostNamed))
}

func outcome(d *rerun.Diff, chances []rerun.Chance) string {
	const mostNamed = 3
	if len(d.Jobs) > mostNamed {
		return effectCounts(d, chances)
	}
	return text.List(lists.Map(d.Jobs, func(job rerun.JobDiff) string {
		v, _ := verbOf(&job, chances)
		return job.Job + " " + v.one
	}), 0)
}

func diffSummary(d *rerun.Diff) string { return cmp.Or(effectCounts(d, nil), noDecisionDiffers) + "." }

// diff writes the summary after prefix, then each job's two fates under the names of the sides.
func (p *page) diff(prefix string, d *rerun.Diff, before, after string) {
	p.hangSafe(prefix, p.Bold(diffSummary(d)))
	p.jobDiffs(d, nil, before, after)
}

func (p *page) jobDiffs(d *rerun.Diff, chances []rerun.Chance, before, after string) {
	const maxJobs = 12
	listed := shown(p, d.Jobs, maxJobs)
	for i := range listed {
		p.block()
		p.jobDiff(&listed[i], chances, before, after)
	}
	if more := len(d.Jobs) - len(listed); more > 0 {
		p.block()
		p.line(p.Dim(fmt.Sprintf("and %s; -v lists them all", text.Count(more, "more job"))))
	}
}

func (p *page) jobDiff(job *rerun.JobDiff, chances []rerun.Chance, before, after string) {
	mark := p.Dim("~")
	v, certain := verbOf(job, chances)
	switch effect := job.Effect; {
	case !certain:
		mark = p.Warn("?")
	case effect == rerun.LosesPods, effect == rerun.Waits, job.Partly:
		mark = p.Bad("-")
	case effect == rerun.Starts, effect == rerun.Spared, effect == rerun.Admitted:
		mark = p.Good("+")
	}
	if job.Effect == rerun.Unknown {
		after = "simulated"
	}
	p.line(mark + " " + text.Safe(job.Job) + " " + v.one)
	sides := Table{Indent: "    "}
	// A count takes in the pods that fare alike, or it would be too low. Those in a state that neither side names are left out.
	named := map[rerun.State]bool{}
	for _, pod := range job.Pods {
		named[pod.Before.State], named[pod.After.State] = true, true
	}
	alike := lists.Filter(job.Alike, func(f rerun.Fate) bool { return named[f.State] })
	was := sideWords(job.PhaseBefore, append(lists.Map(job.Pods, func(pod rerun.PodDiff) rerun.Fate { return pod.Before }), alike...))
	is := sideWords(job.PhaseAfter, append(lists.Map(job.Pods, func(pod rerun.PodDiff) rerun.Fate { return pod.After }), alike...))
	listed := 0
	if was == is { // Only the pods themselves show the difference.
		const most = 4
		listed = most
		sides.Add(p.Dim("both"), was)
	} else {
		sides.Add(p.Dim(before), was)
		sides.Add(p.Dim(after), is)
	}
	if job.Why != "" {
		sides.Add(p.Dim("why"), text.Safe(job.Why))
	}
	if job.Doubt != "" && !job.DoubtIsCommon {
		sides.Add(p.Dim("doubt"), text.Safe(job.Doubt))
	}
	p.table(&sides)
	pods := Table{Indent: "      "}
	for _, pod := range shown(p, job.Pods, listed) {
		addRow(&pods, pod.Pod, fateWords(pod.Before)+" → "+fateWords(pod.After))
	}
	p.table(&pods)
	if listed > 0 {
		p.more("      ", len(job.Pods), listed)
	}
}

// sideWords gives the phase, then the pods, alike ones together.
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
	// The two sides are read against each other, so they have one order.
	order := []rerun.State{rerun.Evicted, rerun.Bound, rerun.Pipelined, rerun.Running, rerun.Waiting, rerun.Finished}
	slices.SortStableFunc(kinds, func(a, b rerun.Fate) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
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
	fate.Node = text.List(lists.SortedSet(nodes), maxNodes)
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
