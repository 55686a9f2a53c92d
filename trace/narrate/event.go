package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Event returns event i as one line, which begins with what happened. It reads
// no event outside the job's turn, but for the crash behind a discard.
func Event(s *trace.Session, i int) string {
	lead, rest := Parts(s, i, s.Events[i].Job)
	return lead + rest
}

// Parts returns the line of event i in two: what happened, and the figures or
// reasons that follow, with their punctuation. It calls the event's job by the given name.
func Parts(s *trace.Session, i int, job string) (lead, rest string) {
	e := new(s.Events[i])
	e.Job = job
	lead, rest = e.Kind.String(), colon(detailWords(s, e))
	switch e.Kind {
	case trace.KindDiscard, trace.KindHold:
		if why := Unbound(s, i); why != "" {
			rest = colon(why) + text.InBrackets(detailWords(s, e))
		}
	case trace.KindQueue, trace.KindQueueState:
		lead, rest = "queue "+e.Queue, rest+Rank(e)
	case trace.KindTurn:
		lead, rest = "job "+e.Job, rest+Rank(e)
	case trace.KindTask:
		lead, rest = "task "+e.Pod, rest+Rank(e)
	case trace.KindAsk:
		lead, rest = question(e), grounds(e)
	case trace.KindAdmit:
		lead, rest = "admit "+e.Job, ": Pending → Inqueue"+unopposed(e)
	case trace.KindChoice:
		lead = "choose " + e.Node
	case trace.KindAllocate:
		lead = "allocate " + e.Pod + " on " + e.Node
	case trace.KindPipeline:
		lead = "pipeline " + e.Pod + " on " + e.Node + ", once room is freed"
	case trace.KindEvict:
		lead = "evict " + e.Pod + " from " + e.Node
	case trace.KindAttempt:
		lead = "try " + e.Node
	case trace.KindSkip:
		lead = "skip " + subject(e)
	case trace.KindJobStatus:
		lead = "status of " + e.Job
	}
	switch d := e.Detail.(type) {
	case *trace.Registration:
		lead += fmt.Sprintf(" %s, tier %d", d.Plugin, d.Tier)
	case *trace.Action:
		lead += " " + d.Name
	case *trace.ShareRound:
		if lead = fmt.Sprint("share round ", d.Round); e.Derived {
			lead += " (derived)"
		}
	case *trace.Step:
		if d.For != "" && e.Kind == trace.KindEvict {
			lead += " for " + d.For
		}
	case *trace.Attempt:
		if d.Others > 0 {
			lead = "try " + text.Count(d.Others, "more node")
		}
	}
	if departsAt(s, i) {
		lead += " (a re-run disagrees)"
	}
	if !e.Kind.Known() {
		lead, rest = "skipped", ": an event of a later release"
	}
	return text.Safe(lead), text.Safe(rest)
}

// Synthetic says in a few words why a scheduler made up a session.
func Synthetic(why trace.Synthetic) string {
	switch why {
	case trace.SyntheticRescue:
		return "made up to finish gangs"
	case trace.SyntheticEvidence:
		return "made up to compare with Volcano"
	}
	return "made up: " + text.Safe(string(why))
}

func colon(words string) string {
	if words == "" {
		return ""
	}
	return ": " + words
}

// subject names the narrowest thing that the event is about.
func subject(e *trace.Event) string {
	switch {
	case e.Pod != "":
		return "pod " + e.Pod
	case e.Job != "":
		return "job " + e.Job
	case e.Queue != "":
		return "queue " + e.Queue
	}
	return "node " + e.Node
}

var ranks = map[trace.Code]string{
	trace.CodeAlone: "alone in line", trace.CodeOlder: "first by age", trace.CodeLowerIndex: "first by index",
	trace.CodeLowerUID: "first by UID", trace.CodeEarlierName: "first by name", trace.CodeLinedUpFirst: "first as lined up earlier",
	trace.CodeByChance: "first by chance",
}

// Rank says what put a queue, job or pod first, as " (first by drf)", if that was recorded.
func Rank(e *trace.Event) string {
	if len(e.Verdicts) == 0 || e.Kind != trace.KindQueue && e.Kind != trace.KindTurn && e.Kind != trace.KindTask {
		return ""
	}
	words := ranks[e.Verdicts[0].Code]
	if e.Verdicts[0].Plugin != "" {
		words = "first by " + text.Safe(e.Verdicts[0].Plugin)
	}
	if e.Derived && words != "" {
		words += ", derived"
	}
	return text.InBrackets(words)
}

