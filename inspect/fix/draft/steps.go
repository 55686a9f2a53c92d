package draft

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A step writes the commands for an edit that is no plain creation, patch or deletion.
type step func(*script)

// ByHand adds a step that no command can do.
func (d *Draft) ByHand(what string) {
	d.byHand = lists.AppendNew(d.byHand, what)
}

// OpenQueue opens a queue by a Command, since the queue's controller owns its status.
func (d *Draft) OpenQueue(name string) {
	key := cluster.KindQueue.Named(name)
	Edit(d, key, func(queue *vcscheduling.Queue) {
		queue.Status.State = vcscheduling.QueueStateOpen
		manifest := fmt.Appendf(nil, "apiVersion: bus.volcano.sh/v1alpha1\nkind: Command\n"+
			"metadata: {generateName: open-, namespace: default}\naction: OpenQueue\n"+
			"target: {apiVersion: %s, kind: Queue, name: %s,\n  uid: %s}\n",
			vcscheduling.SchemeGroupVersion, quoted(name), quoted(string(queue.UID)))
		d.steps = append(d.steps, func(s *script) {
			s.add(preparing, s.kubectl.create(manifest))
			s.awaitOpen(key)
		})
	})
}

// quoted returns s as a string of JSON and YAML.
func quoted(s string) []byte {
	encoded, _ := json.Marshal(s) // A string always encodes.
	return text.SafeJSON(encoded)
}

// Uncordon lets nodes take pods again.
func (d *Draft) Uncordon(names ...string) {
	d.editNodes(names, func(node *corev1.Node) {
		node.Spec.Unschedulable = false
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
	})
	d.runOnNodes("uncordon", names)
}

// Cordon keeps new pods from nodes.
func (d *Draft) Cordon(names ...string) {
	d.editNodes(names, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	d.runOnNodes("cordon", names)
}

// Label gives nodes a label that they lack.
func (d *Draft) Label(key, value string, names ...string) {
	d.editNodes(names, func(node *corev1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, key, value) })
	d.runOnNodes("label", slices.Concat([]string{"node"}, names, []string{key + "=" + value}))
}

func (d *Draft) runOnNodes(verb string, names []string) {
	if slices.ContainsFunc(names, looksLikeFlag) {
		names = slices.Concat([]string{"--"}, names)
	}
	d.steps = append(d.steps, func(s *script) { s.run(patching, verb, names) })
}

// RestoreDevices has nodes offer all the devices that they have. what tells a person to.
func (d *Draft) RestoreDevices(what string, names ...string) {
	d.ByHand(what)
	d.editNodes(names, func(node *corev1.Node) { node.Status.Allocatable = cluster.AllocatableIfHealthy(node) })
}

// Heal makes nodes ready, and free of pressure and of the taint with this key. what tells a person to.
func (d *Draft) Heal(what, taint string, names ...string) {
	d.ByHand(what)
	d.editNodes(names, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == taint || strings.HasPrefix(t.Key, cluster.ConditionTaintPrefix) && t.Key != corev1.TaintNodeUnschedulable
		})
	})
}

func (d *Draft) editNodes(names []string, change func(*corev1.Node)) {
	for _, name := range names {
		if e := d.open(cluster.KindNode.Named(name)); e != nil {
			change(e.after.(*corev1.Node))
			e.implied = true
		}
	}
}

// Force removes a terminating pod without waiting for its node or its finalizers.
func (d *Draft) Force(pod *cluster.Pod) {
	key := cluster.KeyOf(pod)
	d.Vanish(key)
	d.steps = append(d.steps, func(s *script) {
		s.check(key)
		s.run(deleting, "delete", s.target(key), flags("--force", "--grace-period", "0", "--wait=false"))
		if len(pod.Finalizers) > 0 {
			s.run(deleting, "patch", s.target(key), flags("-p", `{"metadata":{"finalizers":null}}`))
		}
	})
}

// Scalable reports whether a kind of owner can be scaled to zero.
func Scalable(kind cluster.Kind) bool {
	return kind == cluster.KindDeployment || kind == cluster.KindStatefulSet || kind == cluster.KindReplicaSet
}

func (d *Draft) scaleDown(owner cluster.Key, parts []cluster.Key) {
	args := flags("--replicas", "0")
	if replicas := d.zeroReplicas(owner); replicas != nil {
		args = append(args, "--current-replicas", strconv.Itoa(int(*replicas)))
	}
	for _, o := range d.ownership.Dependents(owner) {
		switch key := cluster.KeyOf(o); key.Kind {
		case cluster.KindReplicaSet:
			d.zeroReplicas(key)
		case cluster.KindPod, cluster.KindPodGroup:
			parts = append(parts, key)
		}
	}
	d.takeParts(owner, parts)
	d.steps = append(d.steps, func(s *script) {
		s.check(owner)
		s.run(deleting, "scale", s.target(owner), args)
	})
}

// zeroReplicas returns the replicas that an owner had, or nil if it was not read.
func (d *Draft) zeroReplicas(key cluster.Key) *int32 {
	e := d.open(key)
	if e == nil {
		return nil
	}
	var replicas **int32
	switch o := e.after.(type) {
	case *appsv1.Deployment:
		replicas = &o.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = &o.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = &o.Spec.Replicas
	default:
		return nil
	}
	had := ptr.Deref(*replicas, 1)
	*replicas, e.implied = new(int32), true
	return &had
}
