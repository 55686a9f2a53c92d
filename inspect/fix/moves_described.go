package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// described returns the topmost workload of a described kind that a gang belongs to, as it was read, or nil.
// A Volcano Job is edited as such, whatever made it.
func (s *situation) described(w *workload.Workload) *custom.Object {
	o := s.in.DescribedOwner(w)
	if o == nil || s.volcanoJobOf(w) != nil || !draft.Editable(s.in.Controllers(), o) {
		return nil
	}
	read, _ := s.input.Cluster.Get(cluster.KeyOf(o)).(*custom.Object)
	return read
}

// roles returns a function that names the role of one of the job's pods, or "".
func (s *situation) roles() func(*cluster.Pod) string {
	o := s.described(s.answer.Workload)
	return func(pod *cluster.Pod) string {
		if o == nil {
			return pod.Role()
		}
		if name := cmp.Or(pod.Role(), pod.Labels[o.Description().RoleLabel]); name != "" {
			return name
		}
		role, _ := operators.RoleOf(o, pod)
		return strings.ToLower(role.Name)
	}
}

// withOtherRoles adds to some pods one of each other role of a described workload that has the same fault,
// also of the roles that have no pods yet. A slip is usually copied from one template to the next.
func (s *situation) withOtherRoles(pods podSet, hasFault func(*cluster.Pod) bool) podSet {
	o := s.described(s.answer.Workload)
	if o == nil {
		return pods
	}
	plan, roleOf := s.in.Controllers().PlanFor(s.in.DescribedOwner(s.answer.Workload)), s.roles()
	roles := lists.SortedSet(lists.Map(pods.members, func(m draft.Member) string { return roleOf(m.Pod) }))
	for _, pod := range slices.Concat(plan.FirstPods(), plan.LaterPods()) {
		if !slices.Contains(roles, roleOf(pod)) && hasFault(pod) {
			roles, pods.words = append(roles, roleOf(pod)), "its pods"
			pods.members = append(slices.Clip(pods.members), draft.Member{Pod: pod, Owner: s.answer.Workload.Owner})
		}
	}
	return pods
}

// volcanoJobOf returns the Job of a gang, unless it has an owner whose fields are not known.
func (s *situation) volcanoJobOf(w *workload.Workload) *vcbatch.Job {
	if maker, ok := s.cluster().Get(w.Owner).(*custom.Object); w.Owner.Kind == cluster.KindVolcanoJob || ok && maker.MakesVolcanoJobs() {
		return s.in.VolcanoJobOf(w)
	}
	return nil
}

// editingJob returns the edit that changes a Volcano Job in place.
func editingJob(job *vcbatch.Job, change func(*vcbatch.Job)) func(*draft.Draft) {
	return func(d *draft.Draft) { d.EditJob(cluster.KeyOf(job), change) }
}

// runningPodsOf returns those that an owner had on nodes when it was read.
func (s *search) runningPodsOf(owner cluster.Key) (pods []*cluster.Pod) {
	for _, o := range s.ownership.Dependents(owner) {
		if pod, ok := o.(*cluster.Pod); ok && pod.Placed() {
			pods = append(pods, pod)
		}
	}
	return pods
}

// tryEdit returns a workload as a change leaves it, or nil if its kind cannot say that or its operator would refuse it.
func (s *situation) tryEdit(o *custom.Object, change func(operators.Editor) error) *custom.Object {
	edited := o.DeepCopy()
	if change(operators.EditorFor(s.input.Cluster, edited)) != nil || draft.NewlyRefused(s.input.Cluster, o, edited) != nil {
		return nil
	}
	return edited
}

// movingToQueue returns the edit that gives a described workload another queue. It is nil if the PodGroup is somebody else's.
func (s *situation) movingToQueue(w *workload.Workload, o *custom.Object, queue string) func(*draft.Draft) {
	words := "set the queue to " + queue
	switch ungrouped := w.Group == "" && len(w.Waiting) > 0; {
	case o.MakesVolcanoJobs():
		old := s.queue()
		return func(d *draft.Draft) {
			d.EditJobsToCome(o, func(job *vcbatch.Job) {
				if s.input.Setup.QueueOr(job.Spec.Queue) == old {
					job.Spec.Queue = queue
				}
			})
		}
	case w.PodGroup == nil && !ungrouped, w.PodGroup != nil && s.specOwnerOf(w) == operator:
		return func(d *draft.Draft) {
			d.EditWorkload(o, custom.FieldQueue, words, func(e operators.Editor) error { return e.SetQueue(queue) })
		}
	case w.PodGroup != nil && s.specOwnerOf(w) == nobody, len(w.Waiting) == 0:
		return nil
	}
	// Volcano makes a PodGroup for each of its parts, and all that name the same queue move together.
	const annotation = vcscheduling.QueueNameAnnotationKey
	old, c := w.Waiting[0].Annotations[annotation], s.cluster()
	pods := lists.Filter(slices.Collect(c.Pods().In(o.Namespace).All()), func(pod *cluster.Pod) bool {
		return pod.Waiting() && pod.Annotations[annotation] == old && c.TopOwner(pod) == w.Owner
	})
	members := s.podSetOf(pods).members
	return func(d *draft.Draft) {
		d.EditPods(members, words, naming(queue))
		draft.Edit(d, cluster.KeyOf(o), func(o *custom.Object) { // Some roles get their pods only later.
			for _, template := range cluster.TemplatesOf(o) {
				if old != "" && template.Annotations[annotation] == old {
					naming(queue)(template)
				}
			}
		})
		if w.PodGroup != nil && !d.Resubmits(cluster.KeyOf(o)) {
			draft.Edit(d, cluster.KeyOf(w.PodGroup), func(group *vcscheduling.PodGroup) { group.Spec.Queue = queue })
		}
	}
}

