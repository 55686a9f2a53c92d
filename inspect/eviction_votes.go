package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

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
	shares := lists.Filter(state.Deserved, func(share cluster.Amount) bool { return share.Name != corev1.ResourcePods && share.Value > 0 })
	ofPod := func(share cluster.Amount) bool { return step.Request.Of(share.Name) > 0 }
	if !slices.ContainsFunc(shares, ofPod) {
		return fmt.Sprintf("Queue %s deserved none of what the pod held.", e.Queue)
	}
	// A queue can lose a pod for being over its share of something that the pod does not hold.
	exceeded := func(share cluster.Amount) bool { return state.Allocated.Of(share.Name) > share.Value+tolerance }
	var sums []string
	for _, share := range shares {
		if ofPod(share) || exceeded(share) {
			sums = append(sums, text.Amount(share.Name, state.Allocated.Of(share.Name))+" of "+text.Quantity(share.Name, share.Value))
		}
	}
	fact := fmt.Sprintf("As that session opened, queue %s held this of its share: %s.", e.Queue, text.List(sums, 0))
	unasked := func(v Vote) bool { return v.Plugin == state.Plugin && v.Stance == NotAsked && v.Tier > e.Tier }
	if !slices.ContainsFunc(shares, exceeded) && slices.ContainsFunc(e.Votes, unasked) {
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
