package profile

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// behaviors has a literal for each name. A trace holds only the name, so a
// literal that has been released must keep its meaning.
var behaviors = []Profile{volcano115, kubeBatch}

var volcano115 = Profile{Name: cluster.Volcano115, HelmConfig: helmConfig, BuiltinConfig: builtinConfig}

// kubeBatch is Volcano's ancestor at v0.2-rc1, with Volcano's plugins.
var kubeBatch = Profile{
	Name: cluster.KubeBatch, HelmConfig: helmConfig, BuiltinConfig: builtinConfig,
	OnlyActions: []string{"allocate"},
	OnePodAPass: true, AllocatesBestEffort: true, GangAwaitsBestEffort: true,
	NoErrorCache: true, TasksByUID: true, SharesIgnorePods: true,
	Tolerance: vector.Tolerance{Thousandths: 10, Bytes: 10 << 20},
}

const helmConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: proportion
  - name: nodeorder
  - name: binpack
`

const builtinConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
  - name: predicates
  - name: proportion
  - name: nodeorder
`
