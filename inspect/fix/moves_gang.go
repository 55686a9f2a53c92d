package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

func (s *situation) createGroup() []move {
	w := s.answer.Workload
	if w.Group == "" || len(w.Waiting) == 0 {
		return nil
	}
	key, pod := groupKey(w.Group), w.Waiting[0]
	group := &vcscheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	group.Spec = vcscheduling.PodGroupSpec{
		MinMember: int32(len(w.Waiting)), PriorityClassName: pod.Spec.PriorityClassName,
		Queue: s.input.Setup.QueueOr(cmp.Or(pod.Annotations[vcscheduling.QueueNameAnnotationKey], pod.Annotations[vcbatch.QueueNameKey])),
	}
	words := fmt.Sprintf("create the PodGroup %s, for a gang of %d in queue %s", key.Name, group.Spec.MinMember, group.Spec.Queue)
	return []move{{id: "podgroup", words: words, cost: costRepair, apply: func(d *draft.Draft) { d.Create(group.DeepCopy()) }}}
}

func (s *situation) switchScheduler() []move {
	foreign := filter(s.waiting(), func(pod *cluster.Pod) bool { return !s.input.Setup.Schedules(pod.Spec.SchedulerName) })
	if s.goal.foreign || len(foreign) == 0 {
		return nil
	}
	name, pods := append(slices.Clip(s.input.Setup.SchedulerNames), "volcano")[0], s.crewOf(foreign)
	return []move{pods.editing("scheduler", fmt.Sprintf("set schedulerName to %s in %s", name, pods.name), costRepair,
		func(t *corev1.PodTemplateSpec) { t.Spec.SchedulerName = name })}
}

// removeGates patches the pods themselves, whatever owns them, as a gate's controller would.
func (s *situation) removeGates() []move {
	gated := filter(s.waiting(), func(pod *cluster.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 })
	if len(gated) == 0 {
		return nil
	}
	pods, gates := s.crewOf(gated), mapped(gated[0].Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
	remove := func(t *corev1.PodTemplateSpec) { t.Spec.SchedulingGates = nil }
	m := pods.editing("gates", fmt.Sprintf("remove the scheduling gate %s from %s", text.List(gates, maxNames), pods.name), costConstraint, remove)
	m.notes = []string{"This overrules whatever set the gate."}
	if s.input.Cluster.Get(cluster.KeyOf(gated[0])) != nil {
		m.apply = func(d *draft.Draft) { d.EditInPlace(pods.members, remove) }
	}
	return []move{m}
}

// matchMinimum lowers the gang's minimum to the pods that there are.
func (s *situation) matchMinimum(c *inspect.Cause) []move {
	pods := s.answer.Pods
	existing := len(s.waiting()) + pods.Running + pods.Starting + pods.Succeeded
	if len(s.answer.Workload.Waiting) == 0 && c.Stage == inspect.StagePods && !c.Next {
		return nil
	}
	if c.Rule == trace.CodeTooFewOfRole && len(c.Limits) > 0 {
		// Volcano tests no role's minimum once the gang's is below their sum.
		existing = min(existing, pods.Minimum-int(c.Limits[0].Shortfall))
	}
	return s.lowerMinimum(existing, costRepair)
}

func (s *situation) lowerMinimumForRoom(c *inspect.Cause) []move {
	if c.Pod == nil || c.Pod.After == 0 {
		return nil
	}
	return s.lowerMinimum(s.answer.Pods.Running+s.answer.Pods.Starting+c.Pod.After, costSmallerJob)
}

func (s *situation) lowerMinimumForLimit(c *inspect.Cause) []move {
	if c.Pod != nil || c.Stage != inspect.StageEnqueue {
		return s.lowerMinimumForRoom(c)
	}
	fitting := 1.0
	for _, l := range c.Limits {
		fitting = min(fitting, 1-l.Shortfall/l.Wanted)
	}
	return s.lowerMinimum(int(fitting*float64(s.answer.Pods.Minimum)+tolerance), costSmallerJob)
}

func (s *situation) lowerMinimum(minimum int, price cost) []move {
	w := s.answer.Workload
	if w.PodGroup == nil || minimum < 1 || minimum >= int(w.PodGroup.Spec.MinMember) {
		return nil
	}
	m := move{
		id: "minimum", words: fmt.Sprintf("lower minMember to %d", minimum), cost: price + 2*(1-cost(minimum)/cost(w.PodGroup.Spec.MinMember)),
		notes: []string{fmt.Sprintf("The job must be able to start with %s.", text.Count(minimum, "pod"))},
	}
	patch := func(d *draft.Draft) {
		draft.Edit(d, groupKey(w.Group), func(group *vcscheduling.PodGroup) {
			for name, amount := range minResourcesOf(group) {
				set(group.Spec.MinResources, name, roundUp(name, amount.AsFloat64Slow()*float64(minimum)/float64(group.Spec.MinMember)))
			}
			group.Spec.MinMember = int32(minimum)
		})
	}
	switch draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner) {
	case draft.VolcanoJob:
		m.words = fmt.Sprintf("lower the Job's minAvailable to %d", minimum)
		m.apply = func(d *draft.Draft) {
			draft.Edit(d, w.Owner, func(job *vcbatch.Job) { job.Spec.MinAvailable = int32(minimum) })
		}
	case draft.Operator:
		m.words = fmt.Sprintf("lower the gang's minimum to %d", minimum)
		m.apply = func(d *draft.Draft) {
			d.ResubmitByHand(w.Owner, w.PodGroup.Name, m.words)
			patch(d)
		}
	default:
		m.apply = patch
	}
	if s.isRebuilt(w) {
		m.apply = func(d *draft.Draft) {
			d.Annotate(w.Owner, vcscheduling.VolcanoGroupMinMemberAnnotationKey, strconv.Itoa(minimum))
			patch(d)
		}
	}
	return []move{m}
}

