package profile

// Turns is how releases differ in allocate, backfill and the phases of PodGroups.
type Turns struct {
	QueueRelinesEarly     bool
	MisfitEndsTurn        bool
	RejectionEndsTurn     bool
	GoesOnBelowMinimum    bool
	OnlyPlacingEarnsTurn  bool
	EveryTurnEarnsAnother bool
	ErrorCacheWithoutRole bool
	NeverNominates        bool
	NominationIgnored     bool
	NominationNeedsIdle   bool
	MisfitEndsBackfill    bool

	PhaseCountsPlaced  bool
	PhaseIgnoresFailed bool
	PodlessConditions  bool
}

func (t *Turns) rows() []row {
	const file = " actions/allocate/allocate.go "
	return []row{
		{field: &t.QueueRelinesEarly, in: "1.9", bug: true, at: "v1.9.0" + file + "allocateResources",
			says: "A queue gets back in line before its job's turn, by the share that it had then."},
		{field: &t.MisfitEndsTurn, in: "1.9", bug: true, at: "v1.9.0" + file + "allocateResourcesForTasks",
			says: "The first pod that fits nowhere ends its job's turn, even if the other pods would make a gang."},
		{field: &t.RejectionEndsTurn, in: "1.9-1.14.3, 1.15.0", bug: true, at: "v1.15.0" + file + "allocateResourcesForTasks",
			says: "A pod that is refused before any node is tested, as for an unbound claim, ends its job's turn."},
		{field: &t.GoesOnBelowMinimum, in: "1.10-1.13", at: "v1.13.3 api/job_info.go NeedContinueAllocating",
			says: "Without `gang`, a job with fewer pods than its minimum goes on after one that fits nowhere."},
		{field: &t.OnlyPlacingEarnsTurn, in: "1.9-1.11", at: "v1.11.2" + file + "allocateResourcesForTasks",
			says: "A ready job gets no further turn after one that ends on a pod without a node."},
		{field: &t.EveryTurnEarnsAnother, in: "1.12-1.13", at: "v1.13.3" + file + "allocateResources",
			says: "The pods that a failed turn did not reach get a turn of their own, and are bound if they alone make a gang."},
		{field: &t.ErrorCacheWithoutRole, in: "1.9", bug: true, at: "v1.9.0 util/predicate_helper.go PredicateNodes",
			says: "A node that failed for a pod without a role stays failed for its job's other such pods, however they differ."},
		{field: &t.NeverNominates, in: "1.9.0", at: "v1.9.0 cache/cache.go taskUnschedulable",
			says: "No pod gets a `nominatedNodeName`."},
		{field: &t.NominationIgnored, in: "1.9-1.11", at: "v1.11.2" + file + "allocateResourcesForTasks",
			says: "A pod's nominated node is not tried first."},
		{field: &t.NominationNeedsIdle, in: "1.12", bug: true, at: "v1.12.4" + file + "allocateResourcesForTasks",
			says: "A pod's nominated node is tried first only once the victims have gone."},
		{field: &t.MisfitEndsBackfill, in: "1.9-1.11", bug: true, at: "v1.11.2 actions/backfill/backfill.go Execute",
			says: "`backfill` stops at the first pod that fits nowhere, which blocks every pod behind it that requests nothing."},

		{field: &t.PhaseCountsPlaced, in: "1.9-1.12", at: "v1.12.4 framework/session.go jobStatus",
			says: "A PodGroup is `Running` at the end of the session that places it, not one session later."},
		{field: &t.PhaseIgnoresFailed, in: "1.9-1.10", bug: true, at: "v1.10.2 framework/session.go jobStatus",
			says: "A PodGroup whose pods have failed goes back to `Pending`, not on to `Completed`."},
		{field: &t.PodlessConditions, in: "1.9-1.11", at: "v1.11.2 plugins/gang/gang.go OnSessionClose",
			says: "A PodGroup without pods gets a condition too."},
	}
}
