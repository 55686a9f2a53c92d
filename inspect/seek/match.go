package seek

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// A matcher applies one breakpoint to one session.
type matcher struct {
	Breakpoint
	scene   *Scene
	onEntry bool
	// wanted is indexed by kind.
	wanted [256]bool
	tests  []Test
	jobs   map[string]bool
	// A job's steps come in runs, so the last answer saves most look-ups.
	lastJob     string
	lastMatched bool
}

func newMatcher(b Breakpoint, s *Scene) *matcher {
	m := &matcher{Breakpoint: b, scene: s, jobs: map[string]bool{}}
	for kind := range m.wanted {
		m.wanted[kind] = b.allows(trace.Kind(kind)) && b.lackedFigure(trace.Kind(kind)) == ""
	}
	picks := len(b.kinds)+len(b.notKinds) > 0 || len(b.points) > 0 || b.outcome != 0 || b.particular || b.names[plugin].set() || b.names[code].set()
	m.onEntry = !picks && slices.ContainsFunc(b.names[:], func(f filter) bool { return f.set() })
	return m
}

func (m *matcher) stopsAt(i int) bool {
	return m.matches(i) && (!m.onEntry || m.scene.Parent(i) < 0 || !m.matches(m.scene.Parent(i)))
}

func (m *matcher) matches(i int) bool {
	if !m.wanted[m.scene.Kind(i)] {
		return false
	}
	e := m.scene.Event(i)
	return (len(m.points) == 0 || slices.Contains(m.points, pointOf(e))) &&
		m.matchesQueue(e) && m.matchesJob(e.Job) && m.matchesPlacement(e) &&
		(!m.names[action].set() || m.names[action].accepts(m.scene.Action(i))) && m.matchesRule(i)
}

// hides reports whether b might stop at a failed attempt that an abridged session has only counted.
func (s *Scene) hides(b Breakpoint) bool {
	if !s.Session.Abridged || !b.names[node].set() && !b.names[plugin].set() && !b.names[code].set() {
		return false
	}
	b.names[node], b.names[plugin], b.names[code] = filter{}, filter{}, filter{}
	m := newMatcher(b, s)
	for i := range s.Len() {
		if attempt, ok := s.Event(i).Detail.(*trace.Attempt); ok && attempt.Others > 0 && m.matches(i) {
			return true
		}
	}
	return false
}

// pointOf supplies the points that a capture leaves to be understood.
func pointOf(e *trace.Event) trace.Point {
	if e.Point == 0 && (e.Kind == trace.KindFilter || e.Kind == trace.KindScore || e.Kind == trace.KindChoice) {
		return traitsOf[e.Kind].points[0]
	}
	return e.Point
}

// matchesQueue lets a round of shares stand for the queues that take part in it.
func (m *matcher) matchesQueue(e *trace.Event) bool {
	if round, ok := e.Detail.(*trace.ShareRound); ok && !m.onEntry && m.names[queue].set() {
		return slices.ContainsFunc(round.Grants, func(g trace.Grant) bool { return m.names[queue].accepts(g.Queue) })
	}
	return m.names[queue].accepts(e.Queue)
}

// matchesJob goes by the PodGroup's name or by its top owner's.
func (m *matcher) matchesJob(group string) bool {
	f := &m.names[job]
	if !f.set() || group == "" {
		return !f.set()
	}
	if group != m.lastJob {
		matched, known := m.jobs[group]
		if !known {
			matched = (f.is == "" || f.is.matches(group) || f.is.matches(m.scene.Owner(group))) &&
				(len(f.not) == 0 || !f.excludes(group) && !f.excludes(m.scene.Owner(group)))
			m.jobs[group] = matched
		}
		m.lastJob, m.lastMatched = group, matched
	}
	return m.lastMatched
}

// matchesPlacement lets a statement stand for its operations, and an
// eviction for the pod that it makes room for.
func (m *matcher) matchesPlacement(e *trace.Event) bool {
	pods, nodes := &m.names[pod], &m.names[node]
	switch detail := e.Detail.(type) {
	case *trace.Statement:
		return !pods.set() && !nodes.set() ||
			slices.ContainsFunc(detail.Operations, func(op trace.Operation) bool { return pods.accepts(op.Pod) && nodes.accepts(op.Node) })
	case *trace.Step:
		return (pods.accepts(e.Pod) || pods.accepts(detail.For)) && !pods.excludes(e.Pod) && nodes.accepts(e.Node)
	}
	return pods.accepts(e.Pod) && nodes.accepts(e.Node)
}

// matchesRule tests plugin, outcome and code, which must hold of one answer.
func (m *matcher) matchesRule(i int) bool {
	e := m.scene.Event(i)
	if !m.names[plugin].set() && !m.names[code].set() {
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
		return slices.ContainsFunc(m.scene.Scorers(i), func(plugin string) bool { return m.matchesAnswer(plugin, 0, "") })
	case *trace.Attempt:
		return m.matchesAttempt(e.Outcome, detail)
	}
	return false
}

func (m *matcher) matchesAnswer(by string, outcome trace.Outcome, rule trace.Code) bool {
	return (m.outcome == 0 || m.outcome == outcome) && m.names[plugin].accepts(by) && m.names[code].accepts(string(rule))
}

func (m *matcher) matchesFilter(f *trace.Filter) bool {
	matches := func(r trace.Reason) bool { return m.matchesAnswer(r.Plugin, trace.Reject, r.Code) }
	return slices.ContainsFunc(f.Refused, func(t trace.Tally) bool { return slices.ContainsFunc(m.scene.Session.Refusals[t.Refusal], matches) })
}

func (m *matcher) matchesAttempt(outcome trace.Outcome, a *trace.Attempt) bool {
	matches := func(v trace.Veto) bool { return m.matchesAnswer(v.Plugin, trace.Reject, v.Code) }
	vetoed := func(c trace.Candidate) bool { return slices.ContainsFunc(c.Vetoes, matches) }
	return slices.ContainsFunc(a.Candidates, vetoed) || m.matchesAnswer("", outcome, a.Code)
}
