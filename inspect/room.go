package inspect

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// A nodeCase is one pod that no node takes.
type nodeCase struct {
	*diagnosis
	*survey.Tally
	pod *BlockedPod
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
	n := nodeCase{diagnosis: d, pod: d.podOf(blocked)}
	for _, verdict := range blocked.Unfit {
		n.checkUnfit(verdict)
	}
	if blocked.Survey == nil || len(blocked.Unfit) > 0 && blocked.Fitting > 0 || d.in.IsUnread(cluster.KindNode) {
		return
	}
	n.Tally = d.shared.tallies.get(blocked.Survey, d.tally)
	switch {
	case d.finding != nil && len(d.finding.Reordered) > 0:
		n.addOrder()
		return
	case n.Large.Nodes == 0:
		n.checkSize()
	default:
		n.checkRules()
		n.checkRoom()
	}
	n.checkSelector()
}

// about fills in what all the pod's causes have in common.
func (n nodeCase) about(c Cause) Cause {
	c.Pod, c.Nodes, c.Event = n.pod, n.Tally, cite(n.recorded.FailedFilter(), n.recorded.Rejection(trace.PointPrePredicate))
	c.Next = c.Event == NoEvent && n.w.Group != "" && !n.belongsToOthers()
	return c
}

// shortOf returns a cause that is the lack of a resource.
func shortOf(code Code, resource corev1.ResourceName) Cause {
	c := newCause(code)
	c.Rule, c.Subject = trace.CodeInsufficient, string(resource)
	return c
}

// checkSize finds why no selected node would hold the pod even if empty.
func (n nodeCase) checkSize() {
	set := &n.Matching
	if set.Nodes == 0 {
		set = &n.All
	}
	rooms := set.Lacking()
	absent, isAbsent := lists.Find(rooms, func(r survey.Room) bool { return n.in.outline().Total.Of(r.Resource) == 0 })
	if !isAbsent && n.Matching.Nodes > 0 {
		absent, isAbsent = lists.Find(rooms, func(r survey.Room) bool { return r.Allocatable == 0 })
	}
	if n.Total == 0 {
		absent, isAbsent = survey.Room{Resource: corev1.ResourceCPU}, true
	}
	switch {
	case isAbsent:
		c := n.about(n.notOffered(absent.Resource, absent.Wanted, n.pod.Pods[0].Requests()))
		c.Next = false
		n.add(c)
	case set.Slots == 0:
		exceeded, _ := lists.Find(rooms, func(r survey.Room) bool { return r.Largest+tolerance < r.Wanted })
		c := n.about(shortOf(PodTooLarge, exceeded.Resource))
		c.permanent, c.set, c.room = true, set, exceeded
		c.Objects = lists.Map(lists.First(set.Roomiest.Names(), maxNames), nodeRef)
		n.add(c)
	}
}

// checkMinimumSize finds what the PodGroup alone shows of a gang with neither pods nor a
// template: of pods that share its minResources, one at least requests the mean.
func (d *diagnosis) checkMinimumSize() {
	size := float64(d.answer.Pods.Minimum)
	// A driver's minResources also cover the pods that it will make, and so may those of a PodGroup on its own.
	if len(d.waiting) > 0 || size == 0 || mayCreateItsPods(d.w) || d.w.Owner.Kind == cluster.KindPodGroup || d.in.IsUnread(cluster.KindNode) {
		return
	}
	for _, total := range d.minResources() {
		if largest := d.shared.largest.get(total.Name, d.in.largestNode); total.Value/size > largest+tolerance {
			c := shortOf(PodTooLarge, total.Name)
			c.permanent, c.Next, c.def.words = true, true, sayMinimumTooLarge
			c.room = survey.Room{Resource: total.Name, Wanted: total.Value, Largest: largest}
			d.add(c)
			return
		}
	}
}

func (in *Inspector) largestNode(resource corev1.ResourceName) (largest float64) {
	for node := range in.cluster.Nodes().All() {
		if room, seen := in.scheduler.NodeRoom(node.Name); seen {
			largest = max(largest, room.Allocatable.Of(resource))
		}
	}
	return largest
}

// sumDaemons returns, by node, the requests of the pods that come with it.
func (in *Inspector) sumDaemons() map[string]cluster.Resources {
	sums := map[string]cluster.Resources{}
	for pod := range in.cluster.Pods().All() {
		if pod.Placed() && simulation.OnEveryNode(pod) {
			sums[pod.Node] = plus(sums[pod.Node], in.scheduler.Request(pod), 1)
		}
	}
	return sums
}

// notOffered returns the cause for an amount, out of requests, that no node has.
func (d *diagnosis) notOffered(resource corev1.ResourceName, wanted float64, requests corev1.ResourceList) Cause {
	absent := cluster.Resources{{Name: resource, Value: wanted}}
	pooled := d.probed.scheduler.Pooled(requests)
	isPooled := resource == scheduler.Unoffered && len(pooled) > 0
	if isPooled {
		absent = pooled
	}
	c := shortOf(ResourceNotOffered, absent[0].Name)
	c.permanent, c.amounts = true, absent
	if _, missing := d.missingDriver(&c); missing {
		c.Outlook = hopeless
	}
	return c
}

