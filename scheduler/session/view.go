package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/trace"
)

// A view is how the [Expected] outlook loses track of the nodes. Volcano keeps a
// second copy of them for kube-scheduler's rules and scores, which only the plugin
// predicates updates (plugins/predicates/predicates.go, OnSessionOpen). The zero
// value never loses track.
type view struct {
	frozen, freesSharedPorts, losesVictims bool
	// lost holds the pods that are on their nodes again, unseen.
	lost []*Task
	// misled is set once the rules may pass a node that they should not.
	misled bool
	// slips counts the lasting errors.
	slips uint64
}

// FreezeView has scores see every node as it was when the session opened.
func (s *Session) FreezeView() { s.view.frozen = !s.Profile.SoundRules }

// KeepView has a pod that leaves a node free its host ports for all that share
// them. With losesVictims, one whose eviction is undone does not come back.
func (s *Session) KeepView(losesVictims bool) {
	if !s.Profile.SoundRules {
		s.view.freesSharedPorts, s.view.losesVictims = true, losesVictims
	}
}

// SkipsRules reports whether a bug that leaves a rule out is followed. Binds are then checked against that rule.
func (s *Session) SkipsRules(bug bool) bool {
	bug = bug && !s.Profile.SoundRules
	s.view.misled = s.view.misled || bug
	return bug
}

// A freedPort is one that its holder is no longer seen to have, since another pod left with it.
type freedPort struct {
	holder *index.Pod
	port   index.HostPort
	by     *Task
}

func (n *Node) hasFreed(holder *index.Pod, port index.HostPort) bool {
	return slices.ContainsFunc(n.freed, func(f freedPort) bool { return f.holder == holder && f.port == port })
}

// see brings the view in line with a step that was just taken or undone, and returns the sign that it sees.
func (s *Session) see(step Step, how direction) (sign int) {
	t, n := step.Task, step.Node
	switch evicts := step.Kind == trace.KindEvict; {
	case s.view.frozen:
		t.unseen = !evicts
	case t.unseen:
	case !evicts && how == forward:
		return 1
	case !evicts:
		n.freed = slices.DeleteFunc(n.freed, func(f freedPort) bool { return f.holder == t.Pod })
		if how == abandoned && s.freePorts(t, n) {
			s.slip()
		}
		return -1
	case how == forward:
		n.hidden = append(n.hidden, t)
		s.freePorts(t, n)
		return -1
	case how == abandoned && s.view.losesVictims:
		t.unseen, s.view.lost = true, append(s.view.lost, t)
		s.slip()
	default:
		n.hidden = slices.DeleteFunc(n.hidden, func(other *Task) bool { return other == t })
		n.freed = slices.DeleteFunc(n.freed, func(f freedPort) bool { return f.by == t })
		if held := func(f freedPort) bool { return f.holder == t.Pod }; how == abandoned && slices.ContainsFunc(n.freed, held) {
			n.freed = slices.DeleteFunc(n.freed, held)
			s.slip()
		}
		return 1
	}
	return 0
}

// freePorts reports whether the pod that left n has taken a port from another.
func (s *Session) freePorts(left *Task, n *Node) (freed bool) {
	if !s.view.freesSharedPorts {
		return false
	}
	for port := range left.Pod.HostPorts() {
		for holder, held := range Expected.Ports(n) {
			if held == port {
				n.freed, freed = append(n.freed, freedPort{holder, port, left}), true
			}
		}
	}
	s.view.misled = s.view.misled || freed
	return freed
}

// slip notes an error that no step accounts for, so that [Session.State] tells before from after.
func (s *Session) slip() {
	s.view.slips++
	s.state, s.view.misled = s.state^scramble(^s.view.slips), true
}

// breach returns what would refuse n if the view had kept track of it.
func (t *Table) breach(n *Node) trace.Code {
	if !t.s.view.misled {
		return ""
	}
	if t.actual == nil {
		t.actual = t.s.rulesIn(Actual, t.task)
	}
	return t.actual.objection(n)
}

func (s *Session) warnOfBreach(t *Task) {
	if t.Breaks != "" {
		s.Warn(trace.CodeRuleBroken, t.Name, "a bug of %s binds %s to %s against the rule %s", s.Program(), t.Name, t.Node.Name(), t.Breaks)
	}
}

func (s *Session) warnOfLostVictims() {
	s.WarnOfAny(trace.CodeVictimsUnseen, "", "after undoing their eviction, Volcano's node rules and scores no longer saw %s",
		lists.Map(s.view.lost, func(t *Task) string { return t.Name }))
}
