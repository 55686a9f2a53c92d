package simulation

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func (c *pass) needsGroup(pod *cluster.Pod) bool {
	return pod.Group() == "" && pod.Active() && c.input.Setup.Schedules(pod.Spec.SchedulerName)
}

// queueRelented reports whether an edit has provided or opened the queue for which the
// webhook refused pod its PodGroup. Volcano's controller never stops trying.
func (c *pass) queueRelented(pod *cluster.Pod) bool {
	queue := c.evidence.QueueOfPod(c.Base, pod)
	return c.unedited != nil && len(admission.GroupRefusals(c.unedited, queue)) > 0 && len(admission.GroupRefusals(c.Base, queue)) == 0
}

// withAutomaticGroup returns pod as a member of the PodGroup that Volcano
// makes for its controller, or for it alone, and makes that if pod is the first.
// A new pod stays without one while its queue is not open.
func (c *pass) withAutomaticGroup(pod *cluster.Pod) *cluster.Pod {
	name := vcbatch.PodgroupNamePrefix + string(pod.UID)
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		name = vcbatch.PodgroupNamePrefix + cmp.Or(string(controller.UID), controller.Name)
	}
	if c.podGroup(pod.Namespace, name) == nil {
		group := c.automaticGroup(pod, name)
		// A session refuses a missing queue by itself, but only some plugins a closed one.
		if refusals := admission.GroupRefusals(c.Base, group.Spec.Queue); Simulated(pod) && len(refusals) > 0 && refusals[0].Rule == admission.QueueNotOpen {
			return pod
		}
		c.put(group)
	}
	member := *pod
	member.Annotations = with(pod.Annotations, cluster.GroupAnnotation, name)
	return &member
}

func (c *pass) automaticGroup(pod *cluster.Pod, name string) *vcscheduling.PodGroup {
	group := &vcscheduling.PodGroup{ObjectMeta: c.ownedMeta(pod, cluster.KindPodGroup, name)}
	group.Annotations = map[string]string{}
	group.Spec.MinMember = 1
	if metav1.GetControllerOfNoCopy(pod) != nil {
		group.OwnerReferences = pod.OwnerReferences
	}
	key, _ := cluster.NamedOwner(pod)
	if owner := c.Get(key); owner != nil && key.Kind != cluster.KindPod {
		inherit(group, owner.GetAnnotations())
	}
	if profile.ControllersOf(c.input.Setup).GroupMinimumUnknown {
		group.Spec.MinMember = 1
	}
	minimum := corev1.ResourceList{}
	cluster.AddTo(minimum, admission.Usage(&pod.Spec.PodSpec), group.Spec.MinMember)
	group.Spec.MinResources = &minimum
	group.Spec.Queue = c.evidence.QueueOfPod(c.Base, pod)
	group.Spec.PriorityClassName = pod.Spec.PriorityClassName
	group.Status.Phase = vcscheduling.PodGroupPending
	return group
}

func inherit(group *vcscheduling.PodGroup, annotations map[string]string) {
	for key, value := range annotations {
		if strings.HasPrefix(key, vcscheduling.AnnotationPrefix) {
			group.Annotations[key] = value
		}
	}
	if n, err := strconv.ParseInt(annotations[vcscheduling.VolcanoGroupMinMemberAnnotationKey], 10, 32); err == nil && n >= 0 {
		group.Spec.MinMember = int32(n)
	}
}

// forgetAutomaticGroups takes pods out of the automatic groups that c removed.
func forgetAutomaticGroups(c *pass) {
	for pod := range c.Base.Pods().All() {
		if !cluster.HandWritten(pod) || !strings.HasPrefix(pod.Group(), vcbatch.PodgroupNamePrefix) {
			continue
		}
		if group := c.Base.PodGroups().Get(pod.Namespace, pod.Group()); group != nil && Simulated(group) {
			written := *pod
			written.Annotations = maps.Clone(pod.Annotations)
			delete(written.Annotations, cluster.GroupAnnotation)
			c.put(&written)
		}
	}
}

// dropAutomaticGroup removes the PodGroup of an owner that was scaled to nothing.
func (c *pass) dropAutomaticGroup(owner cluster.Object) {
	c.remove(cluster.KindPodGroup.Named(owner.GetNamespace() + "/" + vcbatch.PodgroupNamePrefix + string(owner.GetUID())))
}

func (c *pass) podGroup(namespace, name string) *vcscheduling.PodGroup {
	return lookup[*vcscheduling.PodGroup](c, cluster.KindPodGroup, namespace, name)
}
