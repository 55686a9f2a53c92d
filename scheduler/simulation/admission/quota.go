package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/vcdebug/vcdebug/cluster"
)

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."

	podObjects corev1.ResourceName = "count/pods"
)

// QuotaUsage returns what those of pods that are in quota's scopes count for in it.
func QuotaUsage(quota *corev1.ResourceQuota, pods ...*cluster.Pod) corev1.ResourceList {
	active, usage := map[*cluster.PodSpec]int32{}, corev1.ResourceList{}
	var specs []*cluster.PodSpec
	for _, pod := range pods {
		switch {
		case !Covers(quota, &pod.Spec.PodSpec):
		case pod.Finished():
			cluster.AddTo(usage, corev1.ResourceList{podObjects: one}, 1)
		default:
			if active[pod.Spec]++; active[pod.Spec] == 1 {
				specs = append(specs, pod.Spec)
			}
		}
	}
	for _, spec := range specs {
		cluster.AddTo(usage, Usage(&spec.PodSpec), active[spec])
	}
	// A quota limits nvidia.com/gpu only as requests.nvidia.com/gpu.
	maps.DeleteFunc(usage, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return name != podObjects && IsExtended(name)
	})
	return usage
}

var one = *resource.NewQuantity(1, resource.DecimalSI)

// Usage returns what a pod counts for in a PodGroup's minResources, under a quota's
// names. It takes spec as written: a limit alone requests nothing.
func Usage(spec *corev1.PodSpec) corev1.ResourceList {
	usage := corev1.ResourceList{corev1.ResourcePods: one, podObjects: one}
	pod := &corev1.Pod{Spec: *spec}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		usage[name], usage[requestsPrefix+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if isCompute(name) || name == corev1.ResourceEphemeralStorage {
			usage[limitsPrefix+name] = amount
		}
	}
	return usage
}

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

// IsExtended reports whether a resource is one that Kubernetes does not define, such as nvidia.com/gpu.
func IsExtended(name corev1.ResourceName) bool {
	domain, _, qualified := strings.Cut(string(name), "/")
	return qualified && !strings.HasSuffix(domain, "kubernetes.io") && !strings.HasPrefix(domain, requestsPrefix)
}

// Counted returns what a quota's name for a resource, such as limits.cpu, adds up.
func Counted(name corev1.ResourceName) (corev1.ResourceName, Side) {
	if bare, isLimit := strings.CutPrefix(string(name), limitsPrefix); isLimit {
		return corev1.ResourceName(bare), Limit
	}
	return corev1.ResourceName(strings.TrimPrefix(string(name), requestsPrefix)), Request
}

// refuseUnstated finds the quotas that limit cpu or memory, of which a container says nothing.
func refuseUnstated(c *cluster.Cluster, pod *cluster.Pod) (refusals []PodRefusal) {
	spec := &pod.Spec.PodSpec
	if resourcehelper.IsPodLevelResourcesSet(&corev1.Pod{Spec: *spec}) {
		return nil
	}
	for quota := range c.ResourceQuotas().In(pod.Namespace).All() {
		refusal := PodRefusal{Rule: Unstated, By: cluster.KeyOf(quota)}
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			bare, side := Counted(name)
			for container := range Containers(spec) {
				if _, stated := (*side.Of(&container.Resources))[bare]; isCompute(bare) && !stated {
					if refusal.Unstated = append(refusal.Unstated, name); refusal.Container == "" {
						refusal.Container = container.Name
					}
					break
				}
			}
		}
		if refusal.Unstated != nil && Covers(quota, spec) {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

// Covers reports whether a pod is within all of quota's scopes.
func Covers(quota *corev1.ResourceQuota, spec *corev1.PodSpec) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, spec) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, spec *corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return isBestEffort(spec) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		if scope.Operator == corev1.ScopeSelectorOpExists || scope.Operator == corev1.ScopeSelectorOpDoesNotExist {
			return (spec.PriorityClassName != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
		}
		return slices.Contains(scope.Values, spec.PriorityClassName) == (scope.Operator == corev1.ScopeSelectorOpIn)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(AffinityTerms(spec), func(term *corev1.PodAffinityTerm) bool {
			return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		})
	}
	return false
}

// isBestEffort goes by requests and limits alike. Overhead does not count.
func isBestEffort(spec *corev1.PodSpec) bool {
	states := func(r *corev1.ResourceRequirements) bool {
		return r != nil && slices.ContainsFunc([]corev1.ResourceList{r.Requests, r.Limits}, func(list corev1.ResourceList) bool {
			return list.Cpu().Sign() > 0 || list.Memory().Sign() > 0
		})
	}
	for container := range Containers(spec) {
		if states(&container.Resources) {
			return false
		}
	}
	return !states(spec.Resources)
}

// AffinityTerms returns a pod's terms of affinity and anti-affinity, required or preferred.
func AffinityTerms(spec *corev1.PodSpec) (terms []*corev1.PodAffinityTerm) {
	if spec.Affinity == nil {
		return nil
	}
	for _, rules := range []*corev1.PodAffinity{spec.Affinity.PodAffinity, (*corev1.PodAffinity)(spec.Affinity.PodAntiAffinity)} {
		if rules == nil {
			continue
		}
		for i := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &rules.RequiredDuringSchedulingIgnoredDuringExecution[i])
		}
		for i := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &rules.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm)
		}
	}
	return terms
}
