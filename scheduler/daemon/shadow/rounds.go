package shadow

import (
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// Volcano sends a session's binds and evictions one by one, and each kind of
// object reaches the shadow by a watch of its own. So moves wait for the rest.
const (
	// lull is how long without a further move ends one that could have been larger.
	lull = 2 * time.Second
	// patience is the same for a gang that is short of pods, of its PodGroup or of
	// a node. It is also how long a whole gang may go on growing.
	patience = 10 * time.Second
	// These bound the clusters that are held, and the sessions that one review records.
	maxRounds, roundsPerReview = 16, 2
)

// A round is the moves that began to show between two sessions, with what
// followed of the same decisions.
type round struct {
	moves moves
	// cluster is the first in which they showed, and previous the one before.
	cluster, previous *cluster.Cluster
	// settled is set if the nodes had been left alone until then.
	settled bool
	began   time.Time
	// moved is when each act last grew.
	moved map[act]time.Time
}

// gather adds each move to the round that waits for it, and the others to next.
func (j *Judge) gather(m moves, next *round) {
	next.moves, next.moved = moves{}, map[act]time.Time{}
	for a, objects := range m {
		r := next
		for _, open := range j.rounds {
			if open.moves[a] != nil || a.decision == trace.TopicAdmit && open.moves[act{trace.TopicBind, a.job}] != nil {
				r = open
			}
		}
		r.moves[a], r.moved[a] = append(r.moves[a], objects...), next.began
	}
	if len(next.moves) > 0 {
		j.rounds = append(j.rounds, next)
	}
}

// due takes out the rounds that are to be judged now, oldest first. With
// hurry, none waits for more.
func (j *Judge) due(now cluster.Input, hurry bool) (due []*round) {
	gangs, overflow := j.countGangs(now.Cluster), len(j.rounds)-maxRounds
	j.rounds = slices.DeleteFunc(j.rounds, func(r *round) bool {
		taken := len(due) < roundsPerReview && (hurry || len(due) < overflow || r.complete(now, gangs))
		if taken {
			due = append(due, r)
		}
		return taken
	})
	return due
}

type gangCount struct{ bound, waiting int32 }

// countGangs counts the pods of the jobs in the open rounds.
func (j *Judge) countGangs(c *cluster.Cluster) map[string]*gangCount {
	gangs := map[string]*gangCount{}
	for _, r := range j.rounds {
		for a := range r.moves {
			if a.decision == trace.TopicBind {
				gangs[a.job] = new(gangCount)
			}
		}
	}
	if len(gangs) == 0 {
		return nil
	}
	for pod := range c.Pods().All() {
		switch gang := gangs[pod.Job()]; {
		case gang == nil:
		case pod.Waiting():
			gang.waiting++
		case pod.Node != "":
			gang.bound++
		}
	}
	return gangs
}

func (r *round) complete(now cluster.Input, gangs map[string]*gangCount) bool {
	unknownNode := func(o cluster.Object) bool { return now.Cluster.Nodes().Get("", o.(*cluster.Pod).Node) == nil }
	for a, objects := range r.moves {
		var wait time.Duration
		switch group, gang := r.group(a.job, now.Cluster), gangs[a.job]; {
		case a.decision == trace.TopicAdmit:
		case a.decision == trace.TopicEvict:
			wait = lull
		case group == nil || slices.ContainsFunc(objects, unknownNode) || gang.waiting > 0 && gang.bound < group.Spec.MinMember:
			wait = patience
		case gang.waiting > 0 && now.Now.Sub(r.began) < patience:
			wait = lull
		}
		if now.Now.Sub(r.moved[a]) < wait {
			return false
		}
	}
	return true
}
