package status

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

func TestWordsChangeOnlyWhenTheyAreWorthTheWrites(t *testing.T) {
	var w waiter
	start, queued, moved := time.Now(), situation{uid: "1", queue: "a"}, situation{uid: "1", queue: "b"}
	for _, step := range []struct {
		why       string
		after     time.Duration
		situation situation
		version   uint64
		code      string
		words     string
		want      string
	}{
		{"the first cause", 0, queued, 1, "QueueShare", "8 held", "8 held"},
		{"too soon to ask", time.Second, queued, 2, "Fragmentation", "split", "8 held"},
		{"only the figures moved", causeLifetime, queued, 2, "QueueShare", "9 held", "8 held"},
		{"another cause", 2 * causeLifetime, queued, 3, "Fragmentation", "split", "split"},
		{"another situation", 2*causeLifetime + time.Second, moved, 3, "Fragmentation", "split in b", "split in b"},
		{"the figures moved again", 4 * causeLifetime, moved, 4, "Fragmentation", "split worse", "split in b"},
		{"they are due, though nothing changed since", 2 * wordsLifetime, moved, 4, "Fragmentation", "split worse", "split worse"},
		{"nothing to ask about", 4 * wordsLifetime, moved, 4, "QueueShare", "never asked", "split worse"},
	} {
		w.observe(step.situation, step.version, start.Add(step.after))
		if w.outdated {
			w.learn(step.code, step.words)
		}
		if w.cause != step.want {
			t.Fatalf("%s: the cause is %q, want %q", step.why, w.cause, step.want)
		}
	}
}

// The job controller believes the condition with the latest time.
func TestTheSessionsConditionIsTheNewest(t *testing.T) {
	ahead := metav1.NewTime(time.Now().Add(time.Hour))
	status := vcscheduling.PodGroupStatus{Conditions: []vcscheduling.PodGroupCondition{
		{Type: vcscheduling.PodGroupUnschedulableType, Status: corev1.ConditionTrue, LastTransitionTime: ahead},
	}}
	for _, kind := range []vcscheduling.PodGroupConditionType{vcscheduling.PodGroupScheduled, vcscheduling.PodGroupUnschedulableType, vcscheduling.PodGroupScheduled} {
		wanted := wantedStatus(&scheduler.JobOutcome{Phase: vcscheduling.PodGroupInqueue, Condition: kind}, "why")
		if wanted.shownBy(&status) {
			t.Fatalf("%s counts as shown by %+v", kind, status)
		}
		wanted.applyTo(&status)
		older, newer := status.Conditions[0], status.Conditions[len(status.Conditions)-1]
		if len(status.Conditions) != 2 || newer.Type != kind || !older.LastTransitionTime.Before(&newer.LastTransitionTime) || !wanted.shownBy(&status) {
			t.Fatalf("%s is not the newer of two: %+v", kind, status.Conditions)
		}
	}
}

func TestWriteQueueWritesOnlyTheLatestAndGivesWayForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newWriteQueue(t.Context(), 1, time.Minute, func() bool { return true })
		written, failures := make(chan string, 10), 2
		write := func(what string) func(context.Context) error {
			return func(context.Context) error {
				if failures--; failures >= 0 {
					return errors.New("refused")
				}
				written <- what
				return nil
			}
		}
		kept, cancelled := cluster.Key{Name: "kept"}, cluster.Key{Name: "cancelled"}
		began := time.Now()
		l.set(cancelled, write("cancelled"))
		l.set(kept, write("old"))
		l.set(kept, write("new"))
		l.cancel(cancelled)
		if got := <-written; got != "new" || time.Since(began) < time.Minute {
			t.Errorf("wrote %q after %s; want the new one, after giving way", got, time.Since(began))
		}
		time.Sleep(time.Hour)
		if len(written) > 0 || l.len() > 0 {
			t.Errorf("%d more were written and %d wait; want none", len(written), l.len())
		}
	})
}

func TestMessagesAreShortAndPrintable(t *testing.T) {
	got := printable("\x1b[2J\n" + strings.Repeat("é", maxMessage))
	if len(got) > maxMessage || !strings.HasPrefix(got, `\x1b[2J é`) || !strings.HasSuffix(got, "é...") || printable(got) != got {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}
