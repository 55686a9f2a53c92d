package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Eviction says who took the room of a pod, or of a job's pods at one time, and by
// which rule. Reported evidence gives no more than its time, its action and perhaps
// its pods, their node and ProbablyFor.
type Eviction struct {
	Evidence Evidence `json:"evidence"`
	Moment
	// Happened is set if it was carried out, and not only predicted or tried.
	Happened bool `json:"happened"`
	// Current is set if the session that is asked about decides it.
	Current bool `json:"current,omitempty"`
	// Earlier is set if the victim was an earlier pod of the name that was asked about.
	Earlier bool `json:"earlier,omitempty"`
	// Action is preempt or reclaim, if it is known.
	Action string `json:"action,omitempty"`
	Queue  string `json:"queue,omitempty"`
	// Victims holds those of the job's pods that are known to have gone. The fields
	// below are about the first.
	Victims []Victim `json:"victims,omitempty"`

	Node string `json:"node,omitempty"`
	// For is the pod that needed the room, in ForQueue.
	For      *Object `json:"for,omitempty"`
	ForQueue string  `json:"forQueue,omitempty"`
	// ProbablyFor holds the top owners of the pods that claimed such room just after a reported eviction.
	ProbablyFor []Object `json:"probablyFor,omitempty"`
	// Tier is the tier of plugins whose offer stood, and Votes what each said.
	Tier  int    `json:"tier,omitempty"`
	Votes []Vote `json:"votes,omitempty"`
	// Order says why it went, of all the pods that could have.
	Order *VictimOrder `json:"order,omitempty"`
	// With holds the other pods that left the node for the same pod.
	With  []string `json:"with,omitempty"`
	Facts []string `json:"facts,omitempty"`
	// Error is the API server's refusal to evict.
	Error string `json:"error,omitempty"`
}

// Victim is an evicted pod, as "namespace/name", and the pod that needed its room.
type Victim struct {
	Pod  string  `json:"pod"`
	Node string  `json:"node,omitempty"`
	For  *Object `json:"for,omitempty"`
}

// Beneficiaries returns the top owners of the pods that the room went to.
func (e *Eviction) Beneficiaries() (owners []Object) {
	for _, victim := range e.Victims {
		if victim.For != nil {
			owners = append(owners, victim.For.Top())
		}
	}
	return distinct(owners)
}

// EvictionOf returns the session's eviction of pods of the job "namespace/name", or nil.
func (in *Inspector) EvictionOf(job string) *Eviction {
	return in.jobEvictionAt(in.session, job)
}

// addEvictions tells of the session's eviction of the job, and of the last before it.
func (d *diagnosis) addEvictions() {
	a, job := d.answer, d.w.Group
	if now := d.in.EvictionOf(job); now != nil {
		a.Evictions = append(a.Evictions, *now)
		if a.State.Healthy() && now.Error == "" {
			a.Verdict += ", but " + d.evictingClause(now)
		}
	}
	last := d.reportedEviction()
	if d.shared.depth == depthFull && job != "" {
		if step := d.in.findEviction(d.in.evictionHorizon(d.born()), last, func(e *trace.Event) bool { return e.Job == job }); step != nil {
			last = d.in.confirmed(d.in.jobEvictionAt(step.session, job), last)
		}
		if like := d.podLikeVictim(last); like != nil {
			d.in.guessClaimants(last, like)
		}
	}
	if last != nil {
		a.Evictions = append(a.Evictions, *last)
	}
}

// podLikeVictim returns the first victim of e, its namesake, or else a pod of the job that waits. e may be nil.
func (d *diagnosis) podLikeVictim(e *Eviction) *cluster.Pod {
	if e != nil && len(e.Victims) > 0 {
		return d.in.cluster.Pods().Named(e.Victims[0].Pod)
	}
	pod, _ := lists.Find(slices.Concat(d.waiting, d.w.Pods), func(p *cluster.Pod) bool { return p.Job() == d.w.Group })
	return pod
}

func (d *diagnosis) evictingClause(e *Eviction) string {
	verb := "would now evict"
	if e.Happened {
		verb = "is evicting"
	}
	clause := fmt.Sprintf("%s %s %s", e.Action, verb, text.Count(len(e.Victims), "pod"))
	if owners := e.Beneficiaries(); len(owners) > 0 {
		clause += " for " + nameList(lists.Map(owners, Object.String))
	}
	return clause
}

