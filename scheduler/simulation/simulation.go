// Package simulation runs one session after another, playing the part of the
// API server, the controllers and the kubelets in between.
//
// It is the one way to ask what a change would do: [Start] a simulation,
// [Simulation.Fork] it with edits, and [Simulation.Run] the fork.
//
// A simulation depends only on its input. Objects that a real controller has
// already dealt with are taken as they are: pods that it failed to create are
// made only if the objects show that the reason is gone. A bound pod runs from
// the next session on until an edit ends it; an evicted one is gone by then.
package simulation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

// MaxSessions is the number of sessions after which a simulation that has not
// settled is given up on.
const MaxSessions = 20

// period is the time between sessions, Volcano's default.
const period = time.Second

// Simulation is a cluster between two sessions. It is not safe for concurrent
// use, but one that has run no session may be forked concurrently.
type Simulation struct {
	scheduler *scheduler.Scheduler
	memory    *memory
	// decided is the last session, until something asks what came of it. Many
	// trials never do, and carrying it out can cost more than the session.
	decided *scheduler.Result
	settled bool
}

// Reconcile returns in after the controllers' first pass, which gives
// hand-written workloads their PodGroups and pods.
func Reconcile(in cluster.Input) cluster.Input {
	return NewControllers(in).firstPass(in).reconcileAll()
}

// Start begins a simulation of s's input, with the controllers' first pass.
func Start(s *scheduler.Scheduler) *Simulation { return NewControllers(s.Input()).Start(s) }

// Start is [Start] for a scheduler of their input. It keeps what they have learned of it.
func (c *Controllers) Start(s *scheduler.Scheduler) *Simulation {
	sim, err := c.try(s, s.Input())
	if err != nil {
		panic(err) // Only a configuration is ever refused, and s has accepted this one.
	}
	return sim
}

// Try is [Start] for another input, such as [Apply] returns. It indexes only
// what differs from the input of s.
func Try(s *scheduler.Scheduler, in cluster.Input) (*Simulation, error) {
	return NewControllers(s.Input()).try(s, in)
}

func (c *Controllers) try(s *scheduler.Scheduler, in cluster.Input) (*Simulation, error) {
	first := c.firstPass(in)
	first.unedited = s.Input().Cluster
	return newSimulation(s, first.reconcileAll(), first.memory)
}

func newSimulation(like *scheduler.Scheduler, in cluster.Input, m *memory) (*Simulation, error) {
	s, err := like.Fork(in)
	if err != nil {
		return nil, err
	}
	return &Simulation{scheduler: s, memory: m}, nil
}

// Fork returns a copy of s, with what its controllers know, and applies edits to it.
func (s *Simulation) Fork(edits ...Edit) (*Simulation, error) {
	fork := &Simulation{scheduler: s.Scheduler()}
	fork.memory = s.memory.clone()
	if err := fork.Apply(edits...); err != nil {
		return nil, err
	}
	return fork, nil
}

// Apply makes edits as a person would in a running cluster. The controllers
// then react in the namespaces that were touched. After an error the simulation
// must not be used.
func (s *Simulation) Apply(edits ...Edit) error {
	in := s.Scheduler().Input()
	// What was due before the edits stays so, or a fork would run ahead of its origin.
	due := maps.Clone(s.memory.dirtyNamespaces)
	clear(s.memory.dirtyNamespaces)
	for _, edit := range edits {
		c := s.memory.pass(in)
		if err := edit(c); err != nil {
			return err
		}
		in = c.end()
	}
	c := s.memory.pass(in)
	c.startDaemons()
	in = c.reconcile()
	maps.Copy(s.memory.dirtyNamespaces, due)
	return s.moveTo(in)
}

// Options says how a simulation runs.
type Options struct {
	scheduler.Options
	// Sessions, unless 0, is exactly how many are run. Otherwise they run
	// until the simulation settles, or [MaxSessions] have not settled it.
	Sessions int
}

// Run runs sessions, and shows each to observe, which may be nil. It stops early
// if observe returns false. To observe, the simulation is past that session,
// and edits that it applies are there for the next.
//
// The only error is that of ctx, which stops a session too. That one is not shown.
func (s *Simulation) Run(ctx context.Context, o Options, observe func(*scheduler.Result) (more bool)) error {
	for range cmp.Or(o.Sessions, MaxSessions) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if o.Sessions == 0 && s.Settled() {
			break
		}
		result := s.Scheduler().WithContext(ctx).Run(o.Options)
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.decided = result; observe != nil && !observe(result) {
			break
		}
	}
	return nil
}

// Step runs the next session. Whatever is asked of s from then on shows its
// decisions carried out, so the result's Binds, Evictions and Jobs must not be changed.
func (s *Simulation) Step(o scheduler.Options) *scheduler.Result {
	s.decided = s.Scheduler().Run(o)
	return s.decided
}

// Scheduler returns the scheduler of the next session.
func (s *Simulation) Scheduler() *scheduler.Scheduler {
	s.catchUp()
	return s.scheduler
}

// Cluster returns the objects that the next session will see.
func (s *Simulation) Cluster() *cluster.Cluster { return s.Scheduler().Input().Cluster }

// Settled reports whether the last session, and the controllers after it,
// changed nothing. The next would then repeat it.
func (s *Simulation) Settled() bool {
	s.catchUp()
	return s.settled
}

// Denials returns why owners now lack pods that they want, by namespace.
func (s *Simulation) Denials() []Denial {
	s.catchUp()
	var all []Denial
	for _, namespace := range slices.Sorted(maps.Keys(s.memory.denials)) {
		all = append(all, s.memory.denials[namespace]...)
	}
	return all
}

// catchUp carries out what the last session decided, and lets the controllers
// react, one period later.
func (s *Simulation) catchUp() {
	if s.decided == nil {
		return
	}
	in := s.scheduler.Input()
	in.Now, in.CutOffs, in.Follow = in.Now.Add(period), nil, nil
	c := s.memory.pass(in)
	c.finishTransitions()
	c.carryOut(s.decided)
	next := s.memory.pass(c.end()).reconcile()
	if err := s.moveTo(next); err != nil {
		panic(err) // The configuration is the same.
	}
	s.settled = next.Cluster == in.Cluster
}

func (s *Simulation) moveTo(in cluster.Input) error {
	next, err := s.scheduler.Fork(in)
	if err != nil {
		return err
	}
	s.scheduler, s.decided, s.settled = next, nil, false
	return nil
}
