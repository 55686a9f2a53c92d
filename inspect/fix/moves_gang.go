package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// createGroup is for pods whose PodGroup does not exist, or is misspelt.
func createGroup(s *situation) {
	w := s.answer.Workload
	if w.Group == "" || len(w.Waiting) == 0 {
		return
	}
	key, pod := cluster.KindPodGroup.Named(w.Group), w.Waiting[0]
	meant := s.meantGroup(key)
	if meant != "" {
		s.offer(s.podSetOf(w.Waiting).joining(meant))
	}
	group := &vcscheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	group.Spec = vcscheduling.PodGroupSpec{
		MinMember: int32(len(w.Waiting)), PriorityClassName: pod.Spec.PriorityClassName,
		Queue: s.input.Setup.QueueOr(cmp.Or(pod.Annotations[vcscheduling.QueueNameAnnotationKey], pod.Annotations[vcbatch.QueueNameKey], s.teamQueue())),
	}
	words := fmt.Sprintf("create the PodGroup %s, for a gang of %d in queue %s", key.Name, group.Spec.MinMember, group.Spec.Queue)
	s.offer(move{sets: setting{field: "podgroup"}, words: words, cost: costRepair, apply: func(d *draft.Draft) { d.Create(group) }}.unlessSlip(key.Name, meant))
}

// joining returns the move that has the pods name another PodGroup.
func (c podSet) joining(group string) move {
	words := fmt.Sprintf("name the PodGroup %s instead of %s in %s", group, c.pod.Group(), c.words)
	return c.editing("group", words, costRepair, func(t *corev1.PodTemplateSpec) {
		metav1.SetMetaDataAnnotation(&t.ObjectMeta, cluster.GroupAnnotation, group)
	})
}

// gatherStrays is for a gang whose missing pods misspell its PodGroup.
func gatherStrays(s *situation) {
	w := s.answer.Workload
	if strays, _ := s.in.Strays(w); len(strays) > 0 && w.PodGroup != nil {
		pods := s.podSetOf(strays)
		pods.words = the("pod", lists.Map(strays, func(pod *cluster.Pod) string { return pod.Name }))
		s.offer(pods.joining(w.PodGroup.Name).ifSlip(pods.pod.Group()))
	}
}

// dropEmptyRole is for a role of minTaskMember that no pod has, in a gang that has pods enough.
func dropEmptyRole(s *situation) {
	w, role := s.answer.Workload, s.cause.Subject
	if s.cause.Rule != trace.CodeTooFewOfRole || s.cause.Follows || s.specOwnerOf(w) != nobody || len(w.Waiting) < s.answer.Pods.Minimum ||
		slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return pod.Role() == role }) {
		return
	}
	s.offer(move{
		sets: setting{"minTaskMember", role}, words: "drop the role " + role + " from minTaskMember", cost: costConstraint,
		notes: []string{"If some of its pods are meant to have that role, give them the annotation " + vcbatch.TaskSpecKey + " instead."},
		apply: patching(cluster.KeyOf(w.PodGroup), func(group *vcscheduling.PodGroup) { delete(group.Spec.MinTaskMember, role) }),
	})
}

// meantGroup returns the name of a PodGroup that waits for pods, and of which a missing one's is a slip.
func (s *situation) meantGroup(missing cluster.Key) string {
	var empty []string
	for group := range s.cluster().PodGroups().In(missing.Namespace).All() {
		// PodGroups that differ by a number belong to different runs.
		if len(group.OwnerReferences) == 0 && len(s.in.Scheduler().JobPods(cluster.NameOf(group))) == 0 && withoutDigits(group.Name) != withoutDigits(missing.Name) {
			empty = append(empty, group.Name)
		}
	}
	return cmp.Or(text.Near(missing.Name, empty)...)
}

func switchScheduler(s *situation) {
	foreign := lists.Filter(s.waiting(), func(pod *cluster.Pod) bool { return !s.input.Setup.Schedules(pod.Spec.SchedulerName) })
	if len(foreign) > 0 && !s.goal.foreign {
		name, pods := volcanoName(s.input), s.podSetOf(foreign)
		s.offer(pods.editing("scheduler", fmt.Sprintf("set schedulerName to %s in %s", name, pods.words), costRepair,
			func(t *corev1.PodTemplateSpec) { t.Spec.SchedulerName = name }))
	}
}

