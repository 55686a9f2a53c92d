// Package admission says why the API server, or the webhooks of Volcano
// v1.15.1, would refuse an object. It holds the rules that a fix could break,
// not all that there are.
package admission

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Create returns why o could not be created in c, or nil.
func Create(c *cluster.Cluster, o cluster.Object) error {
	switch o := o.(type) {
	case *vcbatch.Job:
		return checkVolcanoJob(c, o)
	case *vcscheduling.PodGroup:
		return checkOpen(c, o.Spec.Queue)
	case *vcscheduling.Queue:
		return checkQueue(c, &vcscheduling.Queue{}, o)
	case *batchv1.Job:
		return checkPod(&o.Spec.Template.Spec)
	case *corev1.Pod:
		return checkPod(&o.Spec)
	}
	return nil
}

// Update returns why before could not be changed into after in c, or nil. It
// takes the changed fields to be ones that may change.
func Update(c *cluster.Cluster, before, after cluster.Object) error {
	switch after := after.(type) {
	case *vcscheduling.Queue:
		return checkQueue(c, before.(*vcscheduling.Queue), after)
	case *appsv1.Deployment:
		return checkPod(&after.Spec.Template.Spec)
	case *appsv1.ReplicaSet:
		return checkPod(&after.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		return checkPod(&after.Spec.Template.Spec)
	}
	return nil
}

// TakesJobs returns why no Volcano Job can be submitted to a queue, or nil.
func TakesJobs(c *cluster.Cluster, queue string) error {
	if err := checkOpen(c, queue); err != nil {
		return err
	}
	if queue == cluster.RootQueue || len(c.ChildQueues(queue)) > 0 {
		return fmt.Errorf("queue %s is a parent, and only a leaf takes jobs", queue)
	}
	return nil
}

func checkOpen(c *cluster.Cluster, name string) error {
	switch queue := c.Queues().Get("", name); {
	case name == "":
	case queue == nil:
		return fmt.Errorf("queue %s does not exist", name)
	case queue.Status.State != vcscheduling.QueueStateOpen:
		return fmt.Errorf("queue %s is not Open", name)
	}
	return nil
}

// PinsCores reports whether a task has a topologyPolicy.
func PinsCores(task *vcbatch.TaskSpec) bool {
	return task.TopologyPolicy != "" && task.TopologyPolicy != vcbatch.None
}

func checkVolcanoJob(c *cluster.Cluster, job *vcbatch.Job) error {
	for i := range job.Spec.Tasks {
		task := &job.Spec.Tasks[i]
		if err := checkPod(&task.Template.Spec); err != nil {
			return err
		}
		if PinsCores(task) && !hasWholeCores(&task.Template.Spec) {
			return fmt.Errorf("task %s has a topologyPolicy, so each container must request whole cores", task.Name)
		}
	}
	return TakesJobs(c, job.Spec.Queue)
}
