package fix

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A situation is the job as a plan leaves it, from which the next moves are
// chosen. Moves are guesses: only a trial says whether one works.
type situation struct {
	*search
	plan   plan
	in     *inspect.Inspector
	answer *inspect.JobAnswer
	sim    *simulation.Simulation
}

func (s *situation) cluster() *cluster.Cluster { return s.in.Session().Input.Cluster }

// movesFor returns the ways to lift one cause.
func (s *situation) movesFor(c *inspect.Cause) []move {
	var ways []move
	switch c.Code {
	case inspect.PodGroupMissing:
		ways = s.createGroup()
	case inspect.OtherScheduler:
		ways = s.switchScheduler()
	case inspect.QueueMissing:
		ways = slices.Concat(s.createQueue(c.Subject), s.changeQueue())
	case inspect.QueueNotOpen:
		ways = slices.Concat(s.openQueue(c.Subject), s.changeQueue())
	case inspect.QueueTreeInvalid:
		ways = s.repairTree(c)
	case inspect.AdmissionRefused:
		ways = s.dropMissingClass()
	case inspect.PodsMissing:
		ways = slices.Concat(s.matchMinimum(c), s.raiseSurge())
	case inspect.SchedulingGated:
		ways = s.removeGates()
	case inspect.NamespaceQuota:
		ways = slices.Concat(s.raiseQuota(c), s.stateResources(), s.dropQuotaPlugin(c), s.shrinkForLimit(c))
	case inspect.ClusterOvercommitted:
		ways = slices.Concat(s.removeStuck(c), s.raiseOvercommit(c), s.shrinkForLimit(c), s.lowerMinimumForLimit(c), s.stopHolders(c))
	case inspect.QueueCapability, inspect.QueueShare, inspect.QueueOverused:
		ways = slices.Concat(s.removeStuck(c), s.requestSomething(c), s.raiseCapability(c), s.lowerGuarantee(c), s.raiseWeight(c),
			s.shrinkForLimit(c), s.lowerMinimumForLimit(c), s.stopHolders(c))
	case inspect.ResourceNotOffered:
		ways = s.replaceResource(c)
	case inspect.PodTooLarge, inspect.Fragmentation, inspect.InsufficientResources:
		ways = slices.Concat(s.shrinkForRoom(c), s.lowerMinimumForRoom(c), s.stopOccupants(c))
	case inspect.PlacementOrder:
		ways = slices.Concat(s.placeFirst(c), forgetRefusals(c))
	case inspect.EvictionDisabled:
		ways = s.addAction(c.Subject)
	case inspect.EvictionBlocked:
		ways = slices.Concat(s.skipGates(c), s.liftVetoes(c))
	case inspect.WaitingForRelease:
		ways = s.clearTerminating(c)
	default:
		ways = slices.Concat(s.relaxRule(c), s.lowerMinimumForRoom(c), s.stopOccupants(c))
	}
	if c.MoreNodes == inspect.Helps || c.MoreNodes == inspect.MayHelp || s.whereVolumeIs(c) != nil {
		ways = append(ways, s.addNodes(c)...)
	}
	return ways
}

// waiting returns the job's pods that need a node, or those that it will have.
func (s *situation) waiting() []*cluster.Pod {
	w := s.answer.Workload
	if s.goal.only != nil {
		return filter([]*cluster.Pod{s.goal.standIn(s.cluster())}, func(pod *cluster.Pod) bool { return pod != nil })
	}
	if len(w.Waiting) == 0 && w.PodGroup != nil {
		return simulation.PodsFor(s.cluster(), w.PodGroup)
	}
	return w.Waiting
}

// A crew is the pods that an edit is for.
type crew struct {
	members []draft.Member
	// pod is one of them, as it is now. id and name stand for all.
	pod      *cluster.Pod
	id, name string
}

func (s *situation) crewOf(pods []*cluster.Pod) crew {
	c := crew{pod: pods[0], name: "its pods"}
	for _, pod := range pods {
		c.members = append(c.members, draft.Member{Pod: pod, Owner: topOf(s.in, pod)})
	}
	all, role := s.everyPod(), c.pod.Role()
	// A workload's pods change their names in a rollout.
	c.id = cmp.Or(role, slices.Min(mapped(c.members, func(m draft.Member) string {
		if simulation.Modelled(m.Owner.Kind) {
			return m.Owner.Name
		}
		return m.Pod.Name
	})))
	switch {
	case len(all) == 1 && len(pods) == 1:
		c.name = "its pod"
	case len(pods) >= len(all):
	case role != "":
		c.name = "its " + role + " pods"
	case len(pods) == 1:
		c.name = "pod " + c.pod.Name
	default:
		c.name = "the pods like " + c.pod.Name
	}
	return c
}

// everyPod returns the pods that are to be placed, also those that a trial has placed.
func (s *situation) everyPod() []*cluster.Pod {
	placed := filter(s.answer.Workload.Pods, func(pod *cluster.Pod) bool {
		read := s.input.Cluster.Pods().Get(pod.Namespace, pod.Name)
		return pod.Node != "" && (read == nil || read.Waiting())
	})
	return append(placed, s.waiting()...)
}

// alike returns the crew of the job's pods that are made as this one is.
func (s *situation) alike(pod *cluster.Pod) crew {
	oneTemplate := s.answer.Workload.Owner.Kind == cluster.KindVolcanoJob
	pods := filter(s.everyPod(), func(other *cluster.Pod) bool {
		return other.Role() == pod.Role() && (oneTemplate || other.Spec == pod.Spec)
	})
	if len(pods) == 0 {
		pods = []*cluster.Pod{pod}
	}
	return s.crewOf(pods)
}

// editing returns the move that changes a crew's pods.
func (c crew) editing(id, words string, price cost, change draft.TemplateEdit) move {
	return move{id: id + " " + c.id, words: words, cost: price, apply: func(d *draft.Draft) { d.EditPods(c.members, words, change) }}
}

func groupKey(job string) cluster.Key {
	namespace, name := cluster.SplitName(job)
	return cluster.Key{Kind: cluster.KindPodGroup, Namespace: namespace, Name: name}
}

func queueKey(name string) cluster.Key { return cluster.Key{Kind: cluster.KindQueue, Name: name} }
