package simulation

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// scope is a pass within one namespace.
type scope struct {
	*pass
	namespace string
	// pods holds each owner's pods. Orphans are under the zero key.
	pods map[cluster.Key][]*cluster.Pod
	// failed holds the [failedCreations], in the first pass.
	failed map[cluster.Key]cluster.Key
	// resumed holds the owners that this pass gave a new reason to act.
	resumed       map[cluster.Key]bool
	quotasChanged bool
	// children holds each owner's workloads, and stalledBefore the owners that
	// were stalled before the edit being tried. Both are nil until needed.
	children      map[cluster.Key][]cluster.Key
	stalledBefore map[cluster.Key]bool
}

// reconcile gives each controller a turn in each dirty namespace, and ends the pass.
func (c *pass) reconcile() cluster.Input {
	for _, namespace := range slices.Sorted(maps.Keys(c.dirtyNamespaces)) {
		c.reconcileIn(namespace)
	}
	clear(c.dirtyNamespaces)
	return c.end()
}

// reconcileAll is reconcile for every namespace.
func (c *pass) reconcileAll() cluster.Input {
	c.dirtyNamespaces = namespacesOf(c.Base)
	c.startDaemons()
	return c.reconcile()
}

func (c *pass) reconcileIn(namespace string) {
	delete(c.denials, namespace)
	s := &scope{pass: c, namespace: namespace, pods: map[cluster.Key][]*cluster.Pod{}, resumed: map[cluster.Key]bool{}}
	if c.first {
		s.failed = failedCreations(c.Base, namespace)
	}
	s.syncQuotas()
	s.scanPods()
	s.syncVolcanoJobs()
	s.syncReplicaSets(s.syncDeployments())
	for set := range c.Base.StatefulSets().In(namespace).All() {
		s.syncStatefulSet(set)
	}
	for job := range c.Base.BatchJobs().In(namespace).All() {
		s.syncBatchJob(job)
	}
	for o := range c.Base.Described(namespace) {
		s.syncCustom(o)
	}
	s.syncOperators()
}

// failedCreations returns the owners with a FailedCreate event, each with the
// object that refused its pods, if the event blames one.
func failedCreations(c *cluster.Cluster, namespace string) map[cluster.Key]cluster.Key {
	failed := map[cluster.Key]cluster.Key{}
	for event := range c.Events().In(namespace).All() {
		if about := event.InvolvedObject; event.Reason == "FailedCreate" {
			owner := cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: namespace, Name: about.Name}
			failed[owner] = admission.Reported(namespace, event.Message).By
		}
	}
	return failed
}

// scanPods is the one walk over the namespace's pods.
func (s *scope) scanPods() {
	index := hasWorkloads(s.Base, s.namespace)
	for pod := range s.Base.Pods().In(s.namespace).All() {
		if s.first && (pod.Binding || pod.DeletionTimestamp != nil && !Overdue(pod, s.input.Now)) {
			s.transitions = append(s.transitions, cluster.KeyOf(pod))
		}
		if isSubmitted(s.Base, pod) {
			pod = s.withAdditions(pod)
		}
		if s.needsGroup(pod) && (!Served(pod) || s.queueRelented(pod)) {
			if pod = s.withAutomaticGroup(pod); pod.Group() != "" {
				s.put(pod)
			}
		}
		if index {
			owner, _ := cluster.NamedOwner(pod)
			s.pods[owner] = append(s.pods[owner], pod)
		}
	}
}

// Overdue reports whether pod is still there minutes after its grace period
// ended. A simulation does not expect such a pod to go.
func Overdue(pod *cluster.Pod, now time.Time) bool {
	const patience = 5 * time.Minute
	return pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) > patience
}

// podsOf returns owner's pods, with the orphans that it would adopt.
func (s *scope) podsOf(owner cluster.Object, adopts *metav1.LabelSelector) []*cluster.Pod {
	return append(slices.Clip(s.pods[cluster.KeyOf(owner)]), matching(s.pods[cluster.Key{}], adopts)...)
}

// matching returns the pods that a workload selects. An empty selector gives it none.
func matching(pods []*cluster.Pod, by *metav1.LabelSelector) []*cluster.Pod {
	selector := selectorOf(by)
	if selector.Empty() {
		return nil
	}
	return lists.Filter(pods, func(pod *cluster.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
}

func selectorOf(by *metav1.LabelSelector) labels.Selector {
	if selector, err := metav1.LabelSelectorAsSelector(by); err == nil {
		return selector
	}
	return labels.Nothing()
}

// observed reports whether a real controller has already had its turn at
// owner, so that whatever is missing is missing for a reason.
func (s *scope) observed(owner cluster.Object, pods []*cluster.Pod) bool {
	key := cluster.KeyOf(owner)
	if !s.first || s.resumed[key] {
		return false
	}
	_, failed := s.failed[key]
	return failed || Served(owner) || len(pods) > 0 && !Simulated(pods[0])
}

// relented reports whether what was, or may have been, in the way of
// owner's pod is at hand to say that it no longer is.
func (s *scope) relented(owner cluster.Object, pod *cluster.Pod) bool {
	if by, failed := s.failed[cluster.KeyOf(owner)]; failed {
		return admission.AtHand(s.Base, by)
	}
	// A class that no API server has served was added to what was read.
	return s.quotasChanged || slices.ContainsFunc(cluster.ClassesOf(&pod.Spec.PodSpec), func(key cluster.Key) bool {
		class := s.Base.Get(key)
		return class != nil && cluster.HandWritten(class) && Served(owner)
	})
}

func ready(pod *cluster.Pod) bool {
	if condition := cluster.PodCondition(&pod.Status, corev1.PodReady); condition != nil && condition.Status == corev1.ConditionFalse {
		return false
	}
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func count(pods []*cluster.Pod, test func(*cluster.Pod) bool) (n int32) {
	for _, pod := range pods {
		if test(pod) {
			n++
		}
	}
	return n
}
