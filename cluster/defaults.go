package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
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

// afterAll returns a time just after every object of c was created, or zero
// if none says when it was.
func afterAll(c *Cluster) metav1.Time {
	var latest time.Time
	for o := range c.All() {
		if created := o.GetCreationTimestamp(); created.After(latest) {
			latest = created.Time
		}
	}
	if latest.IsZero() {
		return metav1.Time{}
	}
	return metav1.NewTime(latest.Add(time.Second))
}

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
	if o.GetNamespace() == "" {
		if info, _ := kind.Info(); info.Namespaced {
			o.SetNamespace(metav1.NamespaceDefault)
		}
	}
	if o.GetUID() == "" {
		o.SetUID(UIDFor(KeyOf(o)))
	}
	if created := o.GetCreationTimestamp(); created.IsZero() && competesByAge(kind) {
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

func competesByAge(kind Kind) bool {
	return slices.Contains([]Kind{
		KindPod, KindPodGroup, KindQueue, KindVolcanoJob, KindBatchJob, KindDeployment, KindReplicaSet, KindStatefulSet,
	}, kind)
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

func impliedQueue(name string) Object {
	meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{impliedAnnotation: "true"}}
	return (*Cluster)(nil).WithDefaults(&vcscheduling.Queue{ObjectMeta: meta})
}
