package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// syncOperators plays the one part of any operator that can be known without its
// templates: it goes on trying to create the pods that a quota has refused.
func (s *scope) syncOperators() {
	if s.Base.ResourceQuotas().In(s.namespace).Len() == 0 {
		return
	}
	refusals := s.operatorRefusals()
	members := map[string][]*cluster.Pod{}
	for pod := range s.Base.Pods().In(s.namespace).All() {
		members[pod.Group()] = append(members[pod.Group()], pod)
	}
	for group := range s.Base.PodGroups().In(s.namespace).All() {
		owner, _ := cluster.NamedOwner(group)
		if pods := members[group.Name]; len(group.OwnerReferences) == 0 && len(pods) > 0 {
			owner, _ = cluster.NamedOwner(pods[0])
		}
		if owner.Name == "" || owner.Kind == cluster.KindPod || Modelled(s.Base, owner) || group.Status.Phase == vcscheduling.PodGroupCompleted {
			continue
		}
		refused := refusals[owner]
		if refused == nil {
			refused = s.impliedRefusal(group, members[group.Name])
		}
		if refused != nil {
			s.retryRefused(group, members[group.Name], refused)
		}
	}
}

// impliedRefusal stands for an event that was not read: a gang has some of its pods, and a
// quota, by its status as the pass found it, has no room for the next.
func (s *scope) impliedRefusal(group *vcscheduling.PodGroup, pods []*cluster.Pod) []admission.Exceeded {
	if len(pods) == 0 || len(pods) >= int(group.Spec.MinMember) {
		return nil
	}
	for quota := range s.Base.ResourceQuotas().In(s.namespace).All() {
		refusal := []admission.Exceeded{{Pod: group.Name + "-member", Quota: quota.Name}}
		if len(quota.Status.Used) > 0 && len(shortfall(quota, s.standIns(group, pods, refusal)[0])) > 0 {
			return refusal
		}
	}
	return nil
}

// operatorRefusals returns the refusals by a quota that was read, by the owner whose events tell of them.
func (s *scope) operatorRefusals() map[cluster.Key][]admission.Exceeded {
	refusals := map[cluster.Key][]admission.Exceeded{}
	for event := range s.Base.Events().In(s.namespace).All() {
		about := event.InvolvedObject
		key := cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: s.namespace, Name: about.Name}
		if owner := s.Base.Get(key); owner != nil && about.UID != "" && !cluster.HandWritten(owner) && owner.GetUID() != about.UID {
			continue // It is about an earlier one of that name.
		}
		if refusal, found := admission.ExceededIn(event.Message); found && refusal.Pod != "" && s.Base.ResourceQuotas().Get(s.namespace, refusal.Quota) != nil {
			refusals[key] = append(refusals[key], refusal)
		}
	}
	return refusals
}

func (s *scope) retryRefused(group *vcscheduling.PodGroup, pods []*cluster.Pod, refusals []admission.Exceeded) {
	key, active := cluster.KeyOf(group), lists.Filter(pods, (*cluster.Pod).Active)
	if len(active) == 0 && len(pods) > 0 {
		return // It has ended.
	}
	missing := s.standIns(group, pods, refusals)
	if len(active) > 0 {
		s.resumed[key] = true // Its events show why the pods are missing.
		s.createPods(group, pods, missing)
		return
	}
	// Without a sibling only their size is known, which is too little to make them by.
	quota := lookup[*corev1.ResourceQuota](s.pass, cluster.KindResourceQuota, s.namespace, refusals[0].Quota)
	if short := shortfall(quota, missing...); len(short) > 0 {
		s.denials[s.namespace] = append(s.denials[s.namespace], Denial{
			Owner: key, Pods: len(missing), Reason: "they would exceed ResourceQuota " + quota.Name, Quota: cluster.KeyOf(quota), Short: short,
		})
	}
}

// ordinal ends the name of a pod that its operator creates under that name again. A generated suffix is longer.
var ordinal = regexp.MustCompile(`-\d{1,4}$`)

func stemOf(name string) string { return ordinal.ReplaceAllString(name, "") }

