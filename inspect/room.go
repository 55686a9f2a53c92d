package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// A nodeCase is one pod that no node takes.
type nodeCase struct {
	*diagnosis
	*survey
	blocked *scheduler.BlockedPod
	pod     *BlockedPod
	// base holds what all the pod's causes have in common.
	base Cause
}

// checkNodesAlone tests the node rules for pods that no session considers.
func (d *diagnosis) checkNodesAlone() {
	var seen []*cluster.PodSpec
	for _, pod := range d.waiting {
		if slices.Contains(seen, pod.Spec) || len(seen) == maxShapes {
			continue
		}
		seen = append(seen, pod.Spec)
		if blocked := *d.probeAlone(pod); blocked.Fitting == 0 {
			blocked.Pods = lists.Filter(d.waiting, func(other *cluster.Pod) bool { return other.Spec == pod.Spec })
			d.checkNodes(&blocked)
		}
	}
}

// checkNodes finds why no node takes a pod.
func (d *diagnosis) checkNodes(blocked *scheduler.BlockedPod) {
	n := nodeCase{diagnosis: d, blocked: blocked, pod: d.podOf(blocked)}
	n.base = Cause{Stage: StageNodes, Pod: n.pod, Event: cite(d.recorded.failedFilter(), d.recorded.rejection(trace.PointPrePredicate))}
	n.base.Next = n.base.Event == NoEvent && d.w.Group != "" && !d.has(OtherScheduler)
	for _, verdict := range blocked.Unfit {
		n.addUnfit(verdict)
	}
	if blocked.Survey == nil || len(blocked.Unfit) > 0 && blocked.Fitting > 0 {
		return
	}
	if d.in.isUnread(cluster.KindNode) {
		return
	}
	n.survey = d.shared.survey(blocked.Survey)
	n.base.Nodes = n.NodeTally
	if n.checkOrder() {
		return
	}
	if !n.checkSize() {
		n.checkRules()
		n.checkRoom()
	}
	n.checkSelector()
}

// checkSize reports whether no selected node would hold the pod even if empty.
func (n nodeCase) checkSize() bool {
	if n.large.nodes > 0 {
		return false
	}
	set := &n.selected
	if set.nodes == 0 {
		set = &n.all
	}
	rooms, c := n.roomOf(set), n.base
	absent := slices.IndexFunc(rooms, func(r Room) bool { return n.in.outline().total.Of(r.Resource) == 0 })
	if absent < 0 && n.selected.nodes > 0 {
		absent = slices.IndexFunc(rooms, func(r Room) bool { return r.Largest == 0 })
	}
	switch {
	case n.Total == 0:
		n.describeNotOffered(&c, corev1.ResourceCPU, "")
	case absent >= 0:
		resource, wanted := n.unpool(rooms[absent].Resource, rooms[absent].Wanted, n.pod.Pods[0].Requests())
		n.describeNotOffered(&c, resource, fmt.Sprintf("pod %s needs %s", n.pod.Name, wanted))
	case set.slots == 0:
		n.describeTooLarge(&c, set)
	default:
		return true
	}
	n.add(c)
	return true
}

// unpool words an amount, naming the first of the requests that it stands for
// if the scheduler has pooled them.
func (d *diagnosis) unpool(resource corev1.ResourceName, wanted float64, requests corev1.ResourceList) (corev1.ResourceName, string) {
	pooled := d.probed.scheduler.Pooled(requests)
	if resource != scheduler.Unoffered || len(pooled) == 0 {
		return resource, quantity(resource, wanted)
	}
	return pooled[0].Name, someOf(lists.Map(lists.First(pooled, maxNames), cluster.Amount.String), len(pooled))
}