// missingDriver returns the driver of a volume from which Volcano derives the
// resource that no node offers.
func (d *diagnosis) missingDriver(c *Cause) (string, bool) {
	driver, isVolume := strings.CutPrefix(c.Subject, corev1.ResourceAttachableVolumesPrefix+"csi-")
	return driver, isVolume && d.in.seesNodes() && d.in.outline().Total.Of(corev1.ResourceName(c.Subject)) == 0
}

func (in *Inspector) seesNodes() bool {
	total := in.outline().Total
	return total.Of(corev1.ResourcePods) != 0 || total.Of(corev1.ResourceCPU) != 0
}

// addOrder adds the cause for a gang that would fit in another order.
func (n nodeCase) addOrder() {
	c := n.about(newCause(PlacementOrder))
	if rule, found := lists.Find(n.Rules, func(r survey.RuleCount) bool { return r.Rule == trace.CodeRemembered }); found {
		c.Rule, c.refusing, c.refused = rule.Rule, rule, rule.Nodes
	}
	for _, p := range lists.First(n.placedBefore(n.pod), maxNames) {
		c.Objects = append(c.Objects, nodeRef(p.Node), n.in.Ref(cluster.KeyOf(p.Pod)))
	}
	n.add(c)
}

// anyRoomy reports whether some selected node has room, and only a rule refuses it.
func (n nodeCase) anyRoomy() bool {
	return slices.ContainsFunc(n.Rules, func(r survey.RuleCount) bool { return r.Roomy > 0 })
}

// checkRoom finds the lack of room on the nodes that the pod may use.
func (n nodeCase) checkRoom() {
	set := &n.Open
	if set.Nodes == 0 {
		if n.anyRoomy() {
			return
		}
		set = &n.Large
	}
	code, rooms := InsufficientResources, set.Lacking()
	room, scarce := lists.Find(rooms, func(r survey.Room) bool { return r.Free+tolerance < r.Wanted*float64(n.pod.Needed) })
	if !scarce && len(rooms) > 0 {
		code, room = Fragmentation, rooms[0]
	}
	c := n.about(shortOf(code, room.Resource))
	c.set, c.room, c.Waiting = set, room, n.roomComesFree(set)
	if c.Waiting != NoHelp && len(rooms) > 0 {
		nearest, leaving := n.nearestToFree(set)
		c.amounts, c.pods, c.Objects = nearest.Lacks, leaving, []Object{nodeRef(nearest.Node)}
	}
	c.Objects = slices.Concat(c.Objects, lists.Map(set.Roomiest.Names(), nodeRef), n.in.podRefs(c.pods))
	n.add(c)
}

// nearestToFree returns the nearest node that other jobs' pods could make room on,
// and those pods. Failing that, it returns the nearest of all.
func (n nodeCase) nearestToFree(set *survey.Set) (survey.NearMiss, []*cluster.Pod) {
	for _, node := range set.Roomiest {
		miss := n.NearMiss(node)
		if leaving := n.mustLeave(miss.Node, miss.Lacks); len(leaving) > 0 {
			return miss, leaving
		}
	}
	return n.NearMiss(set.Roomiest[0]), nil
}

// roomComesFree says whether the nodes, once other jobs have left, would hold
// all the gang's pods that are like this one.
func (n nodeCase) roomComesFree(set *survey.Set) Prospect {
	spec := n.pod.Pods[0].Spec
	wanted := n.pod.Needed + len(lists.Filter(n.placedBefore(n.pod), func(p scheduler.Placement) bool { return p.Pod.Spec == spec }))
	placedWhereOnly := func(sort func(trace.Code) bool) int {
		return len(lists.Filter(n.w.Pods, func(p *cluster.Pod) bool {
			return p.Placed() && p.Spec == spec && refusesOnlyFor(n.Survey, p.Node, sort)
		}))
	}
	reachable := placedWhereOnly(func(code trace.Code) bool { return !rules[code].lasting })
	// The open nodes are summed apart, since another may hold more of its pods than it has room for.
	open := placedWhereOnly(survey.IsShortage)
	if wanted+reachable > max(set.Slots, n.Reachable.Slots) && wanted+open > n.Open.Slots {
		return NoHelp
	}
	return Helps
}

// refusesOnlyFor reports whether a node was surveyed, and all its reasons are of a sort.
func refusesOnlyFor(s *scheduler.Survey, node string, sort func(trace.Code) bool) bool {
	surveyed, found := s.Named(node)
	return found && !slices.ContainsFunc(surveyed.Reasons, func(r trace.Reason) bool { return !sort(r.Code) })
}

// placedBefore returns the job's pods that found a node before this one was refused.
func (d *diagnosis) placedBefore(pod *BlockedPod) []scheduler.Placement {
	if d.finding == nil || d.belongsToOthers() {
		return nil
	}
	return lists.First(d.finding.Placed, pod.After)
}

// mustLeave returns few pods of other jobs that together hold what a node
// lacks, or nothing if all of them would not do.
func (n nodeCase) mustLeave(node string, lacks cluster.Resources) []*cluster.Pod {
	type occupant struct {
		pod     *cluster.Pod
		request cluster.Resources
	}
	pods := slices.Concat(n.probed.scheduler.NodePods(node), n.probed.outline().Arrivals[node])
	occupants := make([]occupant, 0, len(pods))
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && !n.isOwn(pod) && !simulation.OnEveryNode(pod) {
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

func (d *diagnosis) isOwn(pod *cluster.Pod) bool {
	return pod.Group() != "" && pod.Job() == d.w.Group
}
