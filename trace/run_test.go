package trace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
)

// A stint is one process's sessions, a second apart.
type stint struct {
	host, cluster, scheduler string
	shadow                   bool
	// hour is when it begins.
	hour, sessions int
}

func (s stint) record(tb testing.TB, dir string) string {
	tb.Helper()
	w := must(NewWriter(dir, WriterOptions{}))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: types.UID("a of " + s.cluster)}}
	for i := range s.sessions {
		session := &Session{Origin: cluster.Origin{Kind: cluster.FromScheduler, Name: s.host}}
		if s.shadow {
			session.Origin.Kind = cluster.FromShadow
		}
		session.Input = cluster.Input{Cluster: cluster.New(node), Now: epoch.Add(time.Duration(s.hour*3600+i) * time.Second)}
		session.Input.Setup.SchedulerNames = strings.Fields(s.scheduler)
		check(tb, w.Append(session))
	}
	check(tb, w.Close())
	return dir
}

// copySegments copies those from the given one on. Unless linked, they lose
// the last part of their names, which the first release did not give.
func copySegments(tb testing.TB, to, from string, first int, linked bool) {
	tb.Helper()
	fsys, names := snapshot(from)
	for _, name := range names[first:] {
		data := fsys[name].Data
		if !linked {
			name = name[:strings.LastIndex(name, "-")] + SegmentSuffix
		}
		check(tb, os.WriteFile(filepath.Join(to, name), data, 0o600))
	}
}

func runNotes(l *Log) (texts []string) {
	for _, n := range l.Notes() {
		if n.Kind == NoteRun {
			texts = append(texts, strings.TrimPrefix(n.Text, runNote("").Text))
		}
	}
	return texts
}

func TestSuccessiveWritersAreOneRunOrTwo(t *testing.T) {
	first := stint{host: "pod-1", cluster: "prod", hour: 5, sessions: 3}
	for name, c := range map[string]struct {
		next stint
		why  string
	}{
		"a restart":           {stint{host: "pod-1", cluster: "prod", hour: 6}, ""},
		"a rollout":           {stint{host: "pod-2", cluster: "prod", hour: 900}, ""},
		"one more name":       {stint{cluster: "prod", scheduler: "volcano batch", hour: 6}, ""},
		"another name":        {stint{cluster: "prod", scheduler: "batch", hour: 6}, "by another scheduler"},
		"a shadow":            {stint{cluster: "prod", shadow: true, hour: 6}, "by another scheduler"},
		"another cluster":     {stint{host: "pod-1", cluster: "test", hour: 6}, "on another cluster"},
		"a clock set back":    {stint{host: "pod-1", cluster: "prod", hour: 4}, "earlier in time"},
		"elsewhere and older": {stint{cluster: "test", hour: 4}, "on another cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			c.next.sessions = 2
			written := c.next.record(t, first.record(t, t.TempDir()))

			// Without names or a note to go by, the content says the same.
			unmarked, ahead := t.TempDir(), c.next
			ahead.sessions = first.sessions
			ahead.hour -= 100
			copySegments(t, unmarked, first.record(t, t.TempDir()), 0, false)
			copySegments(t, unmarked, c.next.record(t, ahead.record(t, t.TempDir())), 1, false)

			for _, dir := range []string{written, unmarked} {
				l, runs, why := must(OpenLog(dir)), 1, []string(nil)
				if expectSound(t, l); c.why != "" {
					runs, why = 2, []string{c.why}
				}
				if got := Runs(l.Summaries()); len(got) != runs || !slices.Equal(runNotes(l), why) || !slices.Equal(ids(l), span(1, 5)) {
					t.Errorf("runs %+v for %q; want %d for %q", got, runNotes(l), runs, why)
				}
				if warnings := must(Latest(l)).Origin.WarningTexts; len(warnings) > 0 != (c.next.hour < first.hour) {
					t.Errorf("warnings: %q", warnings)
				}
			}
		})
	}
}

