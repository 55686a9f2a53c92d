package session

import "container/heap"

// Line is a binary heap. Its order may read shares that change while items
// wait; as in Volcano, an item moves only when it is popped and pushed again.
type Line[T any] struct{ items lineItems[T] }

// NewLine lines up items, the least by compare first.
func NewLine[T any](items []T, compare func(a, b T) int) *Line[T] {
	l := &Line[T]{lineItems[T]{make([]T, 0, len(items)), compare}}
	for _, item := range items {
		l.Push(item)
	}
	return l
}

// Len returns the number of items; a nil Line has none.
func (l *Line[T]) Len() int {
	if l == nil {
		return 0
	}
	return len(l.items.list)
}

// Push adds an item.
func (l *Line[T]) Push(item T) {
	l.items.list = append(l.items.list, item)
	heap.Fix(&l.items, len(l.items.list)-1)
}

// Pop removes and returns the first item.
func (l *Line[T]) Pop() T {
	first, last := l.items.list[0], len(l.items.list)-1
	l.items.list[0], l.items.list = l.items.list[last], l.items.list[:last]
	if last > 0 {
		heap.Fix(&l.items, 0)
	}
	return first
}

// Drain empties the line and returns its items in order.
func (l *Line[T]) Drain() []T {
	items := make([]T, 0, l.Len())
	for l.Len() > 0 {
		items = append(items, l.Pop())
	}
	return items
}

// Peek returns the first item, or the zero value if there is none.
func (l *Line[T]) Peek() (first T) {
	if l.Len() > 0 {
		first = l.items.list[0]
	}
	return first
}

// lineItems is ordered by heap.Fix alone, which spares boxing each item.
type lineItems[T any] struct {
	list    []T
	compare func(a, b T) int
}

func (l *lineItems[T]) Len() int           { return len(l.list) }
func (l *lineItems[T]) Less(i, j int) bool { return l.compare(l.list[i], l.list[j]) < 0 }
func (l *lineItems[T]) Swap(i, j int)      { l.list[i], l.list[j] = l.list[j], l.list[i] }
func (l *lineItems[T]) Push(any)           { panic("session: use Line.Push") }
func (l *lineItems[T]) Pop() any           { panic("session: use Line.Pop") }
