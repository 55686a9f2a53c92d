package inspect

import (
	"fmt"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// QueuedJob is a job that waits in a queue.
type QueuedJob struct {
	Job      Object    `json:"job"`
	Priority int32     `json:"priority"`
	State    State     `json:"state"`
	Since    time.Time `json:"since,omitzero"`
	// Cause is the root cause, and Verdict says it in a clause.
	Cause   Code   `json:"cause,omitempty"`
	Verdict string `json:"verdict"`
	// RankedBy is the plugin that puts it ahead of the next job, or "age" or
	// "name" where none does. Rule says so in words. Both are empty for the last.
	RankedBy string `json:"rankedBy,omitempty"`
	Rule     string `json:"rule,omitempty"`
}

func (in *Inspector) queueHolders(name string, subtree map[string]bool) []Usage {
	holders, reserved := []Usage{}, in.opening().Reservations(name)
	for group := range in.cluster.PodGroups().All() {
		job, queue := cluster.NameOf(group), in.queueOf(group)
		if !subtree[queue] {
			continue
		}
		u := Usage{Queue: queue, Reserved: reserved[job]}
		for _, pod := range lists.Filter(in.scheduler.JobPods(job), (*cluster.Pod).Placed) {
			in.addPod(&u, pod)
		}
		if u.Pods > 0 || len(u.Reserved) > 0 {
			u.Job = in.jobRef(job)
			holders = append(holders, u)
		}
	}
	sortUsage(holders, in.outline().Total)
	return holders
}

// queueLine returns the queue's waiting jobs in the order they are served.
func (in *Inspector) queueLine(name string) []QueuedJob {
	answers := map[string]*JobAnswer{}
	inQueue := lists.Filter(in.Waiting(), func(w *workload.Workload) bool { return w.PodGroup != nil && in.queueOf(w.PodGroup) == name })
	for _, a := range in.Diagnose(inQueue...) {
		if a.State != Starting {
			answers[a.Workload.Group] = a
		}
	}
	ranks := in.opening().JobOrder(name, func(job string) bool { return answers[job] != nil })
	line := make([]QueuedJob, len(ranks))
	for i, rank := range ranks {
		a := answers[rank.Job]
		line[i] = QueuedJob{
			Job: in.jobRef(rank.Job), Priority: in.scheduler.JobPriority(rank.Job),
			State: a.State, Since: a.Since, Cause: codeOf(a.Root()), Verdict: a.Verdict,
		}
		if i+1 < len(ranks) {
			line[i].RankedBy, line[i].Rule = in.orderRule(rank, ranks[i+1].Job)
		}
	}
	return line
}

func (in *Inspector) orderRule(rank scheduler.Rank, next string) (by, rule string) {
	groups := in.cluster.PodGroups()
	older := groups.Named(next).CreationTimestamp.Sub(groups.Named(rank.Job).CreationTimestamp.Time)
	switch words := narrate.Plugin(rank.By); {
	case words.Ranks:
		return rank.By, fmt.Sprintf("priority %d > %d", in.scheduler.JobPriority(rank.Job), in.scheduler.JobPriority(next))
	case rank.By != "":
		return rank.By, text.Colon(rank.By, words.Orders)
	case older > 0:
		return "age", "older by " + text.Age(older)
	}
	return "name", "as old; by name"
}
