//go:build linux && (amd64 || arm64)

package probe

import (
	"math"
	"slices"
	"time"
)

// A ledger holds what a capture has cost the process against its budget and its lease.
type ledger struct {
	budget  Budget
	target  Target
	outcome Outcome
	// earlier is the cost of the sessions before a Waiter's present one.
	earlier       Outcome
	lease, minute window
	// The present pause began at stoppedAt, which is zero while there is none.
	stoppedAt, resumedAt time.Time
}

func newLedger(budget Budget, target Target) ledger {
	return ledger{budget: budget, target: target, lease: window{length: target.RenewDeadline}, minute: window{length: time.Minute}}
}

// nextSession renews the budget, unless the sessions of the last minute have spent it together.
// So waiting stays cheap, and those that pass take nothing from the one that is wanted.
func (l *ledger) nextSession() error {
	if l.earlier = l.outcome; l.minute.sum(time.Now()) >= l.budget.Pause {
		return EndedError{PauseSpent}
	}
	return nil
}

func (l *ledger) hitsLeft() int { return l.budget.Hits - (l.outcome.Hits - l.earlier.Hits) }

func (l *ledger) pause() time.Duration {
	if l.stoppedAt.IsZero() {
		return 0
	}
	return time.Since(l.stoppedAt)
}

// pauseLeft returns how much longer the process may be stopped, and the ending that comes then.
func (l *ledger) pauseLeft() (time.Duration, Ending) {
	budgeted, safe := l.budget.Pause-(l.outcome.Paused-l.earlier.Paused), time.Duration(math.MaxInt64)
	if l.target.RenewDeadline > 0 {
		safe = l.target.SafePause() - l.lease.sum(time.Now())
	}
	if safe <= budgeted {
		return safe - l.pause(), LeaseAtRisk
	}
	return budgeted - l.pause(), PauseSpent
}

func (l *ledger) endPause() {
	if l.stoppedAt.IsZero() {
		return
	}
	pause := l.pause()
	l.outcome.Paused, l.outcome.LongestPause = l.outcome.Paused+pause, max(l.outcome.LongestPause, pause)
	l.stoppedAt, l.resumedAt = time.Time{}, time.Now()
	l.lease.add(l.resumedAt, pause)
	l.minute.add(l.resumedAt, pause)
}

// A window sums the pauses of the latest stretch of time.
type window struct {
	length time.Duration
	// parts has the pauses that ended within each second, oldest first.
	parts []part
}

type part struct {
	began  time.Time
	paused time.Duration
}

func (w *window) add(now time.Time, pause time.Duration) {
	if last := len(w.parts) - 1; last >= 0 && now.Sub(w.parts[last].began) < time.Second {
		w.parts[last].paused += pause
		return
	}
	w.parts = slices.DeleteFunc(w.parts, func(p part) bool { return !w.holds(now, p) })
	w.parts = append(w.parts, part{now, pause})
}

func (w *window) holds(now time.Time, p part) bool { return now.Sub(p.began) <= w.length+time.Second }

func (w *window) sum(now time.Time) (paused time.Duration) {
	for _, p := range w.parts {
		if w.holds(now, p) {
			paused += p.paused
		}
	}
	return paused
}
