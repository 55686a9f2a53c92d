package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Eviction says who took a pod's room, and by which rule. Reported evidence
// gives no more than its time, its action and perhaps its node.
type Eviction struct {
	Evidence Evidence `json:"evidence"`
	Moment
	// Earlier is set if the victim was an earlier pod of the same name.
	Earlier bool   `json:"earlier,omitempty"`
	Node    string `json:"node,omitempty"`
	Queue   string `json:"queue,omitempty"`
	// Action is preempt or reclaim.
	Action string `json:"action,omitempty"`
	// For is the pod that needed the room, in ForQueue.
	For      *Object `json:"for,omitempty"`
	ForQueue string  `json:"forQueue,omitempty"`
	// Tier is the tier of plugins whose offer stood, and Votes what each said.
	Tier  int    `json:"tier,omitempty"`
	Votes []Vote `json:"votes,omitempty"`
	// With holds the other pods that left the node for the same pod.
	With  []string `json:"with,omitempty"`
	Facts []string `json:"facts,omitempty"`
	// Error is the API server's refusal to evict.
	Error string `json:"error,omitempty"`
}

// Vote is one plugin's word on a victim.
type Vote struct {
	Plugin string `json:"plugin"`
	Tier   int    `json:"tier"`
	Stance Stance `json:"stance"`
	Reason string `json:"reason,omitempty"`
}

// Stance is where a plugin stood on a victim.
type Stance string

// The stances.
const (
	Offered   Stance = "offered"
	Overruled Stance = "overruled" // It would have spared the pod.
	NotAsked  Stance = "not asked"
	Unseen    Stance = "unknown" // A capture could not read its answer.
)

// addEviction finds the latest eviction of the pod, or of one that had its name.
func (in *Inspector) addEviction(a *PodAnswer, pod *cluster.Pod) {
	reported := in.reportedEviction(cluster.KeyOf(pod), pod)
	var when time.Time
	if reported != nil {
		when = reported.Time
	}
	a.Eviction = reported
	step, _ := in.findStep(trace.KindEvict, pod.CreationTimestamp.Time, when, func(name string) bool { return name == a.Pod })
	// What a shadow once meant to do to a pod that is still there is no news.
	if step == nil || step.session != in.session && evidenceOf(step.session.Origin) == Shadowed && reported == nil {
		return
	}
	a.Eviction = in.evictionAt(*step)
	victim := step.session.Input.Cluster.Pods().Named(a.Pod)
	a.Eviction.Earlier = !samePod(pod, victim) || pod.Node != a.Eviction.Node
}

