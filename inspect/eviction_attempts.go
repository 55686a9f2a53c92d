package inspect

import (
	"cmp"
	"fmt"
	"slices"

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
}

// checkAttempts finds why an action that is enabled made no room.
func (d *diagnosis) checkAttempts(action string) {
	s, c := d.searchBy(action), newCause(EvictionBlocked)
	c.Subject, c.Spared, c.search = action, s.spared, s
	if d.probed == d.in {
		c.Event = s.event
	}
	switch end, cameClose := lists.Find(closestEnds, func(end trace.Code) bool { return s.ends[end] > 0 }); {
	case len(d.outcome.Promised) > 0 && len(d.outcome.Evicted) == 0 && action == preempt:
		c.Objects, c.def.words = []Object{nodeRef(d.outcome.Promised[0].Node)}, sayNothingToEvict
	case s.succeeded > 0:
	case cameClose:
		c.Rule = end
	case len(s.ends) > 0 && len(s.spared) > 0:
		c.Plugin, c.Rule = s.spared[0].Plugin, s.spared[0].Rule
	case s.stop.Code != "":
		c.Plugin, c.Rule, c.def.words = s.stop.Plugin, s.stop.Code, sayMayNotEvict
	default:
		return
	}
	c.Objects = append(c.Objects, d.sparedObjects(c.Spared)...)
	d.add(c)
}

// closestEnds holds the ends of an attempt that found victims, the closest to success first.
var closestEnds = []trace.Code{trace.CodeStillOverLimit, trace.CodeStillRefused, trace.CodeVictimsTooFew}

func sayEvictionBlocked(d *diagnosis, c *Cause, w *wording) {
	switch action := c.Subject; {
	case c.search.succeeded > 0:
		w.sayNamed("%s could make room for only %s, too few for the gang, so it evicts nobody",
			action, text.Count(c.search.succeeded, "pod"))
	case c.Rule == trace.CodeStillOverLimit:
		w.sayNamed("%s could make room on a node, but the queue's limit would still refuse the pod", action)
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
	if len(stop.Limits) > 0 {
		w.sayNamed("%s: %s", stop.Plugin, narrate.Sum(stop.Limits[0]))
	}
	saySpared(d, c, w)
}

func (d *diagnosis) searchBy(action string) *victimSearch {
	s := &victimSearch{event: NoEvent, ends: map[trace.Code]int{}, seen: map[string]bool{}}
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
		if e.Outcome != trace.Reject || e.Point != trace.PointPreemptive && e.Point != trace.PointJobStarving || len(s.ends) > 0 {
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
	if veto.Code == trace.CodeOtherJob || veto.Code == trace.CodeSameJob {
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
		w.sayNamed("%s spares %s%s%s", cmp.Or(spared.Plugin, c.Subject), someOf(lists.Map(spared.Examples, Object.String), spared.Pods),
			text.Agree(spared.Pods, ": ", "; as for the first, "), sparedBecause(d, spared))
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
	if group == nil {
		return narrate.Code(spared.Rule, "")
	}
	switch queue := d.in.queueOf(group); spared.Rule {
	case trace.CodeWithinShare:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue) + d.holdingOf(queue)
	case trace.CodeOtherQueue, trace.CodeNotReclaimable, trace.CodeGuarantee:
		return fmt.Sprintf(queueVetoes[spared.Rule], queue)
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
