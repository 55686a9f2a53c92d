// Package simulation runs one session after another, playing the part of the
// API server, the controllers and the kubelets in between.
//
// A simulation depends only on its input. Objects that a real controller has
// already dealt with are taken as they are: pods that it failed to create are
// made only if the objects show that the reason is gone. A bound pod runs from
// the next session on and never ends; an evicted one is gone by then.
package simulation

import (
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/controllers"
)

// MaxSessions is the number of sessions after which a simulation that has not
// settled is given up on.
const MaxSessions = 20

// period is the time between sessions, Volcano's default.
const period = time.Second

type (
	// Change is an edit of the object that APIVersion, Kind, Namespace and Name
	// give. Its Op is "patch", with a JSON merge patch in Patch; "create", with a
	// manifest in Object; or "delete", which also removes what the object owns.
	Change = controllers.Change
	// Refusal says for what Reason an Owner lacks so many Pods that it wants.
	Refusal = controllers.Refusal
	// Breach is a disruption Budget, with more of its Pods than it lets go at once.
	Breach = controllers.Breach
)

// Apply returns in as it would be read had changes been made to its files.
// No controller has reacted yet, but quotas count the pods that are left.
func Apply(in cluster.Input, changes ...Change) (cluster.Input, error) {
	return controllers.Apply(in, changes...)
}

// Reconcile returns in after the controllers' first pass, which gives
// hand-written workloads their PodGroups and pods.
func Reconcile(in cluster.Input) cluster.Input {
	_, in = controllers.Start(in)
	return in
}

// Simulation is a cluster between two sessions. It is not safe for concurrent use.
type Simulation struct {
	scheduler *scheduler.Scheduler
	plane     *controllers.Plane
	settled   bool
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
	plane, in := controllers.Start(in)
	next, err := s.Fork(in)
	if err != nil {
		return nil, err
	}
	return &Simulation{scheduler: next, plane: plane}, nil
}

// Scheduler returns the scheduler of the next session.
func (s *Simulation) Scheduler() *scheduler.Scheduler { return s.scheduler }

// Settled reports whether the last session, and the controllers after it,
// changed nothing. The next would then repeat it.
func (s *Simulation) Settled() bool { return s.settled }

// Refusals returns why owners now lack pods that they want, by namespace.
func (s *Simulation) Refusals() []Refusal { return s.plane.Refusals() }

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
	next := s.plane.CarryOut(in, result)
	if err := s.moveTo(next, nil); err != nil {
		panic(err) // The configuration is the same.
	}
	s.settled = next.Cluster == in.Cluster
}

// Apply makes changes as a person would in a running cluster, and lets the
// controllers react. After an error the simulation must not be used.
func (s *Simulation) Apply(changes ...Change) error {
	return s.moveTo(s.plane.Apply(s.scheduler.Input(), changes...))
}

// Drain cordons a node and evicts its pods, but for those that come with it. It
// returns the disruption budgets that hold a real drain up; the pods of one that
// allows no eviction stay.
func (s *Simulation) Drain(node string) ([]Breach, error) {
	in, breaches, err := s.plane.Drain(s.scheduler.Input(), node)
	return breaches, s.moveTo(in, err)
}

// Lose is [Simulation.Drain] for a node that fails, which no budget can prevent.
func (s *Simulation) Lose(node string) error {
	return s.moveTo(s.plane.Lose(s.scheduler.Input(), node))
}

func (s *Simulation) moveTo(in cluster.Input, err error) error {
	if err != nil {
		return err
	}
	next, err := s.scheduler.Fork(in)
	if err == nil {
		s.scheduler, s.settled = next, false
	}
	return err
}
