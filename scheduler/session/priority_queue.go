package session

import (
	"container/heap"
	"slices"
)

// PriorityQueue is a binary heap. Its order may read shares that change while items
// wait; as in Volcano, an item moves only when it is popped and pushed again (util/priority_queue.go).
type PriorityQueue[T any] struct {
	items    heapItems[T]
	byChance bool
}

// NewPriorityQueue orders items, the least by compare first.
func NewPriorityQueue[T any](items []T, compare func(a, b T) int) *PriorityQueue[T] {
	q := &PriorityQueue[T]{items: heapItems[T]{make([]T, 0, len(items)), compare}}
	for _, item := range items {
		q.Push(item)
	}
	return q
}

// InOrder returns a queue that gives out the items as they are listed, and takes no more.
func InOrder[T any](items []T) *PriorityQueue[T] {
	return &PriorityQueue[T]{items: heapItems[T]{list: items}}
}

// InDrawnOrder is [InOrder] for items that Volcano takes from a map, so that no figure explains their order.
func InDrawnOrder[T any](items []T) *PriorityQueue[T] {
	return &PriorityQueue[T]{items: heapItems[T]{list: items}, byChance: true}
}

// Len returns the number of items; a nil PriorityQueue has none.
func (q *PriorityQueue[T]) Len() int {
	if q == nil {
		return 0
	}
	return len(q.items.list)
}

// Push adds an item.
func (q *PriorityQueue[T]) Push(item T) {
	q.items.list = append(q.items.list, item)
	heap.Fix(&q.items, len(q.items.list)-1)
}

// Pop removes and returns the first item.
func (q *PriorityQueue[T]) Pop() T {
	first, last := q.items.list[0], len(q.items.list)-1
	if q.items.compare == nil {
		q.items.list = q.items.list[1:]
		return first
	}
	q.items.list[0], q.items.list = q.items.list[last], q.items.list[:last]
	if last > 0 {
		heap.Fix(&q.items, 0)
	}
	return first
}

// PutFirst has the next Pop return an item that is in the queue, whatever the order.
func (q *PriorityQueue[T]) PutFirst(is func(T) bool) {
	for at := slices.IndexFunc(q.items.list, is); at > 0; at = (at - 1) / 2 {
		q.items.Swap(at, (at-1)/2)
	}
}

// PopWhile drops the first item for as long as it is one to drop.
func (q *PriorityQueue[T]) PopWhile(drop func(T) bool) {
	for q.Len() > 0 && drop(q.peek()) {
		q.Pop()
	}
}

// Drain empties the queue and returns its items in order.
func (q *PriorityQueue[T]) Drain() []T {
	items := make([]T, 0, q.Len())
	for q.Len() > 0 {
		items = append(items, q.Pop())
	}
	return items
}

// peek returns the first item, or the zero value if there is none.
func (q *PriorityQueue[T]) peek() (first T) {
	if q.Len() > 0 {
		first = q.items.list[0]
	}
	return first
}

// heapItems is ordered by heap.Fix alone, which spares boxing each item.
type heapItems[T any] struct {
	list    []T
	compare func(a, b T) int
}

func (q *heapItems[T]) Len() int           { return len(q.list) }
func (q *heapItems[T]) Less(i, j int) bool { return q.compare(q.list[i], q.list[j]) < 0 }
func (q *heapItems[T]) Swap(i, j int)      { q.list[i], q.list[j] = q.list[j], q.list[i] }
func (q *heapItems[T]) Push(any)           { panic("session: use PriorityQueue.Push") }
func (q *heapItems[T]) Pop() any           { panic("session: use PriorityQueue.Pop") }
