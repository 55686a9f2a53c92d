package session

import (
	"cmp"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// firstOpinion returns the first comparison that is not a tie, and who made it.
func firstOpinion[T any](members []member[T], compare func(T) int) (int, *member[T]) {
	for i := range members {
		if order := compare(members[i].impl); order != 0 {
			return order, &members[i]
		}
	}
	return 0, nil
}

// lead returns the verdict that puts something ahead of next, if a plugin does.
func lead[T any](order int, by *member[T], next string) []trace.Verdict {
	if order >= 0 {
		return nil
	}
	return []trace.Verdict{{Plugin: by.name, Tier: by.tier, Outcome: trace.Permit, Subject: next}}
}

func (s *Session) opinionOnQueues(a, b *Queue) (int, *member[QueueOrderer]) {
	return firstOpinion(s.plugins.queueOrder, func(p QueueOrderer) int { return p.CompareQueues(a, b) })
}

func (s *Session) opinionOnJobs(a, b *Job) (int, *member[JobOrderer]) {
	return firstOpinion(s.plugins.jobOrder, func(p JobOrderer) int { return p.CompareJobs(a, b) })
}

func (s *Session) opinionOnTasks(a, b *Task) (int, *member[TaskOrderer]) {
	return firstOpinion(s.plugins.taskOrder, func(p TaskOrderer) int { return p.CompareTasks(a, b) })
}

// CompareQueues puts the queue to be served first first.
func (s *Session) CompareQueues(a, b *Queue) int {
	if order, _ := s.opinionOnQueues(a, b); order != 0 {
		return order
	}
	return cmp.Or(a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time), a.ID-b.ID)
}

// CompareJobs puts the job to be served first first.
func (s *Session) CompareJobs(a, b *Job) int {
	if order, _ := s.opinionOnJobs(a, b); order != 0 {
		return order
	}
	if order := a.Group.Object.CreationTimestamp.Compare(b.Group.Object.CreationTimestamp.Time); order != 0 {
		return order
	}
	return strings.Compare(a.Name, b.Name)
}

// RankedBy names the plugin that orders two jobs, or none if age or name does.
func (s *Session) RankedBy(a, b *Job) string {
	if _, by := s.opinionOnJobs(a, b); by != nil {
		return by.name
	}
	return ""
}

// CompareTasks puts the task to be placed first first.
func (s *Session) CompareTasks(a, b *Task) int {
	if order, _ := s.opinionOnTasks(a, b); order != 0 {
		return order
	}
	return s.compareTiedTasks(a, b)
}

func (s *Session) compareTiedTasks(a, b *Task) int {
	byAge := 0
	if !s.Profile.TasksByUID {
		if a.ordinal >= 0 && b.ordinal >= 0 && a.ordinal != b.ordinal {
			return cmp.Compare(a.ordinal, b.ordinal)
		}
		byAge = a.Pod.CreationTimestamp.Compare(b.Pod.CreationTimestamp.Time)
	}
	return cmp.Or(byAge, cmp.Compare(a.Pod.UID, b.Pod.UID), strings.Compare(a.Name, b.Name))
}

// VictimQueue puts tasks in the order in which they give way to claimant.
func (s *Session) VictimQueue(claimant *Task, victims []*Task) *PriorityQueue[*Task] {
	return NewPriorityQueue(victims, func(a, b *Task) int {
		order, _ := s.CompareVictims(claimant, a, b)
		return order
	})
}

// Precedence says what puts one victim before another.
type Precedence struct {
	Level Level `json:"level"`
	// Plugin is empty if age, index or name decides.
	Plugin string `json:"plugin,omitempty"`
}

// Level is what two victims are compared by.
type Level string

// The levels, the weightiest first.
const (
	ByQueue Level = "queue"
	ByJob   Level = "job"
	ByPod   Level = "pod"
)

// CompareVictims puts the task that gives way to claimant first first, which is
// the one that would be served last (framework/session_plugins.go, BuildVictimsPriorityQueue).
func (s *Session) CompareVictims(claimant, a, b *Task) (int, Precedence) {
	if a.Job.Queue != b.Job.Queue {
		order, by := firstOpinion(s.plugins.victimQueueOrder, func(p VictimQueueOrderer) int {
			return p.CompareVictimQueues(a.Job.Queue, b.Job.Queue, claimant.Job.Queue)
		})
		if order != 0 {
			return order, Precedence{ByQueue, by.name}
		}
		if order, by := s.opinionOnQueues(b.Job.Queue, a.Job.Queue); order != 0 {
			return order, Precedence{ByQueue, by.name}
		}
		return s.CompareQueues(b.Job.Queue, a.Job.Queue), Precedence{Level: ByQueue}
	}
	if a.Job != b.Job {
		if order, by := s.opinionOnJobs(b.Job, a.Job); order != 0 {
			return order, Precedence{ByJob, by.name}
		}
	}
	if order, by := s.opinionOnTasks(b, a); order != 0 {
		return order, Precedence{ByPod, by.name}
	}
	return s.compareTiedTasks(b, a), Precedence{Level: ByPod}
}

// TrueFirst orders what has a property before what lacks it.
func TrueFirst(a, b bool) int { return lists.OneIf(b) - lists.OneIf(a) }
