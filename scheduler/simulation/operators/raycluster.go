package operators

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// The labels that KubeRay reads and writes.
const (
	rayOriginKindLabel = "ray.io/originated-from-crd"
	rayOriginNameLabel = "ray.io/originated-from-cr-name"
	rayQueueLabel      = "volcano.sh/queue-name"
	rayPriorityLabel   = "ray.io/priority-class-name"
	rayTopologyLabel   = "volcano.sh/network-topology-mode"
	rayTierLabel       = "volcano.sh/network-topology-highest-tier-allowed"
)

// planRayCluster plays KubeRay, which creates pods without waiting for admission. It does not play Ray's autoscaler.
func planRayCluster(c *cluster.Cluster, o *custom.Object, gang bool) (plan Plan) {
	const longestName = 53
	spec := o.Spec.(*custom.RayClusterSpec)
	if plan.Refusals = rayFaults(o, spec, longestName, gang); !hasRayTemplates(spec) {
		return plan
	}
	// A RayJob's cluster joins the job's PodGroup. Before v1.5 it had its own.
	groupName := rayGroupName(o.Name)
	if o.Labels[rayOriginKindLabel] == "RayJob" && c.PodGroups().Get(o.Namespace, groupName) == nil {
		groupName = rayGroupName(cmp.Or(o.Labels[rayOriginNameLabel], o.Name))
	} else if gang {
		plan.Group, plan.Follows = rayGroup(o, spec), o.Description().Patchable
		// Suspension leaves the PodGroup, and with it a claim on the queue.
		plan.Held = &Plan{Group: c.PodGroups().Get(o.Namespace, plan.Group.Name).DeepCopy()}
	}
	add := func(group custom.RayGroup, role, nodeType, prefix string, replicas int32) *corev1.PodSpec {
		const longestPrefix = 50
		template := group.Template.DeepCopy()
		template.Labels = labels.Merge(labels.Merge(labels.Set{
			"ray.io/is-ray-node": "yes", "ray.io/identifier": o.Name + "-" + nodeType,
			"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/created-by": "kuberay-operator",
		}, labels.Merge(template.Labels, group.Labels)), labels.Set{"ray.io/cluster": o.Name, "ray.io/node-type": nodeType, "ray.io/group": role})
		if gang {
			joinRay(o, template, groupName, role)
		}
		name := strings.ToLower(prefix[:min(len(prefix), longestPrefix)]) + "-" + nodeType + "-{index}"
		plan.Pods = append(plan.Pods, Pods{Role: role, Replicas: replicas, Template: template, Name: name, Generated: true})
		return &template.Spec
	}
	head := add(*spec.Head, "headgroup", "head", o.Name, 1)
	if plan.KeepsSurplus = ptr.Deref(spec.Autoscaling, false); plan.KeepsSurplus {
		autoscaler := added("autoscaler", cpuAndMemory("500m", "512Mi"), cpuAndMemory("500m", "512Mi"))
		if options := spec.AutoscalerOptions; options != nil && options.Resources != nil {
			autoscaler.Resources = *options.Resources.DeepCopy()
		}
		head.Containers = append(head.Containers, autoscaler)
	}
	for _, group := range spec.Workers {
		worker := add(group.RayGroup, group.GroupName, "worker", o.Name+"-"+group.GroupName, rayPods(group, group.Size()))
		worker.InitContainers = append(worker.InitContainers, added("wait-gcs-ready", cpuAndMemory("200m", "256Mi"), cpuAndMemory("200m", "256Mi")))
	}
	if upgrade := spec.UpgradeStrategy; upgrade != nil && ptr.Deref(upgrade.Type, "") == "Recreate" {
		plan.Restarts = func(before *custom.Object) bool {
			return before.DescribedAs == nil && !equality.Semantic.DeepEqual(unscaled(before), unscaled(o))
		}
	}
	return plan
}

func hasRayTemplates(spec *custom.RayClusterSpec) bool {
	_, lacking := lists.Find(spec.Workers, func(group custom.RayWorkerGroup) bool { return group.Template == nil })
	return spec.Head != nil && spec.Head.Template != nil && !lacking
}

// unscaled returns the part of a RayCluster's spec whose change the strategy Recreate acts on.
func unscaled(o *custom.Object) *custom.RayClusterSpec {
	o = o.DeepCopy()
	custom.Each(o, func(template *corev1.PodTemplateSpec) {
		template.Spec.Tolerations, template.Spec.SchedulingGates = nil, nil
	})
	spec := o.Spec.(*custom.RayClusterSpec)
	spec.UpgradeStrategy = nil
	for i := range spec.Workers {
		group := &spec.Workers[i]
		group.Replicas, group.MinReplicas, group.MaxReplicas = nil, nil, nil
	}
	return spec
}

