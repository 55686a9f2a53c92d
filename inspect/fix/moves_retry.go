package fix

import (
	"fmt"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// submitAnew is the first move for a Job that has ended. Those against its cause follow if that still holds.
func submitAnew(s *situation) {
	key := cluster.KeyOf(s.in.VolcanoJobOf(s.answer.Workload))
	s.offer(move{sets: setting{field: "submission"}, words: "submit the Job anew", cost: costRepair,
		apply: func(d *draft.Draft) { d.ResubmitJob(key, func(*vcbatch.Job) {}) }})
}

// dropRefusedReplicas scales a Volcano Job down to the pods that a quota takes, if its minimum allows.
func dropRefusedReplicas(s *situation) {
	job, pods := s.in.VolcanoJobOf(s.answer.Workload), s.answer.Workload.Pods
	if job == nil || s.cause.RetryLimit == nil {
		return
	}
	if len(pods) == 0 { // They are yet to be created, as they were by the end of the trial.
		pods = s.sim.Scheduler().JobPods(s.answer.Workload.Group)
	}
	var cures []cure
	var total int32
	for i := range job.Spec.Tasks {
		task, name := &job.Spec.Tasks[i], cluster.TaskName(job, i)
		made := int32(len(lists.Filter(pods, func(pod *cluster.Pod) bool { return pod.Role() == name })))
		if total += made; made >= task.Replicas {
			continue
		}
		if made == 0 || task.PartitionPolicy != nil {
			return
		}
		cures = append(cures, cure{fmt.Sprintf("lower the replicas of task %s from %d to %d", name, task.Replicas, made), func(job *vcbatch.Job) {
			job.Spec.Tasks[i].Replicas, job.Spec.Tasks[i].MinAvailable = made, new(min(cluster.TaskMinimum(task), made))
		}})
	}
	if len(cures) == 0 || total < job.Spec.MinAvailable {
		return
	}
	words, edit := applying(cures)
	m := move{
		sets: setting{field: "replicas"}, words: words, cost: costSmallerJob,
		harm:  []string{"shrinks the job, which must do its work with " + text.Count(total, "pod")},
		apply: editingJob(job, edit),
	}
	// A fix is verified by the pods that it gets bound.
	if w := s.goal.workload; len(w.Waiting) == 0 && slices.ContainsFunc(w.Pods, (*cluster.Pod).Placed) {
		m.caveat = "it starts no pod, and only keeps the job from being terminated"
	}
	s.offer(m)
}
