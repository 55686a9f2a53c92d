package fix

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// cordonRejecting keeps the job from the nodes whose kubelets keep rejecting its pods.
func cordonRejecting(s *situation) {
	if names := s.goal.rejecting; len(names) > 0 {
		s.offer(move{
			sets: setting{field: "rejecting"}, words: "cordon " + text.List(names, maxNames), cost: costRepair,
			notes: []string{"Pods that run there stay, and no job gets a new one there. Uncordon it once it is repaired."},
			apply: func(d *draft.Draft) { d.Cordon(names...) },
		})
		s.offer(move{
			sets: setting{field: "kubelet"}, words: "repair " + the("node", names), cost: costSmallerJob, lastResort: true,
			caveat: "only the kubelet's log says why it rejects pods",
		})
	}
}

// isCordoned reports whether all the named nodes are.
func isCordoned(c *cluster.Cluster, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		node := c.Nodes().Get("", name)
		return node != nil && !node.Spec.Unschedulable
	})
}

// restoreDevices repairs the nodes that a cause names, if they have lost devices.
func restoreDevices(s *situation) {
	var nodes []*corev1.Node
	for _, o := range s.cause.Objects {
		if node, ok := s.cluster().Get(o.Key()).(*corev1.Node); ok && s.wasRead(node) && len(cluster.LostDevices(node)) > 0 {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) == 0 {
		return
	}
	s.offer(upTo(len(nodes), func(n int) move {
		names := lists.Map(nodes[:n], (*corev1.Node).GetName)
		words := "repair " + the("node", names) + ", so that all " + text.Agree(n, "its", "their") + " devices are allocatable again"
		return move{
			sets: setting{"devices", names[0]}, words: words, cost: costOthersDue,
			apply: func(d *draft.Draft) { d.RestoreDevices(sentence(words), names...) },
		}
	}))
}
