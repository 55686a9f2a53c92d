package profile

// Capacity is how releases differ in the plugin capacity, and in its tree of queues.
type Capacity struct {
	UndeservingGoFirst      bool
	DeservedCappedByRequest bool
	ZeroDeservedDropped     bool
	ReclaimsUntilAllFull    bool
	ReclaimsWithinAll       bool
	ReclaimsPastLimit       bool
	SparesOnlyWithinAll     bool
	VictimsWeighedUnordered bool

	RootIsTheCluster      bool
	RootSpecIgnored       bool
	TreeMustAddUp         bool
	TreeGuaranteesMustFit bool
	DevicesNotInherited   bool
	TreeCapsDeserved      bool
	TreeTakesDeservedAsIs bool
	AdmitsByLeafAlone     bool
	CyclesUnnoticed       bool
	CyclesOverflow        bool
}

func (c *Capacity) rows() []row {
	const file = " plugins/capacity/capacity.go "
	return []row{
		{field: &c.UndeservingGoFirst, in: "1.9-1.13", bug: true, at: "v1.13.3" + file + "updateQueueAttrShare",
			says: "A queue that deserves nothing has the share 0, so it is served first and not last."},
		{field: &c.DeservedCappedByRequest, in: "1.9-1.11", at: "v1.11.2" + file + "buildQueueAttrs",
			says: "A queue deserves no more than its pods request."},
		{field: &c.ZeroDeservedDropped, in: "1.9-1.12.2", bug: true, at: "v1.12.2 api/helpers/helpers.go Max",
			says: "A queue that deserves 0 of a device counts as deserving any amount when others reclaim."},
		{field: &c.ReclaimsUntilAllFull, in: "1.9", at: "v1.9.0" + file + "AddPreemptiveFn",
			says: "A queue may reclaim until it holds all that it deserves of every resource."},
		{field: &c.ReclaimsWithinAll, in: "1.10-1.13.0", bug: true, at: "v1.12.4" + file + "AddPreemptiveFn",
			says: "A queue may reclaim only if it stays within what it deserves in every resource that the pod requests, not just one."},
		{field: &c.ReclaimsPastLimit, in: "1.9-1.14", bug: true, at: "v1.14.4" + file + "AddPreemptiveFn",
			says: "A queue's right to reclaim is not tested against its limit, so it can evict for a pod that allocate will refuse."},
		{field: &c.SparesOnlyWithinAll, in: "1.9-1.13", bug: true, at: "v1.13.3" + file + "AddReclaimableFn",
			says: "A pod can be reclaimed if its queue is above what it deserves in any resource, or deserves a device of which it holds none."},
		{field: &c.VictimsWeighedUnordered, in: "1.9-1.14", bug: true, at: "v1.14.4" + file + "AddReclaimableFn",
			says: "Where a queue can spare only some of its pods on a node, chance decides which."},

		{field: &c.RootIsTheCluster, in: "1.11-1.14.1", at: "v1.14.1" + file + "buildHierarchicalQueueAttrs",
			says: "The limit of `root` is the cluster's total, and so are its capability and deserved if it states none."},
		{field: &c.RootSpecIgnored, in: "1.11-1.12", at: "v1.12.4" + file + "buildHierarchicalQueueAttrs",
			says: "The capability, deserved and guarantee that `root` states are ignored."},
		{field: &c.TreeMustAddUp, in: "1.11-1.13", bug: true, at: "v1.13.3" + file + "checkHierarchicalQueue",
			says: "Every job is refused if a queue's capability is above its parent's, or children's deserved or guarantees " +
				"come to more than their parent's. Losing a node can set it off."},
		{field: &c.TreeGuaranteesMustFit, in: "1.11", bug: true, at: "v1.11.2" + file + "checkHierarchicalQueue",
			says: "The scheduler panics if children's guarantees come to more than their parent's limit."},
		{field: &c.DevicesNotInherited, in: "1.11-1.12", bug: true, at: "v1.12.4" + file + "checkHierarchicalQueue",
			says: "A queue inherits only cpu and memory from its parent's capability, so one that names a GPU needs a parent that does."},
		{field: &c.TreeCapsDeserved, in: "1.11-1.12", at: "v1.12.4" + file + "checkHierarchicalQueue",
			says: "In a tree, a queue deserves no more than its limit."},
		{field: &c.TreeTakesDeservedAsIs, in: "1.13-1.14.1", bug: true, at: "v1.14.1" + file + "checkHierarchicalQueue",
			says: "In a tree, what a queue deserves is not raised to its guarantee."},
		{field: &c.AdmitsByLeafAlone, in: "1.11", bug: true, at: "v1.11.2" + file + "AddJobEnqueueableFn",
			says: "Admission tests a job's own queue, and none above it."},
		{field: &c.CyclesUnnoticed, in: "1.11-1.13", bug: true, at: "v1.12.4" + file + "updateAncestors",
			says: "A cycle of parents stops only the queues below it."},
		{field: &c.CyclesOverflow, in: "1.13", bug: true, at: "v1.13.3" + file + "AddPrePredicateFn",
			says: "A cycle of parents overflows the scheduler's stack as soon as it tries a pod."},
	}
}
