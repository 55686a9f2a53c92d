package derive

import (
	"context"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// History returns h with its captures derived, until ctx ends. It costs other sessions nothing.
func History(ctx context.Context, h trace.History) trace.History {
	return &history{History: h, derive: func(s *trace.Session) (*trace.Session, error) { return Session(ctx, s) }}
}

// maxRecent covers a session, its neighbours and one that it is compared with.
const maxRecent = 4

type history struct {
	trace.History
	derive func(*trace.Session) (*trace.Session, error)

	mu     sync.Mutex
	recent []*trace.Session
}

// Unamended is for [trace.Unamended].
func (h *history) Unamended() trace.History { return h.History }

func (h *history) Session(id uint64) (*trace.Session, error) {
	s, err := h.History.Session(id)
	if err != nil || !isCapture(s) {
		return s, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if at := slices.IndexFunc(h.recent, func(known *trace.Session) bool { return known.ID == id }); at >= 0 {
		return h.recent[at], nil
	}
	if s, err = h.derive(s); err == nil {
		h.recent = append([]*trace.Session{s}, lists.First(h.recent, maxRecent-1)...)
	}
	return s, err
}

// Events must number a capture's steps as Session does.
func (h *history) Events(id uint64) (*trace.Session, error) {
	s, err := h.History.Events(id)
	if err == nil && isCapture(s) {
		return h.Session(id)
	}
	return s, err
}
