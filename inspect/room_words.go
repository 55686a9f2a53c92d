package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
)

func sayNotOffered(d *diagnosis, c *Cause, w *wording) {
	total := d.in.outline().Total
	wanted := someOf(lists.Map(c.amounts, quantityOf), len(c.amounts))
	need := "its PodGroup asks for " + wanted
	if c.Pod != nil {
		need = fmt.Sprintf("pod %s needs %s", c.Pod.Name, wanted)
	}
	switch driver, missing := d.missingDriver(c); {
	case d.in.cluster.Nodes().Len() == 0:
		w.say("the cluster has no nodes")
	case !d.in.seesNodes():
		w.say("the scheduler sees no node that offers anything")
		w.say("check its --node-selector, and the nodes' status.allocatable")
	case missing:
		w.say("Volcano takes its volume's provisioner, %s, for a CSI driver, and no node has that driver", driver)
		w.say("it counts the volume as a request for %s, which only a node's CSINode can offer", c.Subject)
		w.say("if that is a CSI driver, check its pods on the nodes; if not, start the scheduler with --ignored-provisioners=%s", driver)
	case total.Of(c.amounts[0].Name) > 0:
		w.say("none of the nodes that it selects offers %s", c.Subject)
		w.say("%s, and selects %s", need, selectorText(c.Pod.Pods[0]))
	default:
		some := lists.Filter(total, func(a cluster.Amount) bool { return a.Value > 0 })
		offered := lists.Map(some, func(a cluster.Amount) string { return string(a.Name) })
		w.say("no node offers %s", c.Subject)
		w.say("%s; the nodes offer only %s%s", need, text.List(offered, maxObjects), text.DidYouMean(c.Subject, offered))
		w.say("if a node has the hardware, its device plugin is not advertising it")
	}
}

func sayTooLarge(_ *diagnosis, c *Cause, w *wording) {
	largest := "the largest node"
	if c.set.Nodes < c.Nodes.Total {
		largest += " that it selects"
	}
	if r := c.room; r.Resource != "" {
		has := text.Amount(r.Resource, r.Largest)
		if r.Daemons > 0 {
			has += " beside its DaemonSets, which take " + text.Amount(r.Resource, r.Daemons)
		}
		w.say("pod %s needs %s on one node, and %s has %s", c.Pod.Name, text.Quantity(r.Resource, r.Wanted), largest, has)
	} else {
		w.say("pod %s needs %s together, and no one node has all that", c.Pod.Name, lackingOf(c.set, wantedIn))
	}
	w.say("it would not fit even on an empty node; it takes a larger node or a smaller pod")
}

func sayMinimumTooLarge(d *diagnosis, c *Cause, w *wording) {
	r := c.room
	w.say("its PodGroup asks for %s for %s, and the largest node has %s",
		text.Quantity(r.Resource, r.Wanted), text.Count(d.answer.Pods.Minimum, "pod"), text.Amount(r.Resource, r.Largest))
	w.say("it has no pods yet, but one would not fit even on an empty node; it takes a larger node or more, smaller pods")
}

func wantedIn(r survey.Room) float64 { return r.Wanted }

// lackingOf writes an amount of each resource that the nodes lack.
func lackingOf(set *survey.Set, amount func(survey.Room) float64) string {
	return text.List(lists.Map(set.Lacking(), func(r survey.Room) string { return text.Quantity(r.Resource, amount(r)) }), 0)
}

func sayOrder(d *diagnosis, c *Cause, w *wording) {
	placements := func(all []scheduler.Placement) string {
		return text.List(lists.Map(all, func(p scheduler.Placement) string { return p.Pod.Name + " on " + p.Node }), maxNames)
	}
	w.say("its pods fit the nodes, but not in the order that they are tried")
	if c.Rule != "" {
		rules[c.Rule].words(refusal{d, c, w})
	} else {
		request := lists.Filter(c.Pod.Request, func(a cluster.Amount) bool { return a.Name != corev1.ResourcePods && a.Value > 0 })
		w.say("the scheduler puts %s, after which no node takes %s (%s), and it never goes back on a choice",
			placements(d.placedBefore(c.Pod)), c.Pod.Name, quantities(request))
	}
	w.say("this would fit: %s", placements(d.finding.Reordered))
}

// nodesPhrase names the nodes on which room was judged.
func nodesPhrase(c *Cause) string {
	switch many := fmt.Sprintf("the %d nodes", c.set.Nodes); {
	case c.set.Nodes == c.Nodes.Total:
		return text.Agree(c.set.Nodes, "the only node", many)
	case c.set == &c.Nodes.Open:
		return text.Agree(c.set.Nodes, "the one node", many) + " that it may use"
	default:
		return text.Agree(c.set.Nodes, "the one node", many) + " that it selects"
	}
}

