package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Replay returns the session's re-run, which can be paused at a step. The first call runs the session.
func (in *Inspector) Replay() (*scheduler.Replay, error) {
	if in.replay.Load() == nil {
		replay, err := in.scheduler.Replay(in.session)
		if err != nil {
			return nil, err
		}
		in.replay.Store(replay)
	}
	return in.replay.Load().WithContext(in.ctx), nil
}

// Line is who was in line at a Queue, Turn or Task step.
type Line struct {
	*scheduler.Line
	// Derived is set if the figures are this release's, for the steps of another program or release.
	Derived bool
}

// LineAt returns the line that the subject of a Queue, Turn or Task was taken from.
func (in *Inspector) LineAt(step int) (Line, error) {
	lines, err := in.Lines([]int{step}, 0)
	if err == nil && lines[step].Line == nil {
		err = errors.New("this visit gives no job a turn, and a re-run does not make it")
	}
	return lines[step], err
}

// Lines returns, by step, the first limit places of the line at each Queue, Turn or Task among the
// steps. Where the re-run departs from the record, it returns those before that, and the error.
func (in *Inspector) Lines(steps []int, limit int) (map[int]Line, error) {
	steps = lists.Filter(steps, func(i int) bool {
		kind := in.session.Events[i].Kind
		return kind == trace.KindQueue || kind == trace.KindTurn || kind == trace.KindTask
	})
	if len(steps) == 0 {
		return nil, nil
	}
	replay, err := in.Replay()
	if err != nil {
		return nil, err
	}
	lines := map[int]Line{}
	err = replay.Visit(steps, func(p *scheduler.Pause) { lines[p.Step] = Line{p.Line(limit), replay.Derived} })
	for _, step := range steps {
		if !in.idleVisit(step) {
			err = cmp.Or(err, replay.Reaches(step))
		}
	}
	return lines, err
}

// idleVisit reports whether a step serves a queue and none of its jobs. Volcano also
// visits a queue that has no job left; that a re-run does not is no departure.
func (in *Inspector) idleVisit(step int) bool {
	events := in.session.Events[step:in.session.End(step)]
	return events[0].Kind == trace.KindQueue && !slices.ContainsFunc(events, func(e trace.Event) bool { return e.Kind == trace.KindTurn })
}

// Formula is a node's score for a pod, written out.
type Formula struct {
	Pod    string            `json:"pod"`
	Node   string            `json:"node"`
	Total  float64           `json:"total"`
	Scores []scheduler.Score `json:"scores"`
	// Derived is as in [Line]. The total is the recorded one all the same.
	Derived bool `json:"derived,omitempty"`
}

// ErrUnscored is for the formula of a node that a step did not score.
var ErrUnscored = errors.New("the node was not scored")

// FormulaAt writes out a node's score in a Filter step. It fails unless that comes to the recorded total.
func (in *Inspector) FormulaAt(filter int, node string) (*Formula, error) {
	row, recorded := lists.Find(in.session.Table(filter).Rows, func(r trace.Row) bool { return r.Node == node })
	if recorded && len(row.Scores) == 0 {
		return nil, ErrUnscored
	}
	replay, err := in.Replay()
	if err != nil {
		return nil, err
	}
	f := &Formula{Pod: in.session.Events[filter].Pod, Node: node, Derived: replay.Derived}
	if err := replay.At(filter, func(p *scheduler.Pause) { f.Scores = p.Scores(node) }); err != nil {
		return nil, err
	}
	for _, score := range f.Scores {
		f.Total += score.Value
	}
	// Volcano adds in another order.
	const lastBits = 1e-6
	switch {
	case recorded && math.Abs(f.Total-row.Total) > lastBits:
		return nil, fmt.Errorf("a re-run scores it %s, and the record has %s", text.Number(f.Total), text.Number(row.Total))
	case len(f.Scores) == 0:
		return nil, ErrUnscored
	}
	return f, nil
}

// WithFormulas returns an Inspector that also writes out the score of the node that a pod got.
// That costs two more runs of the session that placed it.
func (in *Inspector) WithFormulas() *Inspector {
	with := *in
	with.formulas = true
	return &with
}

func (in *Inspector) addFormula(c *NodeChoice, s *trace.Session, filter int) {
	if !in.formulas || len(c.Ranking) == 0 {
		return
	}
	fork, err := in.scheduler.Fork(s.Input)
	if err == nil {
		c.Formula, err = newInspector(s, Options{Scheduler: fork}).WithContext(in.ctx).FormulaAt(filter, c.Ranking[0].Node)
	}
	if err != nil {
		c.Notes = append(c.Notes, "The formula of its score is unknown: "+err.Error()+".")
	}
}
