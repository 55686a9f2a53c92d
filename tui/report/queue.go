package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Queue writes whether a queue is overused, its share, its holders and its line.
func Queue(w io.Writer, term Terminal, a *inspect.QueueAnswer, o Options) {
	p := newPage(w, term, o)
	p.hangSafe("", p.Bold("Queue "+text.Safe(a.Queue))+" "+text.Safe(a.Verdict)+".")
	p.account(a)
	p.block()
	if a.Unadmitted != "" {
		p.hang("  Not admitted  ", a.Unadmitted)
	}
	p.overuse(a.Overuse)
	p.derivation(a)
	if len(a.Children) > 0 {
		p.heading("Its children")
		p.queueBars(a.Children, "  ", a.Depth+1)
	}
	resources := lists.Map(a.Resources, func(r inspect.QueueResource) corev1.ResourceName { return r.Resource })
	parent := len(a.Children) > 0
	p.usage(usageTable{title: "Held by", jobs: a.Holders, resources: resources, amounts: held, queues: parent, pods: true})
	p.usage(usageTable{
		title: "Reserved for jobs that are admitted and not placed",
		jobs:  a.Holders, resources: resources, amounts: reserved, queues: parent,
	})
	p.queueLine(a)
	p.moves(a.Moves, a.Source)
	p.activity(a.Activity, a.Source.Time)
	p.remarks(a.Notes, a.Source)
}

func limitOf(r inspect.QueueResource) string {
	if r.Limit == nil {
		return "none"
	}
	return text.Amount(r.Resource, *r.Limit)
}

func (p *page) account(a *inspect.QueueAnswer) {
	table := Table{Indent: "  ", Header: []string{"", "HELD", "RESERVED", "REQUESTED", "DESERVED", "LIMIT"}, Right: rightFrom(1, 6)}
	changes := false
	for _, r := range a.Resources {
		holds := text.Amount(r.Resource, r.Held)
		if after := text.Amount(r.Resource, r.Held+r.Change); after != holds {
			holds, changes = holds+" → "+after, true
		}
		cells := []string{
			labelOf(r.Resource), holds, amountOrDash(r.Resource, r.Reserved), text.Amount(r.Resource, r.Requested),
			text.Amount(r.Resource, r.Deserved), limitOf(r),
		}
		if a.Plugin == "" {
			table.Header, cells = table.Header[:2], cells[:2]
		}
		table.Add(cells...)
	}
	p.section("", &table)
	if changes {
		p.hangSafe("  ", p.Dim("→ is at the session's end, counting room that is taken but not yet bound."))
	}
	// These set the limits that are not simply the cluster's size.
	for _, basis := range []trace.Basis{trace.BasisCapability, trace.BasisAncestor} {
		limited := lists.Filter(a.Resources, func(r inspect.QueueResource) bool { return r.Basis == basis })
		names := lists.Map(limited, func(r inspect.QueueResource) string { return string(r.Resource) })
		if len(names) > 0 {
			p.hang("  ", fmt.Sprintf("The limit of %s is %s.", text.List(names, 0), narrate.Basis(basis)))
		}
	}
}

func (p *page) overuse(senses []inspect.Overuse) {
	if !p.Verbose && !slices.ContainsFunc(senses, func(o inspect.Overuse) bool { return o.Holds }) {
		return
	}
	p.heading(`Volcano says "overused" for four different things`)
	for _, o := range senses {
		answer, message := p.Good("no "), fmt.Sprintf("%s: %q", o.Where, o.Message)
		if o.Holds {
			answer = p.Bad("yes")
		}
		p.hang("  "+answer+"  ", message)
		if o.Holds || p.Verbose || o.Sense == inspect.SenseQueue {
			p.hang("       ", o.Why)
		}
	}
}

// maxRounds bounds the rounds of a brief answer: shares can take dozens to settle.
const maxRounds = 3

func (p *page) derivation(a *inspect.QueueAnswer) {
	switch {
	case len(a.Rounds) > 0 && len(a.Resources) > 0:
		p.heading(fmt.Sprintf("How %s derives its share, from its weight of %d", a.Plugin, a.Weight))
		p.rounds(a)
	case len(a.Derivation) > 0:
		p.heading("Its share")
	}
	for _, line := range a.Derivation {
		p.hang("  ", line)
	}
	if len(a.Rounds) > 0 && len(a.Rivals) > 0 && len(a.Resources) > 0 {
		p.rivals(a)
	}
}

