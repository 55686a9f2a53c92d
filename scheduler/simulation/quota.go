package simulation

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."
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

// QuotaUsage returns what those of pods that are in quota's scopes count for in it.
func QuotaUsage(quota *corev1.ResourceQuota, pods ...*cluster.Pod) corev1.ResourceList {
	usage := corev1.ResourceList{}
	for _, pod := range pods {
		if covers(quota, pod) {
			cluster.AddTo(usage, podUsage(pod), 1)
		}
	}
	return usage
}

func (s *scope) usageUnder(quota *corev1.ResourceQuota) corev1.ResourceList {
	counted := QuotaUsage(quota, slices.Collect(s.Base.Pods().In(s.namespace).All())...)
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
		if quota != nil && covers(quota, pod) {
			quotas = append(quotas, quota)
		}
	}
	return quotas
}

// charge adds pod to the usage of its quotas or, with a sign of -1, takes it off.
func (c *pass) charge(pod *cluster.Pod, sign int32) {
	for _, quota := range c.quotasOf(pod) {
		change, charged := corev1.ResourceList{}, *quota
		cluster.AddTo(change, podUsage(pod), sign)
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
	wanted, short := QuotaUsage(quota, pods...), corev1.ResourceList{}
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

// unstated returns the limits on cpu and memory that refuse pod because one
// of its containers is silent about them.
func unstated(quota *corev1.ResourceQuota, pod *cluster.Pod) []corev1.ResourceName {
	if pod.Spec.Resources != nil {
		return nil
	}
	var names []corev1.ResourceName
	for name := range quota.Status.Hard {
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), requestsPrefix), limitsPrefix)
		silent := func(c corev1.Container) bool {
			stated := c.Resources.Requests
			if isLimit {
				stated = c.Resources.Limits
			}
			_, ok := stated[corev1.ResourceName(bare)]
			return !ok
		}
		if (bare == "cpu" || bare == "memory") &&
			(slices.ContainsFunc(pod.Spec.Containers, silent) || slices.ContainsFunc(pod.Spec.InitContainers, silent)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func podUsage(pod *cluster.Pod) corev1.ResourceList {
	if pod.Finished() {
		return corev1.ResourceList{"count/pods": *resource.NewQuantity(1, resource.DecimalSI)}
	}
	return usageOf(&pod.Spec.PodSpec)
}

// usageOf returns what a pod counts for in a quota, and in a PodGroup's
// minResources. It takes spec as written: a limit alone requests nothing.
func usageOf(spec *corev1.PodSpec) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	pod := &corev1.Pod{Spec: *spec}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		usage[name], usage[requestsPrefix+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			usage[limitsPrefix+name] = amount
		}
	}
	return usage
}

// covers reports whether pod is within all of quota's scopes.
func covers(quota *corev1.ResourceQuota, pod *cluster.Pod) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod.Spec) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, spec *cluster.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		bestEffort := spec.Requests.Cpu().IsZero() && spec.Requests.Memory().IsZero()
		return bestEffort == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		if scope.Operator == corev1.ScopeSelectorOpExists || scope.Operator == corev1.ScopeSelectorOpDoesNotExist {
			return (spec.PriorityClassName != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
		}
		return slices.Contains(scope.Values, spec.PriorityClassName) == (scope.Operator == corev1.ScopeSelectorOpIn)
	}
	return false
}
