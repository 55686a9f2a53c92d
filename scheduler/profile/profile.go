// Package profile turns the name of a behaviour into the named differences by
// which a session departs from Volcano 1.15. Code tests a difference, never a name.
package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Profile is the rules that a session follows. The zero value of each
// difference is what Volcano v1.15.1 does, so a new one changes no old trace.
type Profile struct {
	Name cluster.Behavior
	// HelmConfig has the effect of the configuration that the Helm chart
	// installs, and BuiltinConfig that of giving the scheduler no file.
	HelmConfig, BuiltinConfig string
	// Lacks names the actions, plugins and arguments that the release does not know.
	Lacks []string

	// OnlyActions, if set, run in place of the configured ones.
	OnlyActions []string
	// OnePodAPass has allocate place a single pod for each visit to a queue. It
	// asks only whether the queue is overused, and rolls nothing back.
	OnePodAPass bool
	// AllocatesBestEffort has allocate, not backfill, place the pods that request nothing.
	AllocatesBestEffort bool
	// GangAwaitsBestEffort counts those pods as ready only once they are placed.
	GangAwaitsBestEffort bool
	// NoErrorCache tests every node anew for each pod of a role.
	NoErrorCache bool
	// TasksByUID orders a job's pods without regard to their index or age.
	TasksByUID bool
	// SharesIgnorePods leaves the number of pods out of every share.
	SharesIgnorePods bool
	// Tolerance widens the shortfall that still counts as enough.
	Tolerance vector.Tolerance

	// Safeguards and Unlimited are the setup's: they come with the program
	// that ran the session, whichever release it followed.
	cluster.Safeguards
	Unlimited bool
}

// Of returns the profile that a setup calls for.
func Of(setup cluster.Setup) (*Profile, error) {
	name := cmp.Or(setup.Behavior, cluster.Volcano115)
	at := slices.IndexFunc(behaviors, func(p Profile) bool { return p.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("there is no behavior %q; use %s", name, strings.Join(Names(), " or "))
	}
	p := behaviors[at]
	p.Safeguards, p.Unlimited = setup.Safeguards, setup.Unlimited
	return &p, nil
}

// Default returns the profile of a setup that names no behaviour.
func Default() Profile { return volcano115 }

// Names lists the behaviours, the default first.
func Names() []string { return lists.Map(behaviors, func(p Profile) string { return string(p.Name) }) }

// ConfigText returns the configuration in force: the setup's, or else the Helm
// chart's. A behaviour that [Of] refuses has no chart.
func ConfigText(setup cluster.Setup) string {
	p, err := Of(setup)
	if err != nil {
		return setup.Config
	}
	return cmp.Or(setup.Config, p.HelmConfig)
}

// CanRun reports whether a configuration could turn the action on.
func (p *Profile) CanRun(action string) bool {
	return !slices.Contains(p.Lacks, action) && (p.OnlyActions == nil || slices.Contains(p.OnlyActions, action))
}
