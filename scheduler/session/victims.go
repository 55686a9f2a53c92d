package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// Hearing decides which pods on a node may be evicted. One Hearing serves
// all the attempts of an action, since there can be millions.
type Hearing struct {
	s      *Session
	point  trace.Point
	voters []member[victimVoter]

	// The last attempt: who was there, what the action and each plugin said
	// of them, and the tier whose offer stood.
	tasks      []*Task
	excluded   []trace.Code
	candidates []*Task
	spared     [][]trace.Code
	offered    []bool
	tier       uint8
	victims    []*Task
}

// victimVoter puts the plugins of both points behind one signature.
type victimVoter struct {
	spare func(claimant *Task, candidates []*Task, spared []trace.Code)
	// protector is set if the plugin's word holds in every tier.
	protector Protector
}

// NewHearing returns a hearing for PointPreemptable or PointReclaimable.
func (s *Session) NewHearing(point trace.Point) *Hearing {
	h := &Hearing{s: s, point: point}
	if point == trace.PointPreemptable {
		for _, m := range s.plugins.preemptable {
			h.addVoter(m.name, m.tier, m.impl, m.impl.Preemptable)
		}
	} else {
		for _, m := range s.plugins.reclaimable {
			h.addVoter(m.name, m.tier, m.impl, m.impl.Reclaimable)
		}
	}
	h.spared = make([][]trace.Code, len(h.voters))
	return h
}

func (h *Hearing) addVoter(name string, tier uint8, plugin Plugin, spare func(*Task, []*Task, []trace.Code)) {
	voter := victimVoter{spare: spare}
	if h.s.Safeguards.ProtectedPods {
		voter.protector, _ = plugin.(Protector)
	}
	h.voters = append(h.voters, member[victimVoter]{name, tier, voter})
}

// Begin begins an attempt on n, which [Hearing.End] ends. It returns the
// victims that the plugins offer, among the tasks for which exclude has no
// code, and whether there was any such task. The result is valid until the
// next attempt.
func (h *Hearing) Begin(claimant *Task, n *Node, exclude func(*Task) trace.Code) (victims []*Task, asked bool) {
	h.s.rec.begin(trace.Event{Kind: trace.KindAttempt, Node: n.Name()})
	h.tasks, h.excluded, h.candidates, h.victims, h.tier = h.s.TasksOn(n), h.excluded[:0], h.candidates[:0], h.victims[:0], 0
	for _, t := range h.tasks {
		code := exclude(t)
		if h.excluded = append(h.excluded, code); code == "" {
			h.candidates = append(h.candidates, t)
		}
	}
	if len(h.candidates) == 0 {
		return nil, false
	}
	h.vote(claimant)
	for i, t := range h.candidates {
		if h.offered[i] {
			h.victims = append(h.victims, t)
		}
	}
	return h.victims, true
}

// vote intersects the offers within each tier until a tier ends with any.
// An empty offer is no veto: it only passes the question to the next tier.
func (h *Hearing) vote(claimant *Task) {
	h.offered = blank(h.offered, len(h.candidates))
	verdicts := h.s.rec.scratch[:0]
	var abandoned uint8
	for i, m := range h.voters {
		verdict := trace.Verdict{Plugin: m.name, Tier: m.tier, Outcome: trace.NotAsked}
		h.spared[i] = h.spared[i][:0]
		heard := m.tier != abandoned && (h.tier == 0 || h.tier == m.tier)
		if heard || m.impl.protector != nil {
			h.spared[i] = blank(h.spared[i], len(h.candidates))
			m.impl.spare(claimant, h.candidates, h.spared[i])
			verdict.Outcome = trace.Permit
			if !slices.Contains(h.spared[i], "") {
				verdict.Outcome, verdict.Code = trace.Reject, h.spared[i][0]
			}
		}
		if heard {
			if verdict.Outcome == trace.Reject {
				abandoned = m.tier
			}
			h.narrow(h.spared[i], m.tier)
		}
		verdicts = append(verdicts, verdict)
	}
	h.withdrawProtected()
	h.s.rec.scratch = verdicts
	h.s.rec.ask(ballot{point: h.point}, h.tier != 0, verdicts)
}

func (h *Hearing) withdrawProtected() {
	for i, m := range h.voters {
		if m.impl.protector == nil {
			continue
		}
		for at, code := range h.spared[i] {
			h.offered[at] = h.offered[at] && (code == "" || !m.impl.protector.Protects(code))
		}
		if !slices.Contains(h.offered, true) {
			h.tier = 0
		}
	}
}

// narrow intersects the offer with a plugin's, or adopts that if there is none.
func (h *Hearing) narrow(spared []trace.Code, tier uint8) {
	adopt := h.tier == 0
	h.tier = 0
	for i, code := range spared {
		if h.offered[i] = code == "" && (adopt || h.offered[i]); h.offered[i] {
			h.tier = tier
		}
	}
}

func blank[T any](reuse []T, n int) []T {
	reuse = slices.Grow(reuse[:0], n)[:n]
	clear(reuse)
	return reuse
}
