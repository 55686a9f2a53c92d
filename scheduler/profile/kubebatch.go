package profile

import "github.com/vcdebug/vcdebug/scheduler/vector"

// KubeBatch is how Volcano's ancestor differs.
type KubeBatch struct {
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
}

// kubeBatch is that program at v0.2-rc1, with Volcano's plugins.
var kubeBatch = Profile{
	Configuration: Configuration{HelmConfig: helmConfig, BuiltinConfig: builtinConfig},
	KubeBatch: KubeBatch{
		OnlyActions: []string{"allocate"},
		OnePodAPass: true, AllocatesBestEffort: true, GangAwaitsBestEffort: true,
		NoErrorCache: true, TasksByUID: true, SharesIgnorePods: true,
		Tolerance: vector.Tolerance{Thousandths: 10, Bytes: 10 << 20},
	},
}
