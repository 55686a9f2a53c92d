// Package scheduler decides as Volcano does, and records why.
//
// A session is a pure function of a [cluster.Input]: it reads no clock and
// calls no API, so running an input again gives the same decisions and events.
//
// A comment that ends like (api/job_info.go, IsReady) says where Volcano v1.15.1
// has the behaviour, under pkg/scheduler or else pkg.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/plugins"
	"github.com/vcdebug/vcdebug/scheduler/plugins/nodes"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// Scheduler is an input, indexed and ready for sessions. It never changes,
// and is safe for concurrent use.
type Scheduler struct {
	index  *index.Index
	config *config.Config
	// ctx and meter are nil unless [Scheduler.WithContext] and [Scheduler.WithMeter] gave them.
	ctx   context.Context
	meter *Meter
}

// Prepare indexes an input. It fails only if the setup is unusable.
func Prepare(in cluster.Input) (*Scheduler, error) { return new(Scheduler).Fork(in) }

// Fork is [Prepare] at a cost that follows the difference from s's input.
func (s *Scheduler) Fork(in cluster.Input) (*Scheduler, error) {
	p, err := profile.Of(in.Setup)
	if err != nil {
		return nil, err
	}
	parsed := s.config
	if parsed == nil || in.Setup.Config != s.Input().Setup.Config || p.Name != s.Profile().Name {
		if parsed, err = ParseConfig(in.Setup); err != nil {
			return nil, fmt.Errorf("the scheduler configuration: %w", err)
		}
	}
	fork := *s
	fork.index, fork.config = s.index.Fork(in, p), parsed
	s.spend(fork.index.Work)
	return &fork, nil
}

// ParseConfig reads the configuration in force under a setup. It fails only
// where the setup's release refuses the file.
func ParseConfig(setup cluster.Setup) (*config.Config, error) {
	p, err := profile.Of(setup)
	if err != nil {
		return nil, err
	}
	parsed, err := config.Parse(profile.ConfigText(setup), config.Dialect{
		Program: p.Program(), Features: Features(), Lacks: p.Lacks, SkipsUnknownActions: p.SkipsUnknownActions,
	})
	if err == nil && p.OnlyActions != nil {
		parsed.Actions = p.OnlyActions
	}
	return parsed, err
}

// RefusedConfig returns the file in the scheduler's ConfigMap and why Volcano
// refuses it, if it does. The input then runs under another.
func RefusedConfig(in cluster.Input) (file string, refusal error) {
	configMap := in.Cluster.ConfigMaps().Get(in.Setup.ConfigMap.Namespace, in.Setup.ConfigMap.Name)
	if configMap == nil || configMap.Data[cluster.ConfigKey] == in.Setup.Config {
		return "", nil
	}
	in.Setup.Config = configMap.Data[cluster.ConfigKey]
	_, refusal = ParseConfig(in.Setup)
	return in.Setup.Config, refusal
}

// Features lists everything that any behaviour schedules by, implemented or not.
func Features() config.Features {
	return slices.Concat(actions.Features(), plugins.Features(), config.Fields())
}

// Profile returns the rules that s follows. It must not be changed.
func (s *Scheduler) Profile() *profile.Profile { return s.index.Profile }

// Input returns what s was prepared from.
func (s *Scheduler) Input() cluster.Input { return s.index.Input }

// Config returns the configuration in force. It must not be changed.
func (s *Scheduler) Config() *config.Config { return s.config }

// LoadThreshold returns the percentage of cpu or memory above which the plugin
// usage refuses a node, if it is configured.
func (s *Scheduler) LoadThreshold(resource corev1.ResourceName) (percent float64, configured bool) {
	entry := s.config.Plugin("usage")
	if entry == nil {
		return 0, false
	}
	return nodes.Threshold(entry.Arguments, resource), true
}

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
	if s.ctx != nil || s.meter != nil {
		options.Spend = s.spend
	}
	ssn := session.Open(s.index, s.config, options)
	plugins.Register(ssn)
	ssn.Opened()
	return ssn
}
