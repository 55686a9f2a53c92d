package session

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

// Unmodelled lists what the job uses that no session reads: fields that are
// not implemented, and a value that was left out of its PodGroup or queue.
func (j *Job) Unmodelled() []string {
	fields := slices.Clip(j.Group.Unmodelled)
	if group := j.Group.Object; group != nil && intake.Fault(group) != "" {
		fields = append(fields, intake.Subject("PodGroup", group))
	}
	if queue := j.Queue.Object; queue != nil && intake.Fault(queue) != "" {
		fields = append(fields, intake.Subject("Queue", queue))
	}
	return fields
}