var boundWords = map[inspect.ShareBound]string{
	inspect.ByRequest: "its request", inspect.ByLimit: "its limit", inspect.ByGuarantee: "its guarantee",
}

func (p *page) rounds(a *inspect.QueueAnswer) {
	rounds := telling(a.Rounds)
	table := Table{Indent: "  ", Header: []string{"ROUND", "", "TO DIVIDE", "WEIGHT", "PART", "DESERVED", ""}, Right: rightFrom(2, 6)}
	for i, round := range rounds {
		if skipped := len(rounds) - maxRounds; !p.Verbose && skipped > 1 && i >= maxRounds-1 && i < len(rounds)-1 {
			if i == maxRounds-1 {
				addRow(&table, "…", fmt.Sprintf("%d more (-v)", skipped))
			}
			continue
		}
		number := strconv.Itoa(round.Round)
		for _, step := range round.Resources {
			amount := func(value float64) string { return text.Amount(step.Resource, value) }
			gives := amount(step.Divided * float64(a.Weight) / float64(max(round.Weights, 1)))
			if i > 0 {
				gives = "+" + gives
			}
			table.Add(number, labelOf(step.Resource), amount(step.Divided), fmt.Sprintf("%d/%d", a.Weight, round.Weights),
				gives, amount(step.Deserved), boundWords[step.Bound])
			number = ""
		}
	}
	p.table(&table)
}

// telling returns the first round, and of the later ones the steps that move a share.
func telling(rounds []inspect.ShareRound) []inspect.ShareRound {
	kept := slices.Clone(rounds[:1])
	for i, round := range rounds[1:] {
		var moved []inspect.ShareStep
		for at, step := range round.Resources {
			if text.Amount(step.Resource, step.Deserved) != text.Amount(step.Resource, rounds[i].Resources[at].Deserved) {
				moved = append(moved, step)
			}
		}
		if len(moved) > 0 {
			round.Resources = moved
			kept = append(kept, round)
		}
	}
	return kept
}

// rivals says where the rest goes of each resource that the queue gets less of
// than it requests.
func (p *page) rivals(a *inspect.QueueAnswer) {
	for _, ours := range a.Resources {
		atLimit := func(s inspect.ShareStep) bool { return s.Resource == ours.Resource && s.Bound == inspect.ByLimit }
		if ours.Deserved >= ours.Requested-1e-6 || slices.ContainsFunc(a.Rounds[len(a.Rounds)-1].Resources, atLimit) {
			continue
		}
		rivals := lists.Filter(a.Rivals, func(q inspect.QueueSummary) bool { return deservedBy(q, ours.Resource) != 0 })
		slices.SortStableFunc(rivals, func(a, b inspect.QueueSummary) int {
			return cmp.Compare(deservedBy(b, ours.Resource), deservedBy(a, ours.Resource))
		})
		names := lists.Map(rivals, func(q inspect.QueueSummary) string {
			return fmt.Sprintf("%s (%s, weight %d)", q.Queue, text.Amount(ours.Resource, deservedBy(q, ours.Resource)), q.Weight)
		})
		if len(names) > 0 {
			p.hang("  ", fmt.Sprintf("The rest of the %s goes to %s.", ours.Resource, p.listed(names)))
		}
	}
}

func deservedBy(q inspect.QueueSummary, resource corev1.ResourceName) float64 {
	r, _ := lists.Find(q.Resources, func(r inspect.QueueResource) bool { return r.Resource == resource })
	return r.Deserved
}

func (p *page) queueLine(a *inspect.QueueAnswer) {
	if len(a.Waiting) == 0 {
		return
	}
	p.heading("Waiting, in the order served")
	table := Table{Indent: "  ", Header: []string{"#", "JOB", "AGE", "CAUSE", "AHEAD OF THE NEXT"}, Right: []int{0}, Cut: true}
	if len(a.Waiting) == 1 {
		table.Header = table.Header[:4]
	}
	var verdicts []string
	for i, job := range shown(p, a.Waiting, maxJobRows) {
		table.Add(strconv.Itoa(i+1), text.Safe(job.Job.Top().String()), cmp.Or(ageAt(a.Source.Time, job.Since), "-"),
			p.state(job.State, cmp.Or(string(job.Cause), string(job.State))), text.Safe(job.Rule))
		verdicts = append(verdicts, job.Verdict)
	}
	p.rows(&table, p.Terminal, "     ", verdicts)
	p.more("  ", len(a.Waiting), maxJobRows)
}