func unopposed(e *trace.Event) string {
	if len(e.Verdicts) == 0 || e.Verdicts[0].Code == "" {
		return ""
	}
	return "; " + Answer(e.Verdicts[0])
}

func detailWords(s *trace.Session, e *trace.Event) string {
	switch d := e.Detail.(type) {
	case *trace.Open:
		return text.Count(d.Nodes, "node") + ", " + text.Count(d.Queues, "queue") + ", " + text.Count(d.Jobs, "job")
	case *trace.Warning:
		return cmp.Or(d.Message, Code(d.Code, d.Subject))
	case *trace.Skip:
		return Code(d.Code, d.Subject)
	case *trace.ShareRound:
		return Request(d.Remaining) + " among " + text.Count(len(d.Grants), "queue")
	case *trace.QueueState:
		return queueState(d)
	case *trace.Gang:
		return gangCounts(*d)
	case *trace.Task:
		return "requests " + Request(d.Request)
	case *trace.Filter:
		return filter(s, d)
	case *trace.Score:
		return scored(d)
	case *trace.Choice:
		return followed(e.Node, d.Volcano) + choice(d)
	case *trace.Statement:
		return statement(e.Kind, d)
	case *trace.Attempt:
		return attempt(e, d)
	case *trace.JobStatus:
		return phases(d) + ", " + gangCounts(d.Gang)
	}
	return ""
}

func queueState(q *trace.QueueState) string {
	words := text.Count(q.Jobs, "job")
	if len(q.Deserved) > 0 {
		words += ", at " + text.Number(100*q.Share) + "% of its share"
	}
	if q.Overused {
		words += ", which counts as overused"
	}
	return words
}

func filter(s *trace.Session, f *trace.Filter) string {
	total, commonest := f.Idle+f.Later, trace.Tally{}
	for _, tally := range f.Refused {
		total += tally.Nodes
		if tally.Nodes > commonest.Nodes {
			commonest = tally
		}
	}
	words := fmt.Sprintf("passes %d of %s", f.Idle, text.Count(total, "node"))
	if f.Scope == trace.ScopeNominated {
		words = fmt.Sprintf("passes %d of 1 nominated node", f.Idle)
	}
	if f.Later > 0 {
		words += fmt.Sprintf(", %d more once room is freed", f.Later)
	}
	if commonest.Nodes > 0 {
		words += fmt.Sprintf("; refuses %d: %s", commonest.Nodes, Refusal(s.Refusals[commonest.Refusal]))
	}
	if others := len(f.Refused) - 1; others > 0 {
		words += " (+" + text.Count(others, "other reason") + ")"
	}
	return words
}

func scored(score *trace.Score) string {
	if score.Fit == trace.FitsLater {
		return text.Count(score.Nodes, "node") + " where room is being freed"
	}
	return text.Count(score.Nodes, "node")
}

// followed says, ahead of the score, what Volcano and its shadow each made of a choice of node.
func followed(node string, v *trace.Followed) string {
	switch {
	case v == nil:
		return ""
	case v.Node != node:
		return "Volcano took " + v.Node + ", which the shadow would not; "
	case v.Own == node:
		return "as Volcano did; "
	case v.Lead == 0:
		return "as Volcano did, in a tie with " + v.Own + "; "
	}
	return "as Volcano did, though " + v.Own + " scores " + text.Number(v.Lead) + " more; "
}

func choice(c *trace.Choice) string {
	switch {
	case c.Unscored:
		return "the only candidate"
	case c.Ties > 1:
		return "score " + text.Number(c.Score) + ", tied with " + text.Count(c.Ties-1, "other")
	}
	return "score " + text.Number(c.Score)
}

func statement(kind trace.Kind, s *trace.Statement) string {
	counts := map[trace.Kind]int{}
	for _, op := range s.Operations {
		counts[op.Kind]++
	}
	var parts []string
	for _, step := range []struct {
		kind trace.Kind
		noun string
	}{{trace.KindAllocate, "allocation"}, {trace.KindEvict, "eviction"}, {trace.KindPipeline, "pipelined pod"}} {
		if counts[step.kind] > 0 {
			parts = append(parts, text.Count(counts[step.kind], step.noun))
		}
	}
	switch words := strings.Join(parts, ", "); {
	case words == "" && kind == trace.KindDiscard:
		return ""
	case words == "":
		return "no steps"
	case kind == trace.KindDiscard:
		return words + " undone"
	case kind == trace.KindHold:
		return words + "; nothing binds, the room stays taken"
	default:
		return words
	}
}

