package cluster

import (
	"cmp"
	"slices"
	"strconv"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
)

// TaskName returns the name of job's i-th task, which is its pods' role.
func TaskName(job *vcbatch.Job, i int) string {
	return cmp.Or(job.Spec.Tasks[i].Name, vcbatch.DefaultTaskSpec+strconv.Itoa(i))
}

// TaskIndex returns the index of job's first task of a name, or -1.
func TaskIndex(job *vcbatch.Job, name string) int {
	for i := range job.Spec.Tasks {
		if TaskName(job, i) == name {
			return i
		}
	}
	return -1
}

// TaskMinimum returns a task's minAvailable, or the default for it.
func TaskMinimum(task *vcbatch.TaskSpec) int32 {
	switch {
	case task.MinAvailable != nil:
		return *task.MinAvailable
	case task.PartitionPolicy != nil && task.PartitionPolicy.MinPartitions > 0:
		return task.PartitionPolicy.MinPartitions * task.PartitionPolicy.PartitionSize
	}
	return task.Replicas
}

// SumOfTaskMinimums is the default for job's minAvailable.
func SumOfTaskMinimums(job *vcbatch.Job) (sum int32) {
	for i := range job.Spec.Tasks {
		sum += TaskMinimum(&job.Spec.Tasks[i])
	}
	return sum
}

// JobMinimum returns job's minAvailable, with the default unless job is past the webhook.
func JobMinimum(job *vcbatch.Job) int32 {
	if job.Spec.MinAvailable == 0 && HandWritten(job) {
		return SumOfTaskMinimums(job)
	}
	return job.Spec.MinAvailable
}

// JobScheduler returns the scheduler of those of job's pods whose template names none.
func JobScheduler(job *vcbatch.Job) string { return cmp.Or(job.Spec.SchedulerName, "volcano") }

// Unsubmitted reports whether o is a Volcano Job that exists only as a manifest:
// it has neither a resourceVersion nor a status.
func Unsubmitted(o Object) bool {
	job, isJob := o.(*vcbatch.Job)
	return isJob && HandWritten(job) && job.Status.State.Phase == ""
}

func completeVolcanoJob(job *vcbatch.Job) {
	const maxRetry = 3
	spec := &job.Spec
	spec.Queue = cmp.Or(spec.Queue, DefaultQueue)
	spec.SchedulerName, spec.MinAvailable = JobScheduler(job), JobMinimum(job)
	spec.MaxRetry = cmp.Or(spec.MaxRetry, maxRetry)
	spec.Tasks = slices.Clone(spec.Tasks)
	for i := range spec.Tasks {
		task := &spec.Tasks[i]
		task.Name, task.MinAvailable = TaskName(job, i), new(TaskMinimum(task))
		task.MaxRetry = cmp.Or(task.MaxRetry, maxRetry)
	}
	spec.Plugins = withImpliedPlugins(spec.Plugins)
}
