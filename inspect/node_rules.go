package inspect

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// maxRules bounds the rules that become causes for one pod.
const maxRules = 4

// checkUnfit finds the cause for a refusal of the pod before any node is tested.
func (n nodeCase) checkUnfit(verdict trace.Verdict) {
	switch {
	case verdict.Code == trace.CodeClaimMissing && n.claimMayExist(verdict.Subject):
		n.gaps = append(n.gaps, claimsUnread)
	case verdict.Code == trace.CodeVolumeMissing && n.in.IsUnread(cluster.KindVolume):
		n.gaps = append(n.gaps, volumesUnread)
	case rules[verdict.Code].ofPod:
		c := n.about(causeBy(verdict, StageNodes))
		c.permanent = true
		n.addByRule(c)
	default:
		c := n.about(unexplained(verdict, StageNodes))
		c.permanent = true
		n.add(c)
	}
}

// addByRule completes a cause from the row of its rule, and adds it.
func (n nodeCase) addByRule(c Cause) {
	rule := rules[c.Rule]
	c.def.words = sayRule
	c.Outlook = Outlook{better(c.Waiting, cmp.Or(rule.outlook.Waiting, NoHelp)), cmp.Or(rule.outlook.MoreNodes, c.MoreNodes)}
	if rule.parties != nil {
		rule.parties(n, &c)
	}
	c.Objects = append(c.Objects, lists.Map(lists.First(c.refusing.Examples, c.refused), nodeRef)...)
	n.add(c)
}

// liftings returns the rules that refuse nodes which have room or, if the other
// nodes could never hold the gang, nodes that are large enough.
func (n nodeCase) liftings(waitingWillDo bool) (refusing []lifting) {
	anyOpen, anyRoomy := n.Open.Nodes > 0, n.anyRoomy()
	for _, rule := range n.Rules {
		l := lifting{RuleCount: rule, meant: n.isMeant(rule.Reason()), repair: survey.IsRepair(rule.Reason())}
		needed := !waitingWillDo && !l.meant && rules[rule.Rule].lasting || !anyOpen && !anyRoomy
		// Other rules refuse all its nodes too, as they do those in service.
		futile := l.repair && n.Reachable.Nodes > 0 && rule.Gain == 0 && rule.Roomy == rule.Large
		if survey.IsShortage(rule.Rule) || rule.Large == 0 || rule.Roomy == 0 && !needed || futile ||
			anyRoomy && !l.meant && n.onlyOnMeantNodes(rule) {
			continue
		}
		l.gain = min(rule.Gain, n.pod.Needed)
		if l.repair && (l.gain < n.pod.Needed || !n.runsAfterRepair(rule.Reason())) {
			l.gain = 0
		}
		refusing = append(refusing, l)
	}
	slices.SortStableFunc(refusing, compareLiftings)
	return refusing
}

// checkRules adds a cause for each of the rules that explain most.
func (n nodeCase) checkRules() {
	anyOpen := n.Open.Nodes > 0
	waitingWillDo := anyOpen && n.roomComesFree(&n.Open) != NoHelp
	refusing := n.liftings(waitingWillDo)
	// A rule that refuses only full nodes is no cause, but it may pass with the pods that fill them.
	mayOpen := !anyOpen && n.anyRoomy() && n.Reachable.Nodes > 0 && slices.ContainsFunc(n.Rules, func(r survey.RuleCount) bool {
		return !survey.IsShortage(r.Rule) && !rules[r.Rule].lasting && r.Large > 0 && r.Roomy == 0
	})
	for i, l := range lists.First(refusing, maxRules) {
		c := n.refusedBy(l.RuleCount, cmp.Or(l.Alone, l.Roomy, l.Large))
		if mayOpen {
			c.Waiting = MayHelp
		}
		c.permanent = n.Reachable.Nodes == 0 && rules[l.Rule].lasting
		// The lack of room comes first unless lifting the rule is enough, or is a step that waiting cannot save.
		worthLifting := l.gain == n.pod.Needed && (!l.meant || !waitingWillDo) || l.gain > 0 && !l.meant && !waitingWillDo
		c.minor = !worthLifting && c.Code != PlacementOrder && (anyOpen || i > 0 && l.repair)
		c.leading, c.fence = i == 0 && !c.minor, l.meant && !c.permanent || i > 0 && l.Rule == trace.CodeNodeGroup && refusing[0].Rule == l.Rule
		n.addByRule(c)
	}
}

