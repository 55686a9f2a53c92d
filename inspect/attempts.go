package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/narrate"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// A search is what one evicting action did for a job.
type search struct {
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

// checkAttempts words why an action that is enabled made no room.
func (d *diagnosis) checkAttempts(c Cause) {
	action := c.Subject
	s := d.searchBy(action)
	c.Code, c.Spared = EvictionBlocked, s.spared
	if d.judge == d.in {
		c.Event = s.event
	}
	switch {
	case len(d.did.promised) > 0 && len(d.did.evicted) == 0 && action == preempt:
		node := d.did.promised[0].Node
		c.Headline = fmt.Sprintf("%s evicts nobody, because %s already has enough free resources", action, node)
		c.Facts = []string{"preempt evicts for resources only; the pod is promised " + node + " in every session, and nothing ever leaves"}
		c.Objects = []Object{nodeRef(node)}
	case s.succeeded > 0:
		c.Headline = fmt.Sprintf("%s could make room for only %s, too few for the gang, so it evicts nobody", action, text.Count(s.succeeded, "pod"))
	case s.ends[trace.CodeStillOverLimit] > 0:
		c.Rule = trace.CodeStillOverLimit
		c.Headline = action + " could make room on a node, but the queue's limit would still refuse the pod"
	case s.ends[trace.CodeVictimsTooFew] > 0:
		c.Rule = trace.CodeVictimsTooFew
		c.Headline = fmt.Sprintf("the pods that %s may evict would not make enough room on any node", action)
	case len(s.ends) > 0 && len(s.spared) > 0:
		c.Plugin, c.Rule = s.spared[0].Plugin, s.spared[0].Rule
		c.Headline = fmt.Sprintf("%s finds no pod that it may evict", action)
	case s.stop.Code != "":
		c.Plugin, c.Rule = s.stop.Plugin, s.stop.Code
		c.Headline = fmt.Sprintf("it may not %s: %s", action, stopReason(s.stop))
	default:
		return
	}
	d.addSpared(&c)
	d.add(c)
}

func stopReason(stop trace.Verdict) string {
	switch stop.Code {
	case trace.CodeNotStarving:
		return "its gang already has its minimum, and evictions are made only for that"
	case trace.CodeNeverPreempts:
		return "its pods have preemptionPolicy: Never"
	default:
		return narrate.Code(stop.Code, stop.Subject)
	}
}

func (d *diagnosis) addSpared(c *Cause) {
	for _, spared := range first(c.Spared, maxNames) {
		names := mapped(spared.Examples, Object.String)
		c.Facts = append(c.Facts, fmt.Sprintf("%s spares %s: %s", cmp.Or(spared.Plugin, c.Subject), someOf(names, spared.Pods), d.sparedBecause(spared)))
		c.Objects = append(c.Objects, spared.Examples...)
	}
	if slices.ContainsFunc(c.Spared, func(s Spared) bool { return s.Rule == trace.CodePriority }) {
		c.Facts = append(c.Facts, d.priorityFact())
	}
}

func (d *diagnosis) sparedBecause(spared Spared) string {
	pod := d.in.cluster.Pods().Named(spared.Examples[0].String())
	switch {
	case spared.Rule == trace.CodeOtherQueue:
		return "it evicts only within the job's own queue"
	case spared.Rule == trace.CodeSameQueue:
		return "it evicts only from other queues"
	case pod == nil || pod.Group() == "":
	case spared.Rule == trace.CodeGangMinimum:
		pods := countPods(d.in.WorkloadOf(pod))
		return fmt.Sprintf("its job runs %s and needs %d (minMember), so none can be taken", text.Count(pods.Running+pods.Starting, "pod"), pods.Minimum)
	case spared.Rule == trace.CodePriority:
		return fmt.Sprintf("its job's priority, %d, is not below this job's %d",
			d.in.scheduler.JobPriority(pod.Namespace+"/"+pod.Group()), d.in.scheduler.JobPriority(d.w.Group))
	case spared.Rule == trace.CodeNotPreemptable:
		return "it has volcano.sh/preemptable set to false"
	}
	return narrate.Code(spared.Rule, "")
}

// priorityFact points out a priority that is on the pods, where it does not count.
func (d *diagnosis) priorityFact() string {
	class := d.waiting[0].Spec.PriorityClassName
	if class == "" || d.w.PodGroup.Spec.PriorityClassName != "" {
		return ""
	}
	return fmt.Sprintf("its pods have the priority class %s, but a job's priority comes from its PodGroup, which has none", class)
}

func (d *diagnosis) searchBy(action string) *search {
	s := &search{event: NoEvent, ends: map[trace.Code]int{}, seen: map[string]bool{}}
	events, span := d.did.session.Events, d.judge.outline().actions[action]
	own := filter(d.did.events, span.contains)
	for _, i := range own {
		d.addToSearch(s, i, &events[i])
	}
	if len(s.ends) == 0 {
		for _, i := range filter(d.searchLikeIt(own), span.contains) {
			d.addToSearch(s, own[0], &events[i])
		}
	}
	if at, overused := d.judge.outline().overused[d.answer.Queue]; overused && action == reclaim && s.event == NoEvent {
		s.stop, s.event = refusalIn(&events[at]), at
	}
	slices.SortStableFunc(s.spared, func(a, b Spared) int { return cmp.Or(remoteness(a.Rule)-remoteness(b.Rule), b.Pods-a.Pods) })
	return s
}

// searchLikeIt returns the events of another job's pod, whose failed search
// the session did not repeat for this job's.
func (d *diagnosis) searchLikeIt(own []int) []int {
	events := d.did.session.Events
	for _, i := range own {
		skip, ok := events[i].Detail.(*trace.Skip)
		if !ok || skip.Code != trace.CodeSameAsBefore {
			continue
		}
		if pod := d.judge.cluster.Pods().Named(skip.Subject); pod != nil {
			return filter(d.judge.outline().jobs[pod.Namespace+"/"+pod.Group()], func(at int) bool { return events[at].Pod == skip.Subject })
		}
	}
	return nil
}

func (d *diagnosis) addToSearch(s *search, i int, e *trace.Event) {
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
	for _, verdict := range e.Verdicts {
		if verdict.Outcome == trace.Reject {
			return verdict
		}
	}
	return trace.Verdict{}
}

// addCandidate counts a spared pod under the one veto that is hardest to lift.
func (d *diagnosis) addCandidate(s *search, candidate trace.Candidate) {
	if candidate.Offered || len(candidate.Vetoes) == 0 || candidate.Job == d.w.Group || s.seen[candidate.Pod] {
		return
	}
	veto := slices.MaxFunc(candidate.Vetoes, func(a, b trace.Veto) int { return remoteness(a.Code) - remoteness(b.Code) })
	if veto.Code == trace.CodeOtherJob || veto.Code == trace.CodeSameJob {
		return
	}
	s.seen[candidate.Pod] = true
	at := slices.IndexFunc(s.spared, func(k Spared) bool { return k.Rule == veto.Code && k.Plugin == veto.Plugin })
	if at < 0 {
		at, s.spared = len(s.spared), append(s.spared, Spared{Plugin: veto.Plugin, Rule: veto.Code})
	}
	if s.spared[at].Pods++; len(s.spared[at].Examples) < maxNames {
		s.spared[at].Examples = append(s.spared[at].Examples, d.in.Ref(podKey(candidate.Pod)))
	}
}

// remoteness grows with how far a veto leaves a pod from ever being evicted.
func remoteness(veto trace.Code) int {
	switch veto {
	case trace.CodeNotRunning, trace.CodeNoJob:
		return 3
	case trace.CodeOtherQueue, trace.CodeSameQueue, trace.CodeOtherResources:
		return 2
	case trace.CodePriority, trace.CodeWithinShare:
		return 1
	default:
		return 0
	}
}

// checkRelease reports whether the job only waits for room that is being freed.
func (d *diagnosis) checkRelease() bool {
	leaving, nodes := d.leavingFor()
	gang := d.finding.Gang
	granted := len(d.did.bound) + len(d.did.held) + len(d.did.promised)
	if len(leaving) == 0 || granted < len(d.waiting) && granted < int(gang.Minimum-gang.Ready-gang.BestEffort) {
		return false
	}
	names := mapped(first(leaving, maxNames), func(pod *cluster.Pod) string { return cluster.NameOf(pod) })
	c := Cause{
		Code: WaitingForRelease, Stage: StageBind, rank: rankRelease, Outlook: Outlook{Helps, Helps},
		Event: d.recorded.lastOf(trace.KindPipeline), Objects: append(d.in.podRefs(leaving), mapped(first(nodes, maxNames), nodeRef)...),
		Headline: fmt.Sprintf("it is promised %s once %s %s gone", nameList(nodes), someOf(names, len(leaving)), agree(len(leaving), "has", "have")),
	}
	if len(d.did.evicted) > 0 {
		d.describeEvictions(&c)
	}
	d.describeTerminating(&c, leaving)
	if rest := len(d.waiting) - granted; rest > 0 {
		c.Facts = append(c.Facts, fmt.Sprintf("that completes its gang; there is no room yet for %d more of its pods", rest))
	}
	d.add(c)
	return true
}

// leavingFor returns the pods that leave the nodes promised to the job.
func (d *diagnosis) leavingFor() (leaving []*cluster.Pod, nodes []string) {
	for _, evicted := range d.did.evicted {
		if pod := d.in.cluster.Pods().Named(evicted.Pod); pod != nil {
			leaving = append(leaving, pod)
		}
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(mapped(d.did.promised, func(p PodOnNode) string { return p.Node }))))
	for _, node := range nodes {
		for _, pod := range d.judge.scheduler.NodePods(node) {
			_, evicted := d.judge.outline().evicted[cluster.NameOf(pod)]
			if (pod.DeletionTimestamp != nil || evicted) && !slices.Contains(leaving, pod) {
				leaving = append(leaving, pod)
			}
		}
	}
	return leaving, nodes
}