// addEviction finds the latest eviction of the pod, or of one that had its name.
func (in *Inspector) addEviction(a *PodAnswer, pod *cluster.Pod) {
	if at, evicted := in.outline().Evicted[a.Pod]; evicted {
		a.Eviction = in.evictionAt(pastStep{in.session, at})
		return
	}
	a.Eviction = in.reportedEvictionOf(pod)
	step := in.findEviction(pod.CreationTimestamp.Add(-longestGrace), a.Eviction, func(e *trace.Event) bool { return e.Pod == a.Pod })
	if step != nil {
		e := in.evictionAt(*step)
		e.Earlier = !samePod(pod, step.session.Input.Cluster.Pods().Named(a.Pod)) || pod.Node != e.Node
		a.Eviction = in.confirmed(e, a.Eviction)
	}
	in.guessClaimants(a.Eviction, pod)
}

// reportDelay is how far from its session the cluster's report of an eviction may be.
const reportDelay = time.Minute

// findEviction looks in the earlier sessions for the eviction that the cluster
// reports, or a later one. What a shadow only meant to do is no news.
func (in *Inspector) findEviction(earliest time.Time, reported *Eviction, matches func(*trace.Event) bool) *pastStep {
	var when time.Time
	if reported != nil {
		when, earliest = reported.Time, reported.Time.Add(-reportDelay)
	} else if in.isShadow() {
		return nil
	}
	step, _ := in.findEarlier(trace.KindEvict, earliest, when, matches)
	return step
}

// evictionHorizon returns how far back a job's evictions are sought if the cluster reports
// none. Most jobs have none, so every answer would pay for the whole search.
func (in *Inspector) evictionHorizon(born time.Time) time.Time {
	const maxEvents = 2_000_000
	events := 0
	past, _ := in.pastSince(born) // The search itself meets the failure again.
	for _, s := range slices.Backward(past) {
		if events += s.Events * lists.OneIf(s.Evictions > 0); events > maxEvents && s.Time.After(born) {
			return s.Time
		}
	}
	return born
}

// confirmed returns a trace's account of an eviction. That of a shadow stands for what
// the cluster reports only if Volcano took the same pods, by the same action, at that time.
func (in *Inspector) confirmed(e, reported *Eviction) *Eviction {
	if e == nil || e.Evidence != Shadowed || reported == nil {
		return cmp.Or(e, reported)
	}
	for _, victim := range e.Victims {
		event := in.reportedEviction(cluster.KindPod.Named(victim.Pod))
		if event == nil || event.Action != e.Action || event.Time.Sub(e.Time).Abs() > reportDelay {
			return reported
		}
	}
	for _, victim := range reported.Victims {
		if !slices.ContainsFunc(e.Victims, func(v Victim) bool { return v.Pod == victim.Pod }) {
			e.Victims = append(e.Victims, victim)
		}
	}
	e.Happened, e.Time = true, reported.Time
	return e
}

// explainDepartedPod answers for a pod that is gone, if it was evicted.
// notFound is the error for one that was not.
func (in *Inspector) explainDepartedPod(q workload.Query, notFound error) (*PodAnswer, error) {
	step, searched := in.findStep(trace.KindEvict, time.Time{}, time.Time{}, func(pod string) bool {
		namespace, name := cluster.SplitName(pod)
		return name == q.Name && (q.Namespace == "" || q.Namespace == namespace)
	})
	if step != nil {
		e, key := step.event(), cluster.KindPod.Named(step.event().Pod)
		owner := in.at(step.session).Ref(key).Top()
		a := in.departed(key, in.confirmed(in.evictionAt(*step), in.reportedEviction(key)))
		a.Job, a.Owner, a.PodGroup, a.Queue = owner.String(), owner, cluster.KindPodGroup.Named(e.Job).Name, e.Queue
		return a, nil
	}
	for _, namespace := range in.Namespaces(q.Namespace) {
		key := cluster.Key{Kind: cluster.KindPod, Namespace: namespace, Name: q.Name}
		if reported := in.reportedEviction(key); reported != nil {
			return in.departed(key, reported), nil
		}
	}
	if !searched {
		return nil, fmt.Errorf("%w\nOnly the latest evictions of the trace were searched; --session starts from an earlier one", notFound)
	}
	return nil, notFound
}

