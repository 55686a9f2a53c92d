package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// HandWritten reports whether o never passed through an API server.
func HandWritten(o Object) bool { return o.GetResourceVersion() == "" }

// UIDFor returns the UID that a hand-written object without one is given.
func UIDFor(key Key) types.UID {
	sum := sha256.Sum256([]byte(string(key.Kind) + "\x00" + key.Namespace + "\x00" + key.Name))
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// WithDefaults returns o, trimmed, as the API server, Volcano's webhooks and
// the kubelet would complete it on entering c. What o spells out stays, and an
// object that is not [HandWritten] gets no defaults. Neither o nor c changes.
func (c *Cluster) WithDefaults(o Object) Object {
	o = Trim(o)
	if !HandWritten(o) {
		return o
	}
	o = shallowCopy(o)
	newDefaults(c).apply(o)
	return o
}

// defaults completes hand-written objects for one cluster.
type defaults struct {
	cluster *Cluster
	// created, if set, dates the objects that compete by age and have no date.
	created metav1.Time
	specs   map[*PodSpec]*PodSpec
}

func newDefaults(c *Cluster) *defaults { return &defaults{cluster: c, specs: map[*PodSpec]*PodSpec{}} }

// apply changes o's own fields, but nothing that they point to.
func (d *defaults) apply(o Object) {
	d.completeMeta(o)
	switch o := o.(type) {
	case *Pod:
		d.completePod(o)
	case *corev1.Node:
		completeNode(o)
	case *corev1.Namespace:
		o.Labels = withEntry(o.Labels, corev1.LabelMetadataName, o.Name)
	case *corev1.ResourceQuota:
		if o.Status.Hard == nil {
			o.Status.Hard = o.Spec.Hard
		}
	case *corev1.LimitRange:
		o.Spec.Limits = editEach(o.Spec.Limits, completeLimit)
	case *corev1.PersistentVolume:
		completeVolume(o)
	case *corev1.PersistentVolumeClaim:
		d.completeClaim(o)
	case *storagev1.StorageClass:
		o.VolumeBindingMode = cmp.Or(o.VolumeBindingMode, new(storagev1.VolumeBindingImmediate))
	case *corev1.ReplicationController:
		o.Spec.Replicas = orOne(o.Spec.Replicas)
		if len(o.Spec.Selector) == 0 && o.Spec.Template != nil {
			o.Spec.Selector = o.Spec.Template.Labels
		}
	case *appsv1.Deployment:
		o.Spec.Replicas = orOne(o.Spec.Replicas)
	case *appsv1.ReplicaSet:
		o.Spec.Replicas = orOne(o.Spec.Replicas)
	case *appsv1.StatefulSet:
		o.Spec.Replicas = orOne(o.Spec.Replicas)
		o.Spec.PodManagementPolicy = cmp.Or(o.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	case *batchv1.Job:
		if o.Spec.Parallelism == nil {
			o.Spec.Parallelism, o.Spec.Completions = orOne(nil), orOne(o.Spec.Completions)
		}
	case *vcbatch.Job:
		completeVolcanoJob(o)
	case *vcscheduling.PodGroup:
		o.Spec.Queue = cmp.Or(o.Spec.Queue, DefaultQueue)
		o.Status.Phase = cmp.Or(o.Status.Phase, vcscheduling.PodGroupPending)
	case *vcscheduling.Queue:
		completeQueue(o)
	}
}

func (d *defaults) completeMeta(o Object) {
	kind := KindOf(o)
	if kind == KindNodeMetrics {
		return
	}
	if info, _ := kind.Info(); info.Namespaced && o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	if o.GetUID() == "" {
		o.SetUID(UIDFor(KeyOf(o)))
	}
	if created := o.GetCreationTimestamp(); created.IsZero() && competesByAge(o) {
		o.SetCreationTimestamp(d.created)
	}
	owners := slices.Clone(o.GetOwnerReferences())
	for i, owner := range owners {
		if owner.UID == "" {
			owners[i].UID = d.uidOf(ReferencedKey(o, owner))
		}
	}
	o.SetOwnerReferences(owners)
}

func competesByAge(o Object) bool {
	_, described := o.(*custom.Object)
	return described || slices.Contains([]Kind{
		KindPod, KindPodGroup, KindQueue, KindVolcanoJob, KindBatchJob, KindDeployment, KindReplicaSet, KindStatefulSet,
	}, KindOf(o))
}

func (d *defaults) uidOf(key Key) types.UID {
	if o := d.cluster.Get(key); o != nil && o.GetUID() != "" {
		return o.GetUID()
	}
	return UIDFor(key)
}

func completeNode(node *corev1.Node) {
	const kubeletMaxPods = "110"
	status := &node.Status
	if status.Allocatable == nil {
		status.Allocatable = status.Capacity
	}
	status.Allocatable = withEntry(status.Allocatable, corev1.ResourcePods, resource.MustParse(kubeletMaxPods))
	if status.Capacity == nil {
		status.Capacity = status.Allocatable
	}
	if len(status.Conditions) == 0 {
		status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
	node.Labels = withEntry(node.Labels, corev1.LabelHostname, node.Name)
}

// completeLimit makes a container's maximum its default limit, and that or else
// its minimum its default request.
func completeLimit(limit *corev1.LimitRangeItem) {
	if limit.Type != corev1.LimitTypeContainer {
		return
	}
	fillIn := func(list *corev1.ResourceList, from corev1.ResourceList) {
		for name, amount := range from {
			*list = withEntry(*list, name, amount)
		}
	}
	fillIn(&limit.Default, limit.Max)
	fillIn(&limit.DefaultRequest, limit.Default)
	fillIn(&limit.DefaultRequest, limit.Min)
}

func completeVolume(volume *corev1.PersistentVolume) {
	if volume.Status.Phase == "" {
		volume.Status.Phase = corev1.VolumeAvailable
		if volume.Spec.ClaimRef != nil {
			volume.Status.Phase = corev1.VolumeBound
		}
	}
}

// DefaultStorageClass returns the class of a claim that names none: the newest default, or nil.
func (c *Cluster) DefaultStorageClass() (newest *storagev1.StorageClass) {
	for class := range c.StorageClasses().All() {
		if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" &&
			(newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	return newest
}

func (d *defaults) completeClaim(claim *corev1.PersistentVolumeClaim) {
	if claim.Spec.StorageClassName == nil && claim.Spec.VolumeName == "" {
		if class := d.cluster.DefaultStorageClass(); class != nil {
			claim.Spec.StorageClassName = new(class.Name)
		}
	}
	if claim.Status.Phase == "" {
		claim.Status.Phase = corev1.ClaimPending
		if claim.Spec.VolumeName != "" {
			claim.Status.Phase = corev1.ClaimBound
		}
	}
	if claim.Status.Phase == corev1.ClaimBound {
		claim.Annotations = withEntry(claim.Annotations, "pv.kubernetes.io/bind-completed", "yes")
	}
}

func completeQueue(queue *vcscheduling.Queue) {
	queue.Spec.Weight = cmp.Or(queue.Spec.Weight, 1)
	queue.Spec.Reclaimable = cmp.Or(queue.Spec.Reclaimable, new(queue.Name != RootQueue))
	if queue.Name != RootQueue {
		queue.Spec.Parent = cmp.Or(queue.Spec.Parent, RootQueue)
	}
	// Volcano's webhook roots a path in drf's tree.
	path, weights := queue.Annotations[vcscheduling.KubeHierarchyAnnotationKey], queue.Annotations[vcscheduling.KubeHierarchyWeightAnnotationKey]
	if path != "" && weights != "" && !strings.HasPrefix(path, RootQueue) {
		queue.Annotations = maps.Clone(queue.Annotations)
		queue.Annotations[vcscheduling.KubeHierarchyAnnotationKey] = RootQueue + "/" + path
		queue.Annotations[vcscheduling.KubeHierarchyWeightAnnotationKey] = "1/" + weights
	}
	queue.Status.State = cmp.Or(queue.Status.State, vcscheduling.QueueStateOpen)
}

func orOne(count *int32) *int32 { return cmp.Or(count, new(int32(1))) }

// withEntry returns m if it has the key, and otherwise a copy that does.
func withEntry[M ~map[K]V, K comparable, V any](m M, key K, value V) M {
	if _, found := m[key]; found {
		return m
	}
	extended := M{key: value}
	maps.Copy(extended, m)
	return extended
}

// Implied reports whether o is a queue that no file held: Volcano creates
// "default" and "root" when it starts, so the reader adds them.
func Implied(o Object) bool { return o.GetAnnotations()[impliedAnnotation] != "" }

const impliedAnnotation = "vcdebug.volcano.sh/implied"

// systemPriorities are the classes that every API server has.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

func (d *defaults) completePod(pod *Pod) {
	if d.specs[pod.Spec] == nil {
		d.specs[pod.Spec] = d.completeSpec(pod.Spec.DeepCopy())
	}
	pod.Spec = d.specs[pod.Spec]
	if pod.Status.Phase == "" {
		pod.Status.Phase = corev1.PodPending
		if pod.Node != "" {
			pod.Status.Phase = corev1.PodRunning
		}
	}
}

func (d *defaults) completeSpec(spec *corev1.PodSpec) *PodSpec {
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			completeContainer(&containers[i], spec.HostNetwork)
		}
	}
	if spec.Resources != nil {
		completePodResources(spec)
	}
	if spec.Priority == nil {
		d.completePriority(spec)
	}
	return NewPodSpec(spec)
}

func completeContainer(c *corev1.Container, hostNetwork bool) {
	if len(c.Resources.Limits) > 0 {
		requests := maps.Clone(c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	}
	for i := range c.Ports {
		port := &c.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if hostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
	}
}

// completePodResources makes a pod-level limit the request of a resource that
// no container requests.
func completePodResources(spec *corev1.PodSpec) {
	requested := NewPodSpec(&corev1.PodSpec{Containers: spec.Containers, InitContainers: spec.InitContainers}).Requests
	for name, limit := range spec.Resources.Limits {
		if _, found := requested[name]; !found {
			spec.Resources.Requests = withEntry(spec.Resources.Requests, name, limit)
		}
	}
}

func (d *defaults) completePriority(spec *corev1.PodSpec) {
	class := d.cluster.PriorityClassOf(spec)
	if class == nil {
		spec.Priority = new(systemPriorities[spec.PriorityClassName])
		return
	}
	spec.PriorityClassName, spec.Priority = class.Name, new(class.Value)
	spec.PreemptionPolicy = cmp.Or(spec.PreemptionPolicy, class.PreemptionPolicy)
}
