package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A victimSearch is what one evicting action did for a job.
type victimSearch struct {
	// event is the first that ended a part of the search in failure.
	event int
	// stop is the rule that kept the job or a pod from searching at all.
	stop trace.Verdict
	// ends counts the nodes by why no room was made there.
	ends map[trace.Code]int
	// succeeded counts the pods for which room was found, and then given back.
	succeeded int
	spared    []Spared
	seen      map[string]bool
	// lacking holds the resources that the room is wanted in, if it is resources.
	lacking []corev1.ResourceName
}

// checkAttempts finds why an action that is enabled made no room.
func (d *diagnosis) checkAttempts(action string, lacking []corev1.ResourceName) {
	s, c := d.searchBy(action, lacking), newCause(EvictionBlocked)
	c.Subject, c.Spared, c.search = action, s.spared, s
	if d.probed == d.in {
		c.Event = s.event
	}
	switch end, cameClose := lists.Find(closestEnds, func(end trace.Code) bool { return s.ends[end] > 0 }); {
	case len(d.outcome.Promised) > 0 && len(d.outcome.Evicted) == 0 && action == preempt:
		c.Objects, c.def.words = []Object{nodeRef(d.outcome.Promised[0].Node)}, sayNothingToEvict
	case s.succeeded > 0:
		if s.stop.Code == trace.CodeQueueShare {
			c.Plugin, c.Rule = s.stop.Plugin, s.stop.Code
		}
	case cameClose:
		c.Rule = end
	case len(s.ends) > 0 && len(s.spared) > 0:
		c.Plugin, c.Rule = s.spared[0].Plugin, s.spared[0].Rule
	case s.stop.Code != "":
		c.Plugin, c.Rule, c.def.words = s.stop.Plugin, s.stop.Code, sayMayNotEvict
	default:
		return
	}
	if c.Rule == trace.CodeQueueShare {
		c.Limits, c.Objects = d.deservedLimits(s), []Object{queueRef(d.answer.Queue)}
	}
	c.Objects = append(c.Objects, d.sparedObjects(c.Spared)...)
	d.add(c)
}

// deservedLimits sets all that the gang lacks against what its queue deserves, up to
// which alone it may reclaim. The session stopped at the first pod beyond that.
func (d *diagnosis) deservedLimits(s *victimSearch) (limits []Limit) {
	opened, gang := d.probed.outline().Opened, d.finding.Gang
	needed := lists.Map(lists.First(d.waiting, max(int(gang.Minimum-gang.Ready), 1)), d.probed.scheduler.Request)
	for _, l := range s.stop.Limits {
		own := opened[d.answer.Queue]
		if own == nil || l.Basis != trace.BasisShare || l.Bound == 0 && !slices.Contains(s.lacking, l.Resource) {
			continue
		}
		l.Wanted, l.Held = 0, own.Allocated.Of(l.Resource)
		for _, request := range needed {
			l.Wanted += request.Of(l.Resource)
		}
		limit := limitOf(l)
		for _, queue := range d.probed.outline().Queues {
			if state := opened[queue]; queue != d.answer.Queue && state.Parent == own.Parent && state.Deserved.Of(l.Resource) > 0 {
				limit.Queues = append(limit.Queues, trace.QueueAmount{Queue: queue, Value: state.Deserved.Of(l.Resource)})
			}
		}
		borrows := func(q trace.QueueAmount) float64 { return opened[q.Queue].Allocated.Of(l.Resource) - q.Value }
		slices.SortStableFunc(limit.Queues, func(a, b trace.QueueAmount) int { return cmp.Compare(borrows(b), borrows(a)) })
		if l.Excess() > tolerance {
			limits = append(limits, limit)
		}
	}
	return limits
}

// sayDeserved gives the sums that stop a reclaim.
func sayDeserved(d *diagnosis, c *Cause, w *wording) {
	if len(c.Limits) == 0 {
		return
	}
	amounts := func(of func(Limit) float64) string {
		return quantities(lists.Map(c.Limits, func(l Limit) cluster.Amount { return cluster.Amount{Name: l.Resource, Value: of(l)} }))
	}
	w.say("queue %s may reclaim only up to its deserved %s, and with the gang it would hold %s", d.answer.Queue,
		amounts(func(l Limit) float64 { return l.Bound }), amounts(func(l Limit) float64 { return l.Held + l.Wanted }))
}

