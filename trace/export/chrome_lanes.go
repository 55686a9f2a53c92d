package export

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// maxLanes bounds the lanes of jobs, and those of nodes. Later ones share a lane.
	maxLanes = 500
	// maxSteps bounds the steps that one session's marks list. The rest are counted.
	maxSteps = 20_000
)

// lanes holds the tracks of jobs, or of nodes.
type lanes struct {
	process int
	noun    string
	named   map[string]track
}

func newLanes(process int, noun string) *lanes { return &lanes{process, noun, map[string]track{}} }

func (c *chrome) lane(l *lanes, name string) track {
	if _, found := l.named[name]; !found && len(l.named) >= maxLanes {
		name = fmt.Sprintf("all %s after the first %d", text.Plural(l.noun), maxLanes)
	}
	t, found := l.named[name]
	if !found {
		c.threads++
		t = track{l.process, c.threads}
		l.named[name] = t
		c.name("thread_name", t, text.Safe(name))
	}
	return t
}

// A part is the opening, an action or the closing, with what happened in it.
type part struct {
	event   Event
	plugins []Event
	// own holds the steps that are about no job.
	own    steps
	marks  []*mark
	marked map[track]*mark
	// failed is the depth of the failed attempt that the last step was within, or 0.
	failed uint8
}

// fruitless reports whether the next step is a failed search for victims on one node, or a
// question of one. A job that is stuck has these for each pod and node, in every session.
func (p *part) fruitless(e Event) bool {
	if e.Kind == trace.KindAttempt && e.Outcome == trace.Reject {
		p.failed = e.Depth
		return true
	}
	if e.Depth <= p.failed {
		p.failed = 0
	}
	return p.failed > 0 && e.Kind == trace.KindAsk
}

// steps is what Perfetto shows of a selected part or mark.
type steps struct {
	Session uint64 `json:"session"`
	// Steps holds a line for each, with its number in the stepper. Perfetto makes a row of
	// every value, so Filters has the only events that are given whole, and only with tables.
	Steps   []string `json:"steps,omitempty"`
	Filters []Event  `json:"filters,omitempty"`
	Omitted int      `json:"omittedSteps,omitempty"`
}

func (c *chrome) list(s *steps, e Event, omit bool) {
	if omit || c.room == 0 {
		s.Omitted++
		return
	}
	s.Steps, c.room = append(s.Steps, fmt.Sprint(e.Index+1, " ", e.Text)), c.room-1
	if c.tables && e.Kind == trace.KindFilter {
		s.Filters = append(s.Filters, e)
	}
}

// A mark stands for one lane's steps in one part.
type mark struct {
	track
	steps
	kinds map[trace.Kind]int
}

// telling holds the kinds of step that a mark's name counts.
var telling = []trace.Kind{
	trace.KindAdmit, trace.KindAllocate, trace.KindPipeline, trace.KindEvict, trace.KindCommit, trace.KindHold, trace.KindDiscard,
}

func (m *mark) name(part string) string {
	var counts []string
	for _, kind := range telling {
		if n := m.kinds[kind]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", kind))
		}
	}
	if len(counts) == 0 {
		counts = []string{text.Count(len(m.Steps)+m.Omitted, "step")}
	}
	part, _, _ = strings.Cut(part, ":")
	return part + ": " + strings.Join(counts, ", ")
}

// file puts a step on its job's lane and, if it moves a pod, on its node's.
func (c *chrome) file(p *part, e Event) {
	omit := p.fruitless(e)
	put := func(t track) {
		m := p.marked[t]
		if m == nil {
			m = &mark{t, steps{Session: p.own.Session}, map[trace.Kind]int{}}
			p.marked[t], p.marks = m, append(p.marks, m)
		}
		m.kinds[e.Kind]++
		c.list(&m.steps, e, omit)
	}
	if e.Job == "" {
		c.list(&p.own, e, omit)
	} else {
		put(c.lane(c.jobs, e.Job))
	}
	if e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline || e.Kind == trace.KindEvict {
		put(c.lane(c.nodes, e.Node))
	}
}
