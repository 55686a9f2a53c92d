package profile

// Victims is how releases differ in the choice of victims, and in reclaim.
type Victims struct {
	PreemptionPolicyIgnored bool
	FirstOfferIsFinal       bool
	VictimsByWholeJobs      bool
	VictimsIgnoreQueues     bool
	SmallQueuesSpared       bool

	ReclaimsPodByPod     bool
	ReclaimsForAnyJob    bool
	ReclaimAsksQueue     bool
	ReclaimEvictsOneMore bool
}

func (v *Victims) rows() []row {
	const framework, reclaim = " framework/session_plugins.go ", " actions/reclaim/reclaim.go "
	return []row{
		{field: &v.PreemptionPolicyIgnored, in: "1.9-1.10", bug: true, at: "v1.10.2" + reclaim + "Execute",
			says: "`preemptionPolicy: Never` is ignored."},
		{field: &v.FirstOfferIsFinal, in: "1.9-1.10", bug: true, at: "v1.10.2" + framework + "Reclaimable",
			says: "Once a plugin has offered victims, others can only narrow the offer: no later tier starts afresh."},
		{field: &v.VictimsByWholeJobs, in: "1.9-1.14", at: "v1.14.4" + framework + "BuildVictimsPriorityQueue",
			says: "Of two jobs that no plugin tells apart, all the pods of the younger are evicted first."},
		{field: &v.VictimsIgnoreQueues, in: "1.9", at: "v1.9.0" + framework + "BuildVictimsPriorityQueue",
			says: "Victims are ordered by their jobs, whatever their queues."},
		{field: &v.SmallQueuesSpared, in: "1.9-1.11.0", bug: true, at: "v1.11.0 plugins/proportion/proportion.go AddReclaimableFn",
			says: "Nothing is reclaimed from a queue that holds less of any resource than the waiting pod requests."},

		{field: &v.ReclaimsPodByPod, in: "1.9-1.13", bug: true, at: "v1.13.3" + reclaim + "Execute",
			says: "`reclaim` evicts for one pod at a time, even if its gang can never start. The victims alone must make the room, " +
				"and a job that may reclaim no more ends its whole queue's turn."},
		{field: &v.ReclaimsForAnyJob, in: "1.9-1.10", at: "v1.10.2" + reclaim + "Execute",
			says: "`reclaim` also serves jobs that have their minimum."},
		{field: &v.ReclaimAsksQueue, in: "1.9-1.10", at: "v1.10.2" + reclaim + "Execute",
			says: "`reclaim` first asks whether the queue could take the pod on."},
		{field: &v.ReclaimEvictsOneMore, in: "1.14", bug: true, at: "v1.14.4" + reclaim + "reclaimForTask",
			says: "`reclaim` evicts at least one pod, even where the room is free already."},
	}
}