// afterPlaced opens the headline for a pod that others of its gang came before.
func (d *diagnosis) afterPlaced(c *Cause) string {
	if placed := len(d.placedBefore(c.Pod)); placed > 0 {
		return fmt.Sprintf("with %d of its pods placed, ", placed)
	}
	return ""
}

func sayShortage(d *diagnosis, c *Cause, w *wording) {
	r, after, nodes, have := c.room, d.afterPlaced(c), nodesPhrase(c), text.Agree(c.set.Nodes, "has", "have")
	wanted, free := text.Quantity(r.Resource, r.Wanted), "none"
	if r.Free > 0 {
		free = "only " + text.Amount(r.Resource, r.Free)
	}
	switch {
	case r.Resource == "":
		w.say("%s%s %s no room for pod %s", after, nodes, have, c.Pod.Name)
	case r.Resource == corev1.ResourcePods:
		w.say("%s%s %s too many pods to take %s", after, nodes, text.Agree(c.set.Nodes, "runs", "run"), podsPhrase(c.Pod.Pods))
	case c.Pod.Needed == 1:
		w.say("%spod %s needs %s, and %s %s %s free", after, c.Pod.Name, wanted, nodes, have, free)
	case after != "":
		w.say("%s%d more need %s each, and %s %s %s free", after, c.Pod.Needed, wanted, nodes, have, free)
	default:
		w.say("%d of its pods need %s each, and %s %s %s free", c.Pod.Needed, wanted, nodes, have, free)
	}
	sayWayOut(d, c, w)
}

func sayFragmentation(d *diagnosis, c *Cause, w *wording) {
	r, after, nodes := c.room, d.afterPlaced(c), nodesPhrase(c)
	if r.MostFree+tolerance >= r.Wanted {
		w.say("%spod %s needs %s on one node, and each node lacks one or another", after, c.Pod.Name, lackingOf(c.set, wantedIn))
		w.say("together, %s have %s free", nodes, lackingOf(c.set, func(r survey.Room) float64 { return r.Free }))
	} else {
		at := slices.Index(c.Nodes.Survey.Resources, r.Resource)
		some := lists.Filter(c.set.Roomiest, func(node survey.Candidate) bool { return node.Free[at] > tolerance })
		slices.SortStableFunc(some, func(a, b survey.Candidate) int { return cmp.Compare(b.Free[at], a.Free[at]) })
		rest, parts := r.Free, []string(nil)
		for _, node := range some {
			rest, parts = rest-node.Free[at], append(parts, text.Amount(r.Resource, node.Free[at])+" on "+node.Node.Name)
		}
		if rest > tolerance*max(1, r.Free) {
			parts = append(parts, text.Amount(r.Resource, rest)+" on "+text.Agree(c.set.Nodes-len(c.set.Roomiest), "one other node", "the other nodes together"))
		}
		w.say("%spod %s needs %s on one node, and the %s that are free are spread over %s",
			after, c.Pod.Name, text.Quantity(r.Resource, r.Wanted), text.Amount(r.Resource, r.Free), nodes)
		w.say("free: %s", strings.Join(parts, ", "))
	}
	sayWayOut(d, c, w)
}

// sayWayOut names the pods that would have to leave the nearest node, if any would do.
func sayWayOut(d *diagnosis, c *Cause, w *wording) {
	switch nearest := c.Objects[0].Name; {
	case c.Waiting == NoHelp:
		w.say("even if empty, %s would hold only %s like it", nodesPhrase(c), text.Count(c.set.Slots, "pod"))
	case len(c.pods) > 0:
		w.say("nearest is %s, %s short; %s would have to leave", nearest, quantities(c.amounts), podNames(c.pods))
	case len(c.amounts) > 0:
		w.say("nearest is %s, %s short", nearest, quantities(c.amounts))
	}
	sayGangProgress(d, c, w)
	if c.Waiting == NoHelp {
		sayUnderstated(d, w, c.room.Resource, d.in.outline().Total.Of(c.room.Resource))
	}
}

func sayGangProgress(d *diagnosis, c *Cause, w *wording) {
	if len(d.placedBefore(c.Pod)) == 0 {
		return
	}
	fate := "so none is bound"
	if len(d.outcome.Held) > 0 {
		fate = "so they hold their room unbound"
	}
	gang := d.finding.Gang
	if have := int(gang.Ready) + len(d.finding.Placed); have < int(gang.Minimum) {
		w.say("only %d of the %d pods that the gang needs %s a node, %s", have, gang.Minimum, text.Agree(have, "finds", "find"), fate)
	}
}
