package shares

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/session"
)

var _ session.Overdrawer = (*queueAttrs)(nil)

// Overdrawn finds the sum that Volcano asserts to be positive. Evictions lower what a
// queue holds, but not its elastic part (plugins/proportion/proportion.go, AddJobEnqueueableFn).
func (l *queueAttrs) Overdrawn(job *session.Job) corev1.ResourceName {
	if !job.Queue.Open {
		return ""
	}
	for a := range l.of(job.Queue).lineage() {
		for d, wanted := range job.Group.MinResources {
			if a.elastic[d]-wanted-a.allocated[d]-a.reserved[d] >= l.s.Space.Tolerance(d) {
				return l.s.Space.Name(d)
			}
		}
	}
	return ""
}
