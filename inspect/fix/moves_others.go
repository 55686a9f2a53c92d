package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// removeStuck removes the jobs that reserve a limit and can never start.
func (s *situation) removeStuck(c *inspect.Cause) []move {
	var stuck []victim
	empty := true
	for _, l := range c.Limits {
		for _, holder := range l.Holders {
			if holder.Stuck != "" && holder.Others == 0 {
				stuck = s.withVictim(stuck, s.in.Group(holder.Job.String()))
				empty = empty && holder.Stuck == inspect.PodsMissing
			}
		}
	}
	if len(stuck) == 0 {
		return nil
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
	return []move{dialled(len(stuck), 1, func(n int) move { return s.removing("stuck "+stuck[0].Group, stuck[:n], why, costLeftover) })}
}

// stopHolders removes running jobs until a limit has room, the smallest that
// is enough if there is one.
func (s *situation) stopHolders(c *inspect.Cause) []move {
	if len(c.Limits) == 0 {
		return nil
	}
	need := excess(c, c.Limits[0])
	holders := filter(c.Limits[0].Holders, func(h inspect.Holder) bool {
		return h.Others == 0 && h.Held > 0 && len(s.withVictim(nil, s.in.Group(h.Job.String()))) > 0
	})
	if enough := filter(holders, func(h inspect.Holder) bool { return h.Held+tolerance >= need }); len(enough) > 0 {
		holders = []inspect.Holder{slices.MinFunc(enough, func(a, b inspect.Holder) int { return cmp.Compare(a.Held, b.Held) })}
	}
	var victims []victim
	for _, holder := range first(holders, maxStopped) {
		if victims, need = s.withVictim(victims, s.in.Group(holder.Job.String())), need-holder.Held; need <= tolerance {
			return s.stopping(victims)
		}
	}
	return nil
}

// stopOccupants removes the jobs whose pods a cause names as being in the way.
func (s *situation) stopOccupants(c *inspect.Cause) []move {
	var victims []victim
	for _, o := range c.Objects {
		if pod, ok := s.cluster().Get(o.Key()).(*cluster.Pod); ok && pod.Node != "" && c.Stage == inspect.StageNodes {
			victims = s.withVictim(victims, s.in.WorkloadOf(pod))
		}
	}
	return s.stopping(victims)
}

// maxStopped is the most running jobs that a fix may remove.
const maxStopped = 3

func (s *situation) stopping(victims []victim) []move {
	if len(victims) == 0 || len(victims) > maxStopped {
		return nil
	}
	return []move{s.removing("stop "+victims[0].key.String(), victims, nil, 0)}
}

// clearTerminating is for the pods that should long be gone.
func (s *situation) clearTerminating(c *inspect.Cause) []move {
	var overdue []*cluster.Pod
	for _, o := range c.Objects {
		if pod, ok := s.cluster().Get(o.Key()).(*cluster.Pod); ok && simulation.Overdue(pod, s.input.Now) && !simulation.OnEveryNode(pod) {
			overdue = append(overdue, pod)
		}
	}
	if len(overdue) == 0 {
		return nil
	}
	return []move{clearing(overdue)}
}

func clearing(overdue []*cluster.Pod) move {
	names := func(pods []*cluster.Pod) string {
		return text.List(mapped(pods, func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), maxNames)
	}
	m := move{id: "clear", words: "get " + names(overdue) + " to end", cost: costOthersDue}
	forced := filter(overdue, func(pod *cluster.Pod) bool { return !isStateful(pod) })
	if len(forced) == len(overdue) {
		m.words = "force the deletion of " + names(forced)
	}
	if m.stops = len(forced) > 0; m.stops {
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
	if len(overdue) > 1 {
		m.victims, m.sparing = len(overdue), func(i int) move { return clearing(slices.Delete(slices.Clone(overdue), i, i+1)) }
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
