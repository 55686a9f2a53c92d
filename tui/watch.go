package tui

import (
	"context"
	"errors"
	"fmt"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

func (m *model) watchCommand(_, typed string) {
	e, ok := m.compileHere(typed)
	if !ok {
		return
	}
	b, err := seek.Watch(e)
	if err != nil {
		m.refuse(err)
		return
	}
	at := *m.top().at
	m.await("Evaluating", func(ctx context.Context) outcome {
		_, err := e.Eval(ctx, at.Scope, at.Step)
		return func() {
			if query.IsMistake(err) {
				m.refuse(err)
				return
			}
			m.setBreakpoint(b)
			// It may be an object that is yet to come, or a typo.
			if errors.Is(err, query.ErrAbsent) {
				m.refuse(fmt.Errorf("%s For now, %w", m.notice.text, err))
			}
		}
	})
}

// place is where the user stands.
type place struct {
	session *record.Session
	step    int
	focus   pane.Pane
	target  pane.Target
}

func (m *model) place() place {
	return place{m.top().at.Session, m.top().at.Step, m.top().board.Focused(), m.target()}
}

// lookedAt is the value that w is about, for as long as the user stays in the place.
type lookedAt struct {
	*query.Expr
	place place
	// arrived is set if w led here, so that it goes further back.
	arrived bool
}

func (m *model) remember(e *query.Expr) { m.looked = lookedAt{Expr: e, place: m.place()} }

func (m *model) lastChange() {
	if m.looked.Expr != nil && m.looked.place == m.place() {
		m.goToChange(m.looked.Expr, m.looked.arrived)
		return
	}
	keys, _ := m.objectsHere()
	if len(keys) == 0 || !hasFigures(keys[0].Kind) {
		m.say("Select a job, pod, queue or node first, or print a figure with :p.")
		return
	}
	if e, ok := m.compileHere(query.ReferenceTo(keys[0]) + ".figures"); ok {
		m.goToChange(e, false)
	}
}

func hasFigures(kind cluster.Kind) bool {
	return kind == cluster.KindPod || kind == cluster.KindPodGroup || kind == cluster.KindQueue || kind == cluster.KindNode
}

// goToChange goes to the step that last changed a value, in any session. With further, the current one does not count.
func (m *model) goToChange(e *query.Expr, further bool) {
	if err := e.Watchable(); err != nil {
		m.refuse(err)
		return
	}
	at, timeline := *m.top().at, m.timeline
	upTo := at.Step
	if further {
		upTo--
	}
	m.hold()
	m.await("Looking for the last change", func(ctx context.Context) outcome {
		found, err := timeline.LastChange(ctx, at.Session, upTo, e)
		return func() {
			switch {
			case err != nil:
				m.refuse(err)
			case found.Session == nil:
				m.say("No earlier step changed %s, as far back as the sessions go.%s", e, unread(found.Hit))
			case found.Change.Lost != nil:
				m.refuse(fmt.Errorf("%s cannot be followed: from step %d of session %d, %w", e, found.Change.Step+1, found.Session.Ref.ID, found.Change.Lost))
			default:
				m.show(found.Session)
				m.stepper.enter(found.Change.Step)
				m.looked = lookedAt{e, m.place(), true}
				m.say("%s %s: %s. w goes further back.%s", e, howChanged(at, found, further), found.Change, unread(found.Hit))
			}
		}
	})
}

func howChanged(from pane.Position, found record.Origin, further bool) string {
	var carried string
	if found.Session != from.Session && !further {
		carried = fmt.Sprintf("came into session %d with its input. It ", from.Ref.ID)
	}
	if found.Change.Inherited {
		return fmt.Sprintf("%schanged with the input of session %d", carried, found.Session.Ref.ID)
	}
	return fmt.Sprintf("%schanged at step %d of session %d", carried, found.Change.Step+1, found.Session.Ref.ID)
}
