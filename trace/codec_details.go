package trace

import (
	"unsafe"

	"github.com/vcdebug/vcdebug/trace/wire"
)

// A detailTag says which type of Detail follows. The list only grows at the end.
type detailTag uint8

const (
	tagNone detailTag = iota
	tagOpen
	tagRegistration
	tagWarning
	tagSkip
	tagShareRound
	tagQueueState
	tagAction
	tagGang
	tagTask
	tagFilter
	tagScore
	tagChoice
	tagStep
	tagStatement
	tagAttempt
	tagJobStatus
)

func tagOf(d Detail) detailTag {
	switch d.(type) {
	case *Open:
		return tagOpen
	case *Registration:
		return tagRegistration
	case *Warning:
		return tagWarning
	case *Skip:
		return tagSkip
	case *ShareRound:
		return tagShareRound
	case *QueueState:
		return tagQueueState
	case *Action:
		return tagAction
	case *Gang:
		return tagGang
	case *Task:
		return tagTask
	case *Filter:
		return tagFilter
	case *Score:
		return tagScore
	case *Choice:
		return tagChoice
	case *Step:
		return tagStep
	case *Statement:
		return tagStatement
	case *Attempt:
		return tagAttempt
	case *JobStatus:
		return tagJobStatus
	}
	return tagNone
}

func (ec *eventCoder) detail(c *wire.Coder, d *Detail) {
	tag := tagOf(*d)
	switch wire.Uint(c, &tag); tag {
	case tagNone:
	case tagOpen:
		codeOpen(c, as[Open](c, d))
	case tagRegistration:
		codeRegistration(c, as[Registration](c, d))
	case tagWarning:
		codeWarning(c, as[Warning](c, d))
	case tagSkip:
		codeSkip(c, as[Skip](c, d))
	case tagShareRound:
		codeShareRound(c, as[ShareRound](c, d))
	case tagQueueState:
		codeQueueState(c, as[QueueState](c, d))
	case tagAction:
		wire.Word(c, &as[Action](c, d).Name)
	case tagGang:
		codeGang(c, as[Gang](c, d))
	case tagTask:
		codeTask(c, as[Task](c, d))
	case tagFilter:
		ec.filter(c, as[Filter](c, d))
	case tagScore:
		codeScore(c, as[Score](c, d))
	case tagChoice:
		codeChoice(c, as[Choice](c, d))
	case tagStep:
		codeStep(c, as[Step](c, d))
	case tagStatement:
		wire.List(c, &as[Statement](c, d).Operations, codeOperation)
	case tagAttempt:
		codeAttempt(c, as[Attempt](c, d))
	case tagJobStatus:
		codeJobStatus(c, as[JobStatus](c, d))
	default:
		c.Fail(wire.ErrMalformed)
	}
}

// as returns the detail in its own type; when decoding, it first makes one.
func as[T any, P interface {
	*T
	Detail
}](c *wire.Coder, d *Detail) P {
	if c.Decoding() {
		made := new(T)
		c.Spend(uint64(unsafe.Sizeof(*made)))
		*d = P(made)
	}
	return (*d).(P)
}

func codeOpen(c *wire.Coder, o *Open) {
	wire.List(c, &o.Actions, wire.Word[string])
	wire.Int(c, &o.Nodes)
	wire.Int(c, &o.Queues)
	wire.Int(c, &o.Jobs)
	codeResources(c, &o.Total)
}

func codeRegistration(c *wire.Coder, r *Registration) {
	wire.Word(c, &r.Plugin)
	wire.Uint(c, &r.Tier)
	wire.List(c, &r.Points, wire.Uint[Point])
}

func codeWarning(c *wire.Coder, w *Warning) {
	wire.Word(c, &w.Code)
	wire.Word(c, &w.Subject)
	wire.Word(c, &w.Message)
}

func codeSkip(c *wire.Coder, s *Skip) {
	wire.Word(c, &s.Code)
	wire.Name(c, &s.Subject)
}

func codeShareRound(c *wire.Coder, r *ShareRound) {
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

func codeQueueState(c *wire.Coder, q *QueueState) {
	wire.Word(c, &q.Plugin)
	wire.Name(c, &q.Parent)
	wire.Int(c, &q.Jobs)
	wire.Float(c, &q.Share)
	codeResources(c, &q.Allocated, &q.Request, &q.Reserved, &q.Elastic, &q.Guarantee, &q.Deserved, &q.Limit)
	wire.Bool(c, &q.Overused)
}

func codeGang(c *wire.Coder, g *Gang) {
	for _, count := range [...]*int32{&g.Minimum, &g.Ready, &g.Pipelined, &g.Pending, &g.BestEffort, &g.Total} {
		wire.Int(c, count)
	}
}

func codeTask(c *wire.Coder, t *Task) {
	wire.Word(c, &t.Role)
	codeResources(c, &t.Request)
}

func codeScore(c *wire.Coder, s *Score) {
	wire.Int(c, &s.Nodes)
	wire.Int(c, &s.Fit)
}

func codeChoice(c *wire.Coder, choice *Choice) {
	wire.Float(c, &choice.Score)
	wire.Int(c, &choice.Ties)
	wire.Bool(c, &choice.Unscored)
}

func codeStep(c *wire.Coder, s *Step) {
	codeResources(c, &s.Request)
	wire.Float(c, &s.Share)
	wire.Name(c, &s.For)
}

func codeOperation(c *wire.Coder, o *Operation) {
	wire.Uint(c, &o.Kind)
	wire.Name(c, &o.Pod)
	wire.Name(c, &o.Node)
}

func codeAttempt(c *wire.Coder, a *Attempt) {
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

func codeJobStatus(c *wire.Coder, s *JobStatus) {
	wire.Word(c, &s.Was)
	wire.Word(c, &s.Phase)
	codeGang(c, &s.Gang)
}
