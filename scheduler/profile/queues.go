package profile

// Queues is how releases differ in admitting jobs, and in queues' limits.
type Queues struct {
	QueueStateIgnored    bool
	QueuePriorityUnknown bool
	LimitsTestEverything bool
	ReservesWhatIsHeld   bool
	DevicesBarelyReserve bool
	ElasticAllOrNothing  bool
	GuaranteesMustFit    bool
	RemainderMustFit     bool
}

func (q *Queues) rows() []row {
	return []row{
		{field: &q.QueueStateIgnored, in: "1.9-1.11", bug: true, at: "v1.11.2 plugins/proportion/proportion.go AddJobEnqueueableFn",
			says: "Jobs in a queue that is not Open are admitted and placed, and may reclaim."},
		{field: &q.QueuePriorityUnknown, in: "1.9", at: "v1.9.0 plugins/proportion/proportion.go AddQueueOrderFn",
			says: "Queues have no priority."},
		{field: &q.LimitsTestEverything, in: "1.9", bug: true, at: "v1.9.0 plugins/overcommit/overcommit.go AddJobEnqueueableFn",
			says: "Admission tests every resource, requested or not, so a backlog of GPU jobs keeps CPU jobs out. Limits count the number of pods too."},
		{field: &q.ReservesWhatIsHeld, in: "1.9-1.14", bug: true, at: "v1.14.4 plugins/proportion/proportion.go OnSessionOpen",
			says: "A queue reserves an `Inqueue` job's whole `minResources`, so what its placed pods hold counts twice."},
		{field: &q.DevicesBarelyReserve, in: "1.9-1.14.2, 1.15.0", bug: true, at: "v1.15.0 plugins/util/util.go GetInqueueResource",
			says: "A GPU that an admitted job lacks is reserved as a thousandth of one, so queues admit beyond their capability."},
		{field: &q.ElasticAllOrNothing, in: "1.9.0, 1.10.0", bug: true, at: "v1.9.0 api/job_info.go GetElasticResources",
			says: "Nothing that a job holds is elastic unless it is above `minResources` in every resource."},
		{field: &q.GuaranteesMustFit, in: "1.9.0, 1.10.0", bug: true, at: "v1.9.0 plugins/proportion/proportion.go OnSessionOpen",
			says: "The scheduler panics if the queues' guarantees come to more than the cluster has."},
		{field: &q.RemainderMustFit, in: "1.9-1.11", bug: true, at: "v1.11.2 plugins/proportion/proportion.go OnSessionOpen",
			says: "`proportion` panics if guarantees make it hand out more in one round than is left."},
	}
}
