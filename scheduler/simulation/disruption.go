package simulation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
)

// Breach is a disruption budget, with more of its pods than it lets go at once.
type Breach struct {
	Budget *policyv1.PodDisruptionBudget
	Pods   []*cluster.Pod
}

// Breaches returns the budgets for which the API server would refuse to evict all of pods.
func Breaches(c *cluster.Cluster, pods []*cluster.Pod) []Breach {
	var breaches []Breach
	for budget := range c.DisruptionBudgets().All() {
		selector, breach := selectorOf(budget.Spec.Selector), Breach{Budget: budget}
		for _, pod := range pods {
			if pod.Namespace == budget.Namespace && selector.Matches(labels.Set(pod.Labels)) && needsBudget(pod, budget) {
				breach.Pods = append(breach.Pods, pod)
			}
		}
		if len(breach.Pods) > int(max(budget.Status.DisruptionsAllowed, 0)) {
			breaches = append(breaches, breach)
		}
	}
	return breaches
}

func needsBudget(pod *cluster.Pod, budget *policyv1.PodDisruptionBudget) bool {
	if !pod.Active() || pod.Status.Phase == corev1.PodPending {
		return false
	}
	status := budget.Status
	healthy := status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	return ready(pod) || !healthy && ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") != policyv1.AlwaysAllow
}

// DrainBreaches returns the budgets that hold up a real drain of a node.
func DrainBreaches(c *cluster.Cluster, node string) []Breach { return Breaches(c, leaving(c, node)) }

// Drain cordons a node and evicts its pods, but for those that come with it. A
// budget that allows no eviction keeps its pods; any other is taken to recover
// as pods are replaced.
func Drain(node string) Edit {
	return func(c *pass) error {
		pods := leaving(c.Base, node)
		for _, breach := range Breaches(c.Base, pods) {
			if breach.Budget.Status.DisruptionsAllowed <= 0 {
				pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return slices.Contains(breach.Pods, pod) })
			}
		}
		return c.vacate(node, pods)
	}
}

// Lose removes a node, which no budget can prevent. The pods that a drain would
// move count as evicted, and the pod garbage collector removes the rest.
func Lose(node string) Edit {
	return func(c *pass) error {
		if err := c.vacate(node, leaving(c.Base, node)); err != nil {
			return err
		}
		for pod := range c.Base.Pods().All() {
			if pod.Node == node && c.Get(cluster.KeyOf(pod)) == pod && !pod.Finished() {
				c.remove(cluster.KeyOf(pod))
			}
		}
		c.remove(cluster.Key{Kind: cluster.KindNode, Name: node})
		return nil
	}
}

func leaving(c *cluster.Cluster, node string) (pods []*cluster.Pod) {
	for pod := range c.Pods().All() {
		if pod.Node == node && pod.Active() && !OnEveryNode(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (c *pass) vacate(name string, pods []*cluster.Pod) error {
	node := c.Base.Nodes().Get("", name)
	if node == nil {
		return fmt.Errorf("drain %s: %w", name, errNotFound)
	}
	cordoned := *node
	cordoned.Spec.Unschedulable = true
	followCordon(node, &cordoned)
	c.put(&cordoned)
	for _, pod := range pods {
		c.evict(pod)
	}
	return nil
}