// closestEnds holds the ends of an attempt that found victims, the closest to success first.
var closestEnds = []trace.Code{trace.CodeEvictedInVain, trace.CodeStillOverLimit, trace.CodeStillRefused, trace.CodeVictimsTooFew}

func sayEvictionBlocked(d *diagnosis, c *Cause, w *wording) {
	switch action := c.Subject; {
	case c.search.succeeded > 0 && action == reclaim && d.in.scheduler.Profile().ReclaimsPodByPod:
		w.sayNamed("reclaim makes room for only %s, too few for the gang", text.Count(c.search.succeeded, "pod"))
		w.say("in %s it evicts for one pod at a time, so its victims go all the same", d.in.program())
		sayDeserved(d, c, w)
	case c.Rule == trace.CodeEvictedInVain && action == reclaim:
		w.sayNamed("reclaim evicts %s for it, but promises it no node", text.Count(len(d.outcome.Evicted), "pod"))
		w.say("in %s the victims alone must make the room; with what is idle besides, allocate may place it once they have gone", d.in.program())
	case c.search.succeeded > 0:
		w.sayNamed("%s could make room for only %s, too few for the gang, so it evicts nobody",
			action, text.Count(c.search.succeeded, "pod"))
		sayDeserved(d, c, w)
	case c.Rule == trace.CodeStillOverLimit || c.Rule == trace.CodeEvictedInVain:
		w.sayNamed("%s could make room on a node, but the queue's limit would still refuse the pod", action)
	case c.Rule == trace.CodeStillRefused && d.in.scheduler.Profile().PreemptsUntilRulesPass && action == preempt:
		w.sayNamed("%s evicts nobody: with all its victims gone, a rule of the node would still refuse the pod", action)
	case c.Rule == trace.CodeStillRefused:
		w.sayNamed("%s evicts nobody: it frees resources only, and a rule of the node would still refuse the pod", action)
	case c.Rule == trace.CodeVictimsTooFew:
		w.say("the pods that %s may evict would not make enough room on any node", action)
	default:
		w.sayNamed("%s finds no pod that it may evict", action)
	}
	saySpared(d, c, w)
}

func sayNothingToEvict(d *diagnosis, c *Cause, w *wording) {
	node := c.Objects[0].Name
	w.sayNamed("%s evicts nobody, because %s already has enough free resources", c.Subject, node)
	w.sayNamed("preempt evicts for resources only; the pod is promised %s in every session, and nothing ever leaves", node)
	saySpared(d, c, w)
}

func sayMayNotEvict(d *diagnosis, c *Cause, w *wording) {
	stop := c.search.stop
	fuller := map[trace.Code]string{
		trace.CodeNotStarving:   "its gang already has its minimum, and evictions are made only for that",
		trace.CodeNeverPreempts: "its pods have preemptionPolicy: Never",
		trace.CodeQueueShare:    fmt.Sprintf("queue %q would then hold more than it deserves", stop.Subject),
	}
	w.say("it may not %s: %s", c.Subject, cmp.Or(fuller[stop.Code], narrate.Code(stop.Code, stop.Subject)))
	sayDeserved(d, c, w)
	if len(c.Limits) == 0 && len(stop.Limits) > 0 {
		w.sayNamed("%s: %s", stop.Plugin, narrate.Sum(stop.Limits[0]))
	}
	saySpared(d, c, w)
}

func (d *diagnosis) searchBy(action string, lacking []corev1.ResourceName) *victimSearch {
	s := &victimSearch{event: NoEvent, ends: map[trace.Code]int{}, seen: map[string]bool{}, lacking: lacking}
	events := d.outcome.Session.Events
	own := d.probed.outline().Within(action, d.outcome.Events)
	for _, i := range own {
		d.addToSearch(s, i, &events[i])
	}
	if len(s.ends) == 0 {
		for _, i := range d.probed.outline().Within(action, d.searchLikeIt(own)) {
			d.addToSearch(s, own[0], &events[i])
		}
	}
	if at, overused := d.probed.outline().Overused[d.answer.Queue]; overused && action == reclaim && s.event == NoEvent {
		s.stop, s.event = refusalIn(&events[at]), at
	}
	slices.SortStableFunc(s.spared, func(a, b Spared) int {
		return cmp.Or(rules[a.Rule].remoteness-rules[b.Rule].remoteness, b.Pods-a.Pods)
	})
	return s
}