func (in *Inspector) departed(key cluster.Key, eviction *Eviction) *PodAnswer {
	pod := ObjectFor(key)
	a := &PodAnswer{Pod: pod.String(), Gone: true, Eviction: eviction, JobAnswer: JobAnswer{
		Job: pod.String(), Owner: pod, Source: in.Source(), State: Failed, Causes: []Cause{}, Verdict: "it was evicted, and no longer exists",
		Workload: &workload.Workload{Owner: key},
	}}
	if !eviction.Happened {
		a.State, a.Verdict = Unknown, "it no longer exists"
	}
	return a
}

// jobEvictionAt gathers what one session evicts of a job.
func (in *Inspector) jobEvictionAt(s *trace.Session, job string) *Eviction {
	then := in.at(s)
	if len(then.outline().Evicted) == 0 {
		return nil
	}
	var steps []int
	for _, pod := range then.Group(job).Pods {
		if at, evicted := then.outline().Evicted[cluster.NameOf(pod)]; evicted {
			steps = append(steps, at)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	slices.Sort(steps)
	e := in.evictionAt(pastStep{s, steps[0]})
	e.Victims = lists.Map(steps, then.victimAt)
	e.With = slices.DeleteFunc(e.With, func(pod string) bool { return s.Events[then.outline().Evicted[pod]].Job == job })
	victims := lists.Map(e.Victims, func(v Victim) *cluster.Pod { return then.cluster.Pods().Named(v.Pod) })
	for _, r := range simulation.Reactions(then.cluster, victims) {
		e.Facts = append(e.Facts, "Once a pod of the Job is gone, "+ReactionWords(r)+".")
	}
	return e
}

func (in *Inspector) victimAt(i int) Victim {
	e := &in.session.Events[i]
	victim := Victim{Pod: e.Pod, Node: e.Node}
	var claimant string
	if step, ok := e.Detail.(*trace.Step); ok {
		claimant = step.For
	}
	if parent := in.session.Parent(i); parent >= 0 {
		claimant = cmp.Or(claimant, in.session.Events[parent].Pod)
	}
	if claimant != "" {
		victim.For = new(in.Ref(cluster.KindPod.Named(claimant)))
	}
	return victim
}

// evictionAt reads the attempt that an Evict step is part of.
func (in *Inspector) evictionAt(step pastStep) *Eviction {
	s, then := step.session, cmp.Or(in.probingAt(step.session), in.at(step.session))
	event, victim := step.event(), then.victimAt(step.index)
	e := &Eviction{
		Evidence: evidenceOf(s.Origin), Moment: momentOf(s, step.index), Current: s == in.session, Error: in.failureOf(&step),
		Action: outline.ActionOf(s, step.index), Queue: event.Queue, Victims: []Victim{victim}, Node: victim.Node, For: victim.For,
	}
	// A simulation carries out what its sessions decide.
	e.Happened = e.Error == "" && (e.Evidence == Recorded || e.Evidence == Rerun && !e.Current)
	parent := s.Parent(step.index)
	if parent < 0 {
		return e
	}
	claimant := &s.Events[parent]
	e.ForQueue = claimant.Queue
	attempt, ok := claimant.Detail.(*trace.Attempt)
	if !ok {
		return e
	}
	h := victimVote{then: then, victim: event, claimant: claimant}
	if at := slices.IndexFunc(attempt.Candidates, func(c trace.Candidate) bool { return c.Pod == victim.Pod }); at >= 0 {
		h.vetoes = attempt.Candidates[at].Vetoes
	}
	e.Tier, e.Order = int(attempt.Tier), then.victimOrder(step.index)
	for _, sibling := range s.Children(parent) {
		switch {
		case sibling.Point == trace.PointPreemptable || sibling.Point == trace.PointReclaimable:
			e.Votes = lists.Map(sibling.Verdicts, h.vote)
		case sibling.Kind == trace.KindEvict && sibling.Pod != victim.Pod:
			e.With = append(e.With, sibling.Pod)
		}
	}
	var w wording
	e.Order.say(&w, e.Action, victim)
	facts := []string{queueFact(&s.Events[step.index-1]), h.shareFact(e), h.priorityFact(e), overruledFact(e)}
	e.Facts = lists.Filter(append(facts, lists.Map(w.clauses, clause.sentence)...), func(fact string) bool { return fact != "" })
	return e
}