// Fence reports whether the cause only keeps the pod from nodes that were never meant for it.
func (c *Cause) Fence() bool { return c.fence }

// A lifting is what it would do to lift one rule.
type lifting struct {
	survey.RuleCount
	// gain counts the pods that the gang needs and that would then find a node. The
	// return of nodes that are out for repair counts only if it runs the job.
	gain          int
	meant, repair bool
}

// compareLiftings puts first the rule that explains most.
func compareLiftings(a, b lifting) int {
	last := func(of func(lifting) bool) int { return lists.OneIf(of(a)) - lists.OneIf(of(b)) }
	return cmp.Or(
		last(func(l lifting) bool { return l.meant && l.gain > 0 }), b.gain-a.gain,
		last(func(l lifting) bool { return l.repair && l.gain == 0 }), b.Alone-a.Alone,
		last(func(l lifting) bool { return l.repair }),
		// A cordon is the easier to lift, unless the node is broken as well.
		last(func(l lifting) bool { return l.repair && (l.Rule == trace.CodeCordoned) == (l.Alone == 0) }),
		b.Roomy-a.Roomy, b.Large-a.Large, a.Met-b.Met)
}

// onlyOnMeantNodes reports whether a rule only adds to a taint that fences off
// nodes, while the pod has others to go to.
func (n nodeCase) onlyOnMeantNodes(rule survey.RuleCount) bool {
	fence, fenced := lists.Find(rule.Nearest[0].Reasons, n.isMeant)
	return fenced && slices.ContainsFunc(n.Rules, func(r survey.RuleCount) bool { return r.Subject == fence.Subject && r.Alone > 0 })
}

// A repair is the return of the nodes that one reason marks, in the cluster of an inspector.
type repair struct {
	in     *Inspector
	reason trace.Reason
}

// runsAfterRepair reports whether a session gives the job more pods once the nodes
// are back. Other jobs may take them first.
func (n nodeCase) runsAfterRepair(reason trace.Reason) bool {
	if n.finding == nil || n.belongsToOthers() {
		return true // No session considers it, so the room is all that can be judged.
	}
	bound := n.shared.repaired.get(repair{n.probed, reason}, func(repair) map[string]int {
		var delta cluster.Delta
		for _, node := range n.Survey.Nodes {
			if slices.ContainsFunc(node.Reasons, func(r trace.Reason) bool { return r.Code == reason.Code && r.Subject == reason.Subject }) {
				delta.Put = append(delta.Put, simulation.InService(node.Node))
			}
		}
		bound := map[string]int{}
		for _, bind := range n.probed.fork(n.probed.session.Input, delta).Run(scheduler.Options{Untraced: true}).Binds {
			bound[bind.Pod.Job()]++
		}
		return bound
	})
	return bound[n.w.Group] > len(n.outcome.Bound)
}

// refusedBy returns the cause for a rule that is to blame on so many nodes.
func (n nodeCase) refusedBy(rule survey.RuleCount, nodes int) Cause {
	c := n.about(causeBy(trace.Verdict{Plugin: rule.Plugin, Code: rule.Rule, Subject: rule.Subject}, StageNodes))
	c.refusing, c.refused, c.Outlook = rule, nodes, needsNodes
	if n.Open.Nodes > 0 {
		c.Waiting = n.roomComesFree(&n.Open)
	}
	return c
}

// isMeant reports whether a taint marks nodes that were never meant for the
// pod: the control plane's, or those with a device that it does not ask for.
func (n nodeCase) isMeant(rule trace.Reason) bool {
	key := corev1.ResourceName(cluster.ParseTaint(rule.Subject).Key)
	return rule.Code == trace.CodeTaint && (strings.HasPrefix(string(key), "node-role.kubernetes.io/") || key == "CriticalAddonsOnly" ||
		n.in.outline().Total.Of(key) > 0 && n.pod.Request.Of(key) == 0)
}

