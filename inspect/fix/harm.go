package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// harm is what a trial did that would not have happened without its plan.
type harm struct {
	objections []objection
	// evicted counts the pods of each job, and displaced holds the jobs that get less far.
	evicted   map[cluster.Key]int
	displaced []cluster.Key
	loss      draft.Loss
	unsettled bool
}

// An objection is harm that no other job's pods suffer.
type objection struct {
	words      string
	cost       cost
	lastResort bool
}

func (s *search) harmOf(t *trial) harm {
	h := harm{evicted: map[cluster.Key]int{}, displaced: s.displaced(t), loss: t.draft.Loss(), unsettled: !t.sim.Settled()}
	for job, pods := range t.evicted {
		if more := pods - s.baseline.evicted[job]; more > 0 {
			h.evicted[job] = more
		}
	}
	for _, o := range slices.Concat(lists.Map(t.plan, t.trespass), []objection{t.waste(), s.missingRanks(t), s.lacksRoom(t), s.outage(t)}, s.reactions(t), s.brokenGangs(t)) {
		if o.words != "" && !slices.ContainsFunc(h.objections, func(known objection) bool { return known.words == o.words }) {
			h.objections = append(h.objections, o)
		}
	}
	return h
}

// evictedFor returns the pods that are evicted with a plan, and not without it.
func (s *search) evictedFor(t *trial) []*cluster.Pod {
	victims := lists.Filter(sortedKeys(t.victims), func(key cluster.Key) bool { return s.baseline.victims[key] == nil })
	return lists.Map(victims, func(key cluster.Key) *cluster.Pod { return t.victims[key] })
}

// reactions objects to what the victims' lifecycle policies add to the plan's evictions.
func (s *search) reactions(t *trial) (all []objection) {
	for _, r := range simulation.Reactions(s.input.Cluster, s.evictedFor(t)) {
		price := cost(len(r.Stopped)) / 10
		if r.Ends() {
			price += costStop - costEviction
		}
		if price > 0 {
			all = append(all, objection{words: "once " + nameOf(r.Job) + " loses a pod, " + inspect.ReactionWords(r), cost: price})
		}
	}
	return all
}

// brokenGangs objects to evictions that leave a gang running below its minimum.
func (s *search) brokenGangs(t *trial) (all []objection) {
	c := t.sim.Cluster()
	for _, gang := range lists.SortedSet(lists.Map(s.evictedFor(t), (*cluster.Pod).Job)) {
		group, left := c.PodGroups().Named(gang), len(lists.Filter(t.sim.Scheduler().JobPods(gang), (*cluster.Pod).Placed))
		if group != nil && left > 0 && left < int(group.Spec.MinMember) {
			words := fmt.Sprintf("%s is left with %d of the %d pods that it needs, and may hang", nameOf(c.TopOwner(group)), left, group.Spec.MinMember)
			all = append(all, objection{words: words})
		}
	}
	return all
}

// outage objects to resubmitting a workload whose other gangs run, such as the replicas of a service.
func (s *search) outage(t *trial) objection {
	owner := s.goal.workload.Owner
	if !t.draft.Resubmits(owner) {
		return objection{}
	}
	working := lists.Filter(s.runningPodsOf(owner), func(pod *cluster.Pod) bool { return pod.Job() != s.goal.workload.Group })
	if _, described := s.input.Cluster.Get(owner).(*custom.Object); !described || len(working) == 0 {
		return objection{}
	}
	return objection{words: "stops all of " + nameOf(owner) + " at once, with " + its(len(working), "pod") + " in other gangs", cost: costStopLower}
}

// lacksRoom objects to admitting a job that the nodes in service have no room for.
func (s *search) lacksRoom(t *trial) objection {
	c := t.sim.Cluster()
	group := c.PodGroups().Named(s.goal.workload.Group)
	if t.outcome != inspect.Admitted || group == nil {
		return objection{}
	}
	free := corev1.ResourceList{}
	for node := range c.Nodes().All() {
		if node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return isOutOfOrder(t.ToString()) }) {
			continue
		}
		cluster.AddTo(free, node.Status.Allocatable, 1)
		for _, pod := range lists.Filter(t.sim.Scheduler().NodePods(node.Name), (*cluster.Pod).Active) {
			cluster.AddTo(free, pod.Requests(), -1)
		}
	}
	for _, need := range cluster.ResourcesOf(minResourcesOf(group)) {
		if _, offered := free[need.Name]; offered && valueIn(free, need.Name)+tolerance < need.Value {
			has := text.Amount(need.Name, max(valueIn(free, need.Name), 0))
			return objection{words: fmt.Sprintf("it then reserves %s and waits for room, as the nodes in service have only %s free", need, has)}
		}
	}
	return objection{}
}

// stopsInVain reports whether running pods are stopped only for the job to wait for room.
func (s *search) stopsInVain(t *trial) bool {
	return s.lacksRoom(t).words != "" && len(s.disrupted(t)) > 0
}

