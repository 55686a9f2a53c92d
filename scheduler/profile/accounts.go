package profile

// Accounts is how releases differ in when they count a job as admitted or as running.
type Accounts struct {
	ReservesOnAdmission, TerminatingPodsRun bool
}

func (a *Accounts) rows() []row {
	return []row{
		{field: &a.ReservesOnAdmission, in: "1.16", at: "main plugins/proportion/proportion.go AddJobEnqueuedFn",
			says: "`proportion`, `capacity` and `resourcequota` count a job's `minResources` once it is admitted, and not when they vote."},
		{field: &a.TerminatingPodsRun, in: "1.16", at: "main plugins/gang/gang.go shouldSkipUnschedulableForReleasing",
			says: "Terminating pods on a node count toward the phase `Running`, and a gang that is short only by them is not marked `Unschedulable`."},
	}
}
