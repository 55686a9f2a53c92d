package tui

import (
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/pane"
)

// bearings is what the stepper looks for in each session that it is turned to. It
// holds until the user moves, so that a session which lacks the step does not lose it.
type bearings struct {
	place *step.Place
	// missed is set if the session has only something near it.
	missed bool
}

// takeBearings is called before the session is replaced.
func (s *stepper) takeBearings() *step.Place {
	if s.bearings.place == nil && s.at != nil && s.at.Step > 0 {
		return new(s.at.PlaceOf(s.at.Step))
	}
	return s.bearings.place
}

// resume goes to a place of another session, or for nil to the first step.
func (s *stepper) resume(place *step.Place) {
	to, exact := 0, true
	if place != nil {
		to, exact = s.at.Find(*place)
	}
	s.moveTo(to)
	s.bearings = bearings{place, !exact}
}

// arrive ends a change of session, and says so if the stepper's subject is not in this one.
func (m *model) arrive() {
	m.stay()
	if b := m.stepper.bearings; b.missed && m.top() == m.stepper.screen {
		m.say("Session %d has no %s; this is the nearest step.", m.session.Ref.ID, b.place.Name)
	}
}

// keepingSelections lets replace give lists new rows, and keeps each on the object that was selected.
func (o *overview) keepingSelections(replace func(), lists ...*pane.List) {
	for _, list := range lists {
		o.keeper(list).Leave(list)
	}
	replace()
	for _, list := range lists {
		gone, m := o.keeper(list).Arrive(list), o.m
		switch {
		case gone == "", m.top() != o.screen, o.board.Focused() != list, m.live.following, m.notice.text != "":
		case list == &o.waiting:
			m.say("%s does not wait in session %d.", gone, o.at.Ref.ID)
		default:
			m.say("%s is not in session %d.", gone, o.at.Ref.ID)
		}
	}
}

func (o *overview) keeper(list *pane.List) *pane.Keeper {
	if o.keepers[list] == nil {
		o.keepers[list] = new(pane.Keeper)
	}
	return o.keepers[list]
}
