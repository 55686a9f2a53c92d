package cluster

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/vcdebug/vcdebug/internal/text"
)

// The type of a snapshot file. A change that an older reader would misread
// needs a new version.
const (
	snapshotGroup      = "vcdebug"
	snapshotAPIVersion = snapshotGroup + "/v1"
	snapshotKind       = "Snapshot"
)

// snapshotHeader is all of a snapshot file but its items.
type snapshotHeader struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Origin     StoredOrigin `json:"origin"`
	Input      Input        `json:"input"`
}

// WriteSnapshot writes the file from which [Read] returns an input that gives
// the same decisions: JSON, with one [Shareable] object on each line.
func WriteSnapshot(w io.Writer, in Input, origin Origin) error {
	if origin.TakenAt.IsZero() {
		origin.TakenAt = in.Now
	}
	in.Setup = in.Setup.Stored()
	header, err := json.Marshal(snapshotHeader{snapshotAPIVersion, snapshotKind, origin.Stored(), in})
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(text.SafeJSON(header[:len(header)-len("}")]))
	_, _ = out.WriteString(`,"items":[`)
	separator := "\n"
	for o := range in.Cluster.All() {
		item, err := Marshal(Shareable(o))
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(text.SafeJSON(item))
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}
