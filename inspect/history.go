package inspect

import (
	"slices"
	"sort"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Each session that is explained again costs a probe, so a large cluster gets fewer.
const (
	maxExplainedSessions      = 24
	maxExplainedSessionsLarge = 6
)

// pastSummaries returns the sessions of this one's run, up to it. An earlier run is
// another cluster's past, or another scheduler's. They go back at least until
// enough holds of them, unless the log cannot be read that far.
func (in *Inspector) pastSummaries(enough func(past []trace.Summary) bool) (_ []trace.Summary, read bool) {
	if in.log == nil || in.session.ID == 0 {
		return nil, true
	}
	ofRun := func(all []trace.Summary) []trace.Summary {
		past := all[:sort.Search(len(all), func(i int) bool { return all[i].ID > in.session.ID })]
		return past[sort.Search(len(past), func(i int) bool { return past[i].Run == past[len(past)-1].Run }):]
	}
	tail, err := in.log.Tail(func(all []trace.Summary) bool {
		past := ofRun(all)
		return len(past) > 0 && (past[0].ID > all[0].ID || enough(past))
	})
	return ofRun(tail.Sessions), err == nil
}

// pastSince is pastSummaries from a time on, and one session more if there is one.
func (in *Inspector) pastSince(since time.Time) (_ []trace.Summary, read bool) {
	past, read := in.pastSummaries(func(past []trace.Summary) bool { return past[0].Time.Before(since) })
	return past[max(sort.Search(len(past), func(i int) bool { return !past[i].Time.Before(since) })-1, 0):], read
}

// addHistory says since when the root cause holds, what came before it, and
// who has been served first.
func (d *diagnosis) addHistory() {
	root := d.answer.Root()
	if root == nil || d.w.Group == "" || d.answer.State != Pending {
		return
	}
	past, read := d.in.pastSince(d.answer.Since)
	start := sort.Search(len(past), func(i int) bool { return !past[i].Time.Before(d.answer.Since) })
	waited := past[start:]
	if len(waited) < 2 {
		return
	}
	l := &lookBack{diagnosis: d, last: d.in, budget: maxExplainedSessions}
	if d.in.isLarge() {
		l.budget = maxExplainedSessionsLarge
	}
	for i, s := range waited {
		// A session that the scheduler made up may leave the job out.
		if i == len(waited)-1 || s.Synthetic == "" && (len(l.sessions) == 0 || !s.Repeats || s.Changed > 0) {
			l.sessions = append(l.sessions, s)
		}
	}
	l.roots = map[int]*Cause{len(l.sessions) - 1: root}
	history := &History{Periods: l.periods(), Sampled: !read || len(l.roots) < len(l.sessions)}
	history.Earlier = start == 0 && history.Periods[0].Session == waited[0].ID && waited[0].Time.Sub(d.answer.Since) > settleTime
	d.addOvertakers(history, lists.Filter(waited, func(s trace.Summary) bool { return s.Binds > 0 && s.ID >= history.Periods[0].Session }))
	d.answer.History = history
}

// A lookBack explains some of the sessions in which a job waited.
type lookBack struct {
	*diagnosis
	// sessions leaves out those that repeat the one before.
	sessions []trace.Summary
	// roots holds the root causes found so far by place in sessions; nil means
	// that the job did not wait then.
	roots  map[int]*Cause
	budget int
	// last is the Inspector that the next is forked from.
	last *Inspector
}

func (l *lookBack) periods() []Period {
	end := len(l.sessions) - 1
	if end <= l.budget {
		for i := range end {
			l.explain(i)
		}
	} else {
		// A few even samples find causes that came and went; halving finds where each began.
		parts := l.budget / maxExplainedSessionsLarge
		for part := parts - 1; part >= 0; part-- {
			l.explain(end * part / parts)
			l.bisect(end*part/parts, end*(part+1)/parts)
		}
	}
	var periods []Period
	for i, s := range l.sessions {
		switch root, explained := l.roots[i]; {
		case !explained:
		case root == nil:
			periods = nil
		case len(periods) == 0 || periods[len(periods)-1].Code != root.Code:
			periods = append(periods, Period{Code: root.Code, Headline: root.Headline, Session: s.ID, Since: s.Time})
		}
	}
	return periods
}

func (l *lookBack) bisect(from, to int) {
	if to-from < 2 || l.budget <= 0 || codeOf(l.roots[from]) == codeOf(l.roots[to]) {
		return
	}
	middle := (from + to) / 2
	l.explain(middle)
	l.bisect(middle, to)
	l.bisect(from, middle)
}

func codeOf(c *Cause) Code {
	if c == nil {
		return ""
	}
	return c.Code
}

// explain finds the root cause in one session. One that cannot be read is left
// unexplained, which marks the history as sampled.
func (l *lookBack) explain(i int) {
	l.budget--
	session, err := l.in.log.Session(l.sessions[i].ID)
	if err != nil {
		return
	}
	fork, err := l.last.scheduler.Fork(session.Input)
	if err != nil {
		return
	}
	l.last = newInspector(session, Options{Scheduler: fork, Log: l.in.log})
	w := l.last.Group(l.w.Group)
	l.roots[i] = nil
	if w.PodGroup != nil || len(w.Pods) > 0 {
		l.roots[i] = l.last.rootCause(w)
	}
}

// maxScannedSessions bounds the sessions whose events are searched for overtakers.
const maxScannedSessions = 500

// addOvertakers finds the younger jobs that were given what this one waits for.
func (d *diagnosis) addOvertakers(history *History, binding []trace.Summary) {
	contested := d.contested(d.answer.Root())
	if contested == nil || len(binding) == 0 {
		return
	}
	if len(binding) > maxScannedSessions {
		binding, history.Sampled = binding[len(binding)-maxScannedSessions:], true
	}
	earliest, err := d.in.log.Session(binding[0].ID)
	if err != nil {
		history.Sampled = true
		return
	}
	seen := map[string]bool{d.w.Group: true}
	for _, summary := range binding {
		session, err := d.in.log.Events(summary.ID)
		if err != nil {
			history.Sampled = true
			continue
		}
		for i := range outline.Steps(session) {
			e := &session.Events[i]
			if e.Kind != trace.KindAllocate || seen[e.Job] || !contested(e) {
				continue
			}
			seen[e.Job] = true
			if !d.isOlderThan(e.Job, earliest.Input.Cluster) {
				continue
			}
			history.Overtaken++
			if len(history.Overtakers) < maxObjects {
				history.Overtakers = append(history.Overtakers, Overtaker{d.in.refAsOf(summary.ID, e.Job), summary.ID, summary.Time})
			}
		}
	}
}

// isOlderThan reports whether this job was made before another. One that is
// gone, and was not in an earlier cluster, came in between.
func (d *diagnosis) isOlderThan(job string, earlier *cluster.Cluster) bool {
	for _, c := range []*cluster.Cluster{d.in.cluster, earlier} {
		if group := c.PodGroups().Named(job); group != nil {
			return group.CreationTimestamp.After(d.w.Created())
		}
	}
	return true
}

// refAsOf finds the owner of a job that may have gone since an earlier session.
func (in *Inspector) refAsOf(id uint64, job string) Object {
	key := cluster.KindPodGroup.Named(job)
	if in.cluster.Get(key) == nil {
		if session, err := in.log.Session(id); err == nil {
			return in.at(session).Ref(key)
		}
	}
	return in.Ref(key)
}

// contested returns the test for a bind that takes what a cause says is
// lacking, or nil if the job does not compete for anything.
func (d *diagnosis) contested(c *Cause) func(*trace.Event) bool {
	takes := func(e *trace.Event, resource corev1.ResourceName) bool {
		step, ok := e.Detail.(*trace.Step)
		return ok && step.Request.Of(resource) > 0
	}
	switch {
	case c.is(shortage):
		unselected := map[string]bool{}
		if c.Nodes.Survey != nil {
			bySelector := func(r trace.Reason) bool { return r.Code == trace.CodeNodeSelector }
			for _, node := range c.Nodes.Survey.Nodes {
				unselected[node.Node.Name] = slices.ContainsFunc(node.Reasons, bySelector)
			}
		}
		return func(e *trace.Event) bool { return takes(e, corev1.ResourceName(c.Subject)) && !unselected[e.Node] }
	case c.is(sharedLimit):
		return func(e *trace.Event) bool {
			within := c.Code == ClusterOvercommitted || slices.Contains(d.in.chainOf(e.Queue), c.Subject)
			return within && slices.ContainsFunc(c.Limits, func(l Limit) bool { return takes(e, l.Resource) })
		}
	}
	return nil
}