// removeGates patches the pods themselves, whatever owns them, as a gate's controller would.
func removeGates(s *situation) {
	gated := lists.Filter(s.waiting(), func(pod *cluster.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 })
	if len(gated) == 0 {
		return
	}
	pods, gates := s.podSetOf(gated), lists.Map(gated[0].Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
	remove := func(t *corev1.PodTemplateSpec) { t.Spec.SchedulingGates = nil }
	m := pods.editing("gates", "remove the scheduling gate "+text.List(gates, maxNames)+" from "+pods.words, costConstraint, remove)
	if s.wasRead(gated[0]) {
		m.apply = func(d *draft.Draft) { d.EditInPlace(pods.members, remove) }
	}
	m.harm = []string{"skips the approval, quota or other check that the gate waits for"}
	s.offer(m)
}

// matchMinimum lowers the gang's minimum to the pods that there are.
func matchMinimum(s *situation) {
	c, pods := s.cause, s.answer.Pods
	if c.Follows {
		return // The pods that it lacks are refused, and a gang is no use without them.
	}
	existing := len(s.waiting()) + pods.Running + pods.Starting + pods.Succeeded
	if c.Rule == trace.CodeTooFewOfRole && len(c.Limits) > 0 {
		// Volcano tests no role's minimum once the gang's is below their sum.
		existing = min(existing, pods.Minimum-int(c.Limits[0].Shortfall))
	}
	if len(s.waiting()) > 0 || c.Stage != inspect.StagePods || c.Next {
		s.offerMinimum(existing, costRepair)
	}
}

func lowerMinimumForRoom(s *situation) {
	if pod := s.cause.Pod; pod != nil && pod.After > 0 {
		s.offerMinimum(s.answer.Pods.Running+s.answer.Pods.Starting+pod.After, costSmallerJob)
	}
}

func lowerMinimumForLimit(s *situation) {
	if s.cause.Pod != nil || s.cause.Stage != inspect.StageEnqueue {
		lowerMinimumForRoom(s)
		return
	}
	if s.overstates() {
		return
	}
	fitting := 1.0
	for _, l := range s.cause.Limits {
		fitting = min(fitting, 1-l.Shortfall/l.Wanted)
	}
	s.offerMinimum(int(fitting*float64(s.answer.Pods.Minimum)+tolerance), costSmallerJob)
}

// minimumNames is what a person knows a gang's minimum as.
var minimumNames = map[specOwner]string{volcanoJob: "the Job's minAvailable", operator: "the gang's minimum"}

// gangMinimum is what [situation.offerMinimum] sets.
var gangMinimum = setting{field: "minimum"}

func (s *situation) offerMinimum(minimum int, price cost) {
	w := s.answer.Workload
	if w.PodGroup == nil || minimum < 1 || minimum >= int(w.PodGroup.Spec.MinMember) {
		return
	}
	words := fmt.Sprintf("lower %s to %d", cmp.Or(minimumNames[s.specOwnerOf(w)], "minMember"), minimum)
	scale := func(resources *corev1.ResourceList, from int32) {
		for name, amount := range ptr.Deref(resources, nil) {
			set(resources, name, roundUp(name, amount.AsFloat64Slow()*float64(minimum)/float64(from)))
		}
	}
	edit := groupEdit{
		words: words, annotation: vcscheduling.VolcanoGroupMinMemberAnnotationKey, value: strconv.Itoa(minimum),
		job:   func(job *vcbatch.Job) { job.Spec.MinAvailable = int32(minimum) },
		field: custom.FieldMinMember, described: func(e operators.Editor) error { return e.SetMinMember(int32(minimum)) },
		group: func(group *vcscheduling.PodGroup) {
			scale(group.Spec.MinResources, group.Spec.MinMember)
			group.Spec.MinMember = int32(minimum)
		},
	}
	if s.in.Scheduler().Profile().GroupMinimumUnknown {
		edit.annotation = ""
	}
	m := move{sets: gangMinimum, words: words, cost: price + 2*(1-cost(minimum)/cost(w.PodGroup.Spec.MinMember)), apply: s.editingGroup(w, edit)}
	if o := s.described(w); o != nil && s.specOwnerOf(w) == operator {
		if s.tryEdit(o, edit.described) == nil {
			s.offerFewerReplicas(o, int(w.PodGroup.Spec.MinMember)-minimum, m.cost)
			return
		}
		m = m.and(s.editingMinResources(w, words, func(stated *corev1.ResourceList) { scale(stated, w.PodGroup.Spec.MinMember) }))
	}
	s.offer(m)
}

// correctMinResources lowers the minResources of the job, or of one that reserves its limit, to what the pods need.
func correctMinResources(s *situation) {
	for _, l := range s.cause.Limits {
		jobs := lists.Map(lists.Filter(l.Holders, func(h inspect.Holder) bool { return h.Reserved > 0 && h.Others == 0 }), s.in.WorkloadOfHolder)
		if s.cause.Stage == inspect.StageEnqueue {
			jobs = slices.Insert(jobs, 0, s.answer.Workload)
		}
		for _, w := range jobs {
			if _, found := s.in.Overstated(w).Lookup(l.Resource); found && s.statesMinResources(w) {
				s.offer(s.correctingMinResources(w))
			}
		}
	}
}

// statesMinResources is false if a controller works the figure out, and would put it back.
func (s *situation) statesMinResources(w *workload.Workload) bool {
	if o := s.described(w); o != nil && s.specOwnerOf(w) == operator {
		_, stated := custom.Get[corev1.ResourceList](o, o.Description().MinResources)
		return stated
	}
	return s.wasRead(w.PodGroup) && s.specOwnerOf(w) != volcanoJob
}

// overstates reports whether the job is refused for a minResources that is more than its pods need. A smaller job is no cure for that.
func (s *situation) overstates() bool {
	return s.cause.Stage == inspect.StageEnqueue && slices.ContainsFunc(s.cause.Limits, func(l inspect.Limit) bool {
		_, found := s.in.Overstated(s.answer.Workload).Lookup(l.Resource)
		return found
	})
}

func (s *situation) correctingMinResources(w *workload.Workload) move {
	needed, whose, price := s.in.Overstated(w), "its PodGroup's minResources", costRepair
	if w.Group != s.answer.Workload.Group {
		whose, price = "the minResources of "+nameOf(w.Owner), costLeftover
	}
	// The other entries say the same for a quota.
	shown := lists.Filter(needed, func(a cluster.Amount) bool {
		return vector.Counted(a.Name) && !strings.HasPrefix(string(a.Name), "limits.")
	})
	if len(shown) == 0 {
		shown = needed
	}
	words := fmt.Sprintf("lower %s to what the pods request, %s", whose, listOf(shown))
	lower := func(resources *corev1.ResourceList) {
		for _, a := range needed {
			if set(resources, a.Name, a.Value); a.Value == 0 {
				delete(*resources, a.Name)
			}
		}
	}
	edit := groupEdit{words: "lower minResources to " + listOf(shown), group: func(group *vcscheduling.PodGroup) { lower(group.Spec.MinResources) }}
	m := move{sets: setting{"minResources", w.Group}, words: words, cost: price, apply: s.editingGroup(w, edit)}
	if s.described(w) != nil {
		m.apply = s.editingMinResources(w, edit.words, lower)
	}
	if s.specOwnerOf(w) != podGroupController {
		m = m.noting("Leave it if it is meant to reserve for pods that are yet to be created.")
	}
	return m
}

// useAskedQueue moves the job to the queue that it names in vain, if the cause tells of that.
func useAskedQueue(s *situation) {
	w := s.answer.Workload
	queue, asker := s.in.AskedQueue(w)
	if !slices.Contains(s.cause.Objects, inspect.ObjectFor(cluster.KindQueue.Named(queue))) || !slices.Contains(s.leafQueues(), queue) {
		return
	}
	words := "move it to the queue " + queue + ", which it asks for"
	_, byPod := asker.(*cluster.Pod)
	switch automatic := s.specOwnerOf(w) == podGroupController; {
	case automatic && byPod && asker.GetAnnotations()[vcscheduling.QueueNameAnnotationKey] == queue && s.wasRead(w.PodGroup):
		// Only the PodGroup is behind.
		s.offer(move{
			sets: setting{"spec.queue", w.Owner.String()}, words: words, cost: costRepair,
			apply: patching(cluster.KeyOf(w.PodGroup), func(group *vcscheduling.PodGroup) { group.Spec.Queue = queue }),
		})
	case automatic && w.Owner.Kind != cluster.KindPod:
		s.offerQueue(w, queue, "name the queue "+queue+" in its pod template", costRepair)
	default:
		s.offerQueue(w, queue, words, costRepair)
	}
}

// raiseSurge lets a rolling update create a whole gang at once.
func raiseSurge(s *situation) {
	w, minimum := s.answer.Workload, s.answer.Pods.Minimum
	if w.Owner.Kind != cluster.KindDeployment || !w.HasOtherGroups() {
		return
	}
	words := fmt.Sprintf("raise the Deployment's maxSurge to %d", minimum)
	s.offer(move{sets: setting{field: "surge"}, words: words, cost: costRepair, apply: patching(w.Owner, func(deployment *appsv1.Deployment) {
		strategy := &deployment.Spec.Strategy
		strategy.RollingUpdate = cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		strategy.RollingUpdate.MaxSurge = new(intstr.FromInt(minimum))
	})})
}

// taskPriority orders the pods of one job.
const taskPriority = "volcano.sh/task-priority"

// placeFirst has the pods that find no node tried before the others.
func placeFirst(s *situation) {
	if s.cause.Rule == trace.CodeBackfillStopped {
		return // The pod in the way is another job's.
	}
	pods, priority := s.alike(s.pod()), int32(1)
	for _, pod := range s.waiting() {
		annotated, _ := strconv.ParseInt(pod.Annotations[taskPriority], 10, 32) // Without one it counts as 0.
		priority = max(priority, min(int32(annotated), highestPriority-1)+1, min(ptr.Deref(pod.Spec.Priority, 1), highestPriority-1)+1)
	}
	words := fmt.Sprintf("give %s the priority %d within the job, to be placed first", pods.words, priority)
	if s.volcanoJobOf(s.answer.Workload) == nil {
		s.offer(pods.editing("first", words, costRepair, func(t *corev1.PodTemplateSpec) {
			metav1.SetMetaDataAnnotation(&t.ObjectMeta, taskPriority, strconv.Itoa(int(priority)))
		}))
		return
	}
	// A JSON patch cannot add to annotations that may or may not exist, so a Job takes a class.
	class := newClass(priority)
	m := pods.editing("first", words, costRepair, func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName = class.Name })
	if !s.wasRead(class) {
		m = m.and(func(d *draft.Draft) { d.Create(class) })
	}
	s.offer(m)
}

