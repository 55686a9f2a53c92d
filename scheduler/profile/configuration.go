package profile

import (
	"strings"

	"github.com/vcdebug/vcdebug/scheduler/config"
)

// Configuration is what a release knows and is installed with.
type Configuration struct {
	// HelmConfig has the effect of the configuration that the Helm chart
	// installs, and BuiltinConfig that of giving the scheduler no file.
	HelmConfig, BuiltinConfig string
	// Lacks is as in [config.Dialect].
	Lacks []string

	ChartShipsCapacity  bool
	SkipsUnknownActions bool
}

func (c *Configuration) rows() []row {
	return []row{
		{field: &c.ChartShipsCapacity, in: "1.10", at: "v1.10.2 /installer/helm/chart/volcano/config/volcano-scheduler.conf capacity",
			says: "The Helm chart configures `capacity` in place of `proportion`, so queues' weights do nothing."},
		{field: &c.SkipsUnknownActions, in: "1.12-1.13", at: "v1.13.3 util.go UnmarshalSchedulerConf",
			says: "An unknown action is skipped, and the rest of the file is used."},

		{lacks: []string{"predicateErrorCacheEnable"}, in: "1.9", at: "v1.9.0 actions/allocate/allocate.go PredicateNodes",
			says: "There is no `predicateErrorCacheEnable`: the cache is always on."},
		{lacks: []string{"capacity/enableHierarchy"}, in: "1.9-1.10", at: "v1.10.2 plugins/capacity/capacity.go OnSessionOpen",
			says: "Queues form no tree: `spec.parent`, and `enableHierarchy` on `capacity`, do nothing."},
		{lacks: []string{"proportion/enablePreemptive"}, in: "1.9-1.10", at: "v1.10.2 plugins/proportion/proportion.go OnSessionOpen",
			says: "`proportion` is not asked whether a queue may reclaim."},
		{lacks: []string{"cdp/enableReclaimable"}, in: "1.9-1.11", at: "v1.11.2 plugins/cdp/cdp.go OnSessionOpen",
			says: "`cdp` spares pods from `preempt` only."},
		{lacks: []string{"network-topology-aware", config.FieldNetworkTopology}, in: "1.9-1.11", at: "v1.11.2 plugins/factory.go init",
			says: "There is no `network-topology-aware`, and no `spec.networkTopology`."},
		{lacks: []string{
			"predicate.VolumeBindingEnable", "volumebinding.weight", "volumebinding.bindTimeoutSeconds", "predicate.DynamicResourceAllocationEnable",
		}, in: "1.9-1.11", at: "v1.11.2 plugins/predicates/predicates.go enablePredicate",
			says: "`predicates` has no arguments for volume binding or dynamic resources."},
		{lacks: []string{"resource-strategy-fit"}, in: "1.9-1.12", at: "v1.12.4 plugins/factory.go init",
			says: "There is no `resource-strategy-fit`."},
		{lacks: []string{
			"enableTopologyAwarePreemption", "topologyAwarePreemptWorkerNum", "minCandidateNodesPercentage",
			"minCandidateNodesAbsolute", "maxCandidateNodesAbsolute",
		}, in: "1.9-1.12", at: "v1.12.4 actions/preempt/preempt.go parseArguments",
			says: "`preempt` has no topology-aware mode."},
		{lacks: []string{"nodegroup/strict", "nodegroup/enableHierarchy"}, in: "1.9-1.12", at: "v1.12.4 plugins/nodegroup/nodegroup.go OnSessionOpen",
			says: "`nodegroup` is always strict, and no queue inherits its parent's affinity."},
		{lacks: []string{"reclaim/predicateErrorCacheEnable"}, in: "1.9-1.13", at: "v1.13.3 actions/reclaim/reclaim.go Execute",
			says: "`reclaim` takes no arguments."},
		{lacks: []string{config.FieldSubGroups}, in: "1.9-1.13", at: "v1.13.3 api/job_info.go SetPodGroup",
			says: "There is no `spec.subGroupPolicy`."},
		{lacks: []string{"gangpreempt", "gangreclaim"}, in: "1.9-1.14", at: "v1.14.4 actions/factory.go init",
			says: "There is no `gangpreempt` or `gangreclaim`."},
		{lacks: []string{"ancestorReclaimLevel", "capacity.DynamicResourceAllocationEnable", "capacity.DRAConsumableCapacityEnable"},
			in: "1.9-1.14", at: "v1.14.4 plugins/capacity/capacity.go OnSessionOpen",
			says: "`capacity` has no `ancestorReclaimLevel`, and no quotas of device classes."},
		{lacks: []string{"enablePreferredOrder"}, in: "1.9-1.14", at: "v1.14.4 plugins/nodegroup/nodegroup.go OnSessionOpen",
			says: "`nodegroup` has no `enablePreferredOrder`."},
	}
}

func (c *Configuration) helmConfig() string {
	if c.ChartShipsCapacity {
		return strings.Replace(helmConfig, "proportion", "capacity", 1)
	}
	return helmConfig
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
