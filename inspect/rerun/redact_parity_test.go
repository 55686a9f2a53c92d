package rerun

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// The parity clusters use every plugin, so they show a rule that breaks one.
func TestGeneratedClustersKeepTheirDecisions(t *testing.T) {
	paths, err := filepath.Glob("../../fixtures/parity/*.jsonl.gz")
	if noError(t, err); len(paths) == 0 {
		t.Fatal("no clusters found")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(path)
			noError(t, err)
			defer file.Close()
			lines, err := gzip.NewReader(file)
			noError(t, err)
			for decoder := json.NewDecoder(lines); decoder.More(); {
				var generated struct {
					Name    string
					Cluster json.RawMessage
				}
				noError(t, decoder.Decode(&generated))
				in, origin, err := cluster.Parse(generated.Name, generated.Cluster)
				noError(t, err)
				if _, err := Redact(in, origin); err != nil {
					t.Errorf("%s: %v", generated.Name, err)
				}
			}
		})
	}
}
