package scheduler

import (
	"github.com/vcdebug/vcdebug/cluster"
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
	p := newProber(s, nil)
	t := session.NewTask(s.index.NewPod(pod))
	table := p.ssn.TableFor(t, p.modeOf(t))
	blocked := &BlockedPod{Pods: []*cluster.Pod{pod}, Request: t.Pod.Amounts}
	if rejection := table.Rejection(); rejection != nil {
		blocked.Unfit = []trace.Verdict{*rejection}
		return blocked
	}
	if blocked.Fitting = table.Filter(t, nil); blocked.Fitting == 0 {
		blocked.Survey = p.survey(table, t)
	}
	return blocked
}

// prober asks its questions in the middle of an untraced session, and undoes
// whatever it tried.
type prober struct {
	ssn      *session.Session
	want     func(job string) bool
	findings map[string]*Finding
	gates    map[*session.Job][]Check
	surveys  map[surveyKey]*Survey
	holders  map[holdersKey][]Holder
}

func newProber(s *Scheduler, want func(job string) bool) *prober {
	return &prober{
		ssn: s.open(session.Options{}), want: want, findings: map[string]*Finding{},
		gates: map[*session.Job][]Check{}, surveys: map[surveyKey]*Survey{}, holders: map[holdersKey][]Holder{},
	}
}

func (p *prober) BeforeVote(job *session.Job) {
	if p.want(job.Name) {
		p.gates[job] = p.checks(p.ssn.AskAllGates(job))
	}
}

func (p *prober) AfterFailedTurn(job *session.Job) {
	if p.findings[job.Name] != nil || !p.want(job.Name) {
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
	tasks := session.NewPriorityQueue(job.Tasks((*session.Task).Pending), p.ssn.CompareTasks).Drain()
	if orderMatters := p.tryInOrder(f, tasks); orderMatters {
		f.Reordered = p.reorder(tasks)
	}
}

func (p *prober) modeOf(t *session.Task) session.Mode {
	if t.Pod.BestEffort && !p.ssn.Profile.AllocatesBestEffort {
		return session.Backfilling
	}
	return session.Placing
}

// A fate is what like pods share when they are refused alike.
type fate struct {
	shape            session.Shape
	byQueue, byNodes bool
}

// tryInOrder places what it can, whatever the queue says, and notes every
// refusal. It reports whether another order might place more.
func (p *prober) tryInOrder(f *Finding, tasks []*session.Task) (orderMatters bool) {
	trial, errorCache := p.ssn.NewStatement(), p.ssn.NewPredicateErrorCache("allocate")
	defer trial.UndoTo(0)
	entries, shapes := map[fate]int{}, map[session.Shape]bool{}
	var dependent, stranded bool
	for _, t := range tasks {
		table := p.ssn.TableFor(t, p.modeOf(t))
		shapes[table.Shape()], dependent = true, dependent || table.DependsOnOtherNodes()
		var refusals []session.Vote
		if !t.Pod.BestEffort && !p.ssn.Profile.OnePodAPass {
			refusals = p.ssn.AskAllAllocatable(t)
		}
		n, fitting := p.find(table, t, errorCache)
		if key := (fate{table.Shape(), len(refusals) > 0, n == nil}); key.byQueue || key.byNodes {
			if _, known := entries[key]; !known {
				entries[key], f.Blocked = len(f.Blocked), append(f.Blocked, p.blocked(table, t, refusals, fitting))
				f.Blocked[entries[key]].After = len(f.Placed)
			}
			f.Blocked[entries[key]].Pods = append(f.Blocked[entries[key]].Pods, t.Pod.Pod)
		}
		if n == nil {
			stranded = true
			continue
		}
		trial.Place(table, t, n)
		f.Placed = append(f.Placed, Placement{t.Pod.Pod, n.Name()})
	}
	return stranded && len(f.Placed) > 0 && (dependent || len(shapes) > 1)
}

// find returns the node that allocate would choose, if any, and how many take t.
func (p *prober) find(table *session.Table, t *session.Task, errorCache session.PredicateErrorCache) (n *session.Node, fitting int) {
	if table.Rejection() != nil {
		return nil, 0
	}
	if n = table.Nominated(t); n != nil {
		return n, table.Filter(t, nil)
	}
	if t.Pod.BestEffort {
		errorCache = nil
	}
	if fitting = table.Filter(t, errorCache); fitting > 0 {
		n, _ = table.Choose(t)
	}
	return n, fitting
}

func (p *prober) blocked(table *session.Table, t *session.Task, refusals []session.Vote, fitting int) BlockedPod {
	blocked := BlockedPod{Request: t.Pod.Amounts, Queue: p.checks(refusals), Fitting: fitting}
	if rejection := table.Rejection(); rejection != nil {
		blocked.Unfit = []trace.Verdict{*rejection}
	} else if fitting == 0 {
		blocked.Survey = p.survey(table, t)
	}
	return blocked
}
