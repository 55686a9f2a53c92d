//go:build linux && (amd64 || arm64)

package capture

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func (r *rig) plugin(t *testing.T, args ...string) *exec.Cmd {
	command := exec.Command(program(t, "kubectl-vcdebug"), args...)
	command.Env = []string{"KUBECONFIG=" + r.Admin.Kubeconfig}
	return command
}

func (r *rig) attach(t *testing.T, args ...string) *exec.Cmd {
	return r.plugin(t, append([]string{"attach", "--pid", strconv.Itoa(r.scheduler.Pid), "--max-pause=1h"}, args...)...)
}

func expectOutput(t *testing.T, command *exec.Cmd, succeeds bool, wanted ...string) {
	t.Helper()
	output, err := command.CombinedOutput()
	if (err == nil) != succeeds {
		t.Errorf("%v: got %v:\n%s", command.Args[1:], err, output)
	}
	for _, want := range wanted {
		if !strings.Contains(string(output), want) {
			t.Errorf("%v: want %q in:\n%s", command.Args[1:], want, output)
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
	r.stillSchedules(t)
}
