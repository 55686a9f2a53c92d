package profile

// Nodes is how releases differ in filtering and scoring nodes.
type Nodes struct {
	// Filters.
	SeesSparedVictims, VolumesAfterChoice, CrashesOnUnboundClaim, NoVolumeZonePreFilter bool
	AffinityIsUnresolvable, StopsAtFirstFilter, GoesOnAfterCounts, IgnoresPodCount      bool
	HasProportionalFilter                                                               bool

	// The plugin nodegroup.
	GroupsByPodsQueue, NodeGroupEndsPredicates, LimitsNodeGroups bool

	// Scores.
	RawNodeAffinity, SumsResourceScoresFirst, HostnameSpreadCountsNothing, NoImageScore bool
	BalancesBestEffort, ScoresChangeOfBalance, ScoresSidecarsAsInit                     bool
	ScoresPodLevelRequest, ScoresNoPodLevelUse, ScoresNoResize                          bool
	NeedsScoreAboveMinusOne, CrashesWithoutChoice                                       bool
}

func (n *Nodes) rows() []row {
	const (
		predicates = " plugins/predicates/predicates.go "
		nodegroup  = " plugins/nodegroup/nodegroup.go "
		nodeorder  = " plugins/nodeorder/nodeorder.go "
	)
	return []row{
		{field: &n.SeesSparedVictims, in: "1.9-1.14", at: "v1.14.4" + predicates + "AllocateFunc",
			says: "A pod whose eviction is undone counts again for node rules and scores."},
		{field: &n.VolumesAfterChoice, in: "1.9-1.11", bug: true, at: "v1.11.2 framework/statement.go GetPodVolumes",
			says: "A volume's node affinity and a class's `allowedTopologies` are tested only on the chosen node. If they fail, no other node is tried."},
		{field: &n.CrashesOnUnboundClaim, in: "1.9.1, 1.10.1-1.11", bug: true, at: "v1.11.2 framework/statement.go AllocateVolumes",
			says: "The scheduler panics if that test fails in `allocate` for a pod with an unbound claim."},
		{field: &n.NoVolumeZonePreFilter, in: "1.9-1.14.3, 1.15.0", at: "v1.14.3" + predicates + "InitPlugin",
			says: "A missing volume fails each node, and not the pre-predicates."},
		{field: &n.AffinityIsUnresolvable, in: "1.10.1-1.12", at: "v1.12.4" + predicates + "OnSessionOpen",
			says: "A node that fails pod anti-affinity is not searched for victims."},
		{field: &n.StopsAtFirstFilter, in: "1.9-1.10.0", bug: true, at: "v1.10.0" + predicates + "OnSessionOpen",
			says: "Filters stop at the first failure, so victims are sought on a node that a later filter rules out."},
		{field: &n.GoesOnAfterCounts, in: "1.9", at: "v1.9.0" + predicates + "OnSessionOpen",
			says: "Too many pods or volumes stop neither the filters nor later plugins."},
		{field: &n.IgnoresPodCount, in: "1.10.0", bug: true, at: "v1.10.0" + predicates + "NodePodNumberExceeded",
			says: "`predicates` passes a node that has its most pods, so `backfill` can overfill it."},
		{field: &n.HasProportionalFilter, in: "1.9-1.12", at: "v1.12.4 plugins/predicates/proportional.go checkNodeResourceIsProportional",
			says: "`predicate.ProportionalEnable` keeps cpu and memory free for a node's idle devices."},

		{field: &n.GroupsByPodsQueue, in: "1.9-1.12", at: "v1.12.4" + nodegroup + "GetPodQueue",
			says: "`nodegroup` takes the queue from the pod's label or annotation, and lets a pod without one use any node."},
		{field: &n.NodeGroupEndsPredicates, in: "1.10", bug: true, at: "v1.10.2" + nodegroup + "OnSessionOpen",
			says: "No plugin that is listed after `nodegroup` tests nodes."},
		{field: &n.LimitsNodeGroups, in: "1.16", at: "main" + nodegroup + "checkNodeGroupResourceLimit",
			says: "`nodegroup` limits what a queue holds in each group, by its annotation `scheduling.volcano.sh/nodegroup-resource-limits`."},

		{field: &n.RawNodeAffinity, in: "1.9-1.15.0", at: "v1.15.0" + nodeorder + "NodeOrderFn",
			says: "The node affinity score is the sum of the matching terms' weights, not scaled to 100."},
		{field: &n.SumsResourceScoresFirst, in: "1.9-1.15.0", at: "v1.15.0" + nodeorder + "NodeOrderFn",
			says: "The resource and node affinity scores are added before `binpack`'s, which can decide a near tie."},
		{field: &n.HostnameSpreadCountsNothing, in: "1.13-1.15.0", bug: true, at: "v1.15.0" + nodeorder + "BatchNodeOrderFn",
			says: "A soft spread by hostname counts no pods."},
		{field: &n.NoImageScore, in: "1.14.0-1.14.2", bug: true, at: "v1.14.2 framework/util.go GenerateNodeMapAndSlice",
			says: "The image locality score is always 0."},
		{field: &n.BalancesBestEffort, in: "1.9-1.12", at: "v1.12.4" + nodeorder + "NewBalancedAllocation",
			says: "A pod that requests nothing gets the balanced score too."},
		{field: &n.ScoresChangeOfBalance, in: "1.16", at: "main" + nodeorder + "NewBalancedAllocation",
			says: "The balanced score is for how much the pod improves a node's balance, from 50 to 100."},
		{field: &n.ScoresSidecarsAsInit, in: "1.9-1.11", at: "v1.11.2 framework/util.go GenerateNodeMapAndSlice",
			says: "The least- and most-requested scores count the sidecar of a pod on the node as an init container."},
		{field: &n.ScoresPodLevelRequest, in: "1.16", at: "main" + nodeorder + "EnablePodLevelResources",
			says: "Scores count the pod-level request of the pod that is being placed."},
		{field: &n.ScoresNoPodLevelUse, in: "1.9-1.13", at: "v1.13.3 framework/util.go GenerateNodeMapAndSlice",
			says: "Scores ignore the pod-level requests of the pods on a node."},
		{field: &n.ScoresNoResize, in: "1.9-1.12", at: "v1.12.4 framework/util.go GenerateNodeMapAndSlice",
			says: "Scores count a resized pod by its spec."},
		{field: &n.NeedsScoreAboveMinusOne, in: "1.9-1.12.1", bug: true, at: "v1.12.1 util/scheduler_helper.go SelectBestNodeAndScore",
			says: "Of several nodes that all score -1 or less, none is chosen."},
		{field: &n.CrashesWithoutChoice, in: "1.9-1.11", bug: true, at: "v1.11.2 actions/allocate/allocate.go allocateResourcesForTasks",
			says: "The scheduler panics when it thus chooses no node."},
	}
}
