package simulation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// NodesLike returns n new nodes like model, with their CSINodes. They are
// healthy and uncordoned, and offer what model's DaemonSet pods leave.
func NodesLike(c *cluster.Cluster, model *corev1.Node, n int) []cluster.Object {
	allocatable := model.Status.Allocatable.DeepCopy()
	for pod := range c.Pods().All() {
		if pod.Node == model.Name && OnEveryNode(pod) && !pod.Finished() {
			for name, amount := range usageOf(&pod.Spec.PodSpec) {
				if left, offered := allocatable[name]; offered {
					left.Sub(amount)
					allocatable[name] = left
				}
			}
		}
	}
	taints := slices.DeleteFunc(slices.Clone(model.Spec.Taints), func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	drivers, _ := c.Get(cluster.Key{Kind: cluster.KindCSINode, Name: model.Name}).(*storagev1.CSINode)

	var objects []cluster.Object
	for i := 1; n > 0; i++ {
		name := fmt.Sprintf("%s-new-%d", model.Name, i)
		if c.Nodes().Get("", name) != nil {
			continue
		}
		n--
		objects = append(objects, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: with(model.Labels, corev1.LabelHostname, name)},
			Spec:       corev1.NodeSpec{Taints: taints},
			Status:     corev1.NodeStatus{Capacity: model.Status.Capacity, Allocatable: allocatable},
		})
		if drivers != nil {
			objects = append(objects, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: drivers.Spec})
		}
	}
	return objects
}

// OnEveryNode reports whether pod comes with its node, as a DaemonSet's or a
// static pod does. Draining leaves such a pod.
func OnEveryNode(pod *cluster.Pod) bool {
	owner, _ := cluster.NamedOwner(pod)
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror || owner.Kind.Name() == "DaemonSet" || owner.Kind == cluster.KindNode
}
