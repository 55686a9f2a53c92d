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
	job.Status.State.Phase = cmp.Or(job.Status.State.Phase, vcbatch.Pending)
}
