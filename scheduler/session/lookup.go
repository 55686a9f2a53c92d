package session

import (
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/trace"
)

// RankedBy names the plugin that orders two jobs, or none if age or name does.
func (s *Session) RankedBy(a, b *Job) string {
	if _, by := s.opinionOnJobs(a, b); by != nil {
		return by.name
	}
	return ""
}

// Holdings yields the jobs that make up q's sums of one resource. It is
// empty if no plugin keeps sums.
func (s *Session) Holdings(q *Queue, resource corev1.ResourceName) iter.Seq[Holding] {
	if len(s.plugins.queueReporters) > 0 {
		if itemiser, ok := s.plugins.queueReporters[0].impl.(Itemiser); ok {
			return itemiser.Itemise(Reject(trace.CodeQueueLimit, q.Name), trace.Limit{Resource: resource, Reserved: 1})
		}
	}
	return func(func(Holding) bool) {}
}

// TaskFor returns a task for probing with. It belongs to the job that pod
// names, if there is one, though the job does not count it.
func (s *Session) TaskFor(pod *index.Pod) *Task {
	t := NewTask(pod)
	t.Job = s.jobOf(pod)
	return t
}