// A specOwner is what has the last word on a PodGroup's spec.
type specOwner uint8

const (
	// nobody undoes a patch of the PodGroup.
	nobody specOwner = iota
	// podGroupController made it for pods without one.
	podGroupController
	// volcanoJob has it follow the Job.
	volcanoJob
	// operator is any other owner, which is taken to undo a patch.
	operator
)

func (s *situation) specOwnerOf(w *workload.Workload) specOwner {
	switch {
	case s.volcanoJobOf(w) != nil:
		return volcanoJob
	case len(w.PodGroup.OwnerReferences) == 0:
		return nobody
	case draft.IsAutomatic(w.PodGroup.Name):
		return podGroupController
	case w.Owner.Kind == cluster.KindPod:
		return nobody
	}
	return operator
}

// A groupEdit is one change to a PodGroup's spec, in each of the places that the spec can come from.
type groupEdit struct {
	// words tells a person what to change in an owner whose fields are not known.
	words string
	group func(*vcscheduling.PodGroup)
	job   func(*vcbatch.Job)
	// described changes a field of a workload of such a kind.
	described func(operators.Editor) error
	field     custom.Field
	// An automatic PodGroup takes the field from its pods' template or, if that is
	// nil, from an annotation of their owner.
	template          draft.TemplateEdit
	annotation, value string
}

