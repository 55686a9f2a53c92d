package trace

import (
	"reflect"
	"slices"
	"sync"
)

// Memory is a [History] of sessions that were never written down. Its zero
// value is empty.
type Memory struct {
	mu        sync.Mutex
	summaries []Summary
	sessions  []*Session
	// sizes has an estimate of the bytes that each session holds, and the next does not.
	sizes []int
	last  uint64
}

var _ History = (*Memory)(nil)

// NewMemory returns a History of the given sessions, as if by [Memory.Add].
func NewMemory(sessions ...*Session) *Memory {
	m := new(Memory)
	for _, s := range sessions {
		m.Add(s)
	}
	return m
}

// Add appends s and sets its ID, unless that is already above all others.
func (m *Memory) Add(s *Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.ID <= m.last {
		s.ID = m.last + 1
	}
	summary := s.Summary()
	if len(m.sessions) > 0 {
		previous := m.sessions[len(m.sessions)-1]
		delta := changes(previous.Input.Cluster, s.Input.Cluster)
		summary.Changed = len(delta.Put) + len(delta.Remove)
		summary.Repeats = sameEvents(previous, s)
		m.sizes[len(m.sizes)-1] += summary.Changed * objectBytes
	}
	m.last, m.summaries, m.sessions = s.ID, append(m.summaries, summary), append(m.sessions, s)
	m.sizes = append(m.sizes, s.footprint())
}

// What the parts of a session take in memory, rounded up.
const (
	objectBytes    = 2048
	referenceBytes = 16
	eventBytes     = 160
	itemBytes      = 80 // A verdict, a limit or a candidate.
	cellBytes      = 8
)

// footprint estimates the bytes of s, without the objects, which sessions share.
func (s *Session) footprint() int {
	references, items, cells := len(s.Nodes), 0, 0
	for _, kind := range s.Input.Cluster.Kinds() {
		references += s.Input.Cluster.Of(kind).Len()
	}
	for i := range s.Events {
		e := &s.Events[i]
		for _, v := range e.Verdicts {
			items += 1 + len(v.Limits)
		}
		switch d := e.Detail.(type) {
		case *Filter:
			items, cells = items+len(d.Scripts), cells+cap(d.Rows.Nodes)+cap(d.Rows.Scores)
		case *Attempt:
			items += len(d.Candidates)
		}
	}
	return references*referenceBytes + cap(s.Events)*eventBytes + items*itemBytes + cells*cellBytes
}

func sameEvents(a, b *Session) bool {
	return reflect.DeepEqual(a.Events, b.Events) && slices.Equal(a.Nodes, b.Nodes) && reflect.DeepEqual(a.Refusals, b.Refusals) &&
		slices.Equal(a.Comparisons, b.Comparisons)
}

// Keep drops all but the newest n sessions.
func (m *Memory) Keep(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drop(max(0, len(m.sessions)-max(n, 0)))
}

// WatchBytes is how much memory a watch gives to the sessions before its newest.
const WatchBytes = 64_000_000

// KeepBytes drops the oldest sessions until those before the newest take about so many bytes at most.
func (m *Memory) KeepBytes(bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := max(len(m.sessions)-1, 0)
	for ; first > 0 && bytes >= m.sizes[first-1]; first-- {
		bytes -= m.sizes[first-1]
	}
	m.drop(first)
}

func (m *Memory) drop(n int) {
	m.summaries, m.sizes, m.sessions = m.summaries[n:], m.sizes[n:], slices.Delete(m.sessions, 0, n)
}

// Summaries implements [History].
func (m *Memory) Summaries() []Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.summaries)
}

// Tail implements [History].
func (m *Memory) Tail(func([]Summary) bool) (Tail, error) { return Tail{Sessions: m.Summaries()}, nil }

// Session implements [History].
func (m *Memory) Session(id uint64) (*Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at, err := find(m.summaries, id)
	if err != nil {
		return nil, err
	}
	return m.sessions[at], nil
}

// Events implements [History].
func (m *Memory) Events(id uint64) (*Session, error) { return m.Session(id) }

// Results implements [History]. Nothing acts on these sessions, so it has none.
func (m *Memory) Results(id uint64) ([]Result, error) {
	_, err := m.Session(id)
	return nil, err
}

// Notes implements [History].
func (m *Memory) Notes() []Note { return nil }

// Damage implements [History].
func (m *Memory) Damage() []Damage { return nil }

// Check implements [History].
func (m *Memory) Check() error { return nil }
