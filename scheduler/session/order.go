package session

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// unranked holds the verdicts on a lead that no plugin gave, for all events to share.
var unranked = func() map[trace.Code][]trace.Verdict {
	all := map[trace.Code][]trace.Verdict{}
	for _, code := range []trace.Code{
		trace.CodeAlone, trace.CodeOlder, trace.CodeLowerIndex, trace.CodeLowerUID, trace.CodeEarlierName, trace.CodeLinedUpFirst,
		trace.CodeByChance,
	} {
		all[code] = []trace.Verdict{{Outcome: trace.Permit, Code: code}}
	}
	return all
}()

// An edge is the order of two in a line, and what gave it: a plugin, or else a tie-break.
type edge struct {
	order    int
	plugin   string
	tier     uint8
	tieBreak trace.Code
}

// lead returns the verdict that put something ahead of next.
func (p edge) lead(next string) []trace.Verdict {
	switch {
	case p.order > 0:
		return unranked[trace.CodeLinedUpFirst]
	case p.plugin == "":
		return unranked[p.tieBreak]
	}
	return []trace.Verdict{{Plugin: p.plugin, Tier: p.tier, Outcome: trace.Permit, Subject: next}}
}

func byAgeOrName(a, b *metav1.ObjectMeta, name, other string) edge {
	if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
		return edge{order: order, tieBreak: trace.CodeOlder}
	}
	return edge{order: strings.Compare(name, other), tieBreak: trace.CodeEarlierName}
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
func (s *Session) CompareQueues(a, b *Queue) int { return s.rankQueues(a, b).order }

func (s *Session) rankQueues(a, b *Queue) edge {
	if order, by := s.opinionOnQueues(a, b); order != 0 {
		return edge{order: order, plugin: by.name, tier: by.tier}
	}
	return byAgeOrName(&a.Object.ObjectMeta, &b.Object.ObjectMeta, a.Name, b.Name)
}

// CompareJobs puts the job to be served first first.
func (s *Session) CompareJobs(a, b *Job) int { return s.rankJobs(a, b).order }

func (s *Session) rankJobs(a, b *Job) edge {
	if order, by := s.opinionOnJobs(a, b); order != 0 {
		return edge{order: order, plugin: by.name, tier: by.tier}
	}
	return byAgeOrName(&a.Group.Object.ObjectMeta, &b.Group.Object.ObjectMeta, a.Name, b.Name)
}

// RankedBy names the plugin that orders two jobs, or none if age or name does.
func (s *Session) RankedBy(a, b *Job) string { return s.rankJobs(a, b).plugin }

// CompareTasks puts the task to be placed first first.
func (s *Session) CompareTasks(a, b *Task) int { return s.rankTasks(a, b).order }

func (s *Session) rankTasks(a, b *Task) edge {
	if order, by := s.opinionOnTasks(a, b); order != 0 {
		return edge{order: order, plugin: by.name, tier: by.tier}
	}
	if !s.Profile.TasksByUID {
		if a.ordinal >= 0 && b.ordinal >= 0 && a.ordinal != b.ordinal {
			return edge{order: cmp.Compare(a.ordinal, b.ordinal), tieBreak: trace.CodeLowerIndex}
		}
		if order := a.Pod.CreationTimestamp.Compare(b.Pod.CreationTimestamp.Time); order != 0 {
			return edge{order: order, tieBreak: trace.CodeOlder}
		}
	}
	if order := cmp.Compare(a.Pod.UID, b.Pod.UID); order != 0 {
		return edge{order: order, tieBreak: trace.CodeLowerUID}
	}
	return edge{order: strings.Compare(a.Name, b.Name), tieBreak: trace.CodeEarlierName}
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
	if a.Job.Queue != b.Job.Queue && !s.Profile.VictimsIgnoreQueues {
		order, by := firstOpinion(s.plugins.victimQueueOrder, func(p VictimQueueOrderer) int {
			return p.CompareVictimQueues(a.Job.Queue, b.Job.Queue, claimant.Job.Queue)
		})
		if order != 0 {
			return order, Precedence{ByQueue, by.name}
		}
		served := s.rankQueues(b.Job.Queue, a.Job.Queue)
		return served.order, Precedence{ByQueue, served.plugin}
	}
	if a.Job != b.Job && s.Profile.VictimsByWholeJobs {
		served := s.rankJobs(b.Job, a.Job)
		return served.order, Precedence{ByJob, served.plugin}
	}
	if a.Job != b.Job {
		if order, by := s.opinionOnJobs(b.Job, a.Job); order != 0 {
			return order, Precedence{ByJob, by.name}
		}
	}
	served := s.rankTasks(b, a)
	return served.order, Precedence{ByPod, served.plugin}
}

// TrueFirst orders what has a property before what lacks it.
func TrueFirst(a, b bool) int { return lists.OneIf(b) - lists.OneIf(a) }