func (d *diagnosis) describeEvictions(c *Cause) {
	session := d.did.session
	at := d.judge.outline().evicted[d.did.evicted[0].Pod]
	action, queue := actionOf(session, at), session.Events[at].Queue
	verb := "evicts"
	if d.in.isRerun() || d.in.session.Origin.Kind == cluster.FromShadow {
		verb = "would evict"
	}
	c.Subject = action
	queues := mapped(d.did.evicted, func(p PodOnNode) string { return session.Events[d.judge.outline().evicted[p.Pod]].Queue })
	c.Facts = []string{fmt.Sprintf("%s %s %s for it, from queue %s", action, verb, text.Count(len(d.did.evicted), "pod"), nameList(queues))}
	c.Objects = append(c.Objects, mapped(first(queues, maxNames), queueRef)...)
	if action != reclaim {
		return
	}
	for i := range session.Children(session.Parent(at)) {
		e := &session.Events[i]
		unasked := filter(e.Verdicts, func(v trace.Verdict) bool {
			return v.Outcome == trace.NotAsked && (v.Plugin == "capacity" || v.Plugin == "proportion")
		})
		if e.Point == trace.PointReclaimable && len(unasked) > 0 {
			c.Facts = append(c.Facts, fmt.Sprintf("%s was never asked whether %s is over its share, because an earlier tier of plugins "+
				"had already offered victims%s", unasked[0].Plugin, queue, d.holdingOf(queue)))
		}
	}
}