// standIns returns the pods that events name and that do not exist, and as many more as
// the gang's minimum takes. Each is like a sibling of its role or, without one, like any
// sibling, in the amounts that its event and the rest of the gang's minResources give.
func (s *scope) standIns(group *vcscheduling.PodGroup, pods []*cluster.Pod, refusals []admission.Exceeded) (missing []*cluster.Pod) {
	rest, lacking := corev1.ResourceList{}, int(group.Spec.MinMember)
	if group.Spec.MinResources != nil {
		rest = maps.Clone(*group.Spec.MinResources)
	}
	count := func(pod *cluster.Pod) {
		cluster.AddTo(rest, admission.Usage(&pod.Spec.PodSpec), -1)
		lacking--
	}
	for _, pod := range pods {
		count(pod)
	}
	taken := map[string]bool{}
	for _, refusal := range refusals {
		if ordinal.MatchString(refusal.Pod) && !taken[refusal.Pod] && !s.hasPod(s.namespace, refusal.Pod) {
			amounts := evenly(rest, lacking)
			maps.Copy(amounts, refusal.Requested)
			taken[refusal.Pod], missing = true, append(missing, s.standIn(group, pods, refusal.Pod, amounts))
			count(missing[len(missing)-1])
		}
	}
	if lacking <= 0 {
		return missing
	}
	last := refusals[len(refusals)-1]
	amounts := orEmpty(maps.Clone(last.Requested))
	maps.Copy(amounts, evenly(rest, lacking))
	model := s.standIn(group, pods, last.Pod, amounts)
	for i, wanted := 0, len(missing)+min(lacking, maxReplicas); len(missing) < wanted; i++ {
		if name := fmt.Sprintf("%s-%d", stemOf(last.Pod), i); !taken[name] && !s.hasPod(s.namespace, name) {
			pod := *model
			pod.Name, pod.UID = name, cluster.UIDFor(cluster.Key{Kind: cluster.KindPod, Namespace: s.namespace, Name: name})
			missing = append(missing, &pod)
		}
	}
	return missing
}

// evenly returns one of n equal parts of what is left of a list, rounded up.
func evenly(list corev1.ResourceList, n int) corev1.ResourceList {
	part := corev1.ResourceList{}
	for name, amount := range list {
		switch parts := int64(n); {
		case n <= 0 || amount.Sign() <= 0:
		case strings.HasSuffix(string(name), string(corev1.ResourceCPU)):
			part[name] = *resource.NewMilliQuantity((amount.MilliValue()+parts-1)/parts, amount.Format)
		default:
			part[name] = *resource.NewQuantity((amount.Value()+parts-1)/parts, amount.Format)
		}
	}
	return part
}

func (s *scope) standIn(group *vcscheduling.PodGroup, siblings []*cluster.Pod, name string, amounts corev1.ResourceList) *cluster.Pod {
	like, sameRole := lists.Find(siblings, func(pod *cluster.Pod) bool { return stemOf(pod.Name) == stemOf(name) })
	pod := &corev1.Pod{ObjectMeta: s.newMeta(group, cluster.KindPod, name), Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
	if len(siblings) > 0 {
		like = cmp.Or(like, siblings[len(siblings)-1])
		pod.Labels, pod.Annotations, pod.OwnerReferences, pod.Spec = like.Labels, like.Annotations, like.OwnerReferences, *like.Spec.DeepCopy()
	}
	pod.Spec.NodeName, pod.Status.Phase = "", corev1.PodPending
	if !sameRole && len(pod.Spec.Containers) > 0 {
		stem := stemOf(name)
		pod.Annotations = with(pod.Annotations, cluster.RoleAnnotation, stem[strings.LastIndex(stem, "-")+1:])
		resize(&pod.Spec, amounts)
	}
	return cluster.NewPod(pod)
}

// resize changes a pod's first container until a quota counts the pod for these amounts.
func resize(spec *corev1.PodSpec, amounts corev1.ResourceList) {
	r := &spec.Containers[0].Resources
	r.Requests, r.Limits = orEmpty(r.Requests), orEmpty(r.Limits)
	for _, key := range slices.Sorted(maps.Keys(amounts)) {
		name, side := admission.Counted(key)
		if name == corev1.ResourcePods || !vector.Counted(name) {
			continue
		}
		change := amounts[key].DeepCopy()
		change.Sub(admission.Usage(spec)[key])
		cluster.AddTo(*side.Of(r), corev1.ResourceList{name: change}, 1)
		if limit, limited := r.Limits[name]; admission.IsExtended(name) || limited && limit.Cmp(r.Requests[name]) < 0 {
			r.Limits[name] = r.Requests[name]
		}
	}
}

func orEmpty(list corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		return corev1.ResourceList{}
	}
	return list
}
