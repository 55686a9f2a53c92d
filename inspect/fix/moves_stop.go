package fix

import (
	"cmp"
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// maxStopped is the most running jobs that a fix may remove.
const maxStopped = 3

// stopParties ends a deadlock. The pods that it stops do no work.
func stopParties(s *situation) {
	if s.answer.Deadlock == nil || s.cause != s.answer.Root() {
		return
	}
	var victims []victim
	for _, job := range s.answer.Deadlock.Remove {
		victims = s.withVictim(victims, s.in.Group(job.String()))
	}
	for i := range victims {
		victims[i].stalled = true
	}
	// What only reserves a limit is for removeStuck, which says why it is of no use.
	reserves := slices.ContainsFunc(s.cause.Limits, func(l inspect.Limit) bool {
		return slices.ContainsFunc(l.Holders, func(h inspect.Holder) bool { return h.Stuck != "" })
	})
	if !slices.ContainsFunc(victims, func(v victim) bool { return len(v.running) > 0 || !reserves }) {
		return
	}
	for _, victims := range s.waysToStop(victims) {
		m := s.removing(setting{"stop", victims[0].key.String()}, victims, func([]victim) string { return ", to end the deadlock" }, costDeadlock)
		m.endsDeadlock = len(victims) == len(s.answer.Deadlock.Remove)
		if cheapest := s.answer.Deadlock.Parties[0]; cheapest.Job.String() == s.answer.Workload.Group && cheapest.Priority < victims[0].priority {
			m = m.noting("Deleting this job instead also ends the deadlock, and lets " + nameOf(victims[0].key) + " run first.")
		}
		s.offer(m)
	}
}

// stopHolders removes running jobs until a limit has room.
func stopHolders(s *situation) {
	if len(s.cause.Limits) == 0 {
		return
	}
	var jobs []*workload.Workload
	held, need := map[*workload.Workload]float64{}, s.excess(s.cause.Limits[0])
	for _, h := range s.cause.Limits[0].Holders {
		if h.Others == 0 && h.Held > 0 {
			w := s.in.WorkloadOfHolder(h)
			jobs, held[w] = append(jobs, w), h.Held
		}
	}
	s.stopLowest(jobs, func(gone []*workload.Workload) (freed float64) {
		for _, w := range gone {
			freed += held[w]
		}
		return (freed + tolerance) / max(need, tolerance)
	})
}

// stopNeighbours removes running jobs until the nodes that the pods may use have room for them.
func stopNeighbours(s *situation) {
	if s.cause.Pod == nil || s.cause.Code == inspect.PodTooLarge {
		return
	}
	survey, free := s.survey(), map[string][]float64{}
	var jobs []*workload.Workload
	seen := map[string]bool{}
	for _, node := range lists.First(s.usableNodes(), maxNeighbourNodes) {
		free[node.Node.Name] = node.Free
		for _, pod := range s.in.Scheduler().NodePods(node.Node.Name) {
			if pod.Active() && !isSystemPod(pod) && !seen[pod.Job()] {
				seen[pod.Job()], jobs = pod.Job() != "", append(jobs, s.in.WorkloadOf(pod))
			}
		}
	}
	// slots counts the pods that some room holds, and a little for being near one more.
	slots := func(room []float64) float64 {
		fitting := math.Inf(1)
		for i, wanted := range survey.Request {
			fitting = min(fitting, max(room[i], 0)/wanted)
		}
		whole := math.Floor(fitting + tolerance)
		return whole + (fitting-whole)*(fitting-whole)/maxNeighbourNodes
	}
	type holding struct {
		node    string
		amounts []float64
	}
	holdings := map[*workload.Workload][]holding{}
	for _, w := range jobs {
		for _, pod := range lists.Filter(w.Pods, func(pod *cluster.Pod) bool { return pod.Active() && free[pod.Node] != nil }) {
			holdings[w] = append(holdings[w], holding{pod.Node, lists.Map(survey.Resources, s.in.Scheduler().Request(pod).Of)})
		}
	}
	s.stopLowest(jobs, func(gone []*workload.Workload) (gained float64) {
		var nodes []string
		after := map[string][]float64{}
		for _, w := range gone {
			for _, held := range holdings[w] {
				if after[held.node] == nil {
					nodes, after[held.node] = append(nodes, held.node), slices.Clone(free[held.node])
				}
				for i, amount := range held.amounts {
					after[held.node][i] += amount
				}
			}
		}
		for _, node := range nodes {
			gained += slots(after[node]) - math.Floor(slots(free[node]))
		}
		return gained / float64(s.cause.Pod.Count)
	})
}

// maxNeighbourNodes bounds the nodes whose jobs are weighed.
const maxNeighbourNodes = 256

// stopLowest offers to remove few jobs, of as low a priority as will do, and the next
// best such set. progress is the part of what is needed that some jobs' end frees.
func (s *situation) stopLowest(jobs []*workload.Workload, progress func(gone []*workload.Workload) float64) {
	priority := map[*workload.Workload]int32{}
	var levels []int32
	for _, w := range jobs {
		priority[w] = s.priorityOf(w)
		levels = append(levels, priority[w])
	}
	sets := 0
	for _, level := range lists.SortedSet(levels) {
		victims := s.fewest(lists.Filter(jobs, func(w *workload.Workload) bool { return priority[w] <= level }), progress)
		if slices.ContainsFunc(victims, func(v victim) bool { return v.priority == level }) {
			s.offerToStop(victims)
			sets++
		}
		if sets == 2 {
			return
		}
	}
}

// fewest picks the job that frees most until enough is free, and for the last the
// smallest that will do. It returns nothing if that takes too many.
func (s *situation) fewest(jobs []*workload.Workload, progress func(gone []*workload.Workload) float64) (victims []victim) {
	const maxAsked = 20 // Whether a job may be removed is dear to tell.
	var gone []*workload.Workload
	for range maxStopped {
		reached := map[*workload.Workload]float64{}
		for _, w := range jobs {
			reached[w] = progress(append(slices.Clip(gone), w))
		}
		slices.SortStableFunc(jobs, func(a, b *workload.Workload) int {
			return cmp.Or(cmp.Compare(min(reached[b], 1), min(reached[a], 1)), s.reluctance(a)-s.reluctance(b),
				cmp.Compare(reached[a], reached[b]), len(a.Pods)-len(b.Pods))
		})
		at := slices.IndexFunc(lists.First(jobs, maxAsked), func(w *workload.Workload) bool {
			victims = s.withVictim(victims, w)
			return len(victims) > len(gone)
		})
		if at < 0 {
			break
		}
		if reached[jobs[at]] >= 1 {
			return victims
		}
		gone, jobs = append(gone, jobs[at]), jobs[at+1:]
	}
	return nil
}

// reluctance orders jobs of one priority: a service goes last, and another team's job after the team's own.
func (s *situation) reluctance(w *workload.Workload) int {
	return 2*lists.OneIf(draft.Scalable(w.Owner.Kind)) + lists.OneIf(w.Owner.Namespace != s.goal.namespace())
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

// offerToStop offers to remove the victims, unless the plan would then stop too many.
func (s *situation) offerToStop(victims []victim) {
	stopped := lists.Filter(s.plan, func(m move) bool { return m.idea == stopping }).victims()
	if len(stopped)+len(victims) > maxStopped {
		return
	}
	for _, victims := range s.waysToStop(victims) {
		s.offer(s.removing(setting{"stop", victims[0].key.String()}, victims, nil, 0))
	}
}
