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
)

// scope is a pass within one namespace.
type scope struct {
	*pass
	namespace string
	// pods holds each owner's pods, and orphans those without one.
	pods    map[cluster.Key][]*cluster.Pod
	orphans []*cluster.Pod
	// failed holds the owners with a FailedCreate event, and the quota it names.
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

func (c *pass) reconcileIn(namespace string) {
	delete(c.denials, namespace)
	s := c.scopeOf(namespace)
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
}

func (c *pass) scopeOf(namespace string) *scope {
	s := &scope{
		pass: c, namespace: namespace, pods: map[cluster.Key][]*cluster.Pod{},
		failed: map[cluster.Key]string{}, resumed: map[cluster.Key]bool{},
	}
	if c.first {
		for event := range c.Base.Events().In(namespace).All() {
			if event.Reason == "FailedCreate" {
				about := event.InvolvedObject
				key := cluster.Key{Kind: cluster.KindFor(about.APIVersion, about.Kind), Namespace: namespace, Name: about.Name}
				s.failed[key] = quotaNamedBy(event)
			}
		}
	}
	return s
}

var quotaInMessage = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`)

// quotaNamedBy returns the name of the ResourceQuota that, by this event,
// refused an object, or "".
func quotaNamedBy(event *corev1.Event) string {
	if match := quotaInMessage.FindStringSubmatch(event.Message); match != nil {
		return match[1]
	}
	return ""
}

// scanPods is the one walk over the namespace's pods.
func (s *scope) scanPods() {
	index := hasWorkloads(s.Base, s.namespace)
	for pod := range s.Base.Pods().In(s.namespace).All() {
		if s.first && (pod.Binding || pod.DeletionTimestamp != nil && !Overdue(pod, s.input.Now)) {
			s.transitions = append(s.transitions, cluster.KeyOf(pod))
		}
		if cluster.HandWritten(pod) && s.needsGroup(pod) {
			pod = s.withAutomaticGroup(pod)
			s.put(pod)
		}
		if !index {
			continue
		}
		if owner, ok := cluster.NamedOwner(pod); ok {
			s.pods[owner] = append(s.pods[owner], pod)
		} else {
			s.orphans = append(s.orphans, pod)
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
	pods := s.pods[cluster.KeyOf(owner)]
	return append(pods[:len(pods):len(pods)], matching(s.orphans, adopts)...)
}

func matching(pods []*cluster.Pod, by *metav1.LabelSelector) []*cluster.Pod {
	selector, err := metav1.LabelSelectorAsSelector(by)
	if by == nil || err != nil || selector.Empty() {
		return nil
	}
	var matched []*cluster.Pod
	for _, pod := range pods {
		if selector.Matches(labels.Set(pod.Labels)) {
			matched = append(matched, pod)
		}
	}
	return matched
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
