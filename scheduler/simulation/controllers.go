package simulation

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Controllers says what those of a cluster would do next, judging by its objects
// alone. Many questions cost little more than one. It is safe for concurrent use.
type Controllers struct {
	input    cluster.Input
	evidence *admission.Evidence
}

// NewControllers returns the controllers of in.
func NewControllers(in cluster.Input) *Controllers {
	c := &Controllers{input: in}
	c.evidence = admission.NewEvidence(in.Cluster, c.witnesses, c.templateOf)
	return c
}

// firstPass begins their work on in, which is their input or an edit of it.
func (c *Controllers) firstPass(in cluster.Input) *pass {
	first := newMemory().pass(in)
	first.first, first.evidence = true, c.evidence
	return first
}

// DenialsIn is [Simulation.Denials] for one namespace.
func (c *Controllers) DenialsIn(namespace string) []Denial {
	first := c.firstPass(c.input)
	first.reconcileIn(namespace)
	return first.denials[namespace]
}

// PodsFor returns the pods that group's Volcano Job creates first once the group
// is admitted, even if they would be refused. It is nil without such a job.
func (c *Controllers) PodsFor(group *vcscheduling.PodGroup) []*cluster.Pod {
	owner, owned := c.input.Cluster.OwnerOf(group)
	job, isJob := c.input.Cluster.Get(owner).(*vcbatch.Job)
	if !owned || !isJob {
		return nil
	}
	return c.firstPass(c.input).missingTaskPods(job, group.Name)
}

// PodsFor is [Controllers.PodsFor] for a single question.
func PodsFor(c *cluster.Cluster, group *vcscheduling.PodGroup) []*cluster.Pod {
	return NewControllers(cluster.Input{Cluster: c}).PodsFor(group)
}

// DenialsIn is [Controllers.DenialsIn] for a single question.
func DenialsIn(in cluster.Input, namespace string) []Denial {
	return NewControllers(in).DenialsIn(namespace)
}

// Evidence returns what their pods show of admission.
func (c *Controllers) Evidence() *admission.Evidence { return c.evidence }

// witnesses reports whether pod shows what admission does.
func (c *Controllers) witnesses(pod *cluster.Pod) bool {
	return !Simulated(pod) && !OnEveryNode(pod) && !isSubmitted(c.input.Cluster, pod)
}

// templateOf returns what pod's controller sent to the API server, or nil if that is not known.
func (c *Controllers) templateOf(pod *cluster.Pod) *corev1.PodTemplateSpec {
	key, owned := c.input.Cluster.OwnerOf(pod)
	if !owned {
		return nil
	}
	switch owner := c.input.Cluster.Get(key).(type) {
	case *vcbatch.Job:
		for i := range owner.Spec.Tasks {
			if cluster.TaskName(owner, i) == pod.Role() {
				return c.firstPass(c.input).taskTemplate(owner, i, pod.Group())
			}
		}
	case *batchv1.Job:
		return &owner.Spec.Template
	case *appsv1.ReplicaSet:
		return &owner.Spec.Template
	case *appsv1.StatefulSet:
		if Simulated(pod) || pod.Labels[appsv1.StatefulSetRevisionLabel] == owner.Status.UpdateRevision {
			return &owner.Spec.Template
		}
	}
	return nil
}

func submission(c *cluster.Cluster, owner cluster.Object, template *corev1.PodTemplateSpec) admission.Submission {
	return admission.Submission{Owner: c.TopOwner(owner), Template: template}
}

// isSubmitted reports whether pod has yet to pass the API server. A hand-written
// pod that has a node or a workload stands for one that already has.
func isSubmitted(c *cluster.Cluster, pod *cluster.Pod) bool {
	if !cluster.HandWritten(pod) || !pod.Waiting() {
		return false
	}
	owner, _ := cluster.NamedOwner(pod)
	return !Modelled(owner.Kind) || c.Get(owner) == nil
}

// withAdditions gives a submitted pod what admission adds.
func (c *pass) withAdditions(pod *cluster.Pod) *cluster.Pod {
	template := &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec.PodSpec}
	admitted := *pod
	if admitted.Spec = c.evidence.Complete(c.Base, submission(c.Base, pod, template)).Pod.Spec; admitted.Spec == pod.Spec {
		return pod
	}
	c.create(&admitted)
	return &admitted
}
