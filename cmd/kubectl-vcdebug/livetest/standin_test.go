package livetest

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A standIn does for Volcano's scheduler and controllers where there are none,
// with the project's own session and simulation. It works from a fresh read each
// time, so a write that fails is simply made again.
type standIn struct {
	ctx context.Context
	*cluster.Cluster
}

func startStandIn(t *testing.T) {
	t.Helper()
	client, err := live.Connect(t.Context(), cp.Admin.Config, live.Options{})
	must(t, err)
	apply(t, queue("root", "").manifest, queue("default", "").manifest)
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(volcanoPeriod / 2) {
			reading, err := client.Read(ctx, live.Reading{}, lists.Map([]cluster.Kind{
				cluster.KindNode, cluster.KindPod, cluster.KindQueue, cluster.KindPodGroup, cluster.KindVolcanoJob,
				cluster.KindConfigMap, cluster.KindPriorityClass, cluster.KindVolume, cluster.KindClaim, cluster.KindReplicaSet, cluster.KindStatefulSet,
			}, live.QueryFor)...)
			if err == nil {
				s := standIn{ctx, reading.Objects}
				s.syncQueues()
				s.syncJobs()
				s.groupPods()
				s.schedule()
			}
		}
	}()
}

func (s standIn) create(o cluster.Object) {
	var manifest unstructured.Unstructured
	if encoded, err := cluster.Marshal(o); err == nil && manifest.UnmarshalJSON(encoded) == nil {
		manifest.SetResourceVersion("")
		info, _ := cluster.KindOf(o).Info()
		_, _ = cp.Dynamic.Resource(info.GroupVersionResource()).Namespace(o.GetNamespace()).Create(s.ctx, &manifest, metav1.CreateOptions{})
	}
}

func (s standIn) patch(o cluster.Object, how types.PatchType, body string, subresource ...string) {
	info, _ := cluster.KindOf(o).Info()
	_, _ = cp.Dynamic.Resource(info.GroupVersionResource()).Namespace(o.GetNamespace()).
		Patch(s.ctx, o.GetName(), how, []byte(body), metav1.PatchOptions{}, subresource...)
}

func (s standIn) syncQueues() {
	set := func(queue *vcscheduling.Queue, state vcscheduling.QueueState) {
		s.patch(queue, types.MergePatchType, fmt.Sprintf(`{"status": {"state": %q}}`, state), "status")
	}
	for queue := range s.Queues().All() {
		if queue.Status.State == "" {
			set(queue, vcscheduling.QueueStateOpen)
		}
	}
	client := cp.Dynamic.Resource(vcbus.SchemeGroupVersion.WithResource("commands")).Namespace(metav1.NamespaceDefault)
	commands, err := client.List(s.ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	states := map[vcbus.Action]vcscheduling.QueueState{
		vcbus.OpenQueueAction: vcscheduling.QueueStateOpen, vcbus.CloseQueueAction: vcscheduling.QueueStateClosing,
	}
	for _, command := range commands.Items {
		name, _, _ := unstructured.NestedString(command.Object, "target", "name")
		action, _, _ := unstructured.NestedString(command.Object, "action")
		if queue := s.Queues().Get("", name); queue != nil && client.Delete(s.ctx, command.GetName(), metav1.DeleteOptions{}) == nil {
			set(queue, states[vcbus.Action(action)])
		}
	}
}

// implied returns the PodGroup that a simulation makes for o, were it new.
func (s standIn) implied(o cluster.Object, beside ...cluster.Object) *vcscheduling.PodGroup {
	o.SetResourceVersion("")
	for _, kind := range []cluster.Kind{cluster.KindQueue, cluster.KindPriorityClass, cluster.KindClaim} {
		beside = slices.AppendSeq(beside, s.Of(kind).All())
	}
	for group := range simulation.Reconcile(cluster.Input{Cluster: cluster.New(append(beside, o)...)}).Cluster.PodGroups().All() {
		return group
	}
	return nil
}

func (s standIn) syncJobs() {
	for job := range s.VolcanoJobs().All() {
		if job.DeletionTimestamp != nil || !s.makeClaims(job) {
			continue
		}
		fresh := job.DeepCopy()
		for i := range fresh.Spec.Volumes {
			fresh.Spec.Volumes[i].VolumeClaim = nil // A new Job may not both describe a claim and name it.
		}
		wanted := s.implied(fresh)
		if wanted == nil {
			continue
		}
		switch group := s.PodGroups().Get(job.Namespace, wanted.Name); {
		case group == nil:
			s.create(wanted)
		case group.Spec.MinMember != wanted.Spec.MinMember || group.Spec.PriorityClassName != wanted.Spec.PriorityClassName:
			followed := *group
			followed.Spec = wanted.Spec
			if change, err := simulation.Patch(group, &followed); err == nil {
				s.patch(group, types.MergePatchType, string(change.Patch))
			}
		case group.Status.Phase != vcscheduling.PodGroupPending:
			for _, pod := range simulation.PodsFor(s.Cluster, group) {
				s.create(pod)
			}
		}
		s.reportJob(job)
	}
}

// makeClaims reports whether a Job has all its claims.
func (s standIn) makeClaims(job *vcbatch.Job) bool {
	for i, volume := range job.Spec.Volumes {
		if volume.VolumeClaimName == "" {
			claim := &corev1.PersistentVolumeClaim{Spec: *volume.VolumeClaim}
			claim.Namespace, claim.Name = job.Namespace, fmt.Sprint(job.UID, "-", i)
			claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, vcbatch.SchemeGroupVersion.WithKind("Job"))}
			s.create(claim)
			s.patch(job, types.JSONPatchType, fmt.Sprintf(`[{"op": "add", "path": "/spec/volumes/%d/volumeClaimName", "value": %q}]`, i, claim.Name))
			return false
		}
	}
	return true
}