func attempt(e *trace.Event, a *trace.Attempt) string {
	switch {
	case e.Outcome == trace.Reject:
		return Code(a.Code, "") + commonVeto(a.Candidates)
	case a.Tier > 0:
		return fmt.Sprintf("tier %d offers victims that make room", a.Tier)
	case slices.ContainsFunc(a.Candidates, func(c trace.Candidate) bool { return c.Offered }): // A capture cannot see the tier.
		return "victims make room"
	}
	return "there is room"
}

// commonVeto gives the rule that spares every pod of a node, if one does.
func commonVeto(candidates []trace.Candidate) string {
	if len(candidates) == 0 || len(candidates[0].Vetoes) == 0 {
		return ""
	}
	veto := candidates[0].Vetoes[0]
	if slices.ContainsFunc(candidates, func(c trace.Candidate) bool { return c.Offered || !slices.Contains(c.Vetoes, veto) }) {
		return ""
	}
	return "; for each, " + Veto(veto)
}

func phases(s *trace.JobStatus) string {
	if s.Was == s.Phase || s.Was == "" {
		return string(s.Phase)
	}
	return string(s.Was) + " → " + string(s.Phase)
}

var questions = map[trace.Point]struct{ question, permit, reject string }{
	trace.PointJobValid:     {"valid?", "yes", "no"},
	trace.PointEnqueueable:  {"admit?", "yes", "no"},
	trace.PointOverused:     {"overused?", "no", "yes"},
	trace.PointAllocatable:  {"queue allows it?", "yes", "no"},
	trace.PointPrePredicate: {"can it be placed at all?", "yes", "no"},
	trace.PointJobReady:     {"gang ready?", "yes", "no"},
	trace.PointJobPipelined: {"gang ready once room is freed?", "yes", "no"},
	trace.PointJobStarving:  {"starving?", "yes", "no"},
	trace.PointPreemptive:   {"may it reclaim?", "yes", "no"},
	trace.PointPreemptable:  {"victims?", "yes", "none"},
	trace.PointReclaimable:  {"victims?", "yes", "none"},
}

// question returns what was asked, and the answer.
func question(e *trace.Event) string {
	q, known := questions[e.Point]
	if !known {
		q.question, q.permit, q.reject = e.Point.String()+"?", "yes", "no"
	}
	if e.Depth == 1 && e.Job != "" { // No event above it names the job.
		q.question = "job " + e.Job + " " + q.question
	}
	switch e.Outcome {
	case trace.Permit:
		return q.question + " " + q.permit
	case trace.Reject:
		return q.question + " " + q.reject
	}
	return q.question + " unknown"
}

// grounds returns the count or the verdict that settled a question.
func grounds(e *trace.Event) string {
	gang, counted := e.Detail.(*trace.Gang)
	deciding, decided := lists.Find(e.Verdicts, func(v trace.Verdict) bool { return v.Outcome == e.Outcome && v.Code != "" })
	switch {
	case counted && (!decided || deciding.Code == trace.CodeTooFewPods && e.Point != trace.PointJobValid):
		return ": " + gangCounts(*gang)
	case decided:
		return "; " + Verdict(e.Point, deciding)
	}
	return ""
}

// A Mood is what an event means for the job it is about.
type Mood uint8

// The moods.
const (
	Neutral Mood = iota
	Good
	Bad
)

// Tone returns the mood of an event, for choosing its colour.
func Tone(e *trace.Event) Mood {
	switch e.Kind {
	case trace.KindAdmit, trace.KindAllocate, trace.KindPipeline, trace.KindCommit:
		return Good
	case trace.KindWarning, trace.KindSkip, trace.KindEvict, trace.KindDiscard, trace.KindHold:
		return Bad
	}
	if f, ok := e.Detail.(*trace.Filter); ok && f.Idle+f.Later == 0 {
		return Bad
	}
	// Every gang is not ready before it is, and most jobs are not starving.
	if e.Outcome == trace.Reject && e.Point != trace.PointJobReady && e.Point != trace.PointJobStarving {
		return Bad
	}
	return Neutral
}
