package volcano

import (
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// view is the cluster as the process holds it when a session opens. Objects
// are trimmed only after the process has been let go.
type view struct {
	objects []cluster.Object
	// pods is keyed by UID: a job and a node each hold a copy of a pod's task.
	pods map[string]*placedPod
	read []cluster.Kind
	// gaps names the parts of the cache that were being changed.
	gaps []string

	jobs   map[string]*job
	queues map[string]*vcscheduling.Queue
	// nodeNames is sorted, and nodeAt indexes it by the session's pointers.
	nodeNames []string
	nodeAt    map[uint64]int32
	nodes     map[string]peek.Value
	// queueless holds the jobs that name a missing queue, with its name.
	queueless map[string]string
}

type placedPod struct {
	placement
	pod corev1.Pod
}

type job struct {
	// info stays readable for as long as the session lasts.
	info peek.Value
	// group is whole if the job waits and is in focus, and else has only its name, owners and phase.
	group *vcscheduling.PodGroup
	whole bool
	queue string
	// pending and releasing hold those tasks as the session opened, by UID.
	pending, releasing map[string]openingTask
	hasBestEffort      bool
}

// waits reports whether a session has anything to decide for a job.
func waits(phase vcscheduling.PodGroupPhase, pending int) bool {
	return pending > 0 || phase == vcscheduling.PodGroupPending || phase == vcscheduling.PodGroupInqueue || phase == ""
}

// informerKinds are read by plugins straight from their informers.
var informerKinds = []cluster.Kind{
	cluster.KindNamespace, cluster.KindResourceQuota, cluster.KindVolume, cluster.KindClaim,
	cluster.KindStorageClass, cluster.KindCSINode, cluster.KindAttachment, cluster.KindDisruptionBudget,
}

// readView reads what following a session takes, and what the session may change.
// That costs a few reads for each job, and none for a node or a running pod.
func readView(session *sessionState, focus probe.Focus, heads *heads) *view {
	v := &view{
		pods: map[string]*placedPod{}, jobs: map[string]*job{}, queues: map[string]*vcscheduling.Queue{},
		nodeAt: map[uint64]int32{}, nodes: session.Nodes, queueless: map[string]string{},
		read: []cluster.Kind{cluster.KindNode, cluster.KindPod, cluster.KindPodGroup, cluster.KindQueue},
	}
	for name, queue := range session.Queues {
		v.queues[name] = queue.Queue
		v.objects = append(v.objects, queue.Queue)
	}
	for name, info := range session.Jobs {
		v.jobs[name] = openJob(info, heads.of(name, info), focus)
	}
	v.nodeNames = slices.Sorted(maps.Keys(session.Nodes))
	for i, name := range v.nodeNames {
		v.nodeAt[session.Nodes[name].Address()] = int32(i)
	}
	return v
}

func openJob(info peek.Value, head *vcscheduling.PodGroup, focus probe.Focus) *job {
	held := peek.As[jobOpening](info)
	j := &job{
		info: info, queue: held.Queue, group: &vcscheduling.PodGroup{ObjectMeta: head.ObjectMeta},
		pending:   peek.As[map[string]openingTask](held.TaskStatusIndex[statusPending]),
		releasing: peek.As[map[string]openingTask](held.TaskStatusIndex[statusReleasing]),
	}
	j.group.Status.Phase = held.PodGroup.PodGroup.Status.Phase
	for _, t := range j.pending {
		j.hasBestEffort = j.hasBestEffort || t.BestEffort
	}
	if j.whole = waits(j.group.Status.Phase, len(j.pending)) && focus.Includes(head); j.whole {
		j.group = &peek.As[jobGroup](info).PodGroup.PodGroup
	}
	return j
}

// readObjects reads the rest, at any time while the session lasts, and takes
// back what the session has done to it.
func (v *view) readObjects(cache *schedulerCache) {
	for _, j := range v.jobs {
		group := j.group
		if !j.whole {
			group = &peek.As[jobGroup](j.info).PodGroup.PodGroup
			group.Status.Phase = j.group.Status.Phase
		}
		v.objects = append(v.objects, group)
		tasks := peek.As[jobTasks](j.info).Tasks
		v.readPods(tasks)
		for _, t := range tasks {
			j.restore(t.UID, &v.pods[t.UID].placement)
		}
	}
	for _, name := range v.nodeNames {
		v.addNode(peek.As[nodeInfo](v.nodes[name]))
	}
	v.tolerate("the jobs that have no PodGroup or no queue", func() { v.readOtherJobs(cache.Jobs) })
	v.tolerate("the nodes that are not ready", func() { v.readOtherNodes(cache.Nodes, v.nodes) })
	v.tolerate("the PriorityClasses", func() { v.readPriorityClasses(cache.PriorityClasses) })
	v.tolerate("the volumes, quotas and namespaces", func() {
		v.read = append(v.read, v.readInformers(cache.InformerFactory, informerKinds, func(cluster.Kind, string) bool { return true })...)
	})
	v.tolerate("the Services and controllers of waiting pods", func() { v.readSelectors(cache.InformerFactory) })
}

// restore undoes a step. A session only places pending tasks, and evicts others.
func (j *job) restore(uid string, now *placement) {
	if was, pending := j.pending[uid]; pending {
		*now = was.TransactionContext
	} else if _, released := j.releasing[uid]; now.Status == statusReleasing && !released {
		now.Status = statusRunning
	}
}

// tryShared reads what other goroutines were free to change. A spent budget still ends the capture.
func tryShared(read func()) error {
	err := peek.Try(read)
	if errors.As(err, new(probe.EndedError)) {
		peek.Fail("%w", err)
	}
	return err
}

// tolerate notes a failure to read such a part.
func (v *view) tolerate(part string, read func()) {
	if err := tryShared(read); err != nil {
		v.gaps = append(v.gaps, part+" could not be read: "+err.Error())
	}
}

// readJob reads a job that the session does not have.
func (v *view) readJob(info peek.Value) {
	if held := peek.As[jobGroup](info); held.PodGroup != nil {
		v.objects = append(v.objects, &held.PodGroup.PodGroup)
	}
	v.readPods(peek.As[jobTasks](info).Tasks)
}

func (v *view) readPods(tasks map[string]taskPod) {
	for _, t := range tasks {
		if v.pods[t.UID] == nil {
			v.pods[t.UID] = &placedPod{t.TransactionContext, peek.As[corev1.Pod](t.Pod)}
		}
	}
}

func (v *view) addNode(node nodeInfo) {
	v.objects = append(v.objects, node.Node)
	if !node.ResourceUsage.MetricsTime.IsZero() {
		v.objects = append(v.objects, node.load())
	}
	v.readPods(node.Tasks)
}

// load turns the percentages that the usage plugin reads back into amounts.
func (n *nodeInfo) load() *cluster.NodeMetrics {
	const period, window = "10m", 10 * time.Minute
	cores := n.Node.Status.Capacity.Cpu().AsFloat64Slow() * n.ResourceUsage.CPUUsageAvg[period] / 100
	bytes := n.Node.Status.Capacity.Memory().AsFloat64Slow() * n.ResourceUsage.MEMUsageAvg[period] / 100
	return &cluster.NodeMetrics{
		ObjectMeta: metav1.ObjectMeta{Name: n.Node.Name},
		Timestamp:  metav1.NewTime(n.ResourceUsage.MetricsTime),
		Window:     metav1.Duration{Duration: window},
		Usage: corev1.ResourceList{
			corev1.ResourceCPU:    *apiresource.NewScaledQuantity(int64(cores*1e9), apiresource.Nano),
			corev1.ResourceMemory: *apiresource.NewQuantity(int64(bytes), apiresource.BinarySI),
		},
	}
}

// readOtherJobs reads the jobs that the cache holds and no session is given.
func (v *view) readOtherJobs(cached peek.Value) {
	for name, info := range peek.As[map[string]peek.Value](cached) {
		if v.jobs[name] != nil {
			continue
		}
		// One with a PodGroup and a queue came after the session took its copy.
		if place := peek.As[jobPlace](info); place.PodGroup.Address() == 0 {
			v.readJob(info)
		} else if v.queues[place.Queue] == nil {
			v.readJob(info)
			v.queueless[name] = place.Queue
		}
	}
}

func (v *view) readOtherNodes(cached peek.Value, inSession map[string]peek.Value) {
	for name, info := range peek.As[map[string]peek.Value](cached) {
		if _, known := inSession[name]; known {
			continue
		}
		if node := peek.As[nodeInfo](info); node.Node != nil && node.State.Phase != nodeReady {
			v.addNode(node)
		}
	}
}

func (v *view) readPriorityClasses(cached peek.Value) {
	for _, class := range peek.As[map[string]*schedulingv1.PriorityClass](cached) {
		v.objects = append(v.objects, class)
	}
	v.read = append(v.read, cluster.KindPriorityClass)
}

// readSelectors reads the objects by whose selectors a waiting pod is spread by default.
// The others may be many and decide nothing, so their kinds still count as unread.
func (v *view) readSelectors(factory peek.Value) {
	namespaces, controllers := map[string]bool{}, map[string]bool{}
	for _, t := range v.pods {
		if t.Status != statusPending {
			continue
		}
		namespaces[t.pod.Namespace] = true
		if owner := metav1.GetControllerOfNoCopy(&t.pod); owner != nil {
			controllers[t.pod.Namespace+"/"+owner.Name] = true
		}
	}
	kinds := []cluster.Kind{cluster.KindService, cluster.KindReplicaSet, cluster.KindStatefulSet, cluster.KindReplicationController}
	v.readInformers(factory, kinds, func(kind cluster.Kind, name string) bool {
		namespace, _ := cluster.SplitName(name)
		return controllers[name] || kind == cluster.KindService && namespaces[namespace]
	})
}

// readInformers returns those of the kinds that the process has an informer for.
func (v *view) readInformers(factory peek.Value, of []cluster.Kind, includes func(kind cluster.Kind, name string) bool) (found []cluster.Kind) {
	kinds := map[string]cluster.KindInfo{}
	for _, kind := range of {
		info, _ := kind.Info()
		kinds[peek.PointerName(info.New())] = info
	}
	for _, held := range peek.As[informerFactory](factory).Informers {
		each := peek.As[informer](held)
		kind, wanted := kinds[each.ObjectType.Type()]
		if !wanted {
			continue
		}
		for name, item := range peek.As[informerStore](peek.As[informerIndex](each.Indexer).CacheStorage).Items {
			if includes(kind.Kind, name) {
				object := kind.New()
				item.Into(object)
				v.objects = append(v.objects, object)
			}
		}
		found = append(found, kind.Kind)
	}
	return found
}

func (v *view) cluster(now time.Time) *cluster.Cluster {
	objects := make([]cluster.Object, 0, len(v.objects)+len(v.pods))
	for _, object := range v.objects {
		objects = append(objects, cluster.Trim(object))
	}
	for _, t := range v.pods {
		pod := cluster.NewPod(&t.pod)
		// A discarded statement leaves its node's name in the cached pod's
		// spec. The task knows better, also of binds and evictions under way.
		pod.Node, pod.Binding = t.NodeName, t.Status == statusBinding
		if t.Status == statusReleasing && pod.DeletionTimestamp == nil {
			pod.DeletionTimestamp = &metav1.Time{Time: now}
		}
		objects = append(objects, pod)
	}
	return cluster.New(objects...)
}

// unread lists the kinds that the process does not hold, or that were not read.
func (v *view) unread() (kinds []cluster.Kind) {
	for _, info := range cluster.KnownKinds() {
		// The configuration and the nodes' load are known without their objects.
		if !slices.Contains(v.read, info.Kind) && info.Kind != cluster.KindConfigMap && info.Kind != cluster.KindNodeMetrics {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}