func TestOfTwoTracesInOneFolderTheNewestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		cluster string
		// The old trace has two segments of 5 sessions, and loses those before from.
		from, sessions int
		needsNames     bool
	}{
		"the same numbers":           {cluster: "test", sessions: 3},
		"the same cluster":           {cluster: "prod", sessions: 3},
		"lower numbers":              {cluster: "test", from: 1, sessions: 3},
		"lower, of the same cluster": {cluster: "prod", from: 1, sessions: 3},
		"numbers that follow on":     {cluster: "prod", from: 1, sessions: 5, needsNames: true},
	} {
		for _, linked := range []bool{true, false} {
			if !linked && c.needsNames {
				continue
			}
			t.Run(name, func(t *testing.T) {
				old, both := t.TempDir(), t.TempDir()
				stint{host: "old", cluster: "prod", sessions: 5}.record(t, old)
				stint{host: "old", cluster: "prod", sessions: 5, hour: 1}.record(t, old)
				copySegments(t, both, old, c.from, linked)
				follower := must(OpenLog(both))
				copySegments(t, both, stint{host: "new", cluster: c.cluster, sessions: c.sessions, hour: 2}.record(t, t.TempDir()), 0, linked)
				must(follower.Refresh())
				for _, l := range []*Log{follower, must(OpenLog(both))} {
					s := must(Latest(l))
					if s.Origin.Name != "new" || len(s.Origin.WarningTexts) != 1 || !slices.Equal(ids(l), span(1, uint64(c.sessions))) {
						t.Errorf("sessions %v, the latest from %+v", ids(l), s.Origin)
					}
					if d := l.Damage(); len(d) != 1 || len(d[0].Aside) != 2-c.from || !strings.Contains(d[0].Error(), "to 10, which ended at 2025-01-06T10:00:04Z") {
						t.Errorf("damage: %v", d)
					}
				}
			})
		}
	}
}

func TestAWriterContinuesSegmentsThatItsNamesDoNotLink(t *testing.T) {
	old, dir := t.TempDir(), t.TempDir()
	for hour := range 3 {
		stint{cluster: "prod", sessions: 2, hour: hour}.record(t, old)
	}
	copySegments(t, dir, old, 0, false)
	l := must(OpenLog(stint{cluster: "prod", sessions: 2, hour: 3}.record(t, dir)))
	if expectSound(t, l); !slices.Equal(ids(l), span(1, 8)) || len(Runs(l.Summaries())) != 1 {
		t.Errorf("sessions %v in %v", ids(l), Runs(l.Summaries()))
	}

	_, names := snapshot(dir)
	check(t, os.Remove(filepath.Join(dir, names[1])))
	if d := must(OpenLog(dir)).Damage(); len(d) != 1 || d[0].First != 3 || d[0].Last != 4 {
		t.Errorf("with a segment missing, the damage is %v", d)
	}
}

func TestARecordedSessionSaysWhen(t *testing.T) {
	s := must(Latest(must(OpenLog(stint{sessions: 1}.record(t, t.TempDir())))))
	if !s.Origin.TakenAt.Equal(epoch) {
		t.Errorf("its origin is %+v", s.Origin)
	}
}

func TestASidecarIsNoSegment(t *testing.T) {
	dir := stint{sessions: 1}.record(t, t.TempDir())
	_, names := snapshot(dir)
	check(t, os.WriteFile(filepath.Join(dir, "._"+names[0]), []byte("\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        "), 0o600))
	l := must(OpenLog(stint{sessions: 1, hour: 1}.record(t, dir)))
	if expectSound(t, l); len(l.Summaries()) != 2 {
		t.Errorf("sessions: %v", ids(l))
	}
}

func TestALinkedSegmentIsReadWholeAndNotCut(t *testing.T) {
	kept, dir := stint{sessions: 2}.record(t, t.TempDir()), t.TempDir()
	_, names := snapshot(kept)
	check(t, os.Symlink(filepath.Join(kept, names[0]), filepath.Join(dir, names[0])))
	l := must(OpenLog(stint{sessions: 1, hour: 1}.record(t, dir)))
	if expectSound(t, l); len(l.Summaries()) != 3 || len(must(OpenLog(kept)).Summaries()) != 2 {
		t.Errorf("sessions: %v, and where the link leads %v", ids(l), ids(must(OpenLog(kept))))
	}
}