// rayPods returns how many pods some replicas of a group are.
func rayPods(group custom.RayWorkerGroup, replicas int32) int32 {
	if ptr.Deref(group.Suspend, false) {
		return 0
	}
	return int32(min(int64(max(replicas, 0))*int64(max(ptr.Deref(group.NumOfHosts, 1), 0)), math.MaxInt32))
}

func rayGroupName(owner string) string { return "ray-" + owner + "-pg" }

// joinRay makes a template's pods members of a PodGroup, whichever scheduler it names.
func joinRay(o *custom.Object, template *corev1.PodTemplateSpec, group, role string) {
	template.Spec.SchedulerName = ""
	join(template, group, role)
	for _, key := range []string{rayQueueLabel, rayPriorityLabel} {
		if value := o.Labels[key]; value != "" {
			metav1.SetMetaDataLabel(&template.ObjectMeta, key, value)
		}
	}
}

// rayGroup returns the PodGroup of o, a RayCluster or a RayJob. Its minResources leave out the containers that KubeRay adds.
func rayGroup(o *custom.Object, spec *custom.RayClusterSpec) *vcscheduling.PodGroup {
	group := &vcscheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Name: rayGroupName(o.Name), Annotations: o.Annotations}}
	group.Spec.Queue, group.Spec.PriorityClassName = cmp.Or(o.Queue(), cluster.DefaultQueue), o.Labels[rayPriorityLabel]
	if mode, given := o.Labels[rayTopologyLabel]; given {
		group.Spec.NetworkTopology = &vcscheduling.NetworkTopologySpec{Mode: vcscheduling.NetworkTopologyMode(mode)}
		if tier, err := strconv.Atoi(o.Labels[rayTierLabel]); err == nil {
			group.Spec.NetworkTopology.HighestTierAllowed = &tier
		}
	}
	members, sum := int64(1), corev1.ResourceList{}
	addContainers(sum, spec.Head.Template, 1)
	for _, workers := range spec.Workers {
		// The sum goes by replicas as written, even outside their bounds (utils/util.go, CalculateDesiredResources).
		counted, summed := workers.Size(), ptr.Deref(workers.Replicas, 0)
		if ptr.Deref(spec.Autoscaling, false) {
			counted = ptr.Deref(workers.MinReplicas, 0)
			summed = counted
		}
		members += int64(rayPods(workers, counted))
		addContainers(sum, workers.Template, rayPods(workers, summed))
	}
	group.Spec.MinMember, group.Spec.MinResources = int32(min(members, math.MaxInt32)), &sum
	return group
}

// rayFaults are those of a cluster's spec for which KubeRay makes nothing.
func rayFaults(o *custom.Object, spec *custom.RayClusterSpec, longestName int, gang bool) (f faults) {
	f.checkName(o, longestName)
	_, topology := o.Labels[rayTopologyLabel]
	tier, tiered := o.Labels[rayTierLabel]
	_, err := strconv.Atoi(tier)
	f.add(gang && topology && tiered && err != nil, "metadata.labels["+rayTierLabel+"]", "must be a whole number")
	f.add(spec.Head == nil, o.Description().Roles[0].At, "is missing")
	workers := spec.Workers
	for _, role := range o.Roles() {
		if role.At == "spec" { // A RayJob's submitter.
			continue
		}
		if f.checkContainers(role); role.Fields.Replicas == "" {
			continue
		}
		group := workers[0]
		workers = workers[1:]
		fewest, most := ptr.Deref(group.MinReplicas, 0), ptr.Deref(group.MaxReplicas, math.MaxInt32)
		f.add(group.GroupName == "", role.At.Below("groupName"), "is missing")
		f.add(fewest < 0 || fewest > most, role.At.Below("minReplicas"), "must lie between 0 and maxReplicas")
		f.add(ptr.Deref(group.Suspend, false) && ptr.Deref(spec.Autoscaling, false), role.At.Below("suspend"), "must not be set with autoscaling")
	}
	return f
}

// rayEditor scales a group of workers within bounds that it moves if need be.
type rayEditor struct{ fields }

func (e rayEditor) SetReplicas(pod *cluster.Pod, pods int32) error {
	role, _ := RoleOf(e.o, pod)
	if role.Fields.Replicas == "" {
		return e.fields.SetReplicas(pod, pods)
	}
	hosts, given := custom.Get[int32](e.o, role.At.Below("numOfHosts"))
	if !given {
		hosts = 1
	}
	if hosts < 1 || pods%hosts != 0 {
		return e.lacks("a part of a replica")
	}
	replicas := pods / hosts
	if fewest, _ := custom.Get[int32](e.o, role.At.Below("minReplicas")); fewest > replicas {
		custom.Set(e.o, role.At.Below("minReplicas"), replicas)
	}
	if most, given := custom.Get[int32](e.o, role.At.Below("maxReplicas")); given && most < replicas {
		custom.Set(e.o, role.At.Below("maxReplicas"), replicas)
	}
	return e.fields.SetReplicas(pod, replicas)
}
