package tui

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/trace"
)

func TestSaveAndReopen(t *testing.T) {
	t.Chdir(t.TempDir())
	d := drive(t, trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...), Options{Session: 2, Step: 30}, 200, 24)
	d.keys("Y")
	d.sees("Keep it with :save DIR")
	for typed, want := range map[string]string{
		"": "Write :save DIR", "a b": `"b" is not a session's number`, "a 3 2": "Session 3 is after session 2",
		"a 9": "Nothing was saved: no session is in that range", "--force": "Write :save DIR",
	} {
		d.keys(":save "+typed, "enter")
		d.sees(want)
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Fatalf("bad commands left %v", left)
	}
	d.keys(":save 'my $trace' 2 3", "enter")
	d.sees("Saved 2 sessions, 2 to 3, in my $trace")
	d.keys(":save 'my $trace'", "enter")
	d.sees("is not empty")
	d.keys(":save shared 2 --redact", "enter")
	d.sees("Saved 3 sessions, 2 to 4, in shared", "redacted")
	dir, _ := filepath.Abs("my $trace")
	d.keys("Y")
	d.sees("Copied: kubectl vcdebug replay --trace '" + dir + "' --session 2 --step 30")

	log, err := trace.OpenLog(dir)
	if err != nil {
		t.Fatal(err)
	}
	again := drive(t, log, Options{Session: 2, Step: 30}, 200, 24)
	if got, want := again.lines()[1].String(), d.lines()[1].String(); got != want || again.stepper.at.Step != 29 {
		t.Errorf("reopened at %q, want %q", got, want)
	}
	drive(t, log, Options{Session: 4, Step: 3}, 80, 24).sees("Session 4 cannot be opened, so this is session 3")
	drive(t, log, Options{Step: 9999}, 80, 24).sees(`There is no step "9999"`)
}

func TestACommandForASourceThatWillNotLastSaysSo(t *testing.T) {
	reopening := Reopening{Source: []string{"--context", "prod"}, Fleeting: "It will go."}
	d := drive(t, trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...), Options{Reopening: reopening}, 120, 24)
	d.keys("Y")
	d.sees("It will go. :save DIR keeps it. Copied: kubectl vcdebug replay --context prod --session 4")
	if d.shows("--step") {
		t.Error("the overview has no step")
	}
}

func TestBookmarks(t *testing.T) {
	d := drive(t, trace.NewMemory(sessionsOf(t, demo.FS, "gang-of-six.yaml")...), Options{}, 80, 24)
	d.keys("m", ":session 2", "enter", ":step 30", "enter", "m", ":step 20", "enter", "m", "m", "'")
	if d.session.Ref.ID != 2 || d.stepper.at.Step != 29 {
		t.Errorf("at step %d of session %d", d.stepper.at.Step+1, d.session.Ref.ID)
	}
	if d.keys("'"); d.session.Ref.ID != 4 || d.top() != d.overview.screen {
		t.Errorf("want the overview of session 4:\n%s", d.text())
	}
	d.keys("'")
	d.sees("session 2 of 4", "Bookmark 1 of 2")
}

func TestSpaceHoldsALiveView(t *testing.T) {
	sessions := sessionsOf(t, demo.FS, "gang-of-six.yaml")
	history, grown := trace.NewMemory(sessions[0]), make(chan struct{})
	d := drive(t, history, Options{Live: true, Updates: func(ctx context.Context) iter.Seq[trace.Update] {
		return func(yield func(trace.Update) bool) {
			<-grown
			yield(trace.Update{})
			<-ctx.Done()
		}
	}}, 80, 24)
	d.keys(" ")
	history.Add(sessions[1])
	close(grown)
	d.sees("session 1 of 2", "HELD")
	d.keys("s")
	for _, hint := range []string{"f live", "t table", "/ search", "c/C continue"} {
		if last := d.lines()[23].String(); !strings.Contains(last, hint) {
			t.Errorf("%q lacks %q", last, hint)
		}
	}
	d.keys(" ")
	d.sees("session 2 of 2", "LIVE")
}
