package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

func TestNamesCompleteFromALiveCluster(t *testing.T) {
	in, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump)
	if err != nil {
		t.Fatal(err)
	}
	cp := controlplane.New(t)
	if err := cp.Load(t.Context(), in.Cluster); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", cp.Admin.Kubeconfig)
	for line, want := range map[string]string{
		"explain job -n vision ":              "detector segmenter",
		"explain job -A s":                    "segmenter shuffle",
		"explain job vision/d":                "vision/detector",
		"explain job -n serving ":             "embedder",
		"explain job s":                       "",
		"explain queue -n vision r":           "research root",
		"explain node cpu":                    "cpu-1 cpu-2",
		"explain pod -n vision segmenter-w":   "segmenter-worker-0",
		"pending -n v":                        "vision volcano-system",
		"explain queue --as someone-unknown ": "",
	} {
		args := strings.Split("kubectl_complete-vcdebug "+line, " ")
		// On a busy machine an attempt may run out of patience.
		controlplane.Eventually(t, line, func() error {
			var out strings.Builder
			root := newRootCommand()
			root.SetArgs(arguments(args))
			root.SetOut(&out)
			root.SetErr(io.Discard)
			if err := root.ExecuteContext(t.Context()); err != nil {
				return err
			}
			if got := strings.Join(strings.Fields(strings.TrimSuffix(out.String(), ":4\n")), " "); got != want {
				return fmt.Errorf("offered %q, want %q", got, want)
			}
			return nil
		})
	}
}
