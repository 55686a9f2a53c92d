package actions

import "github.com/vcdebug/vcdebug/scheduler/session"

// followHeap has the agenda serve its queues as they come off Volcano's heap, which
// also holds queues with no job left, and some twice. Such an entry does nothing,
// but moving it sorts part of the heap anew. That shows where one queue's turn
// changes the shares of others.
func (a *agenda) followHeap(queues []*session.Queue) {
	if !a.s.Profile.Uncorrected {
		a.heap = session.NewPriorityQueue(queues, a.s.CompareQueues)
	}
}

func (a *agenda) pushOnHeap(q *session.Queue) {
	if a.heap != nil {
		a.heap.Push(q)
	}
}

// popHeap puts first in line the next queue of the heap that has jobs left.
func (a *agenda) popHeap() {
	for a.heap.Len() > 0 {
		if next := a.heap.Pop(); a.jobs[next.ID].Len() > 0 {
			a.queues.PutFirst(func(q *session.Queue) bool { return q == next })
			return
		}
	}
}
