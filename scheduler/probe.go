package scheduler

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// Probe runs the session again and returns, by name, a finding for each of
// its jobs that want says yes to. One run serves any number of jobs.
func (s *Scheduler) Probe(want func(job string) bool) map[string]*Finding {
	p := newProber(s, want)
	actions.Run(p.ssn, p)
	for _, job := range p.ssn.Jobs {
		p.AfterFailedTurn(job)
	}
	return p.findings
}

// ProbePod tests one pod against the nodes as they are before the session,
// whichever scheduler it names. Only node rules and room are judged. The pod
// need not be in the cluster, but a resource that no object of the cluster
// names goes unnoticed.
func (s *Scheduler) ProbePod(pod *cluster.Pod) *BlockedPod {
	return new(newProber(s, nil).alone(session.NewTask(s.index.NewPod(pod))))
}

// alone tests the nodes for t, and places nothing.
func (p *prober) alone(t *session.Task) BlockedPod {
	search := session.Search{Task: t, Table: p.ssn.TableFor(t, p.ssn.ModeOf(t))}
	if search.Table.PrePredicate() {
		search.Fitting = search.Table.Filter(t, nil)
	}
	blocked := p.blocked(search)
	blocked.Pods = []*cluster.Pod{t.Pod.Pod}
	return blocked
}

// prober asks its questions in the middle of an untraced session, and undoes
// whatever it tried.
type prober struct {
	ssn      *session.Session
	want     func(job string) bool
	findings map[string]*Finding
	// placer serves every job, so that its buffers do too.
	placer  session.Placer
	gates   map[*session.Job][]Check
	surveys map[surveyKey]*Survey
	rooms   map[string]sharedRooms
	holders map[holdersKey][]Holder
}

func newProber(s *Scheduler, want func(job string) bool) *prober {
	return proberOf(s.open(session.Options{}), want)
}

func proberOf(ssn *session.Session, want func(job string) bool) *prober {
	return &prober{
		ssn: ssn, want: want, placer: session.Placer{Statement: ssn.NewStatement()}, findings: map[string]*Finding{},
		gates: map[*session.Job][]Check{}, surveys: map[surveyKey]*Survey{}, rooms: map[string]sharedRooms{},
		holders: map[holdersKey][]Holder{},
	}
}

func (p *prober) BeforeVote(job *session.Job) {
	if p.want(job.Name) {
		p.gates[job] = p.checks(p.ssn.AskAllGates(job))
	}
}

func (p *prober) AfterFailedTurn(job *session.Job) {
	if p.findings[job.Name] != nil || !p.want(job.Name) || p.ssn.Stopped() {
		return
	}
	f := &Finding{
		Job: job.Name, Queue: job.Queue.Name, Gang: job.Gang(), Gates: p.gates[job],
		Valid: p.checks(p.ssn.AskAllValid(job)), Overused: p.checks(p.ssn.AskAllOverused(job.Queue)),
	}
	p.findings[job.Name] = f
	if job.Counts.By[taskstatus.Pending] == 0 {
		return
	}
	pending := func() *session.PriorityQueue[*session.Task] {
		return session.NewPriorityQueue(job.Tasks((*session.Task).Pending), p.ssn.CompareTasks)
	}
	outcome := p.tryInOrder(f, pending())
	if outcome.Failed && outcome.OrderMatters && len(f.Placed) > 0 {
		f.Reordered = p.reorder(pending().Drain())
	}
}

// A fate is what like pods share when they are refused alike.
type fate struct {
	shape            session.Shape
	byQueue, byNodes bool
}

// tryInOrder places what it can, whatever the queue says, and notes every refusal.
func (p *prober) tryInOrder(f *Finding, tasks *session.PriorityQueue[*session.Task]) session.Outcome {
	placer, entries := &p.placer, map[fate]int{}
	defer placer.Undo()
	placer.Found = func(search session.Search) {
		t := search.Task
		refusals := p.queueRefusals(t)
		key := fate{search.Table.Shape(), len(refusals) > 0, !search.Placed()}
		if !key.byQueue && !key.byNodes {
			return
		}
		if _, known := entries[key]; !known {
			blocked := p.blocked(search)
			blocked.Queue, blocked.After = p.checks(refusals), len(placer.Steps())
			entries[key], f.Blocked = len(f.Blocked), append(f.Blocked, blocked)
		}
		f.Blocked[entries[key]].Pods = append(f.Blocked[entries[key]].Pods, t.Pod.Pod)
	}
	outcome := placer.Place(tasks, nil)
	f.Placed = placementsOf(placer.Steps())
	return outcome
}

func (p *prober) queueRefusals(t *session.Task) []session.Vote {
	if t.Job == nil || p.ssn.ModeOf(t) != session.Placing || p.ssn.Profile.OnePodAPass {
		return nil
	}
	return p.ssn.AskAllAllocatable(t)
}

// blocked says what the nodes have against a search's pod.
func (p *prober) blocked(search session.Search) BlockedPod {
	table, t := search.Table, search.Task
	blocked := BlockedPod{Request: t.Pod.Amounts, Fitting: search.Fitting}
	switch {
	case table.Rejection() != nil:
		blocked.Unfit = []trace.Verdict{*table.Rejection()}
	case search.Declined != "":
		p.declined(&blocked, search)
	case search.Node != nil && search.Fitting == 0:
		blocked.Fitting = table.Filter(t, nil)
	case search.Fitting == 0:
		blocked.Survey = p.survey(table, t)
	}
	return blocked
}

// declined blames the choice of a node if another would have done, and else the nodes.
func (p *prober) declined(blocked *BlockedPod, search session.Search) {
	survey := p.survey(search.Table, search.Task)
	blocked.Fitting = len(lists.Filter(survey.fits, func(fit trace.Fit) bool { return !fit.Refused() }))
	if blocked.Fitting > 0 {
		blocked.Unfit = []trace.Verdict{session.Reject(search.Declined, search.Node.Name())}
	} else {
		blocked.Survey = survey
	}
}

func placementsOf(steps []session.Step) (placed []Placement) {
	for _, step := range steps {
		placed = append(placed, Placement{step.Task.Pod.Pod, step.Node.Name()})
	}
	return placed
}
