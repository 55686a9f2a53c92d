package seek

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// A matcher applies one breakpoint to one session.
type matcher struct {
	Breakpoint
	scene *Scene
	tests []Test
	jobs  map[string]bool
	// A job's steps come in runs, so the last answer saves most look-ups.
	lastJob     string
	lastMatched bool
}

func newMatcher(b Breakpoint, s *Scene) *matcher {
	return &matcher{Breakpoint: b, scene: s, jobs: map[string]bool{}}
}

func (m *matcher) stopsAt(i int) bool {
	if !m.matches(i) {
		return false
	}
	if !m.onEntry() {
		return true
	}
	parent := m.scene.Parent(i)
	return parent < 0 || !m.matches(parent)
}

// onEntry reports whether the terms name only subjects.
func (b *Breakpoint) onEntry() bool {
	return b.job+b.pod+b.node+b.queue+b.action != "" && len(b.kinds) == 0 && b.point == 0 && b.outcome == 0 && b.code+b.plugin == ""
}

func (m *matcher) matches(i int) bool {
	e := m.scene.Event(i)
	return (len(m.kinds) == 0 || slices.Contains(m.kinds, m.scene.Kind(i))) &&
		(m.point == 0 || m.point == e.Point) &&
		m.queue.accepts(e.Queue) && m.matchesJob(e.Job) && m.matchesPlacement(e) &&
		(m.action == "" || m.action.accepts(m.scene.Action(i))) && m.matchesRule(i)
}

func (m *matcher) matchesJob(job string) bool {
	if m.job == "" || job == "" {
		return m.job == ""
	}
	if job != m.lastJob {
		matched, known := m.jobs[job]
		if !known {
			matched = m.job.matches(job) || m.job.accepts(m.scene.Owner(job))
			m.jobs[job] = matched
		}
		m.lastJob, m.lastMatched = job, matched
	}
	return m.lastMatched
}

// matchesPlacement lets a statement stand for its operations, and an
// eviction for the pod that it makes room for.
func (m *matcher) matchesPlacement(e *trace.Event) bool {
	if m.pod.accepts(e.Pod) && m.node.accepts(e.Node) {
		return true
	}
	switch detail := e.Detail.(type) {
	case *trace.Statement:
		return slices.ContainsFunc(detail.Operations, func(op trace.Operation) bool {
			return m.pod.accepts(op.Pod) && m.node.accepts(op.Node)
		})
	case *trace.Step:
		return m.pod.accepts(detail.For) && m.node.accepts(e.Node)
	}
	return false
}

// matchesRule tests plugin, outcome and code, which must hold of one answer.
func (m *matcher) matchesRule(i int) bool {
	e := m.scene.Event(i)
	if m.plugin == "" && m.code == "" {
		return m.outcome == 0 || m.outcome == e.Outcome
	}
	for at := range e.Verdicts {
		if v := &e.Verdicts[at]; v.Outcome != trace.NotAsked && m.matchesAnswer(v.Plugin, v.Outcome, v.Code) {
			return true
		}
	}
	switch detail := e.Detail.(type) {
	case *trace.Registration:
		return m.matchesAnswer(detail.Plugin, 0, "")
	case *trace.QueueState:
		return m.matchesAnswer(detail.Plugin, 0, "")
	case *trace.Skip:
		return m.matchesAnswer("", trace.Reject, detail.Code)
	case *trace.Warning:
		return m.matchesAnswer("", 0, detail.Code)
	case *trace.Filter:
		return m.matchesFilter(detail)
	case *trace.Score:
		return m.matchesScorer(i)
	case *trace.Attempt:
		return m.matchesAttempt(e.Outcome, detail)
	}
	return false
}

func (m *matcher) matchesAnswer(plugin string, outcome trace.Outcome, code trace.Code) bool {
	return (m.outcome == 0 || m.outcome == outcome) && m.plugin.accepts(plugin) && m.code.accepts(string(code))
}

func (m *matcher) matchesFilter(f *trace.Filter) bool {
	matches := func(r trace.Reason) bool { return m.matchesAnswer(r.Plugin, trace.Reject, r.Code) }
	return slices.ContainsFunc(f.Refused, func(t trace.Tally) bool { return slices.ContainsFunc(m.scene.Session.Refusals[t.Refusal], matches) })
}

func (m *matcher) matchesScorer(score int) bool {
	if score == 0 {
		return false
	}
	f, ok := m.scene.Event(m.scene.Previous(score)).Detail.(*trace.Filter)
	return ok && slices.ContainsFunc(f.Scorers, func(scorer string) bool {
		plugin, _, _ := strings.Cut(scorer, "/")
		return m.matchesAnswer(plugin, 0, "")
	})
}

func (m *matcher) matchesAttempt(outcome trace.Outcome, a *trace.Attempt) bool {
	matches := func(v trace.Veto) bool { return m.matchesAnswer(v.Plugin, trace.Reject, v.Code) }
	vetoed := func(c trace.Candidate) bool { return slices.ContainsFunc(c.Vetoes, matches) }
	return slices.ContainsFunc(a.Candidates, vetoed) || m.matchesAnswer("", outcome, a.Code)
}
