package livetest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/submissions"
)

// TestTheWebhooksRefuseWhatTheModelDoes sends each manifest as a dry run. The
// package admission holds the model to the same table.
func TestTheWebhooksRefuseWhatTheModelDoes(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoWebhooks)
	must(t, cp.Reset(t.Context()))
	webhooks, err := cp.StartVolcanoWebhooks(t.Context())
	must(t, err)
	t.Cleanup(func() {
		webhooks.Kill()
		must(t, cp.Reset(context.Background()))
	})
	for _, manifest := range submissions.Cluster {
		if strings.Contains(manifest, "kind: Queue") {
			state := "Open"
			if strings.Contains(manifest, "name: "+submissions.Closed) {
				state = "Closed"
			}
			manifest = strings.TrimSuffix(manifest, "}") + ", status: {state: " + state + "}}"
		}
		perform(t, step{manifest: manifest})
	}

	file := filepath.Join(t.TempDir(), "manifest.yaml")
	for _, test := range submissions.Cases {
		t.Run(test.Name, func(t *testing.T) {
			must(t, os.WriteFile(file, []byte("---\n"+test.Manifest), 0o600))
			verb := "create"
			if submissions.Exists(test.Manifest) {
				verb = "replace"
			}
			err := runShell(t, "kubectl "+verb+" --dry-run=server -f "+file)
			t.Log(err)
			if (err != nil) != (test.Rule != "") || err != nil && strings.Contains(err.Error(), "failed calling webhook") {
				t.Errorf("got %v; the model's rule is %q", err, test.Rule)
			}
		})
	}
}
