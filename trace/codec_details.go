package trace

import (
	"fmt"
	"unsafe"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// These layouts are released. A field that is added to one is coded through
// [wire.Coder.Extension], with a number from format.go.

// holds codes the detail of a kind whose details are a *T.
func holds[T any, P interface {
	*T
	Detail
}](c *wire.Coder, d *Detail) {
	if c.Decoding() {
		made := new(T)
		c.Spend(uint64(unsafe.Sizeof(*made)))
		*d = P(made)
	}
	if detail, ok := (*d).(P); ok {
		detail.code(c)
	} else {
		c.Fail(fmt.Errorf("an event has a %T in place of a %T", *d, detail))
	}
}

func (o *Open) code(c *wire.Coder) {
	wire.List(c, &o.Actions, wire.Word[string])
	wire.Int(c, &o.Nodes)
	wire.Int(c, &o.Queues)
	wire.Int(c, &o.Jobs)
	codeResources(c, &o.Total)
}

func (r *Registration) code(c *wire.Coder) {
	wire.Word(c, &r.Plugin)
	wire.Uint(c, &r.Tier)
	wire.List(c, &r.Points, wire.Uint[Point])
}

func (w *Warning) code(c *wire.Coder) {
	wire.Word(c, &w.Code)
	wire.Word(c, &w.Subject)
	wire.Word(c, &w.Message)
}

func (s *Skip) code(c *wire.Coder) {
	wire.Word(c, &s.Code)
	wire.Name(c, &s.Subject)
}

func (r *ShareRound) code(c *wire.Coder) {
	wire.Int(c, &r.Round)
	codeResources(c, &r.Remaining)
	wire.Int(c, &r.Weights)
	wire.List(c, &r.Grants, func(c *wire.Coder, g *Grant) {
		wire.Name(c, &g.Queue)
		wire.Int(c, &g.Weight)
		codeResources(c, &g.Offered, &g.Deserved)
		wire.Bool(c, &g.Satisfied)
	})
}

func (q *QueueState) code(c *wire.Coder) {
	wire.Word(c, &q.Plugin)
	wire.Name(c, &q.Parent)
	wire.Int(c, &q.Jobs)
	wire.Float(c, &q.Share)
	codeResources(c, &q.Allocated, &q.Request, &q.Reserved, &q.Elastic, &q.Guarantee, &q.Deserved, &q.Limit)
	wire.Bool(c, &q.Overused)
}

func (a *Action) code(c *wire.Coder) { wire.Word(c, &a.Name) }

func (g *Gang) code(c *wire.Coder) {
	for _, count := range [...]*int32{&g.Minimum, &g.Ready, &g.Pipelined, &g.Pending, &g.BestEffort, &g.Total} {
		wire.Int(c, count)
	}
}

func (t *Task) code(c *wire.Coder) {
	wire.Word(c, &t.Role)
	codeResources(c, &t.Request)
}

func (s *Score) code(c *wire.Coder) {
	wire.Int(c, &s.Nodes)
	wire.Int(c, &s.Fit)
}

func (choice *Choice) code(c *wire.Coder) {
	wire.Float(c, &choice.Score)
	wire.Int(c, &choice.Ties)
	wire.Bool(c, &choice.Unscored)
	c, followed := c.Extension(extensionShadow), choice.Volcano != nil
	if wire.Bool(c, &followed); !followed {
		return
	}
	if c.Decoding() {
		choice.Volcano = new(Followed)
	}
	wire.Word(c, &choice.Volcano.Node)
	wire.Word(c, &choice.Volcano.Own)
	wire.Float(c, &choice.Volcano.Lead)
}

func (s *Step) code(c *wire.Coder) {
	codeResources(c, &s.Request)
	wire.Float(c, &s.Share)
	wire.Name(c, &s.For)
}

func (s *Statement) code(c *wire.Coder) { wire.List(c, &s.Operations, codeOperation) }

func codeOperation(c *wire.Coder, o *Operation) {
	wire.Uint(c, &o.Kind)
	wire.Name(c, &o.Pod)
	wire.Name(c, &o.Node)
}

func (a *Attempt) code(c *wire.Coder) {
	wire.Word(c, &a.Code)
	wire.Uint(c, &a.Tier)
	wire.List(c, &a.Candidates, codeCandidate)
	wire.Int(c, &a.Others)
}

func codeCandidate(c *wire.Coder, candidate *Candidate) {
	wire.Name(c, &candidate.Pod)
	wire.Name(c, &candidate.Job)
	wire.Bool(c, &candidate.Offered)
	wire.List(c, &candidate.Vetoes, func(c *wire.Coder, v *Veto) {
		wire.Word(c, &v.Plugin)
		wire.Word(c, &v.Code)
	})
}

func (s *JobStatus) code(c *wire.Coder) {
	wire.Word(c, &s.Was)
	wire.Word(c, &s.Phase)
	s.Gang.code(c)
}

func codeResources(c *wire.Coder, lists ...*cluster.Resources) {
	for _, list := range lists {
		wire.List(c, list, func(c *wire.Coder, a *cluster.Amount) {
			wire.Word(c, &a.Name)
			wire.Float(c, &a.Value)
		})
	}
}

func (f *Filter) code(c *wire.Coder) {
	wire.Uint(c, &f.Table)
	wire.Uint(c, &f.Scope)
	wire.Words(c, &f.Scorers)
	codeRows(c, &f.Rows)
	wire.Int(c, &f.Idle)
	wire.Int(c, &f.Later)
	wire.List(c, &f.Refused, func(c *wire.Coder, t *Tally) {
		wire.Int(c, &t.Refusal)
		wire.Int(c, &t.Nodes)
	})
	wire.List(c, &f.Scripts, codeScriptRun)
}

func codeRows(c *wire.Coder, r *Rows) {
	wire.Size(c, &r.Nodes)
	var last int32
	for i, node := range r.Nodes {
		step := node - last
		wire.Int(c, &step)
		last += step
		if c.Decoding() {
			r.Nodes[i] = last
		}
	}
	wire.Size(c, &r.Fits)
	for i := range r.Fits {
		wire.Int(c, &r.Fits[i])
	}
	wire.Floats(c, &r.Scores)
}

func codeScriptRun(c *wire.Coder, r *ScriptRun) {
	wire.Int(c, &r.Node)
	wire.Word(c, &r.Script)
	wire.Int(c, &r.Result)
	wire.Word(c, &r.Error)
	wire.List(c, &r.Console, wire.Word[string])
}
