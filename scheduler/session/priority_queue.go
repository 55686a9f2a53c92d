package session

import "container/heap"

// PriorityQueue is a binary heap. Its order may read shares that change while items
// wait; as in Volcano, an item moves only when it is popped and pushed again (util/priority_queue.go).
type PriorityQueue[T any] struct{ items heapItems[T] }

// NewPriorityQueue lines up items, the least by compare first.
func NewPriorityQueue[T any](items []T, compare func(a, b T) int) *PriorityQueue[T] {
	l := &PriorityQueue[T]{heapItems[T]{make([]T, 0, len(items)), compare}}
	for _, item := range items {
		l.Push(item)
	}
	return l
}

// InOrder returns a queue that gives out the items as they are listed, and takes no more.
func InOrder[T any](items []T) *PriorityQueue[T] { return &PriorityQueue[T]{heapItems[T]{list: items}} }

// Len returns the number of items; a nil PriorityQueue has none.
func (l *PriorityQueue[T]) Len() int {
	if l == nil {
		return 0
	}
	return len(l.items.list)
}

// Push adds an item.
func (l *PriorityQueue[T]) Push(item T) {
	l.items.list = append(l.items.list, item)
	heap.Fix(&l.items, len(l.items.list)-1)
}

// Pop removes and returns the first item.
func (l *PriorityQueue[T]) Pop() T {
	first, last := l.items.list[0], len(l.items.list)-1
	if l.items.compare == nil {
		l.items.list = l.items.list[1:]
		return first
	}
	l.items.list[0], l.items.list = l.items.list[last], l.items.list[:last]
	if last > 0 {
		heap.Fix(&l.items, 0)
	}
	return first
}

// Drain empties the queue and returns its items in order.
func (l *PriorityQueue[T]) Drain() []T {
	items := make([]T, 0, l.Len())
	for l.Len() > 0 {
		items = append(items, l.Pop())
	}
	return items
}

// Peek returns the first item, or the zero value if there is none.
func (l *PriorityQueue[T]) Peek() (first T) {
	if l.Len() > 0 {
		first = l.items.list[0]
	}
	return first
}

// heapItems is ordered by heap.Fix alone, which spares boxing each item.
type heapItems[T any] struct {
	list    []T
	compare func(a, b T) int
}

func (l *heapItems[T]) Len() int           { return len(l.list) }
func (l *heapItems[T]) Less(i, j int) bool { return l.compare(l.list[i], l.list[j]) < 0 }
func (l *heapItems[T]) Swap(i, j int)      { l.list[i], l.list[j] = l.list[j], l.list[i] }
func (l *heapItems[T]) Push(any)           { panic("session: use PriorityQueue.Push") }
func (l *heapItems[T]) Pop() any           { panic("session: use PriorityQueue.Pop") }
