// Package simulation runs one session after another, playing the part of the
// API server, the controllers and the kubelets in between.
//
// A simulation depends only on its input. Objects that a real controller has
// already dealt with are taken as they are: pods that it failed to create are
// made only if the objects show that the reason is gone. A bound pod runs from
// the next session on and never ends; an evicted one is gone by then.
package simulation

import (
	"fmt"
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

// Simulation is a cluster between two sessions. It is not safe for concurrent use.
type Simulation struct {
	scheduler *scheduler.Scheduler
	memory    *memory
	// stirred holds the namespaces in which the controllers' last pass changed
	// something, and so may have more to do.
	stirred []string
	settled bool
}

// Start begins a simulation of s's input, with the controllers' first pass.
func Start(s *scheduler.Scheduler) *Simulation {
	sim, err := Try(s, s.Input())
	if err != nil {
		panic(err) // Only a configuration is ever refused, and s has accepted this one.
	}
	return sim
}

// Try is [Start] for another input, paying only for what differs from that of s.
func Try(s *scheduler.Scheduler, in cluster.Input) (*Simulation, error) {
	sim := &Simulation{memory: newMemory()}
	c := newControllers(in, sim.memory, true)
	c.reconcile(namespacesOf(in.Cluster))
	in.Cluster, sim.stirred = c.result(), c.namespaces()
	var err error
	sim.scheduler, err = s.Fork(in)
	return sim, err
}

// Scheduler returns the scheduler of the next session.
func (s *Simulation) Scheduler() *scheduler.Scheduler { return s.scheduler }

// Settled reports whether the last session, and the controllers after it,
// changed nothing. The next would then repeat it.
func (s *Simulation) Settled() bool { return s.settled }

// Refusals returns why owners now lack pods that they want, by namespace.
func (s *Simulation) Refusals() []Refusal {
	var all []Refusal
	for _, namespace := range slices.Sorted(maps.Keys(s.memory.refusals)) {
		all = append(all, s.memory.refusals[namespace]...)
	}
	return all
}

// Step runs the next session and carries out its decisions.
func (s *Simulation) Step(o scheduler.Options) *scheduler.Result {
	result := s.scheduler.Run(o)
	s.Advance(result)
	return result
}

// Advance carries out what the next session decided, and lets the controllers
// react. It is the second half of [Simulation.Step].
func (s *Simulation) Advance(result *scheduler.Result) {
	in := s.scheduler.Input()
	in.Now, in.CutOffs = in.Now.Add(period), nil

	kubelets := newControllers(in, s.memory, false)
	kubelets.finishTransitions()
	kubelets.carryOut(result)
	in.Cluster = kubelets.result()
	if err := s.react(in, kubelets.namespaces()); err != nil {
		panic(err) // The configuration is the same.
	}
	s.settled = kubelets.untouched() && len(s.stirred) == 0
}

// Apply makes changes as a person would in a running cluster, and lets the
// controllers react. After an error the simulation must not be used.
func (s *Simulation) Apply(changes ...Change) error {
	in, err := Apply(s.scheduler.Input(), changes...)
	if err != nil {
		return err
	}
	for _, change := range changes {
		delete(s.memory.stalled, change.Key())
	}
	s.settled = false
	return s.react(in, namespacesOf(in.Cluster))
}

// Drain cordons a node and evicts its pods, but for those that come with it.
// Disruption budgets, which would only make a real drain wait, do not stop it.
func (s *Simulation) Drain(name string) error {
	in := s.scheduler.Input()
	node := in.Cluster.Nodes().Get("", name)
	if node == nil {
		return fmt.Errorf("drain %s: %w", name, errNotFound)
	}
	c, cordoned := newControllers(in, s.memory, false), *node
	cordoned.Spec.Unschedulable = true
	c.put(&cordoned)
	for _, pod := range s.scheduler.NodePods(name) {
		if !OnEveryNode(pod) && pod.DeletionTimestamp == nil {
			c.evict(pod)
		}
	}
	in.Cluster, s.settled = c.result(), false
	return s.react(in, c.namespaces())
}

// react makes in, after a pass of the controllers, the next session's input.
func (s *Simulation) react(in cluster.Input, namespaces []string) error {
	c := newControllers(in, s.memory, false)
	c.reconcile(slices.Compact(slices.Sorted(slices.Values(append(s.stirred, namespaces...)))))
	in.Cluster, s.stirred = c.result(), c.namespaces()
	next, err := s.scheduler.Fork(in)
	if err == nil {
		s.scheduler = next
	}
	return err
}
