package volcano

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	// queueless holds the jobs that name a missing queue, with its name.
	queueless map[string]string
}

type placedPod struct {
	placement
	pod corev1.Pod
}

type job struct {
	// info stays readable for as long as the session lasts.
	info          peek.Value
	group         *vcscheduling.PodGroup
	queue         string
	hasBestEffort bool
}

// informerKinds are read by plugins straight from their informers.
var informerKinds = []cluster.Kind{
	cluster.KindNamespace, cluster.KindResourceQuota, cluster.KindVolume, cluster.KindClaim,
	cluster.KindStorageClass, cluster.KindCSINode, cluster.KindAttachment, cluster.KindDisruptionBudget,
}

func readView(session *sessionState, cache *schedulerCache) (*view, error) {
	v := &view{
		pods: map[string]*placedPod{}, jobs: map[string]*job{}, queues: map[string]*vcscheduling.Queue{},
		nodeAt: map[uint64]int32{}, queueless: map[string]string{},
		read: []cluster.Kind{cluster.KindNode, cluster.KindPod, cluster.KindPodGroup, cluster.KindQueue},
	}
	for name, queue := range session.Queues {
		v.queues[name] = queue.Queue
		v.objects = append(v.objects, queue.Queue)
	}
	for name, info := range session.Jobs {
		var err error
		if v.jobs[name], err = v.readJob(info); err != nil {
			return nil, err
		}
	}
	v.nodeNames = slices.Sorted(maps.Keys(session.Nodes))
	for i, name := range v.nodeNames {
		v.nodeAt[session.Nodes[name].Address()] = int32(i)
		node, err := peek.As[nodeInfo](session.Nodes[name])
		if err == nil {
			err = v.addNode(&node)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, errors.Join(
		v.tolerate("the jobs that have no PodGroup or no queue", v.readOtherJobs(cache.Jobs)),
		v.tolerate("the nodes that are not ready", v.readOtherNodes(cache.Nodes, session.Nodes)),
		v.tolerate("the PriorityClasses", v.readPriorityClasses(cache.PriorityClasses)),
		v.tolerate("the volumes, quotas and namespaces", v.readInformers(cache.InformerFactory)),
	)
}

// tolerate notes a failure to read what other goroutines were free to change.
func (v *view) tolerate(part string, err error) error {
	if err == nil || errors.As(err, new(probe.EndedError)) {
		return err
	}
	v.gaps = append(v.gaps, part+" could not be read: "+err.Error())
	return nil
}

func (v *view) readJob(info peek.Value) (*job, error) {
	held, err := peek.As[jobInfo](info)
	if err != nil {
		return nil, err
	}
	j := &job{info: info, queue: held.Queue}
	if held.PodGroup != nil {
		j.group = &held.PodGroup.PodGroup
		v.objects = append(v.objects, j.group)
	}
	for _, t := range held.Tasks {
		j.hasBestEffort = j.hasBestEffort || t.BestEffort
	}
	return j, v.readPods(held.Tasks)
}

func (v *view) readPods(tasks map[string]taskPod) error {
	for _, t := range tasks {
		if v.pods[t.UID] != nil {
			continue
		}
		pod := &placedPod{placement: t.TransactionContext}
		if err := t.Pod.Into(&pod.pod); err != nil {
			return err
		}
		v.pods[t.UID] = pod
	}
	return nil
}

func (v *view) addNode(node *nodeInfo) error {
	v.objects = append(v.objects, node.Node)
	if load := node.load(); load != nil {
		v.objects = append(v.objects, load)
	}
	return v.readPods(node.Tasks)
}

// load turns the percentages that the usage plugin reads back into amounts.
func (n *nodeInfo) load() *cluster.NodeMetrics {
	const period, window = "10m", 10 * time.Minute
	if n.ResourceUsage.MetricsTime.IsZero() {
		return nil
	}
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
func (v *view) readOtherJobs(cached peek.Value) error {
	jobs, err := peek.As[map[string]peek.Value](cached)
	if err != nil {
		return err
	}
	for name, info := range jobs {
		if v.jobs[name] != nil {
			continue
		}
		place, err := peek.As[jobPlace](info)
		if err != nil {
			return err
		}
		grouped := place.PodGroup.Address() != 0
		if grouped && v.queues[place.Queue] != nil {
			continue // It came after the session took its copy.
		}
		if _, err := v.readJob(info); err != nil {
			return err
		}
		if grouped {
			v.queueless[name] = place.Queue
		}
	}
	return nil
}

func (v *view) readOtherNodes(cached peek.Value, inSession map[string]peek.Value) error {
	nodes, err := peek.As[map[string]peek.Value](cached)
	if err != nil {
		return err
	}
	for name, info := range nodes {
		if _, known := inSession[name]; known {
			continue
		}
		node, err := peek.As[nodeInfo](info)
		if err == nil && node.Node != nil && node.State.Phase != nodeReady {
			err = v.addNode(&node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *view) readPriorityClasses(cached peek.Value) error {
	classes, err := peek.As[priorityClasses](cached)
	if err != nil {
		return err
	}
	for _, class := range classes {
		v.objects = append(v.objects, class)
	}
	v.read = append(v.read, cluster.KindPriorityClass)
	return nil
}

func (v *view) readInformers(held peek.Value) error {
	factory, err := peek.As[informerFactory](held)
	if err != nil {
		return err
	}
	kinds := map[string]cluster.KindInfo{}
	for _, kind := range informerKinds {
		info, _ := kind.Info()
		typ := reflect.TypeOf(info.New()).Elem()
		kinds["*"+typ.PkgPath()+"."+typ.Name()] = info
	}
	for _, entry := range factory.Informers {
		each, err := peek.As[informer](entry.Value)
		if kind, wanted := kinds[each.ObjectType.Type()]; wanted && err == nil {
			err = v.readStore(each.Indexer, kind)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *view) readStore(indexer peek.Value, kind cluster.KindInfo) error {
	index, err := peek.As[informerIndex](indexer)
	if err != nil {
		return err
	}
	store, err := peek.As[informerStore](index.CacheStorage)
	if err != nil {
		return err
	}
	for _, item := range store.Items {
		object := kind.New()
		if err := item.Into(object); err != nil {
			return err
		}
		v.objects = append(v.objects, object)
	}
	v.read = append(v.read, kind.Kind)
	return nil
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
func (v *view) unread() []cluster.Kind {
	var kinds []cluster.Kind
	for _, info := range cluster.KnownKinds() {
		// The configuration and the nodes' load are known without their objects.
		if !slices.Contains(v.read, info.Kind) && info.Kind != cluster.KindConfigMap && info.Kind != cluster.KindNodeMetrics {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}
