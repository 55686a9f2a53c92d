package simulation

import (
	"fmt"
	"maps"
	"math"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// maxReplicas bounds the counts that follow from more than one workload's own spec.
const maxReplicas = cluster.MaxPods

// Denial says why an owner lacks pods that it wants.
type Denial struct {
	Owner cluster.Key `json:"owner"`
	Pods  int         `json:"pods"`
	// Reason completes "the pods were not created: ...".
	Reason string `json:"reason"`
	// Refused holds the pods.
	Refused []*cluster.Pod `json:"-"`
	// Quota is the ResourceQuota that refuses them, if one does. Short is how
	// much higher its limits would have to be for all of them, and Unstated
	// what it limits and their containers do not state.
	Quota    cluster.Key           `json:"quota,omitzero"`
	Short    corev1.ResourceList   `json:"short,omitempty"`
	Unstated []corev1.ResourceName `json:"unstated,omitempty"`
	// MissingClass is the PriorityClass that they name, if that is what is missing.
	MissingClass string `json:"missingClass,omitempty"`
	// Unexplained is set if a real controller did not create the pods, and the
	// objects do not show why.
	Unexplained bool `json:"unexplained,omitempty"`
}

// pastLimit reports whether owner is too large to be played, and then says so of its pods.
func (c *pass) pastLimit(owner cluster.Object) bool {
	excess := cluster.Excess(owner)
	if excess != "" {
		c.denials[owner.GetNamespace()] = append(c.denials[owner.GetNamespace()], Denial{
			Owner: cluster.KeyOf(owner), Pods: int(min(cluster.PodsWanted(owner), math.MaxInt/2)), Reason: "they are not simulated, as it " + excess,
		})
	}
	return excess != ""
}

// createPods creates those of owner's missing pods that admission lets through.
// existing holds the pods that it has.
func (s *scope) createPods(owner cluster.Object, existing, missing []*cluster.Pod) {
	key := cluster.KeyOf(owner)
	var refused []*cluster.Pod
	var denial Denial
	for _, pod := range missing {
		why, admitted := s.admit(pod)
		if admitted && s.observed(owner, existing) && !s.relented(owner, pod) {
			s.stalled[key] = true
		}
		if admitted && !s.stalled[key] {
			s.createPod(pod)
			continue
		}
		if admitted {
			why = Denial{Reason: "its controller has not created them, and the objects do not show why", Unexplained: true}
		}
		if len(refused) == 0 {
			denial = why
		}
		refused = append(refused, pod)
	}
	if len(refused) > 0 {
		denial.Owner, denial.Pods, denial.Refused = key, len(refused), refused
		if quota, ok := s.Get(denial.Quota).(*corev1.ResourceQuota); ok {
			denial.Short = shortfall(quota, refused...)
		}
		s.denials[s.namespace] = append(s.denials[s.namespace], denial)
	}
}

// Admit returns why the API server would refuse to create pod in c, if it would.
func Admit(c *cluster.Cluster, pod *cluster.Pod) (why Denial, admitted bool) {
	return newMemory().pass(cluster.Input{Cluster: c}).admit(pod)
}

func (c *pass) admit(pod *cluster.Pod) (why Denial, admitted bool) {
	if refusals := admission.PodRefusals(c.Base, pod); len(refusals) > 0 {
		return denialFor(refusals[0]), false
	}
	for _, quota := range c.quotasOf(pod) {
		if len(shortfall(quota, pod)) > 0 {
			return Denial{Reason: fmt.Sprintf("they would exceed ResourceQuota %s", quota.Name), Quota: cluster.KeyOf(quota)}, false
		}
	}
	return Denial{}, true
}

func denialFor(first admission.PodRefusal) Denial {
	denial := Denial{Reason: first.String()}
	switch {
	case first.Rule == admission.Unstated:
		denial.Quota, denial.Unstated = first.By, first.Unstated
	case first.Rule == admission.ClassMissing && first.By.Kind == cluster.KindPriorityClass:
		denial.MissingClass = first.By.Name
	}
	return denial
}

func (s *scope) createPod(pod *cluster.Pod) {
	if s.needsGroup(pod) {
		pod = s.withAutomaticGroup(pod)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			s.createClaim(s.ownedMeta(pod, cluster.KindClaim, pod.Name+"-"+volume.Name), volume.Ephemeral.VolumeClaimTemplate.Spec)
		}
	}
	s.create(pod)
	owner, _ := cluster.NamedOwner(pod)
	s.pods[owner] = append(s.pods[owner], pod)
}

// podMaker returns a function that makes owner's pods, which share one spec: that
// of template, with what admission adds.
func (c *pass) podMaker(owner cluster.Object, template *corev1.PodTemplateSpec) func(name string) *cluster.Pod {
	model := sync.OnceValue(func() *cluster.Pod {
		return c.evidence.Complete(c.Base, submission(c.Base, owner, template)).Pod
	})
	return func(name string) *cluster.Pod {
		pod := *model()
		pod.ObjectMeta = c.ownedMeta(owner, cluster.KindPod, name)
		pod.Labels, pod.Annotations = model().Labels, model().Annotations
		return &pod
	}
}

// numbered returns n pods of template, named by the lowest numbers not in use.
func (c *pass) numbered(owner cluster.Object, template *corev1.PodTemplateSpec, n int32) (pods []*cluster.Pod) {
	if n <= 0 || c.pastLimit(owner) {
		return nil
	}
	stamp := c.podMaker(owner, template)
	for i := 0; len(pods) < int(n); i++ {
		if name := fmt.Sprintf("%s-%d", owner.GetName(), i); !c.hasPod(owner.GetNamespace(), name) {
			pods = append(pods, stamp(name))
		}
	}
	return pods
}

func (c *pass) hasPod(namespace, name string) bool {
	return c.Get(cluster.Key{Kind: cluster.KindPod, Namespace: namespace, Name: name}) != nil
}

// with returns a copy of m that also holds the given keys and values.
func with(m map[string]string, pairs ...string) map[string]string {
	extended := make(map[string]string, len(m)+len(pairs)/2)
	maps.Copy(extended, m)
	for i := 0; i < len(pairs); i += 2 {
		extended[pairs[i]] = pairs[i+1]
	}
	return extended
}