// checkSelector finds a selector that matches no node, or keeps the pod from
// nodes that would take it.
func (n nodeCase) checkSelector() {
	rule, found := lists.Find(n.Rules, func(r survey.RuleCount) bool { return r.Rule == trace.CodeNodeSelector })
	if !found || n.Selected > 0 && rule.Alone == 0 {
		return
	}
	c := n.refusedBy(rule, rule.Alone)
	c.permanent, c.minor = n.Selected == 0, n.Selected > 0
	if c.permanent {
		c.MoreNodes = MayHelp
	}
	n.addByRule(c)
}

// What follows fills in the other parties, for the rows of [rules].

func taintParties(_ nodeCase, c *Cause) {
	if strings.HasPrefix(c.Subject, cluster.ConditionTaintPrefix) {
		c.Waiting = better(c.Waiting, MayHelp)
	} else if refusesAll(c) {
		c.MoreNodes = MayHelp
	}
}

// refusesAll reports whether a rule refuses every node that the pod could fit on.
func refusesAll(c *Cause) bool {
	return c.Nodes.Open.Nodes == 0 && c.refusing.Large == c.Nodes.Large.Nodes
}

func itsQueue(n nodeCase, c *Cause) { c.Objects = []Object{queueRef(n.answer.Queue)} }

// claimKey returns the claim that is a rule's subject.
func claimKey(c *Cause) cluster.Key {
	_, name := cluster.SplitName(c.Subject)
	return cluster.Key{Kind: cluster.KindClaim, Namespace: c.Pod.Pods[0].Namespace, Name: name}
}

func theClaim(_ nodeCase, c *Cause) { c.Objects = []Object{ObjectFor(claimKey(c))} }

// claimAndRivals lets waiting help if the session may have set a free volume aside for another job's claim.
func claimAndRivals(n nodeCase, c *Cause) {
	theClaim(n, c)
	class, _ := n.storageClassOf(c)
	if slices.ContainsFunc(n.shared.claimants.get(class.Name, n.in.promisedClaimants), func(job string) bool { return job != n.w.Group }) {
		c.Waiting = Helps
	}
}

// promisedClaimants returns the jobs that are promised a node and have an unbound claim of a class, if that has a free volume.
func (in *Inspector) promisedClaimants(class string) (jobs []string) {
	free := func(v *corev1.PersistentVolume) bool {
		return v.Spec.StorageClassName == class && v.Spec.ClaimRef == nil
	}
	if !slices.ContainsFunc(slices.Collect(in.cluster.Volumes().All()), free) {
		return nil
	}
	for pod := range in.cluster.Pods().All() {
		unbound := func(v corev1.Volume) bool {
			if v.PersistentVolumeClaim == nil {
				return false
			}
			claim := in.cluster.Claims().Get(pod.Namespace, v.PersistentVolumeClaim.ClaimName)
			return claim != nil && claim.Spec.VolumeName == "" && ptr.Deref(claim.Spec.StorageClassName, "") == class
		}
		if pod.Waiting() && slices.ContainsFunc(pod.Spec.Volumes, unbound) {
			jobs = append(jobs, pod.Job())
		}
	}
	slices.Sort(jobs)
	return lists.Filter(slices.Compact(jobs), func(job string) bool { return len(in.outline().Job(job).Promised) > 0 })
}

func claimAndClass(n nodeCase, c *Cause) {
	theClaim(n, c)
	if class, missing := n.storageClassOf(c); class.Name != "" {
		c.Objects = append(c.Objects, ObjectFor(class))
		if missing {
			c.Waiting = NoHelp
		}
	}
}

// storageClassOf returns the class that a cause's claim names, if any.
func (d *diagnosis) storageClassOf(c *Cause) (class cluster.Key, missing bool) {
	class.Kind = cluster.KindStorageClass
	if claim, found := d.in.cluster.Get(claimKey(c)).(*corev1.PersistentVolumeClaim); found {
		class.Name = ptr.Deref(claim.Spec.StorageClassName, "")
	}
	return class, d.in.cluster.Get(class) == nil && !d.in.IsUnread(class.Kind)
}