func (d *diagnosis) describeNotOffered(c *Cause, resource corev1.ResourceName, need string) {
	c.Code, c.rank, c.Outlook = ResourceNotOffered, rankPermanent, Outlook{NoHelp, Helps}
	c.Rule, c.Subject, c.Next = trace.CodeInsufficient, string(resource), false
	total := d.in.outline().total
	switch {
	case d.in.cluster.Nodes().Len() == 0:
		c.Headline = "the cluster has no nodes"
	case len(total) == 0 || total.Of(corev1.ResourcePods) == 0 && total.Of(corev1.ResourceCPU) == 0:
		c.Headline = "the scheduler sees no node that offers anything"
		c.Facts = []string{"check its --node-selector, and the nodes' status.allocatable"}
	case total.Of(resource) > 0:
		c.Headline = fmt.Sprintf("none of the nodes that it selects offers %s", resource)
		c.Facts = []string{need + ", and selects " + selectorText(c.Pod.Pods[0])}
	default:
		offered := lists.Map(lists.Filter(total, func(a cluster.Amount) bool { return a.Value > 0 }), func(a cluster.Amount) string { return string(a.Name) })
		c.Headline = fmt.Sprintf("no node offers %s", resource)
		c.Facts = []string{
			need + "; the nodes offer only " + text.List(offered, maxObjects) + text.DidYouMean(string(resource), offered),
			"if a node has the hardware, its device plugin is not advertising it",
		}
		if driver, isVolume := strings.CutPrefix(string(resource), corev1.ResourceAttachableVolumesPrefix+"csi-"); isVolume {
			describeMissingDriver(c, driver)
		}
	}
}

func (n nodeCase) describeTooLarge(c *Cause, set *nodeSet) {
	c.Code, c.rank, c.Outlook, c.Rule = PodTooLarge, rankPermanent, Outlook{NoHelp, NoHelp}, trace.CodeInsufficient
	rooms := n.roomOf(set)
	largest := "the largest node"
	if set.nodes < n.Total {
		largest += " that it selects"
	}
	if at := slices.IndexFunc(rooms, func(r Room) bool { return r.Largest+tolerance < r.Wanted }); at >= 0 {
		r := rooms[at]
		c.Subject = string(r.Resource)
		c.Headline = fmt.Sprintf("pod %s needs %s on one node, and %s has %s", n.pod.Name, quantity(r.Resource, r.Wanted), largest,
			text.Amount(r.Resource, r.Largest))
	} else {
		needs := lists.Map(rooms, func(r Room) cluster.Amount { return cluster.Amount{Name: r.Resource, Value: r.Wanted} })
		c.Headline = fmt.Sprintf("pod %s needs %s together, and no one node has all that", n.pod.Name, quantities(needs))
	}
	c.Facts = []string{"it would not fit even on an empty node; it takes a larger node or a smaller pod"}
	c.Objects = lists.Map(lists.First(set.roomiest.names(), maxNames), nodeRef)
}

// checkOrder reports whether the gang would fit in another order.
func (n nodeCase) checkOrder() bool {
	if n.finding == nil || len(n.finding.Reordered) == 0 {
		return false
	}
	c := n.base
	c.Code, c.rank, c.Outlook = PlacementOrder, rankOrder, Outlook{MayHelp, Helps}
	c.Headline = "its pods fit the nodes, but not in the order that they are tried"
	placements := func(all []scheduler.Placement) string {
		return someOf(lists.Map(lists.First(all, maxNames), func(p scheduler.Placement) string { return p.Pod.Name + " on " + p.Node }), len(all))
	}
	before := lists.First(n.finding.Placed, n.blocked.After)
	c.Facts = []string{
		fmt.Sprintf("the scheduler puts %s, after which no node takes %s (%s), and it never goes back on a choice",
			placements(before), n.pod.Name, quantities(n.requestOf())),
		"this would fit: " + placements(n.finding.Reordered),
	}
	for _, rule := range lists.Filter(n.rules, func(r *ruleTally) bool { return r.Code == trace.CodeRemembered }) {
		c.Rule, c.Facts[0] = rule.Code, n.ruleCause(rule, rule.nodes).Headline
	}
	for _, p := range lists.First(before, maxNames) {
		c.Objects = append(c.Objects, nodeRef(p.Node), n.in.Ref(cluster.KeyOf(p.Pod)))
	}
	n.add(c)
	return true
}

func (n nodeCase) requestOf() cluster.Resources {
	return lists.Filter(n.pod.Request, func(a cluster.Amount) bool { return a.Name != corev1.ResourcePods && a.Value > 0 })
}

