package controllers

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			continue
		}
		breach := Breach{Budget: budget}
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
	if !active(pod) || pod.Status.Phase == corev1.PodPending {
		return false
	}
	status := budget.Status
	healthy := status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	return ready(pod) || !healthy && ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") != policyv1.AlwaysAllow
}

// Drain cordons a node and evicts its pods, but for those that come with it. It
// returns the budgets that hold a real drain up. One that allows no eviction
// keeps its pods; any other is taken to recover as pods are replaced.
func (p *Plane) Drain(in cluster.Input, name string) (cluster.Input, []Breach, error) {
	pods := leaving(in.Cluster, name)
	breaches := Breaches(in.Cluster, pods)
	for _, breach := range breaches {
		if breach.Budget.Status.DisruptionsAllowed <= 0 {
			pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return slices.Contains(breach.Pods, pod) })
		}
	}
	in, err := p.vacate(in, name, pods)
	return in, breaches, err
}

// Lose is [Plane.Drain] for a node that fails, which no budget can prevent.
func (p *Plane) Lose(in cluster.Input, name string) (cluster.Input, error) {
	return p.vacate(in, name, leaving(in.Cluster, name))
}

func leaving(c *cluster.Cluster, node string) (pods []*cluster.Pod) {
	for pod := range c.Pods().All() {
		if pod.Node == node && active(pod) && !OnEveryNode(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (p *Plane) vacate(in cluster.Input, name string, pods []*cluster.Pod) (cluster.Input, error) {
	node := in.Cluster.Nodes().Get("", name)
	if node == nil {
		return in, fmt.Errorf("drain %s: %w", name, errNotFound)
	}
	c, cordoned := newPass(in, p.memory, false), *node
	cordoned.Spec.Unschedulable = true
	c.put(&cordoned)
	for _, pod := range pods {
		c.evict(pod)
	}
	in.Cluster = c.result()
	return p.react(in, c.namespaces(), false), nil
}