// explainDepartedPod answers for a pod that is gone, if it was evicted.
// notFound is the error for one that was not.
func (in *Inspector) explainDepartedPod(q workload.Query, notFound error) (*PodAnswer, error) {
	step, searched := in.findStep(trace.KindEvict, time.Time{}, time.Time{}, func(pod string) bool {
		namespace, name := cluster.SplitName(pod)
		return name == q.Name && (q.Namespace == "" || q.Namespace == namespace)
	})
	if step != nil {
		e, then := step.event(), in.at(step.session)
		owner := then.Ref(cluster.KindPod.Named(e.Pod)).Top()
		a := in.departed(cluster.KindPod.Named(e.Pod), in.evictionAt(*step))
		a.Job, a.Owner, a.PodGroup, a.Queue = owner.String(), owner, cluster.KindPodGroup.Named(e.Job).Name, e.Queue
		return a, nil
	}
	for _, namespace := range in.Namespaces(q.Namespace) {
		key := cluster.Key{Kind: cluster.KindPod, Namespace: namespace, Name: q.Name}
		if reported := in.reportedEviction(key, nil); reported != nil {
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
	if eviction.Evidence == Shadowed || eviction.Error != "" {
		a.State, a.Verdict = Unknown, "it no longer exists"
	}
	return a
}

// evictedBecause begins the message of the event that Volcano leaves on a victim.
const evictedBecause = "Pod is evicted, because of "

// reportedEviction returns what the cluster says of an eviction. pod is nil if it is gone.
func (in *Inspector) reportedEviction(key cluster.Key, pod *cluster.Pod) *Eviction {
	var e *Eviction
	for _, event := range in.AllWarnings(key) {
		action, evicted := strings.CutPrefix(messageOf(event), evictedBecause)
		if evicted && (e == nil || workload.LastSeen(event).After(e.Time)) {
			uid := event.InvolvedObject.UID
			e = &Eviction{Moment: Moment{Time: workload.LastSeen(event)}, Action: quote(action)}
			e.Earlier = pod != nil && (uid != "" && uid != pod.UID || pod.Node == "")
		}
	}
	if pod != nil && (e == nil || e.Earlier) {
		if c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil && c.Reason == corev1.PodReasonPreemptionByScheduler {
			e = &Eviction{Moment: Moment{Time: c.LastTransitionTime.Time}}
		}
	}
	if e == nil {
		return nil
	}
	e.Evidence, e.Event = Reported, NoEvent
	if pod != nil && !e.Earlier {
		e.Node, e.Facts = pod.Node, in.nomineeFacts(pod.Node)
	}
	return e
}

func (in *Inspector) nomineeFacts(node string) []string {
	var nominees []string
	for pod := range in.cluster.Pods().All() {
		if pod.Waiting() && node != "" && pod.Status.NominatedNodeName == node {
			nominees = append(nominees, cluster.NameOf(pod))
		}
	}
	if len(nominees) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("It was probably for %s, nominated for that node.", nameList(nominees))}
}

// evictionAt reads the attempt that an Evict step is part of.
func (in *Inspector) evictionAt(step pastStep) *Eviction {
	s, victim, then := step.session, step.event(), in.at(step.session)
	e := &Eviction{
		Evidence: evidenceOf(s.Origin), Moment: momentOf(s, step.index), Node: victim.Node, Queue: victim.Queue,
		Action: outline.ActionOf(s, step.index), Error: in.failureOf(&step),
	}
	parent := s.Parent(step.index)
	if parent < 0 {
		return e
	}
	claimant := &s.Events[parent]
	if detail, ok := victim.Detail.(*trace.Step); ok && cmp.Or(detail.For, claimant.Pod) != "" {
		e.For, e.ForQueue = new(then.Ref(cluster.KindPod.Named(cmp.Or(detail.For, claimant.Pod)))), claimant.Queue
	}
	attempt, ok := claimant.Detail.(*trace.Attempt)
	if !ok {
		return e
	}
	h := victimVote{then: then, victim: victim, claimant: claimant}
	if at := slices.IndexFunc(attempt.Candidates, func(c trace.Candidate) bool { return c.Pod == victim.Pod }); at >= 0 {
		h.vetoes = attempt.Candidates[at].Vetoes
	}
	e.Tier = int(attempt.Tier)
	for _, sibling := range s.Children(parent) {
		switch {
		case sibling.Point == trace.PointPreemptable || sibling.Point == trace.PointReclaimable:
			e.Votes = lists.Map(sibling.Verdicts, h.vote)
		case sibling.Kind == trace.KindEvict && sibling.Pod != victim.Pod:
			e.With = append(e.With, sibling.Pod)
		}
	}
	facts := []string{queueFact(&s.Events[step.index-1]), h.shareFact(e), h.priorityFact(e), overruledFact(e)}
	e.Facts = lists.Filter(facts, func(fact string) bool { return fact != "" })
	return e
}

// A victimVote is what bears on the plugins' votes about one victim.
type victimVote struct {
	then             *Inspector
	victim, claimant *trace.Event
	vetoes           []trace.Veto
}

func (h victimVote) priority(job string) int32 {
	return scheduler.JobPriority(h.then.session.Input, job)
}

func (h victimVote) vote(v trace.Verdict) Vote {
	vote := Vote{Plugin: v.Plugin, Tier: int(v.Tier)}
	veto := slices.IndexFunc(h.vetoes, func(veto trace.Veto) bool { return veto.Plugin == v.Plugin })
	switch {
	case veto >= 0:
		vote.Stance, vote.Reason = Overruled, narrate.Code(h.vetoes[veto].Code, "")
	case v.Outcome == trace.Permit:
		vote.Stance, vote.Reason = Offered, h.offer(v.Plugin)
	case v.Outcome == trace.NotAsked:
		vote.Stance = NotAsked
	case v.Outcome == trace.Reject:
		vote.Stance, vote.Reason = Overruled, "it offered no pod of the node"
	default:
		vote.Stance = Unseen
	}
	return vote
}

// offer words the test that a plugin put the victim to.
func (h victimVote) offer(plugin string) string {
	switch words := narrate.Plugin(plugin); {
	case words.Ranks && h.victim.Job == h.claimant.Job:
		return "it has a lower priority than that pod of its own job"
	case words.Ranks:
		return fmt.Sprintf("its job has priority %d, below %d", h.priority(h.victim.Job), h.priority(h.claimant.Job))
	case h.victim.Queue != h.claimant.Queue:
		return cmp.Or(words.Reclaims, words.Preempts)
	default:
		return words.Preempts
	}
}

// queueFact tells of a victim that went for its queue's sake. The queue is
// asked only once the node has room.
func queueFact(before *trace.Event) string {
	refusal := refusalIn(before)
	if before.Point != trace.PointAllocatable || refusal.Outcome != trace.Reject {
		return ""
	}
	return "The node had room without evicting it, but the queue did not: " + groundsOf(refusal) + "."
}

// shareFact sets the victim's queue against its share, for a reclaim.
func (h victimVote) shareFact(e *Eviction) string {
	state := h.then.outline().Opened[e.Queue]
	step, ok := h.victim.Detail.(*trace.Step)
	if !ok || state == nil || state.Plugin == "" || e.Queue == e.ForQueue {
		return ""
	}
	var sums []string
	within := true
	for _, amount := range step.Request {
		held, deserved := state.Allocated.Of(amount.Name), state.Deserved.Of(amount.Name)
		if amount.Name != corev1.ResourcePods && deserved > 0 {
			within = within && held <= deserved+tolerance
			sums = append(sums, text.Amount(amount.Name, held)+" of "+text.Quantity(amount.Name, deserved))
		}
	}
	if len(sums) == 0 {
		return fmt.Sprintf("Queue %s deserved none of what the pod held.", e.Queue)
	}
	fact := fmt.Sprintf("As that session opened, queue %s held this of its share: %s.", e.Queue, text.List(sums, 0))
	unasked := func(v Vote) bool { return v.Plugin == state.Plugin && v.Stance == NotAsked && v.Tier > e.Tier }
	if within && slices.ContainsFunc(e.Votes, unasked) {
		fact += fmt.Sprintf(" It was within its share, but tier %d decided and %s was never asked. "+
			"To have shares respected, put %[2]s in tier %[1]d.", e.Tier, state.Plugin)
	}
	return fact
}

// priorityFact points out a preemption that priority did not decide.
func (h victimVote) priorityFact(e *Eviction) string {
	ours, theirs := h.priority(h.victim.Job), h.priority(h.claimant.Job)
	if e.Queue != e.ForQueue || h.victim.Job == h.claimant.Job || ours < theirs {
		return ""
	}
	return fmt.Sprintf("Priority did not decide this: its job has %d, and the other %d.", ours, theirs)
}

func overruledFact(e *Eviction) string {
	at := slices.IndexFunc(e.Votes, func(v Vote) bool { return v.Stance == Overruled })
	switch {
	case at < 0:
		return ""
	case e.Votes[at].Tier < e.Tier:
		return fmt.Sprintf("Tier %d offered no victim. That is no veto: Volcano then asks the next tier, and takes its answer.", e.Votes[at].Tier)
	}
	return "The plugins before it had no victim in common, and Volcano then takes the answer of the next plugin in the tier."
}