// searchLikeIt returns the events of another job's pod, whose failed search
// the session did not repeat for this job's.
func (d *diagnosis) searchLikeIt(own []int) []int {
	events := d.outcome.Session.Events
	for _, i := range own {
		skip, ok := events[i].Detail.(*trace.Skip)
		if !ok || skip.Code != trace.CodeSameAsBefore {
			continue
		}
		if pod := d.probed.cluster.Pods().Named(skip.Subject); pod != nil {
			return lists.Filter(d.probed.outline().Job(pod.Job()).Events, func(at int) bool { return events[at].Pod == skip.Subject })
		}
	}
	return nil
}

func (d *diagnosis) addToSearch(s *victimSearch, i int, e *trace.Event) {
	switch detail := e.Detail.(type) {
	case *trace.Attempt:
		if e.Outcome != trace.Reject {
			s.succeeded++
			return
		}
		s.ends[detail.Code] += max(int(detail.Others), 1)
		for _, candidate := range detail.Candidates {
			d.addCandidate(s, candidate)
		}
	case *trace.Skip:
		if detail.Code == trace.CodeSameAsBefore || detail.Code == trace.CodeGated {
			return
		}
		s.stop = trace.Verdict{Code: detail.Code, Subject: detail.Subject}
	default:
		// Any search ends by asking whether the job still starves.
		stops := e.Point == trace.PointPreemptive && (s.succeeded > 0 || len(s.ends) == 0) || e.Point == trace.PointJobStarving && len(s.ends) == 0
		stops = stops || e.Point == trace.PointAllocatable && e.Node == "" // An older reclaim asks before it searches.
		if e.Outcome != trace.Reject || !stops {
			return
		}
		s.stop = refusalIn(e)
	}
	s.event = cite(s.event, i)
}

// refusalIn returns the verdict that rejected in an event.
func refusalIn(e *trace.Event) trace.Verdict {
	verdict, _ := lists.Find(e.Verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject })
	return verdict
}

// addCandidate counts a spared pod under the one veto that is hardest to lift.
func (d *diagnosis) addCandidate(s *victimSearch, candidate trace.Candidate) {
	if candidate.Offered || len(candidate.Vetoes) == 0 || candidate.Job == d.w.Group || s.seen[candidate.Pod] {
		return
	}
	veto := slices.MaxFunc(candidate.Vetoes, func(a, b trace.Veto) int { return rules[a.Code].remoteness - rules[b.Code].remoteness })
	if veto.Code == trace.CodeOtherJob || veto.Code == trace.CodeSameJob || d.isBesideThePoint(s, candidate.Pod, veto.Code) {
		return
	}
	s.seen[candidate.Pod] = true
	at := slices.IndexFunc(s.spared, func(k Spared) bool { return k.Rule == veto.Code && k.Plugin == veto.Plugin })
	if at < 0 {
		at, s.spared = len(s.spared), append(s.spared, Spared{Plugin: veto.Plugin, Rule: veto.Code})
	}
	s.spared[at].Pods++
	if len(s.spared[at].Examples) < maxNames {
		s.spared[at].Examples = append(s.spared[at].Examples, d.in.Ref(cluster.KindPod.Named(candidate.Pod)))
	}
}

// isBesideThePoint reports whether a spared pod is one that this very search took,
// and gave back, or one outside Volcano that holds nothing of what is lacking.
func (d *diagnosis) isBesideThePoint(s *victimSearch, name string, rule trace.Code) bool {
	switch pod := d.probed.cluster.Pods().Named(name); {
	case pod == nil:
	case rule == trace.CodeNotRunning:
		_, evicted := d.probed.outline().Evicted[name]
		return pod.Placed() && pod.Status.Phase == corev1.PodRunning && !evicted
	case rule == trace.CodeNoJob && len(s.lacking) > 0:
		request := d.probed.scheduler.Request(pod)
		return !slices.ContainsFunc(s.lacking, func(r corev1.ResourceName) bool { return r == corev1.ResourcePods || request.Of(r) > 0 })
	}
	return false
}

// foremost returns the rules that an answer names.
func foremost(all []Spared) []Spared {
	return lists.Filter(lists.First(all, maxNames), func(s Spared) bool { return s.Rule != trace.CodeNotRunning || all[0].Rule == s.Rule })
}

