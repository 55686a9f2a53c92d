package profile

import (
	"cmp"

	"github.com/vcdebug/vcdebug/cluster"
)

// Controllers is how releases differ outside the scheduler: in their controllers and webhooks.
type Controllers struct {
	MinResourcesByPriority bool
	GroupMinimumUnknown    bool
	GroupsUnchecked        bool
	StatefulSetGroupKept   bool
	QueueAmountsUnchecked  bool
	QueueAmountsNest       bool
	QueueTreeUnchecked     bool
}

func (c *Controllers) rows() []row {
	const (
		groups = " /pkg/controllers/podgroup/pg_controller_handler.go "
		queues = " /pkg/webhooks/admission/queues/validate/validate_queue.go "
	)
	return []row{
		{field: &c.MinResourcesByPriority, in: "1.9", at: "v1.9.0 /pkg/controllers/job/job_controller_actions.go calcPGMinResources",
			says: "A Job's `minResources` is that of its first `minAvailable` pods by priority, whatever its tasks' minimums."},
		{field: &c.GroupMinimumUnknown, in: "1.9-1.11", at: "v1.11.2" + groups + "createNormalPodPGIfNotExist",
			says: "There is no `scheduling.volcano.sh/group-min-member`: an automatic PodGroup is a gang of one."},
		{field: &c.GroupsUnchecked, in: "1.9-1.11", at: "v1.11.2 /cmd/webhook-manager/main.go podgroups/mutate",
			says: "A PodGroup can be made in a queue that is not Open. An answer that rests on its refusal is in doubt."},
		{field: &c.StatefulSetGroupKept, in: "1.9-1.12.1", at: "v1.12.1" + groups + "createNormalPodPGIfNotExist",
			says: "A StatefulSet's PodGroup does not follow changes to it. A fix that edits one is not verified."},
		{field: &c.QueueAmountsUnchecked, in: "1.9-1.12", at: "v1.12.4" + queues + "validateQueue",
			says: "A queue's guarantee, deserved and capability are not held against one another."},
		{field: &c.QueueAmountsNest, in: "1.13-1.14.1", at: "v1.13.3" + queues + "validateResourceOfQueue",
			says: "Of a queue's guarantee, deserved and capability, each that is set must cover those before it. What it does not name counts as 0."},
		{field: &c.QueueTreeUnchecked, in: "1.9-1.13", at: "v1.13.3" + queues + "validateHierarchicalQueue",
			says: "A queue's amounts are not held against its parent's or its children's."},
	}
}

// ControllersOf returns those of a setup's release, or of v1.15.1 for a behaviour that [Of] refuses.
func ControllersOf(setup cluster.Setup) Controllers {
	release, err := ReleaseOf(cmp.Or(setup.Behavior, cluster.Volcano115))
	if err != nil {
		return Controllers{}
	}
	return profiles()[release]().Controllers
}
