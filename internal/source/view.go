package source

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// View is one session of a source. It is safe for concurrent use.
type View struct {
	Input  cluster.Input
	Origin cluster.Origin
	// Recorded is set if the session was recorded, and not run here.
	Recorded bool

	id uint64
	// via says how a recorded session was reached.
	via     string
	session func() (*trace.Session, error)
}

// Session returns the recorded session, or runs it once.
func (v *View) Session() (*trace.Session, error) { return v.session() }

// Line returns the line that says where the facts came from. It quotes names
// as they are: make it safe before printing.
func (v *View) Line() string { return line(v.Origin, v.id, v.via) }

// recordedView reads the session with the given ID, or for 0 the latest.
func recordedView(log trace.History, id uint64, via string) (*View, error) {
	read := log.Session
	if id == 0 {
		read = func(uint64) (*trace.Session, error) { return trace.Latest(log) }
	}
	session, err := read(id)
	if err != nil {
		return nil, err
	}
	if id == 0 && endsInDamage(log, session.ID) {
		session = new(*session)
		session.Origin.Warnings = append(slices.Clip(session.Origin.Warnings),
			fmt.Sprintf("The trace is damaged after session %d, so later ones may be missing; see trace verify.", session.ID))
	}
	return &View{
		Input: session.Input, Origin: session.Origin, Recorded: true,
		id: session.ID, via: via,
		session: func() (*trace.Session, error) { return session, nil },
	}, nil
}

func endsInDamage(log trace.History, lastSound uint64) bool {
	return slices.ContainsFunc(log.Damage(), func(d trace.Damage) bool { return !d.Unfinished && d.First > lastSound })
}
