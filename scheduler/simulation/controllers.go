package simulation

import (
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// Controllers says what those of a cluster would do next, judging by its objects
// alone. Many questions cost little more than one. It is safe for concurrent use.
type Controllers struct {
	// Real is [Real] of their cluster.
	Real func() bool

	input    cluster.Input
	evidence *admission.Evidence
	gangs    func() gangEvidence
	// plans holds a *[Planned] by workload, and ownedPods a [scope.pods] by namespace.
	plans, ownedPods sync.Map
}

// NewControllers returns the controllers of in.
func NewControllers(in cluster.Input) *Controllers {
	c := &Controllers{Real: sync.OnceValue(func() bool { return Real(in.Cluster) }), input: in, gangs: lazyGangEvidence(in.Cluster)}
	c.evidence = admission.NewEvidence(in.Cluster, c.witnesses, c.templateOf)
	return c
}

// firstPass begins their work on in, which is their input or an edit of it.
func (c *Controllers) firstPass(in cluster.Input) *pass {
	first := newMemory().pass(in)
	first.first, first.evidence, first.gangs = true, c.evidence, c.gangs
	return first
}

// DenialsIn is [Simulation.Denials] for one namespace.
func (c *Controllers) DenialsIn(namespace string) []Denial {
	first := c.firstPass(c.input)
	first.reconcileIn(namespace)
	return first.denials[namespace]
}

// PodsFor returns the pods that group's Volcano Job or operator creates first once the
// group is admitted, even if they would be refused. It is nil without such an owner.
func (c *Controllers) PodsFor(group *vcscheduling.PodGroup) []*cluster.Pod {
	key, owned := c.input.Cluster.OwnerOf(group)
	if !owned {
		return nil
	}
	switch owner := c.input.Cluster.Get(key).(type) {
	case *vcbatch.Job:
		return c.firstPass(c.input).missingTaskPods(owner, group.Name)
	case *custom.Object:
		return c.customPods(owner)
	}
	return nil
}

// PodsFor is [Controllers.PodsFor] for a single question.
func PodsFor(c *cluster.Cluster, group *vcscheduling.PodGroup) []*cluster.Pod {
	return NewControllers(cluster.Input{Cluster: c}).PodsFor(group)
}

// PodsOf is PodsFor for a job that has no PodGroup yet.
func (c *Controllers) PodsOf(job *vcbatch.Job) []*cluster.Pod {
	return c.firstPass(c.input).missingTaskPods(job, job.Name)
}

// QueueOf returns the queue of the PodGroup that Volcano makes for a pod that names none.
func (c *Controllers) QueueOf(pod *cluster.Pod) string {
	return c.evidence.QueueOfPod(c.input.Cluster, pod)
}

// Refusals returns the rules by which the API server would refuse one of their pods.
func (c *Controllers) Refusals(pod *cluster.Pod) []admission.PodRefusal {
	return admission.PodRefusals(c.input.Cluster, pod)
}

// Steps returns how pod came, or would come, of its template.
func (c *Controllers) Steps(pod *cluster.Pod) []admission.Step {
	return c.evidence.Complete(c.input.Cluster, c.submissionOf(pod)).Steps
}

// Foreshown reports whether an existing pod shows what admission adds to this one.
func (c *Controllers) Foreshown(pod *cluster.Pod) bool {
	return c.evidence.Foreshown(c.submissionOf(pod))
}

// Unmade reports whether no API server has seen pod. Among hand-written nodes, a
// hand-written pod may stand for one that exists, and is taken to be as it says.
func (c *Controllers) Unmade(pod *cluster.Pod) bool {
	return Simulated(pod) || isSubmitted(c.input.Cluster, pod) && c.Real()
}

// MayFillIn reports whether a LimitRange that was not read could give pod a request or limit of cpu or memory.
func (c *Controllers) MayFillIn(pod *cluster.Pod, side admission.Side, name corev1.ResourceName) bool {
	return c.evidence.MayFillIn(pod, side, name)
}

// MayTolerate reports whether the API server may yet give pod a toleration of a taint, written key=value:effect.
func (c *Controllers) MayTolerate(pod *cluster.Pod, taint string) bool {
	return c.Unmade(pod) && c.evidence.MayTolerate(pod, cluster.ParseTaint(taint))
}

// Readmit returns the spec that pod would have if it were created again as it is.
func (c *Controllers) Readmit(pod *cluster.Pod) *cluster.PodSpec {
	return c.evidence.Complete(c.input.Cluster, asSubmitted(c.input.Cluster, pod)).Pod.Spec
}

// Teach writes into the templates of owner what c has learned of admission, if later,
// the controllers of an edited cluster, would make other pods of them. It reports whether it did.
func (c *Controllers) Teach(later *Controllers, owner cluster.Object) (taught bool) {
	edited := later.input.Cluster
	for i, template := range cluster.TemplatesOf(owner) {
		s := submission(edited, owner, later.sent(owner, i, ""))
		if c.evidence.Complete(edited, s).Pod.Spec != later.evidence.Complete(edited, s).Pod.Spec {
			before := template.Spec.DeepCopy()
			c.evidence.Teach(s, &template.Spec)
			taught = taught || !equality.Semantic.DeepEqual(before, &template.Spec)
		}
	}
	return taught
}

func (c *Controllers) submissionOf(pod *cluster.Pod) admission.Submission {
	s := asSubmitted(c.input.Cluster, pod)
	if template := c.templateOf(pod); template != nil {
		s.Template = template
	} else {
		s.Template.Spec = admission.Unwritten(c.input.Cluster, pod)
	}
	return s
}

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
	owner := c.input.Cluster.Get(key)
	// What keeps a group of pods in a domain is no lesson for another group.
	if owner == nil || cluster.Retemplated(owner) && !Simulated(pod) || operators.PlacedExclusively(pod) {
		return nil
	}
	edited := owner.GetGeneration() > 1 && !Simulated(pod)
	switch owner := owner.(type) {
	case *vcbatch.Job:
		task := cluster.TaskIndex(owner, pod.Role())
		if task < 0 {
			return nil
		}
		template := c.sent(owner, task, pod.Group())
		// A Job's own class can be changed, and its pods keep theirs.
		if owner.Spec.Tasks[task].Template.Spec.PriorityClassName == "" && (edited || owner.Spec.PriorityClassName != "") {
			template.Spec.PriorityClassName = pod.Spec.PriorityClassName
		}
		return template
	case *batchv1.Job:
		// Its template can be changed while it is suspended, and it starts anew after that.
		if !edited || !ptr.Deref(owner.Spec.Suspend, false) && !pod.CreationTimestamp.Before(owner.Status.StartTime) {
			return c.sent(owner, 0, "")
		}
	case *appsv1.ReplicaSet:
		// A Deployment makes a new one for a new template.
		if !edited || cluster.OwnerReference(owner) != nil {
			return c.sent(owner, 0, "")
		}
	case *appsv1.StatefulSet:
		if Simulated(pod) || pod.Labels[appsv1.StatefulSetRevisionLabel] == owner.Status.UpdateRevision {
			return c.sent(owner, 0, "")
		}
	}
	return nil
}

// sent returns one of owner's templates with what its controller adds.
func (c *Controllers) sent(owner cluster.Object, template int, group string) *corev1.PodTemplateSpec {
	if job, ok := owner.(*vcbatch.Job); ok {
		return c.firstPass(c.input).taskTemplate(job, template, group)
	}
	return cluster.TemplatesOf(owner)[template]
}

func asSubmitted(c *cluster.Cluster, pod *cluster.Pod) admission.Submission {
	return submission(c, pod, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec.PodSpec})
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
	return !Modelled(c, owner) || c.Get(owner) == nil
}

// withAdditions gives a submitted pod what admission adds.
func (c *pass) withAdditions(pod *cluster.Pod) *cluster.Pod {
	spec := c.evidence.Admitted(c.Base, pod)
	if spec == pod.Spec {
		return pod
	}
	admitted := *pod
	admitted.Spec = spec
	c.create(&admitted)
	return &admitted
}