func (s standIn) reportJob(job *vcbatch.Job) {
	reported, pods := *job, map[corev1.PodPhase]int32{}
	for _, o := range simulation.OwnershipIn(s.Cluster).Dependents(cluster.KeyOf(job)) {
		if pod, ok := o.(*cluster.Pod); ok {
			pods[pod.Status.Phase]++
		}
	}
	reported.Status.State.Phase, reported.Status.Running, reported.Status.Succeeded = vcbatch.Pending, pods[corev1.PodRunning], pods[corev1.PodSucceeded]
	if change, err := simulation.Patch(job, &reported); err == nil && string(change.Patch) != "{}" {
		s.patch(job, types.MergePatchType, string(change.Patch), "status")
	}
}

func (s standIn) groupPods() {
	for pod := range s.Pods().All() {
		if pod.Group() != "" || !pod.Waiting() {
			continue
		}
		var beside []cluster.Object
		if owner, _ := cluster.NamedOwner(pod); s.Get(owner) != nil {
			beside = append(beside, s.Get(owner))
		}
		if group := s.implied(new(*pod), beside...); group != nil {
			s.create(group)
			s.patch(pod, types.MergePatchType, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, cluster.GroupAnnotation, group.Name))
		}
	}
	for set := range s.ReplicaSets().All() {
		if group := s.PodGroups().Get(set.Namespace, vcbatch.PodgroupNamePrefix+string(set.UID)); group != nil && *set.Spec.Replicas == 0 {
			_ = cp.Dynamic.Resource(vcscheduling.SchemeGroupVersion.WithResource("podgroups")).Namespace(set.Namespace).Delete(s.ctx, group.Name, metav1.DeleteOptions{})
		}
	}
}

func (s standIn) schedule() {
	in := cluster.Input{Cluster: s.Cluster, Now: time.Now()}
	if config := s.ConfigMaps().Get(stockScheduler.namespace, stockScheduler.configMap); config != nil {
		in.Setup.Config = config.Data[cluster.ConfigKey]
	}
	prepared, err := scheduler.Prepare(in)
	if err != nil {
		return
	}
	result, pods := prepared.Run(scheduler.Options{Untraced: true}), cp.Client.CoreV1().Pods
	for _, bind := range result.Binds {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: bind.Pod.Name, UID: bind.Pod.UID}, Target: corev1.ObjectReference{Name: bind.Node}}
		_ = pods(bind.Pod.Namespace).Bind(s.ctx, binding, metav1.CreateOptions{})
	}
	for _, eviction := range result.Evictions {
		_ = pods(eviction.Pod.Namespace).Delete(s.ctx, eviction.Pod.Name, *metav1.NewPreconditionDeleteOptions(string(eviction.Pod.UID)))
	}
	for _, job := range result.Jobs {
		if job.Phase != job.PodGroup.Status.Phase {
			s.patch(job.PodGroup, types.MergePatchType, fmt.Sprintf(`{"status": {"phase": %q}}`, job.Phase))
		}
	}
}