// gangSize is what [situation.offerFewerReplicas] sets.
var gangSize = setting{field: "size"}

// offerFewerReplicas lowers a minimum that an operator works out, by taking pods from the gang's largest role.
func (s *situation) offerFewerReplicas(o *custom.Object, fewer int, price cost) {
	byRole, roleOf := map[string][]*cluster.Pod{}, s.roles()
	var largest []*cluster.Pod
	for _, pod := range append(lists.Filter(s.answer.Workload.Pods, (*cluster.Pod).Placed), s.waiting()...) {
		role := roleOf(pod)
		if byRole[role] = append(byRole[role], pod); len(byRole[role]) > len(largest) {
			largest = byRole[role]
		}
	}
	replicas := int32(max(len(largest)-fewer, 1)) // The estimate takes all pods to be of one size.
	change := func(e operators.Editor) error { return e.SetReplicas(largest[0], replicas) }
	if len(largest) < 2 || s.tryEdit(o, change) == nil {
		return
	}
	words := fmt.Sprintf("lower the number of its %s from %d to %d", strings.TrimSpace(roleOf(largest[0])+" pods"), len(largest), replicas)
	s.offer(move{
		sets: gangSize, words: words, cost: max(price, costCrippling),
		harm:  []string{"shrinks the job, which must do its work with " + text.Count(s.answer.Pods.Minimum-len(largest)+int(replicas), "pod")},
		apply: func(d *draft.Draft) { d.EditWorkload(o, custom.FieldReplicas, words, change) },
	})
}

// editingMinResources returns the edit of a gang's minResources, where its PodGroup or its described workload states them.
func (s *situation) editingMinResources(w *workload.Workload, words string, change func(*corev1.ResourceList)) func(*draft.Draft) {
	if o := s.described(w); o != nil && s.specOwnerOf(w) == operator {
		return func(d *draft.Draft) { d.EditMinResources(o, words, change) }
	}
	return patching(cluster.KeyOf(w.PodGroup), func(group *vcscheduling.PodGroup) {
		if group.Spec.MinResources != nil {
			change(group.Spec.MinResources)
		}
	})
}

// suspended returns a victim as it is once put on hold, or nil if it cannot be.
func (s *situation) suspended(v victim) *custom.Object {
	o, ok := s.input.Cluster.Get(v.key).(*custom.Object)
	if !ok || o.Ended() || o.Suspended() || v.isLeftover() || len(v.parts) > 1 || s.baseline.draft.IsManifest(v.key) {
		return nil
	}
	// Which job a freed limit goes to would be a race with the PodGroup that stays.
	if o = s.tryEdit(o, operators.Editor.Suspend); len(s.cause.Limits) > 0 && s.reservesOnHold(o) {
		return nil
	}
	return o
}

// reservesOnHold reports whether a suspended workload, if any, keeps a PodGroup that asks for something.
func (s *situation) reservesOnHold(o *custom.Object) bool {
	if o == nil {
		return false
	}
	switch plan := s.in.Controllers().PlanFor(o); {
	case plan.Held == nil:
		return false
	case plan.Group == nil: // Volcano's own stay with the Jobs that it has suspended.
		return true
	default:
		return plan.Held.Group != nil && len(minResourcesOf(plan.Held.Group)) > 0
	}
}

// waysToStop returns the victims and, if one of them would still reserve something while suspended, the same to be deleted.
func (s *situation) waysToStop(victims []victim) [][]victim {
	switch {
	case len(victims) == 0:
		return nil
	case !slices.ContainsFunc(victims, func(v victim) bool { return s.reservesOnHold(v.suspended) }):
		return [][]victim{victims}
	}
	return [][]victim{victims, lists.Map(victims, func(v victim) victim {
		v.suspended = nil
		return v
	})}
}
