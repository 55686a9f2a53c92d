package profile

// Preempt is how releases differ in preempt.
type Preempt struct {
	PreemptsUntilRulesPass, PreemptsOnceAJob         bool
	KeepsVainEvictions, PreemptsQueuesByChance       bool
	SparesFirstVictimsFirst, PreemptIgnoresNominated bool
	PreemptsOwnProtectedPods, RetestsRuledOutNodes   bool
}

func (p *Preempt) rows() []row {
	const file = " actions/preempt/preempt.go "
	return []row{
		{field: &p.PreemptsUntilRulesPass, in: "1.16", at: "main" + file + "preemptorFitsOnNode",
			says: "`preempt` evicts until the node rules pass too, so also for a host port. Affinity and spreading are not counted anew meanwhile."},
		{field: &p.PreemptsOnceAJob, in: "1.16", at: "main" + file + "Execute",
			says: "A job gets one turn at preempting other jobs."},
		{field: &p.KeepsVainEvictions, in: "1.9-1.14", bug: true, at: "v1.14.4" + file + "normalPreempt",
			says: "`preempt` keeps its evictions on a node that the pod does not get, because the queue's limit still refuses it."},
		{field: &p.PreemptsQueuesByChance, in: "1.9-1.12.3, 1.13.0-1.13.2, 1.14.0-1.14.1", bug: true, at: "v1.14.1" + file + "Execute",
			says: "`preempt` visits queues in random order, and the jobs of all but the first lose their first waiting pod."},
		{field: &p.SparesFirstVictimsFirst, in: "1.13-1.14.2", bug: true, at: "v1.14.2" + file + "SelectVictimsOnNode",
			says: "The topology-aware `preempt` spares the least important victims first."},
		{field: &p.PreemptIgnoresNominated, in: "1.9-1.12", at: "v1.12.4" + file + "taskEligibleToPreempt",
			says: "A pod preempts whether or not it has a nominated node."},
		{field: &p.PreemptsOwnProtectedPods, in: "1.9", bug: true, at: "v1.9.0" + file + "Execute",
			says: "Within a job, `preempt` ignores `volcano.sh/preemptable`."},
		{field: &p.RetestsRuledOutNodes, in: "1.9", at: "v1.9.0" + file + "preempt",
			says: "Victims are also sought on the nodes that failed unresolvably earlier in the session."},
	}
}
