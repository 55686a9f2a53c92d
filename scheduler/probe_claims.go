package scheduler

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/actions"
	"github.com/vcdebug/vcdebug/scheduler/plugins"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Claim is a running pod that another has a right to displace, by its job's
// priority or its queue's share. It stands for its job.
type Claim struct {
	Pod        *cluster.Pod
	Job, Queue string
	// Priority is its job's.
	Priority int32
	// Veto is the rule that would spare it all the same, if any.
	Veto trace.Veto
}

// maxClaims bounds the jobs that one question names.
const maxClaims = 20

// A claimant is all that the claims of a pod depend on.
type claimant struct {
	point    trace.Point
	queue    *session.Queue
	priority int32
	shape    session.Shape
	lacking  string
	podless  bool
	// holder is its job, if that has pods of its own to leave out.
	holder *session.Job
}

// Claims returns whom the plugins would let a pod displace at
// [trace.PointPreemptable] or [trace.PointReclaimable], if the action were on and
// its job admitted. It looks at jobs that hold any of the lacking resources on
// a node that the pod could use, the lowest priority first, and gives those that a
// rule would spare only if that is all.
// The pod need not be in the cluster, and the result must not be changed.
func (o *Opening) Claims(point trace.Point, pod *cluster.Pod, lacking []corev1.ResourceName) []Claim {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.ssn.TaskFor(o.ssn.Index.NewPod(pod))
	if t.Job == nil || !actions.MayClaim(o.ssn, point, t) {
		return nil
	}
	lacking = lists.SortedSet(lacking)
	shape := o.ssn.TableFor(t, session.Reclaiming).Shape()
	key := claimant{point, t.Job.Queue, t.Job.Priority, shape, fmt.Sprint(lacking), t.Job.Size() == 0, nil}
	if t.Job.Share[vector.Pods] > 0 {
		key.holder = t.Job
	}
	if _, known := o.claims[key]; !known {
		o.claims[key] = firstClaims(actions.Claims(o.ssn, point, t, o.holdersOf(lacking)))
	}
	return o.claims[key]
}

// firstClaims looks past any number of spared pods for those that are offered.
func firstClaims(found iter.Seq2[*session.Task, trace.Veto]) []Claim {
	var offered, spared []Claim
	for victim, veto := range found {
		claim := Claim{victim.Pod.Pod, victim.Job.Name, victim.Job.Queue.Name, victim.Job.Priority, veto}
		if veto.Code == "" {
			offered = append(offered, claim)
		} else if len(spared) < maxClaims {
			spared = append(spared, claim)
		}
		if len(offered) == maxClaims {
			break
		}
	}
	if len(offered) == 0 {
		return spared
	}
	return offered
}

// holdersOf returns the jobs, the lowest priority first, with their tasks that hold
// any of the resources or, given none, anything.
func (o *Opening) holdersOf(resources []corev1.ResourceName) actions.Holders {
	key := fmt.Sprint(resources)
	if holders, known := o.holders[key]; known {
		return holders
	}
	jobs := lists.Filter(o.ssn.Jobs, func(job *session.Job) bool { return job.Group.Counts.Holding() > 0 })
	slices.SortStableFunc(jobs, func(a, b *session.Job) int { return cmp.Compare(a.Priority, b.Priority) })
	tasks := make([][]actions.Running, len(jobs))
	o.holders[key] = actions.Holders{Jobs: jobs, Tasks: func(i int) []actions.Running {
		if tasks[i] == nil {
			tasks[i] = o.holdingTasks(jobs[i], resources)
		}
		return tasks[i]
	}}
	return o.holders[key]
}

// holdingTasks puts those first that may be evicted, and never returns nil.
func (o *Opening) holdingTasks(job *session.Job, resources []corev1.ResourceName) []actions.Running {
	tasks := []actions.Running{}
	for _, pod := range job.Group.Pods {
		requested := func(name corev1.ResourceName) bool { return pod.Amounts.Of(name) > 0 }
		if !pod.Initial.Holding() || len(resources) > 0 && !slices.ContainsFunc(resources, requested) {
			continue
		}
		if node := o.ssn.NodeNamed(pod.Node); node != nil {
			tasks = append(tasks, actions.Running{Task: o.ssn.TaskFor(pod), Node: node})
		}
	}
	slices.SortStableFunc(tasks, func(a, b actions.Running) int { return session.TrueFirst(a.Task.Preemptable(), b.Task.Preemptable()) })
	return tasks
}

type (
	// NodeOrder is how the node of an eviction is chosen.
	NodeOrder = actions.NodeOrder
	// Precedence is what puts one victim before another.
	Precedence = session.Precedence
)

// The values of theirs that an answer tells apart.
const (
	BestScore = actions.BestScore
	LeastHarm = actions.LeastHarm
	ByQueue   = session.ByQueue
	ByJob     = session.ByJob
)

// NodeOrder returns how the action that evicts at a point picks its node.
func (o *Opening) NodeOrder(point trace.Point) NodeOrder {
	return actions.NodeOrderAt(o.ssn, point)
}

// GivesWayFirst says whether victim goes before other when room is made for a pod, and
// by what. The order can change as a session places and evicts pods.
func (o *Opening) GivesWayFirst(victim, other, pod *cluster.Pod) (by Precedence, first bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	tasks := lists.Map([]*cluster.Pod{pod, victim, other}, func(pod *cluster.Pod) *session.Task { return o.ssn.TaskFor(o.ssn.Index.NewPod(pod)) })
	if slices.ContainsFunc(tasks, func(t *session.Task) bool { return t.Job == nil }) {
		return by, false
	}
	order, by := o.ssn.CompareVictims(tasks[0], tasks[1], tasks[2])
	return by, order < 0
}

// Budgets returns the PodDisruptionBudgets that evicting a pod takes from.
func (o *Opening) Budgets(pod *cluster.Pod) []cluster.Key {
	return plugins.BudgetsOf(o.ssn, o.ssn.Index.NewPod(pod))
}
