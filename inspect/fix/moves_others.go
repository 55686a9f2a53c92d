package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// removeStuck removes the jobs that reserve a limit and can never start.
func removeStuck(s *situation) {
	var stuck []victim
	empty := true
	for _, l := range s.cause.Limits {
		for _, holder := range l.Holders {
			if holder.Stuck != "" && holder.Others == 0 {
				stuck = s.withVictim(stuck, s.in.Group(holder.Job.String()))
				empty = empty && holder.Stuck == inspect.PodsMissing
			}
		}
	}
	why := func(victims []victim) string {
		switch {
		case empty && !slices.ContainsFunc(victims, func(v victim) bool { return len(v.Pods) > 0 }):
			return ", for which there are no pods"
		case len(victims) > 1:
			return ", which cannot start as they are"
		}
		return ", which cannot start as it is"
	}
	if len(stuck) > 0 {
		s.offer(upTo(len(stuck), func(n int) move { return s.removing(setting{"stuck", stuck[0].Group}, stuck[:n], why, costLeftover) }))
	}
}

// stopHolders removes running jobs until a limit has room, the smallest that
// is enough if there is one.
func stopHolders(s *situation) {
	if len(s.cause.Limits) == 0 {
		return
	}
	need := s.excess(s.cause.Limits[0])
	holders := lists.Filter(s.cause.Limits[0].Holders, func(h inspect.Holder) bool {
		return h.Others == 0 && h.Held > 0 && len(s.withVictim(nil, s.in.Group(h.Job.String()))) > 0
	})
	if enough := lists.Filter(holders, func(h inspect.Holder) bool { return h.Held+tolerance >= need }); len(enough) > 0 {
		holders = []inspect.Holder{slices.MinFunc(enough, func(a, b inspect.Holder) int { return cmp.Compare(a.Held, b.Held) })}
	}
	var victims []victim
	for _, holder := range lists.First(holders, maxStopped) {
		victims, need = s.withVictim(victims, s.in.Group(holder.Job.String())), need-holder.Held
		if need <= tolerance {
			s.offerToStop(victims)
			return
		}
	}
}

// stopOccupants removes the jobs whose pods a cause names as being in the way.
func stopOccupants(s *situation) {
	var victims []victim
	for _, pod := range s.namedPods() {
		if pod.Node != "" && s.cause.Stage == inspect.StageNodes {
			victims = s.withVictim(victims, s.in.WorkloadOf(pod))
		}
	}
	s.offerToStop(victims)
}

// maxStopped is the most running jobs that a fix may remove.
const maxStopped = 3

func (s *situation) offerToStop(victims []victim) {
	if len(victims) > 0 && len(victims) <= maxStopped {
		s.offer(s.removing(setting{"stop", victims[0].key.String()}, victims, nil, 0))
	}
}

// clearTerminating is for the pods that should long be gone.
func clearTerminating(s *situation) {
	isOverdue := func(pod *cluster.Pod) bool {
		return simulation.Overdue(pod, s.input.Now) && !simulation.OnEveryNode(pod)
	}
	if overdue := lists.Filter(s.namedPods(), isOverdue); len(overdue) > 0 {
		s.offer(clearing(overdue))
	}
}

func clearing(overdue []*cluster.Pod) move {
	names := func(pods []*cluster.Pod) string {
		return text.List(lists.Map(pods, func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), maxNames)
	}
	forced := lists.Filter(overdue, func(pod *cluster.Pod) bool { return !isStateful(pod) })
	m := move{
		sets: setting{field: "clear"}, words: "get " + names(overdue) + " to end", cost: costOthersDue, stops: len(forced) > 0,
		victims: len(overdue), sparing: func(i int) move { return clearing(slices.Delete(slices.Clone(overdue), i, i+1)) },
	}
	if len(forced) == len(overdue) {
		m.words = "force the deletion of " + names(forced)
	}
	if m.stops {
		m.harm = []string{"the containers of " + names(forced) + " may go on running, also beside a replacement, and no finalizer does its work"}
	}
	m.apply = func(d *draft.Draft) {
		for _, pod := range overdue {
			if isStateful(pod) {
				d.ByHand(whatToCheck(pod))
				d.Vanish(cluster.KeyOf(pod))
			} else {
				d.Force(pod)
			}
		}
	}
	return m
}

// isStateful reports whether a pod's owner promises that no two of its name run at once.
func isStateful(pod *cluster.Pod) bool {
	owner, _ := cluster.NamedOwner(pod)
	return owner.Kind.Name() == "StatefulSet"
}

func whatToCheck(pod *cluster.Pod) string {
	check := fmt.Sprintf("Check that the kubelet of %s runs, or that the machine is off", pod.Node)
	if len(pod.Finalizers) > 0 {
		check += ", and what keeps " + the("finalizer", pod.Finalizers)
	}
	return fmt.Sprintf("%s. Do not force %s out: its StatefulSet would start a second while it may still run.", check, cluster.NameOf(pod))
}
