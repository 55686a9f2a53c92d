package index

import (
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Node is a node that the scheduler may use.
type Node struct {
	Object *corev1.Node
	CSI    *storagev1.CSINode
	// Attached holds its VolumeAttachments, which can outlast their pods.
	Attached []Attachment
	// Allocatable includes oversubscription and attach limits; Declared is
	// the node's status alone, which is what kube-scheduler's rules read.
	Allocatable, Declared vector.Vector
	// HardTaints and SoftTaints are its taints by effect.
	HardTaints, SoftTaints []Taint
	Cordoned               bool
}

// Taint is a taint with its text.
type Taint struct {
	corev1.Taint
	Text string
}

func (ix *Index) newNode(object *corev1.Node, csi *storagev1.CSINode, attached []Attachment) *Node {
	n := &Node{Object: object, CSI: csi, Attached: attached, Cordoned: object.Spec.Unschedulable}
	n.Declared = ix.Space.Of(object.Status.Allocatable)
	// What a partial space leaves out of a node is not what pods lack.
	if dim, pooled := ix.Space.Dim(vector.Unoffered); pooled {
		n.Declared[dim] = 0
	}
	n.Allocatable = n.Declared.Clone()
	n.Allocatable[vector.CPU] += oversubscribed(object, "cpu")
	n.Allocatable[vector.Memory] += oversubscribed(object, "memory")
	if csi != nil {
		for _, driver := range csi.Spec.Drivers {
			dim, _ := ix.Space.Dim(attachResource(driver.Name))
			n.Allocatable[dim] = math.MaxInt32
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				n.Allocatable[dim] = float64(*driver.Allocatable.Count)
			}
		}
	}
	for _, taint := range object.Spec.Taints {
		switch taint.Effect {
		case corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute:
			n.HardTaints = append(n.HardTaints, Taint{taint, taint.ToString()})
		case corev1.TaintEffectPreferNoSchedule:
			n.SoftTaints = append(n.SoftTaints, Taint{taint, taint.ToString()})
		}
	}
	return n
}

func oversubscribed(node *corev1.Node, resource string) float64 {
	amount, err := strconv.ParseFloat(node.Annotations["volcano.sh/oversubscription-"+resource], 64)
	if err != nil || math.IsNaN(amount) || math.IsInf(amount, 0) {
		return 0
	}
	return amount
}

// selected applies the scheduler's --node-selector, of which any item may match
// (cache/event_handlers.go, nodeCanAddCache).
func selected(node *corev1.Node, selector []string) bool {
	return len(selector) == 0 || slices.ContainsFunc(selector, func(item string) bool {
		key, wanted, _ := strings.Cut(item, ":")
		value, labelled := node.Labels[strings.TrimSpace(key)]
		return labelled && value == strings.TrimSpace(wanted)
	})
}

func saysNotReady(c corev1.NodeCondition) bool {
	return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
}

func (ix *Index) indexNodes(previous []*Node) {
	c := ix.Input.Cluster
	attachments := attachmentsByNode(c)
	ix.Nodes, ix.Total, ix.Outside, ix.NotReady = make([]*Node, 0, c.Nodes().Len()), ix.Space.Zero(), nil, nil
	for object := range c.Nodes().All() {
		if !selected(object, ix.Input.Setup.NodeSelector) {
			ix.Outside = append(ix.Outside, object)
			continue
		}
		if ix.Profile.UnreadyNodesLeftOut && slices.ContainsFunc(object.Status.Conditions, saysNotReady) {
			ix.NotReady = append(ix.NotReady, object.Name)
			continue
		}
		for len(previous) > 0 && previous[0].Object.Name < object.Name {
			previous = previous[1:]
		}
		var node *Node
		csi, attached := c.CSINodes().Get("", object.Name), attachments[object.Name]
		if len(previous) > 0 && previous[0].Object == object && previous[0].CSI == csi && slices.Equal(previous[0].Attached, attached) {
			node = previous[0]
		} else {
			node = ix.newNode(object, csi, attached)
		}
		ix.Nodes = append(ix.Nodes, node)
		ix.Total.Add(node.Allocatable)
	}
}

// FindNode returns the position of a node in Nodes.
func (ix *Index) FindNode(name string) (int, bool) {
	return slices.BinarySearchFunc(ix.Nodes, name, func(n *Node, name string) int { return strings.Compare(n.Object.Name, name) })
}

// Load is the pods on one node, and their sums.
type Load struct {
	Pods            []*Pod
	Used, Releasing vector.Vector
	// Scored sums the pods as residents.
	Scored Scored
	// affine is set if any of the pods is.
	affine bool
}

func (ix *Index) newLoad(pods []*Pod) *Load {
	load := &Load{Pods: pods, Used: ix.Space.Zero(), Releasing: ix.Space.Zero(), Scored: Scored{Request: ix.Space.Zero()}}
	for _, pod := range pods {
		load.Used.Add(pod.Request)
		load.Scored.Request.Add(pod.Resident.Request)
		load.Scored.NonZero.Add(pod.Resident.NonZero, 1)
		load.affine = load.affine || pod.Affine
		if pod.Initial == taskstatus.Releasing {
			load.Releasing.Add(pod.Request)
		}
	}
	return load
}

// LoadOn returns the pods on the named node, whether or not it is known.
func (ix *Index) LoadOn(node string) *Load {
	if load := ix.loads[node]; load != nil {
		return load
	}
	return ix.noLoad
}