// holdingOf sets what a queue holds of the job's scarcest resource beside its share.
func (d *diagnosis) holdingOf(queue string) string {
	state, total := d.judge.outline().opened[queue], d.in.outline().total
	if state == nil {
		return ""
	}
	request := d.judge.scheduler.Request(d.waiting[0])
	scarcest := slices.MaxFunc(request, func(a, b cluster.Amount) int {
		return cmp.Compare(state.Allocated.Of(a.Name)/total.Of(a.Name), state.Allocated.Of(b.Name)/total.Of(b.Name))
	}).Name
	return fmt.Sprintf("; it holds %s and deserves %s", quantity(scarcest, state.Allocated.Of(scarcest)), text.Amount(scarcest, state.Deserved.Of(scarcest)))
}

func (d *diagnosis) describeTerminating(c *Cause, leaving []*cluster.Pod) {
	terminating := filter(leaving, func(pod *cluster.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(terminating) == 0 {
		return
	}
	pod := slices.MinFunc(terminating, func(a, b *cluster.Pod) int { return a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time) })
	if !simulation.Overdue(pod, d.in.now()) {
		c.Facts = append(c.Facts, cluster.NameOf(pod)+" is terminating")
		return
	}
	c.Waiting = MayHelp
	hint := "check that the kubelet of " + pod.Node + " runs"
	if len(pod.Finalizers) > 0 {
		hint = "it has the finalizer " + text.List(pod.Finalizers, maxNames)
	}
	c.Facts = append(c.Facts, fmt.Sprintf("%s should have terminated %s ago; %s", cluster.NameOf(pod), text.Age(d.in.now().Sub(pod.DeletionTimestamp.Time)), hint))
}
