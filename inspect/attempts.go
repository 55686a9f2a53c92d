package inspect

import (
	"cmp"
	"fmt"
	"slices"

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

// checkAttempts words why an action that is enabled made no room.
func (d *diagnosis) checkAttempts(c Cause) {
	action := c.Subject
	s := d.searchBy(action)
	c.Code, c.Spared = EvictionBlocked, s.spared
	if d.probed == d.in {
		c.Event = s.event
	}
	switch {
	case len(d.outcome.promised) > 0 && len(d.outcome.evicted) == 0 && action == preempt:
		node := d.outcome.promised[0].Node
		c.Headline = fmt.Sprintf("%s evicts nobody, because %s already has enough free resources", action, node)
		c.Facts = []string{"preempt evicts for resources only; the pod is promised " + node + " in every session, and nothing ever leaves"}
		c.Objects = []Object{nodeRef(node)}
	case s.succeeded > 0:
		c.Headline = fmt.Sprintf("%s could make room for only %s, too few for the gang, so it evicts nobody", action, text.Count(s.succeeded, "pod"))
	case s.ends[trace.CodeStillOverLimit] > 0:
		c.Rule = trace.CodeStillOverLimit
		c.Headline = action + " could make room on a node, but the queue's limit would still refuse the pod"
	case s.ends[trace.CodeStillRefused] > 0:
		c.Rule = trace.CodeStillRefused
		c.Headline = action + " evicts nobody: it frees resources only, and a rule of the node would still refuse the pod"
	case s.ends[trace.CodeVictimsTooFew] > 0:
		c.Rule = trace.CodeVictimsTooFew
		c.Headline = fmt.Sprintf("the pods that %s may evict would not make enough room on any node", action)
	case len(s.ends) > 0 && len(s.spared) > 0:
		c.Plugin, c.Rule = s.spared[0].Plugin, s.spared[0].Rule
		c.Headline = fmt.Sprintf("%s finds no pod that it may evict", action)
	case s.stop.Code != "":
		c.Plugin, c.Rule = s.stop.Plugin, s.stop.Code
		c.Headline = fmt.Sprintf("it may not %s: %s", action, stopReason(s.stop))
		for _, l := range lists.First(s.stop.Limits, 1) {
			c.Facts = []string{s.stop.Plugin + ": " + narrate.Sum(l)}
		}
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
	case trace.CodeQueueShare:
		return fmt.Sprintf("queue %q would then hold more than it deserves", stop.Subject)
	default:
		return narrate.Code(stop.Code, stop.Subject)
	}
}

func (d *diagnosis) searchBy(action string) *victimSearch {
	s := &victimSearch{event: NoEvent, ends: map[trace.Code]int{}, seen: map[string]bool{}}
	events, span := d.outcome.session.Events, d.probed.outline().actions[action]
	own := lists.Filter(d.outcome.events, span.contains)
	for _, i := range own {
		d.addToSearch(s, i, &events[i])
	}
	if len(s.ends) == 0 {
		for _, i := range lists.Filter(d.searchLikeIt(own), span.contains) {
			d.addToSearch(s, own[0], &events[i])
		}
	}
	if at, overused := d.probed.outline().overused[d.answer.Queue]; overused && action == reclaim && s.event == NoEvent {
		s.stop, s.event = refusalIn(&events[at]), at
	}
	slices.SortStableFunc(s.spared, func(a, b Spared) int { return cmp.Or(remoteness(a.Rule)-remoteness(b.Rule), b.Pods-a.Pods) })
	return s
}

// searchLikeIt returns the events of another job's pod, whose failed search
// the session did not repeat for this job's.
func (d *diagnosis) searchLikeIt(own []int) []int {
	events := d.outcome.session.Events
	for _, i := range own {
		skip, ok := events[i].Detail.(*trace.Skip)
		if !ok || skip.Code != trace.CodeSameAsBefore {
			continue
		}
		if pod := d.probed.cluster.Pods().Named(skip.Subject); pod != nil {
			return lists.Filter(d.probed.outline().jobs[pod.Job()], func(at int) bool { return events[at].Pod == skip.Subject })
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
	for _, verdict := range e.Verdicts {
		if verdict.Outcome == trace.Reject {
			return verdict
		}
	}
	return trace.Verdict{}
}

// addCandidate counts a spared pod under the one veto that is hardest to lift.
func (d *diagnosis) addCandidate(s *victimSearch, candidate trace.Candidate) {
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
