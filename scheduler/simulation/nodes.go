package simulation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// likeLabel names the node that a new one was modelled on, if pods come with that.
const likeLabel = "vcdebug.io/node-like"

// NodesLike returns n new nodes like model, with their CSINodes. They are
// healthy and uncordoned, and offer what model's DaemonSet pods leave. A
// simulation gives them those pods' ports, labels and affinity too.
func NodesLike(c *cluster.Cluster, model *corev1.Node, n int) []cluster.Object {
	labels, allocatable := model.Labels, cluster.AllocatableIfHealthy(model)
	for pod := range c.Pods().All() {
		if pod.Node != model.Name || !isDaemon(pod) {
			continue
		}
		labels = with(model.Labels, likeLabel, model.Name)
		for name, amount := range pod.Spec.Requests {
			if left, offered := allocatable[name]; offered {
				left.Sub(amount)
				allocatable[name] = left
			}
		}
	}
	taints, drivers := lastingTaints(model), c.CSINodes().Get("", model.Name)

	var objects []cluster.Object
	for i := 1; n > 0; i++ {
		name := fmt.Sprintf("%s-new-%d", model.Name, i)
		if c.Nodes().Get("", name) != nil {
			continue
		}
		n--
		objects = append(objects, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: with(labels, corev1.LabelHostname, name)},
			Spec:       corev1.NodeSpec{Taints: taints},
			Status:     corev1.NodeStatus{Capacity: model.Status.Capacity, Allocatable: allocatable},
		})
		if drivers != nil {
			objects = append(objects, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: drivers.Spec})
		}
	}
	return objects
}

// lastingTaints leaves out those that Kubernetes sets from a node's condition.
func lastingTaints(node *corev1.Node) []corev1.Taint {
	return lists.Filter(node.Spec.Taints, func(t corev1.Taint) bool { return !strings.HasPrefix(t.Key, cluster.ConditionTaintPrefix) })
}

// InService returns a node as it is once back from repair: healthy and uncordoned.
func InService(node *corev1.Node) *corev1.Node {
	back := *node
	back.Spec.Unschedulable, back.Spec.Taints, back.Status.Conditions = false, lastingTaints(node), nil
	return &back
}

// followCordon moves the taint that Kubernetes keeps in step with
// spec.unschedulable, if that has changed. before may be nil.
func followCordon(before, after *corev1.Node) {
	if before == nil || before.Spec.Unschedulable == after.Spec.Unschedulable {
		return
	}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	after.Spec.Taints = lists.Filter(after.Spec.Taints, func(t corev1.Taint) bool { return !t.MatchTaint(&cordon) })
	if after.Spec.Unschedulable {
		after.Spec.Taints = append(after.Spec.Taints, cordon)
	}
}

// KindsOfNode returns one of each set of nodes that differ only in their names and health.
// Nodes that come with other pods are of another kind, as [NodesLike] copies those.
func KindsOfNode(c *cluster.Cluster) []*corev1.Node {
	daemons := map[string][]string{}
	for pod := range c.Pods().All() {
		if isDaemon(pod) {
			daemons[pod.Node] = append(daemons[pod.Node], daemonName(pod))
		}
	}
	var kinds []*corev1.Node
	seen := map[string]bool{}
	for node := range c.Nodes().All() {
		taints := lists.Map(lastingTaints(node), func(t corev1.Taint) string { return t.ToString() })
		slices.Sort(daemons[node.Name])
		kind := fmt.Sprint(with(node.Labels, corev1.LabelHostname, ""), taints, cluster.ResourcesOf(cluster.AllocatableIfHealthy(node)), daemons[node.Name])
		if !seen[kind] {
			seen[kind], kinds = true, append(kinds, node)
		}
	}
	return kinds
}

// startDaemons gives each node of [NodesLike] the pods that come with its model.
// They request nothing, as the node already offers that much less.
func (c *pass) startDaemons() {
	copies := map[string][]string{}
	for node := range c.Base.Nodes().All() {
		if model := node.Labels[likeLabel]; model != "" {
			copies[model] = append(copies[model], node.Name)
		}
	}
	if len(copies) == 0 {
		return
	}
	for pod := range c.Base.Pods().All() {
		if copies[pod.Node] == nil || !isDaemon(pod) {
			continue
		}
		ports := corev1.Container{Name: "ports"}
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			ports.Ports = append(ports.Ports, container.Ports...)
		}
		spec := cluster.NewPod(&corev1.Pod{Spec: corev1.PodSpec{
			Containers: []corev1.Container{ports}, HostNetwork: pod.Spec.HostNetwork,
			Affinity: pod.Spec.Affinity, Priority: pod.Spec.Priority,
		}}).Spec
		for _, node := range copies[pod.Node] {
			meta := c.newMeta(pod, cluster.KindPod, pod.Name+"-"+node)
			meta.Labels, meta.Annotations = pod.Labels, map[string]string{corev1.MirrorPodAnnotationKey: ""}
			if !c.hasPod(meta.Namespace, meta.Name) {
				c.create(&cluster.Pod{ObjectMeta: meta, Spec: spec, Node: node, Status: corev1.PodStatus{Phase: corev1.PodRunning}})
			}
		}
	}
}

func isDaemon(pod *cluster.Pod) bool { return OnEveryNode(pod) && !pod.Finished() }

// daemonName is the same on each node. A kubelet appends the node's name to a static pod's.
func daemonName(pod *cluster.Pod) string {
	if owner, owned := cluster.NamedOwner(pod); owned && owner.Kind != cluster.KindNode {
		return owner.String()
	}
	return strings.TrimSuffix(cluster.NameOf(pod), "-"+pod.Node)
}

// OnEveryNode reports whether pod comes with its node, as a DaemonSet's or a
// static pod does. Draining leaves such a pod.
func OnEveryNode(pod *cluster.Pod) bool {
	owner, _ := cluster.NamedOwner(pod)
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror || owner.Kind.Name() == "DaemonSet" || owner.Kind == cluster.KindNode
}
