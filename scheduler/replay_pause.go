package scheduler

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// Pause is a re-run that stands at a recorded step.
type Pause struct {
	Step   int
	replay *Replay
	ssn    *session.Session
}

type (
	// Line is who was in line at a step.
	Line = session.Line
	// Place is one in a line.
	Place = session.Place
	// Score is one scorer's score of a node, written out.
	Score = session.Score
)

// The values of [Place.By] that screens tell apart.
const (
	ByAge  = session.ByAge
	ByName = session.ByName
)

// Line returns, at a Queue, Turn or Task, the first limit of those in line, or with 0 all.
// Their order is the record's, which a stale heap can set against their figures.
func (p *Pause) Line(limit int) *Line {
	recorded := p.replay.recorded
	key := subjectOf(&recorded.Events[p.Step])
	field := map[trace.Kind]*string{trace.KindQueue: &key.queue, trace.KindTurn: &key.job, trace.KindTask: &key.pod}[key.kind]
	if field == nil {
		return nil
	}
	starts := p.replay.actions
	end := len(recorded.Events)
	if next, _ := slices.BinarySearch(starts, p.Step); next < len(starts) {
		end = starts[next]
	}
	first, unseen := *field, p.replay.narrowed && key.kind != trace.KindTask
	line := p.ssn.Line(key.kind, limit, func(name string) int {
		if *field = name; unseen && name != first {
			return -1
		}
		turns := p.replay.turns[key]
		if at, _ := slices.BinarySearch(turns, p.Step); at < len(turns) && turns[at] < end {
			return turns[at]
		}
		return -1
	})
	line.Unseen = unseen || p.replay.cutShort && end == len(recorded.Events)
	return line
}

// Scores writes out, at a Filter, each score of a node. It is nil unless the node was scored there.
func (p *Pause) Scores(node string) []Score {
	n := p.ssn.NodeNamed(node)
	if p.replay.recorded.Events[p.Step].Kind != trace.KindFilter || n == nil {
		return nil
	}
	return p.ssn.Scores(n)
}

// Probe asks the plugins, in the middle of a session, what it did not ask there.
type Probe struct{ prober *prober }

// Job returns the finding on a job as it stands, or nil if the session lacks it. Its Gates are
// asked only if vote is set: one that was voted on may have reserved room, which would count twice.
func (p *Probe) Job(name string, vote bool) *Finding {
	job, found := lists.Find(p.prober.ssn.Jobs, func(job *session.Job) bool { return job.Name == name })
	if !found {
		return nil
	}
	p.prober.want = func(string) bool { return true }
	if vote && !job.Admitted() && job.Group.MinResources != nil {
		p.prober.BeforeVote(job)
	}
	p.prober.AfterFailedTurn(job)
	return p.prober.findings[name]
}

// Pod returns what its queue and the nodes say to a pod that waits.
func (p *Probe) Pod(pod *cluster.Pod) BlockedPod {
	t := p.prober.ssn.TaskFor(p.prober.ssn.Index.NewPod(pod))
	blocked := p.prober.alone(t)
	blocked.Queue = p.prober.checks(p.prober.queueRefusals(t))
	return blocked
}

// Node returns all that a node has against each of some pods.
func (p *Probe) Node(name string, pods []*cluster.Pod) []trace.Refusal {
	return p.prober.objections(name, pods)
}

// Overused returns the verdicts that would pass over a queue.
func (p *Probe) Overused(queue string) []Check {
	if q := p.prober.ssn.QueueNamed(queue); q != nil {
		return p.prober.checks(p.prober.ssn.AskAllOverused(q))
	}
	return nil
}

// JobOrder is [Opening.JobOrder] by the figures of this moment.
func (p *Probe) JobOrder(queue string, want func(job string) bool) []Rank {
	return (&Opening{ssn: p.prober.ssn}).JobOrder(queue, want)
}