// missingRanks objects to a lower minimum, unless the old one was a mistake: more
// than the pods that the job's owner will have made by then.
func (s *search) missingRanks(t *trial) objection {
	group, before := t.sim.Cluster().PodGroups().Named(cmp.Or(t.gang, s.goal.workload.Group)), s.answer.Pods.Minimum
	if group == nil || int(group.Spec.MinMember) >= before || t.plan.index(gangSize) >= 0 {
		return objection{}
	}
	forRoom := func(m move) bool { return m.sets == gangMinimum && m.origin.cause.Code != inspect.PodsMissing }
	mistaken := t.outcome != inspect.Partial && t.outcome != inspect.Admitted && !s.lacksRefusedPods() && !slices.ContainsFunc(t.plan, forRoom) &&
		slices.ContainsFunc(s.answer.Causes, func(c inspect.Cause) bool { return c.Code == inspect.PodsMissing })
	const hangs = "the gang %s with %d of its %d pods; a job that needs them all then hangs, and holds what it got"
	switch placed := t.placed(); {
	case mistaken && (len(s.goal.owners) > 0 || placed >= before):
		return objection{}
	case mistaken:
		return objection{words: fmt.Sprintf("the gang starts with %s, not %d; if it is meant to have more, it may hang", text.Count(max(placed, int(group.Spec.MinMember)), "pod"), before)}
	case placed > 0 && placed < before:
		return objection{fmt.Sprintf(hangs, "starts", placed, before), costCrippling, true}
	}
	return objection{fmt.Sprintf(hangs, "may start", group.Spec.MinMember, before), costCrippling, true}
}

// displaced returns the jobs that get further without the plan than with it.
func (s *search) displaced(t *trial) []cluster.Key {
	jobs := map[cluster.Key]bool{}
	for job, pods := range s.baseline.started {
		if t.started[job]-t.evicted[job] < pods-s.baseline.evicted[job] && t.evicted[job] <= s.baseline.evicted[job] {
			jobs[job] = true
		}
	}
	for job := range s.baseline.admitted {
		if !t.admitted[job] && s.baseline.started[job] == 0 {
			jobs[job] = true
		}
	}
	for _, change := range t.changes {
		if change.Op == simulation.OpDelete {
			delete(jobs, change.Key())
		}
	}
	return sortedKeys(jobs)
}

// thrashes reports whether the evictions that the plan sets off never end.
func (h harm) thrashes() bool { return h.unsettled && len(h.evicted) > 0 }

func (h harm) cost() (total cost) {
	for _, job := range sortedKeys(h.evicted) {
		total += costEviction + cost(h.evicted[job])/10
	}
	for _, o := range h.objections {
		total += o.cost
	}
	restarts := lists.OneIf(h.loss.Restarted > 0) + lists.OneIf(h.loss.Redone > 0)
	return total + costDisplacing*cost(len(h.displaced)) + costRestart*cost(restarts) + costData*cost(min(len(h.loss.Claims), 1))
}

func (h harm) words() []string {
	lines := lists.Map(h.objections, func(o objection) string { return o.words })
	say := func(applies bool, line string) {
		if applies {
			lines = append(lines, line)
		}
	}
	victims := lists.Map(sortedKeys(h.evicted), func(job cluster.Key) string {
		return text.Count(h.evicted[job], "pod") + " of " + nameOf(job)
	})
	say(len(victims) > 0, "evicts "+text.List(victims, maxNames))
	say(len(h.displaced) > 0, text.List(lists.Map(h.displaced, nameOf), maxNames)+" would otherwise go ahead, and must now wait")
	say(h.loss.Restarted > 0, "restarts "+text.Count(h.loss.Restarted, "running pod"))
	say(h.loss.Redone > 0, "the work of "+text.Count(h.loss.Redone, "finished pod")+" is done again")
	say(len(h.loss.Claims) > 0, "deletes "+listOf(h.loss.Claims)+", data and all")
	say(len(h.loss.Objects) > 0, "deletes "+listOf(h.loss.Objects))
	say(len(h.loss.Shared) > 0, "changes "+listOf(h.loss.Shared)+" for all that use it")
	say(len(h.loss.Cascading) > 0, "any ConfigMap, Service or the like that "+ownersOwn(h.loss.Cascading)+" is deleted too")
	say(h.thrashes(), fmt.Sprintf("the evictions may never end: the cluster has not settled after %d sessions", simulation.MaxSessions))
	return lines
}

// notes says what is left over once a plan's commands have run.
func (h harm) notes() (notes []string) {
	if len(h.loss.Freed) > 0 {
		notes = append(notes, "It keeps "+listOf(h.loss.Freed)+", which will then outlive the job.")
	}
	if len(h.loss.Orphaning) > 0 {
		notes = append(notes, "Any ConfigMap or Service that "+ownersOwn(h.loss.Orphaning)+" is kept, without an owner.")
	}
	if h.loss.Saved != "" {
		notes = append(notes, "It deletes the job and creates it anew. Should that fail, the new manifest is in the file "+h.loss.Saved+".")
	}
	return notes
}

// ownersOwn writes "the Job owns" or "the RayJob and the Pods own".
func ownersOwn(owners []cluster.Key) string {
	counts := map[string]int{}
	for _, owner := range owners {
		counts[owner.Kind.Name()]++
	}
	kinds := lists.Map(slices.Sorted(maps.Keys(counts)), func(kind string) string { return "the " + text.Agree(counts[kind], kind, text.Plural(kind)) })
	return text.List(kinds, 0) + text.Agree(len(owners), " owns", " own")
}
