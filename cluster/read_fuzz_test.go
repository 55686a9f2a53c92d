package cluster_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
)

func samples() []string {
	all := slices.Sorted(maps.Values(savedForms()))
	for _, refused := range refusals() {
		all = append(all, refused.text)
	}
	return all
}

// readsOrNamesTheFile holds for any bytes at all.
func readsOrNamesTheFile(t *testing.T, data []byte) {
	in, origin, err := cluster.Parse("in.yaml", data)
	if err != nil {
		if !strings.HasPrefix(err.Error(), "in.yaml:") {
			t.Fatalf("the error for %q does not name the file: %v", data, err)
		}
		return
	}
	var snapshot bytes.Buffer
	must(0, cluster.WriteSnapshot(&snapshot, in, origin))
	again, _, err := cluster.Parse("snapshot", snapshot.Bytes())
	if err != nil {
		t.Fatalf("the snapshot of %q does not read: %v", data, err)
	}
	if before, after := lines(t, in.Cluster), lines(t, again.Cluster); !slices.Equal(before, after) {
		t.Fatalf("a snapshot changes the cluster of %q: %s", data, cmp.Diff(before, after))
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples() {
		f.Add([]byte(sample))
	}
	f.Fuzz(readsOrNamesTheFile)
}

// Pieces of one sample, pasted into another, are what a slip in an editor leaves.
func TestSplicedFiles(t *testing.T) {
	all, random := samples(), rand.New(rand.NewPCG(1, 1))
	cut := func(text string) (before, piece, after string) {
		from := random.IntN(len(text) + 1)
		to := min(from+random.IntN(1<<random.IntN(8)), len(text))
		return text[:from], text[from:to], text[to:]
	}
	for range 3000 {
		text := all[random.IntN(len(all))]
		for range 1 + random.IntN(2) {
			before, _, after := cut(text)
			_, piece, _ := cut(all[random.IntN(len(all))])
			text = before + piece + after
		}
		readsOrNamesTheFile(t, []byte(text))
	}
}