// checkRoom finds the lack of room on the nodes that the pod may use.
func (n nodeCase) checkRoom() {
	set, where := &n.open, "that it may use"
	if set.nodes == 0 {
		if slices.ContainsFunc(n.rules, func(r *ruleTally) bool { return r.roomy > 0 }) {
			return
		}
		set, where = &n.large, "that it selects"
	}
	nodes := agree(set.nodes, "the one node ", fmt.Sprintf("the %d nodes ", set.nodes)) + where
	if set.nodes == n.Total {
		nodes = agree(set.nodes, "the only node", fmt.Sprintf("the %d nodes", set.nodes))
	}
	c := n.base
	c.Code, c.rank, c.Outlook, c.Rule = InsufficientResources, rankRoom, Outlook{n.roomComesFree(set), Helps}, trace.CodeInsufficient
	rooms := n.roomOf(set)
	scarce := slices.IndexFunc(rooms, func(r Room) bool { return r.Free+tolerance < r.Wanted*float64(n.pod.Needed) })
	switch {
	case len(rooms) == 0:
		c.Headline = fmt.Sprintf("%s %s no room for pod %s", nodes, agree(set.nodes, "has", "have"), n.pod.Name)
	case scarce >= 0:
		n.describeShortage(&c, set, rooms[scarce], nodes)
	default:
		n.describeFragmentation(&c, set, rooms, nodes)
	}
	if placed := len(n.placedBefore()); placed > 0 {
		c.Headline = fmt.Sprintf("with %d of its pods placed, %s", placed, strings.Replace(c.Headline, " of its pods need", " more need", 1))
	}
	c.Objects = lists.Map(set.roomiest.names(), nodeRef)
	if c.Waiting == NoHelp {
		c.Facts = append(c.Facts, fmt.Sprintf("even if empty, %s would hold only %s like it", nodes, text.Count(set.slots, "pod")))
	} else if len(rooms) > 0 {
		n.addOccupants(&c, set.roomiest[0])
	}
	c.Facts = append(c.Facts, n.gangFact())
	n.add(c)
}

// roomComesFree says whether the nodes, once other jobs have left, would hold
// all the gang's pods that are like this one.
func (n nodeCase) roomComesFree(set *nodeSet) Prospect {
	spec := n.pod.Pods[0].Spec
	alike := n.pod.Needed + len(lists.Filter(n.w.Pods, func(p *cluster.Pod) bool { return isPlaced(p) && p.Spec == spec }))
	alike += len(lists.Filter(n.placedBefore(), func(p scheduler.Placement) bool { return p.Pod.Spec == spec }))
	if alike > max(set.slots, n.reachable.slots) {
		return NoHelp
	}
	return Helps
}

func (n nodeCase) placedBefore() []scheduler.Placement {
	if n.finding == nil || n.has(OtherScheduler) {
		return nil
	}
	return lists.First(n.finding.Placed, n.blocked.After)
}

func (n nodeCase) describeShortage(c *Cause, set *nodeSet, r Room, nodes string) {
	c.Subject = string(r.Resource)
	need := fmt.Sprintf("pod %s needs %s", n.pod.Name, quantity(r.Resource, r.Wanted))
	if n.pod.Needed > 1 {
		need = fmt.Sprintf("%d of its pods need %s each", n.pod.Needed, quantity(r.Resource, r.Wanted))
	}
	free := "none"
	if r.Free > 0 {
		free = "only " + text.Amount(r.Resource, r.Free)
	}
	c.Headline = fmt.Sprintf("%s, and %s %s %s free", need, nodes, agree(set.nodes, "has", "have"), free)
	if r.Resource == corev1.ResourcePods {
		c.Headline = fmt.Sprintf("%s %s too many pods to take %s", nodes, agree(set.nodes, "runs", "run"), podsPhrase(n.pod.Pods))
	}
}

func (n nodeCase) describeFragmentation(c *Cause, set *nodeSet, rooms []Room, nodes string) {
	c.Code, c.Subject = Fragmentation, string(rooms[0].Resource)
	r := rooms[0]
	if r.MostFree+tolerance >= r.Wanted {
		needs := lists.Map(rooms, func(r Room) cluster.Amount { return cluster.Amount{Name: r.Resource, Value: r.Wanted} })
		c.Headline = fmt.Sprintf("pod %s needs %s on one node, and each node lacks one or another", n.pod.Name, quantities(needs))
		free := lists.Map(rooms, func(r Room) cluster.Amount { return cluster.Amount{Name: r.Resource, Value: r.Free} })
		c.Facts = []string{fmt.Sprintf("together, %s have %s free", nodes, quantities(free))}
		return
	}
	c.Headline = fmt.Sprintf("pod %s needs %s on one node, and the %s that are free are spread over %s",
		n.pod.Name, quantity(r.Resource, r.Wanted), text.Amount(r.Resource, r.Free), nodes)
	at := slices.Index(n.Survey.Resources, r.Resource)
	parts := lists.Map(set.roomiest, func(m miss) string { return text.Amount(r.Resource, max(m.Free[at], 0)) + " on " + m.Node.Name })
	if more := set.nodes - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("at most %s on each of %d more", text.Amount(r.Resource, r.MostFree), more))
	}
	c.Facts = []string{"free: " + strings.Join(parts, ", ")}
}

