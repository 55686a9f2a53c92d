package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// scoreTolerance covers the order in which floats were added.
const scoreTolerance = 1e-6

// following is the input's Follow, indexed. It is empty but in a shadow's evidence.
type following struct {
	moves map[string]cluster.Move
	// victims holds the evictions that the session has not been seen to make.
	victims []cluster.Move
}

func newFollowing(moves []cluster.Move) (f following) {
	if len(moves) > 0 {
		f.moves = make(map[string]cluster.Move, len(moves))
	}
	for _, move := range moves {
		f.moves[move.Pod] = move
	}
	f.victims = lists.Filter(moves, func(m cluster.Move) bool { return m.Evicted })
	return f
}

// followVolcano turns the choice of own into one of Volcano's node, if that has room as soon.
func (t *Table) followVolcano(task *Task, own *Node, choice *trace.Choice) *Node {
	move, found := t.s.following.moves[task.Name]
	if !found || move.Evicted {
		return own
	}
	n, best := t.s.NodeNamed(move.Node), t.ranking.best()
	if move.Tie {
		if n != nil && t.ranking.leaf(n.ID).compare(best) == 0 {
			return n
		}
		return own
	}
	choice.Volcano = &trace.Followed{Node: move.Node, Own: own.Name()}
	if n == nil || n == own || t.ranking.leaf(n.ID).class != best.class {
		return own
	}
	choice.Score, choice.Ties = t.ranking.leaf(n.ID).total, max(choice.Ties, 2)
	if lead := best.total - choice.Score; lead >= scoreTolerance {
		choice.Volcano.Lead, choice.Ties = lead, 1
	}
	return n
}

// firstToSearch returns the node at which a search for victims begins among
// equals: that of Volcano's next victim, or else any.
func (s *Session) firstToSearch(t *Task) int32 {
	for f := &s.following; len(f.victims) > 0; f.victims = f.victims[1:] {
		stays := func(victim *Task) bool {
			return victim.Name == f.victims[0].Pod && victim.Status != taskstatus.Releasing
		}
		if n := s.NodeNamed(f.victims[0].Node); n != nil && slices.ContainsFunc(s.TasksOn(n), stays) {
			return n.ID
		}
	}
	return int32(s.Draw(t, len(s.Nodes)))
}

// victimsFirst puts Volcano's victims ahead of a node's other tasks, which it takes in map order.
func (f *following) victimsFirst(tasks []*Task) []*Task {
	if len(f.victims) == 0 {
		return tasks
	}
	spared := func(t *Task) int { return lists.OneIf(!f.moves[t.Name].Evicted) }
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b *Task) int { return spared(a) - spared(b) })
}
