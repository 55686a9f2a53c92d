package query

import (
	"context"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

// Tree is what is needed of a step.Tree, whose package builds on this one.
type Tree interface {
	Action(step int) string
	Enclosing(step int, kind trace.Kind) int
}

// Scope is a session as expressions see it. It is safe for concurrent use.
type Scope struct {
	session *trace.Session
	tree    Tree
	state   func() *state.State
	survey  func() *survey
	config  func() (*config.Config, error)
	// names remembers what names without a namespace stand for.
	names sync.Map
	// table is the last table of nodes that was put together.
	table atomic.Pointer[scoreTable]
	// listed is what completion last listed. Each key that is typed asks for it again.
	listed atomic.Pointer[listing]
}

// NewScope returns that of a session. It calls figures once, when the first is
// read. If that is nil, it prepares the session's input itself.
func NewScope(session *trace.Session, tree Tree, figures func() *state.State) *Scope {
	if figures == nil {
		figures = func() *state.State {
			index, _ := scheduler.Prepare(session.Input) // Without one, the state knows less and says so.
			return state.New(session, index)
		}
	}
	s := &Scope{session: session, tree: tree, state: sync.OnceValue(figures)}
	s.survey, s.config = sync.OnceValue(func() *survey { return surveyOf(session) }), sync.OnceValues(s.parseConfig)
	return s
}

// End returns the step that stands for the session's end.
func (s *Scope) End() int { return len(s.session.Events) }

// survey is what one pass over the events says of the session as a whole.
type survey struct {
	// resources names those that are offered or waited for.
	resources []string
	// stock is set for a capture of Volcano itself.
	stock bool
	// shared is set if a plugin gives queues a share.
	shared  bool
	plugins []trace.Registration
}

func surveyOf(session *trace.Session) *survey {
	s := &survey{}
	s.resources = []string{string(corev1.ResourceCPU), string(corev1.ResourceMemory), string(corev1.ResourcePods)}
	for i := range session.Events {
		switch detail := session.Events[i].Detail.(type) {
		case *trace.Open:
			s.note(detail.Total)
		case *trace.Registration:
			s.plugins = append(s.plugins, *detail)
		case *trace.Task:
			s.note(detail.Request)
		case *trace.QueueState:
			s.note(detail.Request)
			s.shared = s.shared || detail.Plugin != ""
		case *trace.Warning:
			s.stock = s.stock || detail.Subject == trace.UnseenParts
		}
	}
	return s
}

func (s *survey) note(resources cluster.Resources) {
	for _, amount := range resources {
		s.resources = lists.AppendNew(s.resources, string(amount.Name))
	}
}

// frame is one evaluation.
type frame struct {
	*Scope
	ctx  context.Context
	step int
	// All that was read so far is the same from step since to just before until.
	since, until int

	// missed says why a map last lacked a key, which CEL has no way to be told.
	missedKey string
	missed    error
	// spoilt is set once the result cannot be trusted, whatever it is.
	spoilt error
	// lastResource is that of the amount which was read last.
	lastResource corev1.ResourceName
	// gap is set once a figure was read whose changes the record may lack.
	gap error
	// read counts the values that were read, and copied those of the result.
	read, copied int
}

func (s *Scope) frame(ctx context.Context, step int) *frame {
	return &frame{Scope: s, ctx: ctx, step: step, since: -1, until: math.MaxInt}
}

func (f *frame) narrow(since, until int) { f.since, f.until = max(f.since, since), min(f.until, until) }

// reached reports whether a step has been taken.
func (f *frame) reached(step int) bool {
	if f.step >= step {
		f.narrow(step, math.MaxInt)
		return true
	}
	f.narrow(-1, step)
	return false
}

// rowOf reads an object's figures as of the frame's step.
func rowOf[T any](f *frame, table *state.Table[T], name string) (value T, found bool) {
	row := table.Row(name)
	if row < 0 {
		return value, false
	}
	f.narrow(table.Span(row, f.step))
	return table.At(row, f.step).Now, true
}

// event returns the step itself.
func (f *frame) event() (*trace.Event, error) {
	f.narrow(f.step, f.step+1)
	if f.step < 0 || f.step >= f.End() {
		return nil, errNoStep
	}
	return &f.session.Events[f.step], nil
}

var errNoStep = absent("the session has ended, so there is no step and no subject: go to a step, or name an object, as in queue/default")

// unread is an error if the input may lack objects of a kind.
func (s *Scope) unread(kind cluster.Kind) error {
	if origin := &s.session.Origin; slices.Contains(origin.Unread, kind) && !origin.HandWritten {
		return unknown("no %s objects were read", kind.Name())
	}
	return nil
}

// ResolveName implements [interpreter.Activation].
func (f *frame) ResolveName(name string) (any, bool) {
	v := variableNamed(name)
	if v == nil {
		return nil, false
	}
	value, err := v.get(f, reflect.ValueOf(root{}))
	if err != nil {
		return types.WrapErr(err), true
	}
	return f.at(value, shape{name: name}).toCEL(), true
}

// Parent implements [interpreter.Activation].
func (*frame) Parent() interpreter.Activation { return nil }
