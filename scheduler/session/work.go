package session

// A session counts its work in rows: one is the test and the scores of one node
// for one shape. Other steps count for about as many rows as they take time. A
// count, unlike a clock, is the same on every machine.
const (
	rowsPerNode   = 3
	rowsPerJob    = 20
	rowsPerStep   = 15
	rowsPerScript = 500
)

// spend reports work to [Options.Spend], which may stop the session.
func (s *Session) spend(rows int) {
	if s.Options.Spend != nil && !s.Options.Spend(rows) {
		s.stopped = true
	}
}

// Stopped reports whether the session was cut short.
func (s *Session) Stopped() bool { return s.stopped }

// takeFirst takes the first in line. Once the session is stopped that is also the
// last, which ends the loop that serves the line.
func takeFirst[T any](s *Session, line *PriorityQueue[T]) T {
	first := line.Pop()
	if s.spend(rowsPerStep); s.stopped {
		line.items.list = nil
	}
	return first
}
