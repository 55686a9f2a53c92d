package shares

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// drfTree is drf over the tree that the queues' annotations describe, whose
// leaves are jobs.
type drfTree struct {
	drf
	root *branch
	// paths holds each queue's branches from the root down, and leaves each job's.
	paths  [][]*branch
	leaves []*branch
	// allocated sums all jobs. epoch changes when a resource runs out or frees
	// up, which outdates every branch.
	allocated vector.Vector
	epoch     int
}

var _ interface {
	session.QueueOrderer
	session.ReclaimableVoter
	session.StepObserver
} = (*drfTree)(nil)

type branch struct {
	name     string
	weight   float64
	parent   *branch
	children []*branch
	// request is set on leaves.
	request vector.Vector

	// The rest is up to date if epoch is the tree's.
	epoch     int
	allocated vector.Vector
	share     float64
	saturated bool
}

func newDRFTree(s *session.Session, flat drf) *drfTree {
	t := &drfTree{
		drf: flat, root: &branch{weight: 1, allocated: s.Space.Zero()}, allocated: s.Space.Zero(), epoch: 1,
		paths: make([][]*branch, len(s.Queues)),
	}
	for _, job := range s.Jobs {
		if t.paths[job.Queue.ID] == nil {
			t.paths[job.Queue.ID] = t.pathOf(job.Queue)
		}
		path := t.paths[job.Queue.ID]
		leaf := &branch{parent: path[len(path)-1], request: s.Space.Zero(), allocated: job.Share.Clone()}
		for _, pod := range job.Group.Pods {
			leaf.request.Add(pod.Request)
		}
		leaf.parent.children, t.leaves = append(leaf.parent.children, leaf), append(t.leaves, leaf)
		t.allocated.Add(job.Share)
	}
	return t
}

func (t *drfTree) pathOf(q *session.Queue) []*branch {
	names := strings.Split(q.Object.Annotations["volcano.sh/hierarchy"], "/")
	weights := strings.Split(q.Object.Annotations["volcano.sh/hierarchy-weights"], "/")
	path := []*branch{t.root}
	for level := 1; level < len(names); level++ {
		parent := path[level-1]
		at := slices.IndexFunc(parent.children, func(b *branch) bool { return b.request == nil && b.name == names[level] })
		if at < 0 {
			child := &branch{name: names[level], weight: 1, parent: parent, allocated: make(vector.Vector, len(t.total))}
			if level < len(weights) {
				if weight, err := strconv.ParseFloat(weights[level], 64); err == nil && weight > 1 && !math.IsInf(weight, 1) {
					child.weight = weight
				}
			}
			at, parent.children = len(parent.children), append(parent.children, child)
		}
		path = append(path, parent.children[at])
	}
	return path
}

func (t *drfTree) exhausted(d int) bool { return t.allocated[d] >= t.total[d] }

func (t *drfTree) move(task *session.Task, sign float64) {
	leaf := t.leaves[task.Job.ID]
	for d, amount := range task.Pod.Request {
		was := t.exhausted(d)
		t.allocated[d] += sign * amount
		if t.exhausted(d) != was {
			t.epoch++
		}
	}
	leaf.allocated.AddTimes(task.Pod.Request, sign)
	for b := leaf; b != nil; b = b.parent {
		b.epoch = 0
	}
}

func (t *drfTree) Observe(change session.Change) { t.move(change.Task, float64(change.Sign)) }

func (t *drfTree) settle(b *branch) {
	if b.epoch == t.epoch {
		return
	}
	b.epoch = t.epoch
	if b.request == nil {
		t.sumChildren(b)
	} else {
		b.saturated = false
		for d, held := range b.allocated {
			b.saturated = b.saturated || held >= vector.Negligible && (held >= b.request[d] || t.exhausted(d))
		}
	}
	b.share = b.allocated.DominantShare(t.total)
}

// sumChildren scales the children that still want more down to the poorest
// of them, so that a rich one does not starve its siblings (drf.go, updateHierarchicalShare).
func (t *drfTree) sumChildren(b *branch) {
	poorest := 1.0
	b.saturated = true
	for _, child := range b.children {
		t.settle(child)
		if !child.saturated && child.share > 0 {
			poorest = min(poorest, child.share)
		}
		b.saturated = b.saturated && child.saturated
	}
	clear(b.allocated)
	for _, child := range b.children {
		if child.saturated {
			b.allocated.Add(child.allocated)
		} else if child.share > 0 {
			b.allocated.AddTimes(child.allocated, poorest/child.share)
		}
	}
}

func (t *drfTree) CompareQueues(a, b *session.Queue) int {
	t.settle(t.root)
	for level := range min(len(t.paths[a.ID]), len(t.paths[b.ID])) {
		left, right := t.paths[a.ID][level], t.paths[b.ID][level]
		order := cmp.Or(session.TrueFirst(!left.saturated, !right.saturated), cmp.Compare(left.share/left.weight, right.share/right.weight))
		if order != 0 {
			return order
		}
	}
	return 0
}

// Reclaimable offers a pod if the claimant's queue would still come first with its room.
func (t *drfTree) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	t.move(claimant, 1)
	defer t.move(claimant, -1)
	for i, task := range candidates {
		t.move(task, -1)
		if t.CompareQueues(claimant.Job.Queue, task.Job.Queue) >= 0 {
			vetoes[i] = trace.CodeDominantShare
		}
		t.move(task, 1)
	}
}
