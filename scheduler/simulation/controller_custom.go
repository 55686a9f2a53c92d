package simulation

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// syncCustom plays the operator of a described kind.
func (s *scope) syncCustom(o *custom.Object) {
	if o.DeletionTimestamp != nil || o.Ended() {
		return
	}
	key, plan := cluster.KeyOf(o), s.planFor(o)
	pods := s.pods[key]
	if o.Suspended() {
		s.dropSurplus(pods, 0)
		if plan.Group != nil {
			s.remove(cluster.Key{Kind: cluster.KindPodGroup, Namespace: o.Namespace, Name: plan.Group.Name})
		}
		return
	}
	_, s.resumed[key] = o.Condition("Suspended")
	if plan.Group != nil {
		group := s.syncCustomGroup(o, plan.Group, pods)
		if group == nil || o.Description().PodsWaitForAdmission && cluster.Unadmitted(group) {
			return
		}
	}
	s.createPods(o, pods, s.missingPods(o, plan, pods))
	for _, child := range plan.Children {
		s.createChild(o, child)
	}
}

// syncCustomGroup returns o's PodGroup, which it creates if the operator would.
func (s *scope) syncCustomGroup(o *custom.Object, planned *vcscheduling.PodGroup, pods []*cluster.Pod) *vcscheduling.PodGroup {
	if group := s.podGroup(o.Namespace, planned.Name); group != nil {
		return group
	}
	key := cluster.KeyOf(o)
	if s.stalled[key] || len(admission.GroupRefusals(s.Base, planned.Spec.Queue)) > 0 {
		return nil
	}
	relented := s.unedited != nil && len(admission.GroupRefusals(s.unedited, planned.Spec.Queue)) > 0
	if s.observed(o, pods) && !relented {
		s.stalled[key] = true
		return nil
	}
	s.adopt(o, planned)
	planned.Status.Phase = vcscheduling.PodGroupPending
	s.put(planned)
	return planned
}

// adopt gives what an operator makes the metadata that it has once created.
func (c *pass) adopt(owner, made cluster.Object) {
	meta := c.ownedMeta(owner, cluster.KindOf(made), made.GetName())
	meta.Labels, meta.Annotations = made.GetLabels(), made.GetAnnotations()
	*made.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = meta
}

// createChild makes a workload that o lacks, and gives its controller a turn.
func (s *scope) createChild(o *custom.Object, child cluster.Object) {
	s.adopt(o, child)
	key := cluster.KeyOf(o)
	if s.Get(cluster.KeyOf(child)) != nil {
		return
	}
	if s.stalled[key] = s.stalled[key] || s.observed(o, nil); s.stalled[key] {
		return
	}
	s.put(child)
	switch child := child.(type) {
	case *custom.Object:
		s.syncCustom(child)
	case *batchv1.Job:
		s.syncBatchJob(child)
	case *appsv1.StatefulSet:
		s.syncStatefulSet(child)
	case *vcbatch.Job:
		s.syncVolcanoJob(child, nil)
	}
}

// missingPods returns those of a plan that o lacks. existing holds the pods that it has.
func (c *pass) missingPods(o *custom.Object, plan operators.Plan, existing []*cluster.Pod) (missing []*cluster.Pod) {
	for _, pods := range plan.Pods {
		lacking := min(pods.Replicas, maxReplicas)
		if pods.Generated {
			lacking -= count(existing, func(pod *cluster.Pod) bool {
				role, _ := operators.RoleOf(o, pod)
				return strings.EqualFold(role.Name, pods.Role) && pod.Active() && c.hasPod(pod.Namespace, pod.Name)
			})
		}
		stamp := c.podMaker(o, pods.Template)
		for index := int32(0); lacking > 0; index++ {
			name := pods.NameAt(index)
			exists := c.hasPod(o.Namespace, name)
			if !exists {
				missing = append(missing, stamp(name))
			}
			lacking -= int32(lists.OneIf(!exists || !pods.Generated))
		}
	}
	return missing
}

// customPods returns the pods that o's operator has yet to create.
func (c *pass) customPods(o *custom.Object) []*cluster.Pod {
	existing := lists.Filter(slices.Collect(c.Base.Pods().In(o.Namespace).All()), func(pod *cluster.Pod) bool {
		owner, _ := cluster.NamedOwner(pod)
		return owner == cluster.KeyOf(o)
	})
	return c.missingPods(o, c.planFor(o), existing)
}
