// Package scheduler decides as Volcano v1.15.1 does, and records why.
//
// A session is a pure function of a [cluster.Input]: it reads no clock and
// calls no API, so running an input again gives the same decisions and events.
package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/plugins"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// Scheduler is an input, indexed and ready for sessions. It never changes,
// and is safe for concurrent use.
type Scheduler struct {
	index  *index.Index
	config *Config
}

// Prepare indexes an input. It fails only if the setup is unusable.
func Prepare(in cluster.Input) (*Scheduler, error) {
	config, err := configOf(in.Setup)
	if err != nil {
		return nil, err
	}
	return &Scheduler{index.New(in), config}, nil
}

// Fork is [Prepare] at a cost that follows the difference from s's input.
func (s *Scheduler) Fork(in cluster.Input) (*Scheduler, error) {
	config, was := s.config, s.index.Input.Setup
	if in.Setup.Config != was.Config || in.Setup.Behavior != was.Behavior {
		var err error
		if config, err = configOf(in.Setup); err != nil {
			return nil, err
		}
	}
	return &Scheduler{s.index.Fork(in), config}, nil
}

func configOf(setup cluster.Setup) (*Config, error) {
	config, err := ParseConfig(setup.Config)
	if err != nil {
		return nil, fmt.Errorf("the scheduler configuration: %w", err)
	}
	switch setup.Behavior {
	case "", cluster.Volcano115:
	case cluster.KubeBatch:
		config.Actions = []string{"allocate"}
	default:
		return nil, fmt.Errorf("there is no behavior %q; use %s or %s", setup.Behavior, cluster.Volcano115, cluster.KubeBatch)
	}
	return config, nil
}

// Input returns what s was prepared from.
func (s *Scheduler) Input() cluster.Input { return s.index.Input }

// Config returns the configuration in force. It must not be changed.
func (s *Scheduler) Config() *Config { return s.config }

// DefaultRowLimit is the number of table rows and victim candidates after
// which a session's record is abridged.
const DefaultRowLimit = 250_000

// Options says how a session runs. None of it affects the decisions.
type Options struct {
	// Untraced records no events.
	Untraced bool
	// RowLimit is [DefaultRowLimit] if zero; a negative one lifts the limit.
	RowLimit int
	// WholeFor names a pod, as "namespace/name", whose tables are never abridged.
	WholeFor string
	// Replay stops only those scripts that the input's CutOffs name. It is for
	// recorded inputs: on any other, a script that never ends would hang it.
	Replay bool
}

func (o Options) forSession() session.Options {
	rows := cmp.Or(o.RowLimit, DefaultRowLimit)
	if rows < 0 {
		rows = math.MaxInt
	}
	return session.Options{Tracing: !o.Untraced, RowLimit: rows, WholeFor: o.WholeFor, Replay: o.Replay}
}

// Run runs one session.
func (s *Scheduler) Run(options Options) *Result { return s.run(options.forSession()) }

func (s *Scheduler) run(options session.Options) *Result {
	started := time.Now()
	ssn := s.open(options)
	actions.Run(ssn, nil)
	result := resultOf(ssn)
	result.Session.Timing.Total = time.Since(started)
	return result
}

func (s *Scheduler) open(options session.Options) *session.Session {
	ssn := session.Open(s.index, s.config, options)
	plugins.Register(ssn)
	ssn.Opened()
	return ssn
}
