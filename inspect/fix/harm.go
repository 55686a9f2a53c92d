package fix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// displaced returns the jobs that get further without the plan than with it.
func (s *search) displaced(t *trial) []cluster.Key {
	var jobs []cluster.Key
	for job, pods := range s.baseline.started {
		if t.started[job]-t.evicted[job] < pods-s.baseline.evicted[job] && t.evicted[job] <= s.baseline.evicted[job] {
			jobs = append(jobs, job)
		}
	}
	for job := range s.baseline.admitted {
		if !t.admitted[job] && s.baseline.started[job] == 0 {
			jobs = append(jobs, job)
		}
	}
	return sortedKeys(slices.DeleteFunc(jobs, func(job cluster.Key) bool {
		return slices.ContainsFunc(t.changes, func(c simulation.Change) bool { return c.Op == simulation.OpDelete && c.Key() == job })
	}))
}

// helped returns the other jobs that start with the plan, and not without it.
func (s *search) helped(t *trial) []cluster.Key {
	return sortedKeys(filter(slices.Collect(maps.Keys(t.started)), func(job cluster.Key) bool {
		return s.baseline.started[job] == 0 && t.evicted[job] == 0
	}))
}

// harm says what the simulation did to others that it would not have done
// without the plan, and what that costs.
func (s *search) harm(t *trial) (harm []string, total cost) {
	var victims []string
	for _, job := range sortedKeys(slices.Collect(maps.Keys(t.evicted))) {
		if pods := t.evicted[job] - s.baseline.evicted[job]; pods > 0 {
			victims, total = append(victims, fmt.Sprintf("%s of %s", text.Count(pods, "pod"), nameOf(job))), total+costEviction+cost(pods)/10
		}
	}
	if len(victims) > 0 {
		harm = append(harm, "evicts "+text.List(victims, maxNames))
	}
	if jobs := s.displaced(t); len(jobs) > 0 {
		harm = append(harm, text.List(mapped(jobs, nameOf), maxNames)+" would otherwise go ahead, and must now wait")
		total += costDisplacing * cost(len(jobs))
	}
	lost, price := lossWords(t.draft.Loss())
	harm, total = append(harm, lost...), total+price
	if !t.sim.Settled() && len(victims) > 0 {
		harm = append(harm, fmt.Sprintf("the cluster has not settled after %d sessions", simulation.MaxSessions))
	}
	return harm, total
}

// lossWords says what a plan's commands take with them, and what that costs.
func lossWords(loss draft.Loss) (harm []string, total cost) {
	if loss.Restarted > 0 {
		harm, total = append(harm, "restarts "+text.Count(loss.Restarted, "running pod")), total+costRestart
	}
	if loss.Redone > 0 {
		harm, total = append(harm, "the work of "+text.Count(loss.Redone, "finished pod")+" is done again"), total+costRestart
	}
	isClaim := func(key cluster.Key) bool { return key.Kind == cluster.KindClaim }
	if claims := mapped(filter(loss.Objects, isClaim), cluster.Key.String); len(claims) > 0 {
		harm, total = append(harm, "deletes "+text.List(claims, 0)+", data and all"), total+costData
	}
	if others := slices.DeleteFunc(loss.Objects, isClaim); len(others) > 0 {
		harm = append(harm, "deletes "+text.List(mapped(others, cluster.Key.String), 0))
	}
	if len(loss.Cascading) > 0 {
		harm = append(harm, "any ConfigMap, Service or other unread object that "+ownersOwn(loss.Cascading)+" is deleted with it")
	}
	return harm, total
}

// lossNotes says what is left over once a plan's commands have run.
func lossNotes(loss draft.Loss) (notes []string) {
	if len(loss.Freed) > 0 {
		notes = append(notes, fmt.Sprintf("It keeps %s, which will then outlive the job.", text.List(mapped(loss.Freed, cluster.Key.String), 0)))
	}
	if len(loss.Orphaning) > 0 {
		notes = append(notes, "Any ConfigMap or Service that "+ownersOwn(loss.Orphaning)+" is kept, without an owner.")
	}
	if loss.Saved != "" {
		notes = append(notes, "If it fails after the deletion, kubectl create -f the file "+loss.Saved+" that it saved.")
	}
	return notes
}

func ownersOwn(owners []cluster.Key) string {
	if len(owners) > 1 {
		return "one of them owns"
	}
	return "the " + owners[0].Kind.Name() + " owns"
}
