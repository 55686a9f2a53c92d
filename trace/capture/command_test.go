//go:build linux && (amd64 || arm64)

package capture

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/terminal"
)

func (r *rig) plugin(t *testing.T, args ...string) *exec.Cmd {
	command := exec.Command(program(t, "kubectl-vcdebug"), args...)
	command.Env = []string{"KUBECONFIG=" + r.Admin.Kubeconfig}
	return command
}

func (r *rig) attach(t *testing.T, args ...string) *exec.Cmd {
	return r.plugin(t, append([]string{"attach", "--pid", strconv.Itoa(r.scheduler.Pid), "--max-pause=1h"}, args...)...)
}

// attachForLong captures until it is ended, with its temporary files in scratch.
func (r *rig) attachForLong(t *testing.T, scratch string) *exec.Cmd {
	command := r.attach(t, "--yes", "--no-compare", "--sessions=1000000", "--max-hits=100000000", "--timeout=10m", "--trace-out", t.TempDir())
	command.Env = append(command.Env, "TMPDIR="+scratch)
	return command
}

func expectOutput(t *testing.T, command *exec.Cmd, succeeds bool, wanted ...string) {
	t.Helper()
	output, err := command.CombinedOutput()
	if (err == nil) != succeeds {
		t.Errorf("%v: got %v:\n%s", command.Args[1:], err, output)
	}
	if strings.Contains(string(output), "s3cr3t") {
		t.Errorf("%v: a secret is in:\n%s", command.Args[1:], output)
	}
	for _, want := range wanted {
		if !strings.Contains(terminal.Unwrapped(string(output)), want) {
			t.Errorf("%v: want %q in:\n%s", command.Args[1:], want, output)
		}
	}
}

// testPrompt declines, then accepts and is shown the capture.
func (r *rig) testPrompt(t *testing.T) {
	for _, step := range []struct {
		answer, shown string
		status        int
	}{{"n", "not attached", 1}, {"y", "QueueCapability", 0}} {
		command := r.attach(t, "--no-compare")
		command.Env = append(command.Env, "TERM=xterm-256color")
		screen, err := terminal.Start(command, 120, 50)
		must(t, err)
		defer screen.Close()
		await := func(want string) {
			if last, err := screen.Await(func(s terminal.Screen) bool { return strings.Contains(terminal.Unwrapped(s.Text), want) }); err != nil {
				t.Fatalf("waiting for %q: %v\n%s", want, err, last.Text)
			}
		}
		await("Attach? [y/N]")
		must(t, untouched(r.scheduler.Pid))
		must(t, screen.Press(step.answer, "enter"))
		if await(step.shown); step.status == 0 {
			must(t, screen.Press("q"))
		}
		if status, err := screen.Exit(); status != step.status {
			t.Errorf("after %q, the status is %d (%v)", step.answer, status, err)
		}
	}
}

// testCommand uses the plugin as a person would, where the ConfigMap has a
// plugin that the process does not run.
func (r *rig) testCommand(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	expectOutput(t, r.attach(t, "--trace-out", dir), false, "--yes")
	must(t, untouched(r.scheduler.Pid))

	must(t, r.Apply(t.Context(), fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}, data: {volcano-scheduler.conf: %q}}`,
		fixture(t, "volcano-scheduler.conf")+"  - name: pdb\n")))
	expectOutput(t, r.attach(t, "--yes", "--sessions=3", "--trace-out", dir), true,
		"Captured 3 sessions", "It was stopped for", "differs from the API server's in 1 object", `only the ConfigMap has "name: pdb"`)
	expectOutput(t, r.plugin(t, "trace", "show", "--trace", dir), true, "captured from", "lab/wide")
	expectOutput(t, r.plugin(t, "explain", "job", "lab/greedy", "--trace", dir, "-o", "json"), true, `"code": "QueueCapability"`)
	expectOutput(t, r.plugin(t, "explain", "job", "lab/lost", "--trace", dir, "-o", "json"), true, `"code": "QueueMissing"`)
	r.stillSchedules(t)
}
