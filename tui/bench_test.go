package tui

import (
	"fmt"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// recordSessions writes sessions to disk, and returns the folder.
func recordSessions(tb testing.TB, sessions ...*trace.Session) string {
	dir := tb.TempDir()
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	for i := 0; i < len(sessions) && err == nil; i++ {
		err = w.Append(sessions[i])
	}
	if err != nil {
		tb.Fatal(err)
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
	return dir
}

func openTrace(tb testing.TB, dir string, o Options) *driver {
	log, err := trace.OpenLog(dir)
	if err != nil {
		tb.Fatal(err)
	}
	return drive(tb, log, o, 160, 48)
}

// BenchmarkKey times a key from its press to the finished frame, at 160×48,
// on the session that binds 50,000 pods to 5,000 nodes. Each case presses its
// keys in turn and reports the slowest press too; the aim is 50 ms.
func BenchmarkKey(b *testing.B) {
	dir := recordSessions(b, simulate(b, scale.Build(scale.Burst, 5000), scheduler.Options{}, 1)...)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			d := openTrace(b, dir, Options{})
			d.View()
		}
	})
	d := openTrace(b, dir, Options{})
	at := func(step int) string { return fmt.Sprint(":step ", step+1) }
	choice := func(from int) string {
		for d.session.Event(from).Kind != trace.KindChoice {
			from++
		}
		return at(from)
	}
	middle := choice(d.session.Len() / 2)
	lastJob := d.session.State.Jobs.Name(d.session.State.Jobs.Len() - 1)
	var lastPod string
	for decision := range d.session.Session.Decisions() {
		lastPod = decision.Pod
	}
	for _, c := range []struct {
		name        string
		setup, keys []string
	}{
		{"into", []string{middle, "enter"}, []string{"s"}},
		{"into-back", []string{middle, "enter"}, []string{"S"}},
		{"into-whole-tables", []string{choice(0), "enter"}, []string{"s", "s", "s", "S", "S", "S"}},
		{"next", []string{middle, "enter", "O", "O", "O"}, []string{"n", "n", "N", "N"}},
		{"out", []string{middle, "enter"}, []string{"o", "S", "O", "s"}},
		{"page", []string{middle, "enter", "+"}, []string{"pgdown", "pgup"}},
		{"ends", []string{middle, "enter", "+"}, []string{"G", "g"}},
		{"continue", []string{middle, "enter", ":break commit", "enter"}, []string{"c", "c", "C", "C"}},
		{"continue-far", []string{at(0), "enter", ":break open", "enter", ":break job=" + lastJob + " job-status", "enter"}, []string{"c", "C"}},
		{"continue-far-by-name", []string{at(0), "enter", ":break open", "enter", ":break pod=" + lastPod, "enter"}, []string{"c", "C"}},
		{"table", []string{choice(0), "enter"}, []string{"t", "right", "r", "G", "esc"}},
		{"watch", []string{middle, "enter", ":watch queue.allocated.cpu", "enter", "c"}, []string{"c", "c", "C", "C"}},
		{"yaml", []string{middle, "enter"}, []string{"y", "y", "y", "y", "esc"}},
		{"complete", []string{middle, "enter", ":p pods['"}, []string{"x", "backspace"}},
		{"line", []string{middle, "enter", "O", "O", "t"}, []string{"G", "pgup", "g", "pgdown"}},
		{"filter-pods", []string{middle, "enter", "6", "/"}, []string{"4", "2", "backspace", "backspace"}},
		{"overview", []string{":overview", "enter", "5"}, []string{"G", "pgup", "g", "pgdown"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			d.keys(c.setup...)
			var slowest time.Duration
			for i := 0; b.Loop(); i++ {
				began := time.Now()
				d.keys(c.keys[i%len(c.keys)])
				d.View()
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
			d.keys("esc", "esc", "esc", "esc", ":clear", "enter")
		})
	}
}

// BenchmarkPause times what runs that session again in the background, at its middle.
func BenchmarkPause(b *testing.B) {
	d := openTrace(b, recordSessions(b, simulate(b, scale.Build(scale.Burst, 5000), scheduler.Options{}, 1)...), Options{})
	step := d.session.Len() / 2
	for d.session.Event(step).Kind != trace.KindTurn {
		step++
	}
	d.keys(fmt.Sprint(":step ", step+1), "enter")
	for b.Loop() {
		d.keys("t", "esc")
	}
}

// BenchmarkDiffKey is BenchmarkKey for that session beside its branch under another seed, where most pods go elsewhere.
func BenchmarkDiffKey(b *testing.B) {
	d := drive(b, trace.NewMemory(simulate(b, scale.Build(scale.Burst, 5000), scheduler.Options{}, 1)...), Options{}, 160, 48)
	began := time.Now()
	d.keys(":seed 2", "enter")
	opened := time.Since(began)
	keys := []string{"d", "d", "x", "s", "n", "o", "pgdown", "G", "D", "D", "X", ">", "esc", "g"}
	var slowest time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		d.keys(keys[i%len(keys)])
		d.View()
		slowest = max(slowest, time.Since(began))
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
	b.ReportMetric(opened.Seconds(), "branch-s")
}

// BenchmarkOpenDay opens a trace of 86,400 sessions, of which every tenth differs.
func BenchmarkOpenDay(b *testing.B) {
	kinds := simulate(b, scale.Build(scale.Burst, 10), scheduler.Options{}, 3)[1:]
	sessions := make([]*trace.Session, 24*60*60)
	for i := range sessions {
		sessions[i] = new(*kinds[i/10%len(kinds)])
		sessions[i].Input.Cluster = kinds[0].Input.Cluster
	}
	dir := recordSessions(b, sessions...)
	for b.Loop() {
		openTrace(b, dir, Options{}).View()
	}
}
