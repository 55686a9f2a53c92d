//go:build linux && (amd64 || arm64)

package probe

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func (l *ledger) stopFor(pause time.Duration) {
	l.stoppedAt = time.Now()
	time.Sleep(pause)
	l.endPause()
}

func TestNoBudgetOutlastsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expect := func(l *ledger, want time.Duration, ending Ending) {
			t.Helper()
			if left, got := l.pauseLeft(); left != want || got != ending {
				t.Errorf("%s are left until %s, want %s until %s", left, got, want, ending)
			}
		}
		generous := Budget{Pause: time.Hour}
		for deadline, want := range map[time.Duration]time.Duration{time.Minute: 30 * time.Second, 2 * time.Second: time.Second / 2} {
			expect(new(newLedger(generous, Target{RenewDeadline: deadline})), want, LeaseAtRisk)
		}
		expect(new(newLedger(generous, Target{})), time.Hour, PauseSpent)

		l := new(newLedger(generous, Target{RenewDeadline: 10 * time.Second}))
		l.stopFor(4 * time.Second)
		time.Sleep(5 * time.Second)
		if err := l.nextSession(); err != nil {
			t.Fatal(err)
		}
		expect(l, time.Second, LeaseAtRisk)
		time.Sleep(7 * time.Second)
		expect(l, 5*time.Second, LeaseAtRisk)
	})
}

func TestSessionsThatPassShareTheBudgetOfAMinute(t *testing.T) {
	const budget, hour = 5 * time.Second, 3600
	for each, want := range map[time.Duration]int{50 * time.Millisecond: hour, 250 * time.Millisecond: 20} {
		synctest.Test(t, func(t *testing.T) {
			l, passed := newLedger(Budget{Pause: budget}, Target{}), 0
			for ; passed < hour && !errors.Is(l.nextSession(), EndedError{PauseSpent}); passed++ {
				if left, _ := l.pauseLeft(); left != budget {
					t.Fatalf("session %d has only %s", passed, left)
				}
				l.stopFor(each)
				time.Sleep(time.Second)
			}
			if passed != want {
				t.Errorf("at %s each, %d sessions passed, want %d", each, passed, want)
			}
		})
	}
}

func TestAWindowForgetsOnlyWhatIsOutsideIt(t *testing.T) {
	w, now := window{length: 20 * time.Second}, time.Unix(0, 0)
	for range 100_000 {
		now = now.Add(250 * time.Millisecond)
		w.add(now, time.Millisecond)
	}
	if sum := w.sum(now); sum < 80*time.Millisecond || sum > 88*time.Millisecond || len(w.parts) > 23 {
		t.Errorf("it holds %s in %d parts, want the 80ms of 20 s", sum, len(w.parts))
	}
	if sum := w.sum(now.Add(22 * time.Second)); sum != 0 {
		t.Errorf("it still holds %s", sum)
	}
}