func theVolume(_ nodeCase, c *Cause) {
	_, name := cluster.SplitName(c.Subject)
	c.Objects = []Object{ObjectFor(cluster.Key{Kind: cluster.KindVolume, Name: name})}
}

func volumeAndClaims(n nodeCase, c *Cause) {
	theVolume(n, c)
	for claim := range n.in.cluster.Claims().In(n.pod.Pods[0].Namespace).All() {
		if claim.Spec.VolumeName == c.Subject {
			c.Objects = append(c.Objects, ObjectFor(cluster.KeyOf(claim)))
		}
	}
}

// blockingPods finds the pods that the rule blames, on the nodes that come nearest.
func blockingPods(n nodeCase, c *Cause) {
	seen := map[*cluster.Pod]bool{}
	for _, node := range c.refusing.Examples {
		for _, blockers := range n.Survey.Blockers[node] {
			// A count without a subject stands for many.
			if blockers.Code != c.Rule || c.Subject != "" && blockers.Subject != c.Subject {
				continue
			}
			for _, blocker := range blockers.Pods {
				if !seen[blocker.Pod] {
					seen[blocker.Pod], c.blockers = true, append(c.blockers, blocker)
				}
			}
		}
		if len(c.blockers) >= maxObjects {
			break
		}
	}
	all := lists.Map(c.blockers, func(p scheduler.Placement) *cluster.Pod { return p.Pod })
	switch others := lists.Filter(all, func(pod *cluster.Pod) bool { return !n.isOwn(pod) }); {
	case len(all) == 0:
		c.Waiting = better(c.Waiting, MayHelp)
	case len(others) > 0 && !slices.ContainsFunc(others, func(pod *cluster.Pod) bool { return !simulation.OnEveryNode(pod) }):
		c.Objects = n.in.podRefs(others) // They never end.
	case len(others) > 0:
		c.Waiting, c.Objects = Helps, n.in.podRefs(others)
	default:
		c.Objects = n.in.podRefs(all)
		if topologyKey(c) != corev1.LabelHostname {
			c.MoreNodes = MayHelp
		}
	}
}

// maxSkewPods bounds the pods that are matched for each job of a list.
const maxSkewPods = 1_000

// spreadParties lets waiting help if other jobs' pods count towards the skew.
func spreadParties(n nodeCase, c *Cause) {
	spread, _ := spreadOf(c)
	selector, err := metav1.LabelSelectorAsSelector(spread.LabelSelector)
	if err != nil {
		return
	}
	pods := n.in.cluster.Pods().In(n.pod.Pods[0].Namespace)
	if n.shared.depth < depthFull && pods.Len() > maxSkewPods {
		c.Waiting = better(c.Waiting, MayHelp)
		return
	}
	bound := n.shared.bound.get(n.probed, (*Inspector).boundPods)
	for pod := range pods.All() {
		switch {
		case !pod.Active() || n.isOwn(pod) || simulation.OnEveryNode(pod) || !selector.Matches(labels.Set(pod.Labels)):
		case pod.Placed() || bound[pod]:
			c.Waiting = Helps
			return
		default:
			c.Waiting = better(c.Waiting, MayHelp) // It does not count yet, but might land where there are fewest.
		}
	}
}

func (in *Inspector) boundPods() map[*cluster.Pod]bool {
	bound := map[*cluster.Pod]bool{}
	for _, pods := range in.outline().Arrivals {
		for _, pod := range pods {
			bound[pod] = true
		}
	}
	return bound
}

// spreadOf returns the constraint that a cause is about.
func spreadOf(c *Cause) (corev1.TopologySpreadConstraint, bool) {
	return lists.Find(c.Pod.Pods[0].Spec.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
		return spread.TopologyKey == c.Subject && spread.WhenUnsatisfiable == corev1.DoNotSchedule
	})
}

// topologyKey returns the label of the domains within which pods set off a rule.
func topologyKey(c *Cause) string {
	if c.Rule == trace.CodeHostPort {
		return corev1.LabelHostname
	}
	return c.Subject
}
