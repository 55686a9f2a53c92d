// Package profile turns the name of a behaviour into the named differences by
// which a session departs from Volcano v1.15.1. Code tests a difference, never a name.
package profile

import (
	"cmp"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
)

// Profile is the rules that a session follows. The zero value of each
// difference is what Volcano v1.15.1 does, so a new one changes no old trace.
type Profile struct {
	Name cluster.Behavior
	// Release is zero if the behaviour is no release of Volcano.
	Release Release

	// The differences between releases. Each has a row in [Differences], which says what it is.
	Configuration
	Snapshot
	Queues
	Capacity
	Turns
	Victims
	Preempt
	Nodes
	Accounts
	Controllers

	KubeBatch

	// Safeguards, Unlimited and Uncorrected are the setup's: they come with the program
	// that ran the session, whichever release it followed.
	cluster.Safeguards
	Unlimited, Uncorrected bool
}

// profiles has the rules of every release that is known.
var profiles = sync.OnceValue(func() map[Release]func() Profile {
	all := map[Release]func() Profile{}
	for _, release := range Releases() {
		all[release] = sync.OnceValue(func() Profile { return profileOf(release) })
	}
	return all
})

func profileOf(release Release) Profile {
	p := Profile{Release: release}
	for _, r := range p.rows() {
		if !r.in.Has(release) {
			continue
		}
		if r.field != nil {
			*r.field = true
		}
		p.Lacks = slices.Concat(p.Lacks, r.lacks)
	}
	if !p.HasProportionalFilter {
		p.Lacks = slices.Concat(p.Lacks, []string{"predicate.ProportionalEnable", "predicate.resources", "predicate.resources."})
	}
	p.HelmConfig, p.BuiltinConfig = p.helmConfig(), builtinConfig
	return p
}

// Of returns the profile that a setup calls for.
func Of(setup cluster.Setup) (*Profile, error) {
	name, p := cmp.Or(setup.Behavior, cluster.Volcano115), kubeBatch
	if name != cluster.KubeBatch {
		release, err := ReleaseOf(name)
		if err != nil {
			return nil, err
		}
		p = profiles()[release]()
	}
	p.Name, p.Safeguards, p.Unlimited, p.Uncorrected = name, setup.Safeguards, setup.Unlimited, setup.Uncorrected
	return &p, nil
}

// Default returns the profile of a setup that names no behaviour.
func Default() Profile {
	p := profiles()[Reference]()
	p.Name = cluster.Volcano115
	return p
}

// Names lists the behaviours without their patches, the default first.
func Names() []string {
	names := []string{string(cluster.Volcano115)}
	for _, l := range lines {
		if name := l.described.Behavior(); name != cluster.Volcano115 {
			names = append(names, string(name))
		}
	}
	return append(names, string(cluster.KubeBatch))
}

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

// Program names to users what the profile follows.
func (p *Profile) Program() string {
	if p.Name == cluster.KubeBatch {
		return string(p.Name)
	}
	return "Volcano " + p.Release.String()
}
