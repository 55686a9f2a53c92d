package fix

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// removeStuck removes the jobs that reserve a limit and can never start, first those
// that have nothing left to lose.
func removeStuck(s *situation) {
	var stuck []victim
	for _, l := range s.cause.Limits {
		for _, holder := range l.Holders {
			if holder.Stuck != "" && holder.Others == 0 {
				stuck = s.withVictim(stuck, s.in.Group(holder.Job.String()))
			}
		}
	}
	slices.SortStableFunc(stuck, func(a, b victim) int { return lists.OneIf(b.isLeftover()) - lists.OneIf(a.isLeftover()) })
	why := func(victims []victim) string {
		switch n := len(victims); {
		case slices.ContainsFunc(victims, func(v victim) bool { return !v.isLeftover() }):
			return ", which cannot start as " + text.Agree(n, "it is", "they are")
		case slices.ContainsFunc(victims, func(v victim) bool { return len(v.Pods) > 0 }):
			return ", whose pods have all ended"
		}
		return ", for which there are no pods"
	}
	for _, stuck := range s.waysToStop(stuck) {
		s.offer(upTo(len(stuck), func(n int) move { return s.removing(setting{"stuck", stuck[0].Group}, stuck[:n], why, costLeftover) }))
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
		victims: lists.Map(overdue, func(pod *cluster.Pod) cluster.Key { return cluster.KeyOf(pod) }),
		sparing: func(i int) move { return clearing(slices.Delete(slices.Clone(overdue), i, i+1)) },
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

// A victim is another job that a fix removes.
type victim struct {
	*workload.Workload
	// key is the least object whose removal keeps the gang away.
	key cluster.Key
	// parts holds the gang's pods and PodGroup by what is removed for their sake:
	// key and, if it does not own them all, their other owners or themselves.
	parts map[cluster.Key][]cluster.Key
	// running holds the pods that stop with it, in any of its gangs.
	running []*cluster.Pod
	// priority is its gang's, and stalled is set if its running pods can do no work.
	priority int32
	stalled  bool
	// podless is set if it has no pods, and no template from which it would get any.
	podless bool
	// suspended is what it becomes if it is put on hold, rather than deleted.
	suspended *custom.Object
}

// isLeftover reports whether no pod of it runs, waits or is to come.
func (v victim) isLeftover() bool {
	return v.podless || len(v.Pods) > 0 && !slices.ContainsFunc(v.Pods, (*cluster.Pod).Active)
}

// withVictim adds a job to a list, unless it is there or no fix may remove it.
func (s *situation) withVictim(victims []victim, w *workload.Workload) []victim {
	v := victim{Workload: w, key: s.leastOf(w)}
	if slices.ContainsFunc(victims, func(known victim) bool { return known.key == v.key }) || s.isOwn(v) {
		return victims
	}
	v.parts, v.priority = s.partsOf(v), s.priorityOf(w)
	v.podless = len(w.Pods) == 0 && (v.key.Kind == cluster.KindPodGroup || len(simulation.PodsFor(s.cluster(), w.PodGroup)) == 0)
	var hasOthers bool
	v.running, hasOthers = s.under(v)
	switch {
	case isSystem(v), s.in.JustArrived(w), draft.Protected(s.input.Cluster, v.running) != nil:
		return victims
	case slices.ContainsFunc(v.running, func(pod *cluster.Pod) bool { return simulation.Overdue(pod, s.input.Now) }):
		return victims // A pod that has not ended when told to will not for being told again.
	case hasOthers:
		return victims // They have done nothing.
	case v.key.Kind == cluster.KindReplicaSet && s.input.Cluster.Get(v.key) == nil:
		return victims // Its Deployment, which is not known, would bring it back.
	}
	v.suspended = s.suspended(v)
	return append(victims, v)
}

func (s *situation) isOwn(v victim) bool {
	return v.Group != "" && v.Group == s.answer.Workload.Group || s.goal.owners[v.key] || v.key == s.leastOf(s.goal.workload)
}

func isSystem(v victim) bool {
	return v.key.Namespace == metav1.NamespaceSystem || slices.ContainsFunc(slices.Concat(v.Pods, v.running), isSystemPod)
}

// priorityOf returns the priority of a gang or, if it names no class, that of its pods.
func (s *situation) priorityOf(w *workload.Workload) int32 {
	if (w.PodGroup == nil || w.PodGroup.Spec.PriorityClassName == "") && len(w.Pods) > 0 && w.Pods[0].Spec.Priority != nil {
		return *w.Pods[0].Spec.Priority
	}
	return s.in.Scheduler().JobPriority(w.Group)
}

// isLowestClass reports whether no PriorityClass is below this one. Such jobs are meant to
// give way, although a job that names no class has a still lower priority.
func (s *situation) isLowestClass(priority int32) bool {
	classes := lists.Filter(slices.Collect(s.cluster().PriorityClasses().All()), func(class *schedulingv1.PriorityClass) bool {
		return !strings.HasPrefix(class.Name, "system-")
	})
	return len(classes) > 1 && !slices.ContainsFunc(classes, func(class *schedulingv1.PriorityClass) bool { return class.Value < priority })
}

// leastOf returns a gang's top owner, since a controller would bring anything
// less back, but one run of a schedule, and the PodGroup that a rollout left behind.
func (s *situation) leastOf(w *workload.Workload) cluster.Key {
	switch {
	case s.isScaledToZero(w):
		return cluster.KeyOf(w.PodGroup)
	case w.PodGroup != nil && len(w.PodGroup.OwnerReferences) > 0:
		return s.runOf(w.PodGroup, w.Owner)
	case len(w.Pods) > 0 && w.Owner.Kind != cluster.KindPodGroup:
		return s.runOf(w.Pods[0], w.Owner)
	}
	return w.Owner
}

// isScaledToZero reports whether all that is left of a gang is the PodGroup of a ReplicaSet that wants no pods.
func (s *situation) isScaledToZero(w *workload.Workload) bool {
	if w.PodGroup == nil || len(w.Pods) > 0 {
		return false
	}
	owner, _ := cluster.NamedOwner(w.PodGroup)
	set, ok := s.cluster().Get(owner).(*appsv1.ReplicaSet)
	return ok && set.Spec.Replicas != nil && *set.Spec.Replicas == 0
}

// runOf returns the last of o's owners below a schedule, or top if there is no schedule.
func (s *situation) runOf(o cluster.Object, top cluster.Key) cluster.Key {
	chain := s.cluster().OwnerChain(cluster.KeyOf(o))
	if at := slices.IndexFunc(chain[1:], isSchedule); at >= 0 {
		return chain[at]
	}
	return top
}

// isSchedule goes by the name, as operators have their own: CronJob, CronWorkflow,
// RayCronJob, ScheduledSparkApplication. None starts a deleted run again.
func isSchedule(owner cluster.Key) bool {
	return strings.Contains(owner.Kind.Name(), "Cron") || strings.HasPrefix(owner.Kind.Name(), "Scheduled")
}

func (s *situation) partsOf(v victim) map[cluster.Key][]cluster.Key {
	parts := map[cluster.Key][]cluster.Key{v.key: nil}
	for _, pod := range v.Pods {
		top := s.runOf(pod, s.cluster().TopOwner(pod))
		parts[top] = append(parts[top], cluster.KeyOf(pod))
	}
	if v.PodGroup != nil {
		top := cluster.KeyOf(v.PodGroup)
		if len(v.PodGroup.OwnerReferences) > 0 {
			top = v.key
		}
		parts[top] = append(parts[top], cluster.KeyOf(v.PodGroup))
	}
	return parts
}

// under returns the running pods that go with a victim, and whether other gangs
// do. A Deployment's do not count, as they are the same pods in a rollout.
func (s *situation) under(v victim) (running []*cluster.Pod, hasOthers bool) {
	pods := slices.Clone(v.Pods)
	for _, group := range v.OtherGroups() {
		if other := s.in.Group(v.Owner.Namespace + "/" + group); s.leastOf(other) == v.key {
			pods, hasOthers = append(pods, other.Pods...), v.key.Kind != cluster.KindDeployment
		}
	}
	for _, o := range s.ownership.Dependents(sortedKeys(v.parts)...) {
		if pod, ok := o.(*cluster.Pod); ok {
			pods = append(pods, pod)
		}
	}
	counted := map[*cluster.Pod]bool{}
	for _, pod := range pods {
		read := s.input.Cluster.Pods().Get(pod.Namespace, pod.Name)
		if read != nil && read.Node != "" && !read.Finished() && !counted[read] {
			counted[read], running = true, append(running, read)
		}
	}
	return running, hasOthers
}

// removing returns the move that deletes jobs or, where that is enough, suspends them or scales them to nothing.
// why, if set, ends its words.
func (s *situation) removing(sets setting, victims []victim, why func([]victim) string, price cost) move {
	m := move{sets: sets, words: removalWords(victims), cost: price, victims: lists.Map(victims, func(v victim) cluster.Key { return v.key })}
	m.sparing = func(i int) move { return s.removing(sets, slices.Delete(slices.Clone(victims), i, i+1), why, price) }
	if why != nil {
		m.words += why(victims)
	}
	own := s.priorityOf(s.answer.Workload)
	var dearest cost
	for i, v := range victims {
		switch {
		case len(v.running) > 0 || price == 0:
			m.idea, m.cost, dearest = stopping, m.cost+cost(min(i, 1)), max(dearest, v.cost(own))
		case i > 0 && !v.isLeftover():
			m.cost++ // Its owner might have mended it.
		}
		m.stops = m.stops || len(v.running) > 0
		// A waiting job that is not stuck is only ahead in line.
		m.lastResort = m.lastResort || len(v.running) == 0 && price == 0 || s.hasBetterClaim(v, own)
		m.harm = append(m.harm, s.lossOf(v, own)...)
	}
	m.cost += dearest
	if m.stops && s.goal.podless {
		m.harm = append(m.harm, "that may be in vain: this job has no pods yet, and they may fit no node")
	}
	if source := s.search.answer.Source; m.stops && !source.HandWritten && slices.Contains(source.Unread, cluster.KindDisruptionBudget) {
		m.notes = []string{"No PodDisruptionBudgets were read: check that none protects those pods."}
	}
	for _, v := range victims {
		m.harm = append(m.harm, v.furtherHarm()...)
		if v.suspended != nil {
			m.cost -= costUndoable
			m = m.noting(fmt.Sprintf("To resume %s, set %s to false. Its pods then start anew.", nameOf(v.key), v.suspended.Description().Suspend))
		}
		if s.reservesOnHold(v.suspended) {
			m.harm = append(m.harm, nameOf(v.key)+" keeps its PodGroup, which may go on reserving part of its queue")
		}
		for _, key := range lists.Filter(sortedKeys(v.parts), func(key cluster.Key) bool { return s.mayDropClaims(key, v.Pods) }) {
			m.cost += costData
			m.harm = append(m.harm, nameOf(key)+" loses its claims and their data, unless its whenScaled policy is Retain")
		}
	}
	m.apply = func(d *draft.Draft) {
		for _, v := range victims {
			if v.suspended != nil {
				d.Suspend(v.key)
				continue
			}
			for _, key := range sortedKeys(v.parts) {
				d.Remove(key, v.parts[key])
			}
		}
	}
	return m
}

// costUndoable is taken off for a job that is kept, and can be resumed.
const costUndoable cost = 0.25

// hasBetterClaim reports whether a victim does work that should not end for a job of the
// given priority. A job that cannot be shown to run must outrank it.
func (s *situation) hasBetterClaim(v victim, own int32) bool {
	switch {
	case len(v.running) == 0 || v.stalled:
		return false
	case s.goal.podless:
		return v.priority >= own
	}
	return v.priority > own && !s.isLowestClass(v.priority)
}

// lossOf says what its removal costs a victim.
func (s *situation) lossOf(v victim, own int32) []string {
	name := nameOf(v.key)
	switch {
	case len(v.running) > 0 && v.priority > own:
		return []string{fmt.Sprintf("%s loses %s, though its priority is higher (%d against %d)", name, its(len(v.running), "running pod"), v.priority, own)}
	case len(v.running) > 0:
		return []string{name + " loses " + its(len(v.running), "running pod")}
	case v.suspended != nil:
		return []string{name + ", which only waits, must be resumed"}
	case !v.isLeftover():
		return []string{name + ", which only waits, must be submitted again"}
	case len(v.Pods) == 0 && !s.isScaledToZero(v.Workload):
		return []string{name + " must be submitted again, if its pods were yet to come"}
	}
	return nil
}

// cost is that of stopping it for a job of the given priority. Among the like, the
// lower priority and then the fewer pods go first.
func (v victim) cost(own int32) cost {
	base := costStop
	switch {
	case v.stalled:
		return costDisplacing * cost(lists.OneIf(v.priority > own))
	case v.priority < own || len(v.running) == 0:
		base = costStopLower
	}
	return base + cost(math.Asinh(float64(v.priority))/4+min(float64(len(v.running)), 100)/1000)
}

// furtherHarm names what goes beside the victim's own object and pods.
func (v victim) furtherHarm() (harm []string) {
	for _, key := range sortedKeys(v.parts) {
		switch {
		case key == v.key || key.Kind == cluster.KindPod:
		case draft.Scalable(key.Kind):
			harm = append(harm, "scales to zero "+key.String())
		default:
			harm = append(harm, "deletes "+key.String())
		}
	}
	return harm
}

// mayDropClaims reports whether scaling the owner of pods down deletes their
// claims. It is also true where the policy, or the StatefulSet, was not read.
func (s *situation) mayDropClaims(owner cluster.Key, pods []*cluster.Pod) bool {
	set, read := s.input.Cluster.Get(owner).(*appsv1.StatefulSet)
	if !read {
		return owner.Kind == cluster.KindStatefulSet && slices.ContainsFunc(pods, func(pod *cluster.Pod) bool {
			return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
		})
	}
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return len(set.Spec.VolumeClaimTemplates) > 0 && (policy == nil && !cluster.HandWritten(set) ||
		policy != nil && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}

func removalWords(victims []victim) string {
	if v := victims[0]; len(victims) == 1 && v.key.Kind == cluster.KindPodGroup && len(v.Pods) > 0 {
		return "delete " + v.key.String() + " with " + its(len(v.Pods), "pod")
	}
	byVerb := map[string][]string{}
	for _, v := range victims {
		byVerb[v.verb()] = append(byVerb[v.verb()], v.key.String())
	}
	clauses := lists.Map(slices.Sorted(maps.Keys(byVerb)), func(verb string) string { return verb + " " + text.List(byVerb[verb], maxNames) })
	return strings.Join(clauses, " and ")
}

func (v victim) verb() string {
	switch {
	case v.suspended != nil:
		return "suspend"
	case draft.Scalable(v.key.Kind):
		return "scale to zero"
	}
	return "delete"
}