// isRebuilt reports whether Volcano makes a gang's PodGroup anew as its pods are
// replaced, so that an edit lasts only if its owner has it too.
func (s *situation) isRebuilt(w *inspect.Workload) bool {
	owner, _ := cluster.NamedOwner(w.PodGroup)
	return draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner) == draft.PodGroupController && draft.Scalable(owner.Kind)
}

// throughTemplate changes what an automatic PodGroup takes from its pods. The one
// that exists is patched too, but for a Deployment, whose next ReplicaSet gets its own.
func (s *situation) throughTemplate(w *inspect.Workload, words string, change draft.TemplateEdit, patch func(*draft.Draft)) func(*draft.Draft) {
	members := []draft.Member{{Pod: &cluster.Pod{}, Owner: w.Owner}}
	if len(w.Waiting) > 0 {
		members = s.crewOf(w.Waiting).members
	}
	return func(d *draft.Draft) {
		if d.EditPods(members, words, change); w.Owner.Kind != cluster.KindDeployment {
			patch(d)
		}
	}
}

func minResourcesOf(group *vcscheduling.PodGroup) corev1.ResourceList {
	if group.Spec.MinResources == nil {
		return nil
	}
	return *group.Spec.MinResources
}

// raiseSurge lets a rolling update create a whole gang at once.
func (s *situation) raiseSurge() []move {
	w, minimum := s.answer.Workload, s.answer.Pods.Minimum
	if w.Owner.Kind != cluster.KindDeployment || len(w.OtherGroups) == 0 {
		return nil
	}
	words := fmt.Sprintf("raise the Deployment's maxSurge to %d", minimum)
	return []move{{id: "surge", words: words, cost: costRepair, apply: func(d *draft.Draft) {
		draft.Edit(d, w.Owner, func(deployment *appsv1.Deployment) {
			strategy := &deployment.Spec.Strategy
			strategy.RollingUpdate = cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
			strategy.RollingUpdate.MaxSurge = new(intstr.FromInt(minimum))
		})
	}}}
}

// taskPriority orders the pods of one job.
const taskPriority = "volcano.sh/task-priority"

// placeFirst has the pods that find no node tried before the others.
func (s *situation) placeFirst(c *inspect.Cause) []move {
	const highestClass = 1_000_000_000 // Above it are the system's own.
	pods, priority := s.alike(c.Pod.Pods[0]), int32(1)
	for _, pod := range s.waiting() {
		annotated, _ := strconv.ParseInt(pod.Annotations[taskPriority], 10, 32) // Without one it counts as 0.
		priority = max(priority, min(int32(annotated), highestClass-1)+1, min(ptr.Deref(pod.Spec.Priority, 1), highestClass-1)+1)
	}
	words := fmt.Sprintf("give %s the priority %d within the job, to be placed first", pods.name, priority)
	if pods.members[0].Owner.Kind != cluster.KindVolcanoJob {
		return []move{pods.editing("first", words, costRepair, func(t *corev1.PodTemplateSpec) {
			metav1.SetMetaDataAnnotation(&t.ObjectMeta, taskPriority, strconv.Itoa(int(priority)))
		})}
	}
	// A JSON patch cannot add to annotations that may or may not exist, so a Job takes a class.
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("priority-", priority)}, Value: priority}
	m := pods.editing("first", words, costRepair, func(t *corev1.PodTemplateSpec) { t.Spec.PriorityClassName = class.Name })
	inTemplate := m.apply
	m.apply = func(d *draft.Draft) {
		if inTemplate(d); s.input.Cluster.Get(cluster.KeyOf(class)) == nil {
			d.Create(class.DeepCopy())
		}
	}
	return []move{m}
}
