package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// SurveyPod returns every rule's verdict on every node for a pod, before the
// session and whether or not some node takes it. It is nil for a pod that is
// rejected whatever the node. The pod need not be in the cluster.
func (s *Scheduler) SurveyPod(pod *cluster.Pod) *Survey {
	p := newProber(s, nil)
	t := p.ssn.TaskFor(s.index.NewPod(pod))
	table := p.ssn.TableFor(t, p.ssn.ModeOf(t))
	if table.Rejection() != nil {
		return nil
	}
	return p.survey(table, t)
}

// ProbeNode tests pods against one node as the session leaves it. For each pod
// it returns every rule that refuses the node and each resource that the node
// lacks. The pods need not be in the cluster.
func (s *Scheduler) ProbeNode(node string, pods []*cluster.Pod) []trace.Refusal {
	p := newProber(s, nil)
	if p.ssn.NodeNamed(node) != nil && len(pods) > 0 {
		actions.Run(p.ssn, nil)
	}
	return p.objections(node, pods)
}

func (p *prober) objections(node string, pods []*cluster.Pod) []trace.Refusal {
	n, refusals := p.ssn.NodeNamed(node), make([]trace.Refusal, len(pods))
	if n == nil {
		return refusals
	}
	for i, pod := range pods {
		t := p.ssn.TaskFor(p.ssn.Index.NewPod(pod))
		table := p.ssn.TableFor(t, p.ssn.ModeOf(t))
		if v := table.Rejection(); v != nil {
			refusals[i] = trace.Refusal{{Plugin: v.Plugin, Code: v.Code, Subject: v.Subject}}
		} else if fit := table.AllObjections(n); fit.Refused() {
			refusals[i] = p.ssn.Refusals()[fit]
		}
	}
	return refusals
}

type surveyKey struct {
	shape session.Shape
	state uint64
}

func (p *prober) survey(table *session.Table, t *session.Task) *Survey {
	key := surveyKey{table.Shape(), p.ssn.State()}
	if known := p.surveys[key]; known != nil {
		return known
	}
	space, survey := p.ssn.Space, &Survey{fits: make([]trace.Fit, len(p.ssn.Nodes))}
	var dims []int
	for _, need := range t.Pod.Needs {
		dims = append(dims, need.Dim)
		survey.Resources = append(survey.Resources, space.Name(need.Dim))
		survey.Request = append(survey.Request, space.Public(need.Dim, t.Pod.Request[need.Dim]))
	}
	for i, n := range p.ssn.Nodes {
		survey.fits[i] = table.AllObjections(n)
	}
	survey.refusals, survey.rooms = p.ssn.Refusals(), p.roomsIn(dims)
	survey.Blockers = p.blockers(table, survey)
	p.surveys[key] = survey
	return survey
}

// sharedRooms is each node's room in some dimensions, as last surveyed.
type sharedRooms struct {
	nodes []*nodeRoom
	state uint64
}

// roomsIn shares with earlier surveys the room of each node that has not changed.
func (p *prober) roomsIn(dims []int) []*nodeRoom {
	key := fmt.Sprint(dims)
	last, known := p.rooms[key]
	if known && last.state == p.ssn.State() {
		return last.nodes
	}
	public := func(v vector.Vector, amounts []float64) []float64 {
		for _, dim := range dims {
			amounts = append(amounts, p.ssn.Space.Public(dim, v[dim]))
		}
		return amounts
	}
	rooms, free := make([]*nodeRoom, len(p.ssn.Nodes)), make([]float64, 0, len(dims))
	for i, n := range p.ssn.Nodes {
		if free = public(n.Future, free[:0]); known && slices.Equal(free, last.nodes[i].free) {
			rooms[i] = last.nodes[i]
		} else {
			rooms[i] = &nodeRoom{n.Object, public(n.Allocatable, make([]float64, 0, len(dims))), slices.Clone(free)}
		}
	}
	p.rooms[key] = sharedRooms{rooms, p.ssn.State()}
	return rooms
}

func (p *prober) blockers(table *session.Table, survey *Survey) map[string][]Blockers {
	byNode, converted := map[string][]Blockers{}, map[*session.Resident][]Placement{}
	for i, n := range p.ssn.Nodes {
		// Shortages are the commonest reasons, and no rule's.
		if !slices.ContainsFunc(survey.reasons(i), func(r trace.Reason) bool { return r.Plugin != "" && (r.Resolvable || actions.ConcernsAffinity(r)) }) {
			continue
		}
		for _, blame := range table.Blames(n) {
			list := &blame.Pods[0]
			if converted[list] == nil {
				converted[list] = lists.Map(blame.Pods, func(r session.Resident) Placement { return Placement{r.Pod.Pod, r.Node.Name()} })
			}
			byNode[n.Name()] = append(byNode[n.Name()], Blockers{blame.Reason.Code, blame.Reason.Subject, converted[list]})
		}
	}
	return byNode
}

func (p *prober) checks(votes []session.Vote) (checks []Check) {
	for _, vote := range votes {
		check := Check{Verdict: vote.Verdict}
		if vote.Itemiser != nil {
			for _, limit := range vote.Limits {
				check.Holders = append(check.Holders, p.holdersOf(vote, limit)...)
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// holdersKey is equal for limits that the same jobs make up.
type holdersKey struct {
	plugin, subject string
	sums            trace.Limit
	state           uint64
}

func (p *prober) holdersOf(vote session.Vote, limit trace.Limit) []Holder {
	limit.Wanted = 0
	key := holdersKey{vote.Plugin, vote.Subject, limit, p.ssn.State()}
	if known, ok := p.holders[key]; ok {
		return known
	}
	var largest []Holder
	rest := Holder{Resource: limit.Resource}
	weight := func(h Holder) float64 { return h.Held + h.Reserved - h.Elastic }
	for holding := range vote.Itemiser.Itemise(vote.Verdict, limit) {
		holder := Holder{holding.Job.Name, holding.Job.Queue.Name, 1, limit.Resource, holding.Held, holding.Reserved, holding.Elastic}
		// Of equal holders, the earlier stays ahead.
		at, _ := slices.BinarySearchFunc(largest, holder, func(a, b Holder) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), -1) })
		largest = slices.Insert(largest, at, holder)
		if len(largest) > MaxHolders {
			last := largest[MaxHolders]
			rest.Jobs++
			rest.Held, rest.Reserved, rest.Elastic = rest.Held+last.Held, rest.Reserved+last.Reserved, rest.Elastic+last.Elastic
			largest = largest[:MaxHolders]
		}
	}
	if rest.Jobs > 0 {
		largest = append(largest, rest)
	}
	p.holders[key] = largest
	return largest
}
