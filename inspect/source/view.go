package source

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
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
	via string
	// line is set where Origin does not tell it.
	line      string
	scheduler func() (*scheduler.Scheduler, error)
	session   func() (*trace.Session, error)
}

// Scheduler returns the scheduler of the session's input, prepared once.
func (v *View) Scheduler() (*scheduler.Scheduler, error) { return v.scheduler() }

// Session returns the recorded session, or runs it once.
func (v *View) Session() (*trace.Session, error) { return v.session() }

// Line returns the line that says where the facts came from. It quotes names
// as they are: make it safe before printing.
func (v *View) Line() string { return cmp.Or(v.line, line(v.Origin, v.id, v.via)) }

func rerunView(in cluster.Input, origin cluster.Origin) *View {
	origin.Doubts = origin.DoubtsUnder(in.Setup)
	v := &View{Input: in, Origin: origin, scheduler: prepareOnce(in)}
	v.session = sync.OnceValues(func() (*trace.Session, error) {
		s, err := v.Scheduler()
		if err != nil {
			return nil, err
		}
		session := s.Run(scheduler.Options{}).Session
		session.Origin = origin
		return session, nil
	})
	return v
}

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
	v := &View{
		Input: session.Input, Origin: session.Origin, Recorded: true,
		id: session.ID, via: via, scheduler: prepareOnce(session.Input),
		session: func() (*trace.Session, error) { return session, nil },
	}
	return v, nil
}

// rerunWith returns a re-run of a recorded session's input, changed.
func (v *View) rerunWith(changes overrides) *View {
	origin := v.Origin.Rerun(v.Input.Setup)
	origin.Name, origin.Version, origin.TakenAt = fmt.Sprint("session ", v.id), "", v.Input.Now
	rerun := rerunView(changes.apply(v.Input), origin)
	rerun.line = words("Source: the input of", origin.Name, takenAt(origin.TakenAt)) + ", re-run locally"
	return rerun
}

func prepareOnce(in cluster.Input) func() (*scheduler.Scheduler, error) {
	return sync.OnceValues(func() (*scheduler.Scheduler, error) {
		s, err := scheduler.Prepare(in)
		if err == nil {
			return s, nil
		}
		where := in.Setup.ConfigFile
		if in.Setup.ConfigMap.Name != "" {
			where = in.Setup.ConfigMap.String()
		}
		return nil, fmt.Errorf("Volcano would refuse %s: %w\nIt keeps its previous configuration then; pass that with --scheduler-conf", //nolint:staticcheck // A name.
			cmp.Or(where, "the configuration"), err)
	})
}
