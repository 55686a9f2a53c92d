package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/trace"
)

// VictimSelector decides which pods on a node may be evicted. One VictimSelector serves
// all the attempts of an action, since there can be millions.
type VictimSelector struct {
	s      *Session
	point  trace.Point
	voters []member[victimVoter]

	// The last attempt: who was there, what the action and each plugin said
	// of them, and the tier whose offer stood.
	tasks      []*Task
	excluded   []trace.Code
	candidates []*Task
	vetoes     [][]trace.Code
	offered    []bool
	tier       uint8
	victims    []*Task

	barren barren
}

// victimVoter puts the plugins of both points behind one signature.
type victimVoter struct {
	veto func(claimant *Task, candidates []*Task, vetoes []trace.Code)
	// protector is set if the plugin's word holds in every tier.
	protector Protector
	entitles  bool
}

// NewVictimSelector returns a selector for PointPreemptable or PointReclaimable.
func (s *Session) NewVictimSelector(point trace.Point) *VictimSelector {
	v := &VictimSelector{s: s, point: point}
	if point == trace.PointPreemptable {
		for _, m := range s.plugins.preemptable {
			v.addVoter(m.name, m.tier, m.impl, m.impl.Preemptable)
		}
	} else {
		for _, m := range s.plugins.reclaimable {
			v.addVoter(m.name, m.tier, m.impl, m.impl.Reclaimable)
		}
	}
	v.vetoes = make([][]trace.Code, len(v.voters))
	return v
}

func (v *VictimSelector) addVoter(name string, tier uint8, plugin Plugin, veto func(*Task, []*Task, []trace.Code)) {
	_, entitles := plugin.(Entitler)
	voter := victimVoter{veto: veto, entitles: entitles}
	if v.s.Profile.ProtectedPods {
		voter.protector, _ = plugin.(Protector)
	}
	v.voters = append(v.voters, member[victimVoter]{name, tier, voter})
}

// Begin begins an attempt on n, which [VictimSelector.End] ends. It returns the
// victims that the plugins offer, among the tasks for which exclude has no
// code, and whether there was any such task. The result is valid until the
// next attempt.
func (v *VictimSelector) Begin(claimant *Task, n *Node, exclude func(*Task) trace.Code) (victims []*Task, asked bool) {
	v.s.rec.begin(trace.Event{Kind: trace.KindAttempt, Node: n.Name()})
	v.tasks, v.excluded, v.candidates, v.victims, v.tier = v.s.TasksOn(n), v.excluded[:0], v.candidates[:0], v.victims[:0], 0
	v.tasks = v.s.following.victimsFirst(v.tasks)
	v.s.spend(3 * (1 + len(v.tasks)))
	for _, t := range v.tasks {
		code := exclude(t)
		v.excluded = append(v.excluded, code)
		if code == "" {
			v.candidates = append(v.candidates, t)
		}
	}
	if len(v.candidates) == 0 {
		return nil, false
	}
	v.vote(claimant)
	for i, t := range v.candidates {
		if v.offered[i] {
			v.victims = append(v.victims, t)
		}
	}
	return v.victims, true
}

// Entitles reports whether an [Entitler] offers t to claimant.
func (v *VictimSelector) Entitles(claimant, t *Task) bool {
	v.candidates = append(v.candidates[:0], t)
	for i, m := range v.voters {
		if m.impl.entitles {
			v.vetoes[i] = blank(v.vetoes[i], 1)
			m.impl.veto(claimant, v.candidates, v.vetoes[i])
			if v.vetoes[i][0] == "" {
				return true
			}
		}
	}
	return false
}

// Veto holds the vote on t alone. It returns the first veto, or none if t is offered.
func (v *VictimSelector) Veto(claimant, t *Task) trace.Veto {
	v.candidates, v.tier = append(v.candidates[:0], t), 0
	v.vote(claimant)
	if vetoes := v.vetoesOf(0); !v.offered[0] && len(vetoes) > 0 {
		return vetoes[0]
	}
	return trace.Veto{}
}

// vote intersects the offers within each tier until a tier ends with any.
// An empty offer is no veto: it only passes the question to the next tier
// (framework/session_plugins.go, Preemptable and Reclaimable).
func (v *VictimSelector) vote(claimant *Task) {
	v.offered = blank(v.offered, len(v.candidates))
	verdicts := v.s.rec.scratch[:0]
	var abandoned uint8
	afresh := true
	for i, m := range v.voters {
		verdict := trace.Verdict{Plugin: m.name, Tier: m.tier, Outcome: trace.NotAsked}
		v.vetoes[i] = v.vetoes[i][:0]
		heard := m.tier != abandoned && (v.tier == 0 || v.tier == m.tier)
		if heard || m.impl.protector != nil {
			v.vetoes[i] = blank(v.vetoes[i], len(v.candidates))
			m.impl.veto(claimant, v.candidates, v.vetoes[i])
			verdict.Outcome = trace.Permit
			if !slices.Contains(v.vetoes[i], "") {
				verdict.Outcome, verdict.Code = trace.Reject, v.vetoes[i][0]
			}
		}
		if heard {
			if verdict.Outcome == trace.Reject {
				abandoned = m.tier
			}
			v.narrow(v.vetoes[i], m.tier, afresh && v.tier == 0)
			afresh = afresh && (v.tier == 0 || !v.s.Profile.FirstOfferIsFinal)
		}
		verdicts = append(verdicts, verdict)
	}
	v.withdrawProtected()
	v.s.rec.scratch = verdicts
	v.s.rec.ask(ballot{point: v.point}, v.tier != 0, verdicts)
}

func (v *VictimSelector) withdrawProtected() {
	for i, m := range v.voters {
		if m.impl.protector == nil {
			continue
		}
		for at, code := range v.vetoes[i] {
			v.offered[at] = v.offered[at] && (code == "" || !m.impl.protector.Protects(code))
		}
		if !slices.Contains(v.offered, true) {
			v.tier = 0
		}
	}
}

// narrow intersects the offer with a plugin's, or adopts that.
func (v *VictimSelector) narrow(vetoes []trace.Code, tier uint8, adopt bool) {
	v.tier = 0
	for i, code := range vetoes {
		v.offered[i] = code == "" && (adopt || v.offered[i])
		if v.offered[i] {
			v.tier = tier
		}
	}
}

func blank[T any](reuse []T, n int) []T {
	reuse = slices.Grow(reuse[:0], n)[:n]
	clear(reuse)
	return reuse
}
