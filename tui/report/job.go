package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Job writes the verdict on a job, then the stages in order, then what to do.
func Job(w io.Writer, term Terminal, a *inspect.JobAnswer, o Options) {
	newPage(w, term, o).answer(a.Job, a, func() {})
}

// Pod is [Job] for one pod, with who evicted it and why it got its node.
func Pod(w io.Writer, term Terminal, a *inspect.PodAnswer, o Options) {
	p := newPage(w, term, o)
	if a.Gone {
		p.hangSafe("", p.Bold("Pod "+text.Safe(a.Pod))+" no longer exists.")
		p.eviction(a)
		return
	}
	p.answer("Pod "+a.Pod, &a.JobAnswer, func() {
		p.eviction(a)
		p.choice(a)
	})
}

func (p *page) answer(subject string, a *inspect.JobAnswer, more func()) {
	p.verdict(subject, a)
	p.evictions(a)
	p.stages(a)
	p.block()
	if a.Deadlock != nil {
		p.hang("", a.Deadlock.Summary)
	}
	if outlook := outlookOf(a); outlook != "" {
		p.hang("", outlook)
	}
	if p.Verbose {
		p.tables(a)
	}
	more()
	p.history(a)
	p.evidence(a)
	p.notes(a.Notes...)
	p.fixes(a)
}

func (p *page) verdict(subject string, a *inspect.JobAnswer) {
	state := p.state(a.State, string(a.State))
	switch waited := ageAt(a.Source.Time, a.Since); {
	case a.State == inspect.Unknown:
		state = "is in state " + state
	case a.State == inspect.Failed || a.State == inspect.Completed:
		state = "has " + state
	case a.State == inspect.Pending && a.Pods.Running > 0 && a.Pods.Waiting > 0 && subject == a.Job:
		state = fmt.Sprintf("is %s in part (%d running, %d waiting)", state, a.Pods.Running, a.Pods.Waiting)
	case a.State == inspect.Pending && waited != "":
		state = "has been " + state + " for " + waited
	default:
		state = "is " + state
	}
	p.hangSafe("", fmt.Sprintf("%s %s: %s.", p.Bold(text.Safe(subject)), state, text.Safe(strings.TrimSuffix(a.Verdict, "."))))
}

// state colours s as befits the state.
func (p *page) state(state inspect.State, s string) string {
	switch {
	case state.Healthy():
		return p.Good(s)
	case state == inspect.Pending || state == inspect.Failed:
		return p.Bad(s)
	}
	return p.Warn(s)
}

// ageAt returns how long before now t was, or "" if that is not known.
func ageAt(now, t time.Time) string {
	if t.IsZero() || !now.After(t) {
		return ""
	}
	return text.Age(now.Sub(t))
}

// ago writes how long before the answer t was, after a space, if that is known.
func ago(a *inspect.JobAnswer, t time.Time) string {
	if age := ageAt(a.Source.Time, t); age != "" {
		return " " + age + " ago"
	}
	return ""
}

var (
	waitingWords = map[inspect.Prospect]string{
		inspect.Helps: "Waiting can help.", inspect.MayHelp: "Waiting may help.", inspect.NoHelp: "Waiting will not help.",
	}
	nodesWords = map[inspect.Prospect]string{
		inspect.Helps: "More nodes would help.", inspect.MayHelp: "More nodes might help.", inspect.NoHelp: "More nodes would not help.",
	}
)

func outlookOf(a *inspect.JobAnswer) string {
	o := a.Outlook
	if o == (inspect.Outlook{Waiting: inspect.NoHelp, MoreNodes: inspect.NoHelp}) {
		return "Neither waiting nor more nodes will help."
	}
	waiting := waitingWords[o.Waiting]
	if o.Waiting == inspect.MayHelp && a.IsBeingRetried() {
		waiting = "Waiting may help, but only until the retry limit."
	}
	return strings.TrimSpace(waiting + " " + nodesWords[o.MoreNodes])
}

// maxWarnings bounds the events that a brief answer quotes.
const maxWarnings = 3

// evidence writes what the cluster itself says about the job.
func (p *page) evidence(a *inspect.JobAnswer) {
	// Beside a cause that is certain, the scheduler only says the same less well. So do
	// the controllers, unless the cause is that they have not done their part.
	certain := a.State == inspect.Pending && a.Doubt == "" && a.Root() != nil
	explained := certain && a.Root().Code != inspect.PodGroupMissing && a.Root().Code != inspect.PodsMissing
	warnings := lists.Filter(a.Warnings, func(w inspect.Warning) bool { return p.Verbose || !explained && !quoted(a, w.Message) })
	reported := a.Reported
	if reported != nil && !p.Verbose && (certain || a.Source.Kind == cluster.FromScheduler || quoted(a, reported.Message)) {
		reported = nil
	}
	if reported == nil && len(warnings) == 0 {
		return
	}
	p.heading("What the cluster last reported")
	if reported != nil {
		p.hang("  - ", fmt.Sprintf("The scheduler%s: %s", ago(a, reported.Time), reported.Message))
	}
	for _, w := range shown(p, warnings, maxWarnings) {
		times := ""
		if w.Count > 1 {
			times = fmt.Sprintf(" (%d times)", w.Count)
		}
		p.hang("  - ", fmt.Sprintf("%s %s, %s%s%s: %s", w.Object.Kind, w.Object.Name, w.Reason, ago(a, w.Last), times, w.Message))
	}
}

// quoted reports whether a cause already gives the message, or the one that it passes on.
func quoted(a *inspect.JobAnswer, message string) bool {
	repeats := func(quote string) bool { return quote != "" && strings.HasSuffix(message, quote) }
	return slices.ContainsFunc(a.Causes, func(c inspect.Cause) bool { return slices.ContainsFunc(c.Quotes, repeats) })
}

// maxPeriods bounds the past causes in a brief answer.
const maxPeriods = 4

func (p *page) history(a *inspect.JobAnswer) {
	h := a.History
	if h == nil {
		return
	}
	title := "History"
	if h.Sampled {
		title += ", from a sample of the sessions"
	}
	p.heading(title)
	table := Table{Indent: "  "}
	skipped := len(h.Periods) - len(shown(p, h.Periods, maxPeriods))
	if skipped > 0 {
		p.hang("  ", text.Count(skipped, "earlier cause")+" (-v lists them), then:")
	}
	for i, period := range h.Periods[skipped:] {
		since, what := fmt.Sprint("from session ", period.Session), string(period.Code)
		if skipped+i == 0 && h.Earlier {
			since += " or before"
		}
		if skipped+i < len(h.Periods)-1 {
			what += ": " + period.Headline
		} else {
			what += ", as now"
		}
		addRow(&table, since, strings.TrimSpace(ago(a, period.Since)), what)
	}
	p.table(&table)
	if h.Overtaken > 0 {
		p.hang("  ", overtakers(h, shown(p, h.Overtakers, maxNamed)))
	}
}

func overtakers(h *inspect.History, some []inspect.Overtaker) string {
	names := lists.Map(some, func(o inspect.Overtaker) string { return fmt.Sprintf("%s (session %d)", o.Job.Top(), o.Session) })
	if more := h.Overtaken - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return fmt.Sprintf("Overtaken by %s: %s.", text.Count(h.Overtaken, "younger job"), text.List(names, 0))
}
