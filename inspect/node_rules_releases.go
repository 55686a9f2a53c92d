package inspect

import (
	"github.com/vcdebug/vcdebug/cluster"
)

// The rules that only some releases of Volcano have.

func theChosenNode(_ nodeCase, c *Cause) { c.Objects = append(c.Objects, nodeRef(c.Subject)) }

func sayVolumeElsewhere(r refusal) {
	r.say("pod %s is given node %s, where its volumes cannot be used, although another node would do", r.Pod.Name, r.Subject)
	r.say("this release of Volcano tests volumes only on the node that it has chosen, and tries no second one")
	r.say("a node selector for the nodes of its volumes avoids that")
}

func sayScoresTooLow(r refusal) {
	r.say("every node that fits pod %s scores -1 or less, and this release of Volcano then chooses none", r.Pod.Name)
	r.sayNamed("nodegroup gives -1 to a group that the queue would rather avoid; any other score, such as nodeorder's, lifts that")
}

func sayGroupLimit(r refusal) {
	written := r.in.cluster.Queues().Get("", r.answer.Queue).Annotations[cluster.NodeGroupLimitsAnnotation]
	if _, readable := cluster.NodeGroupLimits(written); !readable {
		r.say("queue %q has limits for node groups that cannot be read, so it may use no node", r.answer.Queue)
	} else {
		r.but("the queue would pass its limit of %s in %s node group", r.subject(), r.agree("its", "their"))
	}
	r.sayNamed("the limits are in its annotation %s", cluster.NodeGroupLimitsAnnotation)
}

func sayKeptForDevices(r refusal) {
	r.but("the pod would take cpu or memory that is kept for the idle %s there (predicate.ProportionalEnable)", r.subject())
}
