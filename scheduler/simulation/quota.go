package simulation

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// syncQuotas makes each quota's status follow its spec. Usage that the status
// gives is trusted, since not every pod need have been read.
func (s *scope) syncQuotas() {
	for quota := range s.Base.ResourceQuotas().In(s.namespace).All() {
		changed := len(quota.Spec.Hard) > 0 && !equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard)
		if !changed && (len(quota.Status.Used) > 0 || len(quota.Status.Hard) == 0) {
			continue
		}
		s.quotasChanged = true
		quota = quota.DeepCopy()
		if changed {
			quota.Status.Hard = quota.Spec.Hard
		}
		if len(quota.Status.Used) == 0 && cluster.HandWritten(quota) {
			quota.ResourceVersion = countedVersion
		}
		quota.Status.Used = s.usageUnder(quota)
		s.put(quota)
	}
}

func (s *scope) usageUnder(quota *corev1.ResourceQuota) corev1.ResourceList {
	counted := admission.QuotaUsage(quota, slices.Collect(s.Base.Pods().In(s.namespace).All())...)
	maps.Copy(counted, quota.Status.Used)
	used := corev1.ResourceList{}
	for name := range quota.Status.Hard {
		used[name] = counted[name]
	}
	return used
}

// quotasOf returns the quotas that count pod, as edited so far.
func (c *pass) quotasOf(pod *cluster.Pod) (quotas []*corev1.ResourceQuota) {
	for quota := range c.Base.ResourceQuotas().In(pod.Namespace).All() {
		quota = lookup[*corev1.ResourceQuota](c, cluster.KindResourceQuota, quota.Namespace, quota.Name)
		if quota != nil && admission.Covers(quota, &pod.Spec.PodSpec) {
			quotas = append(quotas, quota)
		}
	}
	return quotas
}

// charge adds pod to the usage of its quotas or, with a sign of -1, takes it off.
func (c *pass) charge(pod *cluster.Pod, sign int32) {
	for _, quota := range c.quotasOf(pod) {
		change, charged := corev1.ResourceList{}, *quota
		cluster.AddTo(change, admission.QuotaUsage(quota, pod), sign)
		charged.Status.Used = quota.Status.Used.DeepCopy()
		for name, used := range charged.Status.Used {
			used.Add(change[name])
			if used.Sign() < 0 {
				used = resource.Quantity{}
			}
			charged.Status.Used[name] = used
		}
		c.put(&charged)
	}
}

// shortfall returns by how much adding pods would pass each limit of quota.
func shortfall(quota *corev1.ResourceQuota, pods ...*cluster.Pod) corev1.ResourceList {
	wanted, short := admission.QuotaUsage(quota, pods...), corev1.ResourceList{}
	for name, hard := range quota.Status.Hard {
		total := wanted[name]
		if total.IsZero() {
			continue
		}
		total.Add(quota.Status.Used[name])
		total.Sub(hard)
		if total.Sign() > 0 {
			short[name] = total
		}
	}
	return short
}
