package scheduler_test

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
)

// A judge holds binds to Kubernetes' hard constraints, as far as random
// clusters have them. It shares no code with the scheduler, and works
// everything out afresh from the pods that are bound.
type judge struct {
	*cluster.Cluster
	// usable holds the nodes that a spread constraint takes in.
	usable []*corev1.Node
	nodeOf map[*cluster.Pod]*corev1.Node
}

func newJudge(c *cluster.Cluster, usable func(*corev1.Node) bool) judge {
	j := judge{Cluster: c, nodeOf: map[*cluster.Pod]*corev1.Node{}}
	for node := range c.Nodes().All() {
		if usable(node) {
			j.usable = append(j.usable, node)
		}
	}
	for pod := range c.Pods().All() {
		if pod.Node != "" && !pod.Finished() {
			j.nodeOf[pod] = c.Nodes().Get("", pod.Node)
		}
	}
	return j
}

// objections names the constraints that binding pod to node would break.
func (j judge) objections(pod *cluster.Pod, node *corev1.Node) (broken []string) {
	for name, holds := range map[string]func(*cluster.Pod, *corev1.Node) bool{
		"resources": j.hasRoom, "node": welcomes, "host port": j.portsFree, "attach limit": j.canAttach,
		"affinity": j.attracted, "anti-affinity": j.unrepelled, "spread": j.even,
	} {
		if !holds(pod, node) {
			broken = append(broken, name)
		}
	}
	return broken
}

// with returns the pods on node, and pod.
func (j judge) with(pod *cluster.Pod, node *corev1.Node) []*cluster.Pod {
	pods := []*cluster.Pod{pod}
	for other, at := range j.nodeOf {
		if at == node {
			pods = append(pods, other)
		}
	}
	return pods
}

func (j judge) hasRoom(pod *cluster.Pod, node *corev1.Node) bool {
	pods := j.with(pod, node)
	for name := range pod.Spec.Containers[0].Resources.Requests {
		var total resource.Quantity
		for _, each := range pods {
			total.Add(each.Spec.Containers[0].Resources.Requests[name])
		}
		if total.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	return int64(len(pods)) <= node.Status.Allocatable.Pods().Value()
}

func selectsNode(pod *cluster.Pod, node *corev1.Node) bool {
	return labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels))
}

func toleratesNode(pod *cluster.Pod, node *corev1.Node) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoSchedule &&
			!slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Key })
	})
}

func welcomes(pod *cluster.Pod, node *corev1.Node) bool {
	return !node.Spec.Unschedulable && selectsNode(pod, node) && toleratesNode(pod, node)
}

func (j judge) portsFree(pod *cluster.Pod, node *corev1.Node) bool {
	return !slices.ContainsFunc(j.with(pod, node)[1:], func(other *cluster.Pod) bool { return samePort(pod, other) })
}

func samePort(a, b *cluster.Pod) bool {
	return slices.ContainsFunc(a.Spec.Containers[0].Ports, func(port corev1.ContainerPort) bool {
		return slices.Contains(b.Spec.Containers[0].Ports, port)
	})
}

func (j judge) canAttach(pod *cluster.Pod, node *corev1.Node) bool {
	disks := func(pods ...*cluster.Pod) (count int32) {
		for _, each := range pods {
			for _, volume := range each.Spec.Volumes {
				if *j.Claims().Get(each.Namespace, volume.PersistentVolumeClaim.ClaimName).Spec.StorageClassName == "disk" {
					count++
				}
			}
		}
		return count
	}
	limits := j.CSINodes().Get("", node.Name)
	return disks(pod) == 0 || limits != nil && disks(j.with(pod, node)...) <= *limits.Spec.Drivers[0].Allocatable.Count
}

func matches(selector *metav1.LabelSelector, pod *cluster.Pod) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(pod.Labels))
}

func speaksOf(term corev1.PodAffinityTerm, holder, other *cluster.Pod) bool {
	return (term.NamespaceSelector != nil || holder.Namespace == other.Namespace) && matches(term.LabelSelector, other)
}

func together(key string, a, b *corev1.Node) bool {
	return a.Labels[key] != "" && a.Labels[key] == b.Labels[key]
}

func (j judge) attracted(pod *cluster.Pod, node *corev1.Node) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return true
	}
	for _, term := range pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		var near, anywhere bool
		for other, at := range j.nodeOf {
			if speaksOf(term, pod, other) && at.Labels[term.TopologyKey] != "" {
				near, anywhere = near || together(term.TopologyKey, node, at), anywhere || slices.Contains(j.usable, at)
			}
		}
		if first := !anywhere && speaksOf(term, pod, pod) && node.Labels[term.TopologyKey] != ""; !near && !first {
			return false
		}
	}
	return true
}

func repels(holder, other *cluster.Pod, a, b *corev1.Node) bool {
	if holder.Spec.Affinity == nil || holder.Spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	terms := holder.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return speaksOf(term, holder, other) && together(term.TopologyKey, a, b)
	})
}

func (j judge) unrepelled(pod *cluster.Pod, node *corev1.Node) bool {
	for other, at := range j.nodeOf {
		if repels(pod, other, node, at) || repels(other, pod, node, at) {
			return false
		}
	}
	return true
}

func (j judge) even(pod *cluster.Pod, node *corev1.Node) bool {
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		peers := j.peers(pod, c)
		least := int32(math.MaxInt32)
		for count := range maps.Values(peers) {
			least = min(least, count)
		}
		here, eligible := peers[node.Labels[c.TopologyKey]]
		if matches(c.LabelSelector, pod) {
			here++
		}
		if !eligible || here-least > c.MaxSkew {
			return false
		}
	}
	return true
}

// peers counts the pods that a constraint selects, in each eligible domain.
func (j judge) peers(pod *cluster.Pod, c corev1.TopologySpreadConstraint) map[string]int32 {
	peers := map[string]int32{}
	for _, node := range j.usable {
		domain := node.Labels[c.TopologyKey]
		if domain == "" || !selectsNode(pod, node) || c.NodeTaintsPolicy != nil && !toleratesNode(pod, node) {
			continue
		}
		peers[domain] += 0
		for _, other := range j.with(pod, node)[1:] {
			if other.Namespace == pod.Namespace && other.DeletionTimestamp == nil && matches(c.LabelSelector, other) {
				peers[domain]++
			}
		}
	}
	return peers
}