// gangFact says how far the gang got.
func (n nodeCase) gangFact() string {
	if len(n.placedBefore()) == 0 {
		return ""
	}
	gang := n.finding.Gang
	have := int(gang.Ready) + len(n.finding.Placed)
	if have >= int(gang.Minimum) {
		return ""
	}
	fate := "so none is bound"
	if len(n.outcome.held) > 0 {
		fate = "so they hold their room unbound"
	}
	return fmt.Sprintf("only %d of the %d pods that the gang needs %s a node, %s", have, gang.Minimum, agree(have, "finds", "find"), fate)
}

// addOccupants names the pods that would have to leave the nearest node.
func (n nodeCase) addOccupants(c *Cause, nearest miss) {
	lacks := n.nearMiss(nearest).Lacks
	if len(lacks) == 0 {
		return
	}
	fact := fmt.Sprintf("nearest is %s, %s short", nearest.Node.Name, quantities(lacks))
	if leaving := n.mustLeave(nearest.Node.Name, lacks); len(leaving) > 0 {
		names := lists.Map(lists.First(leaving, maxNames), func(p *cluster.Pod) string { return cluster.NameOf(p) })
		fact += "; " + someOf(names, len(leaving)) + " would have to leave"
		c.Objects = append(c.Objects, n.in.podRefs(leaving)...)
	}
	c.Facts = append(c.Facts, fact)
}

// mustLeave returns few pods of other jobs that together hold what a node
// lacks, or nothing if all of them would not do.
func (n nodeCase) mustLeave(node string, lacks cluster.Resources) []*cluster.Pod {
	type occupant struct {
		pod     *cluster.Pod
		request cluster.Resources
	}
	var occupants []occupant
	for _, pod := range n.occupants(node) {
		if pod.DeletionTimestamp == nil && !n.isOwn(pod) {
			occupants = append(occupants, occupant{pod, n.probed.scheduler.Request(pod)})
		}
	}
	lacks = slices.Clone(lacks)
	relief := func(o occupant) (total float64) {
		for _, lack := range lacks {
			if lack.Value > tolerance {
				total += min(o.request.Of(lack.Name)/lack.Value, 1)
			}
		}
		return total
	}
	var leaving []*cluster.Pod
	for slices.ContainsFunc(lacks, func(a cluster.Amount) bool { return a.Value > tolerance }) {
		slices.SortStableFunc(occupants, func(a, b occupant) int { return cmp.Compare(relief(b), relief(a)) })
		if len(occupants) == 0 || relief(occupants[0]) == 0 {
			return nil
		}
		for i := range lacks {
			lacks[i].Value -= occupants[0].request.Of(lacks[i].Name)
		}
		leaving, occupants = append(leaving, occupants[0].pod), occupants[1:]
	}
	return leaving
}

// occupants returns the pods on a node, with those that the session bound there.
func (d *diagnosis) occupants(node string) []*cluster.Pod {
	return slices.Concat(d.probed.scheduler.NodePods(node), d.probed.arrivals()[node])
}

func (in *Inspector) boundByNode() map[string][]*cluster.Pod {
	arrivals := map[string][]*cluster.Pod{}
	for decision := range in.session.Decisions() {
		if pod := in.cluster.Pods().Named(decision.Pod); pod != nil && decision.Kind == trace.KindAllocate {
			arrivals[decision.Node] = append(arrivals[decision.Node], pod)
		}
	}
	return arrivals
}

func (d *diagnosis) isOwn(pod *cluster.Pod) bool {
	return pod.Group() != "" && pod.Job() == d.w.Group
}
