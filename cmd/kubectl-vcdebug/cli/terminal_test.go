//go:build unix

package cli

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vcdebug/vcdebug/fixtures/terminal"
)

// TestTerminal runs the scenarios in testdata/terminal, which press the real
// program's keys and read its screen.
func TestTerminal(t *testing.T) {
	testscript.Run(t, terminalParams(t, "testdata/terminal"))
}

// A seat is a script's terminal, and the screen last seen on it.
type seat struct {
	*terminal.Terminal
	seen terminal.Screen
}

type seatKey struct{}

func terminalParams(t *testing.T, dir string) testscript.Params {
	params := scriptParams(t, dir)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values[seatKey{}], env.Values[recorderKey{}] = new(seat), new(recorder)
		env.Setenv("TERM", "xterm-256color")
		return setup(env)
	}
	for name, run := range map[string]func(*seat, *testscript.TestScript, []string){
		"terminal": (*seat).start, "press": (*seat).press, "see": (*seat).see, "resize": (*seat).resize,
		"exits": (*seat).exits, "colourless": (*seat).colourless, "picture": (*seat).picture,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts.Value(seatKey{}).(*seat), ts, args)
		}
	}
	maps.Copy(params.Cmds, recorderCommands)
	return params
}

func sizeOf(ts *testscript.TestScript, size string) (columns, rows int) {
	_, err := fmt.Sscanf(size, "%dx%d", &columns, &rows)
	ts.Check(err)
	return columns, rows
}

// start is "terminal 80x24 PROGRAM ARGS...".
func (s *seat) start(ts *testscript.TestScript, args []string) {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "TERM", "TZ", "NO_COLOR", "KUBECONFIG", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	columns, rows := sizeOf(ts, args[0])
	started, err := terminal.Start(cmd, columns, rows)
	ts.Check(err)
	ts.Defer(started.Close)
	s.Terminal = started
}

// press is "press KEY...".
func (s *seat) press(ts *testscript.TestScript, keys []string) { ts.Check(s.Press(keys...)) }

// resize is "resize 160x48".
func (s *seat) resize(ts *testscript.TestScript, args []string) {
	ts.Check(s.Resize(sizeOf(ts, args[0])))
}

// see is "see TEXT... !TEXT...": it waits for a screen with all of the first
// and none of the second. Spaces between words count as one.
func (s *seat) see(ts *testscript.TestScript, texts []string) {
	var wrong string
	screen, err := s.Await(func(screen terminal.Screen) bool {
		shown := terminal.Unwrapped(screen.Text)
		return !slices.ContainsFunc(texts, func(text string) bool {
			wrong = text
			text, unwanted := strings.CutPrefix(text, "!")
			return strings.Contains(shown, text) == unwanted
		})
	})
	if s.seen = screen; err != nil {
		ts.Fatalf("want %q: %v\n%s", wrong, err, screen.Text)
	}
}

// exits is "exits STATUS".
func (s *seat) exits(ts *testscript.TestScript, args []string) {
	status, err := s.Exit()
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func (s *seat) colourless(ts *testscript.TestScript, _ []string) {
	if s.seen.Coloured() {
		ts.Fatalf("the screen has colours")
	}
}

// picture is "picture FILE TITLE": the file must hold the screen as SVG.
func (s *seat) picture(ts *testscript.TestScript, args []string) {
	path, title := args[0], args[1]
	if *update {
		ts.Check(os.WriteFile(path, []byte(s.Settled().SVG(title)), 0o644))
	}
	want := ts.ReadFile(path)
	if screen, err := s.Await(func(screen terminal.Screen) bool { return screen.SVG(title) == want }); err != nil {
		ts.Fatalf("%s is out of date; run go test ./cmd/kubectl-vcdebug/cli -run Terminal/picture -update\n%s", path, screen.Text)
	}
}