// editingGroup makes an edit of a job's PodGroup where it lasts.
func (s *situation) editingGroup(w *workload.Workload, e groupEdit) func(*draft.Draft) {
	specOwner, key := s.specOwnerOf(w), cluster.KindPodGroup.Named(w.Group)
	if specOwner == volcanoJob {
		return editingJob(s.volcanoJobOf(w), e.job)
	}
	o := s.described(w)
	if o != nil && e.described != nil && (specOwner == operator || specOwner == podGroupController && e.template == nil && s.tryEdit(o, e.described) != nil) {
		return func(d *draft.Draft) { d.EditWorkload(o, e.field, e.words, e.described) }
	}
	// Under a ReplicaSet or a StatefulSet, Volcano makes the PodGroup anew as pods are replaced.
	owner, _ := cluster.NamedOwner(w.PodGroup)
	rebuilt := specOwner == podGroupController && draft.Scalable(owner.Kind)
	yetToBeMade := len(w.Waiting) > 0 && s.input.Cluster.Get(key) == nil
	return func(d *draft.Draft) {
		switch {
		case specOwner == operator:
			d.ResubmitByHand(w.Owner, key.Name, e.words)
		case e.template != nil && (rebuilt || yetToBeMade || specOwner == podGroupController && o != nil):
			members := []draft.Member{{Pod: &cluster.Pod{}, Owner: w.Owner}}
			if len(w.Waiting) > 0 {
				members = s.podSetOf(w.Waiting).members
			}
			d.EditPods(members, e.words, e.template)
			if w.Owner.Kind == cluster.KindDeployment || o != nil && d.Resubmits(cluster.KeyOf(o)) {
				return // Its successor gets a PodGroup of its own.
			}
		case e.annotation == "", o != nil:
		case rebuilt:
			d.Annotate(w.Owner, e.annotation, e.value)
		case yetToBeMade && owner.Kind == cluster.KindBatchJob: // A CronJob does not pass its own annotations on.
			d.Annotate(owner, e.annotation, e.value)
		}
		draft.Edit(d, key, e.group)
	}
}

func minResourcesOf(group *vcscheduling.PodGroup) corev1.ResourceList {
	return ptr.Deref(group.Spec.MinResources, nil)
}
