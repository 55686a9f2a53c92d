package operators

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// LeaderWorkerSet's labels, then its annotations.
const (
	lwsName          = custom.LeaderWorkerSetLabel
	lwsRevision      = "leaderworkerset.sigs.k8s.io/template-revision-hash"
	lwsGroupIndex    = "leaderworkerset.sigs.k8s.io/group-index"
	lwsGroupKey      = "leaderworkerset.sigs.k8s.io/group-key"
	lwsWorkerIndex   = "leaderworkerset.sigs.k8s.io/worker-index"
	lwsSubgroupIndex = "leaderworkerset.sigs.k8s.io/subgroup-index"
	lwsSubgroupKey   = "leaderworkerset.sigs.k8s.io/subgroup-key"

	lwsExclusive         = "leaderworkerset.sigs.k8s.io/exclusive-topology"
	lwsSubgroupExclusive = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"
)

// firstRevision stands for the hash of a template. That covers fields which are not read.
const firstRevision = "new"

// lws is a LeaderWorkerSet. It has a StatefulSet of leaders, and each leader pod owns a PodGroup and a StatefulSet of workers.
type lws struct {
	*custom.Object
	spec *custom.LeaderWorkerSetSpec
	size int32
}

func asLWS(o *custom.Object) lws {
	spec := o.Spec.(*custom.LeaderWorkerSetSpec)
	return lws{o, spec, ptr.Deref(spec.Group.Size, 1)}
}

func (l lws) leaderTemplate() *corev1.PodTemplateSpec {
	return cmp.Or(l.spec.Group.LeaderTemplate, &l.spec.Group.WorkerTemplate)
}

func (l lws) groupName(index, revision string) string { return l.Name + "-" + index + "-" + revision }

func planLWS(c *cluster.Cluster, o *custom.Object, gang bool) (plan Plan) {
	l, revision := asLWS(o), firstRevision
	if leaders := c.StatefulSets().Get(l.Namespace, l.Name); leaders != nil {
		revision = cmp.Or(leaders.Spec.Template.Labels[lwsRevision], revision)
	}
	replicas := ptr.Deref(l.spec.Replicas, 1)
	leaders := l.statefulSet(l.Name, replicas, l.leaderTemplate(), labels.Set{lwsWorkerIndex: "0", lwsRevision: revision})
	plan.Children = []Child{{Object: leaders}}
	for index := range replicas {
		plan.Children = append(plan.Children, l.ofLeader(c, strconv.Itoa(int(index)), revision, gang)...)
	}
	plan.Refusals, plan.UpdateChild = l.faults(), scaleLeaders
	return plan
}

func scaleLeaders(existing, planned cluster.Object) cluster.Object {
	wanted, isSet := planned.(*appsv1.StatefulSet)
	if !isSet || wanted.Spec.Ordinals != nil || ptr.Equal(existing.(*appsv1.StatefulSet).Spec.Replicas, wanted.Spec.Replicas) {
		return existing
	}
	scaled := *existing.(*appsv1.StatefulSet)
	scaled.Spec.Replicas = wanted.Spec.Replicas
	return &scaled
}

func (l lws) faults() (f faults) {
	const at custom.Path = "spec.leaderWorkerTemplate"
	f.checkName(l.Object, validation.DNS1035LabelMaxLength)
	f.add(l.size < 1, at.Below("size"), "counts the leader, so it must be at least 1")
	f.add(!slices.Contains([]custom.LeaderStartup{"", "LeaderCreated", custom.LeaderReady}, l.spec.StartupPolicy), "spec.startupPolicy", "must be LeaderCreated or LeaderReady")
	policy := l.spec.Group.SubGroupPolicy
	if policy == nil {
		f.add(labels.Set(l.Annotations).Has(lwsSubgroupExclusive), at.Below("subGroupPolicy"), "is needed for subgroup-exclusive-topology")
		return f
	}
	divides := func(n int32) bool { return policy.Size > 0 && policy.Size <= l.size && n%policy.Size == 0 }
	f.add(!divides(l.size-1) && (!divides(l.size) || policy.Type == custom.LeaderExcluded),
		at.Below("subGroupPolicy.subGroupSize"), "does not divide a group of %d", l.size)
	return f
}

// ofLeader returns what is made for one leader pod.
func (l lws) ofLeader(c *cluster.Cluster, index, revision string, gang bool) (children []Child) {
	key := cluster.Key{Kind: cluster.KindPod, Namespace: l.Namespace, Name: l.Name + "-" + index}
	leader := c.Pods().Get(key.Namespace, key.Name)
	if leader != nil {
		revision = cmp.Or(leader.Labels[lwsRevision], revision)
	}
	var after []Wait
	if gang {
		group := l.podGroup(l.groupName(index, revision))
		group.Labels = labels.Set{lwsName: l.Name, lwsGroupIndex: index, lwsRevision: revision}
		children, after = []Child{{Object: group, By: key}}, []Wait{{cluster.KeyOf(group), Created}}
	}
	if l.size <= 1 {
		return children
	}
	workers := l.statefulSet(key.Name, l.size-1, &l.spec.Group.WorkerTemplate,
		labels.Set{lwsGroupIndex: index, lwsGroupKey: uniqueKey(key.Namespace, key.Name), lwsRevision: revision})
	workers.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1}
	if l.spec.StartupPolicy == custom.LeaderReady {
		after = append(after, Wait{key, Ready})
	}
	if topology, exclusive := l.Annotations[lwsExclusive]; exclusive {
		after = append(after, Wait{key, Placed})
		if domain := DomainOf(c, leader, topology); domain != "" {
			pod := &workers.Spec.Template.Spec
			pod.NodeSelector = labels.Merge(pod.NodeSelector, labels.Set{topology: domain})
		}
	}
	return append(children, Child{Object: workers, By: key, After: after})
}

