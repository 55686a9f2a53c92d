package inspect

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// A diagnosis gathers the answer for one workload.
type diagnosis struct {
	in     *Inspector
	batch  *batch
	w      *Workload
	answer *JobAnswer
	// recorded is what the session did about the job.
	recorded *record

	// waiting holds the pods to be placed. If foreseen is set they do not exist
	// yet, judge is a fork that has them, and did is what its session did.
	// Otherwise those are in and recorded.
	waiting  []*cluster.Pod
	foreseen bool
	judge    *Inspector
	did      *record
	// finding is nil if no session would consider the job.
	finding *scheduler.Finding
	// only is set if the question is about one pod of the job.
	only *cluster.Pod
}

func newDiagnosis(in *Inspector, b *batch, w *Workload) *diagnosis {
	d := &diagnosis{in: in, batch: b, w: w, waiting: w.Waiting, judge: in, recorded: in.record(w.Group)}
	d.did = d.recorded
	owner := ObjectFor(w.Owner)
	d.answer = &JobAnswer{
		Job: owner.String(), Owner: owner, PodGroup: groupKey(w.Group).Name, Queue: d.queueName(),
		Source: in.Source(), Pods: countPods(w), Causes: []Cause{}, Workload: w,
	}
	d.answer.State, d.answer.Verdict = in.ownerState(w)
	return d
}

func (d *diagnosis) needsProbe() bool {
	return d.answer.State == "" && d.w.PodGroup != nil && (len(d.w.Waiting) > 0 || d.lacksAllPods())
}

// admitted reports whether the job is past enqueue when the session ends.
func (d *diagnosis) admitted() bool { return d.w.admitted() || d.recorded.admitted }

func (d *diagnosis) conclude() {
	a := d.answer
	if a.State == "" {
		d.findCauses()
		d.settleState()
		d.noteDoubts()
		d.orderCauses()
		d.listStages()
		a.Outlook = combinedOutlook(a.Causes)
	}
	a.Warnings = d.warnings()
	if len(d.w.OtherGroups) > 0 {
		d.noteOtherGroups()
	}
}

func (d *diagnosis) findCauses() {
	if len(d.w.Waiting) > 0 || d.lacksAllPods() {
		d.checkScheduler()
		d.checkPodGroup()
		d.checkQueue()
		d.checkGates()
		d.checkPods()
		d.checkPlacement()
		d.checkEviction()
		d.checkIntendedQueue()
		d.checkSchedulerRuns()
	} else {
		d.checkCreation()
	}
	d.checkBinds()
	d.checkStart()
}

// checkPlacement finds why the waiting pods were not bound.
func (d *diagnosis) checkPlacement() {
	if d.finding == nil || d.has(OtherScheduler) {
		d.checkNodesAlone()
		return
	}
	d.answer.Placement = slices.Concat(d.recorded.bound, d.recorded.promised)
	if d.checkRelease() || d.allBound() {
		return
	}
	d.checkOverused()
	for i := range first(d.finding.Blocked, maxShapes) {
		d.checkQueueLimits(&d.finding.Blocked[i])
	}
	for _, blocked := range first(filter(d.finding.Blocked, refusedByNodes), maxShapes) {
		d.checkNodes(&blocked)
	}
}

// maxShapes bounds the kinds of refused pod that an answer goes through.
const maxShapes = 8

func refusedByNodes(b scheduler.BlockedPod) bool { return b.Survey != nil || len(b.Unfit) > 0 }

func (d *diagnosis) allBound() bool { return len(d.waiting) > 0 && len(d.did.bound) >= len(d.waiting) }

// add records a cause, unless one like it is known.
func (d *diagnosis) add(c Cause) {
	known := slices.ContainsFunc(d.answer.Causes, func(k Cause) bool {
		return k.Code == c.Code && k.Subject == c.Subject && k.rank <= c.rank
	})
	if !known {
		c.Facts = slices.DeleteFunc(c.Facts, func(fact string) bool { return fact == "" })
		d.answer.Causes = append(d.answer.Causes, c)
	}
}

func (d *diagnosis) has(codes ...Code) bool {
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return slices.Contains(codes, c.Code) })
}

func (d *diagnosis) note(note string) { d.answer.Notes = append(d.answer.Notes, note) }

func (d *diagnosis) orderCauses() {
	causes := d.answer.Causes
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(a.rank, b.rank) })
	for i := range causes {
		causes[i].Summary = summarize(causes[i].Headline, causes[i].Facts)
		causes[i].Objects = distinct(causes[i].Objects)
		causes[i].Blocker = blockerOf(&causes[i])
	}
	if root := d.answer.Root(); root != nil && d.answer.Verdict == "" {
		d.answer.Verdict = root.Headline
	}
}

// The bounds on a summary: its bytes, and the facts after the headline.
const (
	maxSummary      = 600
	maxSummaryFacts = 2
)

func summarize(headline string, facts []string) string {
	summary := sentence(headline)
	for _, fact := range first(facts, maxSummaryFacts) {
		if next := summary + " " + sentence(fact); len(next) <= maxSummary {
			summary = next
		}
	}
	return clip(summary, maxSummary)
}

// openers holds the words that begin clauses and are never a name, which must
// keep its case.
var openers = strings.Fields(`a all an another as each even every evicting held in it its nearest no none nothing
	only other others pod pods queue reserved role so that the their these they this to together volume with`)

func sentence(clause string) string {
	if word, _, _ := strings.Cut(clause, " "); slices.Contains(openers, word) {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return strings.TrimSuffix(clause, ".") + "."
}

// clip cuts s to at most limit bytes, between characters.
func clip(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

func distinct(objects []Object) []Object {
	var kept []Object
	for _, o := range objects {
		if !slices.ContainsFunc(kept, func(k Object) bool { return k.Key() == o.Key() }) {
			kept = append(kept, o)
		}
	}
	return kept
}

// combinedOutlook says what would get the job past all its causes. Of the
// causes of one pod at the nodes, lifting any one will do.
func combinedOutlook(causes []Cause) Outlook {
	var needed []Outlook
	seen := map[*NodeTally]bool{}
	for _, c := range causes {
		if c.Stage == StageEviction || c.Stage == StageModel || c.rank == rankClusterFull || seen[c.Nodes] {
			continue
		}
		if c.Nodes != nil {
			seen[c.Nodes] = true
		}
		needed = append(needed, c.Outlook)
	}
	if len(needed) == 0 {
		return Outlook{}
	}
	all := needed[0]
	for _, o := range needed[1:] {
		all = Outlook{worse(all.Waiting, o.Waiting), worse(all.MoreNodes, o.MoreNodes)}
	}
	return all
}

func worse(a, b Prospect) Prospect {
	order := []Prospect{NoHelp, "", MayHelp, Helps}
	return order[min(slices.Index(order, a), slices.Index(order, b))]
}

// hopeless is the outlook of a cause that only a person can lift.
var hopeless = Outlook{NoHelp, NoHelp}

// cite returns the first of the events that exists.
func cite(events ...int) int {
	for _, i := range events {
		if i != NoEvent {
			return i
		}
	}
	return NoEvent
}

// closedGates returns the votes that keep the job out at enqueue. A later
// tier's do not count: once this one permits, it is not asked.
func (d *diagnosis) closedGates() []scheduler.Check {
	if d.finding == nil || d.admitted() {
		return nil
	}
	gates := filter(d.finding.Gates, func(c scheduler.Check) bool { return c.Outcome == trace.Reject })
	return filter(gates, func(c scheduler.Check) bool { return c.Tier == gates[0].Tier })
}
