package simulation

import (
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// scope is a pass within one namespace.
type scope struct {
	*pass
	namespace string
	// pods holds each owner's pods. Orphans are under the zero key.
	pods map[cluster.Key][]*cluster.Pod
	// failed holds the [failedCreations], in the first pass.
	failed map[cluster.Key]string
	// resumed holds the owners that this pass gave a new reason to act.
	resumed       map[cluster.Key]bool
	quotasChanged bool
}

// reconcile gives each controller a turn in each dirty namespace, and ends the pass.
func (c *pass) reconcile() cluster.Input {
	if c.paused {
		return c.end()
	}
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
	s.syncOperators()
}

var quotaInMessage = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`)

// failedCreations returns the owners with a FailedCreate event, each with the
// name of the ResourceQuota that refused its pods, or "".
func failedCreations(c *cluster.Cluster, namespace string) map[cluster.Key]string {
	failed := map[cluster.Key]string{}
	for event := range c.Events().In(namespace).All() {
		if event.Reason != "FailedCreate" {
			continue
		}
		about, quota := event.InvolvedObject, ""
		if match := quotaInMessage.FindStringSubmatch(event.Message); match != nil {
			quota = match[1]
		}
		failed[cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: namespace, Name: about.Name}] = quota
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
		if cluster.HandWritten(pod) && s.needsGroup(pod) {
			pod = s.withAutomaticGroup(pod)
			s.put(pod)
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

// quotaRelented reports whether a quota that was, or may have been, in
// owner's way is at hand to say that it no longer is.
func (s *scope) quotaRelented(owner cluster.Key) bool {
	quota, failed := s.failed[owner]
	if !failed {
		return s.quotasChanged
	}
	return quota != "" && s.Base.ResourceQuotas().Get(s.namespace, quota) != nil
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
