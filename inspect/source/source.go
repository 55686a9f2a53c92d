// Package source opens files, a trace, a running scheduler or a cluster as one
// history of sessions. It prints nothing.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// Source is a history, and the session of it that was chosen. It is safe for
// concurrent use.
type Source struct {
	// Recorded is set if the sessions were recorded, and are not run here.
	Recorded bool
	// ID numbers the recorded session that was chosen, or whose input is re-run.
	ID uint64
	// Session returns the chosen session. A re-run is made once, and has no ID.
	Session func() (*trace.Session, error)
	// Scheduler returns the scheduler of the chosen session's input, prepared once.
	Scheduler func() (*scheduler.Scheduler, error)
	// Follow, if set, yields whenever there are new sessions, until ctx ends or
	// there can be no more. It reconnects by itself. It must not run twice at once.
	Follow func(ctx context.Context) iter.Seq[trace.Update]

	history trace.History
	// chosen has no events yet if it is to be re-run, as not every caller needs them.
	chosen *trace.Session
}

// Input returns the input of the chosen session.
func (s *Source) Input() cluster.Input { return s.chosen.Input }

// Origin returns the origin of the chosen session.
func (s *Source) Origin() cluster.Origin { return s.chosen.Origin }

// History returns the recorded sessions or else the re-runs, the chosen one among them.
func (s *Source) History() (history trace.History, err error) {
	if !s.Recorded {
		_, err = s.Session()
	}
	return s.history, err
}

// Inspector returns an inspector of the chosen session.
func (s *Source) Inspector() (*inspect.Inspector, error) {
	session, err := s.Session()
	if err != nil {
		return nil, err
	}
	var options inspect.Options
	if options.Scheduler, err = s.Scheduler(); err != nil {
		return nil, err
	}
	if s.Recorded {
		options.Log = s.history
	}
	return inspect.New(session, options)
}

// recorded chooses a session of a history.
func recorded(history trace.History, spec Spec) (*Source, error) {
	read := history.Session
	if spec.Session == 0 {
		read = func(uint64) (*trace.Session, error) { return trace.Latest(history) }
	}
	chosen, err := read(spec.Session)
	s := &Source{Recorded: true, history: history, chosen: cmp.Or(chosen, new(trace.Session))}
	// A trace whose first session is still being written has nothing to report on.
	if damage, damaged := errors.AsType[trace.Damage](err); err != nil && (!spec.AllowDamage || !damaged || damage.Unfinished) {
		return nil, err
	}
	s.ID, s.Scheduler = s.chosen.ID, prepareOnce(s.Input())
	s.Session = func() (*trace.Session, error) { return chosen, err }
	return s, nil
}

// rerun returns the source of a session that is run here, and then added to history.
func rerun(in cluster.Input, origin cluster.Origin, history *trace.Memory) *Source {
	in, origin = pastRefusedConfig(in, origin)
	origin.Doubts = origin.DoubtsUnder(in.Setup)
	s := &Source{history: history, chosen: &trace.Session{Input: in, Origin: origin}, Scheduler: prepareOnce(in)}
	s.Session = sync.OnceValues(func() (*trace.Session, error) {
		prepared, err := s.Scheduler()
		if err != nil {
			return nil, err
		}
		session := prepared.Run(scheduler.Options{}).Session
		session.Origin = origin
		history.Add(new(*session)) // A history numbers what it is given.
		return session, nil
	})
	return s
}

// pastRefusedConfig does as a scheduler that starts with a ConfigMap which it refuses: it takes its
// built-in configuration. A file that the user names is no fact about a cluster, and stays an error.
func pastRefusedConfig(in cluster.Input, origin cluster.Origin) (cluster.Input, cluster.Origin) {
	p, unknownBehavior := profile.Of(in.Setup)
	_, refusal := scheduler.ParseConfig(in.Setup)
	if refusal == nil || unknownBehavior != nil || in.Setup.ConfigFile != "" || in.Setup.ConfigMap.Name == "" {
		return in, origin
	}
	in.Setup.Config = p.BuiltinConfig
	origin.Warn(cluster.WarnConfiguration, refusalCaveat(in.Setup.ConfigMap, refusal.Error())+" The built-in one stands in.")
	origin.Doubts = append(slices.Clip(origin.Doubts), cluster.Doubt{Code: cluster.DoubtConfiguration})
	return in, origin
}

func refusalCaveat(configMap cluster.Key, problem string) string {
	return fmt.Sprintf("Volcano refuses %s (%s), so an older configuration is in force, or the built-in one if it has restarted since.", configMap, problem)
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
		//nolint:staticcheck // It begins with a name.
		return nil, fmt.Errorf("Volcano would refuse %s: %w\nIt keeps its previous configuration then; pass that with --scheduler-conf",
			cmp.Or(where, "the configuration"), err)
	})
}