func (l lws) statefulSet(name string, replicas int32, template *corev1.PodTemplateSpec, own labels.Set) *appsv1.StatefulSet {
	own[lwsName] = l.Name
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: own}, Template: *template,
		PodManagementPolicy: appsv1.ParallelPodManagement, VolumeClaimTemplates: l.spec.Group.VolumeClaimTemplates,
	}}
	set.Namespace, set.Name, set.Labels, set.Annotations = l.Namespace, name, labels.Merge(l.Labels, own), l.Annotations
	pod := &set.Spec.Template
	pod.Labels, pod.Annotations = labels.Merge(pod.Labels, own), labels.Merge(pod.Annotations, nil)
	copyKeys(pod.Annotations, l.Annotations, lwsExclusive, lwsSubgroupExclusive)
	return set
}

func (l lws) podGroup(name string) *vcscheduling.PodGroup {
	group, resources := &vcscheduling.PodGroup{}, corev1.ResourceList{}
	group.Namespace, group.Name, group.Annotations = l.Namespace, name, maps.Clone(l.Annotations)
	maps.DeleteFunc(group.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "volcano.sh/") })
	cluster.AddTo(resources, writtenRequests(l.leaderTemplate()), 1)
	cluster.AddTo(resources, writtenRequests(&l.spec.Group.WorkerTemplate), l.size-1)
	group.Spec = vcscheduling.PodGroupSpec{Queue: cmp.Or(l.Queue(), cluster.DefaultQueue), MinMember: l.size, MinResources: &resources}
	if l.spec.StartupPolicy == custom.LeaderReady {
		group.Spec.MinMember = 1
	}
	return group
}

// LeaderWorkerSetOf returns the one whose pods a StatefulSet makes, or nil.
func LeaderWorkerSetOf(c *cluster.Cluster, set *appsv1.StatefulSet) *custom.Object {
	return builtIn(c, cluster.KeyFor(custom.LeaderWorkerSet, set.Namespace, set.Spec.Template.Labels[lwsName]))
}

// CompleteMember does to a pod of o's StatefulSets what o's webhook does. It changes nothing that template shares.
func CompleteMember(o *custom.Object, gang bool, name string, template *corev1.PodTemplateSpec) {
	l, cut := asLWS(o), strings.LastIndexByte(name, '-')
	leader, ordinal, own := name[:cut], name[cut+1:], maps.Clone(template.Labels)
	template.Labels = own
	if own[lwsWorkerIndex] == "0" {
		leader, own[lwsGroupIndex], own[lwsGroupKey] = name, ordinal, uniqueKey(o.Namespace, name)
		keepApart(template, o.Annotations[lwsExclusive], lwsGroupKey)
	} else {
		own[lwsWorkerIndex] = ordinal
	}
	worker, _ := strconv.Atoi(own[lwsWorkerIndex])
	if subgroup, found := l.subgroupOf(int32(worker)); found {
		own[lwsSubgroupIndex], own[lwsSubgroupKey] = subgroup, uniqueKey(leader, subgroup)
		keepApart(template, o.Annotations[lwsSubgroupExclusive], lwsSubgroupKey)
	}
	if gang {
		template.Annotations = labels.Merge(template.Annotations, labels.Set{cluster.GroupAnnotation: l.groupName(own[lwsGroupIndex], own[lwsRevision])})
	}
}

// subgroupOf takes 0 for the leader, which is one more in the first subgroup if the workers alone fill them all.
func (l lws) subgroupOf(worker int32) (index string, found bool) {
	policy := l.spec.Group.SubGroupPolicy
	if policy == nil || policy.Size < 1 || worker == 0 && policy.Type == custom.LeaderExcluded {
		return "", false
	}
	if worker > 0 && l.size%policy.Size != 0 {
		worker--
	}
	return strconv.Itoa(int(worker / policy.Size)), true
}

// keepApart leaves alone a pod that has both an affinity and an anti-affinity for the topology.
func keepApart(template *corev1.PodTemplateSpec, topology, label string) {
	has := func(terms []corev1.PodAffinityTerm) bool {
		return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return term.TopologyKey == topology })
	}
	a := ptr.Deref(template.Spec.Affinity, corev1.Affinity{})
	if topology == "" || a.PodAffinity != nil && has(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) &&
		a.PodAntiAffinity != nil && has(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		return
	}
	together, apart := exclusiveTerms(topology, label, template.Labels[label])
	require(&template.Spec, together, apart)
}

// lwsRole returns the name of the role whose template a pod is made from.
func lwsRole(o *custom.Object, pod *cluster.Pod) string {
	if pod.Labels[lwsWorkerIndex] == "0" && asLWS(o).spec.Group.LeaderTemplate != nil {
		return "leader"
	}
	return "worker"
}