// queueVetoes are the rules that spare a pod for its queue's sake, with their
// words for that queue.
var queueVetoes = map[trace.Code]string{
	trace.CodeOtherQueue:     "it is in queue %s, and preempt stays within a queue",
	trace.CodeNotReclaimable: "its queue, %s, has reclaimable: false",
	trace.CodeWithinShare:    "its queue, %s, is within its share",
	trace.CodeGuarantee:      "its queue, %s, would fall below its guarantee",
}

// exhaustedVetoes words the rules that come to hold as victims are taken. What the
// session began with would not bear them out.
var exhaustedVetoes = map[trace.Code]string{
	trace.CodeWithinShare: "its queue would by then be within its share",
	trace.CodeGangMinimum: "its job would by then have no more than its minimum (minMember)",
}

// sparedObjects returns the spared pods, and what each rule rests on.
func (d *diagnosis) sparedObjects(all []Spared) (objects []Object) {
	for _, spared := range foremost(all) {
		objects = append(objects, spared.Examples...)
		switch pod, group := d.in.firstSpared(spared); {
		case group == nil:
		case queueVetoes[spared.Rule] != "":
			objects = append(objects, queueRef(d.in.queueOf(group)))
		case spared.Rule == trace.CodeDisruptionBudget:
			objects = append(objects, lists.Map(d.in.opening().Budgets(pod), ObjectFor)...)
		}
	}
	return objects
}

func (in *Inspector) firstSpared(spared Spared) (*cluster.Pod, *vcscheduling.PodGroup) {
	pod := in.cluster.Pods().Named(spared.Examples[0].String())
	if pod == nil {
		return nil, nil
	}
	return pod, in.cluster.PodGroups().Get(pod.Namespace, pod.Group())
}

// saySpared says which rules protect the pods that might have been evicted.
func saySpared(d *diagnosis, c *Cause, w *wording) {
	for _, spared := range foremost(c.Spared) {
		because := sparedBecause(d, spared)
		if words, runsOut := exhaustedVetoes[spared.Rule]; runsOut && c.search.succeeded > 0 {
			because = words
		}
		w.sayNamed("%s spares %s%s%s", cmp.Or(spared.Plugin, c.Subject), someOf(lists.Map(spared.Examples, Object.String), spared.Pods),
			text.Agree(spared.Pods, ": ", "; as for the first, "), because)
	}
	if !slices.ContainsFunc(c.Spared, func(s Spared) bool { return s.Rule == trace.CodePriority }) {
		return
	}
	if class := d.waiting[0].Spec.PriorityClassName; class != "" && d.w.PodGroup.Spec.PriorityClassName == "" {
		w.say("its pods have the priority class %s, but a job's priority comes from its PodGroup, which has none", class)
	}
}

// sparedBecause words a rule for its first pod.
func sparedBecause(d *diagnosis, spared Spared) string {
	pod, group := d.in.firstSpared(spared)
	switch {
	case pod != nil && spared.Rule == trace.CodeNoJob && !d.in.Schedules(pod):
		return fmt.Sprintf("it belongs to %s, and Volcano evicts only the pods of PodGroups, whatever their priority", pod.Spec.SchedulerName)
	case group == nil:
		return narrate.Code(spared.Rule, "")
	}
	switch queue := d.in.queueOf(group); spared.Rule {
	case trace.CodeWithinShare:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue) + d.holdingOf(queue)
	case trace.CodeOtherQueue, trace.CodeNotReclaimable, trace.CodeGuarantee:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue)
	case trace.CodeNotRunning:
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodRunning {
			return "it is already leaving"
		}
		return "it has not started yet"
	case trace.CodeSameQueue:
		return "it is in the same queue, and reclaim takes only from others"
	case trace.CodeGangMinimum:
		pods := countPods(d.in.WorkloadOf(pod))
		return fmt.Sprintf("its job runs %s and needs %d (minMember)", text.Count(pods.Running+pods.Starting, "pod"), pods.Minimum)
	case trace.CodePriority:
		priority := d.in.scheduler.JobPriority
		return fmt.Sprintf("its job's priority, %d, is not below this job's %d", priority(cluster.NameOf(group)), priority(d.w.Group))
	case trace.CodeNotPreemptable:
		return "it has volcano.sh/preemptable set to false"
	case trace.CodeDisruptionBudget:
		if budgets := lists.Map(d.in.opening().Budgets(pod), ObjectFor); len(budgets) > 0 {
			return "its PodDisruptionBudget (" + nameList(lists.Map(budgets, Object.String)) + ") allows no further disruption"
		}
	default:
	}
	return narrate.Code(spared.Rule, "")
}
